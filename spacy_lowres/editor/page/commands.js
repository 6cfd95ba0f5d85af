// Every command, with its keys. The buttons and the keyboard both run from this one table.

import { clearCell, confirmCell, editCell, selectNextDoubt, splitWord } from "./cell_editing.js";
import { byId } from "./dom.js";
import {
  accept,
  act,
  attempt,
  attemptOn,
  history,
  open,
  place,
  reverse,
  select,
  sentence,
} from "./editor.js";
import { neighbour } from "./list.js";
import { retrain, status } from "./status.js";

/** @import { Command } from "./types.js" */

/** @param {string} name */
function onSelectedWord(name) {
  const { word } = place;
  return attemptOn(() => act(name, { word }));
}

/**
 * @param {number} words How far to go to the right, whichever way the script runs.
 * @param {number} layers
 */
function move(words, layers) {
  const sign = sentence.direction === "rtl" ? -1 : 1;
  select({ word: place.word + sign * words, layer: place.layer + layers });
}

const canRestructure = () => sentence.canRestructure;
const inStructure = { group: "Split and join", isEnabled: canRestructure };

/**
 * A plain letter is never a command, since typing one starts to fill the selected cell.
 * @type {Record<string, Command>}
 */
export const COMMANDS = {
  accept: { label: "Accept", keys: ["Ctrl+Enter", "Shift+Enter"], run: () => attemptOn(accept) },
  previous: {
    label: "Previous",
    keys: ["PageUp"],
    run: () => attempt(() => open(neighbour(-1), true)),
  },
  next: { label: "Next", keys: ["PageDown"], run: () => attempt(() => open(neighbour(1), true)) },
  retrain: {
    label: "Retrain",
    keys: ["Alt+M"],
    run: () => attempt(retrain),
    isEnabled: () => status?.training.state !== "running",
  },

  edit: {
    group: "Cell",
    label: "Change, or just type",
    keys: ["Enter"],
    run: () => editCell(),
  },
  amend: { group: "Cell", label: "Edit its text", keys: ["F2"], run: () => editCell(true) },
  confirm: { group: "Cell", label: "Confirm", keys: ["Space"], run: confirmCell },
  clear: { group: "Cell", label: "Clear", keys: ["Delete", "Backspace"], run: clearCell },
  doubt: { group: "Cell", label: "Next doubtful", keys: ["Alt+N"], run: selectNextDoubt },

  undo: {
    group: "Sentence",
    label: "Undo",
    keys: ["Ctrl+Z"],
    run: () => attempt(() => reverse("undo")),
    isEnabled: () => history.undo.length > 0,
  },
  redo: {
    group: "Sentence",
    label: "Redo",
    keys: ["Ctrl+Y", "Ctrl+Shift+Z"],
    run: () => attempt(() => reverse("redo")),
    isEnabled: () => history.redo.length > 0,
  },
  save: {
    group: "Sentence",
    label: "Save only my cells",
    keys: ["Ctrl+S"],
    run: () => attemptOn(() => act("save")),
  },
  release: {
    group: "Sentence",
    label: "Release to the model",
    keys: ["Alt+R"],
    run: () => attemptOn(() => act("release")),
  },
  search: {
    group: "Sentence",
    label: "Search",
    keys: ["Ctrl+K"],
    run: () => byId("search").focus(),
  },

  splitWord: { ...inStructure, label: "Split word", keys: ["Alt+W"], run: splitWord },
  joinWords: {
    ...inStructure,
    label: "Join next word",
    keys: ["Alt+J"],
    run: () => onSelectedWord("join_words"),
  },
  splitSentence: {
    ...inStructure,
    label: "New sentence here",
    keys: ["Alt+K"],
    run: () => onSelectedWord("split_sentence"),
  },
  joinSentences: {
    ...inStructure,
    label: "Join next sentence",
    keys: ["Alt+L"],
    run: () => attemptOn(() => act("join_sentences")),
  },
};

/** @type {Record<string, () => void>} */
export const MOVES = {
  ArrowLeft: () => move(-1, 0),
  ArrowRight: () => move(1, 0),
  ArrowUp: () => move(0, -1),
  ArrowDown: () => move(0, 1),
  Home: () => select({ ...place, word: 0 }),
  End: () => select({ ...place, word: Number.POSITIVE_INFINITY }),
};
