// Tell the person what has happened: quietly if all is well, and in an alert if not.

import { byId } from "./dom.js";

const alert = byId("alert");
const remedyButton = byId("alert-remedy");
let isLasting = false;

/** @param {string} text */
export function tell(text) {
  byId("news").textContent = text;
}

/**
 * @param {string} text
 * @param {object} [options]
 * @param {{label: string, run: () => void, takesFocus?: boolean}} [options.remedy]
 * @param {boolean} [options.lasts] Whether it stays while the person goes on, as a failed save must.
 */
export function warn(text, { remedy, lasts = false } = {}) {
  isLasting = lasts;
  alert.classList.toggle("grave", lasts);
  alert.hidden = false;
  byId("alert-message").textContent = text;
  remedyButton.hidden = !remedy;
  remedyButton.textContent = remedy?.label ?? "";
  remedyButton.onclick = () => {
    dismiss();
    remedy?.run();
  };
  if (remedy?.takesFocus) remedyButton.focus();
}

export function dismiss() {
  alert.hidden = true;
}

export function dismissUnlessLasting() {
  if (!isLasting) dismiss();
}
