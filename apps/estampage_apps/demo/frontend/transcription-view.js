/** @file The view in which an image is corrected line by line. */

const PAGE_PANEL_MEDIA_QUERY = "(width >= 1100px)"; // in a narrower window, it starts hidden
const PRELOAD_DELAY_MS = 1500; // the open image has its line images by then

/** Shows the open image's lines with their text fields, the page image and the download bar. */
class TranscriptionView {
  /** The whole transcription, as selectable text. */
  plainText = createElement("pre", { id: "plain-text", hidden: true, tabindex: 0, dir: "auto" });
  #toolbar;
  #downloadBar;
  #signPanel = new SignPanel(this);
  #nextImageButton = createButton("", () => this.#openNextUncheckedImage());
  #emptyImageNotice = createElement("div", { class: "row notice" });
  #noImageNotice = createElement("p", { class: "notice" });
  #content;
  /** @type {?ImageView} */
  #renderedImageView = null;
  #plainTextRequestCount = 0;
  #preloadTimer;

  /** @param {ResultViewer} viewer */
  constructor(viewer) {
    this.viewer = viewer;
    this.editor = new CorrectionEditor(viewer, (index) => {
      this.renderLines();
      this.lineList.selectLine(index ?? this.lineList.selectedIndex);
      this.#readMissingText();
    });
    this.lineList = new LineList(this);
    this.pagePanel = new PagePanel(this);
    this.pagePanel.node.hidden = !matchMedia(PAGE_PANEL_MEDIA_QUERY).matches;
    this.#toolbar = new TranscriptionToolbar(this);
    this.#downloadBar = new DownloadBar(viewer);
    const lineColumn = createElement(
      "div",
      { id: "line-column" },
      this.plainText,
      this.#emptyImageNotice,
      this.lineList.node,
      this.#signPanel.node,
      this.#nextImageButton,
    );
    this.#content = createElement(
      "div",
      {},
      this.#toolbar.heading,
      this.#toolbar.toolbar,
      this.#toolbar.keyHints,
      createElement("div", { id: "transcription-body" }, this.pagePanel.node, lineColumn),
      this.#downloadBar.node,
    );
    this.node = createElement("div", { id: "transcription" }, this.#noImageNotice, this.#content);
  }

