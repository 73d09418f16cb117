"""Converts a segmentation network's maps to line polygons, without PyTorch."""
