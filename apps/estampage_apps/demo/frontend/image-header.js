/** @file The heading and the toolbar above the panes. */

const ZOOM_STEP_FACTOR = 1.6;

/** Shows the open image's name and accession number, the display modes, zoom, undo and redo. */
class ImageHeader {
  #viewer;
  #view;
  #undoButton = createButton("", () => this.#viewer.undoChange());
  #redoButton = createButton("", () => this.#viewer.redoChange());
  #heading = createElement("div", { id: "heading" });
  #toolbar = createElement("div", { id: "toolbar" });
  nodes = [this.#heading, this.#toolbar];

  /** @param {CompareView} view */
  constructor(view) {
    this.#view = view;
    this.#viewer = view.viewer;
    this.#viewer.corrections.addEventListener("change", () => this.#updateHistoryButtons());
  }

  /** Rebuild the elements for the open image. */
  render() {
    this.#renderHeading();
    this.#renderToolbar();
  }

  /** Scroll the toolbar to the top of the window. */
  scrollToToolbar() {
    this.#toolbar.scrollIntoView({ block: "start" });
  }

  #renderHeading() {
    const viewer = this.#viewer;
    const { size, isEnhanced, credit } = viewer.imageView;
    const { name } = viewer.imageSummary;
    const details = [translate("imageSize", ...size), isEnhanced && translate("enhanced"), credit];
    const detailText = details.filter(Boolean).join(", ");
    const accessionInput = createElement("input", {
      type: "text",
      value: viewer.correction.accession ?? "",
      oninput: (event) => viewer.updateCorrection({ accession: event.target.value }, event.target),
    });
    setChildren(
      this.#heading,
      createElement("p", {}, createElement("b", {}, name), ", ", detailText),
      createLabel(translate("accession"), accessionInput),
      createButton(translate("removeImage"), () => viewer.removeImage()),
    );
  }

  #renderToolbar() {
    const viewer = this.#viewer;
    const modeButtons = DISPLAY_MODES.map((mode) =>
      createButton(translate(mode), () => this.#setDisplayMode(mode), {
        "aria-pressed": String(mode === this.#view.displayMode),
      }),
    );
    setChildren(this.#undoButton, translate("undo"));
    setChildren(this.#redoButton, translate("redo"));
    this.#updateHistoryButtons();
    setChildren(
      this.#toolbar,
      modeButtons,
      createButton("+", () => viewer.viewport.zoomBy(ZOOM_STEP_FACTOR), {
        "aria-label": translate("zoomIn"),
        class: "group-start",
      }),
      createButton("−", () => viewer.viewport.zoomBy(1 / ZOOM_STEP_FACTOR), {
        "aria-label": translate("zoomOut"),
      }),
      createButton(translate("zoomToFit"), () => viewer.viewport.zoomToFit()),
      this.#undoButton,
      this.#redoButton,
      this.#view.displayMode === "differences" &&
        createElement("small", {}, translate("differencesLegend")),
    );
  }

  #setDisplayMode(mode) {
    this.#view.setDisplayMode(mode);
    this.#renderToolbar();
  }

  #updateHistoryButtons() {
    const { corrections, imageView } = this.#viewer;
    this.#undoButton.disabled = !corrections.canUndo(imageView?.id);
    this.#redoButton.disabled = !corrections.canRedo(imageView?.id);
  }
}
