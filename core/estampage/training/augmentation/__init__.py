"""Geometric, photometric and layout augmentation of labeled images."""
