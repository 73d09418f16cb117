# The character detection baseline, without YOLO-ACD's modules. It also generates the pseudo-labels
# for the rubbings that yolo-acd trains on.
start_from: dra-net  # for its backbone, which is pretrained on text detection

model:
  name: yolov8-character
  family: boxes
  level: character
  network:
    backbone: mobilenetv4_conv_small.e2400_r224_in1k
    widths: [64, 96, 128]
    head_widths: [48, 32]
  decoding: {side: 576, thickness: 28, min_score: 0.25}

data:
  - {labels: runs/oracle/character-train.json, weight: 27, thickness: [17, 34]}
  - {labels: $DATA/oracle/character-train.json, weight: 17, thickness: [17, 34], validation_share: 0.3}
  - {labels: runs/hieroglyphs/character-train.json, weight: 4, thickness: [14, 30]}
  - {labels: $DATA/hieroglyphs/character-train.json, weight: 17, thickness: [14, 30], validation_share: 0.2}
  - {labels: runs/synthetic/character-train.json, weight: 18, thickness: [13, 38]}
  - {labels: $DATA/woodblock/character-train.json, weight: 14, thickness: [12, 32], validation_share: 0.15}
  - {backgrounds: $DATA/unlabelled/backgrounds, weight: 3}

schedule: {minutes: 28, crop: 256, side: 480, mosaic: 0.4, validations: 2}
