"""Multiscale and tiled text detection, with one strategy per model family."""
