/** @file The pane of the user's corrections. */

/** Shows the corrected regions beside the models', and edits their shape, text and order. */
class CorrectionPane extends Pane {
  #regionEditor;

  /** @param {ResultViewer} viewer */
  constructor(viewer) {
    super(viewer, translate("corrections"));
    this.node.classList.add("correction");
    this.editor = new CorrectionEditor(viewer, (index) => {
      // An edit that waited for the server may end after this pane was replaced.
      if (this.node.isConnected) viewer.selectRegion(this, index);
      else viewer.render();
    });
    this.#regionEditor = new RegionEditor(this);
    setChildren(this.summary, this.#regionEditor.hint);
    setChildren(
      this.tools,
      createButton(translate("transcribeLines"), () => viewer.showView("transcribe"), {
        class: "primary",
      }),
      this.#regionEditor.addButton,
      createButton(translate("discardCorrections"), () => this.#discardCorrections()),
    );
  }

  /** @returns {Region[]} In reading order. */
  get regions() {
    return this.viewer.correction.regions ?? [];
  }

  /** @override */
  drawRegions() {
    super.drawRegions();
    this.#regionEditor.drawHandles();
  }

  /**
   * Create the inspector's content: the form that edits the selected region.
   * @param {Region} region
   * @returns {Element}
   */
  createRegionDetails(region) {
    const index = this.selectedIndex;
    const textInput = createElement("input", {
      type: "text",
      value: getEditableText(region),
      // The inspector is not rendered again, so the input keeps the focus.
      oninput: (event) => {
        this.editor.setText(index, event.target.value, event.target);
        this.drawRegions();
      },
    });
    return createElement(
      "div",
      { class: "row" },
      createLabel(translate("text"), textInput),
      createOrderControls(this.editor, index),
      createButton(translate("deleteRegion"), () => this.deleteSelectedRegion()),
    );
  }

  /**
   * Replace the selected region with its recognized copy, without an undo step.
   * @param {Region} recognizedRegion
   */
  storeRecognition(recognizedRegion) {
    const regions = this.regions.with(this.selectedIndex, recognizedRegion);
    this.viewer.corrections.amendCorrection(this.viewer.imageView.id, { regions });
  }

  /** Delete the selected region, if there is one. */
  deleteSelectedRegion() {
    if (this.selectedRegion) this.editor.deleteRegion(this.selectedIndex);
  }

  async #discardCorrections() {
    const { viewer } = this;
    const imageId = viewer.imageView.id;
    if (!(await confirmAction(translate("confirmDiscard"), translate("discardCorrections"))))
      return;
    if (viewer.imageView?.id === imageId) viewer.replaceCorrectedRegions({ regions: null });
  }
}
