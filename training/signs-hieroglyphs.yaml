# The shipped hieroglyph classifier. `prepare_data.py` writes the `*-signs` directories.
model:
  name: signs-hieroglyphs
  family: signs
  script: hieroglyphs

data:
  - {labels: $DATA/hieroglyph-signs/crops.json, weight: 44}
  - {labels: $DATA/hieroglyph-signs/plates.json, weight: 15, validation_groups: [unas-plate21]}
  - labels: $DATA/hieroglyph-signs/pages.json
    weight: 9
    validation_groups: [MET_MagicalStela, LIT_BM_EgyptianStelae_S102, LIT_BM_EgyptianStelae_S111]
  - {labels: $DATA/hieroglyph-signs/drawings.json, sign_role: drawings, weight: 20}
  - {labels: $DATA/other-signs/characters.json, sign_role: other-script, weight: 5}
  - {labels: $DATA/other-signs/oracle.json, sign_role: other-script, weight: 1.5}
  - {labels: $DATA/other-signs/printed.json, sign_role: other-script, weight: 4}
  - {labels: $DATA/other-signs/woodblock.json, sign_role: other-script, weight: 1}
  - {labels: $DATA/oracle-signs/drawings.json, sign_role: other-script, weight: 0.7}

schedule:
  minutes: 32
  batch_size: 128
  optimizer: muon
  learning_rate: 0.005
  backbone_rate_factor: 1
  weight_decay: 0.1
  decay_fraction: 0.5
  hold_back_until: 0.7
  validations: 6
