/** @file The text field of one line. */

const MAX_OFFERED_ALTERNATIVES = 6;
const ALTERNATIVE_CONTEXT_LENGTH = 4; // characters of the same word on each side

/**
 * A text field that marks doubtful characters and offers their alternatives. The marks are in a
 * backdrop with the same text and layout, so the field itself is a native one.
 */
class LineField {
  /** @type {Region} */
  #region;
  #onEdit;
  /** Identifies the current visit to the field, whose keystrokes are undone together. */
  #undoGroup = {};
  #backdrop = createElement("div", { class: "backdrop", "aria-hidden": "true", dir: "auto" });
  #alternatives = createElement("div", { class: "alternatives", role: "group" });
  input = createElement("textarea", {
    rows: 1,
    cols: 1,
    dir: "auto",
    spellcheck: "false",
    autocapitalize: "off",
    autocorrect: "off",
    enterkeyhint: "next",
    onfocus: () => {
      this.#undoGroup = {};
    },
    onblur: () => this.input.setCustomValidity(""),
    oninput: () => this.#handleInput(),
    onselectionchange: () => this.#renderAlternatives(),
  });
  node = createElement("div", { class: "field" }, this.#backdrop, this.input);

  /** @param {(text: string, undoGroup: ?object) => void} onEdit */
  constructor(onEdit) {
    this.#onEdit = onEdit;
  }

  /** @returns {number} The index of the character after the caret. */
  get caretIndex() {
    return [...this.input.value.slice(0, this.input.selectionStart)].length;
  }

  /**
   * Show a region's text. The selection and an input method's composition survive an equal text.
   * @param {Region} region
   * @param {string} label The field's accessible name.
   */
  render(region, label) {
    this.#region = region;
    const text = getEditableText(region);
    if (this.input.value !== text) this.input.value = text;
    this.input.ariaLabel = label;
    const placeholderKey = region.text == null ? "readingLine" : "unreadable";
    this.input.placeholder = text || region.text === "" ? "" : translate(placeholderKey);
    const doubtfulIndices = new Set(findDoubtfulCharacters(region));
    const characters = [...text].map((character, index) =>
      doubtfulIndices.has(index) ? createElement("mark", {}, character) : character,
    );
    // The final space gives an empty field its size.
    setChildren(this.#backdrop, characters, " ");
    this.#backdrop.normalize();
    this.node.style.setProperty("--character-count", Math.max(1, characters.length));
    this.#renderAlternatives();
  }

  /** @param {boolean} isSelected Only the selected line shows alternatives. */
  setSelected(isSelected) {
    if (isSelected) this.node.append(this.#alternatives);
    else this.#alternatives.remove();
    this.#renderAlternatives();
  }

  /**
   * Select a range of characters.
   * @param {number} startIndex
   * @param {number} stopIndex
   */
  selectCharacters(startIndex, stopIndex) {
    const getOffset = (index) => [...this.input.value].slice(0, index).join("").length;
    this.input.setSelectionRange(getOffset(startIndex), getOffset(stopIndex));
    this.#renderAlternatives();
  }

  /** Select the first doubtful character, if there is one. */
  selectFirstDoubt() {
    const [index] = findDoubtfulCharacters(this.#region);
    if (index !== undefined) this.selectCharacters(index, index + 1);
  }

  /** @returns {boolean} Whether there is text on both sides of the caret. If not, a hint is shown. */
  checkCaretInsideText() {
    const { input } = this;
    const { value, selectionStart } = input;
    const isInside = value.slice(0, selectionStart).trim() && value.slice(selectionStart).trim();
    input.setCustomValidity(isInside ? "" : translate("splitHint"));
    return input.reportValidity();
  }

  /** Move the focus to the first alternative, if there is one. */
  focusAlternatives() {
    this.#alternatives.firstElementChild?.focus();
  }

  #handleInput() {
    const { input } = this;
    input.setCustomValidity("");
    if (input.value.includes("\n")) {
      const caretOffset = input.selectionStart;
      input.value = input.value.replaceAll("\n", " ");
      input.setSelectionRange(caretOffset, caretOffset);
    }
    this.#onEdit(input.value, this.#undoGroup);
  }

  /** Offer every alternative of the character at the caret, or else the best one of each doubt. */
  #renderAlternatives() {
    if (!this.#alternatives.parentNode || this.#alternatives.matches(":focus-within")) return;
    const region = this.#region;
    const indices = findDoubtfulCharacters(region).filter(
      (index) => getAlternatives(region, index).length > 0,
    );
    const { caretIndex } = this;
    const currentIndex = [caretIndex, caretIndex - 1].find((index) => indices.includes(index));
    const choices =
      currentIndex === undefined
        ? indices.map((index) => [index, getAlternatives(region, index)[0]])
        : getAlternatives(region, currentIndex).map((character) => [currentIndex, character]);
    this.#alternatives.ariaLabel = translate("alternatives");
    setChildren(
      this.#alternatives,
      choices.slice(0, MAX_OFFERED_ALTERNATIVES).map((choice) => this.#createChoice(...choice)),
    );
  }

  #createChoice(index, character) {
    const characters = [...this.input.value];
    const joinRange = (start, stop) => characters.slice(Math.max(0, start), stop).join("");
    const contextLength = /\p{Script=Han}/u.test(character) ? 1 : ALTERNATIVE_CONTEXT_LENGTH;
    const content = [
      joinRange(index - contextLength, index)
        .split(" ")
        .at(-1),
      createElement("b", {}, character === " " ? "␣" : character),
      joinRange(index + 1, index + 1 + contextLength).split(" ")[0],
    ];
    const applyChoice = () => {
      this.input.focus();
      this.#onEdit(characters.with(index, character).join(""), null);
      this.selectCharacters(index + 1, index + 1);
    };
    return createButton(content, applyChoice, {
      tabindex: -1,
      onmousedown: (event) => event.preventDefault(), // the field keeps the focus
      onkeydown: (event) => this.#handleChoiceKeyDown(event),
    });
  }

  #handleChoiceKeyDown(event) {
    const button = event.currentTarget;
    const focusTarget = {
      ArrowLeft: button.previousElementSibling ?? this.input,
      ArrowUp: button.previousElementSibling ?? this.input,
      ArrowRight: button.nextElementSibling ?? button,
      ArrowDown: button.nextElementSibling ?? button,
      Escape: this.input,
    }[event.key];
    if (!focusTarget) return;
    event.preventDefault();
    focusTarget.focus();
  }
}
