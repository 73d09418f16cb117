# Pretraining of dra-net, from ImageNet weights.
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
  decoding: {side: 576, thickness: 32, core_threshold: 0.55, min_score: 0.79}
  loss:
    binary: dice
    threshold_weight: 3
    emphasize_small_lines: true

data:
  - labels: $DATA/inscriptions/line-train.json
    weight: 36
    scene_weights: {stone: 11, couplet: 12, calligraphy: 9, rubbing: 4}
    validation_share: 0.2
  - labels: runs/synthetic/line-train.json
    weight: 29
  - labels: $DATA/manuscripts/line-train.json
    weight: 14
    thickness: [15, 34]
    validation_share: 0.15
  - labels: $DATA/woodblock/line-train.json
    weight: 11
    thickness: [15, 42]
    validation_groups: [dvsktt-5, tale-of-kieu-1871]
  - labels: $DATA/signs/line-train.json
    weight: 7
    validation_share: 0.1
  - backgrounds: $DATA/unlabelled/backgrounds
    weight: 3

schedule:
  minutes: 95
  hold_back_until: 0.75
  validations: 6
