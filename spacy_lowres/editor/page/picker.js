// The box under a cell in which a person types, and picks among options.

import { byId, element } from "./dom.js";

/** @import { Option, Question } from "./types.js" */

const MAX_SHOWN = 100;
const MARGIN = 8;

const box = byId("picker");
const input = /** @type {HTMLInputElement} */ (byId("picker-input"));
const list = byId("picker-options");

/** @type {Question | null} */
let question = null;
/** @type {Option[]} */
let options = [];
let active = 0;

export function isPicking() {
  return question !== null;
}

/** @param {Question} asked */
export function openPicker(asked) {
  question = asked;
  byId("picker-label").textContent = asked.title;
  input.value = asked.text ?? "";
  input.placeholder = asked.hint ?? "";
  box.hidden = false;
  refresh();
  input.focus({ preventScroll: true });
  asked.waiting?.ready.then(() => {
    asked.waiting = undefined;
    if (question === asked) refresh();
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
    const waiting = question?.waiting;
    choose(
      waiting ? { label: "", choose: () => waiting.chooseLater(input.value) } : options[active],
    );
  },
  Tab() {
    input.value = options[active]?.completion ?? input.value;
    refresh();
  },
};

input.addEventListener("input", refresh);
input.addEventListener("keydown", (event) => {
  if (!event.isComposing && Object.hasOwn(KEYS, event.key)) {
    event.preventDefault();
    KEYS[event.key]();
  }
  // Ctrl+Enter goes on to accept the sentence, with the value that it has just picked.
  if (isPicking() || !(event.ctrlKey || event.metaKey)) event.stopPropagation();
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
