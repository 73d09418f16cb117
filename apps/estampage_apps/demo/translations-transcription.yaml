# The transcription, collection and search views. The format is that of translations.yaml.

# Transcription
transcribeLines: [Transcribe line by line, 逐行校对, Transcrire ligne à ligne]
confirmDiscard:
  - Discard all corrections of this image?
  - 放弃此图像的全部校对？
  - "Abandonner toutes les corrections de cette image ?"
noImages: [Add photos above to start., 请先在上方添加照片。, Ajoutez des photos ci-dessus pour commencer.]
noLines:
  - No text was found. Add a region on the page image, or lower the threshold in Compare.
  - 未找到文字。可在整页图像上添加区域，或在比较视图中降低阈值。
  - Aucun texte trouvé. Ajoutez une zone sur la page, ou baissez le seuil dans Comparer.
acceptEmptyImage: [This image has no text, 此图像没有文字, Cette image n’a pas de texte]
previousImage: [Previous image, 上一张图像, Image précédente]
nextImage: [Next image, 下一张图像, Image suivante]
nextUncheckedImage: [Next image to check, 下一张待校对的图像, Image suivante à vérifier]
showCollection: [Show the collection, 查看全部图像, Voir la collection]
lineNumber: ["Line {0}", "第 {0} 行", "Ligne {0}"]
acceptLine: ["Accept line {0}", "确认第 {0} 行", "Valider la ligne {0}"]
acceptedLines: ["Accepted: {0} of {1}", "已确认 {0} 行，共 {1} 行", "Validées : {0} sur {1}"]
readingLine: [reading…, 识别中…, lecture…]
alternatives: [Other readings, 其他读法, Autres lectures]
nextDoubtful: ["Next doubt ({0})", "下一疑点（{0}）", "Doute suivant ({0})"]
splitLine: [Split at cursor, 在光标处拆分, Scinder au curseur]
mergeLines: [Merge with next, 与下一行合并, Fusionner avec la suivante]
copyText: [Copy, 复制, Copier]
textCopied: [Copied, 已复制, Copié]
plainText: [Plain text, 纯文本, Texte brut]
pageImage: [Page, 整页, Page]
hintAccept: [accept, 确认, valider]
hintMove: [move, 移动, se déplacer]
hintDoubtful: [next doubt, 下一疑点, doute suivant]
hintAlternatives: [other readings, 其他读法, autres lectures]
hintLeave: [leave the lines, 离开文本行, quitter les lignes]
errorSplitOutline:
  - "the outline cannot be cut at {0} of its length"
  - "无法在轮廓长度的 {0} 处拆分。"
  - "Le contour ne peut pas être coupé à {0} de sa longueur."
errorEmptyOutline:
  - the outline has an area of 0 pixels
  - 轮廓的面积为 0。
  - Le contour a une aire nulle.
splitHint:
  - To split a line, put the cursor inside its text.
  - 拆分前，请把光标放在该行文字的中间。
  - Pour scinder une ligne, placez le curseur dans son texte.

# Collection
allImages: [All, 全部, Toutes]
status-new: [New, 未校对, Nouvelle]
status-in-progress: [In progress, 校对中, En cours]
status-checked: [Checked, 已校对, Vérifiée]
imageOrder: [Sort by, 排序, Trier par]
pageOrder: [Page order, 页面顺序, Ordre des pages]
reviewOrder: [Need of review, 最需校对的在前, Besoin de relecture]

# Search
queryPrompt: [Search all images, 搜索全部图像, Chercher dans toutes les images]
exactOnly: [Exact matches only, 仅完全匹配, Correspondances exactes seulement]
searchHint:
  - Type a name or a phrase. It is also found where it was misread.
  - 请输入人名或词语。即使识别有误，也能找到。
  - Saisissez un nom ou une expression. La recherche tolère les erreurs de lecture.
hitCount: ["Hits: {0}", "命中：{0}", "Résultats : {0}"]
bestHitCount: ["The best {0} hits", "最相关的 {0} 个结果", "Les {0} meilleurs résultats"]
noHits: ["No hit for “{0}”.", "未找到“{0}”。", "Aucun résultat pour « {0} »."]
exactMatch: [exact, 完全匹配, exact]
possibleMatch: ["{0} likely", "可能性 {0}", "probable à {0}"]

# Downloads
errorUnsavedDownload:
  - The download needs all corrections to be saved first.
  - 所有校对保存后才能下载。
  - Le téléchargement demande que toutes les corrections soient enregistrées.
notReopenable: [This format cannot be reopened here., 此格式无法在此重新打开。, Ce format ne peut pas être rouvert ici.]
