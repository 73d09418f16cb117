/** @file The lines of the transcription view, and their keys. */

const LINE_IMAGE_BATCH_SIZE = 12;
const ROW_MARGIN_SCREEN_PIXELS = 64; // the list's width that a row's image cannot use
const COLUMN_MARGIN_SCREEN_PIXELS = 240; // the window's height that a column's image cannot use
const MAX_WINDOW_HEIGHT_SCREEN_PIXELS = 1200; // an embedding frame may grow with its content
const COMPOSITION_KEY_CODE = 229;

/** Shows a row per line, and moves the selection. Rows are reused, so a field keeps the focus. */
class LineList {
  /** @type {LineRow[]} */
  rows = [];
  selectedIndex = 0;
  maxRowWidth = innerWidth;
  node = createElement("ol", { id: "lines" });
  #view;
  #imageLoader;

  /** @param {TranscriptionView} view */
  constructor(view) {
    this.#view = view;
    this.editor = view.editor;
    this.#imageLoader = new LazyImageLoader(
      (regions) => view.viewer.sendRequest("LineImagesRequest", { regions }),
      LINE_IMAGE_BATCH_SIZE,
    );
    // The rows' new sizes resize the list again, which an observer may not cause directly.
    const observer = new ResizeObserver(() => requestAnimationFrame(() => this.#updateWidth()));
    observer.observe(this.node);
  }

  /** @returns {LineRow | undefined} */
  get selectedRow() {
    return this.rows[this.selectedIndex];
  }

  /** @returns {number} In screen pixels. */
  get maxColumnHeight() {
    return Math.min(innerHeight, MAX_WINDOW_HEIGHT_SCREEN_PIXELS) - COLUMN_MARGIN_SCREEN_PIXELS;
  }

  /** @returns {[string, string]} The keys that select the previous and the next line. */
  get arrowKeys() {
    const { flow } = this.node.dataset;
    if (flow === "rows" || !this.selectedRow?.isColumn) return ["ArrowUp", "ArrowDown"];
    return flow === "leftward-columns" ? ["ArrowRight", "ArrowLeft"] : ["ArrowLeft", "ArrowRight"];
  }

  /**
   * Show the editor's lines.
   * @param {boolean} [updatesAll] Whether to also update the rows whose line has not changed.
   * @returns {number} The index of the first row that has changed, or -1.
   */
  render(updatesAll = false) {
    const { lines } = this.editor;
    this.#updateWidth();
    const removedRows = this.rows.splice(lines.length);
    for (const { node } of removedRows) {
      this.#imageLoader.cancelRequest(node);
      node.remove();
    }
    const changedIndices = removedRows.length > 0 ? [lines.length - 1] : [];
    for (const [index, line] of lines.entries()) {
      const row = this.rows[index] ?? this.#appendRow();
      const isChanged = row.line?.region !== line.region || row.line.isAccepted !== line.isAccepted;
      if (isChanged) changedIndices.push(index);
      if (isChanged || updatesAll) row.render(line);
    }
    this.node.dataset.flow = detectLineFlow(lines);
    this.markSelected(clamp(this.selectedIndex, 0, Math.max(0, lines.length - 1)));
    return changedIndices.length > 0 ? Math.min(...changedIndices) : -1;
  }

  /** As `LazyImageLoader.requestImage`, for a region. */
  requestImage(node, key, region, onLoad) {
    this.#imageLoader.requestImage(node, key, region, onLoad);
  }

  /** Repeat the image requests that have failed. */
  retryImages() {
    this.#imageLoader.loadNearbyImages();
  }

  /** As `CorrectionEditor.setText`. */
  setText(index, text, undoGroup) {
    this.editor.setText(index, text, undoGroup);
    this.#view.renderLines();
  }

  /**
   * Accept a line and move on or, if it is accepted, revoke that.
   * @param {number} index
   */
  toggleAccepted(index) {
    if (this.rows[index].line.isAccepted) this.editor.setAccepted(index, false);
    else this.#acceptLine(index);
  }

  /**
   * Show a line as the selected one, without moving the focus.
   * @param {number} index
   */
  markSelected(index) {
    if (index !== this.selectedIndex) this.selectedRow?.setSelected(false);
    this.selectedIndex = index;
    if (!this.selectedRow?.node.ariaCurrent) this.selectedRow?.setSelected(true);
    this.#view.handleSelection();
  }

  /**
   * Select a line, if it exists, and scroll to it. On a touch screen, its field gets the focus only
   * if the keyboard is already open.
   * @param {number} index
   */
  selectLine(index) {
    const row = this.rows[index];
    if (!row) return;
    this.markSelected(index);
    if (!HAS_COARSE_POINTER || this.node.matches(":focus-within")) {
      row.field.input.focus({ preventScroll: true });
    }
    row.node.scrollIntoView({ block: "nearest" });
  }

  /** @returns {number} The index of the first line that is not accepted, or -1. */
  findUnacceptedLine() {
    return this.rows.findIndex((row) => !row.line.isAccepted);
  }

  /**
   * Select the nearest doubtful line that is not accepted, and its first doubtful character.
   * @param {-1 | 1} step The direction of the search, which wraps around.
   * @returns {boolean} Whether there is such a line.
   */
  selectDoubtfulLine(step) {
    const count = this.rows.length;
    const index = [...this.rows.keys()]
      .map((distance) => (this.selectedIndex + step * (distance + 1) + count) % count)
      .find((candidateIndex) => this.rows[candidateIndex].needsReview);
    if (index === undefined) return false;
    this.selectLine(index);
    this.selectedRow.field.selectFirstDoubt();
    return true;
  }

  /** Split the selected line at the caret, if there is text on both sides of it. */
  splitLine() {
    const { field } = this.selectedRow;
    if (field.checkCaretInsideText()) this.editor.splitRegion(this.selectedIndex, field.caretIndex);
  }

  /**
   * @param {KeyboardEvent} event
   * @returns {boolean} Whether the key was pressed in a line's field, and was handled.
   */
  handleKeyDown(event) {
    const row = this.selectedRow;
    if (!row || event.composedPath()[0] !== row.field.input) return false;
    // Safari ends a composition before the keydown of its Enter, which only the key code reveals.
    if (event.isComposing || event.keyCode === COMPOSITION_KEY_CODE) return true;
    const action = this.#getKeyActions(row, event)[formatShortcut(event)];
    if (!action || action() === false) return false;
    event.preventDefault();
    return true;
  }

  /** @returns {Object<string, () => *>} By shortcut. An action returns false to leave the key. */
  #getKeyActions(row, event) {
    const index = this.selectedIndex;
    const { viewer } = this.#view;
    const [previousKey, nextKey] = this.arrowKeys;
    // A held key would accept lines that the user has not seen.
    const acceptLine = () => event.repeat || this.#acceptLine(index);
    return {
      Enter: acceptLine,
      "Shift+Enter": acceptLine,
      [previousKey]: () => this.selectLine(index - 1),
      [nextKey]: () => this.selectLine(index + 1),
      Tab: () => this.selectDoubtfulLine(1),
      "Shift+Tab": () => this.selectDoubtfulLine(-1),
      Escape: () => this.#view.focusToolbar(),
      "Alt+ArrowDown": () => row.field.focusAlternatives(),
      "Ctrl+Enter": () => this.splitLine(),
      "Ctrl+J": () => this.editor.mergeRegions(index),
      "Ctrl+Z": () => viewer.undoChange(),
      "Ctrl+Shift+Z": () => viewer.redoChange(),
      "Ctrl+Y": () => viewer.redoChange(),
    };
  }

