# The poster paper's recognizer at full size: ResNet-50, attention decoder only. It needs a GPU.
model:
  name: attention-reader-paper
  family: reader

data:
  - {lettering: {style: signs, fonts: runs/fonts/signs}, weight: 5}
  - {lettering: {style: chinese-print, fonts: runs/fonts/chinese-print}, weight: 5}
  - {labels: $DATA/icdar2015/word-train.json, validation_share: 0.1}

schedule: {steps: 100000, batch_size: 32, crop: 768, columns: 0.1, learning_rate: 8.0e-4}
