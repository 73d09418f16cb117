# YOLO-ACD at the size and schedule of its paper. It needs a GPU.
model:
  name: yolo-acd-paper
  family: boxes
  network: {high_frequency_attention: true, excited_laterals: true, context_attention: true}
  decoding:
    sc_score: {embedding: vgg16}

data:
  - labels: $DATA/oracle/character-train.json
    validation_share: 0.2

schedule: {steps: 23300, batch_size: 12, crop: 640, mosaic: 1, backbone_rate_factor: 1}
