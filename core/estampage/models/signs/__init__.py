"""The sign classifier, which identifies one hieroglyph or oracle bone character at a time."""
