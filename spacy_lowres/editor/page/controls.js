// Give each command its button, and listen for its keys.

import { editCell } from "./cell_editing.js";
import { COMMANDS, MOVES } from "./commands.js";
import { byId, element } from "./dom.js";
import { place, select, sentence } from "./editor.js";
import { dismiss } from "./messages.js";
import { closePicker } from "./picker.js";

const IS_MAC = /Mac|iPad/.test(navigator.userAgent);
// Outside the grid, these keep their usual meaning.
const GRID_KEYS = new Set(["Enter", "F2", "Space", "Delete", "Backspace"]);
const TEXT_KEYS = new Set(["Ctrl+Z", "Ctrl+Y", "Ctrl+Shift+Z", "Shift+Enter"]);

/** @param {string} key */
function asShown(key) {
  return IS_MAC ? key.replace("Ctrl+", "⌘").replace("Alt+", "⌥") : key;
}

/** @param {KeyboardEvent} event */
function keyOf(event) {
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  let key = event.key === " " ? "Space" : event.key;
  // On a keyboard for another script, or with a Mac's Option, go by where the key is.
  if (hasModifier && /^[a-z]$/i.test(key)) key = key.toUpperCase();
  else if (hasModifier && event.code.startsWith("Key")) key = event.code.slice(3);
  const control = event.ctrlKey || event.metaKey ? "Ctrl+" : "";
  return `${control}${event.altKey ? "Alt+" : ""}${event.shiftKey ? "Shift+" : ""}${key}`;
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const target = /** @type {Element} */ (event.target);
  const isInGrid = byId("grid").contains(target) || target === document.body;
  const key = keyOf(event);
  const command = Object.values(COMMANDS).find(({ keys }) => keys.includes(key));
  const isForText = target.matches("input") && (TEXT_KEYS.has(key) || key.startsWith("Alt+"));
  if (key === "Escape") {
    event.preventDefault(); // It would empty the search box, and leave the list as it is.
    dismiss();
    byId("layers").removeAttribute("open");
    select(place);
  } else if (command && !isForText && (isInGrid || !GRID_KEYS.has(key))) {
    event.preventDefault();
    // A key that is held down must not accept sentences unseen.
    if (!(event.repeat && command === COMMANDS.accept)) command.run();
  } else if (isInGrid && Object.hasOwn(MOVES, key)) {
    event.preventDefault();
    MOVES[key]();
  } else if (isInGrid && isTyping(event)) {
    editCell(); // The box takes the focus, and so gets this very key.
  }
}

/**
 * Whether a key makes a character, or begins one, as an accent or an input method does.
 * @param {KeyboardEvent} event
 */
function isTyping(event) {
  const isShortcut = (event.ctrlKey && !event.altKey) || event.metaKey;
  return !isShortcut && ([...event.key].length === 1 || ["Dead", "Process"].includes(event.key));
}

function updateButtons() {
  for (const button of document.querySelectorAll("button[data-command]")) {
    const { isEnabled } = COMMANDS[button.getAttribute("data-command") ?? ""];
    button.toggleAttribute("disabled", isEnabled?.() === false);
  }
  const hasTree = sentence.layers.some(({ name }) => name === "head");
  byId("drag-hint").hidden = !hasTree;
}

export function connectControls() {
  const groups = Map.groupBy(Object.keys(COMMANDS), (name) => COMMANDS[name].group);
  for (const [title, names] of groups) {
    if (!title) continue;
    const buttons = names.map((name) =>
      element("button", { type: "button", "data-command": name }),
    );
    byId("commands").append(element("div", {}, element("h3", {}, title), ...buttons));
  }
  for (const button of document.querySelectorAll("button[data-command]")) {
    const { label, keys, run } = COMMANDS[button.getAttribute("data-command") ?? ""];
    button.append(label, element("kbd", { "aria-hidden": "true" }, asShown(keys[0])));
    button.setAttribute("aria-keyshortcuts", keys.join(" ").replaceAll("Ctrl", "Control"));
    button.addEventListener("click", () => {
      closePicker();
      run();
    });
  }
  document.addEventListener("keydown", onKey);
  document.addEventListener("sentence", updateButtons);
  document.addEventListener("status", updateButtons);
  byId("alert-close").addEventListener("click", () => {
    dismiss();
    select(place);
  });
  updateButtons();
}
