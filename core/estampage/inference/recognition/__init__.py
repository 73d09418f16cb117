"""Text recognition: the reader and the recognition models that it selects from."""
