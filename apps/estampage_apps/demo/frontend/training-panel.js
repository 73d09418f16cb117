/** @file The controls that fine-tune the reader on the project's corrections. */

/** Starts and cancels a run, and shows its progress and outcome. A shared demo hides it. */
class TrainingPanel {
  #viewer;
  // The buttons are permanent, so that a status update cannot take a click or the focus.
  #trainButton = createButton("", () => this.#toggleRun());
  #rereadButton = createButton("", () => connection.rereadUncheckedImages());
  #progressBar = createElement("progress", { max: 1 });
  #message = createElement("span", { role: "status" });
  node = createElement("div", { id: "training", class: "row" }, [
    this.#trainButton,
    this.#rereadButton,
    this.#progressBar,
    this.#message,
  ]);

  /** @param {ResultViewer} viewer */
  constructor(viewer) {
    this.#viewer = viewer;
  }

  /** Update the elements from the viewer's status. */
  render() {
    const { training, images } = this.#viewer.status;
    this.node.hidden = !training || images.length === 0;
    if (this.node.hidden) return;
    const isRunning = training.run.state === "running";
    setText(this.#trainButton, translate(isRunning ? "cancelTraining" : "trainReader"));
    this.#trainButton.disabled = !training.isAvailable;
    setText(this.#rereadButton, translate("rereadImages", training.unreadImageCount));
    this.#rereadButton.hidden = isRunning || training.unreadImageCount === 0;
    this.#progressBar.hidden = !isRunning;
    this.#progressBar.value = training.run.progress;
    this.#progressBar.ariaLabel = translate("trainReader");
    setText(this.#message, describeTraining(training));
  }

  async #toggleRun() {
    if (this.#viewer.status.training.run.state === "running") {
      await this.#viewer.sendRequest("CancelTrainingRequest");
    } else {
      await this.#viewer.corrections.flush();
      await this.#viewer.sendRequest("StartTrainingRequest");
    }
    connection.refreshStatus();
  }
}

/**
 * @param {TrainingSummary} training
 * @returns {string} The text beside the buttons.
 */
function describeTraining({ isAvailable, readerName, run: { state, report, error } }) {
  if (!isAvailable) return translate("trainingUnavailable");
  if (state === "running") return translate("trainingRuns");
  if (state === "failed") return translateError(error);
  if (state === "idle") {
    return readerName ? translate("trainedReader", readerName) : translate("trainingHint");
  }
  const scores = [report.validationLineCount, report.baseCer, report.tunedCer];
  return report.isBetter
    ? translate("trainingImproved", ...scores, readerName)
    : translate("trainingNotImproved", ...scores);
}

/**
 * Change a node's text only if it differs, because screen readers announce each change.
 * @param {Element} node
 * @param {string} text
 */
function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}
