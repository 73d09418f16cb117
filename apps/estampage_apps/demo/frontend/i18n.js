/** @file Text for the user interface. */

const ERROR_SOURCE_PREFIX = "source:"; // i18n.py has the same constant
const PLACEHOLDER_PATTERN = /\{(\d)\}/g;

/**
 * Get a text in the selected language.
 * @param {string} key A key of a translation file.
 * @param {...(string | number)} values Substituted for the placeholders {0}, {1}, ...
 * @returns {string}
 */
function translate(key, ...values) {
  return props.translations[key].replace(PLACEHOLDER_PATTERN, (_, index) => values[index]);
}

/**
 * Get the title of an output format in the selected language.
 * @param {string} formatName A key of `props.formats`.
 * @returns {string}
 */
function translateFormat(formatName) {
  return props.translations[`format-${formatName}`] ?? props.formats[formatName];
}

/**
 * Translate an error message of the server with the longest English template that it matches.
 * @param {string} message In English.
 * @returns {string} The translation or, without a template, `message` after a translated prefix.
 */
function translateError(message) {
  const templates = Object.entries(props.translations)
    .filter(([key]) => key.startsWith(ERROR_SOURCE_PREFIX))
    .toSorted(([, first], [, second]) => second.length - first.length);
  for (const [sourceKey, template] of templates) {
    const values = matchTemplate(template, message);
    if (values) return translate(sourceKey.slice(ERROR_SOURCE_PREFIX.length), ...values);
  }
  return translate("untranslatedError", message);
}

/**
 * Extract the values that a text has in place of a template's placeholders.
 * @param {string} template
 * @param {string} text
 * @returns {?string[]} The values by placeholder index, or null if `text` does not match.
 */
function matchTemplate(template, text) {
  const values = [];
  const [prefix, ...parts] = template.split(PLACEHOLDER_PATTERN); // then index, literal, index, ...
  if (!text.startsWith(prefix)) return null;
  let offset = prefix.length;
  for (let partIndex = 0; partIndex < parts.length; partIndex += 2) {
    const literal = parts[partIndex + 1];
    const isLast = partIndex + 2 === parts.length;
    const literalOffset = isLast ? text.length - literal.length : text.indexOf(literal, offset);
    if (literalOffset < offset || !text.startsWith(literal, literalOffset)) return null;
    values[parts[partIndex]] = text.slice(offset, literalOffset);
    offset = literalOffset + literal.length;
  }
  return offset === text.length ? values : null;
}

/**
 * Format a fraction as a whole percentage.
 * @param {number} fraction From 0 to 1.
 * @returns {string}
 */
function formatPercent(fraction) {
  return `${Math.round(100 * fraction)}%`;
}
