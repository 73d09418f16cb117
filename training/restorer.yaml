# The shipped restoration model: it inverts blur, 2x downscaling, noise and JPEG compression.
# It trains on manuscript pages and a few prints.
model:
  name: restorer
  family: restoration

data:
  - {labels: $DATA/manuscripts/line-train.json, weight: 9, thickness: [26, 60]}
  - {labels: $DATA/woodblock/line-train.json, weight: 1, thickness: [26, 50]}

schedule: {minutes: 9, crop: 128, side: 1400, learning_rate: 0.003, weight_decay: 0}
