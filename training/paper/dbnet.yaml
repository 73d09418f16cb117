# DBNet at the size and schedule of the DRA-Net paper. It needs a GPU.
model:
  name: dbnet-paper
  family: segmentation
  network: {deformable: false, text_region_focus: false, fusion: sum}

data:
  - labels: $DATA/inscriptions/line-train.json
    validation_share: 0.2

schedule: {steps: 87500, batch_size: 16, crop: 640, learning_rate: 1.0e-4, backbone_rate_factor: 1, weight_decay: 0}
