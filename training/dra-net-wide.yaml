# The line detector, continued on documents, tables, gravestones and more manuscripts.
# `training/prepare_data.py` writes runs/data.
extends: dra-net.yaml
model: {name: dra-net-wide}

start_from: dra-net  # it has trained on the validation groups, so their F1 is inflated

data:
  - labels: $DATA/inscriptions/line-train.json
    weight: 21
    scene_weights: {stone: 9, couplet: 11, calligraphy: 8, rubbing: 4}
    validation_groups:
      [li-shan-album-a, li-shan-album-b, k98-tang-epitaph, changsha-yuelu, zhao-mengfu-eryang-tu,
       vsmysee-v7, k233-bizhentu, shengxian-chenghuangmiao, xitang]
  - labels: runs/data/synthetic/chinese/line-train.json
    weight: 6
  - labels: runs/data/synthetic/wayside/line-train.json
    weight: 9
  - labels: runs/data/synthetic/epitaph/line-train.json
    weight: 12
  - labels: runs/data/synthetic/document/line-train.json
    weight: 6
    mirror: false
  - name: manuscript-set
    labels: $DATA/manuscripts/line-train.json
    weight: 22
    rearrange: 0.7
    thickness: [17, 38]
    validation_share: 0.15
  - name: manuscripts
    labels: runs/data/latin/manuscript-lines.json
    weight: 10
    scene_weights: {manuscript: 100, register: 0.01}
    rearrange: 0.6
    thickness: [17, 40]
    validation_groups:
      [bnf-francais-3640, bnf-francais-17217, bnf-ms-3561, le-sallon-de-1767-denis-diderot,
       mauritius-jk11-1, lettres-veuillot]
  - labels: runs/data/latin/print-lines.json
    weight: 3
    mirror: false
    thickness: [15, 42]
  - labels: runs/data/woodblock/line-train.json
    weight: 6
    thickness: [15, 42]
  - labels: $DATA/signs/line-train.json
    weight: 10
    turn: 35
  - labels: runs/data/synthetic/sign/line-train.json
    weight: 2
    turn: 40
  - labels: runs/data/gravestones/line-train.json
    weight: 3
  - backgrounds: $DATA/unlabelled/backgrounds
    weight: 3

schedule:
  minutes: null
  steps: 1400
  learning_rate: 0.0005
  hold_back_until: 0.6
  validations: 1
