"""The recognition family: transcribes the rectified image of one text line."""
