/** @file The page image beside the lines of the transcription view. */

/** Shows the selected line on its page, and edits outlines, directions and the reading order. */
class PagePanel {
  /** @type {?ImageCanvas} */
  canvas = null;
  node = createElement("aside", { id: "page-panel" });
  #view;
  #viewport = null;
  #regionEditor = null;
  #previewUrl = null;
  #orderControls = createElement("div", { class: "row" });

  /** @param {TranscriptionView} view */
  constructor(view) {
    this.#view = view;
    this.editor = view.editor;
  }

  /** @returns {number} */
  get selectedIndex() {
    return this.#view.lineList.selectedIndex;
  }

  /** @returns {Region | undefined} */
  get selectedRegion() {
    return this.#view.lineList.selectedRow?.line.region;
  }

  /** Rebuild the elements for the open image. The zoom is kept while its preview is the same. */
  render() {
    const { viewer, lineList } = this.#view;
    const { previewUrl } = viewer.imageView;
    if (previewUrl !== this.#previewUrl) {
      this.#previewUrl = previewUrl;
      this.#viewport = viewer.createViewport();
      this.canvas = new ImageCanvas(this.#viewport, previewUrl, (index) =>
        lineList.selectLine(index),
      );
    }
    this.#regionEditor = new RegionEditor(this);
    const zoomButtons = [
      ["+", "zoomIn", ZOOM_STEP_FACTOR],
      ["−", "zoomOut", 1 / ZOOM_STEP_FACTOR],
    ].map(([symbol, labelKey, factor]) =>
      createButton(symbol, () => this.#zoomBy(factor), { "aria-label": translate(labelKey) }),
    );
    setChildren(
      this.node,
      this.canvas.svg,
      createElement("small", {}, this.#regionEditor.hint),
      createElement("div", { class: "row" }, zoomButtons, this.#regionEditor.addButton),
      this.#orderControls,
    );
  }

  /** Redraw the outlines, and bring the selected one into view. */
  drawRegions() {
    if (this.node.hidden) return;
    const { selectedIndex, selectedRegion } = this;
    const { lines } = this.editor;
    this.canvas.drawRegions(
      lines.map((line) => line.region),
      (_, index) => {
        if (index === selectedIndex) return "selected";
        return lines[index].isAccepted ? "accepted" : "";
      },
    );
    this.#regionEditor.drawHandles();
    const controls = selectedRegion && createOrderControls(this.editor, selectedIndex);
    setChildren(this.#orderControls, controls);
    if (selectedRegion && this.#viewport.isZoomed) {
      this.#viewport.panIntoView(selectedRegion.polygon);
    }
  }

  /** Zoom about the selected line. */
  #zoomBy(factor) {
    const [left, top, right, bottom] = computeBoundingBox(
      this.selectedRegion?.polygon ?? [this.#viewport.center],
    );
    this.#viewport.setView([(left + right) / 2, (top + bottom) / 2], this.#viewport.zoom * factor);
  }
}
