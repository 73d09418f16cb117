"""Synthetic grayscale text lines with their transcriptions, for training recognizers."""
