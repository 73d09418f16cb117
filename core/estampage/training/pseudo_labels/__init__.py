"""Pseudo-labeling: model predictions as training labels for the next model."""
