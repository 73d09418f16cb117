/** @file The list of the lines whose correction helps training most. */

/** A collapsed list, which is fetched when it is open. An entry opens its line in Transcribe. */
class LineSuggestions {
  #viewer;
  #summary = createElement("summary");
  #list = createElement("ol");
  node = createElement("details", { id: "line-suggestions", ontoggle: () => this.render() }, [
    this.#summary,
    this.#list,
  ]);

  /** @param {ResultViewer} viewer */
  constructor(viewer) {
    this.#viewer = viewer;
  }

  /** Update the title and, if the list is open, its lines. */
  async render() {
    setChildren(this.#summary, translate("suggestedLines"));
    if (!this.node.open) return;
    await this.#viewer.corrections.flush();
    const lines = (await this.#viewer.sendRequest("SuggestLinesRequest")) ?? [];
    setChildren(
      this.#list,
      lines.map((line) => this.#createItem(line)),
    );
  }

  #createItem(line) {
    const button = createButton(line.text, () => this.#openLine(line));
    const caption = `${line.imageName} · ${formatPercent(line.confidence)}`;
    return createElement("li", {}, button, " ", createElement("small", {}, caption));
  }

  async #openLine({ imageId, regionIndex }) {
    await this.#viewer.selectImage(imageId);
    if (this.#viewer.imageView?.id !== imageId) return;
    this.#viewer.showView("transcribe");
    this.#viewer.getView("transcribe").focusText(regionIndex, 0, 0);
  }
}
