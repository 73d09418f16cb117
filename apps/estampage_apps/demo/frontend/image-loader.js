/** @file Lazy loading of images that have no URL of their own. */

const PRELOAD_MARGIN = "800px"; // around the window
const MAX_CACHED_IMAGE_COUNT = 1500;

/**
 * Requests the images of the nodes that are in or near the window, one batch at a time. A node that
 * is scrolled past before its batch starts costs no request.
 * @template Item What identifies an image to the server.
 */
class LazyImageLoader {
  #fetchUrls;
  #batchSize;
  #isLoading = false;
  /** @type {Map<string, ?string>} Data URLs by key, oldest first. */
  #cachedUrls = new Map();
  /** @type {Map<Element, {key: string, item: Item, onLoad: (url: string) => void}>} */
  #pendingImages = new Map();
  /** @type {Set<Element>} */
  #nearbyNodes = new Set();
  #observer = new IntersectionObserver((entries) => this.#handleIntersections(entries), {
    root: document, // without it, the margin is ignored in a cross-origin frame
    rootMargin: PRELOAD_MARGIN,
  });

  /**
   * @param {(items: Item[]) => Promise<?(?string)[]>} fetchUrls Gets a data URL per item, or null
   *   for one that has no image. It resolves to undefined if the request fails.
   * @param {number} batchSize The maximum number of items per request.
   */
  constructor(fetchUrls, batchSize) {
    this.#fetchUrls = fetchUrls;
    this.#batchSize = batchSize;
  }

  /**
   * Load an image once `node` is near the window. This replaces the node's previous request.
   * @param {Element} node
   * @param {string} key Equal for equal images.
   * @param {Item} item
   * @param {(url: string) => void} onLoad Called at once if the image is cached.
   */
  requestImage(node, key, item, onLoad) {
    this.cancelRequest(node);
    if (!this.#cachedUrls.has(key)) {
      this.#pendingImages.set(node, { key, item, onLoad });
      this.#observer.observe(node);
    } else if (this.#cachedUrls.get(key)) {
      onLoad(this.#cachedUrls.get(key));
    }
  }

  /** @param {Element} node */
  cancelRequest(node) {
    this.#observer.unobserve(node);
    this.#pendingImages.delete(node);
    this.#nearbyNodes.delete(node);
  }

  /** Request the nearby images that are still missing, those in the window first. */
  async loadNearbyImages() {
    if (this.#isLoading || this.#nearbyNodes.size === 0) return;
    const getDistance = (node) => Math.abs(node.getBoundingClientRect().top - innerHeight / 3);
    const nodes = [...this.#nearbyNodes]
      .sort((first, second) => getDistance(first) - getDistance(second))
      .slice(0, this.#batchSize);
    const requests = nodes.map((node) => this.#pendingImages.get(node));
    this.#isLoading = true;
    const urls = await this.#fetchUrls(requests.map((request) => request.item));
    this.#isLoading = false;
    if (!urls) return; // the next call repeats the request

    for (const [index, { key }] of requests.entries()) this.#cachedUrls.set(key, urls[index]);
    for (const node of [...this.#nearbyNodes]) {
      const { key, item, onLoad } = this.#pendingImages.get(node);
      if (this.#cachedUrls.has(key)) this.requestImage(node, key, item, onLoad);
    }
    const excessCount = Math.max(0, this.#cachedUrls.size - MAX_CACHED_IMAGE_COUNT);
    for (const key of this.#cachedUrls.keys().take(excessCount)) this.#cachedUrls.delete(key);
    this.loadNearbyImages();
  }

  #handleIntersections(entries) {
    for (const { target, isIntersecting } of entries) {
      if (isIntersecting && this.#pendingImages.has(target)) this.#nearbyNodes.add(target);
      else this.#nearbyNodes.delete(target);
    }
    this.loadNearbyImages();
  }
}
