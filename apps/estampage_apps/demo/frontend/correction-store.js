/** @file The user's corrections, their undo history and their save state. */

const MAX_UNDO_STEPS = 100;

/**
 * The corrections of the images that this tab has opened. Each edit is written to `localStorage`
 * and then sent to the server.
 *
 * Events: "change" after any change of content, and "replace" too if it came from outside this tab,
 * both with `detail.imageId`; "statechange" when `saveState` or `saveError` may have changed.
 */
class CorrectionStore extends EventTarget {
  /** @type {Map<string, SyncedCorrection>} By image ID. */
  #entries = new Map();
  #draftStorage = new DraftStorage();
  /** @type {Array<[string, Draft]>} Stored drafts that wait for their image to be listed. */
  #storedDrafts = [];
  #projectId = null;
  /** A visitor's project expires, so the browser keeps the saved corrections too. */
  #isVisitor = false;
  #lastUndoGroup = null;

  /** @returns {"saved" | "saving" | "unsaved" | "conflict"} */
  get saveState() {
    if (this.conflictImageIds.length > 0) return "conflict";
    if (this.saveError) return "unsaved";
    return this.#entries.values().every(({ draft }) => draft.isSaved) ? "saved" : "saving";
  }

  /** @returns {?Error} The reason why a correction is unsaved. */
  get saveError() {
    return this.#entries.values().find(({ error }) => error)?.error ?? null;
  }

  /** @returns {string[]} The images whose edits conflict with the server's version. */
  get conflictImageIds() {
    return [...this.#entries.keys()].filter(
      (id) => this.#entries.get(id).conflictRevision !== null,
    );
  }

  /**
   * @param {string} imageId
   * @returns {Correction} Empty until the image has been opened. It must not be mutated.
   */
  getCorrection(imageId) {
    return this.#entries.get(imageId)?.draft.correction ?? {};
  }

  /**
   * Adopt the server's version, unless this tab has unsaved edits or a revision at least as new.
   * @param {StoredCorrection & {id: string}} stored
   */
  loadCorrection({ id, correction, correctionRevision }) {
    const draft = this.#entries.get(id)?.draft;
    if (draft && (!draft.isSaved || draft.revision >= correctionRevision)) return;
    // The history is dropped, because an undo would overwrite another tab's edit.
    this.#addEntry({ imageId: id, correction, revision: correctionRevision, isSaved: true });
    if (draft) this.#announceReplacement(id);
  }

