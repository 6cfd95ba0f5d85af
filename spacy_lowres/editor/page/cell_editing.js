// Change the selected cell or word, by typing or by pointing.

import { ask } from "./api.js";
import { isDoubtful } from "./cells.js";
import { byId } from "./dom.js";
import { act, attemptOn, place, select, sentence, version } from "./editor.js";
import { cellAt, placeOf } from "./interlinear.js";
import { tell } from "./messages.js";
import { headOptions, splitOptions, valueOptions } from "./options.js";
import { closePicker, isPicking, openPicker } from "./picker.js";

/** @import { Choices, Question } from "./types.js" */

const OPEN_LAYERS = new Set(["lemma", "gloss", "morphemes", "morpheme_glosses", "morpheme_tags"]);

/** While a head is being chosen, a click on any word chooses that one. */
let isPointing = false;

/**
 * @param {string} layer
 * @param {number} word
 * @param {string} value
 */
function setCell(layer, word, value) {
  return attemptOn(() => act("set_cell", { layer, word, value, make_room: false }));
}

/** @param {Omit<Question, "anchor" | "onClose">} question */
function askAtCell(question) {
  const onClose = () => {
    setPointing(false);
    select(place);
  };
  openPicker({ ...question, anchor: cellAt(place), onClose });
}

/** @param {boolean} value */
function setPointing(value) {
  isPointing = value;
  byId("card").classList.toggle("pointing", value);
}

/** @param {boolean} keepsText Whether the box starts with the present value, to be amended. */
export function editCell(keepsText = false) {
  const { word } = place;
  const layer = sentence.layers[place.layer];
  if (!layer) return;
  const title = `${layer.title} of ${sentence.forms[word]}`;
  const set = (/** @type {string} */ value) => setCell(layer.name, word, value);
  if (layer.name === "head") {
    const options = (/** @type {string} */ typed) =>
      headOptions(typed, sentence, word, layer.cells[word].value, set);
    askAtCell({ title, hint: "Type a number, or click a word", options });
    setPointing(true);
    return;
  }
  /** @type {Choices} */
  let choices = { likely: [], others: [] };
  const ready = attemptOn(async () => {
    choices = await ask("choices", { ...version(), layer: layer.name, word });
  });
  const options = (/** @type {string} */ typed) =>
    valueOptions(typed, choices, !OPEN_LAYERS.has(layer.name), set);
  const chooseLater = (/** @type {string} */ typed) =>
    attemptOn(() => {
      const value = options(typed)[0].completion;
      return act("set_cell", { layer: layer.name, word, value, make_room: false });
    });
  askAtCell({
    title,
    text: keepsText ? layer.cells[word].value : "",
    hint: "Type, or pick. Tab completes",
    options,
    waiting: { ready, chooseLater },
  });
}

export function splitWord() {
  const { word } = place;
  const split = (/** @type {string} */ value, /** @type {boolean} */ as_multiword) =>
    attemptOn(() => act("split_word", { word, value, as_multiword }));
  askAtCell({
    title: "Put a space where the word splits",
    text: sentence.forms[word],
    options: (typed) => splitOptions(typed, sentence, word, split),
  });
}

export function confirmCell() {
  const { word } = place;
  const layer = sentence.layers[place.layer];
  if (layer?.cells[word].isGuess) setCell(layer.name, word, layer.cells[word].value);
}

export function clearCell() {
  const { word } = place;
  const layer = sentence.layers[place.layer]?.name;
  if (layer) attemptOn(() => act("clear_cell", { layer, word }));
}

export function selectNextDoubt() {
  const doubts = sentence.forms.flatMap((_, word) =>
    sentence.layers.flatMap(({ cells }, layer) =>
      isDoubtful(cells[word]) ? [{ word, layer }] : [],
    ),
  );
  const later = doubts.find(({ word, layer }) => (word - place.word || layer - place.layer) > 0);
  if (doubts.length) select(later ?? doubts[0]);
  else tell("The model doubts no cell of this sentence.");
}

/** @param {string} name */
function layerNamed(name) {
  return sentence.layers.findIndex((layer) => layer.name === name);
}

export function connectPointer() {
  /** @type {number | undefined} */
  let dragged;
  document.addEventListener("pointerdown", (event) => {
    const target = placeOf(event.target);
    dragged = target?.layer === -1 && layerNamed("head") >= 0 ? target.word : undefined;
  });
  document.addEventListener("pointerup", (event) => {
    const target = placeOf(event.target);
    if (dragged === undefined || !target || target.word === dragged) return;
    closePicker();
    select({ word: dragged, layer: layerNamed("head") });
    setCell("head", dragged, String(target.word + 1));
  });
  document.addEventListener("click", (event) => {
    if (event.composedPath().includes(byId("picker"))) return;
    const target = placeOf(event.target);
    const isOnWord = target && (target.layer === -1 || byId("text").contains(nodeOf(event)));
    const setsHead = isPointing && isOnWord && target.word !== place.word;
    if (isPicking() && !nodeOf(event).closest("[data-command]")) closePicker();
    if (!target) return;
    if (setsHead) {
      setCell("head", place.word, String(target.word + 1));
    } else if (isOnWord) {
      select({ word: target.word, layer: -1 });
    } else {
      const inTree = nodeOf(event).closest(".label") ? "deprel" : "head";
      select({ word: target.word, layer: target.layer ?? layerNamed(inTree) });
      editCell();
    }
  });
}

/** @param {Event} event */
function nodeOf(event) {
  return /** @type {Element} */ (event.target);
}
