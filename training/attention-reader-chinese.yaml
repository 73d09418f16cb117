# The shipped Chinese recognizer: traditional and simplified characters, vertical and horizontal.
# Run attention-reader-chinese-pretraining.yaml and `training/prepare_data.py` first, and
# `evaluation/fit_decoding.py` afterward.
model:
  name: attention-reader-chinese
  family: reader
  alphabet:
    repertoires: [ascii, gb2312, big5]
    # Punctuation, and the characters of the woodblock prints and the corpus that the repertoires lack.
    more: "，。、：；！？·（）《》“”￥〇㐱㓂㙮㢤㥁㦃㨗㨿㫖㬰㯀㰖㱕㵮䂓䄔䋲䏻䐧䖏䘮䛕䦕䧺丱乂亶\
      亷亸亹侂俛俶倅偁偓偰僃僉僊僞僣冐冦凈凖凣刅刼剉劄劎劒効勅勍勑卬卽厎厓叄吿呌咍啓嘒噉噐嚬嚲囷坰\
      堦塟塤塲墻壖壚壠壻壼奬妬姮媿嫋嬾寃寔寕寘寳尅尙岧峩峯崈崱嵒嶠嶢嶤嶧嶮巘巤巵帬幘幰幷庯廌廐廡廩\
      廵廻弇彧徃徔徧徯徴怱怳恊恓恠恡悞惲惸愔愬慙慤慥慳憀憭懃懽戞戦戸扆扞扲扵扺抃拏挼掞揜搒搘摐摛摵\
      摶摽擡擣擧攄攅攢攲攷敍敎敧敺敻斁斅斎斝斵斸斾旂旐旛旟旻昉昑晛晫暊暎暠暭暵暿曈曔朅朓朞朿杻枿栢\
      栻桮棃棊棨椀椶楯榖榩榼槩檉檝櫆櫟櫪櫳欒欵欸歊歘歛歳歴殞殢殫殽毘毿氷汚汧汭沚沴泚泝泬浄涖涘涴淥\
      淩渰湋湜湼溈滉滎滛滝滻漚潁潏潶澣澥澮濆瀧瀼灃灝灩炁烇烝煒煚煢燏爇爕爲牀牋牓牕犂狖猨獼玃玕玠珖\
      珝珣珽琱瑀瑄瑋瑨瑱瑳璉璠璫璵瓆瓌瓘甃甎産甿畤畧畬畵疎疪痾瘞癭皁皃皐皷盌盩眘睠矟矰矻硤碁磵磻祔\
      祲禋禕禘禰秖秪穉窅窓窣窰窻竃竈竝竪筥筭筯篋簒籒籙籜籩粧紈紏紓紘紵紺紿絜絪絶絺綂綃綆綉継綣緋緍\
      緗緜緡緫緱縁縠縶繋繾纍纘缾罃罇罍罏罝罥罸羃羆羇羙羣翃翛翫翬翺翾聀胷脛脧膓臠臯舃舘艅艤艫芃茝荄\
      荅荗荘菑菼蒥蒨蒭蓂蓴蓽蔕蕘蕚蕢薙薬藂藟藴蘂蘄蘢蘺虯虵蛺蜺蟄蠙衂衆衞袴裀裏裛褭襃襌襜襨覈覔覘覧\
      覩覯覰覷覿觧觱詎詵詶説諗諠諡諤諲謔謚謟謳謾譔譖讌讎讐讙讞豊豦貟貰貺賛賫贄贇贐贒赬趂趍跂踈踰蹔\
      躕躭軫軰軺軿輅輈輙輭輶輼轆轝轤辝辠迍迯逈逰遯遰遶遹邅邉邠邨邽郟鄆鄕鄜鄠鄲酇酖酧酺醆鈌鈎鈺鉄鉏\
      鉞鉢鉦銃鋃鋋鋌鋩鋭録鍠鍼鎌鏁鏐鏕鏞鏦鏳鏹鐙鑌閙閟関閫閬閲閶閹閽闇闉闍闒闞闥隂隠隣隷雝雰霅靚靣\
      鞚鞞鞮韞頎頔頲頴頼頽顇顒顔顗顦颭颸颻飀飆飜飡飫餔饋饌駉駘駡駮駸騅騏騑騮騶驂驄驊驤驩髙髣髪髴鬐\
      鬪鬬魴鯁鯢鯤鰲鱠鱣鳧鳯鴂鴈鴞鴟鵁鵒鵜鵩鵰鵶鵷鵾鶄鶒鶗鶚鶩鶺鶻鶽鷀鷁鷃鷄鷖鷙鷟鷦鷲鸂鸇鸎鸕鸝麄\
      麕麤黽黿鼈鼉齎龕𠃔𠧨𡧸𡨧𡸈𢃄𢒎𢙇𢪒𢫔𢮪𢮿𣆭𣇄𣐳𣛧𤤻𤱈𤼵𥘉𦂶𦤶𦾔𧇊𧓍𧡟𧥾𨒣𨭗𨺻𨿽𩹌𪠘𫎇𫢋𫳭𬋩\
      𬢱𭁈𭓇𭛁𭫨𮌐𮗓𮞏𮢶𰎟𰙔㐌㑏㓙㔫㖔㗂㙴㛪㜮㝠㝹㤕㦸㨂㩫㭲㳥㳶㵆㵢㸔䄇䄚䋦䌫䏓䏧䏾䔲䕯䜹䟽䮐䯻䳽\
      丂丣丮丯丵乀亅亯亼亾仌伵佽侁侘倂倐倝偪偲傕傞傴僂僛僶儗儛儜儺兎兓冎冏冓刓刜刧剏剗剸劌劘劚匄匜\
      匳匸匼卲厔厖厙厤厽叀吀吅吘呪咘咮咹哢哬唄唅唭啅啇啎啫啴喓喠喣喤喭嗁嗃嗊嗞嗢嘅嘵嘷噀噒噠噭噰噲\
      嚙嚭囘囧囬囯坱坴垞埜埬埮堛塈塼塿墖墠墫壈壍壴壸夊夋夐夰夲奞奣奫奼妑妸姂姉姱娭婬媄嬀嬙孌寖対屧\
      屩屰岏岝峝崐崒崚崟崪崿嵓嵗嵢嶁嶒嶓嶪嶰巂巇巋巑巜巹帀帨幙幬幵庒庻廋彔彛彜彴忳恄恾悁悢悤悮悰惓\
      惛惣惵慆慜慽慿憇憯憺懌戇戱戺払扙扡扱扽抇抪挐挭捁捄捛捥捽掑搊搢搥搨搰摱摳撃撝擛擯擿敶斒斮斲斶\
      斿旍旣旳旵昜晢晬晻晼暐曀曚曨朂朏朶杄杕枌枹枻柟柮栱棫棬楃楩楽榶榾槧槱槾樐樛橑橜橦橷檇檡櫜櫨櫱\
      欃欿歈歔歕歠殻毶氂氎汫沄沇沕沗泂泑泒洑洡洺洿浘浡浽涙淈淛淶渃渟渢湑湥溇溋滸漘漙漨漴漵潄潓潙潨\
      澁澒澘澨濇瀁瀍瀠灕灡灧炗炪炰炵烜焒煑燁燋燶燿爫牁牂牷狥猒猻獃獪獫獮玁玦玭珦琤琲琹瑇瑠瑡璅璆璈\
      璥璹瓈甖甗甶畊畑畟畨畯痗瘖癶皀皛皞皦皪盉盨盬盻眊眜眥睆睍睩矑矦矹硉硾碕碪碭磎磽磾礧礱祼禖秔秝\
      秬稉稊穟穽窊窱窶窾竚竜竢笵笻箆箎箒篔篘篨篭篲篳篸簀簠簳簴簹籊籞籯粃糲糴糵糶糺紾絏絙絩絫綈綍綫\
      緌緦緼縕縟縢繄繐繢繰繻纀纁纆纇纈纊纕纚罛罳罶罽羑羕羖羗翣翶耇耎耰肸胣膋膴臙臛臞臮臿舠舲艎艣芇\
      苾茀茍茘荳菉菓萚萡葅葢葻蒓蒔蓧蓺蓻蔦蕋蕕蕝蕡蕣薌薝藋蘘虀虓虡蛬蜨蝀蝟螮螿蟇蟣蟳蠁蠆蠨蠭衎衒衺\
      袪袵裋褔褧褵褷襆襊襘覊覡觝觶訿詘詡誄諏諝謌謩譊譌譛讋讬豖豗貙賍賎賔賚賨賾贑赩趐趦趫趯跧踠蹌蹎\
      蹠蹻躚躧躩躶轗辵迡迻逴遡郕郤鄏鄔鄖鄽醁醖醝醨醲醽醾銛鋏錞鍇鍤鍳鎁鎛鎣鎩鎸鏌鐄鐔鐶鑅鑊鑕鑱閈閍\
      閼閿闃闠闤阨阯陁隟隤隩雘霂霶靉鞬鞵鞶鞾鞿韈韝韡韤頏頟頳顋顕顙顚飈飋飱餂餧餬餱餳饁馺駃駈駜駞騂\
      騃騄騕騣騧驌驎驔驦骍骙髠鬒鬖鬭鬰鮒鮓鰌鰕鱍鳲鳷鴥鵉鵞鶑鶖鶡鶬鶱鶿鷇鷫鷯鷰鷴鷼鸊鸑鸘鸜鸧鸮鹥麀\
      麏麑麛麞麪麯黒黮鼂鼃齅齏齔齗齠齩龏﨤𠀧𠀲𠁀𠁑𠃅𠃣𠃩𠄩𠄻𠄼𠄽𠇮𠊛𠑽𠓀𠓇𠓨𠖤𠦳𠫅𠫆𠫾𠬧𠮾𠯇𠰘𠰚𠰺\
      𠱋𠱾𠲖𠲝𠳐𠳒𠳚𠳨𠴍𠴔𠵱𠶀𠶆𠶣𠸕𠸜𠸦𠹾𠻀𠻵𠼦𠼯𠽋𠽖𠾿𠿯𡁞𡃹𡄎𡅳𡉦𡊨𡍼𡎝𡎢𡎦𡏢𡏧𡐡𡑝𡓃𡓮𡗉𡗋𡗶𡛔\
      𡞕𡢐𡢻𡥵𡦂𡧲𡨌𡨸𡨹𡬷𡭧𡮈𡮍𡱩𡲤𡳳𡳵𡴯𡶀𡺄𡽫𡾵𢀨𢀲𢆥𢌌𢖵𢗼𢘾𢚁𢚷𢚸𢜝𢜠𢝙𢞂𢠨𢠩𢢆𢣧𢧚𢩽𢪀𢫘𢬣𢬭\
      𢭂𢭮𢭸𢯏𢯦𢯰𢲛𢴑𢶒𢷀𢷏𢹂𢹣𢺺𢼂𢽼𣅶𣇜𣇞𣈙𣈜𣋚𣋽𣌉𣎀𣎃𣘃𣘈𣘽𣙩𣜿𣦆𣦍𣩂𣳔𣳮𣴓𣷭𣷷𣻆𣻕𣼭𣼽𣾺𣾼𤁕\
      𤂬𤄯𤉗𤉜𤊰𤋵𤌋𤍌𤍶𤎎𤎜𤏣𤐝𤑟𤒘𤗖𤞻𤯩𤴪𤴬𤵺𤷍𤷱𤼸𤽗𤽸𤾓𤿰𥆾𥊘𥊢𥋳𥐆𥒥𥒦𥘀𥘷𥙩𥚆𥛉𥢆𥪝𥪞𥪸𥰊𥱬\
      𥹰𦀊𦂛𦇒𦊚𦊛𦋦𦎛𦑃𦑗𦒹𦓡𦖑𦖻𦚐𦛌𦝄𦟐𦠘𦣰𦥷𦧘𦬑𦰟𦰤𦲿𦹳𦹵𦼔𧊉𧍋𧖱𧗱𧗼𧘇𧜖𧡊𧣳𧦈𧵆𧵑𧷺𧺀𧻗𧼋𧿨\
      𨀈𨀒𨁪𨃐𨃴𨄹𨅸𨇍𨇒𨇜𨑮𨒖𨓡𨔍𨔾𨕭𨖅𨖲𨠳𨢇𨤔𨤮𨤰𨦩𨫊𨱽𨷑𨷶𨻫𩂏𩂟𩄰𩄲𩅘𩆐𩆷𩈘𩌂𩔗𩖀𩙌𩛂𩢬𩯀𪀄𪔠\
      𪘵𪟽𪡵𪤍𪬡𪮙𪱆𪽝𪿒𪿙𫅜𫅷𫌵𫏾𫒥𫗁𫚳𫡂𫢩𫨩𫫵𫯳𫰅𫳘𫳵𫴋𫷜𫽄𫽻𬁖𬂙𬋟𬌓𬏝𬑉𬖉𬗢𬙞𬟗𬟥𬧖𬷤𬺗𭛣𭴣𮎦\
      𰿘"
  network:
    backbone: null
    widths: [32, 64, 128]
    depth: 3
    line_width: 256
    embedding: 144
    decoder_width: 128
    decoder_layers: 1
    attention_width: 48
    stretch: 0.95
    slack: 0.1
  loss: {ctc_weight: 1, attention_weight: 0, longest_attended: 192, sampled_classes: 1500}
  decoding:
    language_weight: 0.6
    character_bonus: 4.6
    rooms: [-0.04, 0.05]
    look_again_below: 0.95
    min_confidence: 0.1

