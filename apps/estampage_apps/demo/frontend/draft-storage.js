/** @file The copies of corrections in `localStorage`, which outlast the tab. */

const DRAFT_KEY_PREFIX = `${STORAGE_PREFIX}draft:`;

/**
 * @typedef {object} Draft
 * @property {string} projectId
 * @property {string} imageId
 * @property {Correction} correction The latest content.
 * @property {number} revision The server's revision on which the content is based.
 * @property {?Correction} sentCorrection Content that was sent without an answer.
 * @property {boolean} isSaved Whether the server has `correction`.
 */

/** Stores each tab's unsaved drafts under separate keys, and one saved draft per image. */
class DraftStorage {
  #tabId = generateToken();

  /** @returns {Array<[string, Draft]>} The keys and drafts of all tabs, unsaved drafts first. */
  listDrafts() {
    const drafts = accessStorage((storage) =>
      Object.entries(storage)
        .filter(([key]) => key.startsWith(DRAFT_KEY_PREFIX))
        .map(([key, json]) => [key, JSON.parse(json)]),
    );
    return (drafts ?? []).toSorted(([, first], [, second]) => first.isSaved - second.isSaved);
  }

  /**
   * Store a draft. If the storage is full, an unsaved draft evicts the saved ones.
   * @param {Draft} draft
   * @returns {boolean} Whether it was stored.
   */
  writeDraft(draft) {
    const tryWrite = () =>
      accessStorage((storage) => {
        storage.setItem(this.#getKey(draft), JSON.stringify(draft));
        return true;
      }) ?? false;
    if (tryWrite()) return true;
    this.deleteDraft(draft); // the previous version must not be restored later
    if (draft.isSaved) return false;
    for (const [key, { isSaved }] of this.listDrafts()) {
      if (isSaved) this.deleteKey(key);
    }
    return tryWrite();
  }

  /** @param {Pick<Draft, "projectId" | "imageId" | "isSaved">} draft */
  deleteDraft(draft) {
    this.deleteKey(this.#getKey(draft));
  }

  /** @param {string} key From `listDrafts`. */
  deleteKey(key) {
    accessStorage((storage) => storage.removeItem(key));
  }

  #getKey({ projectId, imageId, isSaved }) {
    return `${DRAFT_KEY_PREFIX}${imageId}:${isSaved ? "saved" : `${projectId}:${this.#tabId}`}`;
  }
}
