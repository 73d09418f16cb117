"""Training data, classifier initialization and language model for text recognition."""
