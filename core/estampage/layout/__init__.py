"""Page layout analysis: reading order, text direction and grouping into lines and blocks."""
