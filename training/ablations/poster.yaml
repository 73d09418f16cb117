# The poster detector's ablations, at compact size. The paper reports no result for any of them.
title: poster-net
metric: f1

recipe:
  model:
    name: poster-net
    family: segmentation
    level: word
    network:
      backbone: mobilenetv4_conv_small.e2400_r224_in1k
      deformable: false
      text_region_focus: false
      dilation: block
      mixed_dilation: attention
      widths: [32, 64, 96, 128]
      merge: cascade
      head: subpixel
      second_map: border
      corner_shrink: [0.25, 0.3]
      predicts_margin: true
    decoding: {side: 1100, thickness: 26, min_score: 0.74, joins_words: false}
    loss: {emphasize_small_lines: true}
  data:
    - {labels: $DATA/icdar2015/word-train.json, weight: 75, thickness: [16, 42], validation_share: 0.15}
    - {labels: $DATA/posters/word-train.json, weight: 25, thickness: [16, 42]}
  schedule: {steps: 1875, batch_size: 8, crop: 192, side: 1300, mirror: false, validations: 1}

changes:
  no-fusion:
    title: Without multi-scale fusion
    set: {model: {network: {fusion: none}}}
  no-dilation:
    title: Without dilated attention
    set: {model: {network: {dilation: none, mixed_dilation: none}}}
  no-ssim:
    title: Without the SSIM loss
    set: {model: {loss: {ssim_weight: 0}}}
  no-edge:
    title: Without the edge loss
    set: {model: {loss: {edge_weight: 0}}}
