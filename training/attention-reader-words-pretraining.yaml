# Pretraining of attention-reader-words, mostly on synthetic signs.
model:
  name: attention-reader-words
  family: reader
  alphabet: {repertoires: [ascii, french], more: "ſ¬ʳᵉ\u0303õñãẽ—’"}
  network:
    backbone: null
    widths: [32, 64, 128]
    line_width: 224
    embedding: 80
    decoder_width: 128
    decoder_layers: 1
    attention_width: 48
    frames_per_step: 2
    stretch: 0.85
    slack: 0.75
  loss: {ctc_weight: 1, attention_weight: 0.4, longest_attended: 168}
  decoding: {language_order: 6, language_weight: 0.4, character_bonus: 0.8, attention_weight: 0.3, min_confidence: 0.1}

data:
  - lettering: {style: signs, fonts: runs/fonts/signs, backdrops: $DATA/unlabelled/backgrounds}
    weight: 52
  - labels: $DATA/manuscripts/line-train.json
    weight: 19
    validation_share: 0.12
  - lettering: {style: handwriting, fonts: runs/fonts/handwriting}
    weight: 7
  - labels: $DATA/icdar2015/word-train.json
    weight: 4.5
    validation_share: 0.2
  - labels: $DATA/posters/word-train.json
    weight: 3
    validation_share: 0.1
  - lettering: {style: chinese-print, fonts: runs/fonts/chinese-print}  # out-of-alphabet text
    weight: 0.5
  - backgrounds: $DATA/unlabelled/backgrounds
    weight: 0.5

schedule:
  minutes: 88
  crop: 768
  batch_size: 10
  optimizer: muon
  learning_rate: 0.003
  weight_decay: 0.08
  warm_up: 0.01
  hold_back_until: 0.85
  validations: 3
