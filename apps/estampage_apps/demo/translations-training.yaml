# The training panel. The format is that of translations.yaml.

projectReader:
  - Trained on my corrections, or else built in
  - 用我的校对训练的模型（若无则用内置模型）
  - Entraîné sur mes corrections, sinon intégré
trainReader: [Train on my corrections, 用我的校对训练, Entraîner sur mes corrections]
suggestedLines:
  - Lines to correct next (correct Chinese in page order)
  - 建议优先校对的行（中文请按页序校对）
  - Lignes à corriger en priorité (le chinois se corrige dans l’ordre des pages)
cancelTraining: [Cancel training, 取消训练, Annuler l’entraînement]
rereadImages:
  - "Reread unchecked images ({0})"
  - "重新识读未校对的图像（{0}）"
  - "Relire les images non vérifiées ({0})"
trainingHint:
  - Accept about 100 lines of one hand, and the reader can learn it.
  - 确认同一笔迹的约 100 行后，识读模型即可学习该笔迹。
  - Validez une centaine de lignes d’une même main pour que le lecteur l’apprenne.
trainingUnavailable:
  - "Training needs PyTorch: run python3 install.py torch, and restart the demo."
  - 训练需要 PyTorch：请运行 python3 install.py torch，然后重启演示。
  - "L’entraînement nécessite PyTorch : lancez python3 install.py torch, puis redémarrez la démo."
trainingRuns:
  - Training takes up to ten minutes. You can keep correcting.
  - 训练最多需要十分钟，期间可继续校对。
  - L’entraînement dure jusqu’à dix minutes. Vous pouvez continuer à corriger.
trainedReader:
  - "The newest reader of this project is {0}."
  - "本项目最新的识读模型是 {0}。"
  - "Le lecteur le plus récent de ce projet est {0}."
trainingImproved:
  - "Character errors on {0} held-back lines: {1}% before, {2}% after. Saved as {3}."
  - "{0} 行留出样本的字符错误率：训练前 {1}%，训练后 {2}%。已保存为 {3}。"
  - "Erreurs de caractères sur {0} lignes réservées : {1} % avant, {2} % après. Enregistré sous {3}."
trainingNotImproved:
  - "Character errors on {0} held-back lines: {1}% before, {2}% after. The old reader stays; accept more lines."
  - "{0} 行留出样本的字符错误率：训练前 {1}%，训练后 {2}%。仍使用原模型，请确认更多行。"
  - "Erreurs de caractères sur {0} lignes réservées : {1} % avant, {2} % après. L’ancien lecteur est conservé ; validez d’autres lignes."
errorTooFewLines:
  - "training {0} needs {1} distinct accepted transcriptions in its script; found {2}"
  - "训练 {0} 需要 {1} 条不同的、使用其文字的已确认释文；现有 {2} 条"
  - "l’entraînement de {0} demande {1} transcriptions validées distinctes dans son écriture ; il y en a {2}"
