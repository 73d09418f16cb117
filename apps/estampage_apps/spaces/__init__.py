"""Hugging Face Spaces for the demo and the dashboard."""
