# The manuscript detector's ablations, at compact size. `claimed` is from the paper's Tables 4 and 5.
title: YOLOv8
metric: ap50
model_labelled: [$DATA/manuscripts/word-train.json]

recipe:
  model:
    name: yolov8
    family: boxes
    level: word
    network:
      backbone: mobilenetv4_conv_small.e2400_r224_in1k
      widths: [64, 96, 128]
      head_widths: [48, 32]
    decoding: {side: 704, thickness: 21, min_score: 0.3}
  data:
    - {labels: $DATA/manuscripts/word-train.json, thickness: [14, 27], validation_share: 0.35}
  schedule: {steps: 1875, batch_size: 8, crop: 160, mirror: false, mosaic: 0, validations: 1}

changes:
  swin:
    title: With the Swin block
    set: {model: {network: {swin: true}}}
    claimed: 7.2
  dysample:
    title: With DySample too
    against: swin
    set: {model: {network: {dynamic_upsampling: true}}}
    claimed: 1.7
  lsk:
    title: With large selective kernels too
    against: dysample
    set: {model: {network: {selective_kernels: true}}}
    claimed: 0.3
  wasserstein:
    title: The Wasserstein loss, for CIoU
    against: lsk
    set: {model: {loss: {box: wasserstein}}}
    claimed: -2.5
