# Saving, the connection and uploads. The format is that of translations.yaml.

savedInProject: [Saved on this computer, 已保存在本机, Enregistré sur cet ordinateur]
savedOnServer:
  - Saved until an hour after you leave
  - 已保存，离开一小时后删除
  - Enregistré jusqu’à une heure après votre départ
savedUntilReload:
  - This browser blocks storage, so download your work before you leave
  - 此浏览器禁止本地存储，离开前请先下载
  - "Ce navigateur bloque le stockage : téléchargez votre travail avant de partir"
saveState-saving: [Saving…, 正在保存…, Enregistrement…]
saveState-unsaved: [Not saved, 未保存, Non enregistré]
saveState-conflict: [Not saved, 未保存, Non enregistré]
connectionFailed: [The server did not answer., 服务器没有响应。, Le serveur n’a pas répondu.]
connectionLost:
  - The server cannot be reached. This page keeps your edits, and saves them when it reconnects.
  - 无法连接服务器。此页面会保留您的修改，并在重新连接后保存。
  - Le serveur est injoignable. Cette page garde vos modifications et les enregistrera à la reconnexion.
imageGone: [This image is no longer on the server., 此图像已不在服务器上。, Cette image n’est plus sur le serveur.]
projectExpired:
  - The server no longer has your images. Add them again, and this browser restores their corrections.
  - 服务器上已没有您的图像。重新添加后，此浏览器会恢复其校对。
  - Le serveur n’a plus vos images. Ajoutez-les à nouveau, et ce navigateur rétablira leurs corrections.
conflict:
  - "{0} was also changed elsewhere, such as in another tab. Which version should be kept?"
  - "{0} 已在别处（如另一标签页）被修改。要保留哪个版本？"
  - "{0} a aussi été modifiée ailleurs, par exemple dans un autre onglet. Quelle version garder ?"
keepOwnVersion: [Keep this version, 保留本标签页的, Garder celle de cet onglet]
loadOtherVersion: [Load the other, 载入另一版本, Charger l’autre]
confirmImport:
  - "The uploaded results differ from your corrections of {0}."
  - "上传的结果与您对 {0} 的校对不同。"
  - "Les résultats ajoutés diffèrent de vos corrections de {0}."
keepCorrections: [Keep my corrections, 保留我的校对, Garder mes corrections]
useUploadedResults: [Use the uploaded results, 采用上传的结果, Utiliser les résultats ajoutés]
cancelAction: [Cancel, 取消, Annuler]
uploading: ["Adding file {0} of {1}", "正在添加第 {0} 个文件，共 {1} 个", "Ajout du fichier {0} sur {1}"]
outdatedImages:
  - "Images with results from other options: {0}"
  - "使用其他选项处理的图像：{0}"
  - "Images traitées avec d’autres options : {0}"
applyToAll: [Apply these options to all, 将这些选项应用于全部, Appliquer ces options à toutes]

errorFileSize:
  - "{0}: the limit is {1} MB per file"
  - "{0}：单个文件不得超过 {1} MB"
  - "{0} : la limite est de {1} Mo par fichier"
errorQuotaBytes:
  - "{0}: the uploads would exceed the limit of {1} GB"
  - "{0}：上传总量将超过 {1} GB 的上限"
  - "{0} : les fichiers dépasseraient la limite de {1} Go"
errorUnreadableUpload:
  - "{0}: the browser cannot read it as a file"
  - "{0}：浏览器无法将其作为文件读取"
  - "{0} : le navigateur ne peut pas le lire comme un fichier"
errorInterruptedUpload: [an upload was interrupted, 上传被中断, un envoi a été interrompu]
errorArchiveDamaged:
  - "{0}: the ZIP file is damaged or has a password"
  - "{0}：ZIP 文件已损坏或设有密码"
  - "{0} : le fichier ZIP est endommagé ou protégé par un mot de passe"
errorArchiveMemberCount:
  - "{0}: it holds {1} files; the limit is {2}"
  - "{0}：包含 {1} 个文件，上限为 {2}"
  - "{0} : il contient {1} fichiers ; la limite est de {2}"
errorArchiveSize:
  - "{0}: its files have more than {1} GB in total"
  - "{0}：其中文件的总大小超过 {1} GB"
  - "{0} : ses fichiers dépassent {1} Go au total"
errorArchiveCompression:
  - "{0}: save the ZIP file with Deflate compression"
  - "{0}：请使用 Deflate 压缩方式保存 ZIP 文件"
  - "{0} : enregistrez le fichier ZIP avec la compression Deflate"
errorVisitorCount:
  - "the server has reached its limit of {0} visitors; try later"
  - "服务器已达到 {0} 位访客的上限，请稍后再试"
  - "le serveur a atteint sa limite de {0} visiteurs ; réessayez plus tard"
errorOtherProject:
  - the server has opened another project
  - 服务器已打开另一个项目
  - le serveur a ouvert un autre projet
errorNotReopenable:
  - "{0}: it is not an image, and its format cannot be reopened"
  - "{0}：不是图像，且该格式无法重新打开"
  - "{0} : ce n’est pas une image, et son format ne peut pas être rouvert"
errorAmbiguousImage:
  - "{0}: several images have this name; upload the file together with its image"
  - "{0}：多张图像同名，请将该文件与其图像一起上传"
  - "{0} : plusieurs images portent ce nom ; ajoutez le fichier avec son image"
errorPageCount:
  - "{0}: it has {1} new pages; the limit is {2}"
  - "{0}：包含 {1} 个新页面，最多还能添加 {2} 个"
  - "{0} : il contient {1} nouvelles pages ; il en reste {2} de disponibles"
