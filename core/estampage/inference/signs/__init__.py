"""Reading of hieroglyphs and oracle bone characters, one sign at a time."""
