// The list of sentences. Only the rows in sight are drawn, so that it can be any length.

import { ask } from "./api.js";
import { byId, counted, element } from "./dom.js";

/** @import { Row } from "./types.js" */

const ROW_HEIGHT = 34;
// This many expected errors a word fill a row's gauge.
const GREAT_DOUBT = 1.5;
export const STATES = { open: "To review", edited: "Edited, not saved", done: "Confirmed" };

const list = byId("list");
const search = /** @type {HTMLInputElement} */ (byId("search"));
const order = /** @type {HTMLSelectElement} */ (byId("order"));

/** @type {Row[]} */
let rows = [];
let current = 0;
let nRequests = 0;

export async function refreshList() {
  const request = ++nRequests;
  const found = await ask(
    `sentences?${new URLSearchParams({ query: search.value, order: order.value })}`,
  );
  if (request !== nRequests) return;
  rows = found;
  byId("list-note").textContent = search.value ? `${counted(rows.length, "sentence")} found` : "";
  byId("rows").style.height = `${rows.length * ROW_HEIGHT}px`;
  draw();
}

function indexOfCurrent() {
  return rows.findIndex(([position]) => position === current);
}

/** @param {number} position */
export function showInList(position) {
  current = position;
  const top = indexOfCurrent() * ROW_HEIGHT;
  const least = top + ROW_HEIGHT - list.clientHeight;
  if (top >= 0) list.scrollTop = Math.max(least, Math.min(top, list.scrollTop));
  draw();
}

/**
 * The position of the sentence that is so many rows on, if there is one.
 * @param {number} step
 * @returns {number | undefined}
 */
export function neighbour(step) {
  const index = indexOfCurrent();
  return rows[index < 0 ? 0 : index + step]?.[0];
}

/**
 * Where to go after accepting: past the confirmed sentences, unless one of those was being read.
 * @returns {number | undefined}
 */
export function nextToReview() {
  const index = indexOfCurrent();
  if (rows[index]?.[2] === "done") return neighbour(1);
  const [earlier, later] = [rows.slice(0, Math.max(index, 0)), rows.slice(index + 1)];
  return [...later, ...earlier].find(([, , state]) => state !== "done")?.[0] ?? neighbour(1);
}

export function firstToReview() {
  return rows.find(([, , state]) => state !== "done")?.[0] ?? 0;
}

function draw() {
  const first = Math.floor(list.scrollTop / ROW_HEIGHT);
  const shown = rows.slice(first, first + Math.ceil(list.clientHeight / ROW_HEIGHT) + 1);
  byId("rows").replaceChildren(...shown.map((row, i) => rowElement(row, first + i)));
  list.setAttribute("aria-activedescendant", `row-${current}`);
}

/**
 * @param {Row} row
 * @param {number} index
 */
function rowElement([position, text, state, doubt], index) {
  const gauge = element("span", { class: "doubt" });
  gauge.style.width = `${100 * Math.min(1, (doubt ?? 0) / GREAT_DOUBT)}%`;
  const row = element(
    "div",
    {
      id: `row-${position}`,
      role: "option",
      "data-position": position,
      "aria-selected": String(position === current),
      "aria-posinset": index + 1,
      "aria-setsize": rows.length,
    },
    element("span", {
      class: `dot ${state}`,
      role: "img",
      "aria-label": STATES[state],
      title: STATES[state],
    }),
    element("small", {}, String(position + 1)),
    element("span", { class: "text", dir: "auto" }, text),
    element("span", { class: "gauge" }, gauge),
  );
  row.style.top = `${index * ROW_HEIGHT}px`;
  row.style.height = `${ROW_HEIGHT}px`;
  return row;
}

/**
 * @param {(position: number | undefined, takesFocus: boolean) => Promise<void>} open
 * @param {(task: () => Promise<void>) => void} attempt Runs a task in its turn.
 */
export function connectList(open, attempt) {
  const refreshFromTop = async () => {
    await refreshList();
    list.scrollTop = 0;
  };
  new ResizeObserver(draw).observe(list);
  list.addEventListener("scroll", draw);
  // A redraw may replace the row before the button is released, so that no click would come.
  byId("rows").addEventListener("mousedown", (event) => {
    const row = /** @type {Element} */ (event.target).closest("[data-position]");
    event.preventDefault();
    if (row) attempt(() => open(Number(row.getAttribute("data-position")), true));
  });
  list.addEventListener("keydown", (event) => {
    const step = { ArrowUp: -1, ArrowDown: 1, Enter: 0 }[event.key];
    if (step === undefined || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    attempt(() => open(neighbour(step), step === 0));
  });
  search.addEventListener("input", () => attempt(refreshFromTop));
  search.addEventListener("keydown", (event) => {
    if (event.key === "Enter") attempt(() => open(rows[0]?.[0], true));
  });
  order.addEventListener("change", () =>
    attempt(async () => {
      await refreshFromTop();
      await open(rows[0]?.[0], false);
    }),
  );
}
