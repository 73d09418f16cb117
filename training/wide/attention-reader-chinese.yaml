# A larger Chinese recognizer, with more synthetic lines.
# Sized for one large GPU and 16 cores.
extends: ../attention-reader-chinese.yaml
model:
  network: {widths: [48, 96, 192], depth: 4, line_width: 384}
  loss: {ctc_weight: 1, attention_weight: 0.15, longest_attended: 192, sampled_classes: null}

start_from: attention-reader-chinese  # its classifier and part of its decoder; the encoder is new
data:
  - lettering:
      {style: calligraphy, fonts: runs/data/fonts/calligraphy, corpus: runs/data/chinese/corpus.txt}
    weight: 62
  - lettering:
      style: chinese-print
      fonts: runs/data/fonts/chinese-print
      backdrops: $DATA/unlabelled/backgrounds
    weight: 50
    column_weight_factor: 0.15
  - name: woodblock
    labels: runs/data/woodblock/line-train.json
    excluded_text_pattern: &illegible '\[|\]|\?\?|xxx'  # the transcribers' marks for illegible text
    weight: 9
    validation_groups: [tale-of-kieu-1866]
  - name: inscriptions
    labels: runs/data/inscriptions/transcribed.json
    excluded_text_pattern: *illegible
    weight: 2.5
    validation_groups:
      [li-shan-album-a, li-shan-album-b, k98-tang-epitaph, changsha-yuelu, zhao-mengfu-eryang-tu,
       vsmysee-v7, k233-bizhentu, shengxian-chenghuangmiao, xitang]
  - lettering: {style: signs, fonts: runs/data/fonts/signs, backdrops: $DATA/unlabelled/backgrounds}
    weight: 4
  - lettering:
      style: running-text
      fonts: runs/data/fonts/running-text
      languages: [en, en, en, fr, fr, de, de, it, es]
    weight: 2
  - name: latin
    labels: runs/data/latin/line-train.json
    origins: [CREMMA-MSS-20, episearch-htr, Jane_Lathrop_Stanford, FONDUE-EN-PRINT-20]
    excluded_text_pattern: *illegible
    weight: 0.7
  # The remaining sources train the unknown class.
  - lettering:
      style: unknown-characters
      fonts: runs/data/fonts/unknown-calligraphy
      corpus: runs/data/chinese/corpus.txt
      characters: runs/data/chinese/unknown-characters.txt
    weight: 1.3
  - lettering: {style: running-text, fonts: runs/data/fonts/greek, languages: [el]}
    weight: 0.3
  - lettering: {style: running-text, fonts: runs/data/fonts/cyrillic, languages: [ru]}
    weight: 0.2
  - lettering: {style: running-text, fonts: runs/data/fonts/semitic, languages: [ar, ar, he]}
    weight: 0.5

quantize: true
schedule:
  steps: null
  minutes: 30
  crop: 896
  batch_size: 160
  buffer_size: 150000  # 4 GB on the device
  columns: 0.6
  flip_probability: 0.015
  dropout_probability: 0.05
  optimizer: muon
  learning_rate: 0.002
  weight_decay: 0.06
  warm_up: 0.01
  decay_fraction: 0.8
  validations: 3
