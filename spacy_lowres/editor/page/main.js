// Start the page.

import { connectPointer } from "./cell_editing.js";
import { connectControls } from "./controls.js";
import { attempt, open, redraw } from "./editor.js";
import { connectList, firstToReview } from "./list.js";
import { connectStatus, refreshStatus, watchStatus } from "./status.js";

attempt(async () => {
  await refreshStatus();
  const number = Number.parseInt(location.hash.slice(1), 10);
  await open(number > 0 ? number - 1 : firstToReview(), true);
  connectList(open, attempt);
  connectControls();
  connectPointer();
  connectStatus();
  addEventListener("resize", () => redraw());
  watchStatus();
});
