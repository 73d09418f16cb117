# Each key maps to [English, Chinese, French], the order of i18n.LANGUAGES.
# {0}, {1}, ... are positional placeholders. The keys for levels, directions and display modes
# are looked up by value, so they must match the values in the code. So are the keys that start
# with view-, model-, script-, layout- and format-.

languageTag: [en, zh-Hans, fr]

# Gradio controls
levelPrompt: [What should be found?, 要找什么？, "Que faut-il trouver ?"]
line: [Lines, 文本行, Lignes]
character: [Characters, 单字, Caractères]
word: [Words, 单词, Mots]
upload: ["Add photos, PDFs or results", 添加照片、PDF 或以前的结果, "Ajouter des photos, PDF ou résultats"]
uploadHint: ["Click, drop or paste", 点击、拖入或粘贴, "Cliquez, déposez ou collez"]
cameraPrompt: [Click to turn on the camera, 点击开启相机, Cliquez pour allumer l’appareil photo]
camera: [Use the camera, 使用相机, Utiliser l’appareil photo]
options: [More options, 更多选项, Plus d’options]
models: [Models to compare (up to four), 要比较的模型（最多四个）, Modèles à comparer (quatre au plus)]
reader: [Read the text, 识别文字, Lire le texte]
readerOnDemand: ["Only for keywords, text and PDF", 仅用于关键词、文本和 PDF, "Seulement pour mots-clés, texte et PDF"]
defaultReader: ["Chinese, French and English", 中文、法文和英文, "Chinois, français et anglais"]
ppOcrReader: [Modern print (downloads PP-OCR), 现代印刷体（下载 PP-OCR）, Imprimé moderne (télécharge PP-OCR)]
direction: [Direction, 书写方向, Sens]
script: [Script, 文种, Écriture]
script-latin: [Latin letters, 拉丁字母, Alphabet latin]
script-chinese: [Chinese characters, 汉字, Caractères chinois]
layout: [Layout, 版式, Mise en page]
layout-single-column: [One column, 单栏, Une colonne]
layout-multi-column: [Several columns, 多栏, Plusieurs colonnes]
layout-table: [Table, 表格, Tableau]
automatic: [Automatic, 自动, Automatique]
top-to-bottom: [Top to bottom, 从上到下, De haut en bas]
left-to-right: [Left to right, 从左到右, De gauche à droite]
right-to-left: [Right to left, 从右到左, De droite à gauche]
enhance: [Sharpen a blurry scan first, 先锐化模糊的图像, Rendre d’abord net un scan flou]
keywords: [Keywords, 关键词, Mots-clés]
keywordsHint: ["One to a line, or with commas", 每行一个，或用逗号分隔, "Un par ligne, ou avec des virgules"]
keywordFile: [Add from a text or CSV file, 从文本或 CSV 文件添加, Ajouter depuis un fichier texte ou CSV]
applyKeywords: [Mark the keywords, 标出关键词, Marquer les mots-clés]

# Model descriptions, which summarize the model cards in checkpoints/
model-dra-net:
  - Lines on steles, rubbings, calligraphy, prints and manuscripts.
  - 碑刻、拓片、书法、刻本和手稿中的文本行。
  - Lignes des stèles, estampages, calligraphies, imprimés et manuscrits.
model-dra-net-wide:
  - Better than dra-net on gravestones, stone, tables and stamps; worse on handwriting.
  - 在墓碑、石刻、表格和印章上优于 dra-net，在手写文本上则不如。
  - Meilleur que dra-net sur les tombes, la pierre, les tableaux et les tampons ; moins bon sur les manuscrits.
model-dbnet:
  - The baseline for dra-net. Its neck had far less training than dra-net’s.
  - dra-net 的基线模型，其颈部网络的训练量远少于 dra-net。
  - La référence de dra-net. Son module de fusion (neck) a été bien moins entraîné que celui de dra-net.
model-yolo-manuscript:
  - Words in French handwriting of the 16th to 19th centuries.
  - 16 至 19 世纪法文手稿中的单词。
  - Mots des manuscrits français du XVIe au XIXe siècle.
