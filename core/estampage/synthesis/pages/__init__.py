"""Synthetic page images with exact line, word and character labels."""
