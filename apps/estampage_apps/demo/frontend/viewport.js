/** @file The zoom and pan state. */

const MIN_VISIBLE_IMAGE_PIXELS = 60; // along the image's longer side, at the maximum zoom
const DETAIL_DEBOUNCE_MS = 200;

/** The visible part of an image. All canvases of the image use one viewport and move together. */
class Viewport {
  /** @type {ImageCanvas[]} */
  canvases = [];
  /** The SVG attributes of a full-resolution patch that is drawn over the preview, or null. */
  detailPatch = null;
  #fetchDetail;
  #detailTimer;

  /**
   * @param {[number, number]} imageSize (width, height) in pixels.
   * @param {?(box: Box) => Promise<string | undefined>} fetchDetail Gets a part of the original as
   *   a data URL. Null if the preview is not to be refined.
   */
  constructor(imageSize, fetchDetail) {
    this.imageSize = imageSize;
    this.#fetchDetail = fetchDetail;
    this.zoomToFit();
  }

  get isZoomed() {
    return this.zoom > 1;
  }

  /** Show the whole image. */
  zoomToFit() {
    const [width, height] = this.imageSize;
    this.setView([width / 2, height / 2], 1);
  }

  /**
   * Set the center and the zoom. Both are clamped, so the view stays inside the image.
   * @param {Point} center
   * @param {number} zoom 1 shows the whole image.
   */
  setView(center, zoom) {
    this.zoom = clamp(zoom, 1, Math.max(...this.imageSize) / MIN_VISIBLE_IMAGE_PIXELS);
    this.center = center.map((coordinate, axis) => {
      const halfExtent = this.imageSize[axis] / this.zoom / 2;
      return clamp(coordinate, halfExtent, this.imageSize[axis] - halfExtent);
    });
    this.#updateCanvases();
    clearTimeout(this.#detailTimer);
    if (this.isZoomed && this.#fetchDetail) {
      this.#detailTimer = setTimeout(() => this.#loadDetailPatch(), DETAIL_DEBOUNCE_MS);
    }
  }

  /**
   * Multiply the zoom.
   * @param {number} factor
   * @param {Point} [anchor] The point that keeps its position on the screen.
   */
  zoomBy(factor, anchor = this.center) {
    const center = anchor.map(
      (coordinate, axis) => coordinate + (this.center[axis] - coordinate) / factor,
    );
    this.setView(center, this.zoom * factor);
  }

  /**
   * Center the view on a polygon, unless its bounding box is already partly visible.
   * @param {Polygon} polygon
   */
  panIntoView(polygon) {
    const [left, top, right, bottom] = computeBoundingBox(polygon);
    const [viewLeft, viewTop, viewRight, viewBottom] = this.canvases[0].getVisibleBox();
    if (right > viewLeft && bottom > viewTop && left < viewRight && top < viewBottom) return;
    this.setView([(left + right) / 2, (top + bottom) / 2], this.zoom);
  }

  async #loadDetailPatch() {
    const box = this.canvases[0]?.getVisibleBox();
    if (!box) return;
    const href = await this.#fetchDetail(box);
    if (!href) return;
    const [left, top, right, bottom] = box;
    this.detailPatch = { href, x: left, y: top, width: right - left, height: bottom - top };
    this.#updateCanvases();
  }

  #updateCanvases() {
    for (const canvas of this.canvases) canvas.applyViewport();
  }
}