  #acceptLine(index) {
    const wasAccepted = this.rows[index].line.isAccepted;
    this.editor.setAccepted(index, true);
    const unacceptedIndex = this.findUnacceptedLine();
    const isLast = index === this.rows.length - 1;
    if (unacceptedIndex < 0 && (isLast || !wasAccepted)) this.#view.focusNextImageButton();
    else this.selectLine(isLast ? unacceptedIndex : index + 1);
  }

  #appendRow() {
    const row = new LineRow(this, this.rows.length);
    this.rows.push(row);
    this.node.append(row.node);
    return row;
  }

  #updateWidth() {
    const maxRowWidth = this.node.clientWidth - ROW_MARGIN_SCREEN_PIXELS;
    if (maxRowWidth <= 0 || maxRowWidth === this.maxRowWidth) return;
    this.maxRowWidth = maxRowWidth;
    for (const row of this.rows) row.layOutImage();
  }
}

/**
 * @param {Line[]} lines
 * @returns {"rows" | "leftward-columns" | "rightward-columns"} How most of them follow each other.
 */
function detectLineFlow(lines) {
  const columns = lines.filter(({ region }) => region.direction === "top-to-bottom");
  if (2 * columns.length <= lines.length) return "rows";
  const boxes = columns.map(({ region }) => computeBoundingBox(region.polygon));
  const rightwardCount = boxes.slice(1).filter(([left], index) => {
    const [previousLeft, , previousRight] = boxes[index];
    return left > (previousLeft + previousRight) / 2;
  }).length;
  const isRightward = !columns[0].region.rotation && 2 * rightwardCount >= boxes.length;
  return isRightward ? "rightward-columns" : "leftward-columns";
}

/**
 * @param {KeyboardEvent} event
 * @returns {string} Such as "Ctrl+Shift+Z". The Command key counts as Ctrl.
 */
function formatShortcut({ key, ctrlKey, metaKey, altKey, shiftKey }) {
  const modifiers = [(ctrlKey || metaKey) && "Ctrl", altKey && "Alt", shiftKey && "Shift"];
  return [...modifiers, key.length === 1 ? key.toUpperCase() : key].filter(Boolean).join("+");
}
