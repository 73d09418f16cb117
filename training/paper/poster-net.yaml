# The poster paper's detector at full size. It needs a GPU.
model:
  name: poster-net-paper
  family: segmentation
  level: word
  network:
    deformable: false
    text_region_focus: false
    dilation: convolutions
    mixed_dilation: attention
    fusion: sum
    second_map: border
    corner_shrink: [0.15, 0.35]
  decoding: {side: 1280, joins_words: false}

data:
  - {labels: $DATA/icdar2015/word-train.json, weight: 3, validation_share: 0.1}
  - {labels: runs/posters/word-train.json}

schedule: {steps: 60000, batch_size: 16, crop: 640, side: 1280, mirror: false, learning_rate: 1.0e-3}
