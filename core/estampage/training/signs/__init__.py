"""Training data, validation and fine-tuning of the sign classifier."""
