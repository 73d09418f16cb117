# Templates for the errors that core and the model runs raise. The English text must equal the raised message, with
# a placeholder for each variable part. frontend/i18n.js uses the longest one that matches.

# Images
errorNotAnImage:
  - "{0}: not a readable JPEG, PNG, WebP, TIFF, JPEG 2000, HEIC or PDF file"
  - "{0}：不是可读取的 JPEG、PNG、WebP、TIFF、JPEG 2000、HEIC 或 PDF 文件"
  - "{0} : ce n’est pas un fichier JPEG, PNG, WebP, TIFF, JPEG 2000, HEIC ou PDF lisible"
errorEmptyFile: ["{0}: the file is empty", "{0}：文件为空", "{0} : le fichier est vide"]
errorDamagedFile:
  - "{0}: the file is damaged ({1})"
  - "{0}：文件已损坏（{1}）"
  - "{0} : le fichier est endommagé ({1})"
errorFileNotFound:
  - "{0}: No such file or directory"
  - "{0}：文件不存在"
  - "{0} : fichier introuvable"
errorTooManyPixels:
  - "{0}: it has more than {1} megapixels"
  - "{0}：图像超过 {1} 百万像素"
  - "{0} : l’image dépasse {1} mégapixels"
errorDecodingMemory:
  - "{0}: there is not enough memory to decode it"
  - "{0}：内存不足，无法解码"
  - "{0} : mémoire insuffisante pour le décoder"
errorPdfPassword:
  - "{0}: it has a password; save a copy without one"
  - "{0}：文件有密码，请另存一份无密码的副本"
  - "{0} : le fichier a un mot de passe ; enregistrez une copie sans mot de passe"
errorTiffCompression:
  - "{0}: its {1} data is damaged or unsupported; save the TIFF uncompressed"
  - "{0}：其 {1} 数据已损坏或不受支持，请另存为未压缩的 TIFF"
  - "{0} : ses données {1} sont endommagées ou non prises en charge ; enregistrez le TIFF sans compression"
errorTiffSamples:
  - "{0}: a TIFF with {1}-bit {2} samples is unsupported"
  - "{0}：不支持 {1} 位 {2} 采样的 TIFF"
  - "{0} : un TIFF à échantillons {2} de {1} bits n’est pas pris en charge"
errorPdfTextLayer:
  - "{0}: text cannot be added to it ({1})"
  - "{0}：无法向其添加文字（{1}）"
  - "{0} : impossible d’y ajouter du texte ({1})"

# Text files and keyword lists
errorNotUtf8Line:
  - "{0}: not UTF-8 (line {1}); save it as UTF-8, which Excel calls CSV UTF-8"
  - "{0}：不是 UTF-8 编码（第 {1} 行），请另存为 UTF-8（Excel 中为“CSV UTF-8”）"
  - "{0} : le codage n’est pas UTF-8 (ligne {1}) ; enregistrez-le en UTF-8 (« CSV UTF-8 » dans Excel)"
errorNotUtf8:
  - "{0}: not UTF-8; save it as UTF-8"
  - "{0}：不是 UTF-8 编码，请另存为 UTF-8"
  - "{0} : le codage n’est pas UTF-8 ; enregistrez-le en UTF-8"
errorNoKeywords:
  - "{0}: it contains no keywords"
  - "{0}：文件中没有关键词"
  - "{0} : le fichier ne contient aucun mot-clé"
errorKeywordFileSize:
  - "{0}: a keyword list may have {1} bytes at most"
  - "{0}：关键词列表不能超过 {1} 字节"
  - "{0} : une liste de mots-clés est limitée à {1} octets"
errorKeywordTextSize:
  - "a keyword list may have {0} characters at most"
  - "关键词列表不能超过 {0} 个字符"
  - "Une liste de mots-clés est limitée à {0} caractères"
errorKeywordColumnMissing:
  - '{0}: it has several columns; give the one to use the header "keyword"'
  - "{0}：文件有多列，请将要使用的一列的表头设为“关键词”"
  - "{0} : le fichier a plusieurs colonnes ; intitulez « mot-clé » celle à utiliser"
errorKeywordColumnRepeated:
  - "{0}it has several keyword columns, {1}; rename all but one"
  - "{0}有多个关键词列：{1}，请只保留一个"
  - "{0}il y a plusieurs colonnes de mots-clés, {1} ; renommez-les toutes sauf une"
errorKeywordRow:
  - "{0}the row {1} has more cells than the header; quote a keyword that contains a delimiter, or add the missing header"
  - "{0}行 {1} 的单元格多于表头，请给含分隔符的关键词加引号，或补上缺少的表头"
  - "{0}la ligne {1} a plus de cellules que l’en-tête ; mettez entre guillemets un mot-clé qui contient un séparateur, ou complétez l’en-tête"
errorKeywordNumbering:
  - "{0} in {1} may be list numbering or part of the keyword; remove the number, or write {2}"
  - "{0}（见 {1}）可能是列表编号，也可能是关键词的一部分，请删除编号，或写成 {2}"
  - "{0} dans {1} peut être un numéro de liste ou faire partie du mot-clé ; retirez le numéro, ou écrivez {2}"

# Results and labels
errorNotAResult:
  - "{0}: it is neither an image nor a result with outlines"
  - "{0}：既不是图像，也不是带轮廓的结果"
  - "{0} : ce n’est ni une image ni un résultat avec des contours"
errorResultSize:
  - "{0} is {1}, but its result is for {2}"
  - "{0} 的尺寸为 {1}，但其结果对应的尺寸为 {2}"
  - "{0} mesure {1}, mais son résultat vaut pour {2}"
errorLabelSize:
  - "{0}: the upright image is {1}, but its labels are for {2}"
  - "{0}：图像尺寸为 {1}，但其标注对应的尺寸为 {2}"
  - "{0} : l’image mesure {1}, mais ses annotations valent pour {2}"
errorLabelOutsideImage:
  - "{0}: the upright image is {1}, and a region lies outside it"
  - "{0}：图像尺寸为 {1}，有区域超出图像范围"
  - "{0} : l’image mesure {1}, et une zone en sort"
errorAltoPages:
  - "{0}: it has {1} pages; save each as a separate file"
  - "{0}：文件有 {1} 页，请将每页另存为单独的文件"
  - "{0} : le fichier a {1} pages ; enregistrez chacune séparément"
errorNoTextLines:
  - "{0}: no TextLine has a polygon or a baseline"
  - "{0}：没有任何 TextLine 带有多边形或基线"
  - "{0} : aucun TextLine n’a de polygone ni de ligne de base"

# Models
errorModelDownload:
  - "could not download {0}; name a directory with its files instead ({1})"
  - "无法下载 {0}，请改为指定包含其文件的目录（{1}）"
  - "Impossible de télécharger {0} ; indiquez plutôt un dossier qui contient ses fichiers ({1})"
errorProcessing:
  - "{0}: processing failed ({1})"
  - "{0}：处理失败（{1}）"
  - "{0} : le traitement a échoué ({1})"
