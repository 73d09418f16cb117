# The sign panel's text, in English, Chinese and French.

script-hieroglyphs: [Egyptian hieroglyphs, 埃及圣书体, Hiéroglyphes égyptiens]
script-oracle: [Oracle bone script, 甲骨文, Écriture ossécaille]
format-mdc: [Manuel de Codage, Manuel de Codage 编码, Manuel de Codage]
signSuggestions: [Suggestions, 候选, Suggestions]
signSuggestionsCaption: ["Perhaps {0}", "或为 {0}", "Peut-être {0}"]
findSign: [Find this sign elsewhere, 在别处查找此字, Chercher ce signe ailleurs]
findingSign: [Comparing signs…, 正在比对字形…, Comparaison des signes…]
similarSignCount:
  - "Similar signs, the closest first: {0}"
  - "相似字形（按相似度排序）：{0}"
  - "Signes semblables, du plus proche au moins proche : {0}"
closeSigns: [Close, 关闭, Fermer]
