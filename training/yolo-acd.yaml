# The shipped character detector: YOLO-ACD's modules on a small backbone.
start_from: yolov8-character

model:
  name: yolo-acd
  family: boxes
  level: character
  network:
    backbone: mobilenetv4_conv_small.e2400_r224_in1k
    widths: [64, 96, 128]
    head_widths: [48, 32]
    high_frequency_attention: false  # this module lowered AP in the ablation study
    excited_laterals: true
    context_attention: true
  decoding: {side: 576, thickness: 31, min_score: 0.25}

data:
  - {labels: runs/oracle/character-train.json, weight: 26, thickness: [19, 38]}
  - {labels: runs/model-labelled/oracle.json, weight: 14, thickness: [19, 38], rearrange: 0.3}
  - labels: $DATA/oracle/character-train.json
    weight: 19
    thickness: [19, 38]
    rearrange: 0.7
    validation_share: 0.3
  - {labels: runs/hieroglyphs/character-train.json, weight: 3, thickness: [16, 34]}
  - {labels: $DATA/hieroglyphs/character-train.json, weight: 14, thickness: [17, 36], validation_share: 0.2}
  - {labels: runs/synthetic/character-train.json, weight: 14, thickness: [14, 42]}
  - {labels: $DATA/woodblock/character-train.json, weight: 7, thickness: [13, 38], validation_share: 0.15}
  - {backgrounds: $DATA/unlabelled/backgrounds, weight: 3}

seed: 1
schedule:
  minutes: 36
  batch_size: 12
  crop: 256
  side: 480
  mosaic: 0.4
  optimizer: muon
  learning_rate: 0.0015
  hold_back_until: 0.75
  validations: 3