model-yolov8-word:
  - The baseline for yolo-manuscript. It had less training time and data than yolo-manuscript.
  - yolo-manuscript 的基线模型，训练时间和数据均少于 yolo-manuscript。
  - La référence de yolo-manuscript, entraînée moins longtemps que lui et sur moins de données.
model-poster-net:
  - Printed words on posters and signs, not handwriting.
  - 海报和招牌上的印刷体词语，不适用于手写体。
  - Mots imprimés des affiches et enseignes, pas l’écriture manuscrite.
model-yolo-acd:
  - Single characters on oracle bones, in hieroglyphs and in Chinese.
  - 甲骨文、古埃及象形文字和汉字的单字。
  - Caractères isolés des os oraculaires, des hiéroglyphes et du chinois.
model-yolov8-character:
  - The baseline for yolo-acd. It had less training time and data than yolo-acd.
  - yolo-acd 的基线模型，训练时间和数据均少于 yolo-acd。
  - La référence de yolo-acd, entraînée moins longtemps que lui et sur moins de données.
customModel: [A model added with --model., 通过 --model 添加的模型。, Un modèle ajouté avec --model.]

# Result viewer: shell
view-compare: [Compare, 比较, Comparer]
view-transcribe: [Transcribe, 转录, Transcrire]
view-collection: [Collection, 藏品, Collection]
view-search: [Search, 搜索, Recherche]
dismiss: [Close the message, 关闭消息, Fermer le message]
untranslatedError: ["{0}", "出错：{0}", "Erreur : {0}"]

# Result viewer: status and heading
examples: [Or try an example, 或试用示例, Ou essayez un exemple]
progress: ["Working on image {0} of {1}", "正在处理第 {0} 张，共 {1} 张", "Image {0} sur {1} en cours"]
missingImage: ["Add the image {0} to reopen its result.", "请添加图像 {0} 以打开其结果。", "Ajoutez l’image {0} pour rouvrir son résultat."]
imageListTitle: [Least confident first, 置信度最低的在前, Les moins sûres d’abord]
showAllImages: ["All {0} images", "全部 {0} 张图像", "Les {0} images"]
imageSize: ["{0} by {1} pixels", "{0} × {1} 像素", "{0} × {1} pixels"]
enhanced: [shown sharpened, 已锐化显示, affichée plus nette]
accession: [Accession number, 藏品编号, Numéro d’inventaire]
removeImage: [Remove this image, 移除此图像, Retirer cette image]
confirmRemoval:
  - "Remove {0} and its corrections? This cannot be undone."
  - "移除 {0} 及其校对内容？此操作无法撤销。"
  - "Retirer {0} et ses corrections ? Cette action est définitive."

# Result viewer: toolbar and model panes
regions: [Regions, 区域, Zones]
differences: [Differences, 分歧, Désaccords]
map: [Probability map, 概率图, Carte de probabilité]
differencesLegend:
  - Red is missed by another model. Amber is read very differently. The lists show every differing reading.
  - 红色：另一模型未检出。黄色：识别结果差异很大。列表中列出所有不同的识别结果。
  - "Rouge : manqué par un autre modèle. Ambre : lu très différemment. Les listes donnent toutes les variantes."
zoomIn: [Zoom in, 放大, Agrandir]
zoomOut: [Zoom out, 缩小, Réduire]
zoomToFit: [Whole image, 整幅图像, Image entière]
modelSummary: ["{0}: {1} · confidence {2} · {3} ms", "{0}：{1} · 置信度 {2} · {3} 毫秒", "{0} : {1} · confiance {2} · {3} ms"]
readBy: ["read by {0}", "由 {0} 识别", "lu par {0}"]
differenceCounts:
  - "{0} missed {1} and read {2} differently"
  - "{0} 漏检 {1} 处，识别不同 {2} 处"
  - "{0} en manque {1} et en lit {2} autrement"
