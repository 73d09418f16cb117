/** @file The edits of the open image's regions, which every view shares. */

const DIRECTIONS = ["top-to-bottom", "left-to-right", "right-to-left"];

/**
 * @typedef {object} Line
 * @property {Region} region
 * @property {boolean} isAccepted
 */

/**
 * Applies each edit to the open image's correction as one undo step. An image without a correction
 * has the first model's regions, which the first edit copies.
 */
class CorrectionEditor {
  #viewer;
  #onChange;
  /** @type {Map<string, ?Region>} Regions read on request, by key. Null until the response. */
  #readRegions = new Map();

  /**
   * @param {ResultViewer} viewer
   * @param {(selectedIndex: ?number) => void} onChange Called after each edit except `setText`,
   *   with the index of the region to select.
   */
  constructor(viewer, onChange) {
    this.#viewer = viewer;
    this.#onChange = onChange;
  }

  /** @returns {Region[]} In reading order. */
  get regions() {
    return this.#source.regions.map((region) =>
      region.text == null ? (this.#readRegions.get(this.getRegionKey(region)) ?? region) : region,
    );
  }

  /** @returns {Line[]} In reading order. */
  get lines() {
    // An imported file may state that the image is checked, but not list its regions.
    const { accepted, status } = this.#source;
    const acceptedIndices = new Set(accepted);
    return this.regions.map((region, index) => ({
      region,
      isAccepted: status === "checked" || acceptedIndices.has(index),
    }));
  }

  /**
   * @param {Region} region
   * @returns {string} Equal for regions that have the same rectified image.
   */
  getRegionKey({ polygon, direction, rotation = 0 }) {
    const { id, isEnhanced } = this.#viewer.imageView;
    return `${id} ${isEnhanced} ${direction} ${rotation} ${formatPoints(polygon)}`;
  }

  /**
   * Replace a region's text, which revokes its acceptance. The caller redraws it.
   * @param {number} index
   * @param {string} text
   * @param {?object} undoGroup As for `CorrectionStore.updateCorrection`.
   */
  setText(index, text, undoGroup) {
    const { lines } = this;
    const region = replaceRegionText(lines[index].region, text);
    this.#storeLines(lines.with(index, { region, isAccepted: false }), undoGroup);
  }

  /**
   * Accept a region's text as correct, or revoke that. A region without text is not accepted.
   * @param {number} index
   * @param {boolean} isAccepted
   */
  setAccepted(index, isAccepted) {
    const line = this.lines[index];
    if (line.isAccepted === isAccepted || line.region.text == null) return;
    const region = { ...line.region, confidence: 1, character_scores: null };
    this.#spliceLines(index, 1, [{ region, isAccepted }]);
  }

  /** Mark an image that has no regions as checked. */
  acceptEmptyImage() {
    this.#viewer.updateCorrection({ model: this.#source.model, regions: [], status: "checked" });
    this.#onChange(null);
  }

  /**
   * Change a region's geometry. Its score becomes 1, because the user has verified it.
   * @param {number} index
   * @param {Partial<Region>} fields
   */
  updateRegion(index, fields) {
    const line = this.lines[index];
    this.#spliceLines(index, 1, [{ ...line, region: { ...line.region, ...fields, score: 1 } }]);
  }

  /** @param {number} index */
  deleteRegion(index) {
    this.#storeLines(this.lines.toSpliced(index, 1));
    this.#onChange(null);
  }

  /**
   * Swap a region with its neighbor in the reading order, if it has one.
   * @param {number} index
   * @param {-1 | 1} offset
   */
  moveRegion(index, offset) {
    const { lines } = this;
    const neighbor = lines[index + offset];
    if (!neighbor) return;
    this.#storeLines(lines.with(index, neighbor).with(index + offset, lines[index]));
    this.#onChange(index + offset);
  }

