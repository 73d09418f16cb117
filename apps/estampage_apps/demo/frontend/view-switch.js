/** @file The registry of the views, and the tabs that switch between them. */

const VIEW_NAMES = ["compare", "transcribe", "collection", "search"]; // in display order
/** @type {Map<string, (viewer: ResultViewer) => View>} */
const viewFactories = new Map();

/**
 * @typedef {object} View
 * @property {Element} node
 * @property {() => void} render Called when the view is shown and, while it is shown, when the open
 *   image, its revision or the language changes.
 * @property {() => void} [handleStatus] Called after each status while the view is shown.
 * @property {(event: KeyboardEvent) => boolean} [handleKeyDown] Returns whether it handled the key.
 */

/**
 * Add a view to the result viewer. Call this at the top level of a script.
 * @param {string} name One of `VIEW_NAMES`.
 * @param {(viewer: ResultViewer) => View} createView
 */
function registerView(name, createView) {
  viewFactories.set(name, createView);
}

/** Shows a tab per view, and the active view below them. */
class ViewSwitch {
  activeName = VIEW_NAMES[0];
  #viewer;
  /** @type {Map<string, View>} */
  #views = new Map();
  #tabList = createElement("div", { id: "view-tabs", role: "tablist" });
  panel = createElement("div", { id: "view", role: "tabpanel" });
  /** @type {Map<string, HTMLButtonElement>} */
  #tabs = new Map();

  /** @param {ResultViewer} viewer */
  constructor(viewer) {
    this.#viewer = viewer;
    for (const name of VIEW_NAMES.filter((name) => viewFactories.has(name))) {
      const tab = createButton("", () => this.showView(name), { role: "tab" });
      this.#tabs.set(name, tab);
    }
    setChildren(this.#tabList, [...this.#tabs.values()]);
  }

  /** @returns {Element} */
  get tabList() {
    return this.#tabList;
  }

  /** @returns {View} */
  get activeView() {
    return this.getView(this.activeName);
  }

  /**
   * Get a view, which is created on first use.
   * @param {string} name
   * @returns {View}
   */
  getView(name) {
    if (!this.#views.has(name)) this.#views.set(name, viewFactories.get(name)(this.#viewer));
    return this.#views.get(name);
  }

  /**
   * Make a view the active one, and scroll the controls above the tabs out of the window.
   * @param {string} name
   */
  showView(name) {
    this.activeName = name;
    this.panel.className = "full-height";
    this.#tabList.scrollIntoView({ block: "start" });
    this.render();
  }

  /** Update the tabs and render the active view. Its node stays attached, and keeps the focus. */
  render() {
    for (const [name, tab] of this.#tabs) {
      setChildren(tab, translate(`view-${name}`));
      tab.setAttribute("aria-selected", name === this.activeName);
    }
    const view = this.activeView;
    if (view.node.parentNode !== this.panel) setChildren(this.panel, view.node);
    view.render();
  }
}
