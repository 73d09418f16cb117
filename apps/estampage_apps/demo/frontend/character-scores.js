/**
 * @file The reader's doubts about a region's text.
 *
 * A character index counts code points, as in Python. An offset counts UTF-16 code units, as the
 * selection of a text field does.
 */

// Confidences are calibrated, so a character below this is wrong more often than one time in four.
const MIN_CERTAIN_CHARACTER_CONFIDENCE = 0.75;
const MIN_CERTAIN_REGION_CONFIDENCE = 0.9; // for a region without character scores

/**
 * @param {Region} region
 * @returns {string} The text to edit or copy, which is empty if no character is readable.
 */
function getEditableText(region) {
  return region.text === UNREADABLE ? "" : (region.text ?? "");
}

/**
 * @param {Region} region
 * @returns {number[]} The ascending indices of the doubtful characters of its editable text.
 */
function findDoubtfulCharacters(region) {
  const confidences = region.character_scores?.confidences ?? [];
  return [...getEditableText(region)].flatMap((character, index) =>
    character === UNREADABLE || confidences[index] < MIN_CERTAIN_CHARACTER_CONFIDENCE ? index : [],
  );
}

/**
 * @param {Region} region
 * @returns {boolean} Whether its text is missing, unreadable or uncertain.
 */
function isDoubtfulRegion(region) {
  if (region.text == null || region.text.includes(UNREADABLE)) return true;
  if (region.character_scores) return findDoubtfulCharacters(region).length > 0;
  return (region.confidence ?? 1) < MIN_CERTAIN_REGION_CONFIDENCE;
}

/**
 * @param {Region} region
 * @param {number} characterIndex
 * @returns {string[]} The reader's other readings of that character, the most probable first.
 */
function getAlternatives(region, characterIndex) {
  const alternatives = region.character_scores?.alternatives ?? [];
  return alternatives.filter(([index]) => index === characterIndex).map(([, text]) => text);
}

/**
 * Replace a region's text with the user's. Typed characters are certain, and the others keep their
 * scores until the page is reloaded: the server discards scores whose checksum is stale.
 * @param {Region} region
 * @param {string} text
 * @returns {Region}
 */
function replaceRegionText(region, text) {
  const scores = region.character_scores;
  const editedRegion = { ...region, text, confidence: 1, character_scores: null };
  if (!scores || region.text === UNREADABLE) return editedRegion;

  const [oldCharacters, newCharacters] = [[...region.text], [...text]];
  const prefixLength = countCommonPrefix(oldCharacters, newCharacters);
  const suffixLength = countCommonPrefix(
    oldCharacters.slice(prefixLength).reverse(),
    newCharacters.slice(prefixLength).reverse(),
  );
  const suffixStart = oldCharacters.length - suffixLength;
  const lengthChange = newCharacters.length - oldCharacters.length;
  const confidences = [
    ...scores.confidences.slice(0, prefixLength),
    ...Array(newCharacters.length - prefixLength - suffixLength).fill(1),
    ...scores.confidences.slice(suffixStart),
  ];
  const alternatives = scores.alternatives
    .filter(([index]) => index < prefixLength || index >= suffixStart)
    .map(([index, ...rest]) => [index < prefixLength ? index : index + lengthChange, ...rest]);
  return { ...editedRegion, character_scores: { ...scores, confidences, alternatives } };
}

function countCommonPrefix(firstItems, secondItems) {
  const mismatchIndex = firstItems.findIndex((item, index) => item !== secondItems[index]);
  return mismatchIndex < 0 ? firstItems.length : mismatchIndex;
}
