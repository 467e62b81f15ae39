"""The model as HTML and as terminal text."""
