"""Labeled datasets on disk: format detection, and matching of labels to image files."""
