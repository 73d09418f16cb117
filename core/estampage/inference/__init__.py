"""Inference with trained models: runtimes, text detection, recognition and enhancement."""
