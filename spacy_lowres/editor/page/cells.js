// How a cell looks, and how it is read aloud.

/** @import { Cell, Sentence } from "./types.js" */

// The same limits as for the shades in a workbook.
const UNLIKELY = 0.5;
const DOUBTFUL = 0.8;

/** @param {Cell} cell */
export function isDoubtful(cell) {
  return cell.isGuess && cell.prob !== null && cell.prob < DOUBTFUL;
}

/**
 * @param {Cell} cell
 * @param {string} [was] Its earlier value, if the model has just changed it.
 */
export function classesOf(cell, was) {
  const classes = {
    guess: cell.isGuess,
    doubtful: isDoubtful(cell),
    unlikely: isDoubtful(cell) && (cell.prob ?? 1) < UNLIKELY,
    changed: was !== undefined,
  };
  return Object.entries(classes)
    .flatMap(([name, applies]) => (applies ? [name] : []))
    .join(" ");
}

/**
 * @param {Cell} cell
 * @param {string} [was]
 */
export function originOf(cell, was) {
  if (!cell.isGuess) return cell.value ? "confirmed" : "";
  const origin = cell.prob === null ? "not confirmed" : `predicted, ${percent(cell.prob)} sure`;
  return was === undefined ? origin : `${origin}, was ${was || "empty"}`;
}

/** @param {number} prob */
function percent(prob) {
  return `${Math.min(99, Math.round(100 * prob))}%`;
}

/**
 * The earlier value of each guess that differs between two views of a sentence, by layer and word.
 * @param {Sentence} before
 * @param {Sentence} after
 */
export function changesBetween(before, after) {
  /** @type {Map<string, string>} */
  const changes = new Map();
  const isSame =
    before.position === after.position && before.forms.join("\t") === after.forms.join("\t");
  for (const layer of isSame ? after.layers : []) {
    const old = before.layers.find(({ name }) => name === layer.name)?.cells ?? layer.cells;
    layer.cells.forEach((cell, word) => {
      const was = old[word].value;
      if (cell.isGuess && cell.value !== was) changes.set(`${layer.name} ${word}`, was);
    });
  }
  return changes;
}
