# The shipped oracle bone classifier: an embedding, with a prototype for each dictionary drawing.
# `prepare_data.py` writes the `*-signs` directories. The real rubbings have no text, and teach
# only what the script looks like.
model:
  name: signs-oracle
  family: signs
  script: oracle
  has_prototype_per_drawing: true
  network: {prototype_count: 1602, logit_scale: 16}

data:
  - labels: $DATA/oracle-signs/drawings.json
    sign_role: drawings
    weight: 82
    validation_groups: [variants-0]
  - {labels: $DATA/other-signs/oracle.json, weight: 6}
  - {labels: $DATA/other-signs/characters.json, sign_role: other-script, weight: 8}
  - {labels: $DATA/other-signs/printed.json, sign_role: other-script, weight: 4}
  - {labels: $DATA/other-signs/woodblock.json, sign_role: other-script, weight: 2}
  - {labels: $DATA/hieroglyph-signs/pages.json, sign_role: other-script, weight: 2}
  - {labels: $DATA/hieroglyph-signs/plates.json, sign_role: other-script, weight: 1}
  - {labels: $DATA/hieroglyph-signs/drawings.json, sign_role: other-script, weight: 1}

schedule:
  minutes: 22
  batch_size: 128
  optimizer: muon
  learning_rate: 0.005
  backbone_rate_factor: 1
  weight_decay: 0.1
  decay_fraction: 0.8
  hold_back_until: 0.6
  validations: 4
