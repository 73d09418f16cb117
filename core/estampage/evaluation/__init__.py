"""Evaluation of detectors and readers on labeled datasets."""