  /**
   * Add a region. The server determines its direction and its position in the reading order.
   * @param {Polygon} polygon
   */
  async addRegion(polygon) {
    const { regions } = this;
    const { level = "line" } = regions[0] ?? this.#viewer.imageView.predictions[0] ?? {};
    const newRegion = { polygon, score: 1, level, direction: DIRECTIONS[0] };
    const orderedRegions = await this.#requestEdit("InsertRegionRequest", { regions, newRegion });
    const points = formatPoints(polygon);
    const index = orderedRegions?.findIndex((region) => formatPoints(region.polygon) === points);
    if (index >= 0) this.#replaceRegions(index, 0, [orderedRegions[index]]);
  }

  /**
   * Split a region in two.
   * @param {number} index
   * @param {number} textIndex The index of the second part's first character.
   */
  async splitRegion(index, textIndex) {
    const region = this.regions[index];
    const parts = await this.#requestEdit("SplitRegionRequest", { region, textIndex });
    if (parts && this.regions[index]?.text === region.text) this.#replaceRegions(index, 1, parts);
  }

  /**
   * Merge a region with the next one, if there is one.
   * @param {number} index
   */
  async mergeRegions(index) {
    const [first, second] = this.regions.slice(index, index + 2);
    if (!second) return;
    const merged = await this.#requestEdit("MergeRegionsRequest", { first, second });
    const isCurrent = (region, offset) => this.regions[index + offset]?.text === region.text;
    if (merged && [first, second].every(isCurrent)) this.#replaceRegions(index, 2, [merged]);
  }

  /**
   * Have the server read the regions that no model run will read, without an undo step.
   * @returns {Promise<boolean>} Whether a region has received its text.
   */
  async readMissingText() {
    const { regions } = this;
    const keys = regions.map((region) => this.getRegionKey(region));
    const unreadKeys = keys.filter((_, index) => regions[index].text == null);
    if (unreadKeys.every((key) => this.#readRegions.has(key))) return false;
    const imageId = this.#viewer.imageView.id;
    for (const key of unreadKeys) this.#readRegions.set(key, null);
    const readRegions = await this.#viewer.sendRequest("ReadMissingTextRequest", { regions });
    for (const key of unreadKeys) {
      if (readRegions) this.#readRegions.set(key, readRegions[keys.indexOf(key)]);
      else this.#readRegions.delete(key);
    }
    if (!readRegions || this.#viewer.imageView?.id !== imageId) return false;
    if (this.#viewer.correction.regions) {
      this.#viewer.corrections.amendCorrection(imageId, { regions: this.regions });
    }
    return true;
  }

  /** @returns {Correction} */
  get #source() {
    const { correction } = this.#viewer;
    return correction.regions ? correction : this.#viewer.getModelRegions();
  }

  /** Send a request. The result is undefined if the image or an outline has changed meanwhile. */
  async #requestEdit(type, fields) {
    const getState = () =>
      this.#viewer.imageView &&
      [this.#viewer.imageView.id, ...this.regions.map((region) => region.polygon)].join(" ");
    const initialState = getState();
    const response = await this.#viewer.sendRequest(type, fields);
    return getState() === initialState ? response : undefined;
  }

  #replaceRegions(index, count, regions) {
    const lines = regions.map((region) => ({ region, isAccepted: false }));
    this.#spliceLines(index, count, lines);
  }

  #spliceLines(index, count, lines) {
    this.#storeLines(this.lines.toSpliced(index, count, ...lines));
    this.#onChange(index);
  }

  #storeLines(lines, undoGroup = null) {
    const fields = {
      model: this.#source.model,
      regions: lines.map((line) => line.region),
      accepted: lines.flatMap((line, index) => (line.isAccepted ? index : [])),
    };
    this.#viewer.updateCorrection(fields, undoGroup);
  }
}

/**
 * Create the controls for a region's direction and its position in the reading order.
 * @param {CorrectionEditor} editor
 * @param {number} index
 * @returns {Element[]}
 */
function createOrderControls(editor, index) {
  const directionSelect = createSelect(
    Object.fromEntries(DIRECTIONS.map((direction) => [direction, translate(direction)])),
    editor.regions[index].direction,
    (direction) => editor.updateRegion(index, { direction }),
  );
  return [
    createLabel(translate("direction"), directionSelect),
    createButton(translate("moveEarlier"), () => editor.moveRegion(index, -1)),
    createButton(translate("moveLater"), () => editor.moveRegion(index, 1)),
  ];
}
