/** @file The heading and the toolbar of the transcription view. */

// Each is a shortcut and the translation key of its description.
const KEY_HINTS = [
  ["Enter", "hintAccept"],
  ["↑ ↓", "hintMove"],
  ["Tab", "hintDoubtful"],
  ["Alt+↓", "hintAlternatives"],
  ["Esc", "hintLeave"],
];

/** Shows the open image's name, accession number and progress, and the commands for its lines. */
class TranscriptionToolbar {
  heading = createElement("div", { id: "transcription-heading", class: "row" });
  toolbar = createElement("div", { id: "transcription-toolbar", role: "toolbar" });
  keyHints = createElement("p", { id: "key-hints" });
  #view;
  #viewer;
  /** @type {Object<string, HTMLButtonElement>} By translation key. */
  #buttons = {};
  #title = createElement("p");
  #progress = createElement("span", { class: "line-progress" });
  #accessionLabel = createElement("span");
  #accessionInput = createElement("input", {
    type: "text",
    oninput: ({ target }) => {
      this.#viewer.updateCorrection({ accession: target.value }, target);
      this.updateState();
    },
  });

  /** @param {TranscriptionView} view */
  constructor(view) {
    const { viewer, editor, lineList } = view;
    this.#view = view;
    this.#viewer = viewer;
    const actions = {
      previousImage: () => view.openAdjacentImage(-1),
      nextImage: () => view.openAdjacentImage(1),
      nextDoubtful: () => lineList.selectDoubtfulLine(1),
      undo: () => viewer.undoChange(),
      redo: () => viewer.redoChange(),
      splitLine: () => lineList.splitLine(),
      mergeLines: () => editor.mergeRegions(lineList.selectedIndex),
      deleteRegion: () => editor.deleteRegion(lineList.selectedIndex),
      copyText: () => view.copyText(),
      plainText: () => view.togglePlainText(),
      pageImage: () => view.togglePagePanel(),
    };
    for (const [key, action] of Object.entries(actions))
      this.#buttons[key] = createButton("", action);
    const { previousImage, nextImage, ...commands } = this.#buttons;
    commands.splitLine.title = "Ctrl+Enter";
    commands.mergeLines.title = "Ctrl+J";
    commands.splitLine.className = commands.copyText.className = "group-start";
    setChildren(
      this.heading,
      previousImage,
      nextImage,
      this.#title,
      createElement("label", {}, this.#accessionLabel, this.#accessionInput),
    );
    setChildren(this.toolbar, this.#progress, Object.values(commands));
  }

  /** Update the labels and the accession number. The controls stay attached, and keep the focus. */
  render() {
    for (const [key, button] of Object.entries(this.#buttons)) setChildren(button, translate(key));
    for (const [key, symbol] of Object.entries({ previousImage: "‹", nextImage: "›" })) {
      Object.assign(this.#buttons[key], { textContent: symbol, ariaLabel: translate(key) });
    }
    setChildren(this.#accessionLabel, translate("accession"));
    const accession = this.#viewer.correction.accession ?? "";
    if (this.#accessionInput.value !== accession) this.#accessionInput.value = accession;
  }

  /** Show the progress, and enable the commands that apply. */
  updateState() {
    const { corrections, status, imageSummary: image } = this.#viewer;
    const { lineList, pagePanel, plainText } = this.#view;
    const { rows, selectedIndex, selectedRow } = lineList;
    const imageIndex = status.images.indexOf(image);
    const acceptedCount = rows.filter((row) => row.line.isAccepted).length;
    const doubtfulCount = rows.filter((row) => row.needsReview).length;
    setChildren(
      this.#title,
      createElement("b", {}, image.name),
      createElement("small", {}, `${imageIndex + 1} / ${status.images.length}`),
      createStatusBadge(image.status),
    );
    setChildren(
      this.#progress,
      createElement("progress", { value: acceptedCount, max: rows.length || 1 }),
      `${acceptedCount} / ${rows.length}`,
    );
    this.#progress.title = translate("acceptedLines", acceptedCount, rows.length);

    const buttons = this.#buttons;
    buttons.nextDoubtful.textContent = translate("nextDoubtful", doubtfulCount);
    buttons.previousImage.disabled = imageIndex === 0;
    buttons.nextImage.disabled = imageIndex === status.images.length - 1;
    buttons.nextDoubtful.disabled = doubtfulCount === 0;
    buttons.undo.disabled = !corrections.canUndo(image.id);
    buttons.redo.disabled = !corrections.canRedo(image.id);
    buttons.splitLine.disabled = buttons.deleteRegion.disabled = !selectedRow;
    buttons.mergeLines.disabled = selectedIndex + 1 >= rows.length;
    buttons.plainText.ariaPressed = !plainText.hidden;
    buttons.pageImage.ariaPressed = !pagePanel.node.hidden;

    const hints = KEY_HINTS.map(([shortcut, key]) => {
      const keys = key === "hintMove" && lineList.arrowKeys[0] !== "ArrowUp" ? "← →" : shortcut;
      return createElement("span", {}, createElement("kbd", {}, keys), translate(key));
    });
    setChildren(this.keyHints, hints);
  }

  /** Move the focus to the first enabled command. */
  focusFirstCommand() {
    this.toolbar.querySelector("button:enabled").focus();
  }

  /** Show on the Copy button, until it loses the focus, that the text is in the clipboard. */
  confirmCopy() {
    const button = this.#buttons.copyText;
    button.textContent = translate("textCopied");
    button.onblur = () => setChildren(button, translate("copyText"));
  }
}
