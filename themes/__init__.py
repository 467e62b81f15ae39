"""The built-in theme: templates, styles, scripts and labels."""
