/** @file The cards of the collection view. */

const THUMBNAIL_BATCH_SIZE = 16;
const CARD_ROW_SCREEN_PIXELS = 240; // a card's height and the gap, in collection-view.css
const OVERSCAN_ROW_COUNT = 2; // above and below the window

/** A virtualized grid: only the images in or near the window have a card. */
class ImageGrid {
  node = createElement("div", { id: "image-cards" });
  #viewer;
  #thumbnailLoader;
  /** @type {ImageSummary[]} */
  #images = [];
  /** @type {Map<string, ImageCard>} By image ID. */
  #cards = new Map();

  /** @param {ResultViewer} viewer */
  constructor(viewer) {
    this.#viewer = viewer;
    this.#thumbnailLoader = new LazyImageLoader(
      (imageIds) => viewer.sendRequest("ThumbnailsRequest", { imageIds }),
      THUMBNAIL_BATCH_SIZE,
    );
    for (const type of ["scroll", "resize"]) addEventListener(type, () => this.#renderCards());
  }

  /** @param {ImageSummary[]} images In display order. */
  render(images) {
    this.#images = images;
    this.#renderCards();
    this.#thumbnailLoader.loadNearbyImages();
  }

  /**
   * Scroll to an image's card and focus it, if the grid has that image.
   * @param {string} imageId
   */
  focusCard(imageId) {
    const index = this.#images.findIndex((image) => image.id === imageId);
    if (index < 0) return;
    const rowCount = Math.floor(index / this.#columnCount) + 1;
    const cardBottom = this.node.getBoundingClientRect().top + rowCount * CARD_ROW_SCREEN_PIXELS;
    if (cardBottom > innerHeight) scrollBy(0, cardBottom - innerHeight / 2);
    this.#renderCards();
    this.#cards.get(imageId)?.node.focus();
  }

  get #columnCount() {
    return getComputedStyle(this.node).gridTemplateColumns.split(" ").length;
  }

  #renderCards() {
    if (!this.node.isConnected) return;
    const columnCount = this.#columnCount;
    const rowCount = Math.ceil(this.#images.length / columnCount);
    const { top } = this.node.getBoundingClientRect();
    const getRowIndex = (clientY, offset) =>
      clamp(Math.floor((clientY - top) / CARD_ROW_SCREEN_PIXELS) + offset, 0, rowCount);
    const startRow = getRowIndex(0, -OVERSCAN_ROW_COUNT);
    const stopRow = getRowIndex(innerHeight, OVERSCAN_ROW_COUNT + 1);
    this.node.style.height = `${rowCount * CARD_ROW_SCREEN_PIXELS}px`;
    this.node.style.paddingTop = `${startRow * CARD_ROW_SCREEN_PIXELS}px`;

    const images = this.#images.slice(startRow * columnCount, stopRow * columnCount);
    const previousCards = this.#cards;
    this.#cards = new Map(
      images.map(({ id }) => [id, previousCards.get(id) ?? this.#createCard(id)]),
    );
    for (const [imageId, { node }] of previousCards) {
      if (this.#cards.has(imageId)) continue;
      this.#thumbnailLoader.cancelRequest(node);
      node.remove();
    }
    // Only the cards that move are detached, so the others keep the focus.
    let nextNode = this.node.firstElementChild;
    for (const image of images) {
      const card = this.#cards.get(image.id);
      card.render(image, this.#viewer.countHits(image), image.id === this.#viewer.imageView?.id);
      if (card.node === nextNode) nextNode = nextNode.nextElementSibling;
      else this.node.insertBefore(card.node, nextNode);
    }
  }

  #createCard(imageId) {
    const card = new ImageCard(async () => {
      await this.#viewer.selectImage(imageId);
      this.#viewer.showView("transcribe");
    });
    this.#thumbnailLoader.requestImage(card.node, imageId, imageId, (url) => {
      card.thumbnail.src = url;
    });
    return card;
  }
}

/** A button with an image's thumbnail, name, status and confidence. */
class ImageCard {
  thumbnail = createElement("img", { alt: "" });
  #caption = createElement("span", { class: "caption" });
  #renderedState = null;

  /** @param {() => void} onOpen */
  constructor(onOpen) {
    this.node = createButton([this.thumbnail, this.#caption], onOpen, { class: "image-card" });
  }

  /**
   * @param {ImageSummary} image
   * @param {number} hitCount The number of keyword hits.
   * @param {boolean} isOpen
   */
  render({ name, accession, status, confidence, acceptedCount, regionCount }, hitCount, isOpen) {
    const confidenceText = confidence == null ? translate("unread") : formatPercent(confidence);
    const progress = acceptedCount / (regionCount || 1);
    const statusText = translate(`status-${status}`);
    const state = [name, accession, statusText, confidenceText, progress, hitCount, isOpen].join();
    if (state === this.#renderedState) return;
    this.#renderedState = state;
    this.node.ariaCurrent = isOpen || null;
    this.node.title = [name, accession].filter(Boolean).join("\n");
    this.node.style.setProperty("--progress", progress);
    setChildren(
      this.#caption,
      createElement("span", { class: "name" }, createElement("b", {}, name), " ", accession),
      createStatusBadge(status),
      hitCount > 0 && createElement("mark", {}, String(hitCount)),
      createElement("span", { class: "confidence" }, confidenceText),
    );
  }
}
