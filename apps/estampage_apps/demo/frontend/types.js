/**
 * @file JSDoc types for the server's JSON (status.py and the `*_requests.py` modules).
 */

/** @typedef {[number, number]} Point (x, y) in pixels of the original image, unless stated. */
/** @typedef {Point[]} Polygon */
/** @typedef {[number, number, number, number]} Box (left, top, right, bottom) in image pixels. */

/**
 * @typedef {object} Region
 * @property {Polygon} polygon
 * @property {number} score The detection score, from 0 to 1.
 * @property {"line" | "word" | "character"} level
 * @property {"top-to-bottom" | "left-to-right" | "right-to-left"} direction
 * @property {?string} [text] Null or absent before recognition.
 * @property {?number} [confidence] The confidence in `text`, from 0 to 1.
 */

/** @typedef {"new" | "in-progress" | "checked"} ReviewStatus */

/**
 * @typedef {object} Correction
 * @property {?string} [model] The model from which `regions` were copied.
 * @property {?Region[]} [regions] In reading order. Null or absent if they are not corrected.
 * @property {?number[]} [accepted] The indices into `regions` that the user has accepted.
 * @property {?string} [accession]
 * @property {?ReviewStatus} [status] Null between an edit of the regions and its save.
 */

/** @typedef {{correction: Correction, correctionRevision: number}} StoredCorrection */

/**
 * @typedef {object} ImageSummary
 * @property {string} id
 * @property {string} name
 * @property {number} revision Changes whenever the image's view must be fetched again.
 * @property {number} correctionRevision
 * @property {?number} confidence Null if the image has no text.
 * @property {number} modelConfidence The first model's, which includes detection scores.
 * @property {number[]} hitScores For each keyword hit, the lowest score of its regions.
 * @property {number} regionCount
 * @property {number} acceptedCount
 * @property {ReviewStatus} status
 * @property {string} accession
 * @property {boolean} hasCorrection
 * @property {boolean} hasPendingImport Whether an uploaded result awaits confirmation.
 */

/**
 * @typedef {object} SessionStatus
 * @property {?string} projectId Null for a visitor who has added nothing.
 * @property {?string} projectDirectory Null for a visitor.
 * @property {ImageSummary[]} images In page order.
 * @property {Object<string, number>} thresholds The stored minimum scores, by model name.
 * @property {string[]} errors
 * @property {string[]} missingImageNames The images that uploaded annotations need.
 * @property {number} finishedCount
 * @property {number} totalCount The number of images in the current run, or 0 without a run.
 * @property {number} outdatedCount The number of images with results from other options.
 * @property {number} uploadCount The number of this tab's uploads. connection.js adds it.
 * @property {?TrainingSummary} training Null for a visitor.
 * @property {?string} focusedImageId The first image of this tab's last upload, or else the image
 *   that was open before the page was loaded. connection.js adds it.
 */

/**
 * @typedef {object} TrainingSummary
 * @property {boolean} isAvailable Whether PyTorch is installed.
 * @property {{state: string, progress: number, report: ?object, error: ?string}} run
 * @property {?string} readerName The project's newest fine-tuned reader.
 * @property {number} unreadImageCount The unchecked images that it has not read.
 */

/**
 * @typedef {object} PredictionView
 * @property {string} model
 * @property {Region["level"]} level
 * @property {number} defaultThreshold
 * @property {number} milliseconds
 * @property {string} heatmapUrl
 * @property {Region[]} regions All regions, low-score ones included.
 * @property {?string} reader The reader that gave the text.
 * @property {number[]} [hitScores] As in `ImageSummary`. `ModelPane` adds it.
 * @property {?string[]} mainKeywords
 * @property {?{keyword: string, polygons: Polygon[]}[]} hits
 */

/**
 * @typedef {object} ImageView
 * @property {string} id
 * @property {[number, number]} size The original's (width, height) in pixels.
 * @property {string} credit
 * @property {boolean} isEnhanced
 * @property {string} previewUrl
 * @property {number} previewMaxSide
 * @property {PredictionView[]} predictions
 * @property {Correction} correction
 * @property {number} correctionRevision
 */
