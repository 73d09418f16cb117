# YOLOv8s, the baseline of both YOLO papers, on the YOLO-ACD paper's schedule. It needs a GPU.
model:
  name: yolov8-paper
  family: boxes

data:
  - labels: $DATA/oracle/character-train.json
    validation_share: 0.2

schedule: {steps: 23300, batch_size: 12, crop: 640, mosaic: 1, backbone_rate_factor: 1}
