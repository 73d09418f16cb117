/** @file Uploads. Each file has its own request, so that a refused file affects no other. */

const MAX_UPLOAD_ATTEMPTS = 3;

/** Sends batches of files in order. After a lost connection it resumes with the same file. */
class Uploader {
  /** @type {string[]} The English messages of the last batch. */
  errors = [];
  /** @type {?{fileNumber: number, fileCount: number}} */
  progress = null;
  #connection;
  #lastBatch = Promise.resolve();

  /** @param {Connection} connection */
  constructor(connection) {
    this.#connection = connection;
  }

  /** Listen for files that are chosen in or dropped on `#upload`, or pasted anywhere. */
  listenForFiles() {
    const isInUploadBox = (event) => event.target.closest?.("#upload");
    document.addEventListener("change", (event) => {
      if (!isInUploadBox(event)) return;
      this.addFiles([...event.target.files]);
      event.target.value = ""; // the same file can then be chosen again
    });
    document.addEventListener("dragover", (event) => {
      if (isInUploadBox(event)) event.preventDefault();
    });
    document.addEventListener("drop", (event) => {
      if (!isInUploadBox(event)) return;
      event.preventDefault();
      this.addFiles([...event.dataTransfer.files]);
    });
    document.addEventListener("paste", (event) => {
      // A word processor copies text together with an image of it.
      const isTextPaste = isFormFieldEvent(event) && event.clipboardData.getData("text");
      if (!isTextPaste) this.addFiles([...event.clipboardData.files]);
    });
  }

  /** @param {File[]} files Images, documents, result or label files, and ZIP archives. */
  addFiles(files) {
    if (files.length > 0) this.#enqueueBatch(() => this.#sendFiles(files));
  }

  /** @param {number} index An index into `props.examples`. */
  addExample(index) {
    const request = { type: "AddExampleRequest", index, level: this.#connection.level };
    return this.#enqueueBatch(() => this.#collectReport(() => postRequest(request)));
  }

  #enqueueBatch(sendBatch) {
    this.#lastBatch = this.#lastBatch.then(async () => {
      this.errors = [];
      const images = await sendBatch();
      this.progress = null;
      this.#connection.handleUpload(images.map((image) => image.id));
    });
    return this.#lastBatch;
  }

  async #sendFiles(files) {
    const { level } = this.#connection;
    const images = [];
    for (const [index, file] of files.entries()) {
      this.progress = { fileNumber: index + 1, fileCount: files.length };
      this.#connection.dispatchEvent(new Event("change"));
      images.push(...(await this.#collectReport(() => this.#sendFile(file, level))));
    }
    return this.#collectReport(() => postRequest({ type: "FinishUploadRequest", images, level }));
  }

  async #sendFile(file, level) {
    // The server checks the size too, but a browser reads no answer until it has sent the body.
    const maxBytes = /\.zip$/i.test(file.name) ? props.max_archive_bytes : props.max_file_bytes;
    if (file.size > maxBytes) {
      throw new Error(`${file.name}: the limit is ${maxBytes / 1e6} MB per file`);
    }
    const query = new URLSearchParams({ name: file.name, level });
    return callEndpoint(`upload?${query}`, { method: "POST", body: file }).catch(async (error) => {
      // `fetch` fails in the same way for a directory, or for a file that has been deleted.
      await file
        .slice(0, 1)
        .arrayBuffer()
        .catch(() => {
          throw new Error(`${file.name}: the browser cannot read it as a file`);
        });
      throw error;
    });
  }

  /** Return the images of an `UploadReport`, and append its errors to `errors`. */
  async #collectReport(sendRequest) {
    for (let attemptCount = 1; ; attemptCount++) {
      try {
        const { images, errors } = await (await sendRequest()).json();
        this.errors.push(...errors);
        return images;
      } catch (error) {
        if (error instanceof GoneError) return []; // no file was accepted, so there is no session
        if (!(error instanceof ConnectionError) || attemptCount === MAX_UPLOAD_ATTEMPTS) {
          this.errors.push(error.isTranslated ? "an upload was interrupted" : error.message);
          return [];
        }
        await this.#connection.waitUntilOnline();
      }
    }
  }
}
