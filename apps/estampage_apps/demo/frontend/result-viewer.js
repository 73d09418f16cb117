/** @file The root component, and the state that the views share. */

/** Holds the session's status and the open image, and shows the messages and the active view. */
class ResultViewer {
  /** @type {SessionStatus} */
  status = { images: [], errors: [], missingImageNames: [], finishedCount: 0, totalCount: 0 };
  /** @type {?ImageView} The open image. */
  imageView = null;
  /** @type {?Viewport} The zoom and pan state that the panes of the open image share. */
  viewport = null;
  corrections = new CorrectionStore();
  /** @type {Object<string, number>} The user's score thresholds, by model name. */
  thresholds = {};

  #statusPanel = new StatusPanel(this);
  #viewSwitch = new ViewSwitch(this);
  /** The image that the user last chose or worked on. It stays open until one image is added. */
  #pinnedImageId = null;
  /** The ID and revision of the last requested view, to skip repeated and stale responses. */
  #requestedViewKey = null;
  #pendingViewLoad = Promise.resolve();

  /** @param {ShadowRoot} root */
  constructor(root) {
    setChildren(
      root,
      createElement("style", {}, props.style),
      this.#viewSwitch.tabList,
      this.#statusPanel.nodes,
      this.#viewSwitch.panel,
    );
    document.addEventListener("keydown", (event) => this.#handleKeyDown(event));
    connection.addEventListener("online", () => {
      // Rendering repeats the requests that failed.
      if (this.#statusPanel.removeConnectionErrors()) this.render();
    });
    watch("translations", () => this.#applyLanguage());
    watch("control_error", () => {
      const error = props.control_error;
      this.#statusPanel.setError("controls", error?.message ? error : null);
    });
    this.#applyLanguage();
  }

  /** @returns {string} The active view's name. */
  get viewName() {
    return this.#viewSwitch.activeName;
  }

  /** @returns {ImageSummary | undefined} The open image's entry in `status`. */
  get imageSummary() {
    return this.#findImage(this.imageView?.id);
  }

  /** @returns {Correction} The open image's correction. */
  get correction() {
    return this.corrections.getCorrection(this.imageView.id);
  }

  /** @returns {?CorrectionPane} */
  get correctionPane() {
    return this.getView("compare").correctionPane;
  }

  /**
   * @param {string} name One of `VIEW_NAMES`.
   * @returns {View}
   */
  getView(name) {
    return this.#viewSwitch.getView(name);
  }

  /** @param {string} name One of `VIEW_NAMES`. */
  showView(name) {
    this.#viewSwitch.showView(name);
  }

  /**
   * Apply a status, and open the appropriate image.
   * @param {SessionStatus} status
   */
  applyStatus(status) {
    const hasNewUpload = status.uploadCount !== this.status.uploadCount;
    if (hasNewUpload && status.focusedImageId) this.#pinnedImageId = null;
    const hasChangedThresholds = this.#adoptThresholds(status);
    this.status = status;
    const pinnedImage = this.#findImage(this.#pinnedImageId);
    this.#openImage(pinnedImage ?? this.#findImage(status.focusedImageId) ?? status.images[0]);
    if (hasChangedThresholds) this.render();
    this.#statusPanel.render();
    this.#viewSwitch.activeView.handleStatus?.();
  }

  /**
   * Open an image, and keep it open until one image is added.
   * @param {string} imageId
   * @returns {Promise<void>} Resolves after the active view has rendered the image.
   */
  selectImage(imageId) {
    this.#pinnedImageId = imageId;
    return this.#openImage(this.#findImage(imageId));
  }

  /** Remove the open image and its correction from the project, if the user confirms. */
  async removeImage() {
    const { id: imageId, name } = this.imageSummary;
    if (!(await confirmAction(translate("confirmRemoval", name), translate("removeImage")))) return;
    if (!(await this.sendRequest("RemoveImageRequest", { imageId }))) return;
    const images = this.status.images.filter((image) => image.id !== imageId);
    this.applyStatus({ ...this.status, images });
  }

  /**
   * Send a request. If it fails, the error is shown until a request of the same type succeeds.
   * @param {string} type The name of a request class in Python.
   * @param {object} [fields] The request's fields. `imageId` defaults to the open image.
   * @param {(response: Response) => Promise<*>} [readResponse] By default, it parses JSON.
   * @returns {Promise<*>} The result of `readResponse`, or undefined after a failure.
   */
  async sendRequest(type, fields = {}, readResponse = (response) => response.json()) {
    try {
      const response = await postRequest({ type, imageId: this.imageView?.id, ...fields });
      const content = await readResponse(response);
      this.#statusPanel.setError(type, null);
      return content;
    } catch (error) {
      this.#statusPanel.setError(type, error);
      return undefined;
    }
  }

  /**
   * Show an error until the user dismisses it.
   * @param {string} message In English.
   */
  showError(message) {
    this.#statusPanel.setError(message, { message });
  }

  /**
   * @param {PredictionView} prediction
   * @returns {number} The user's score threshold for that model, or else the model's default.
   */
  getThreshold(prediction) {
    return this.thresholds[prediction.model] ?? prediction.defaultThreshold;
  }

  /**
   * Count the first model's keyword hits at the user's threshold.
   * @param {ImageSummary} image
   * @returns {number}
   */
  countHits(image) {
    const [prediction] = this.imageView?.predictions ?? [];
    // Only the open image has had its low-score regions read.
    const scores = (image.id === this.imageView?.id && prediction?.hitScores) || image.hitScores;
    const threshold = this.thresholds[prediction?.model] ?? 0;
    return scores.filter((score) => score >= threshold).length;
  }

  /**
   * Get a model's regions of the open image, at the user's threshold.
   * @param {string} [modelName] By default, the first model.
   * @returns {{model: string, regions: Region[]}}
   */
  getModelRegions(modelName) {
    const { predictions } = this.imageView;
    const prediction = predictions.find(({ model }) => model === modelName) ?? predictions[0];
    if (!prediction) return { model: "", regions: [] };
    const regions = prediction.regions.filter(
      (region) => region.score >= this.getThreshold(prediction),
    );
    return { model: prediction.model, regions };
  }

  /**
   * Copy a model's regions into the open image's correction. Replacing one needs confirmation.
   * @param {string} model
   */
  async startCorrection(model) {
    const imageId = this.imageView.id;
    this.#pinnedImageId = imageId;
    if (this.correction.regions) {
      const message = translate("confirmReplacement", model);
      if (!(await confirmAction(message, translate("replaceCorrections")))) return;
    }
    if (this.imageView?.id === imageId) this.replaceCorrectedRegions(this.getModelRegions(model));
  }

  /**
   * Change the open image's correction. The caller redraws what the change affects.
   * @param {Correction} fields
   * @param {?object} [undoGroup] As for `CorrectionStore.updateCorrection`.
   */
  updateCorrection(fields, undoGroup = null) {
    this.#pinnedImageId = this.imageView.id;
    this.corrections.updateCorrection(this.imageView.id, fields, undoGroup);
  }

  /**
   * Replace all corrected regions of the open image.
   * @param {Correction} fields Null `regions` close the correction pane.
   */
  replaceCorrectedRegions(fields) {
    this.updateCorrection({ accepted: [], ...fields });
    this.render();
    if (this.viewName === "compare") this.getView("compare").scrollToPanes();
  }

  /**
   * Give each corrected region that has no text the model's text for the same polygon.
   * @returns {boolean} Whether the correction has changed.
   */
  fillMissingText() {
    const { model, regions } = this.correction;
    const prediction = this.imageView.predictions.find((candidate) => candidate.model === model);
    if (!prediction || !regions?.some((region) => region.text == null)) return false;
    const readRegions = prediction.regions.filter((region) => region.text != null);
    const regionsByPoints = new Map(
      readRegions.map((region) => [formatPoints(region.polygon), region]),
    );
    const filledRegions = regions.map((region) =>
      region.text == null ? (regionsByPoints.get(formatPoints(region.polygon)) ?? region) : region,
    );
    if (filledRegions.every((region, index) => region === regions[index])) return false;
    this.corrections.amendCorrection(this.imageView.id, { regions: filledRegions });
    return true;
  }

  /** Revert the last change to the open image's correction. */
  undoChange() {
    this.corrections.undoChange(this.imageView.id);
    this.fillMissingText();
    this.render();
  }

  /** Repeat the last reverted change to the open image's correction. */
  redoChange() {
    this.corrections.redoChange(this.imageView.id);
    this.fillMissingText();
    this.render();
  }

  /**
   * Select a region in one pane, and the regions that match it in the others.
   * @param {Pane} selectedPane
   * @param {?number} regionIndex
   */
  selectRegion(selectedPane, regionIndex) {
    this.#pinnedImageId = this.imageView.id;
    this.getView("compare").selectRegion(selectedPane, regionIndex);
  }

  /** Redraw the regions of every pane. */
  drawPanes() {
    this.getView("compare").drawPanes();
  }

  /** @returns {Viewport} A new zoom and pan state for the open image. */
  createViewport() {
    const { id: imageId, size, previewMaxSide, isEnhanced } = this.imageView;
    // Detail patches come from the original, so they would not match an enhanced preview.
    const needsDetail = Math.max(...size) > previewMaxSide && !isEnhanced;
    const fetchDetail = (box) => this.sendRequest("DetailRequest", { imageId, box });
    return new Viewport(size, needsDetail ? fetchDetail : null);
  }

  /** Rebuild the messages and the active view. */
  render() {
    this.#statusPanel.render();
    this.#viewSwitch.render();
  }

  /** Copy the project's thresholds for the models whose slider has not been moved on this page. */
  #adoptThresholds(status) {
    const newEntries = Object.entries(status.thresholds).filter(
      ([model]) => !Object.hasOwn(this.thresholds, model),
    );
    Object.assign(this.thresholds, Object.fromEntries(newEntries));
    return newEntries.length > 0;
  }

  #applyLanguage() {
    const { documentElement } = document;
    documentElement.lang = translate("languageTag");
    documentElement.style.setProperty("--camera-prompt", JSON.stringify(translate("cameraPrompt")));
    this.render();
  }

  #findImage(imageId) {
    return this.status.images.find((image) => image.id === imageId);
  }

