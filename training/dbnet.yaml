# The line detection baseline: a plain feature pyramid without DRA-Net's two modules.
start_from: dra-net  # for its backbone; it trained on all images, so there is no validation split

model:
  name: dbnet
  family: segmentation
  network:
    backbone: mobilenetv4_conv_small.e2400_r224_in1k
    deformable: false
    text_region_focus: false
    fusion: sum
    widths: [64, 64, 64, 64]
    head: subpixel
    shrink_ratio: 0.6
    predicts_margin: true
  decoding: {side: 576, thickness: 32, core_threshold: 0.55, min_score: 0.79, merge_columns: false}
  loss:
    binary: dice
    threshold_weight: 3
    emphasize_small_lines: true

data:
  - labels: $DATA/inscriptions/line-train.json
    weight: 36
    scene_weights: {stone: 11, couplet: 12, calligraphy: 9, rubbing: 4}
  - labels: runs/synthetic/line-train.json
    weight: 29
  - labels: $DATA/manuscripts/line-train.json
    weight: 14
    thickness: [15, 34]
  - labels: $DATA/woodblock/line-train.json
    weight: 11
    thickness: [15, 42]
  - labels: $DATA/signs/line-train.json
    weight: 7
  - backgrounds: $DATA/unlabelled/backgrounds
    weight: 3

schedule:
  minutes: 16
