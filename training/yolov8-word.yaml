# The word detection baseline, without the manuscript paper's modules. It also generates the
# pseudo-labels for the pages that yolo-manuscript trains on.
start_from: dra-net  # for its backbone, which is pretrained on text detection

model:
  name: yolov8-word
  family: boxes
  level: word
  network:
    backbone: mobilenetv4_conv_small.e2400_r224_in1k
    widths: [64, 96, 128]
    head_widths: [48, 32]
  decoding: {side: 704, thickness: 30, min_score: 0.35}

data:
  - {labels: $DATA/manuscripts/word-train.json, weight: 68, thickness: [16, 34], validation_share: 0.2}
  - {labels: runs/french/word-train.json, weight: 30, thickness: [17, 32]}
  - {backgrounds: $DATA/unlabelled/backgrounds, weight: 2}

schedule: {minutes: 18, crop: 256, side: 704, mirror: false, mosaic: 0.1, validations: 1}
