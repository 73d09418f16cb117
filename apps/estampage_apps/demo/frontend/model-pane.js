/** @file The pane of one model. */

const THRESHOLD_RANGE = { min: 0.1, max: 1, step: 0.01 };
const THRESHOLD_DEBOUNCE_MS = 150;

/** Shows a model's prediction at an adjustable score threshold. */
class ModelPane extends Pane {
  #view;
  #thresholdTimer;
  #advice = createElement("p", { class: "advice", role: "status" });
  #differenceNotes = createElement("div", { class: "difference-notes" });
  /** @type {?{hit: Hit, minScore: number}[]} Each with the lowest score of its regions. */
  #scoredHits = null;
  /** @type {?string[]} */
  #mainKeywords = null;

  /**
   * @param {CompareView} view
   * @param {PredictionView} prediction
   */
  constructor(view, prediction) {
    super(view.viewer, prediction.model);
    this.#view = view;
    this.prediction = prediction;
    this.canvas.heatmapLayer.setAttribute("href", prediction.heatmapUrl);
    const description = props.translations[`model-${prediction.model}`] ?? translate("customModel");
    this.summary.before(createElement("small", { class: "description" }, description));
    this.tools.after(this.#advice);
    this.inspector.after(this.#differenceNotes);
    this.#renderTools();
    const defaultRegions = this.regions.filter(({ score }) => score >= prediction.defaultThreshold);
    this.#storeKeywords(prediction, defaultRegions);
    if (this.threshold !== prediction.defaultThreshold) this.#readVisibleRegions();
  }

  /** @returns {Region[]} All regions, low-score ones included. */
  get regions() {
    return this.prediction.regions;
  }

  /** @returns {number} */
  get threshold() {
    return this.viewer.getThreshold(this.prediction);
  }

  /** @returns {Hit[] | undefined} The hits whose regions are all visible, if there are keywords. */
  get visibleHits() {
    return this.#scoredHits
      ?.filter(({ minScore }) => minScore >= this.threshold)
      .map(({ hit }) => hit);
  }

  /** @override */
  get hasTranscript() {
    return this.regions.some((region) => region.text != null);
  }

  /** @override */
  isVisible(region) {
    return region.score >= this.threshold;
  }

  /**
   * @override
   * @param {number} index An index into `regions`.
   * @returns {RegionMatch["verdict"] | ""} The worst verdict of the other models, if it is shown.
   */
  getOutlineClass(index) {
    if (this.#view.displayMode !== "differences") return "";
    const verdicts = this.#listMatches(index).map(({ verdict }) => verdict);
    return ["missed", "misread", "agreed"].find((verdict) => verdicts.includes(verdict)) ?? "";
  }

  /** @override */
  createTranscriptNotes(index) {
    return this.#view.displayMode === "differences" && this.#createDifferenceNotes(index);
  }

  /** @override */
  drawRegions() {
    super.drawRegions();
    this.#renderSummary();
    this.#renderAdvice();
    this.#renderKeywords();
    const notes = this.selectedRegion && this.#createDifferenceNotes(this.selectedIndex);
    setChildren(this.#differenceNotes, notes);
  }

  /**
   * Create the inspector's content: the region's text and detection score.
   * @param {Region} region
   * @returns {Element}
   */
  createRegionDetails(region) {
    const caption = getSignCaption(region);
    const text =
      region.text === UNREADABLE
        ? caption || translate("unreadable")
        : [region.text, caption && ` ${caption}`];
    const score = createElement("small", {}, formatPercent(region.score));
    return createElement("p", { class: "region-text" }, text, " ", score);
  }

  /**
   * Replace the selected region by its recognized copy.
   * @param {Region} recognizedRegion
   */
  storeRecognition(recognizedRegion) {
    this.regions[this.selectedIndex] = recognizedRegion;
  }

  /** @returns {(RegionMatch & {model: string})[]} One for each other model that was compared. */
  #listMatches(index) {
    return this.#view.modelPanes.flatMap((pane) => {
      const match = this.#view.differences.getMatch(this, index, pane);
      return match ? [{ ...match, model: pane.prediction.model }] : [];
    });
  }

  #createDifferenceNotes(index) {
    return this.#listMatches(index).map(({ model, verdict, textSegments }) => {
      const attributes = { class: `difference ${verdict}` };
      if (verdict === "missed") return createElement("p", attributes, translate("missedBy", model));
      if (textSegments.length === 0) return null;
      const text = textSegments.map((segment, segmentIndex) =>
        segmentIndex % 2 === 1 ? createElement("ins", {}, segment) : segment,
      );
      const isUnreadable = textSegments.join("") === UNREADABLE;
      const reading = isUnreadable ? createElement("i", {}, translate("unreadable")) : text;
      return createElement("p", attributes, translate("otherReading", model), reading);
    });
  }

  #renderSummary() {
    const { visibleRegions } = this;
    const { level, milliseconds, reader } = this.prediction;
    const scoreSum = visibleRegions.reduce((sum, region) => sum + region.score, 0);
    const meanScore = formatPercent(scoreSum / (visibleRegions.length || 1));
    const parts = [
      translate("modelSummary", translate(level), visibleRegions.length, meanScore, milliseconds),
      reader && translate("readBy", reader),
      ...this.#countDifferences(),
    ];
    setChildren(this.summary, parts.filter(Boolean).join(" · "));
  }

  /** @returns {string[]} For each other model, how many regions it missed or read differently. */
  #countDifferences() {
    if (this.#view.displayMode !== "differences") return [];
    const matches = this.visibleIndices.flatMap((index) => this.#listMatches(index));
    return [...Map.groupBy(matches, ({ model }) => model)].map(([model, modelMatches]) => {
      const { missed = [], misread = [] } = Object.groupBy(modelMatches, ({ verdict }) => verdict);
      return translate("differenceCounts", model, missed.length, misread.length);
    });
  }

  #renderAdvice() {
    if (this.visibleIndices.length > 0) {
      setChildren(this.#advice);
      return;
    }
    const maxScore = this.regions.reduce((maximum, { score }) => Math.max(maximum, score), 0);
    const usableThreshold = (Math.floor(100 * maxScore) / 100).toFixed(2);
    setChildren(
      this.#advice,
      maxScore >= THRESHOLD_RANGE.min
        ? translate("emptyAtThreshold", usableThreshold)
        : translate("emptyResult"),
    );
  }

  #renderTools() {
    const { model } = this.prediction;
    const thresholdOutput = createElement("output", {}, this.threshold.toFixed(2));
    const slider = createElement("input", {
      type: "range",
      ...THRESHOLD_RANGE,
      value: this.threshold,
      oninput: (event) => {
        this.viewer.thresholds[model] = event.target.valueAsNumber;
        setChildren(thresholdOutput, this.threshold.toFixed(2));
        if (this.selectedRegion && !this.isVisible(this.selectedRegion)) this.selectRegions([]);
        this.drawRegions();
        clearTimeout(this.#thresholdTimer);
        this.#thresholdTimer = setTimeout(() => this.#commitThreshold(), THRESHOLD_DEBOUNCE_MS);
      },
    });
    const correctButton = createButton(
      translate("startCorrection"),
      () => this.viewer.startCorrection(model),
      { class: "primary" },
    );
    const thresholdLabel = createLabel(translate("threshold"), slider);
    setChildren(this.tools, thresholdLabel, thresholdOutput, correctButton);
  }

  #commitThreshold() {
    const { prediction, threshold } = this;
    this.viewer.sendRequest("ThresholdRequest", { model: prediction.model, threshold });
    this.#readVisibleRegions();
  }

  /** Get the missing text and the keywords of the visible regions, then update every pane. */
  async #readVisibleRegions() {
    const { viewer, threshold, visibleIndices, visibleRegions } = this;
    const isOpen = () => viewer.imageView?.predictions.includes(this.prediction);
    if (isOpen() && this.prediction.reader) {
      const reading = await viewer.sendRequest("ReadVisibleRequest", { regions: visibleRegions });
      if (!reading || !isOpen()) return;
      for (const [position, index] of visibleIndices.entries()) {
        if (this.regions[index].text == null) this.regions[index] = reading.regions[position];
      }
      if (threshold === this.threshold) this.#storeKeywords(reading, visibleRegions);
      viewer.fillMissingText();
      if (viewer.viewName !== "compare") viewer.render();
    }
    if (viewer.viewName === "compare") this.#view.updatePanes();
  }

  /** @param {Region[]} searchedRegions The list to which each hit's indices refer. */
  #storeKeywords({ hits, mainKeywords }, searchedRegions) {
    this.#mainKeywords = mainKeywords;
    this.#scoredHits = hits?.map((hit) => {
      const scores = hit.regions.map((index) => searchedRegions[index]?.score ?? 1);
      return { hit, minScore: Math.min(...scores) };
    });
    this.prediction.hitScores = this.#scoredHits?.map(({ minScore }) => minScore);
  }

  #renderKeywords() {
    const hits = this.visibleHits;
    const polygons = hits?.flatMap((hit) => hit.polygons).map((polygon) => createPolygon(polygon));
    setChildren(this.canvas.hitLayer, polygons);
    const marks = hits?.map((hit) => createElement("mark", {}, hit.keyword));
    setChildren(
      this.keywordSummary,
      hits && createElement("p", {}, translate("keywordHits", hits.length), marks),
      this.#mainKeywords?.length > 0 &&
        createElement("p", {}, translate("mainKeywords", this.#mainKeywords.join(", "))),
    );
  }
}
