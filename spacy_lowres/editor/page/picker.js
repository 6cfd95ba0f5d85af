// The box under a cell in which a person types, and picks among options.

import { byId, element } from "./dom.js";

/** @import { Option } from "./types.js" */

const MAX_SHOWN = 100;
const MARGIN = 8;

const box = byId("picker");
const input = /** @type {HTMLInputElement} */ (byId("picker-input"));
const list = byId("picker-options");

/**
 * @typedef {object} Question
 * @property {HTMLElement} anchor
 * @property {string} title
 * @property {string} text What is typed to begin with.
 * @property {string} [hint]
 * @property {(typed: string) => Option[]} options
 * @property {() => void} onClose
 */

/** @type {Question | null} */
let question = null;
/** @type {Option[]} */
let options = [];
let active = 0;
// While the options are on their way, an Enter waits for them.
let isWaiting = false;
let hasEntered = false;

export function isPicking() {
  return question !== null;
}

/**
 * @param {Question} asked
 * @param {Promise<unknown>} [ready] Settles once `asked.options` has all that it is to offer.
 */
export function openPicker(asked, ready) {
  question = asked;
  isWaiting = Boolean(ready);
  hasEntered = false;
  byId("picker-label").textContent = asked.title;
  input.value = asked.text;
  input.placeholder = asked.hint ?? "";
  box.hidden = false;
  refresh();
  input.focus({ preventScroll: true });
  ready?.then(() => {
    if (question !== asked) return;
    isWaiting = false;
    refresh();
    if (hasEntered) choose(options[0]);
  });
}

export function closePicker() {
  const closed = question;
  question = null;
  box.hidden = true;
  closed?.onClose();
}

/** @param {Option | undefined} option */
function choose(option) {
  if (!option) return;
  closePicker();
  option.choose();
}

function refresh() {
  if (!question) return;
  options = question.options(input.value).slice(0, MAX_SHOWN);
  list.replaceChildren(
    ...options.map((option, i) => {
      const parts = [element("bdi", {}, option.label), element("small", {}, option.note ?? "")];
      const row = element("div", { role: "option", id: `option-${i}` }, ...parts);
      row.addEventListener("click", () => choose(option));
      return row;
    }),
  );
  place();
  activate(0);
}

/** Put the box under its cell, or over it where the window has more room there. */
function place() {
  if (!question) return;
  const cell = question.anchor.getBoundingClientRect();
  const below = innerHeight - cell.bottom;
  const goesAbove = below < 200 && cell.top > below;
  box.style.maxHeight = `${(goesAbove ? cell.top : below) - MARGIN}px`;
  box.style.top = goesAbove ? "auto" : `${cell.bottom + 2}px`;
  box.style.bottom = goesAbove ? `${innerHeight - cell.top + 2}px` : "auto";
  const left = Math.min(cell.left, innerWidth - box.offsetWidth - MARGIN);
  box.style.left = `${Math.max(MARGIN, left)}px`;
}

/** @param {number} index */
function activate(index) {
  active = Math.max(0, Math.min(index, options.length - 1));
  for (const [i, row] of [...list.children].entries()) row.ariaSelected = String(i === active);
  input.setAttribute("aria-activedescendant", options.length ? `option-${active}` : "");
  list.children[active]?.scrollIntoView({ block: "nearest" });
}

/** @type {Record<string, () => void>} */
const KEYS = {
  ArrowDown: () => activate(active + 1),
  ArrowUp: () => activate(active - 1),
  Escape: closePicker,
  Enter() {
    if (isWaiting) hasEntered = true;
    else choose(options[active]);
  },
  Tab() {
    input.value = options[active]?.completion ?? input.value;
    refresh();
  },
};

input.addEventListener("input", refresh);
input.addEventListener("keydown", (event) => {
  event.stopPropagation();
  if (event.isComposing || !Object.hasOwn(KEYS, event.key)) return;
  event.preventDefault();
  KEYS[event.key]();
});
list.addEventListener("pointerdown", (event) => event.preventDefault());
document.addEventListener("scroll", place, true);

/**
 * Follow the cell, which a redraw has replaced.
 * @param {HTMLElement} anchor
 */
export function reanchor(anchor) {
  if (question) question.anchor = anchor;
  place();
}