  /** Show the open image. For another image than before, its first unaccepted line is selected. */
  render() {
    const { imageSummary: image, imageView } = this.viewer;
    const previousView = this.#renderedImageView;
    this.#renderedImageView = imageView;
    this.#content.hidden = !image;
    setChildren(this.#noImageNotice, !image && translate("noImages"));
    if (!image) return;

    this.#toolbar.render();
    this.#downloadBar.render();
    this.pagePanel.render();
    const changedIndex = this.renderLines(true);
    const { lineList } = this;
    if (imageView.id !== previousView?.id) {
      this.node.getRootNode().host.scrollIntoView();
      lineList.selectLine(Math.max(0, lineList.findUnacceptedLine()));
      clearTimeout(this.#preloadTimer);
      this.#preloadTimer = setTimeout(() => this.#preloadNextImage(), PRELOAD_DELAY_MS);
    } else if (changedIndex >= 0 && imageView === previousView) {
      lineList.selectLine(changedIndex); // after an undo or a redo
    } else if (this.#canTakeFocus()) {
      lineList.selectLine(lineList.selectedIndex);
    }
    this.#readMissingText();
  }

  /**
   * Show the current lines.
   * @param {boolean} [updatesAll] As for `LineList.render`.
   * @returns {number} The index of the first line that has changed, or -1.
   */
  renderLines(updatesAll = false) {
    const changedIndex = this.lineList.render(updatesAll);
    if (!this.plainText.hidden) this.#updatePlainText();
    setChildren(
      this.#emptyImageNotice,
      this.lineList.rows.length === 0 && [
        translate("noLines"),
        createButton(translate("acceptEmptyImage"), () => this.editor.acceptEmptyImage()),
      ],
    );
    return changedIndex;
  }

  /** Update the parts that show the selected line. */
  handleSelection() {
    this.pagePanel.drawRegions();
    this.#signPanel.render();
    this.#updateControls();
  }

  /** Update the parts that show the session's status. */
  handleStatus() {
    if (!this.viewer.imageSummary) return;
    this.#updateControls();
    this.#downloadBar.updateDownloadAllButton();
    this.lineList.retryImages();
    this.#readMissingText();
  }

  /**
   * @param {KeyboardEvent} event
   * @returns {boolean} Whether the key was handled.
   */
  handleKeyDown(event) {
    if (!this.viewer.imageSummary) return false;
    // Enter on the last line moves the focus to this button, so a held key must not press it.
    if (event.repeat && event.composedPath()[0] === this.#nextImageButton) event.preventDefault();
    return this.lineList.handleKeyDown(event);
  }

  /**
   * Select a line, and a text in it.
   * @param {number} index
   * @param {number} startIndex The index of the text's first character.
   * @param {number} stopIndex
   */
  focusText(index, startIndex, stopIndex) {
    this.lineList.selectLine(index);
    this.lineList.rows[index]?.field.selectCharacters(startIndex, stopIndex);
  }

  /** Move the focus out of the lines, where Tab does not leave them. */
  focusToolbar() {
    this.#toolbar.focusFirstCommand();
  }

  /** Move the focus to the button that opens the next image to check. */
  focusNextImageButton() {
    this.#nextImageButton.focus();
  }

  /** @param {-1 | 1} offset From the open image, in page order. */
  openAdjacentImage(offset) {
    const { status, imageSummary } = this.viewer;
    this.viewer.selectImage(status.images[status.images.indexOf(imageSummary) + offset].id);
  }

  /** Show or hide the page image. */
  togglePagePanel() {
    const { node } = this.pagePanel;
    node.hidden = !node.hidden;
    this.renderLines();
    if (!node.hidden) node.scrollIntoView({ block: "nearest" });
  }

  /** Show or hide the transcription as plain text. */
  togglePlainText() {
    this.plainText.hidden = !this.plainText.hidden;
    this.renderLines();
    if (!this.plainText.hidden) this.plainText.scrollIntoView({ block: "nearest" });
  }

  /** Copy the transcription or, if the browser refuses, select it for the user to copy. */
  async copyText() {
    const text = await this.#updatePlainText();
    if (text === undefined) return;
    try {
      await navigator.clipboard.writeText(text);
      this.#toolbar.confirmCopy();
    } catch {
      // The clipboard needs HTTPS or localhost and, in a frame, a permission.
      if (this.plainText.hidden) this.togglePlainText();
      getSelection().selectAllChildren(this.plainText);
    }
  }

  /** @returns {Promise<string | undefined>} The text, or undefined if the request has failed. */
  async #updatePlainText() {
    const requestNumber = ++this.#plainTextRequestCount;
    const text = await this.viewer.sendRequest("PlainTextRequest", {
      regions: this.editor.regions,
    });
    const isCurrent = text !== undefined && requestNumber === this.#plainTextRequestCount;
    // An equal text is not replaced, which would clear the selection.
    if (isCurrent && text !== this.plainText.textContent) this.plainText.textContent = text;
    return text;
  }

  #updateControls() {
    this.#toolbar.updateState();
    const isChecked = this.lineList.findUnacceptedLine() < 0;
    const hasNextImage = Boolean(this.#findNextUncheckedImage());
    const button = this.#nextImageButton;
    button.textContent = translate(hasNextImage ? "nextUncheckedImage" : "showCollection");
    button.className = isChecked ? "primary" : "";
  }

  #findNextUncheckedImage() {
    return this.viewer.getView("collection").findNextUncheckedImage(this.viewer.imageSummary);
  }

  /** Have the server decode the next original now, so that its line images come at once. */
  #preloadNextImage() {
    const image = this.#findNextUncheckedImage();
    // A failure is reported if the user opens that image.
    if (image) postRequest({ type: "PreloadImageRequest", imageId: image.id }).catch(() => {});
  }

  #openNextUncheckedImage() {
    const image = this.#findNextUncheckedImage();
    if (image) this.viewer.selectImage(image.id);
    else this.viewer.showView("collection");
  }

  /** @returns {boolean} Whether no control has the focus, other than the tab of this view. */
  #canTakeFocus() {
    return document.activeElement === document.body || isViewTabFocused(this.node);
  }

  async #readMissingText() {
    if (await this.editor.readMissingText()) this.renderLines();
  }
}

registerView("transcribe", (viewer) => new TranscriptionView(viewer));
