# The shipped line detector: DRA-Net's modules on a small backbone.
model:
  name: dra-net
  family: segmentation
  network:
    backbone: mobilenetv4_conv_small.e2400_r224_in1k
    deformable: false  # deformable convolution would triple the time per training step
    widths: [32, 64, 96, 128]
    merge: cascade
    head: subpixel
    shrink_ratio: 0.6
    predicts_margin: true
    unbroken_cores: true
  decoding: {side: 576, thickness: 32, core_threshold: 0.45, min_score: 0.74}
  loss:
    binary: dice
    threshold_weight: 3
    emphasize_small_lines: true

start_from: runs/dra-net-pretraining/model

data:
  - labels: $DATA/inscriptions/line-train.json
    weight: 24
    scene_weights: {stone: 9, couplet: 12, calligraphy: 8, rubbing: 4}
    validation_share: 0.2
  - labels: runs/synthetic/line-train.json
    weight: 14
    scene_weights: {stone: 8, couplet: 5, calligraphy: 3, rubbing: 2}
  - labels: runs/wayside/line-train.json
    weight: 14
  - labels: $DATA/manuscripts/line-train.json
    weight: 26
    rearrange: 0.6
    thickness: [17, 38]
    validation_share: 0.15
  - labels: $DATA/woodblock/line-train.json
    weight: 7
    thickness: [15, 42]
    validation_groups: [dvsktt-5, tale-of-kieu-1871]
  - labels: $DATA/signs/line-train.json
    weight: 11
    turn: 35
    validation_share: 0.15
  - labels: runs/posters/line-train.json
    weight: 4
    turn: 45
  - backgrounds: $DATA/unlabelled/backgrounds
    weight: 3

schedule:
  minutes: 105
  optimizer: muon
  batch_size: 12
  learning_rate: 0.0012
  hold_back_until: 0.75
  validations: 3
