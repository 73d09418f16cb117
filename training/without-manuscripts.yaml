# A line detector trained without manuscripts, to measure the gain from fine-tuning. Not shipped.
model:
  name: without-manuscripts
  family: segmentation
  network:
    backbone: mobilenetv4_conv_small.e2400_r224_in1k
    deformable: false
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
  - {labels: $DATA/inscriptions/line-train.json, weight: 40}
  - {labels: $DATA/signs/line-train.json, weight: 30}
  - {labels: $DATA/woodblock/line-train.json, weight: 10}
  - {labels: runs/posters/line-train.json, weight: 17}
  - {backgrounds: $DATA/unlabelled/backgrounds, weight: 3}

schedule: {steps: 2000, crop: 256}