start_from: runs/attention-reader-chinese-pretraining/model
data:
  - lettering:
      {style: calligraphy, fonts: runs/data/fonts/calligraphy, corpus: runs/data/chinese/corpus.txt}
    weight: 42
  - lettering:
      style: chinese-print
      fonts: runs/data/fonts/chinese-print
      backdrops: $DATA/unlabelled/backgrounds
    weight: 42
    column_weight_factor: 0.15
  - name: woodblock
    labels: runs/data/woodblock/line-train.json
    excluded_text_pattern: &illegible '\[|\]|\?\?|xxx'  # the transcribers' marks for illegible text
    weight: 24
    validation_groups: [tale-of-kieu-1866]
  - name: inscriptions
    labels: runs/data/inscriptions/transcribed.json
    excluded_text_pattern: *illegible
    weight: 6
    validation_groups:
      [li-shan-album-a, li-shan-album-b, k98-tang-epitaph, changsha-yuelu, zhao-mengfu-eryang-tu,
       vsmysee-v7, k233-bizhentu, shengxian-chenghuangmiao, xitang]
  - lettering: {style: signs, fonts: runs/data/fonts/signs, backdrops: $DATA/unlabelled/backgrounds}
    weight: 2
  - lettering:
      style: running-text
      fonts: runs/data/fonts/running-text
      languages: [en, en, en, fr, fr, de, de, it, es]
    weight: 1
  # The remaining sources train the unknown class.
  - lettering:
      style: unknown-characters
      fonts: runs/data/fonts/unknown-calligraphy
      corpus: runs/data/chinese/corpus.txt
      characters: runs/data/chinese/unknown-characters.txt
    weight: 1.3
  - lettering: {style: running-text, fonts: runs/data/fonts/greek, languages: [el]}
    weight: 0.2
  - lettering: {style: running-text, fonts: runs/data/fonts/cyrillic, languages: [ru]}
    weight: 0.2
  - lettering: {style: running-text, fonts: runs/data/fonts/semitic, languages: [ar, ar, he]}
    weight: 0.4
  - backgrounds: $DATA/unlabelled/backgrounds
    weight: 0.5

schedule:
  steps: 2000
  crop: 640
  batch_size: 16
  columns: 0.58
  flip_probability: 0.01
  optimizer: muon
  learning_rate: 0.001
  weight_decay: 0.04
  decay_fraction: 0.8
  validations: 3
