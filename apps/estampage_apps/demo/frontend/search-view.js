/** @file The view that searches the text of all images. */

const SEARCH_DEBOUNCE_MS = 250;
const SNIPPET_BATCH_SIZE = 4; // each may need its image decoded
const MAX_QUERY_LENGTH = 200;

/**
 * @typedef {object} SearchHit As in `estampage.search`.
 * @property {string} key The image's ID.
 * @property {string} image The image's name.
 * @property {?string} accession
 * @property {number} score
 * @property {boolean} isExact
 * @property {string} text The matched text.
 * @property {string} before The start of its first line.
 * @property {string} after The end of its last line.
 * @property {number[]} regions
 * @property {Polygon[]} polygons
 */

/** Shows a query field and the ranked hits, each with its image snippet. */
class SearchView {
  #viewer;
  #snippetLoader;
  #debounceTimer;
  /** Identifies the last search, so that the response to an earlier one is ignored. */
  #searchNumber = 0;
  #queryInput = createElement("input", {
    type: "text",
    role: "searchbox",
    maxlength: MAX_QUERY_LENGTH,
    enterkeyhint: "search",
    oninput: (event) => event.isComposing || this.#scheduleSearch(),
    oncompositionend: () => this.#scheduleSearch(),
  });
  #exactCheckbox = createElement("input", { type: "checkbox", onchange: () => this.#search() });
  #exactLabel = createElement("span");
  #summary = createElement("p", { role: "status" });
  #hitList = createElement("ol", { id: "hits" });

  /** @param {ResultViewer} viewer */
  constructor(viewer) {
    this.#viewer = viewer;
    this.#snippetLoader = new LazyImageLoader(
      (hits) => viewer.sendRequest("SnippetsRequest", { hits }),
      SNIPPET_BATCH_SIZE,
    );
    const submitQuery = (event) => {
      event.preventDefault();
      this.#search();
    };
    const form = createElement(
      "form",
      { class: "row", role: "search", onsubmit: submitQuery },
      this.#queryInput,
      createElement("label", {}, this.#exactCheckbox, this.#exactLabel),
    );
    this.node = createElement("div", { id: "search" }, form, this.#summary, this.#hitList);
  }

  /** Update the labels, and repeat the search, since the text may have been corrected. */
  render() {
    this.#queryInput.placeholder = this.#queryInput.ariaLabel = translate("queryPrompt");
    setChildren(this.#exactLabel, translate("exactOnly"));
    if (isViewTabFocused(this.node)) this.#queryInput.focus();
    this.#search();
  }

  /** Repeat the snippet requests that have failed. */
  handleStatus() {
    this.#snippetLoader.loadNearbyImages();
  }

  #scheduleSearch() {
    clearTimeout(this.#debounceTimer);
    this.#debounceTimer = setTimeout(() => this.#search(), SEARCH_DEBOUNCE_MS);
  }

  async #search() {
    clearTimeout(this.#debounceTimer);
    const searchNumber = ++this.#searchNumber;
    const query = this.#queryInput.value.trim();
    if (!query) {
      this.#renderHits([], translate("searchHint"));
      return;
    }
    await this.#viewer.corrections.flush();
    const fields = { query, isExact: this.#exactCheckbox.checked };
    const response = await this.#viewer.sendRequest("SearchRequest", fields);
    if (searchNumber !== this.#searchNumber) return;
    const { hits = [], isTruncated } = response ?? {};
    const summaryKey = isTruncated ? "bestHitCount" : "hitCount";
    const summary =
      hits.length > 0 ? translate(summaryKey, hits.length) : translate("noHits", query);
    this.#renderHits(hits, response && summary);
  }

  #renderHits(hits, summary) {
    for (const item of this.#hitList.children) this.#snippetLoader.cancelRequest(item);
    setChildren(this.#summary, summary);
    setChildren(
      this.#hitList,
      hits.map((hit) => this.#createHitItem(hit)),
    );
  }

  #createHitItem(hit) {
    const snippet = createElement("img", { alt: "" });
    const match = hit.isExact
      ? translate("exactMatch")
      : translate("possibleMatch", formatPercent(hit.score));
    const source = [hit.image, hit.accession, translate("lineNumber", hit.regions[0] + 1), match];
    const content = [
      snippet,
      createElement("span", { class: "hit-text", dir: "auto" }, [
        hit.before,
        createElement("mark", {}, hit.text),
        hit.after,
      ]),
      createElement("small", {}, source.filter(Boolean).join(" · ")),
    ];
    const item = createElement(
      "li",
      {},
      createButton(content, () => openHit(this.#viewer, hit)),
    );
    const key = JSON.stringify([hit.key, hit.polygons]);
    this.#snippetLoader.requestImage(item, key, hit, (url) => {
      snippet.src = url;
    });
    return item;
  }
}

/**
 * Show a hit in the transcription view.
 * @param {ResultViewer} viewer
 * @param {SearchHit} hit
 */
async function openHit(viewer, hit) {
  await viewer.selectImage(hit.key);
  if (viewer.imageView?.id !== hit.key) return;
  viewer.showView("transcribe");
  const startIndex = [...hit.before].length;
  const stopIndex = startIndex + [...hit.text].length;
  viewer.getView("transcribe").focusText(hit.regions[0], startIndex, stopIndex);
}

registerView("search", (viewer) => new SearchView(viewer));
