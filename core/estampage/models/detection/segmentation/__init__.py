"""The segmentation family: DRA-Net, DBNet, DBNet++ and the poster network configure one network.

The network segments each line's text kernel: its polygon, shrunk so that neighbors do not touch.
Postprocessing expands each kernel by the unclip distance to recover the polygon.
"""
