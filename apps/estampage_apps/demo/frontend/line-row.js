/** @file One line of the transcription view. */

// The limits of a line image's height, or of a column image's width.
const MIN_LINE_THICKNESS_SCREEN_PIXELS = 44;
const MAX_LINE_THICKNESS_SCREEN_PIXELS = 88;
const MAX_STRIP_COUNT = 5;
const LINE_IMAGE_PADDING = 0.2; // line_requests.py has the same constant

/**
 * Shows a line's rectified image above its text field or, for a column, beside a vertical field.
 * An image that would be too small at the list's width wraps into overlapping strips.
 */
class LineRow {
  /** @type {Line} */
  line;
  #list;
  #index;
  #imageKey = null;
  #imageUrl = null;
  /** The image's size along the text, divided by its size across it. */
  #aspectRatio = 1;
  #strips = createElement("div", { class: "line-image" });
  #acceptButton;

  /**
   * @param {LineList} list
   * @param {number} index The row's constant position in the list.
   */
  constructor(list, index) {
    this.#list = list;
    this.#index = index;
    this.field = new LineField((text, undoGroup) => list.setText(index, text, undoGroup));
    this.#acceptButton = createButton(String(index + 1), () => list.toggleAccepted(index), {
      class: "accept",
      tabindex: -1,
      onmousedown: (event) => event.preventDefault(), // a field keeps the focus
    });
    this.#strips.addEventListener("click", () => this.field.input.focus());
    this.node = createElement(
      "li",
      { onfocusin: () => list.markSelected(index) },
      this.#acceptButton,
      createElement("div", { class: "line-content" }, this.#strips, this.field.node),
    );
  }

  /** @returns {boolean} */
  get isColumn() {
    return this.line.region.direction === "top-to-bottom";
  }

  /** @returns {boolean} Whether the line is doubtful and not yet accepted. */
  get needsReview() {
    return !this.line.isAccepted && isDoubtfulRegion(this.line.region);
  }

  /** @param {Line} line */
  render(line) {
    this.line = line;
    const { region, isAccepted } = line;
    const { classList } = this.node;
    classList.toggle("column", this.isColumn);
    classList.toggle("compact", this.isColumn || region.level !== "line");
    classList.toggle("hieroglyph", Boolean(getGardinerCode(region.text)));
    this.node.dataset.caption = getSignCaption(region);
    classList.toggle("accepted", isAccepted);
    classList.toggle("doubtful", this.needsReview);
    this.#acceptButton.ariaPressed = isAccepted;
    this.#acceptButton.ariaLabel = translate("acceptLine", this.#index + 1);
    this.#acceptButton.title = this.#acceptButton.ariaLabel;
    this.field.render(region, translate("lineNumber", this.#index + 1));
    this.#requestImage();
  }

  /** @param {boolean} isSelected */
  setSelected(isSelected) {
    this.node.ariaCurrent = isSelected || null;
    this.field.setSelected(isSelected);
  }

  /** Fit the image to the space that the list has. */
  layOutImage() {
    const maxLength = this.isColumn ? this.#list.maxColumnHeight : this.#list.maxRowWidth;
    const minThickness = this.isColumn
      ? MIN_LINE_THICKNESS_SCREEN_PIXELS
      : Math.min(
          MIN_LINE_THICKNESS_SCREEN_PIXELS,
          (MAX_STRIP_COUNT * maxLength) / this.#aspectRatio,
        );
    const thickness = clamp(
      maxLength / this.#aspectRatio,
      minThickness,
      MAX_LINE_THICKNESS_SCREEN_PIXELS,
    );
    const length = Math.floor(thickness * this.#aspectRatio);
    const stripCount = this.isColumn ? 1 : Math.ceil(length / maxLength);
    // Equal strips, which overlap so that no letter is only seen cut.
    const stripLength = Math.min(maxLength, length / stripCount + 2 * thickness);
    this.node.style.setProperty("--thickness", `${thickness}px`);
    this.node.style.setProperty("--length", `${stripCount > 1 ? stripLength : length}px`);

    const strips = Array.from({ length: stripCount }, (_, index) =>
      createElement("img", {
        src: this.#imageUrl,
        alt: "",
        style: `object-position: ${(100 * index) / Math.max(1, stripCount - 1)}%`,
      }),
    );
    if (this.line.region.direction === "right-to-left") strips.reverse();
    setChildren(this.#strips, strips);
  }

  #requestImage() {
    const { region } = this.line;
    const key = this.#list.editor.getRegionKey(region);
    if (key === this.#imageKey) return;
    // The estimate reserves the space, so the list hardly moves when the image arrives.
    const { length, thickness } = estimateLineSize(region.polygon);
    const padding = 2 * LINE_IMAGE_PADDING;
    this.#aspectRatio = (length / thickness + padding) / (1 + padding);
    this.#imageKey = key;
    this.#imageUrl = null;
    this.layOutImage();
    this.#list.requestImage(this.node, key, region, (url) => this.#showImage(key, url));
  }

  async #showImage(key, url) {
    const image = createElement("img", { src: url });
    await image.decode();
    if (key !== this.#imageKey) return;
    const widthRatio = image.naturalWidth / image.naturalHeight;
    this.#aspectRatio = this.isColumn ? 1 / widthRatio : widthRatio;
    this.#imageUrl = url;
    this.layOutImage();
  }
}
