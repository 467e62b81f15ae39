"""One reader for each format, and the code that they share."""
