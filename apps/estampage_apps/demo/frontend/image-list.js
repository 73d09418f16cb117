/** @file The list of images above the panes. */

const MAX_LISTED_IMAGE_COUNT = 60;

/** Shows a button for each of the least confident images. The collection view has all images. */
class ImageList {
  node = createElement("div", { id: "image-list" });
  #viewer;

  /** @param {ResultViewer} viewer */
  constructor(viewer) {
    this.#viewer = viewer;
  }

  /** Rebuild the buttons from the viewer's status. */
  render() {
    const viewer = this.#viewer;
    const { images } = viewer.status;
    const listedImages = images
      .toSorted((first, second) => first.modelConfidence - second.modelConfidence)
      .slice(0, MAX_LISTED_IMAGE_COUNT);
    setChildren(
      this.node,
      images.length > 1 && [
        createElement("b", {}, translate("imageListTitle")),
        listedImages.map((image) => this.#createImageButton(image)),
      ],
      images.length > listedImages.length &&
        createButton(translate("showAllImages", images.length), () =>
          viewer.showView("collection"),
        ),
    );
  }

  #createImageButton(image) {
    const viewer = this.#viewer;
    const hitCount = viewer.countHits(image);
    const content = [
      image.status === "checked" && "✓ ",
      image.name,
      createElement("small", {}, formatPercent(image.modelConfidence)),
      hitCount > 0 && createElement("mark", {}, String(hitCount)),
    ];
    return createButton(content, () => viewer.selectImage(image.id), {
      "aria-pressed": String(image.id === viewer.imageView?.id),
    });
  }
}
