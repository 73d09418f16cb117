/** @file The view of all images of the project. */

const REVIEW_STATUSES = ["new", "in-progress", "checked"];
/** @type {Object<string, (first: ImageSummary, second: ImageSummary) => number>} By label key. */
const IMAGE_COMPARATORS = {
  pageOrder: () => 0,
  reviewOrder: (first, second) =>
    (first.status === "checked") - (second.status === "checked") ||
    (first.confidence ?? 0) - (second.confidence ?? 0),
};

/** Shows a card per image, with its thumbnail, status and confidence. */
class CollectionView {
  #viewer;
  #orderKey = "pageOrder";
  /** @type {?string} One of `REVIEW_STATUSES`, or null to show every image. */
  #statusFilter = null;
  #grid;
  #downloadBar;
  #trainingPanel;
  #lineSuggestions;
  /** @type {Map<?string, HTMLButtonElement>} By the status that each selects. */
  #filterButtons = new Map();
  #controls = createElement("div", { class: "row" });
  #downloads = createElement("details");
  #notice = createElement("p", { class: "notice" });

  /** @param {ResultViewer} viewer */
  constructor(viewer) {
    this.#viewer = viewer;
    this.#downloadBar = new DownloadBar(viewer);
    this.#trainingPanel = new TrainingPanel(viewer);
    this.#lineSuggestions = new LineSuggestions(viewer);
    this.#grid = new ImageGrid(viewer);
    for (const status of [null, ...REVIEW_STATUSES]) {
      const button = createButton("", () => {
        this.#statusFilter = status;
        this.handleStatus();
      });
      this.#filterButtons.set(status, button);
    }
    const toolbars = [
      this.#controls,
      this.#trainingPanel.node,
      this.#lineSuggestions.node,
      this.#downloads,
    ];
    this.node = createElement("div", { id: "collection" }, toolbars, this.#notice, this.#grid.node);
  }

  /** Rebuild the controls, and update the cards. */
  render() {
    const orderLabels = Object.keys(IMAGE_COMPARATORS).map((key) => [key, translate(key)]);
    const orderSelect = createSelect(Object.fromEntries(orderLabels), this.#orderKey, (key) => {
      this.#orderKey = key;
      this.handleStatus();
    });
    const filterButtons = [...this.#filterButtons.values()];
    setChildren(this.#controls, filterButtons, createLabel(translate("imageOrder"), orderSelect));
    if (this.#viewer.imageSummary) this.#downloadBar.render();
    const summary = createElement("summary", {}, translate("download"));
    setChildren(this.#downloads, summary, this.#downloadBar.node);
    this.#lineSuggestions.render();
    this.handleStatus();
    // Coming from another view, the user continues at the open image.
    if (this.#orderKey === "pageOrder" && isViewTabFocused(this.node)) {
      this.#grid.focusCard(this.#viewer.imageView?.id);
    }
  }

  /** Update the counts and the cards that have changed. */
  handleStatus() {
    const { images } = this.#viewer.status;
    for (const [status, button] of this.#filterButtons) {
      const label = translate(status ? `status-${status}` : "allImages");
      const count = images.filter((image) => hasStatus(image, status)).length;
      setChildren(button, label, " ", createElement("small", {}, String(count)));
      button.ariaPressed = status === this.#statusFilter;
    }
    this.#controls.hidden = this.#downloads.hidden = images.length === 0;
    setChildren(this.#notice, images.length === 0 && translate("noImages"));
    this.#grid.render(this.#sortImages().filter((image) => hasStatus(image, this.#statusFilter)));
    this.#trainingPanel.render();
    this.#lineSuggestions.node.hidden = this.#trainingPanel.node.hidden;
    this.#downloadBar.updateDownloadAllButton();
  }

  /**
   * Find the image to check after `currentImage`, in this view's order.
   * @param {ImageSummary} currentImage
   * @returns {ImageSummary | undefined}
   */
  findNextUncheckedImage(currentImage) {
    const images = this.#sortImages();
    // In the order of need, an image moves as it is corrected, so its position means nothing.
    const startIndex = this.#orderKey === "pageOrder" ? images.indexOf(currentImage) : 0;
    return [...images.slice(startIndex), ...images.slice(0, startIndex)].find(
      (image) => image !== currentImage && image.status !== "checked",
    );
  }

  #sortImages() {
    return this.#viewer.status.images.toSorted(IMAGE_COMPARATORS[this.#orderKey]);
  }
}

/**
 * @param {ImageSummary} image
 * @param {?string} status Null matches every image.
 * @returns {boolean}
 */
function hasStatus(image, status) {
  return status === null || image.status === status;
}

/**
 * @param {Element} viewNode
 * @returns {boolean} Whether a view's tab has the focus, as it does after the user has selected it.
 */
function isViewTabFocused(viewNode) {
  return viewNode.getRootNode().activeElement?.role === "tab";
}

/**
 * @param {string} status One of `REVIEW_STATUSES`.
 * @returns {Element}
 */
function createStatusBadge(status) {
  return createElement("span", { class: `badge ${status}` }, translate(`status-${status}`));
}

registerView("collection", (viewer) => new CollectionView(viewer));