missedBy: ["Missed by {0}", "{0} 未检出", "Manqué par {0}"]
otherReading: ["{0} reads: ", "{0} 识别为：", "{0} lit : "]
emptyAtThreshold:
  - "No region reaches this threshold. Lower it to {0} to see the best candidate."
  - "没有区域达到此阈值。将阈值降至 {0} 可查看最可能的区域。"
  - "Aucune zone n’atteint ce seuil. Baissez-le à {0} pour voir la plus probable."
emptyResult:
  - No text was found. Crop the photo closer to the text, try another level (lines, characters or words), or sharpen it under More options. To draw the regions yourself, choose Correct this result.
  - 未找到文字。请将照片裁剪到文字附近，换一种检测对象（文本行、单字或单词），或在“更多选项”中锐化图像。如需自行框选区域，请选择“校对此结果”。
  - Aucun texte trouvé. Recadrez la photo sur le texte, essayez un autre niveau (lignes, caractères ou mots) ou rendez-la nette dans « Plus d’options ». Pour tracer les zones vous-même, choisissez « Corriger ce résultat ».
threshold: [Threshold, 阈值, Seuil]
keywordHits: ["Keyword hits: {0}", "关键词命中：{0}", "Mots-clés trouvés : {0}"]
mainKeywords: ["Main keywords: {0}", "主要关键词：{0}", "Principaux mots-clés : {0}"]
unreadable: [unreadable, 无法识别, illisible]
unread: [not read, 未识别, non lu]

# Result viewer: corrections
startCorrection: [Correct this result, 校对此结果, Corriger ce résultat]
confirmReplacement:
  - "Replace your corrections of this image with the result of {0}?"
  - "用 {0} 的结果替换您对此图像的校对？"
  - "Remplacer vos corrections de cette image par le résultat de {0} ?"
replaceCorrections: [Replace the corrections, 替换校对, Remplacer les corrections]
corrections: [Your corrections, 您的校对, Vos corrections]
editHint:
  - Click a region, then drag it or its corners.
  - 点击区域后，可拖动区域或其顶点。
  - Cliquez sur une zone, puis déplacez-la ou tirez ses coins.
addHint: [Drag a box around the text., 拖出一个框，圈住文字。, Tracez un cadre autour du texte.]
addRegion: [Add a region, 添加区域, Ajouter une zone]
deleteRegion: [Delete, 删除, Supprimer]
moveEarlier: [Read earlier, 顺序提前, Lire plus tôt]
moveLater: [Read later, 顺序推后, Lire plus tard]
undo: [Undo, 撤销, Annuler]
redo: [Redo, 重做, Rétablir]
discardCorrections: [Discard all, 全部放弃, Tout abandonner]
text: [Text, 文字, Texte]
cropAltText: [The selected region, 所选区域, La zone choisie]

# Result viewer: downloads
downloadFormat: [Download as, 下载格式, Télécharger en]
fallbackModel: [Where not corrected, 未校对的图像采用, À défaut de correction]
includeImages: ["With the images, for training", 附带图像（用于训练）, "Avec les images, pour l’entraînement"]
download: [Download, 下载, Télécharger]
downloadAll: ["Download all {0}", "下载全部 {0} 个", "Tout télécharger ({0})"]
format-json: [JSON, JSON, JSON]
format-page: [PAGE XML, PAGE XML, PAGE XML]
format-alto: [ALTO, ALTO, ALTO]
format-iiif: [IIIF annotations, IIIF 标注, Annotations IIIF]
format-coco: [COCO, COCO, COCO]
format-ppocrlabel: [PPOCRLabel, PPOCRLabel, PPOCRLabel]
format-csv: [CSV, CSV 表格, CSV]
format-text: [Plain text, 纯文本, Texte brut]
format-crops: [Line crops, 文本行切图, Images des lignes]
format-pdf: [Searchable PDF, 可检索 PDF, PDF interrogeable]
format-tei: [TEI, TEI, TEI]
format-epidoc: [EpiDoc, EpiDoc, EpiDoc]
format-docx: [Word, Word 文档, Word]
format-book: [Searchable PDF per book, 每册一个可检索 PDF, PDF interrogeable par livre]
format-catalog: [Catalog sheet, 目录表, Tableau de catalogue]
