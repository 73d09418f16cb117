/** @file The base class of the panes. */

const UNREADABLE = "\ufffd"; // the value of estampage.UNREADABLE

/**
 * Shows one set of regions: on the image, as a transcript, and the selected one in an inspector.
 *
 * A subclass provides `regions`, `createRegionDetails(region)` and `storeRecognition(region)`.
 * @abstract
 */
class Pane {
  /** @type {?number} An index into `regions`. */
  selectedIndex = null;
  /** @type {number[]} Every selected index. A region of another pane can match several. */
  #selectedIndices = [];

  /**
   * @param {ResultViewer} viewer
   * @param {string} title
   */
  constructor(viewer, title) {
    this.viewer = viewer;
    this.canvas = new ImageCanvas(viewer.viewport, viewer.imageView.previewUrl, (index) =>
      viewer.selectRegion(this, index),
    );
    this.summary = createElement("p", { class: "summary" });
    this.tools = createElement("div", { class: "row" });
    this.inspector = createElement("div", { class: "inspector" });
    this.keywordSummary = createElement("div");
    this.transcript = createElement("ol");
    this.node = createElement(
      "section",
      { class: "pane", "aria-label": title },
      createElement("h3", {}, title),
      this.summary,
      this.tools,
      this.canvas.svg,
      this.inspector,
      this.keywordSummary,
      this.transcript,
    );
  }

  /** @returns {Region | undefined} */
  get selectedRegion() {
    return this.regions[this.selectedIndex];
  }

  /** @returns {number[]} The indices into `regions` of those that are shown. */
  get visibleIndices() {
    return [...this.regions.keys()].filter((index) => this.isVisible(this.regions[index]));
  }

  /** @returns {boolean} Whether the regions are listed. By default, they are, even if unread. */
  get hasTranscript() {
    return true;
  }

  /** @returns {Region[]} */
  get visibleRegions() {
    return this.regions.filter((region) => this.isVisible(region));
  }

  /**
   * @param {Region} _region
   * @returns {boolean} Whether the region is shown. By default, every region is.
   */
  isVisible(_region) {
    return true;
  }

  /**
   * @param {number} _index An index into `regions`.
   * @returns {string} The CSS class of the region's outline. By default, it has none.
   */
  getOutlineClass(_index) {
    return "";
  }

  /**
   * @param {number} _index An index into `regions`.
   * @returns {*} What the transcript shows below the region's text. By default, nothing.
   */
  createTranscriptNotes(_index) {
    return null;
  }

  /**
   * Replace the selection. The caller redraws the regions.
   * @param {number[]} indices Indices into `regions`. The inspector shows the first.
   */
  selectRegions(indices) {
    this.#selectedIndices = indices;
    this.selectedIndex = indices[0] ?? null;
    this.renderInspector();
  }

  /** Scroll the transcript, but not the page, to the selected region. */
  scrollToSelection() {
    const item = this.transcript.querySelector("[aria-current]");
    if (item) this.transcript.scrollTop = item.offsetTop;
  }

  /** Redraw the outlines and the transcript. */
  drawRegions() {
    this.canvas.drawRegions(this.regions, (region, index) => {
      if (!this.isVisible(region)) return null;
      return `${this.getOutlineClass(index)} ${this.#isSelected(index) ? "selected" : ""}`;
    });
    const createItem = (index) => this.#createTranscriptItem(this.regions[index], index);
    setChildren(this.transcript, this.hasTranscript && this.visibleIndices.map(createItem));
  }

  /** Show the selected region's crop and text. The server recognizes the text if it is missing. */
  async renderInspector() {
    const region = this.selectedRegion;
    if (!region) {
      setChildren(this.inspector);
      return;
    }
    const cropImage = createElement("img", { alt: translate("cropAltText") });
    const cropContainer = createElement("div", { class: "crop" }, cropImage);
    setChildren(this.inspector, cropContainer, this.createRegionDetails(region));

    const crop = await this.viewer.sendRequest("CropRequest", { region });
    if (!crop || !cropImage.isConnected) return; // the request failed or the selection changed
    cropImage.src = crop.cropUrl;
    if (this.selectedRegion !== region || region.text != null || crop.region.text == null) return;
    this.storeRecognition(crop.region);
    setChildren(this.inspector, cropContainer, this.createRegionDetails(this.selectedRegion));
    this.drawRegions();
  }

  #createTranscriptItem(region, index) {
    let text = region.text;
    const caption = getSignCaption(region);
    if (text == null) {
      text = createElement("i", {}, translate("unread"));
    } else if (text === UNREADABLE) {
      text = createElement("i", {}, caption || translate("unreadable"));
    } else if (caption) {
      text = `${text} ${caption}`;
    }
    const confidence =
      region.confidence != null && createElement("small", {}, formatPercent(region.confidence));
    const button = createButton([text, " ", confidence], () => {
      this.viewer.selectRegion(this, index);
      this.viewer.viewport.panIntoView(region.polygon);
    });
    const attributes = { "aria-current": this.#isSelected(index) ? "true" : null };
    return createElement("li", attributes, button, this.createTranscriptNotes(index));
  }

  #isSelected(index) {
    return index === this.selectedIndex || this.#selectedIndices.includes(index);
  }
}
