/** @file The link to the server: status polling, uploads and model runs. */

const ACTIVE_POLL_INTERVAL_MS = 200;
const IDLE_POLL_INTERVAL_MS = 1000;
const RUN_START_TIMEOUT_MS = 3000;
const STATUS_TIMEOUT_MS = 10_000;
const OPEN_IMAGE_KEY = `${STORAGE_PREFIX}openImage`;

/** Keeps the viewer in step with the server. It emits "change" when its public state changes. */
class Connection extends EventTarget {
  /** @type {?SessionStatus} The last status from the server. */
  status = null;
  isOnline = true;
  /** Whether the visitor's project has expired, and nothing has been added since. */
  hasExpired = false;
  /** Whether the user has changed an option since the page was loaded. */
  hasChangedOptions = false;
  /** @type {Region["level"]} The level for label files that do not state one. */
  level = props.level;
  uploader = new Uploader(this);

  #viewer = null;
  #entityTag = "";
  #openImageId = null;
  /** The images to which option changes apply. Others keep their results until the user asks. */
  #trackedImageIds = new Set();
  /** The last upload's images. The first of them to be listed gets the focus. */
  #uploadedImageIds = [];
  #focus = {
    uploadCount: 0,
    focusedImageId: accessStorage((storage) => storage.getItem(OPEN_IMAGE_KEY)),
  };
  #lastRunTime = -Infinity;
  #wakeUp = () => {};
  #isPollDue = false;

  /** @param {?string} imageId The open image, which runs process first and a reload reopens. */
  set openImageId(imageId) {
    this.#openImageId = imageId;
    if (imageId) accessStorage((storage) => storage.setItem(OPEN_IMAGE_KEY, imageId));
  }

  /**
   * Poll the status for as long as the page is open.
   * @param {ResultViewer} viewer
   */
  async startPolling(viewer) {
    this.#viewer = viewer;
    while (true) {
      this.#isPollDue = false;
      await this.#pollStatus().catch(reportError);
      if (this.#isPollDue) continue;
      const isRunExpected = performance.now() - this.#lastRunTime < RUN_START_TIMEOUT_MS;
      const isActive = this.isOnline && (isRunExpected || this.status?.totalCount > 0);
      await new Promise((resolve) => {
        this.#wakeUp = resolve;
        setTimeout(resolve, isActive ? ACTIVE_POLL_INTERVAL_MS : IDLE_POLL_INTERVAL_MS);
      });
    }
  }

  /** Poll at once. */
  refreshStatus() {
    this.#isPollDue = true;
    this.#wakeUp();
  }

  /** @returns {Promise<Event>} Resolves after the next successful poll. */
  waitUntilOnline() {
    return new Promise((resolve) => this.addEventListener("online", resolve, { once: true }));
  }

  /** @param {number} index An index into `props.examples`. */
  addExample(index) {
    return this.uploader.addExample(index);
  }

  /**
   * Process the images of a finished upload, and show its errors.
   * @param {string[]} imageIds
   */
  handleUpload(imageIds) {
    this.#uploadedImageIds = imageIds;
    this.#entityTag = ""; // the errors and the focus are applied even if the status is unchanged
    this.#startRun(imageIds);
    this.refreshStatus();
  }

  /** Apply the controls' new values to the open image and to those added since the page loaded. */
  handleOptionChange() {
    this.hasChangedOptions = true;
    this.#startRun([this.#openImageId]);
  }

  /** Apply the controls' values to every image of the project. */
  applyOptionsToAll() {
    this.#startRun(this.status.images.map((image) => image.id));
  }

  /** Select the project's newest reader, and apply it to the images that are not checked. */
  rereadUncheckedImages() {
    this.#trackedImageIds.clear();
    trigger("select_project_reader");
    const images = this.status.images.filter((image) => image.status !== "checked");
    this.#startRun(images.map((image) => image.id));
  }

  #startRun(newImageIds = []) {
    for (const imageId of newImageIds) if (imageId) this.#trackedImageIds.add(imageId);
    if (!this.isOnline) return; // the run starts after the reconnection
    const imageIds = [...this.#trackedImageIds].toSorted(
      (first, second) => (second === this.#openImageId) - (first === this.#openImageId),
    );
    this.#lastRunTime = performance.now();
    trigger("run", { token: SESSION_TOKEN, imageIds });
    this.#wakeUp();
  }

  async #pollStatus() {
    const needsResume = !this.isOnline || !this.status;
    const status = await this.#fetchStatus();
    const { corrections } = this.#viewer;
    if (status) this.#applyStatus(status);
    this.dispatchEvent(new Event("change"));
    if (!this.isOnline) return;
    if (needsResume && this.status.projectId) this.#startRun();
    this.dispatchEvent(new Event("online"));
    if (corrections.saveError) corrections.flush();
    const openImage = this.#viewer.imageSummary;
    if (openImage) corrections.refreshCorrection(openImage).catch(() => {}); // the next poll retries
  }

  /** Update `isOnline`, and return the status if it has changed. */
  async #fetchStatus() {
    try {
      const response = await callEndpoint("status", {
        headers: { "If-None-Match": this.isOnline ? this.#entityTag : "" },
        signal: AbortSignal.timeout(STATUS_TIMEOUT_MS),
      });
      const status = response.ok ? await response.json() : null;
      this.#entityTag = this.#isPollDue ? "" : response.headers.get("ETag");
      this.isOnline = true;
      return status;
    } catch {
      this.isOnline = false;
      return null;
    }
  }

  #applyStatus(status) {
    this.hasExpired = !status.projectId && (this.hasExpired || Boolean(this.status?.projectId));
    // Another project may have an image with the same ID and revision, so the open one is closed.
    if (this.status?.projectId && this.status.projectId !== status.projectId) {
      this.#viewer.applyStatus({ ...status, ...this.#focus, images: [] });
    }
    this.status = status;
    const listedIds = new Set(status.images.map((image) => image.id));
    const uploadedId = this.#uploadedImageIds.find((imageId) => listedIds.has(imageId));
    if (uploadedId) {
      this.#focus = { uploadCount: this.#focus.uploadCount + 1, focusedImageId: uploadedId };
      this.#uploadedImageIds = [];
    }
    const errors = [...new Set([...this.uploader.errors, ...status.errors])];
    this.#viewer.corrections.applyStatus(status);
    this.#viewer.applyStatus({ ...status, ...this.#focus, errors });
  }
}
