# The shipped detector of printed words. Run poster-net-pretraining.yaml first.
model:
  name: poster-net
  family: segmentation
  level: word
  network:
    backbone: mobilenetv4_conv_small.e2400_r224_in1k
    deformable: false
    text_region_focus: false
    dilation: block  # dilated depthwise convolutions train very slowly on a CPU
    mixed_dilation: attention
    widths: [32, 64, 96, 128]
    merge: cascade
    head: subpixel
    second_map: border
    corner_shrink: [0.25, 0.3]
    predicts_margin: true
  decoding: {side: 1100, thickness: 30, min_score: 0.74, joins_words: false}
  loss: {emphasize_small_lines: true}

start_from: runs/poster-net-pretraining/model
data:
  - labels: $DATA/icdar2015/word-train.json
    weight: 42
    thickness: [18, 56]
    validation_share: 0.12
  - labels: $DATA/posters/word-train.json
    weight: 9
    thickness: [16, 56]
    validation_share: 0.1
  - labels: runs/model-labelled/chinese-signs.json
    weight: 15
    thickness: [16, 70]
    validation_share: 0.15
  - labels: $DATA/inscriptions/line-train.json
    weight: 5
    thickness: [16, 70]
  - labels: runs/posters/word-train.json
    weight: 27
    thickness: [16, 70]
  - backgrounds: $DATA/unlabelled/backgrounds
    weight: 2

schedule:
  minutes: 37
  crop: 256
  side: 1300
  mirror: false
  learning_rate: 0.0015
  validations: 3
