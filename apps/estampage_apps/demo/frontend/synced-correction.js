/** @file One image's correction, and the protocol that saves it. */

const SAVE_TIMEOUT_MS = 15_000;

/**
 * Saves with optimistic locking, one request at a time. A request that got no answer is repeated
 * unchanged before any newer content, so the server can tell it from another tab's edit.
 */
class SyncedCorrection {
  /** @type {Correction[]} */
  undoStack = [];
  /** @type {Correction[]} */
  redoStack = [];
  /** @type {?number} The server's revision, if another tab or an import has changed the image. */
  conflictRevision = null;
  /** @type {?Error} The reason why the last save failed. */
  error = null;
  #isOverwrite = false;
  #pendingSave = null;
  #onChange;

  /**
   * @param {Draft} draft The initial state, which is updated in place.
   * @param {(synced: SyncedCorrection) => void} onChange Called after each change of state.
   */
  constructor(draft, onChange) {
    this.draft = draft;
    this.#onChange = onChange;
  }

  /**
   * Replace the content, and start to save it.
   * @param {Correction} correction
   */
  setCorrection(correction) {
    Object.assign(this.draft, { correction, isSaved: false });
    this.#onChange(this);
    this.save();
  }

  /** Resolve the conflict by replacing the server's version, which the project archives. */
  overwriteConflict() {
    this.draft.revision = this.conflictRevision;
    this.conflictRevision = null;
    this.#isOverwrite = true;
    this.setCorrection(this.draft.correction);
  }

  /** @returns {Promise<void>} Resolves when the content is saved, or the save has failed. */
  save() {
    if (this.draft.isSaved || this.conflictRevision !== null) return Promise.resolve();
    this.#pendingSave ??= this.#sendChanges();
    return this.#pendingSave;
  }

  async #sendChanges() {
    const { draft } = this;
    do {
      draft.sentCorrection ??= draft.correction;
      this.#onChange(this);
      try {
        this.#applyResponse(await this.#sendCorrection());
        this.error = null;
      } catch (error) {
        const isUnanswered = error instanceof ConnectionError;
        if (!isUnanswered) draft.sentCorrection = null;
        this.error = error;
      }
    } while (!draft.isSaved && !this.error && this.conflictRevision === null);
    this.#pendingSave = null;
    this.#onChange(this);
  }

  async #sendCorrection() {
    const { projectId, imageId, revision, sentCorrection } = this.draft;
    const request = {
      type: "SaveCorrectionRequest",
      projectId,
      imageId,
      expectedRevision: revision,
      correction: sentCorrection,
      isOverwrite: this.#isOverwrite,
    };
    const response = await postRequest(request, AbortSignal.timeout(SAVE_TIMEOUT_MS));
    return response.json().catch(() => Promise.reject(new ConnectionError()));
  }

  #applyResponse({ isSaved, revision, status }) {
    const { draft } = this;
    if (!isSaved) {
      this.conflictRevision = revision;
    } else {
      this.#isOverwrite = false;
      draft.revision = revision;
      draft.isSaved = draft.sentCorrection === draft.correction;
      if (draft.isSaved) draft.correction = { ...draft.correction, status };
    }
    draft.sentCorrection = null;
  }
}
