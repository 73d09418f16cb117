/** @file DOM construction. Strings enter the page only as text nodes, so they need no escaping. */

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";
const SVG_TAGS = ["svg", "g", "image", "polygon", "circle"];

/**
 * Create an HTML or SVG element.
 * @param {string} tag
 * @param {object} [attributes] A name that starts with "on" adds an event listener. `true` sets a
 *   boolean attribute; `false`, `null` and `undefined` are omitted.
 * @param {...*} children As for `setChildren`.
 * @returns {Element}
 */
function createElement(tag, attributes = {}, ...children) {
  const node = SVG_TAGS.includes(tag)
    ? document.createElementNS(SVG_NAMESPACE, tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) {
      node.addEventListener(name.slice("on".length), value);
    } else if (value !== false && value != null) {
      node.setAttribute(name, value === true ? "" : value);
    }
  }
  setChildren(node, children);
  return node;
}

/**
 * Replace the children of a node.
 * @param {ParentNode} node
 * @param {...*} children Nodes, strings or nested arrays of them. Falsy values are skipped, so
 *   `condition && child` renders a child conditionally.
 */
function setChildren(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
}

/**
 * Create a button.
 * @param {*} content As for `setChildren`.
 * @param {(event: MouseEvent) => void} onclick
 * @param {object} [attributes]
 * @returns {HTMLButtonElement}
 */
function createButton(content, onclick, attributes = {}) {
  return createElement("button", { onclick, ...attributes }, content);
}

/**
 * Wrap a form control in a label.
 * @param {string} text Shown before the control.
 * @param {Element} control
 * @returns {HTMLLabelElement}
 */
function createLabel(text, control) {
  return createElement("label", {}, createElement("span", {}, text), control);
}

/**
 * Create a drop-down list.
 * @param {Object<string, string>} textByValue
 * @param {string} selectedValue
 * @param {(value: string) => void} onSelect
 * @returns {HTMLSelectElement}
 */
function createSelect(textByValue, selectedValue, onSelect) {
  const options = Object.entries(textByValue).map(([value, text]) =>
    createElement("option", { value, selected: value === selectedValue }, text),
  );
  return createElement("select", { onchange: (event) => onSelect(event.target.value) }, options);
}

/**
 * Create an SVG polygon.
 * @param {Polygon} polygon
 * @param {object} [attributes]
 * @returns {SVGPolygonElement}
 */
function createPolygon(polygon, attributes = {}) {
  return createElement("polygon", { points: formatPoints(polygon), ...attributes });
}

/**
 * Ask for confirmation in a modal dialog. A cross-origin iframe may not use `window.confirm`.
 * @param {string} message
 * @param {string} confirmLabel The text of the button that confirms.
 * @returns {Promise<boolean>} False if the user cancels, which is the default button.
 */
function confirmAction(message, confirmLabel) {
  const dialog = createElement(
    "dialog",
    { class: "confirmation", "aria-label": message },
    createElement("p", {}, message),
    createButton(translate("cancelAction"), () => dialog.close(), { autofocus: true }),
    createButton(confirmLabel, () => dialog.close("confirmed"), { class: "primary" }),
  );
  element.shadowRoot.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "confirmed");
    });
  });
}
