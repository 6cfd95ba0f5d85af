// Show a sentence: its text and translation, and its words with a line for each layer.

import { classesOf, originOf } from "./cells.js";
import { byId, element } from "./dom.js";
import { drawTree } from "./tree.js";

/** @import { Layer, Place, Sentence } from "./types.js" */

const grid = byId("grid");
const scroller = byId("scroller");
const tree = /** @type {SVGElement} */ (byId("tree"));

/**
 * @param {Sentence} sentence
 * @param {Map<string, string>} changes
 */
export function drawSentence(sentence, changes) {
  drawText(sentence);
  const hasTree = sentence.layers.some(({ name }) => name === "head");
  const words = sentence.forms.map((_, word) => wordColumn(sentence, word, changes));
  const scrolled = scroller.scrollLeft;
  scroller.dir = sentence.direction;
  grid.style.setProperty("--rows", String(sentence.layers.length + 1));
  grid.replaceChildren(line(sentence, words));
  tree.toggleAttribute("hidden", !hasTree);
  if (hasTree) {
    const { left } = byId("sheet").getBoundingClientRect();
    const boxes = words.map((word) => word.getBoundingClientRect());
    const middles = boxes.map((box) => Math.round(box.left + box.width / 2 - left) + 0.5);
    drawTree(tree, sentence, middles, changes);
  } else {
    grid.replaceChildren(...wrapped(words).map((own) => line(sentence, own)));
  }
  scroller.scrollLeft = scrolled;
  scroller.style.scrollPaddingInline = `${legendWidth() + 48}px 48px`;
}

/** @param {Sentence} sentence */
function drawText(sentence) {
  const text = byId("text");
  text.dir = sentence.direction;
  text.replaceChildren(
    ...sentence.tokens.flatMap(({ form, first, last, space_after }) => [
      element("span", { "data-word": first, "data-last": last }, form),
      space_after ? " " : "",
    ]),
  );
  byId("translation").textContent = sentence.translation;
}

function legendWidth() {
  return grid.querySelector(".titles")?.getBoundingClientRect().width ?? 0;
}

/**
 * Break the words into lines that fit. Only a sentence without a tree can be broken.
 * @param {HTMLElement[]} words
 */
function wrapped(words) {
  const room = scroller.clientWidth - legendWidth();
  /** @type {HTMLElement[][]} */
  const lines = [];
  let left = 0;
  for (const word of words) {
    const { width } = word.getBoundingClientRect();
    if (width > left) {
      lines.push([]);
      left = room;
    }
    lines[lines.length - 1].push(word);
    left -= width;
  }
  return lines;
}

/**
 * @param {Sentence} sentence
 * @param {HTMLElement[]} words
 */
function line(sentence, words) {
  const titles = ["", ...sentence.layers.map(({ title }) => title)];
  const legend = element(
    "div",
    { class: "titles", "aria-hidden": "true" },
    ...titles.map((title) => element("div", {}, title)),
  );
  return element("div", { class: "line", role: "rowgroup" }, legend, ...words);
}

/**
 * A word is a row to a screen reader, though it is drawn as a column.
 * @param {Sentence} sentence
 * @param {number} word
 * @param {Map<string, string>} changes
 */
function wordColumn(sentence, word, changes) {
  const form = sentence.forms[word];
  const token = sentence.tokens.find(({ first, last }) => first <= word && word <= last);
  const isPart = token && token.first < token.last;
  const label = `Word ${word + 1}: ${form}${isPart ? `, part of ${token.form}` : ""}`;
  const header = element(
    "div",
    { ...placed(word, -1), role: "rowheader", class: "cell form", "aria-label": label },
    element("bdi", {}, form),
    element("small", {}, String(word + 1)),
  );
  if (isPart) header.classList.add("part", word === token.last ? "last" : "inner");
  const cells = sentence.layers.map((layer, i) =>
    cellElement(sentence, layer, { word, layer: i }, changes.get(`${layer.name} ${word}`)),
  );
  return element("div", { class: "word", role: "row" }, header, ...cells);
}

/**
 * @param {Sentence} sentence
 * @param {Layer} layer
 * @param {Place} place
 * @param {string} [was]
 */
function cellElement(sentence, layer, place, was) {
  const cell = layer.cells[place.word];
  const head = layer.name === "head" && cell.value && (sentence.forms[+cell.value - 1] ?? "root");
  const origin = originOf(cell, was);
  const said = [`${cell.value || "empty"}${head ? ` ${head}` : ""}`, origin].filter(Boolean);
  const attributes = {
    ...placed(place.word, place.layer),
    role: "gridcell",
    class: `cell ${layer.name} ${classesOf(cell, was)}`,
    title: said.join(", "),
    "aria-label": `${layer.title} of ${sentence.forms[place.word]}: ${said.join(", ")}`,
  };
  const parts = layer.name === "feats" ? cell.value.split("|") : [cell.value];
  return element("div", attributes, ...parts.map((part) => element("bdi", {}, part)));
}

/**
 * @param {number} word
 * @param {number} layer
 */
function placed(word, layer) {
  return { "data-word": word, "data-layer": layer, tabindex: -1 };
}

/** @param {Place} place */
export function cellAt({ word, layer }) {
  const selector = `[data-word="${word}"][data-layer="${layer}"]`;
  return /** @type {HTMLElement} */ (grid.querySelector(selector));
}

/**
 * The word that an element of the sentence belongs to, and its layer if it is a cell.
 * @param {EventTarget | null} target
 */
export function placeOf(target) {
  const found = target instanceof Element ? target.closest("#card [data-word]") : null;
  if (!found) return null;
  const layer = found.getAttribute("data-layer");
  return { word: Number(found.getAttribute("data-word")), layer: layer ? Number(layer) : null };
}

/**
 * Mark the selected cell, and its word in the text and in the tree.
 * @param {Place} place
 */
export function markSelection(place) {
  for (const node of document.querySelectorAll("#card [data-word]")) {
    const first = Number(node.getAttribute("data-word"));
    const last = Number(node.getAttribute("data-last") ?? first);
    node.classList.toggle("current", first <= place.word && place.word <= last);
  }
  const text = byId("text");
  const token = /** @type {HTMLElement | null} */ (text.querySelector(".current"));
  if (token) text.scrollTop = token.offsetTop - (text.clientHeight - token.offsetHeight) / 2;
  grid.querySelector('[tabindex="0"]')?.setAttribute("tabindex", "-1");
  cellAt(place).tabIndex = 0;
}
