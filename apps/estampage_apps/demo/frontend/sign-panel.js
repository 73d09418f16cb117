/** @file The panel of the selected character: its suggested readings, and a search by its shape. */

const FIRST_HIEROGLYPH_CODE_POINT = 0x13000; // `props.gardiner_codes` starts there
const HIEROGLYPH_FONT_FAMILY = "Estampage Hieroglyphs"; // sign-panel.css has the same name

let isHieroglyphFontRequested = false;

/** Load the server's font, once. If it has none or the request fails, the browser falls back. */
async function loadHieroglyphFont() {
  if (isHieroglyphFontRequested) return;
  isHieroglyphFontRequested = true;
  const response = await postRequest({ type: "HieroglyphFontRequest" });
  if (!response.headers.has("File-Name")) return;
  const descriptors = { unicodeRange: "U+13000-1342F" };
  const content = await response.arrayBuffer();
  document.fonts.add(new FontFace(HIEROGLYPH_FONT_FAMILY, content, descriptors));
}

/**
 * @param {?string} text
 * @returns {string | undefined} The Gardiner code, if the text is one hieroglyph.
 */
function getGardinerCode(text) {
  if ([...(text ?? "")].length !== 1) return undefined;
  return props.gardiner_codes[text.codePointAt(0) - FIRST_HIEROGLYPH_CODE_POINT];
}

/**
 * Get the text to show beside a region's. The first hieroglyph starts the download of its font.
 * @param {Region} region
 * @returns {string} A character's Gardiner code or, if it has no text, its suggestions.
 */
function getSignCaption(region) {
  if (region.level !== "character") return "";
  const code = getGardinerCode(region.text);
  if (code) loadHieroglyphFont().catch(() => {});
  if (region.text !== UNREADABLE) return code ?? "";
  const suggestions = getAlternatives(region, 0);
  return suggestions.length > 0 ? translate("signSuggestionsCaption", suggestions.join(" ")) : "";
}

/**
 * @param {Region} region
 * @returns {[string, ?number][]} The readings to offer, with their probabilities. A Gardiner code
 *   that the user has typed offers its hieroglyph.
 */
function listSignSuggestions(region) {
  const typedCode = region.text?.trim().toUpperCase();
  const offset = props.gardiner_codes.findIndex((code) => code.toUpperCase() === typedCode);
  if (offset >= 0) return [[String.fromCodePoint(FIRST_HIEROGLYPH_CODE_POINT + offset), null]];
  if ([...(region.text ?? "")].length !== 1) return [];
  return (region.character_scores?.alternatives ?? []).map(([, ...suggestion]) => suggestion);
}

/** Shows the commands of the transcription view's selected line, if that is a character. */
class SignPanel {
  node = createElement("div", { id: "sign-panel", class: "row", role: "group", hidden: true });
  #view;

  /** @param {TranscriptionView} view */
  constructor(view) {
    this.#view = view;
  }

  /** Show the selected character. */
  render() {
    const { lineList, viewer } = this.#view;
    const region = lineList.selectedRow?.line?.region;
    this.node.hidden = region?.level !== "character";
    if (this.node.hidden) return;
    const suggestions = listSignSuggestions(region);
    this.node.ariaLabel = translate("signSuggestions");
    setChildren(
      this.node,
      suggestions.length > 0 && createElement("span", {}, this.node.ariaLabel),
      suggestions.map((suggestion) => this.#createSuggestion(...suggestion)),
      createButton(translate("findSign"), () => showSimilarSigns(viewer, region)),
    );
  }

  #createSuggestion(character, probability) {
    const { lineList } = this.#view;
    const details = [getGardinerCode(character), probability != null && formatPercent(probability)];
    const content = [
      createElement("b", {}, character),
      createElement("small", {}, details.filter(Boolean).join(" · ")),
    ];
    const applySuggestion = () => {
      lineList.setText(lineList.selectedIndex, character, null);
      lineList.selectLine(lineList.selectedIndex);
    };
    return createButton(content, applySuggestion, { class: "suggestion" });
  }
}

/**
 * Show the project's characters that look like a region of the open image, in a modal dialog.
 * @param {ResultViewer} viewer
 * @param {Region} region
 */
async function showSimilarSigns(viewer, region) {
  const summary = createElement("p", { role: "status" }, translate("findingSign"));
  const hitList = createElement("ol");
  const dialog = createElement(
    "dialog",
    { id: "similar-signs", "aria-label": translate("findSign"), onclose: () => dialog.remove() },
    createElement(
      "div",
      { class: "row" },
      summary,
      createButton(translate("closeSigns"), () => dialog.close()),
    ),
    hitList,
  );
  element.shadowRoot.append(dialog);
  dialog.showModal();
  await viewer.corrections.flush();
  const hits = await viewer.sendRequest("SimilarSignsRequest", { region });
  if (!hits) {
    dialog.close(); // the status panel shows the error
    return;
  }
  const snippetLoader = new LazyImageLoader(
    (batch) => viewer.sendRequest("SnippetsRequest", { hits: batch }),
    SNIPPET_BATCH_SIZE,
  );
  const createHitItem = (hit, index) => {
    const snippet = createElement("img", { alt: "" });
    const captions = [hit.image, getGardinerCode(hit.text), formatPercent(hit.score)];
    const openSign = () => {
      dialog.close();
      openHit(viewer, hit);
    };
    const caption = createElement("small", {}, captions.filter(Boolean).join(" · "));
    const item = createElement("li", {}, createButton([snippet, caption], openSign));
    snippetLoader.requestImage(item, String(index), hit, (url) => {
      snippet.src = url;
    });
    return item;
  };
  setChildren(summary, translate("similarSignCount", hits.length));
  setChildren(hitList, hits.map(createHitItem));
}
