"""Detection, recognition and image quality metrics, independent of models and files."""
