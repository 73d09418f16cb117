"""The YOLO family: YOLOv8, YOLO-ACD and the manuscript detector configure one network."""
