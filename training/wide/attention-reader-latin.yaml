# A larger Latin recognizer, from scratch, on the shipped one's data.
# Sized for one large GPU and 16 cores.
extends: ../attention-reader-latin.yaml
model:
  network:
    widths: [32, 80, 160]
    depth: 4
    line_width: 384
    embedding: 96
    decoder_width: 192
    attention_width: 64
    stretch: 1.1
  loss: {longest_attended: 208}

start_from: null
quantize: true
schedule:
  steps: null
  minutes: 30
  crop: 1280
  batch_size: 128
  buffer_size: 150000  # 6 GB on the device
  dropout_probability: 0.15
  learning_rate: 0.002
  weight_decay: 0.1
  validations: 3
