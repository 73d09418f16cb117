# The shipped word detector: the manuscript paper's modules on a small backbone.
start_from: yolov8-word

model:
  name: yolo-manuscript
  family: boxes
  level: word
  network:
    backbone: mobilenetv4_conv_small.e2400_r224_in1k
    widths: [64, 96, 128]
    head_widths: [48, 32]
    swin: true
    dynamic_upsampling: true
    selective_kernels: true
  decoding: {side: 704, thickness: 30, min_score: 0.3}
  loss: {box: wasserstein}

data:
  - labels: $DATA/manuscripts/word-train.json
    weight: 26
    thickness: [18, 38]
    validation_groups: &held-back
      - arsenal-ms-10290
      - bnf-2011-091-acm05-20
      - bnf-naf-12303
      - lettre-boudreau-tessier
      - manuscrit-zola-misc
      - voltaire-candide-ms-3160
  - {labels: runs/model-labelled/words.json, weight: 64, thickness: [18, 38], validation_groups: *held-back}
  - {labels: runs/french/word-train.json, weight: 8, thickness: [18, 36]}
  - {backgrounds: $DATA/unlabelled/backgrounds, weight: 2}

seed: 1
schedule:
  minutes: 27
  crop: 256
  mirror: false
  mosaic: 0.1
  learning_rate: 0.0015
  hold_back_until: 0.8
  validations: 1
