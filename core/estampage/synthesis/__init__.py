"""Synthetic training data: labeled pages for detection and text lines for recognition."""
