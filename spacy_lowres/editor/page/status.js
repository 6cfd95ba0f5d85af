// Keep up with the server: the counts, the layers, training, and changes made elsewhere.

import { ask } from "./api.js";
import { byId, counted, element } from "./dom.js";
import { attempt, catchUp, history } from "./editor.js";
import { refreshList } from "./list.js";
import { tell, warn } from "./messages.js";
import { isPicking } from "./picker.js";

/** @import { Status } from "./types.js" */

const MILLISECONDS_BETWEEN_LOOKS = 1000;

/** @type {Status | undefined} */
export let status;
let isBehind = false;

export async function refreshStatus() {
  const old = status;
  /** @type {Status} */
  const now = await ask("status");
  status = now;
  drawCounts(now);
  drawTraining(now, old);
  if (now.generation !== old?.generation) drawLayers(now);
  if (now.changedFiles.join() !== (old?.changedFiles.join() ?? "")) offerReload("");
  const hasChanged = now.revision !== old?.revision || now.generation !== old?.generation;
  if (hasChanged || now.unranked !== old?.unranked) await refreshList();
  isBehind ||= hasChanged && Boolean(old);
  // What is being typed is for the sentence as it was shown, and is refused if that has changed.
  if (isBehind && !isPicking()) {
    isBehind = false;
    attempt(catchUp);
  }
  document.dispatchEvent(new Event("status"));
}

export async function watchStatus() {
  let isLost = false;
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, MILLISECONDS_BETWEEN_LOOKS));
    try {
      await refreshStatus();
      isLost = false;
    } catch (error) {
      if (!isLost) warn(/** @type {Error} */ (error).message, { lasts: true });
      isLost = true;
    }
  }
}

/** @param {Status} status */
function drawCounts({ name, counts, unranked, hasModel }) {
  const total = counts.done + counts.open + counts.edited;
  document.title = `${name} · Review`;
  byId("name").textContent = name;
  const notes = [`${counts.done.toLocaleString("en")} of ${counted(total, "sentence")} confirmed`];
  if (counts.edited) notes.push(`${counts.edited} edited and not saved`);
  if (hasModel && unranked > 1) notes.push(`ranking ${unranked.toLocaleString("en")}`);
  if (!hasModel) notes.push("no model yet");
  byId("counts").textContent = notes.join(" · ");
}

/**
 * @param {Status} now
 * @param {Status} [old]
 */
function drawTraining({ training }, old) {
  const bar = /** @type {HTMLProgressElement} */ (byId("training-progress"));
  bar.hidden = training.state !== "running";
  if (training.share === null) bar.removeAttribute("value");
  else bar.value = training.share;
  const isAlert = ["failed", "asking"].includes(training.state);
  byId("training-message").textContent = isAlert ? "" : training.message;
  if (training.message === old?.training.message) return;
  if (training.state === "failed") warn(training.message, { lasts: true });
  if (training.state === "done") tell(training.message);
  if (training.state === "asking") {
    const remedy = { label: "Retrain anyway", run: () => attempt(() => retrain(true)) };
    warn(training.message, { remedy });
  }
}

/** @param {Status} status */
function drawLayers({ layers }) {
  const form = byId("layer-choices");
  if (!form.children.length) {
    const box = (/** @type {string} */ name) => element("input", { type: "checkbox", value: name });
    form.append(...layers.map(({ name, title }) => element("label", {}, box(name), title)));
  }
  for (const [i, box] of form.querySelectorAll("input").entries()) box.checked = layers[i].isShown;
}

/** @param {string} lead */
function offerReload(lead) {
  if (!status?.changedFiles.length) return;
  const message = `${lead}${status.changedFiles.join(", ")} was changed by another program.`;
  warn(message, { remedy: { label: "Reload it", run: () => attempt(reload) }, lasts: true });
}

async function reload() {
  const { dropped } = await ask("reload", {});
  history.undo = [];
  history.redo = [];
  await catchUp();
  await refreshStatus();
  tell("Reloaded.");
  if (dropped) {
    const sentences = counted(dropped, "sentence");
    warn(`The other program changed ${sentences} that you had edited. Its version is shown.`);
  }
}

/** @param {boolean} is_sure Whether to go on even if the model would learn from less. */
export async function retrain(is_sure = false) {
  await ask("retrain", { is_sure });
  if (status) status.training.message = ""; // The same answer as before must be shown again.
  await refreshStatus();
}

export function connectStatus() {
  const form = byId("layer-choices");
  form.addEventListener("change", () =>
    attempt(async () => {
      const boxes = [...form.querySelectorAll("input")].filter((box) => box.checked);
      try {
        await ask("layers", { layers: boxes.map((box) => box.value) });
        await refreshStatus();
      } finally {
        if (status) drawLayers(status);
      }
    }),
  );
  document.addEventListener("conflict", () =>
    attempt(async () => {
      await refreshStatus();
      offerReload("Not saved. ");
    }),
  );
  document.addEventListener("click", ({ target }) => {
    if (!byId("layers").contains(/** @type {Node} */ (target)))
      byId("layers").removeAttribute("open");
  });
  addEventListener("beforeunload", (event) => {
    if (status?.counts.edited) event.preventDefault();
  });
}
