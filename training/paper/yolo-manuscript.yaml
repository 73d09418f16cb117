# The manuscript detector at the size and schedule of its paper. It needs a GPU.
model:
  name: yolo-manuscript-paper
  family: boxes
  level: word
  network: {swin: true, dynamic_upsampling: true, selective_kernels: true}
  loss: {box: wasserstein}

data:
  - labels: $DATA/manuscripts/word-train.json
    validation_share: 0.2

schedule: {steps: 20000, batch_size: 1, crop: 640, mirror: false, mosaic: 1, backbone_rate_factor: 1}
