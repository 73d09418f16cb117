"""The two families of text detectors: segmentation for lines, YOLO for boxes."""
