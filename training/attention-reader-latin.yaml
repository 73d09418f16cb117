# The shipped recognizer of Latin-script lines: a compact network on the wide data.
# `training/prepare_data.py` writes runs/data. Then run `evaluation/fit_decoding.py`.
model:
  name: attention-reader-latin
  family: reader
  alphabet:
    repertoires: [ascii, french]
    more: "äöüßÄÖáíóúñÁÍÓÚÑìòãõẽåøÅØěřčšžýůČŠŽ§×—·ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣ\
      ΤΥΦΧΨΩαβγδεζηθικλμνξοπρςστυφχψωάέήίόύώϊϋ"
  network:
    backbone: null
    widths: [32, 64, 128]
    depth: 2
    line_width: 224
    embedding: 80
    decoder_width: 128
    decoder_layers: 1
    attention_width: 48
    frames_per_step: 2
    stretch: 1.0
    slack: 0.75
  loss: {ctc_weight: 1, attention_weight: 0.3, longest_attended: 192}
  decoding:
    language_order: 6
    language_weight: 0.4
    character_bonus: 0.8
    attention_weight: 0.3
    rooms: [0.05, -0.06]
    min_confidence: 0.1

start_from: attention-reader-words
data:
  - &manuscripts
    name: early-modern-manuscripts
    labels: runs/data/latin/line-train.json
    origins:
      [modern-roman-languages, CREMMA-MSS-17, CREMMA-MSS-18, FONDUE-FR-MSS-18, CdS-edition,
       episearch-htr]
    excluded_text_pattern: &illegible '\[|\]|\?\?|xxx'  # the transcribers' marks for illegible text
    skip_unknown_characters: true
    weight: 24
    validation_groups:
      [bnf-francais-3640, bnf-francais-17217, bnf-ms-3561, le-sallon-de-1767-denis-diderot,
       mauritius-jk11-1]
  - <<: *manuscripts
    name: modern-manuscripts
    origins: [CREMMA-MSS-19, CREMMA-MSS-20, timeuscorpus, FONDUE-FR-MSS-19, peraire-ground-truth]
    weight: 8
    validation_groups: [lettres-veuillot]
  - <<: *manuscripts
    name: wills
    origins: [TestamentsDePoilus]
    # These transcriptions also put an abbreviation's expansion directly after it.
    excluded_text_pattern: '\[|\]|\?\?|xxx|[a-zé][A-Z]|\d[a-z]{5}'
    weight: 2
    validation_groups: []
  - <<: *manuscripts
    name: english-manuscripts
    origins: [JosephHookerHTR, Jane_Lathrop_Stanford]
    weight: 4
    validation_groups: []
  - <<: *manuscripts
    name: contemporary-manuscripts
    origins: [Copiste-d-un-jour, cremma-wikipedia]
    weight: 4
    validation_groups: []
  - <<: *manuscripts
    name: registers
    origins: [lectaurep-repertoires, lectaurep-mariages-et-divorces]
    weight: 6
    validation_groups: []
  - name: print
    labels: runs/data/latin/line-train.json
    origins:
      [tapuscorpus, FONDUE-MLT-CAT, FONDUE-EN-PRINT-20, NuBIS-OCR, ehri-dataset,
       HTR-imprime-18e-siecle]
    skip_unknown_characters: true
    weight: 5
  - name: gravestones
    labels: runs/data/gravestones/transcribed.json
    excluded_text_pattern: *illegible
    weight: 0.8
    validation_groups: [gravestones-validation]
  - labels: runs/data/word-crops/labels.tsv
    max_line_crop: 0.03
    weight: 11
  - labels: $DATA/posters/word-train.json
    max_line_crop: 0.03
    weight: 11
  - lettering: {style: signs, fonts: runs/data/fonts/signs, backdrops: $DATA/unlabelled/backgrounds}
    weight: 50
  - lettering:
      style: running-text
      fonts: runs/data/fonts/running-text
      languages: [en, en, en, fr, fr, de, de, it, es]
    weight: 28
  - lettering: {style: running-text, fonts: runs/data/fonts/greek, languages: [el]}
    weight: 2.5
  - lettering: {style: handwriting, fonts: runs/data/fonts/handwriting}
    weight: 8
  # The remaining sources train the unknown class.
  - lettering: {style: running-text, fonts: runs/data/fonts/cyrillic, languages: [ru]}
    weight: 1
  - lettering: {style: running-text, fonts: runs/data/fonts/semitic, languages: [ar, ar, he]}
    weight: 0.7
  - lettering:
      style: chinese-print
      fonts: runs/data/fonts/chinese-print
      backdrops: $DATA/unlabelled/backgrounds
    weight: 0.8
  - lettering:
      {style: calligraphy, fonts: runs/data/fonts/calligraphy, corpus: runs/data/chinese/corpus.txt}
    weight: 0.8

schedule:
  steps: 6800
  crop: 1024
  batch_size: 10
  flip_probability: 0.015
  optimizer: muon
  learning_rate: 0.001
  warm_up: 0.01
  decay_fraction: 0.8
  validations: 1
