/** @file The error banner and the progress of the models. */

/** Shows the errors over the page, at any scroll position, and the progress above the view. */
class StatusPanel {
  #viewer;
  #errorBanner = createElement("div", { id: "errors" });
  #messages = createElement("div", { id: "messages" });
  nodes = [this.#errorBanner, this.#messages];
  /** @type {Map<string, {message: string, isTranslated?: boolean}>} By source. */
  #errors = new Map();
  /** @type {Set<string>} The status errors that the user has closed since the last upload or run. */
  #dismissedMessages = new Set();
  /** @type {?string[]} The uploader replaces this array for each batch. */
  #lastUploadErrors = null;
  #renderedErrorKey = "";

  /** @param {ResultViewer} viewer */
  constructor(viewer) {
    this.#viewer = viewer;
    document.addEventListener("estampage-options", () => this.#dismissedMessages.clear());
  }

  /**
   * Replace or remove the error of one source.
   * @param {string} source A request type, or any other unique key.
   * @param {?{message: string, isTranslated?: boolean}} error Null removes it.
   */
  setError(source, error) {
    if (error) {
      this.#errors.set(source, error);
    } else if (!this.#errors.delete(source)) {
      return;
    }
    this.#renderErrors();
  }

  /** @returns {boolean} Whether there was an error of a lost connection to remove. */
  removeConnectionErrors() {
    const entries = [...this.#errors].filter(([, error]) => error instanceof ConnectionError);
    for (const [source] of entries) this.setError(source, null);
    return entries.length > 0;
  }

  /** Rebuild the elements from the viewer's status. */
  render() {
    const { status } = this.#viewer;
    if (connection.uploader.errors !== this.#lastUploadErrors) this.#dismissedMessages.clear();
    this.#lastUploadErrors = connection.uploader.errors;
    this.#renderErrors();
    setChildren(
      this.#messages,
      status.missingImageNames.map((name) =>
        createElement("p", { role: "status" }, translate("missingImage", name)),
      ),
      status.totalCount > 0 && this.#createProgressBar(status),
    );
  }

  #renderErrors() {
    const statusErrors = this.#viewer.status.errors
      .filter((message) => !this.#dismissedMessages.has(message))
      .map((message) => ({ message }));
    const texts = [...this.#errors.values(), ...statusErrors].map(({ message, isTranslated }) =>
      isTranslated ? message : translateError(message),
    );
    // Screen readers announce an alert each time that it is inserted.
    const errorKey = texts.join("\n");
    if (errorKey === this.#renderedErrorKey) return;
    this.#renderedErrorKey = errorKey;
    const alerts = [...new Set(texts)].map((text) => createElement("p", { role: "alert" }, text));
    setChildren(
      this.#errorBanner,
      alerts.length > 0 && [
        createElement("div", {}, alerts),
        createButton("×", () => this.#dismissErrors(), { "aria-label": translate("dismiss") }),
      ],
    );
  }

  #dismissErrors() {
    this.#errors.clear();
    this.#dismissedMessages = new Set(this.#viewer.status.errors);
    this.#renderErrors();
  }

  #createProgressBar({ finishedCount, totalCount }) {
    // For a single image, the bar is indeterminate.
    const attributes = totalCount > 1 ? { value: finishedCount, max: totalCount } : {};
    const text = translate("progress", Math.min(finishedCount + 1, totalCount), totalCount);
    return createLabel(text, createElement("progress", attributes));
  }
}
