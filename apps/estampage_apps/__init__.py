"""The browser apps, their commands and their Spaces. Model and metric logic stays in core."""
