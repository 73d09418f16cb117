# YOLO-ACD's ablations, at compact size. The paper reports only the two modules' combined gain.
title: YOLOv8
metric: ap

recipe:
  model:
    name: yolov8
    family: boxes
    level: character
    network:
      backbone: mobilenetv4_conv_small.e2400_r224_in1k
      widths: [64, 96, 128]
      head_widths: [48, 32]
    decoding: {side: 576, thickness: 26, min_score: 0.25}
  data:
    - {labels: $DATA/oracle/character-train.json, weight: 45, thickness: [17, 34], validation_share: 0.5}
    - {labels: $DATA/hieroglyphs/character-train.json, weight: 35, thickness: [15, 32], validation_share: 0.34}
    - {labels: $DATA/woodblock/character-train.json, weight: 20, thickness: [15, 32]}
  schedule: {steps: 1875, batch_size: 8, crop: 160, side: 480, mosaic: 0.3, validations: 1}

changes:
  hfca:
    title: With high-frequency channel attention
    set: {model: {network: {high_frequency_attention: true}}}
  casa:
    title: With context-aware spatial attention
    set: {model: {network: {context_attention: true}}}
  both:
    title: With both, and excited laterals
    set:
      model:
        network: {high_frequency_attention: true, context_attention: true, excited_laterals: true}
    claimed:
      $DATA/oracle/character-train.json: 4.1
      $DATA/hieroglyphs/character-train.json: 1.7
  sc-score:
    title: With SC-Score
    against: both
    set: {model: {decoding: {sc_score: {embedding: gradients}}}}
    note: The same weights. The paper claims more recall on hieroglyphs.
