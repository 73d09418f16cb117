/** @file Pointer editing of regions. */

const HAS_COARSE_POINTER = matchMedia("(pointer: coarse)").matches;
const MAX_HANDLE_RADIUS_SCREEN_PIXELS = HAS_COARSE_POINTER ? 10 : 6;
const MAX_HANDLE_COUNT = 8;
const MIN_HANDLE_AREA_FRACTION = 0.1; // of the region's area; a smaller bend has no handle
const MIN_REGION_SIDE_IMAGE_PIXELS = 3;

/**
 * @typedef {object} RegionEditorHost
 * @property {ImageCanvas} canvas
 * @property {?number} selectedIndex
 * @property {Region | undefined} selectedRegion
 * @property {CorrectionEditor} editor
 */

/** Converts drags into edits: adding a box, moving the selected region or moving one handle. */
class RegionEditor {
  /** Toggles whether the next drag draws a new region. */
  addButton = createButton(translate("addRegion"), () => this.#setAdding(!this.#isAdding));
  /** Says what a drag does. */
  hint = createElement("span");
  #isAdding = false;
  #host;
  #canvas;

  /** @param {RegionEditorHost} host Supplies the canvas and the selection, and receives the edits. */
  constructor(host) {
    this.#host = host;
    this.#canvas = host.canvas;
    this.#canvas.createDragHandler = (target, startPoint) => this.#startDrag(target, startPoint);
    this.#canvas.onViewportChange = () => this.drawHandles();
    this.#setAdding(false);
  }

  /**
   * Draw a polygon's handles, which are smaller on a line that is thin on the screen.
   * @param {Polygon} [polygon] By default, that of the selected region.
   * @param {number[]} [handleIndices] The vertices that have a handle.
   */
  drawHandles(
    polygon = this.#host.selectedRegion?.polygon ?? [],
    handleIndices = selectHandleVertices(polygon),
  ) {
    const screenPixelsPerImagePixel = this.#canvas.svg.getScreenCTM()?.a || 1;
    const maxRadius = MAX_HANDLE_RADIUS_SCREEN_PIXELS / screenPixelsPerImagePixel;
    const radius = clamp(estimateLineSize(polygon).thickness / 3, maxRadius / 2, maxRadius);
    const handles = handleIndices.map((vertexIndex) => {
      const [cx, cy] = polygon[vertexIndex];
      return createElement("circle", { cx, cy, r: radius, "data-vertex": vertexIndex });
    });
    setChildren(this.#canvas.handleLayer, createPolygon(polygon), handles);
  }

  #setAdding(isAdding) {
    this.#isAdding = isAdding;
    this.addButton.setAttribute("aria-pressed", isAdding);
    this.#canvas.svg.classList.toggle("adding", isAdding);
    setChildren(this.hint, translate(isAdding ? "addHint" : "editHint"));
  }

  /** @returns {?DragHandler} The edit that starts on `target`, or null to pan. */
  #startDrag(target, startPoint) {
    const { selectedRegion, selectedIndex, editor } = this.#host;
    const snapPoint = (point) => this.#canvas.snapToImage(point);
    const updatePolygon = (polygon) => editor.updateRegion(selectedIndex, { polygon });

    if (this.#isAdding) {
      const spanBox = (point) =>
        convertBoxToPolygon(computeBoundingBox([snapPoint(startPoint), snapPoint(point)]));
      return this.#createDragHandler(spanBox, [], (polygon) => {
        this.#setAdding(false);
        editor.addRegion(polygon);
      });
    }
    if (!selectedRegion) return null;
    const { polygon } = selectedRegion;
    const handleIndices = selectHandleVertices(polygon);
    if (target.dataset.vertex !== undefined) {
      const vertexIndex = Number(target.dataset.vertex);
      const moveHandle = (point) =>
        moveKeyVertex(polygon, handleIndices, vertexIndex, snapPoint(point)).map(snapPoint);
      return this.#createDragHandler(moveHandle, handleIndices, updatePolygon);
    }
    if (Number(target.dataset.index) === selectedIndex) {
      const movePolygon = (point) =>
        polygon.map(([x, y]) =>
          snapPoint([x + point[0] - startPoint[0], y + point[1] - startPoint[1]]),
        );
      return this.#createDragHandler(movePolygon, handleIndices, updatePolygon);
    }
    return null;
  }

  /**
   * @param {(point: Point) => Polygon} computePolygon Gives the shape for a pointer position.
   * @param {number[]} handleIndices The vertices that have a handle during the drag.
   * @param {(polygon: Polygon) => void} commitPolygon Gets the final shape, unless it is too small.
   * @returns {DragHandler}
   */
  #createDragHandler(computePolygon, handleIndices, commitPolygon) {
    let polygon;
    return {
      onMove: (point) => {
        polygon = computePolygon(point);
        this.drawHandles(polygon, handleIndices);
      },
      onEnd: () => {
        const [left, top, right, bottom] = computeBoundingBox(polygon);
        if (Math.min(right - left, bottom - top) >= MIN_REGION_SIDE_IMAGE_PIXELS) {
          commitPolygon(polygon);
        } else {
          this.drawHandles();
        }
      },
    };
  }
}

/**
 * @param {Polygon} polygon
 * @returns {number[]} The indices of the vertices that have a handle: the corners and the bends.
 */
function selectHandleVertices(polygon) {
  const minArea = MIN_HANDLE_AREA_FRACTION * computeArea(polygon);
  return selectKeyVertices(polygon, MAX_HANDLE_COUNT, minArea);
}
