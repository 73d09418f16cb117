/** @file The view that shows each model's result side by side. */

// Each is also a translation key and a CSS class of #panes.
const DISPLAY_MODES = ["regions", "differences", "map"];

/** Shows the examples, the image list and, for the open image, the panes and the download bar. */
class CompareView {
  /** @type {?CorrectionPane} */
  correctionPane = null;
  /** @type {ModelPane[]} */
  modelPanes = [];
  displayMode = DISPLAY_MODES[0];

  #examples = createElement("div", { id: "examples" });
  #paneContainer = createElement("div", { id: "panes" });
  #imageList;
  #imageHeader;
  #downloadBar;
  /** @type {?{pane: Pane, regionIndex: ?number}} The user's last selection. */
  #selection = null;

  /** @param {ResultViewer} viewer */
  constructor(viewer) {
    this.viewer = viewer;
    this.differences = new Differences(viewer);
    this.#imageList = new ImageList(viewer);
    this.#imageHeader = new ImageHeader(this);
    this.#downloadBar = new DownloadBar(viewer);
    this.node = createElement(
      "div",
      { id: "compare" },
      this.#examples,
      this.#imageList.node,
      this.#imageHeader.nodes,
      this.#paneContainer,
      this.#downloadBar.node,
    );
  }

  /** @returns {Pane[]} In display order. */
  get panes() {
    return this.correctionPane ? [this.correctionPane, ...this.modelPanes] : this.modelPanes;
  }

  /** Rebuild all elements, which clears the selection. */
  render() {
    const { viewer } = this;
    this.#renderExamples();
    this.correctionPane = null;
    this.modelPanes = [];
    this.#selection = null;
    if (viewer.imageSummary) {
      viewer.viewport.canvases = [];
      const { predictions } = viewer.imageView;
      this.modelPanes = predictions.map((prediction) => new ModelPane(this, prediction));
      if (viewer.correction.regions) this.correctionPane = new CorrectionPane(viewer);
      this.#imageHeader.render();
      this.#downloadBar.render();
    } else {
      for (const node of [...this.#imageHeader.nodes, this.#downloadBar.node]) setChildren(node);
    }
    const paneNodes = this.panes.map((pane) => pane.node);
    setChildren(this.#paneContainer, paneNodes);
    this.updatePanes();
  }

  /** Update the parts that show the session's status. */
  handleStatus() {
    this.#imageList.render();
    this.#downloadBar.updateDownloadAllButton();
  }

  /**
   * @param {KeyboardEvent} event
   * @returns {boolean} Whether the key was handled.
   */
  handleKeyDown(event) {
    if (event.key !== "Delete" || isFormFieldEvent(event)) return false;
    this.correctionPane?.deleteSelectedRegion();
    return true;
  }

  /** Scroll the toolbar above the panes to the top of the window. */
  scrollToPanes() {
    this.#imageHeader.scrollToToolbar();
  }

  /** @param {string} displayMode One of `DISPLAY_MODES`. */
  setDisplayMode(displayMode) {
    this.displayMode = displayMode;
    this.updatePanes();
  }

  /** Redraw the regions of every pane in the current display mode. */
  drawPanes() {
    this.#paneContainer.className = this.displayMode;
    for (const pane of this.panes) pane.drawRegions();
  }

  /** Redraw the panes and the image list, and then the differences if they are shown. */
  async updatePanes() {
    this.drawPanes();
    this.#imageList.render();
    if (this.displayMode !== "differences") return;
    if (await this.differences.comparePanes(this.panes)) this.drawPanes();
  }

  /**
   * Select a region in one pane at once, and its matches in the others after the comparison.
   * @param {Pane} selectedPane
   * @param {?number} regionIndex Null clears the selection.
   */
  async selectRegion(selectedPane, regionIndex) {
    const selection = { pane: selectedPane, regionIndex };
    this.#selection = selection;
    const otherPanes = this.panes.filter((pane) => pane !== selectedPane);
    for (const pane of otherPanes) pane.selectRegions([]);
    selectedPane.selectRegions(regionIndex === null ? [] : [regionIndex]);
    this.drawPanes();
    if (regionIndex === null || otherPanes.length === 0) return;

    await this.differences.comparePanes(this.panes);
    if (selection !== this.#selection) return;
    for (const pane of otherPanes) {
      const match = this.differences.getMatch(selectedPane, regionIndex, pane);
      pane.selectRegions(match?.indices ?? []);
    }
    this.drawPanes();
    for (const pane of otherPanes) pane.scrollToSelection();
  }

  #renderExamples() {
    const buttons = props.examples.map(([caption, thumbnailUrl], index) => {
      const thumbnail = createElement("img", { alt: caption, title: caption, src: thumbnailUrl });
      return createButton(thumbnail, () => connection.addExample(index));
    });
    const summary = createElement("summary", {}, translate("examples"));
    const gallery = createElement("details", { open: !this.viewer.imageView }, summary, buttons);
    setChildren(this.#examples, gallery);
  }
}

registerView("compare", (viewer) => new CompareView(viewer));
