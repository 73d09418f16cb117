"""Stored runs: per-region results that can be analyzed without the model or the dataset."""