  /** @param {ImageSummary | undefined} image Undefined closes the open image. */
  #openImage(image) {
    const viewKey = image ? `${image.id} ${image.revision}` : null;
    if (viewKey !== this.#requestedViewKey) {
      this.#requestedViewKey = viewKey;
      this.#pendingViewLoad = this.#loadImageView(image, viewKey);
    }
    return this.#pendingViewLoad;
  }

  async #loadImageView(image, viewKey) {
    connection.openImageId = image?.id ?? null;
    const imageView = await (image && this.sendRequest("ViewRequest", { imageId: image.id }));
    if (viewKey !== this.#requestedViewKey) return this.#pendingViewLoad;
    if (image && !imageView) {
      this.#requestedViewKey = undefined; // the next status or selection repeats the request
      return;
    }
    const previousView = this.imageView;
    this.imageView = imageView ?? null;
    if (imageView) {
      const isSamePreview =
        imageView.id === previousView?.id && imageView.isEnhanced === previousView.isEnhanced;
      if (!isSamePreview) this.viewport = this.createViewport();
      this.corrections.loadCorrection(imageView);
      this.fillMissingText();
    }
    this.render();
    if (imageView && !previousView) element.scrollIntoView();
  }

  #handleKeyDown(event) {
    if (this.#viewSwitch.activeView.handleKeyDown?.(event)) return;
    if (!this.imageView || isFormFieldEvent(event) || !(event.ctrlKey || event.metaKey)) return;
    const key = event.key.toLowerCase();
    if (key !== "z" && key !== "y") return;
    event.preventDefault();
    if (key === "z" && !event.shiftKey) {
      this.undoChange();
    } else {
      this.redoChange();
    }
  }
}

/**
 * @param {KeyboardEvent} event
 * @returns {boolean} Whether the key was pressed in a form field or a dialog.
 */
function isFormFieldEvent(event) {
  return event.composedPath().some((node) => node.matches?.("input, textarea, select, dialog"));
}
