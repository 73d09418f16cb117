/** @file The download options and buttons. */

// The English text of the translation key errorUnsavedDownload.
const UNSAVED_DOWNLOAD_MESSAGE = "The download needs all corrections to be saved first.";

/** Exports the open image or all images. The options persist when another image is opened. */
class DownloadBar {
  node = createElement("div", { id: "downloads" });
  #viewer;
  #formatName = "json";
  #includeImages = false;
  /** The model whose regions are exported for an image without corrected regions. */
  #fallbackModel = null;
  #downloadAllButton = null;

  /** @param {ResultViewer} viewer */
  constructor(viewer) {
    this.#viewer = viewer;
  }

  /** Rebuild the controls for the open image. */
  render() {
    const viewer = this.#viewer;
    const models = viewer.imageView.predictions.map((prediction) => prediction.model);
    if (!models.includes(this.#fallbackModel)) this.#fallbackModel = models[0];

    const formatTitles = Object.keys(props.formats).map((name) => [name, translateFormat(name)]);
    const formatNote = createElement("small", {}, translate("notReopenable"));
    const selectFormat = (formatName) => {
      this.#formatName = formatName;
      formatNote.hidden = props.reopenable_formats.includes(formatName);
    };
    const formatSelect = createSelect(
      Object.fromEntries(formatTitles),
      this.#formatName,
      selectFormat,
    );
    selectFormat(this.#formatName);
    const modelOptions = Object.fromEntries(models.map((model) => [model, model]));
    const modelSelect = createSelect(modelOptions, this.#fallbackModel, (model) => {
      this.#fallbackModel = model;
    });
    const imagesCheckbox = createElement("input", {
      type: "checkbox",
      checked: this.#includeImages,
      onchange: (event) => {
        this.#includeImages = event.target.checked;
      },
    });
    const downloadButton = createButton(
      translate("download"),
      (event) => this.#downloadResults([viewer.imageSummary], event.target),
      { class: "primary" },
    );
    this.#downloadAllButton = createButton("", (event) =>
      this.#downloadResults(viewer.status.images, event.target),
    );
    setChildren(
      this.node,
      createLabel(translate("downloadFormat"), formatSelect),
      createLabel(translate("fallbackModel"), modelSelect),
      createElement("label", {}, imagesCheckbox, translate("includeImages")),
      downloadButton,
      this.#downloadAllButton,
      formatNote,
    );
    this.updateDownloadAllButton();
  }

  /** Show the image count on the button, and disable it while the models run. */
  updateDownloadAllButton() {
    const button = this.#downloadAllButton;
    if (!button) return;
    const { images, totalCount } = this.#viewer.status;
    setChildren(button, translate("downloadAll", images.length));
    button.hidden = images.length < 2;
    button.disabled = totalCount > 0;
  }

  async #downloadResults(images, clickedButton) {
    const viewer = this.#viewer;
    const fields = {
      imageIds: images.map((image) => image.id),
      formatName: this.#formatName,
      includeImages: this.#includeImages,
      model: this.#fallbackModel,
      threshold: viewer.thresholds[this.#fallbackModel] ?? null,
    };
    const saveFile = async (response) => {
      const href = URL.createObjectURL(await response.blob());
      const fileName = decodeURIComponent(response.headers.get("File-Name"));
      createElement("a", { href, download: fileName }).click();
    };
    clickedButton.disabled = true;
    // The server exports the saved corrections, so a download must not miss an unsaved one.
    if (await viewer.corrections.flush()) {
      await viewer.sendRequest("DownloadRequest", fields, saveFile);
    } else {
      viewer.showError(UNSAVED_DOWNLOAD_MESSAGE);
    }
    clickedButton.disabled = false;
  }
}
