"""One reader per store, and the plumbing that they share."""
