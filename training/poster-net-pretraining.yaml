# Pretraining of poster-net, on synthetic posters only.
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

start_from: dra-net
data:
  - labels: runs/posters/word-train.json
    thickness: [16, 56]

schedule: {minutes: 7, crop: 256, side: 600, mirror: false}
