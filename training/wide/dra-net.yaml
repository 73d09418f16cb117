# The shipped line detector, continued on documents, tables, gravestones and more manuscripts.
# Sized for one large GPU and 16 cores. `training/prepare_data.py` writes runs/data.
extends: ../dra-net.yaml
start_from: dra-net-wide  # it has trained on the validation groups, so their F1 is inflated

data:
  - labels: $DATA/inscriptions/line-train.json
    weight: 21
    scene_weights: {stone: 9, couplet: 11, calligraphy: 8, rubbing: 4}
    validation_groups:
      [li-shan-album-a, li-shan-album-b, k98-tang-epitaph, changsha-yuelu, zhao-mengfu-eryang-tu,
       vsmysee-v7, k233-bizhentu, shengxian-chenghuangmiao, xitang]
  - labels: runs/data/synthetic/chinese/line-train.json
    weight: 12
  - labels: runs/data/synthetic/wayside/line-train.json
    weight: 12
  - labels: runs/data/synthetic/epitaph/line-train.json
    weight: 10
  - labels: runs/data/synthetic/document/line-train.json
    weight: 9
    mirror: false
  - name: manuscripts
    labels: runs/data/latin/manuscript-lines.json
    weight: 24
    scene_weights: {manuscript: 25, register: 1}
    rearrange: 0.6
    thickness: [17, 40]
    validation_groups:
      [bnf-francais-3640, bnf-francais-17217, bnf-ms-3561, le-sallon-de-1767-denis-diderot,
       mauritius-jk11-1, lettres-veuillot]
  - labels: runs/data/latin/print-lines.json
    weight: 4
    mirror: false
    thickness: [15, 42]
  - labels: runs/data/woodblock/line-train.json
    weight: 6
    thickness: [15, 42]
  - labels: $DATA/signs/line-train.json
    weight: 10
    turn: 35
  - labels: runs/data/synthetic/sign/line-train.json
    weight: 5
    turn: 40
  - labels: runs/data/gravestones/line-train.json
    weight: 2
  - backgrounds: $DATA/unlabelled/backgrounds
    weight: 3

schedule:
  minutes: 10
  crop: 384
  batch_size: 64
  buffer_size: 12800  # 15 GB on the device
  optimizer: muon
  learning_rate: 0.001
  backbone_rate_factor: 1
  decay_fraction: 0.8
  hold_back_until: 0.5
  validations: 2
