"""Backends that run a network on NumPy arrays: ONNX Runtime and PyTorch."""
