// Draw the arcs above the words.

import { classesOf } from "./cells.js";
import { shape } from "./dom.js";

/** @import { Sentence } from "./types.js" */

const LEVEL_HEIGHT = { usual: 26, least: 17 };
const USUAL_HEIGHT = 230;
const TOP = 14;
const CORNER = 9;
// An arc leaves its head this far from the word's middle, where the word's own arc arrives.
const OFFSET = 8;
// A long arc has its label this far from its dependent, so that the two are seen together.
const LABEL_REACH = 56;

/**
 * Each arc's level: one above the highest of the shorter arcs that it overlaps.
 * @param {{word: number, head: number}[]} arcs
 * @param {number} nWords
 */
function levelsOf(arcs, nWords) {
  const highest = new Array(nWords).fill(0);
  const byLength = arcs.toSorted((a, b) => Math.abs(a.word - a.head) - Math.abs(b.word - b.head));
  /** @type {Map<number, number>} */
  const levels = new Map();
  for (const { word, head } of byLength) {
    const [from, to] = [Math.min(word, head), Math.max(word, head)];
    const level = 1 + Math.max(...highest.slice(from, to));
    highest.fill(level, from, to);
    levels.set(word, level);
  }
  return levels;
}

/**
 * @param {SVGElement} svg
 * @param {Sentence} sentence
 * @param {number[]} middles Each word's distance from the left edge.
 * @param {Map<string, string>} changes
 */
export function drawTree(svg, sentence, middles, changes) {
  const [heads, labels] = ["head", "deprel"].map(
    (wanted) => sentence.layers.find(({ name }) => name === wanted)?.cells ?? [],
  );
  const arcs = heads.flatMap(({ value }, word) =>
    value ? [{ word, head: Number(value) - 1 }] : [],
  );
  const levels = levelsOf(
    arcs.filter(({ head }) => head >= 0),
    heads.length,
  );
  const nLevels = Math.max(1, ...levels.values()) + 1;
  const step = Math.max(LEVEL_HEIGHT.least, Math.min(LEVEL_HEIGHT.usual, USUAL_HEIGHT / nLevels));
  const floor = TOP + nLevels * step;
  svg.setAttribute("height", String(floor + 2));
  const lines = [];
  const captions = [];
  for (const { word, head } of arcs) {
    const end = middles[word];
    const top = floor - (levels.get(word) ?? nLevels) * step;
    const side = head < 0 ? 0 : Math.sign(end - middles[head]);
    const start = head < 0 ? end : middles[head] + side * OFFSET;
    const corner = side * CORNER;
    const rise = `M${start} ${floor}V${top + CORNER}q0 ${-CORNER} ${corner} ${-CORNER}`;
    const turn = `H${end - corner}q${corner} 0 ${corner} ${CORNER}`;
    lines.push(
      shape(
        "g",
        { class: `arc ${classesOf(heads[word], changes.get(`head ${word}`))}`, "data-word": word },
        shape("path", { d: `${side ? rise + turn : `M${end} ${top}`}V${floor - 5}` }),
        shape("path", { class: "tip", d: `M${end} ${floor}l-3.5 -7h7z` }),
      ),
    );
    if (labels[word]?.value) {
      const x = end - side * Math.min(Math.abs(end - start) / 2, LABEL_REACH);
      const classes = `label ${classesOf(labels[word], changes.get(`deprel ${word}`))}`;
      const attributes = { x, y: top - 4, class: classes, "data-word": word };
      captions.push(shape("text", attributes, labels[word].value));
    }
  }
  svg.replaceChildren(...lines, ...captions);
}
