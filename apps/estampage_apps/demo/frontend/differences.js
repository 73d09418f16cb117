/** @file The matches between the panes' regions, which the server computes. */

/**
 * @typedef {object} RegionMatch How another pane's regions compare with one region.
 * @property {number[]} indices The indices of that pane's regions on the same text.
 * @property {"agreed" | "missed" | "misread"} verdict
 * @property {string[]} textSegments That pane's text, if it differs. Odd segments are the changes.
 */

/** Requests and caches the comparison of the panes' visible regions. */
class Differences {
  #viewer;
  /** @type {Region[][]} Each pane's visible regions in the last request. */
  #requestedRegionLists = [];
  #pendingRequest = null;
  /** @type {?{panes: Pane[], visibleIndices: number[][], matches: RegionMatch[][][]}} */
  #comparison = null;

  /** @param {ResultViewer} viewer */
  constructor(viewer) {
    this.#viewer = viewer;
  }

  /**
   * Compare the panes' visible regions. If those have not changed, no request is sent.
   * @param {Pane[]} panes
   * @returns {Promise<boolean>} Whether `getMatch` now describes these regions.
   */
  async comparePanes(panes) {
    if (panes.length < 2) return false;
    const visibleIndices = panes.map((pane) => pane.visibleIndices);
    const regionLists = panes.map((pane) => pane.visibleRegions);
    if (!this.#isRequested(regionLists)) {
      this.#requestedRegionLists = regionLists;
      this.#pendingRequest = this.#viewer.sendRequest("CompareRequest", { regionLists });
    }
    const request = this.#pendingRequest;
    const matches = await request;
    if (request !== this.#pendingRequest) return false;
    if (!matches) this.#requestedRegionLists = [];
    this.#comparison = matches ? { panes, visibleIndices, matches } : null;
    return Boolean(matches);
  }

  /**
   * Get another pane's match for a region, from the last comparison.
   * @param {Pane} pane
   * @param {number} regionIndex An index into `pane.regions`.
   * @param {Pane} otherPane
   * @returns {?RegionMatch} With indices into `otherPane.regions`, or null if it is not known.
   */
  getMatch(pane, regionIndex, otherPane) {
    if (!this.#comparison) return null;
    const { panes, visibleIndices, matches } = this.#comparison;
    const [paneIndex, otherPaneIndex] = [panes.indexOf(pane), panes.indexOf(otherPane)];
    const position = visibleIndices[paneIndex]?.indexOf(regionIndex);
    const match = matches[paneIndex]?.[otherPaneIndex]?.[position];
    if (!match) return null;
    const indices = match.indices.map((index) => visibleIndices[otherPaneIndex][index]);
    return { ...match, indices };
  }

  /** Regions are immutable, so they are compared by identity. */
  #isRequested(regionLists) {
    const isSameList = (regions, listIndex) => {
      const requestedRegions = this.#requestedRegionLists[listIndex];
      return (
        regions.length === requestedRegions.length &&
        regions.every((region, index) => region === requestedRegions[index])
      );
    };
    return (
      regionLists.length === this.#requestedRegionLists.length && regionLists.every(isSameList)
    );
  }
}
