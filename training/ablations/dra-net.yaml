# DRA-Net's ablations, at compact size. `claimed` is from the paper's Tables 3 to 8, on ACST.
title: DRA-Net
metric: f1
model_labelled: [$DATA/inscriptions/line-train.json]

recipe:
  model:
    name: dra-net
    family: segmentation
    network:
      backbone: mobilenetv4_conv_small.e2400_r224_in1k
      deformable: false
      widths: [32, 64, 96, 128]
      merge: cascade
      head: subpixel
      shrink_ratio: 0.6
      predicts_margin: true
    decoding: {side: 576, thickness: 28, core_threshold: 0.55, min_score: 0.79}
    loss: {binary: dice, threshold_weight: 3, emphasize_small_lines: true}
  data:
    - {labels: $DATA/inscriptions/line-train.json, weight: 95, thickness: [13, 44], validation_share: 0.3}
    - {backgrounds: $DATA/unlabelled/backgrounds, weight: 5}
  # A smaller crop would leave the ends of the longest strip kernel untrained.
  schedule: {steps: 1875, batch_size: 8, crop: 256, validations: 1}

changes:
  no-focus:
    title: Without the text-region focus
    set: {model: {network: {text_region_focus: false}}}
    claimed: -0.8
  no-gate:
    title: Without dynamic fusion upsampling
    set: {model: {network: {fusion: sum}}}
    claimed: -0.5
  neither:
    title: Without either module
    set: {model: {network: {text_region_focus: false, fusion: sum}}}
    claimed: -1.0
  tanh:
    title: A tanh gate, for the sigmoid
    set: {model: {network: {gate: tanh}}}
    claimed: -0.4
  strip-7: {title: Strip kernels of 7, set: {model: {network: {strip_kernel: 7}}}, claimed: -1.2}
  strip-11: {title: Strip kernels of 11, set: {model: {network: {strip_kernel: 11}}}, claimed: -0.4}
  strip-13: {title: Strip kernels of 13, set: {model: {network: {strip_kernel: 13}}}, claimed: -0.8}
  strip-15: {title: Strip kernels of 15, set: {model: {network: {strip_kernel: 15}}}, claimed: -0.3}
  deformable:
    title: With deformable convolution
    set: {model: {network: {deformable: true}}}
  dbnet-plus:
    title: DBNet++'s neck
    set:
      model:
        network: {text_region_focus: false, fusion: sum, merge: adaptive, widths: [64, 64, 64, 64]}
    claimed: -4.2
  resnet-18:
    title: ResNet-18
    set: {model: {network: {backbone: resnet18.a1_in1k}}}
  resnet-34:
    title: ResNet-34
    against: resnet-18
    set: {model: {network: {backbone: resnet34.a1_in1k}}}
    claimed: -16.7
  resnet-50:
    title: ResNet-50
    against: resnet-18
    set: {model: {network: {backbone: resnet50.a1_in1k}}}
    claimed: 1.2
  mobilenet-v3:
    title: MobileNetV3
    against: resnet-18
    set: {model: {network: {backbone: mobilenetv3_large_100.ra_in1k}}}
    claimed: 0.5
