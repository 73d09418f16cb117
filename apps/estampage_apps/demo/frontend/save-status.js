/** @file The bar at the bottom of the window: the save state, and questions about lost work. */

const MAX_LISTED_NAMES = 3;

/** Shows whether the work is saved, the state of the connection, and conflicts to resolve. */
class SaveStatus {
  #notices = createElement("div");
  #indicator = createElement("small");
  node = createElement("div", { id: "save-status", "aria-live": "polite" });
  #viewer;
  /** The notices' text. They are rebuilt only when it changes, so a click is never interrupted. */
  #renderedText = "";

  /** @param {ResultViewer} viewer */
  constructor(viewer) {
    this.#viewer = viewer;
    this.#indicator.ariaLive = "off"; // it changes with each keystroke
    setChildren(this.node, this.#notices, this.#indicator);
  }

  /** Update the elements from the connection and the correction store. */
  render() {
    const { corrections } = this.#viewer;
    const { status } = connection;
    const { saveState } = corrections;
    const visitorKey = STORED_TOKEN ? "savedOnServer" : "savedUntilReload";
    const savedKey = status?.projectDirectory ? "savedInProject" : visitorKey;
    const text = translate(saveState === "saved" ? savedKey : `saveState-${saveState}`);
    this.node.dataset.state = saveState;
    this.#indicator.hidden = !status?.images.length;
    this.#indicator.textContent = text;
    this.#indicator.title = status?.projectDirectory ?? "";

    const notices = this.#createNotices().filter(Boolean);
    const noticeText = notices.map((notice) => notice.textContent).join();
    if (noticeText !== this.#renderedText) setChildren(this.#notices, notices);
    this.#renderedText = noticeText;
  }

  #createNotices() {
    const { saveError, conflictImageIds } = this.#viewer.corrections;
    const { status, isOnline, hasExpired, hasChangedOptions, uploader } = connection;
    if (!isOnline) return [this.#createNotice("offline", translate("connectionLost"))];
    const { fileNumber, fileCount } = uploader.progress ?? {};
    const hasOutdatedImages = hasChangedOptions && status?.outdatedCount && !status.totalCount;
    return [
      hasExpired && this.#createNotice("expired", translate("projectExpired")),
      saveError &&
        this.#createNotice(
          "save-error",
          saveError.isTranslated ? saveError.message : translateError(saveError.message),
        ),
      conflictImageIds.length > 0 && this.#createConflictNotice(conflictImageIds[0]),
      this.#createImportNotice(status?.images.filter((image) => image.hasPendingImport) ?? []),
      fileCount && this.#createNotice("uploading", translate("uploading", fileNumber, fileCount)),
      hasOutdatedImages &&
        this.#createNotice("outdated", translate("outdatedImages", status.outdatedCount), {
          applyToAll: () => connection.applyOptionsToAll(),
        }),
    ];
  }

  #createConflictNotice(imageId) {
    const viewer = this.#viewer;
    const { name } = connection.status.images.find((image) => image.id === imageId);
    const resolve = (keepsOwnVersion) =>
      viewer.corrections.resolveConflict(imageId, keepsOwnVersion).catch(() => {
        connection.refreshStatus(); // the question stays, and the poll reports the cause
      });
    return this.#createNotice("conflict", translate("conflict", name), {
      keepOwnVersion: () => resolve(true),
      loadOtherVersion: () => resolve(false),
    });
  }

  #createImportNotice(images) {
    if (images.length === 0) return null;
    const names = images.slice(0, MAX_LISTED_NAMES).map((image) => image.name);
    if (images.length > MAX_LISTED_NAMES) names.push(`+${images.length - MAX_LISTED_NAMES}`);
    const imageIds = images.map((image) => image.id);
    const resolve = async (shouldReplace) => {
      await this.#viewer.corrections.flush();
      await this.#viewer.sendRequest("ResolveImportsRequest", { imageIds, shouldReplace });
      connection.refreshStatus();
    };
    return this.#createNotice("import", translate("confirmImport", names.join(", ")), {
      keepCorrections: () => resolve(false),
      useUploadedResults: () => resolve(true),
    });
  }

  /** `actions` maps each button's translation key to its listener. */
  #createNotice(kind, text, actions = {}) {
    const buttons = Object.entries(actions).map(([key, run]) => createButton(translate(key), run));
    return createElement("div", { "data-notice": kind }, createElement("p", {}, text), buttons);
  }
}
