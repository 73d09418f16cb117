# Pretraining of attention-reader-chinese, with a shallower encoder and a smaller alphabet.
model:
  name: attention-reader-chinese
  family: reader
  alphabet:
    repertoires: [ascii, gb2312, big5]
    # Extra characters: punctuation, and variant forms in woodblock prints.
    more: "，。、：；！？·（）《》“”￥〇㓂㙮㢤㥁㦃㨗㨿㫖㬰㯀㰖㱕㵮䂓䄔䋲䏻䐧䖏䘮䛕䦕䧺乂亶亷亹僃\
      僉僊僞僣冐冦凖凣刼劄劎効勅勑吿啓噐塟塲墻奬妬寃寔寕寘寳尙峩峯崱巤帬庯廌廵徃徔徧恊恠愬慙慤\
      憭懽戞戦戸扞扲扵扺擧攅攷敎敺斅昑晫暊暠暭暿曔朿栢栻楯榖榩槩櫆欵歛歳歴氷汚汧沴泝滛滝潶瀧烇\
      烝煚燏爕爲珣琱瑱瑳璉瓆産畧畵疪皷祔竪筭簒籒籙紏紵絪絶綂継緍縁繋纘罃罸羙羣聀胷脧舘荗荘蒥蕢\
      薬藴衂裏襌襨覈覔覘覧覩覷觧説諠謚謟譖讐讞豊豦貟賛賫贇贒踈踰軰輅輙辝辠迯逰邉鄕酖鈌鈎鈺鉄鉢\
      鉦銃録鍼鏕鏳鏹閙関閫閲閹闍隂隷靣頔頲頼頽顔饋饌駮騏驩髙鬪鰲鳯鶽鷄鷟𠃔𠧨𡧸𡨧𡸈𢃄𢒎𢙇𢪒𢫔𢮪\
      𢮿𣆭𣇄𣐳𣛧𤤻𤱈𤼵𥘉𦂶𦤶𦾔𧇊𧓍𧡟𧥾𨒣𨭗𨺻𨿽𩹌𪠘𫎇𫢋𫳭𬋩𬢱𭁈𭓇𭛁𭫨𮌐𮗓𮞏𮢶𰎟𰙔"
  network:
    backbone: null
    widths: [32, 64, 128]
    line_width: 256
    embedding: 144
    decoder_width: 128
    decoder_layers: 1
    attention_width: 48
    stretch: 0.95
    slack: 0.1
  loss: {ctc_weight: 1, attention_weight: 0.2, longest_attended: 192, sampled_classes: 1200}
  decoding: {language_weight: 0.4, character_bonus: 2.5, min_confidence: 0.15}

data:
  - lettering: {style: calligraphy, fonts: runs/fonts/calligraphy, corpus: runs/chinese.txt}
    weight: 60
  - labels: $DATA/woodblock/line-train.json
    weight: 46
    validation_groups: [dvsktt-5]
  - labels: $DATA/inscriptions/line-train.json
    weight: 0.5
    validation_share: 0.4
  - labels: runs/model-labelled/inscriptions.json
    weight: 4
    validation_share: 0.4
  - lettering:
      {style: chinese-print, fonts: runs/fonts/chinese-print, backdrops: $DATA/unlabelled/backgrounds}
    weight: 10
  - backgrounds: $DATA/unlabelled/backgrounds
    weight: 0.7

schedule:
  minutes: 98
  crop: 768
  batch_size: 10
  columns: 0.8
  optimizer: muon
  learning_rate: 0.003
  weight_decay: 0.06
  warm_up: 0.01
  hold_back_until: 0.8
  validations: 1
