/** @file An image with region outlines, and its pointer gestures. */

const DRAG_THRESHOLD_SCREEN_PIXELS = 5; // a pointer that moves no further makes a click
const WHEEL_DELTA_PER_LOG_ZOOM = 400;

/**
 * @typedef {object} DragHandler
 * @property {(point: Point) => void} onMove
 * @property {() => void} onEnd
 */

/** An SVG element in image coordinates. A drag pans it; the wheel or a pinch zooms it. */
class ImageCanvas {
  /**
   * Called when a single pointer goes down. A returned handler receives the drag, in place of the
   * viewport.
   * @type {(target: Element, startPoint: Point) => ?DragHandler}
   */
  createDragHandler = () => null;
  /** Called after each pan or zoom. */
  onViewportChange = () => {};

  #viewport;
  #onSelect;
  #detailLayer = createElement("g");
  #renderedDetailPatch = null;
  /** @type {Map<number, Point>} The last client position of each pressed pointer, by its ID. */
  #pointerPositions = new Map();
  #gesture = null;
  #dragHandler = null;

  /**
   * @param {Viewport} viewport
   * @param {string} previewUrl The image, at any resolution.
   * @param {(regionIndex: ?number) => void} onSelect Called on a click, with null outside regions.
   */
  constructor(viewport, previewUrl, onSelect) {
    this.#viewport = viewport;
    this.#onSelect = onSelect;
    const [width, height] = viewport.imageSize;
    const fullSize = { width, height, preserveAspectRatio: "none" };
    this.heatmapLayer = createElement("image", { ...fullSize, class: "map" });
    this.hitLayer = createElement("g", { class: "keyword-hits" });
    this.outlineLayer = createElement("g", { class: "outlines" });
    this.handleLayer = createElement("g", { class: "handles" });
    this.svg = createElement(
      "svg",
      {
        style: `aspect-ratio: ${width} / ${height}`,
        onpointerdown: (event) => this.#handlePointerDown(event),
        onpointermove: (event) => this.#handlePointerMove(event),
        onpointerup: (event) => this.#handlePointerEnd(event),
        onpointercancel: (event) => this.#handlePointerEnd(event),
        onwheel: (event) => this.#handleWheel(event),
      },
      createElement("image", { ...fullSize, href: previewUrl, class: "preview" }),
      this.#detailLayer,
      this.heatmapLayer,
      this.hitLayer,
      this.outlineLayer,
      this.handleLayer,
    );
    viewport.canvases.push(this);
    this.applyViewport();
  }

  /** Show the viewport's current view and detail patch. */
  applyViewport() {
    const { imageSize, center, zoom, detailPatch, isZoomed } = this.#viewport;
    const [width, height] = imageSize.map((side) => side / zoom);
    const [left, top] = [center[0] - width / 2, center[1] - height / 2];
    this.svg.setAttribute("viewBox", `${left} ${top} ${width} ${height}`);
    this.svg.classList.toggle("zoomed", isZoomed);
    if (detailPatch !== this.#renderedDetailPatch) {
      const patchImage = createElement("image", { ...detailPatch, preserveAspectRatio: "none" });
      setChildren(this.#detailLayer, patchImage);
      this.#renderedDetailPatch = detailPatch;
    }
    this.onViewportChange();
  }

  /**
   * Replace the outlines.
   * @param {Region[]} regions
   * @param {(region: Region, index: number) => ?string} getClassName Returns a region's CSS
   *   classes, or null to hide it.
   */
  drawRegions(regions, getClassName) {
    const outlines = regions.map((region, index) => {
      const className = getClassName(region, index);
      if (className === null) return null;
      return createPolygon(region.polygon, { class: className, "data-index": index });
    });
    setChildren(this.outlineLayer, outlines);
  }

  /**
   * Round a point to the nearest whole pixel inside the image.
   * @param {Point} point
   * @returns {Point}
   */
  snapToImage(point) {
    const { imageSize } = this.#viewport;
    return point.map((coordinate, axis) => Math.round(clamp(coordinate, 0, imageSize[axis])));
  }

  /** @returns {Box} The visible part of the image. */
  getVisibleBox() {
    const { left, top, right, bottom } = this.svg.getBoundingClientRect();
    const topLeft = this.snapToImage(this.#toImagePoint([left, top]));
    const bottomRight = this.snapToImage(this.#toImagePoint([right, bottom]));
    return [...topLeft, ...bottomRight];
  }

  #toImagePoint([clientX, clientY]) {
    const clientToImage = this.svg.getScreenCTM().inverse();
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(clientToImage);
    return [x, y];
  }

  #handlePointerDown(event) {
    if (event.button !== 0) return; // not the primary button
    const position = [event.clientX, event.clientY];
    this.svg.setPointerCapture(event.pointerId);
    this.#pointerPositions.set(event.pointerId, position);
    const isPinch = this.#pointerPositions.size > 1;
    const { index } = event.target.dataset;
    this.#gesture = {
      startPosition: position,
      regionIndex: index === undefined ? null : Number(index),
      isDrag: isPinch,
    };
    this.#dragHandler = isPinch
      ? null
      : this.createDragHandler(event.target, this.#toImagePoint(position));
  }

  #handlePointerMove(event) {
    const previousPosition = this.#pointerPositions.get(event.pointerId);
    if (!previousPosition) return;
    const position = [event.clientX, event.clientY];
    const gesture = this.#gesture;
    gesture.isDrag ||=
      computeDistance(position, gesture.startPosition) > DRAG_THRESHOLD_SCREEN_PIXELS;
    if (!gesture.isDrag) return;

    const pinchAnchor = [...this.#pointerPositions.values()].find(
      (pointerPosition) => pointerPosition !== previousPosition,
    );
    this.#pointerPositions.set(event.pointerId, position);
    if (pinchAnchor) {
      const previousDistance = computeDistance(previousPosition, pinchAnchor) || 1;
      const factor = computeDistance(position, pinchAnchor) / previousDistance;
      this.#viewport.zoomBy(factor, this.#toImagePoint(pinchAnchor));
    } else if (this.#dragHandler) {
      this.#dragHandler.onMove(this.#toImagePoint(position));
    } else {
      this.#panViewport(this.#toImagePoint(previousPosition), this.#toImagePoint(position));
    }
  }

  #panViewport(startPoint, endPoint) {
    const center = this.#viewport.center.map(
      (coordinate, axis) => coordinate + startPoint[axis] - endPoint[axis],
    );
    this.#viewport.setView(center, this.#viewport.zoom);
  }

  #handlePointerEnd(event) {
    const wasPressed = this.#pointerPositions.delete(event.pointerId);
    if (!wasPressed || event.type === "pointercancel") return;
    const { regionIndex, isDrag } = this.#gesture;
    if (isDrag) {
      this.#dragHandler?.onEnd();
    } else if (regionIndex !== null || !this.#dragHandler) {
      this.#onSelect(regionIndex); // a click on a vertex handle keeps the selection
    }
    this.#dragHandler = null;
  }

  #handleWheel(event) {
    if (event.deltaY > 0 && !this.#viewport.isZoomed) return; // the page scrolls instead
    event.preventDefault();
    const factor = Math.exp(-event.deltaY / WHEEL_DELTA_PER_LOG_ZOOM);
    this.#viewport.zoomBy(factor, this.#toImagePoint([event.clientX, event.clientY]));
  }
}