  /**
   * Change an image's correction, as an undoable step.
   * @param {string} imageId An image that has been opened.
   * @param {Correction} fields The fields to replace. Without `status`, the server derives it.
   * @param {?object} [undoGroup] Consecutive changes with the same non-null value, such as the
   *   keystrokes in one input element, are undone together.
   */
  updateCorrection(imageId, fields, undoGroup = null) {
    const entry = this.#entries.get(imageId);
    const { correction } = entry.draft;
    if (undoGroup === null || undoGroup !== this.#lastUndoGroup) entry.undoStack.push(correction);
    if (entry.undoStack.length > MAX_UNDO_STEPS) entry.undoStack.shift();
    entry.redoStack = [];
    this.#lastUndoGroup = undoGroup;
    const status = "regions" in fields || "accepted" in fields ? null : correction.status;
    this.#setCorrection(entry, { ...correction, status, ...fields });
  }

  /**
   * Change an image's correction with no undo step, for text that a reader supplies.
   * @param {string} imageId
   * @param {Correction} fields
   */
  amendCorrection(imageId, fields) {
    this.#setCorrection(this.#entries.get(imageId), { ...this.getCorrection(imageId), ...fields });
  }

  /** @param {string} imageId */
  canUndo(imageId) {
    return this.#entries.get(imageId)?.undoStack.length > 0;
  }

  /** @param {string} imageId */
  canRedo(imageId) {
    return this.#entries.get(imageId)?.redoStack.length > 0;
  }

  /** @param {string} imageId */
  undoChange(imageId) {
    if (this.canUndo(imageId)) this.#moveInHistory(imageId, "undoStack", "redoStack");
  }

  /** @param {string} imageId */
  redoChange(imageId) {
    if (this.canRedo(imageId)) this.#moveInHistory(imageId, "redoStack", "undoStack");
  }

  /** @returns {Promise<boolean>} Whether all edits are saved, after an attempt to send them. */
  async flush() {
    await Promise.all(this.#entries.values().map((entry) => entry.save()));
    return this.saveState === "saved";
  }

  /**
   * Resolve a conflict. The other version stays in the project's archive or in the undo history.
   * @param {string} imageId
   * @param {boolean} keepsOwnVersion Whether this tab's version replaces the server's.
   */
  async resolveConflict(imageId, keepsOwnVersion) {
    const entry = this.#entries.get(imageId);
    if (keepsOwnVersion) return entry.overwriteConflict();
    const { correction, correctionRevision } = await this.#fetchCorrection(imageId);
    this.#draftStorage.deleteDraft(entry.draft);
    const draft = { imageId, correction, revision: correctionRevision, isSaved: true };
    this.#addEntry(draft).undoStack.push(entry.draft.correction);
    this.#announceReplacement(imageId);
  }

  /**
   * Follow a new status: switch the project, restore drafts, and forget the removed images.
   * @param {SessionStatus} status
   */
  applyStatus({ projectId, projectDirectory, images }) {
    if (projectId !== this.#projectId) {
      this.#projectId = projectId;
      this.#isVisitor = projectDirectory === null;
      this.#entries.clear(); // unsaved edits remain in the draft storage
      this.#storedDrafts = this.#draftStorage.listDrafts();
    }
    const imageIds = new Set(images.map((image) => image.id));
    for (const [imageId, { draft }] of this.#entries) {
      if (imageIds.has(imageId)) continue;
      this.#entries.delete(imageId);
      this.#draftStorage.deleteDraft({ ...draft, isSaved: true });
    }
    const listedDrafts = this.#storedDrafts.filter(([, draft]) => imageIds.has(draft.imageId));
    this.#storedDrafts = this.#storedDrafts.filter(([, draft]) => !imageIds.has(draft.imageId));
    for (const [key, draft] of listedDrafts) this.#restoreDraft(key, draft);
    this.dispatchEvent(new Event("statechange"));
  }

  /**
   * Fetch an opened image's correction if another tab or an import has changed it.
   * @param {ImageSummary} image
   */
  async refreshCorrection({ id, correctionRevision }) {
    const draft = this.#entries.get(id)?.draft;
    if (!draft?.isSaved || draft.revision >= correctionRevision) return;
    this.loadCorrection({ id, ...(await this.#fetchCorrection(id)) });
  }

  async #fetchCorrection(imageId) {
    return (await postRequest({ type: "CorrectionRequest", imageId })).json();
  }

  /** Save a draft of a closed tab, or a visitor's draft from an expired project. */
  #restoreDraft(key, draft) {
    const isSameProject = draft.projectId === this.#projectId;
    const isNeeded = isSameProject ? !draft.isSaved : this.#isVisitor;
    if (!isNeeded || this.#entries.has(draft.imageId)) return;
    const base = isSameProject ? {} : { revision: 0, sentCorrection: null };
    const entry = this.#addEntry({ ...draft, ...base, isSaved: false });
    this.#draftStorage.deleteKey(key);
    entry.save();
  }

  #addEntry(fields) {
    const draft = { sentCorrection: null, ...fields, projectId: this.#projectId };
    const entry = new SyncedCorrection(draft, () => {
      if (draft.isSaved) this.#draftStorage.deleteDraft({ ...draft, isSaved: false });
      if (!draft.isSaved || this.#isVisitor) this.#draftStorage.writeDraft(draft);
      this.dispatchEvent(new Event("statechange"));
    });
    this.#entries.set(draft.imageId, entry);
    this.#lastUndoGroup = null;
    return entry;
  }

  #moveInHistory(imageId, sourceStack, targetStack) {
    const entry = this.#entries.get(imageId);
    this.#lastUndoGroup = null;
    entry[targetStack].push(entry.draft.correction);
    this.#setCorrection(entry, entry[sourceStack].pop());
  }

  #setCorrection(entry, correction) {
    entry.setCorrection(correction);
    this.dispatchEvent(new CustomEvent("change", { detail: { imageId: entry.draft.imageId } }));
  }

  #announceReplacement(imageId) {
    for (const type of ["change", "replace", "statechange"]) {
      this.dispatchEvent(new CustomEvent(type, { detail: { imageId } }));
    }
  }
}
