"""Image decoding, encoding, color conversion, resizing and text line rectification."""
