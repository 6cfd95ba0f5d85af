// The sentence being corrected: what is selected in it, and the changes that are sent for it.

import { ask, Refusal } from "./api.js";
import { changesBetween } from "./cells.js";
import { byId, counted } from "./dom.js";
import { cellAt, drawSentence, markSelection } from "./interlinear.js";
import { nextToReview, refreshList, STATES, showInList } from "./list.js";
import { dismiss, dismissUnlessLasting, tell, warn } from "./messages.js";
import { closePicker, isPicking, reanchor } from "./picker.js";

/** @import { Outcome, Place, Sentence } from "./types.js" */

// If one of these fails, work is left unsaved, which must not be missed.
const SAVING = new Set(["accept", "save"]);

/** @type {Sentence} */
export let sentence;
/** @type {Place} */
export let place = { word: 0, layer: 0 };
/** The steps to undo and to redo, by their numbers on the server. */
export const history = { undo: /** @type {number[]} */ ([]), redo: /** @type {number[]} */ ([]) };

/** @type {Map<string, string>} */
let changes = new Map();
let queue = Promise.resolve();
let nRefusals = 0;
let writersWarning = "";

/**
 * Run a task after those before it, so that a quick typist's edits each build on the last.
 * If one of those is refused, it is dropped: an Accept must not follow an edit that failed.
 * @param {() => Promise<unknown>} task
 */
export function attempt(task) {
  const refusalsBefore = nRefusals;
  queue = queue
    .then(() => nRefusals === refusalsBefore && task())
    .then(
      () => {},
      (error) => {
        if (!(error instanceof Refusal)) reportError(error);
        warn(error.message, { lasts: !error.status });
      },
    );
  return queue;
}

/**
 * @param {Place} wanted It is kept within the sentence.
 * @param {boolean} takesFocus
 */
export function select(wanted, takesFocus = true) {
  place = {
    word: Math.max(0, Math.min(wanted.word, sentence.forms.length - 1)),
    layer: Math.max(-1, Math.min(wanted.layer, sentence.layers.length - 1)),
  };
  markSelection(place);
  if (!takesFocus) return;
  cellAt(place).focus({ preventScroll: true });
  cellAt(place).scrollIntoView({ block: "nearest", inline: "nearest" });
}

export function redraw(takesFocus = byId("grid").contains(document.activeElement)) {
  drawSentence(sentence, changes);
  select(place, takesFocus && !isPicking());
  reanchor(cellAt(place));
}

/**
 * @param {Sentence} next
 * @param {boolean} [takesFocus]
 */
function show(next, takesFocus) {
  const hasMoved = sentence?.position !== next.position;
  if (hasMoved) closePicker();
  changes = sentence ? changesBetween(sentence, next) : new Map();
  sentence = next;
  if (hasMoved) {
    place = { ...place, word: 0 };
    byId("scroller").scrollLeft = 0;
    showInList(next.position);
    window.history.replaceState(null, "", `#${next.position + 1}`);
  }
  byId("place").textContent = `Sentence ${next.position + 1}`;
  byId("source").textContent = [next.file, next.id].filter(Boolean).join(" · ");
  byId("state").textContent = STATES[next.state];
  byId("state").className = next.state;
  redraw(takesFocus);
  document.dispatchEvent(new Event("sentence"));
}

/**
 * @param {number | undefined} position
 * @param {boolean} [takesFocus]
 */
export async function open(position, takesFocus) {
  if (position === undefined) return;
  if (position !== sentence?.position) dismissUnlessLasting();
  show(await ask(`sentences/${position}`), takesFocus);
}

/** Show the sentence anew if another tab or a new model has changed it. */
export async function catchUp() {
  /** @type {Sentence} */
  const latest = await ask(`sentences/${sentence.position}`);
  if (latest.key !== sentence.key || latest.generation !== sentence.generation) show(latest);
}

export function version() {
  return { key: sentence.key, generation: sentence.generation };
}

/**
 * Send an action on the sentence that is shown now. Resolve to whether it was taken.
 * @param {string} name
 * @param {Record<string, unknown>} [details]
 */
export async function act(name, details = {}) {
  const saves = SAVING.has(name);
  if (saves) tell("Saving…");
  const isTaken = await send(`actions/${name}`, details, saves, (step) => {
    history.undo.push(step);
    history.redo = [];
  });
  if (isTaken && saves) tell(sentence.state === "edited" ? "" : `Saved in ${sentence.file}.`);
  return isTaken;
}

/**
 * Run a task in its turn, unless by then the page shows other words or another model's guesses.
 * @param {() => Promise<unknown>} task
 * @param {Sentence} seen
 */
export function attemptOn(task, seen = sentence) {
  const identity = (/** @type {Sentence} */ own) =>
    [own.position, own.generation, own.forms].join();
  return attempt(async () => {
    if (identity(seen) === identity(sentence)) await task();
    else tell("A key came before this sentence was shown as it is, so it did nothing.");
  });
}

export async function accept() {
  const [{ position, file }, next] = [sentence, nextToReview()];
  if (!(await act("accept"))) return;
  await open(next, true);
  tell(`Sentence ${position + 1} is saved in ${file}.`);
  if (writersWarning) warn(`Sentence ${position + 1}: ${writersWarning}`);
}

/** @param {"undo" | "redo"} direction */
export async function reverse(direction) {
  const step = history[direction].at(-1);
  if (step === undefined) return;
  // A step that another tab has built on must not block the steps before it.
  const forget = () => void history[direction].pop();
  const record = (/** @type {number} */ reversed) => {
    forget();
    history[direction === "undo" ? "redo" : "undo"].push(reversed);
  };
  const isTaken = await send(`steps/${step}/reverse`, {}, true, record, forget);
  if (isTaken) tell(direction === "undo" ? "Undone." : "Redone.");
}

/**
 * @param {string} path
 * @param {Record<string, unknown>} details
 * @param {boolean} saves
 * @param {(step: number) => void} record
 */
async function send(path, details, saves, record, onOutOfDate = () => {}) {
  /** @type {Outcome} */
  let outcome;
  try {
    outcome = await ask(path, { ...version(), ...details });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    nRefusals += 1;
    tell("");
    explain(error, details, saves);
    if (error.isOutOfDate) {
      onOutOfDate();
      await catchUp();
      document.dispatchEvent(new Event("conflict"));
    }
    return false;
  }
  (saves ? dismiss : dismissUnlessLasting)();
  record(outcome.step);
  show(outcome.sentence, true);
  writersWarning = outcome.warning;
  if (writersWarning) warn(writersWarning);
  tell(changes.size ? `The model changed ${counted(changes.size, "other cell")} to fit.` : "");
  refreshList().catch(() => {}); // The next look at the status reports a lost server.
  return true;
}

/**
 * @param {Refusal} refusal
 * @param {Record<string, unknown>} details
 * @param {boolean} saves
 */
function explain(refusal, details, saves) {
  if (!refusal.remedy.length) {
    const lasts = saves || !refusal.status;
    warn(`${lasts ? "Not saved. " : ""}${refusal.message}`, { lasts });
    return;
  }
  const cells = new Map(refusal.remedy.toReversed().map(([layer, word]) => [word, layer]));
  const names = [...cells].map(
    ([word, layer]) => `the ${layer === "head" ? "head" : "relation"} of “${sentence.forms[word]}”`,
  );
  const seen = sentence;
  const run = () => attemptOn(() => act("set_cell", { ...details, make_room: true }), seen);
  const label = `Do it, and clear ${names.join(" and ")}`;
  warn(refusal.message, { remedy: { label, run, takesFocus: true } });
}
