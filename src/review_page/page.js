// The review page: its keys and events, and its start. All that it knows of its backend is `ask` and `connect`.

import { decide, end, filterBy, finish, keepFile, keepHunk, listedRows, load, openRow, putBack } from "./actions.js";
import { connect } from "./browser.js";
import { byId } from "./dom.js";
import { showHunk } from "./file.js";
import { view } from "./view.js";

/** From the overview, the next row is the first. @param {number} distance */
function step(distance) {
  const rows = listedRows();
  const index = rows.findIndex(({ key }) => key === view.row?.key) + distance;
  if (index < rows.length) openRow(rows[index]);
}

/** @param {"yes" | "no"} answer @param {"hunk" | "file"} extent */
function answerWith(answer, extent) {
  const { row, detail, listing } = view;
  if (!row || !detail) return;
  if (answer === "yes" && !listing.isStage) return extent === "hunk" ? keepHunk(view.hunk) : keepFile();
  const hunk = extent === "hunk" && detail.isDivisible ? detail.hunks[view.hunk].id : undefined;
  decide(answer === "yes" ? "apply" : listing.isStage ? "discard" : "takeBack", { file: { key: row.key, hunk } });
}

function showKeys() {
  /** @type {HTMLDialogElement} */ (byId("keys")).showModal();
}

/** @type {Record<string, () => unknown>} */
const KEYS = {
  j: () => step(1),
  k: () => step(-1),
  o: () => openRow(undefined),
  n: () => showHunk(view.hunk + 1),
  p: () => showHunk(view.hunk - 1),
  y: () => answerWith("yes", "hunk"),
  Y: () => answerWith("yes", "file"),
  x: () => answerWith("no", "hunk"),
  X: () => answerWith("no", "file"),
  u: () => putBack(view.listing.deeds.find((deed) => deed.hasWayBack)?.id),
  r: () => load(),
  "/": () => byId("filter").focus(),
  "?": showKeys,
};
/** @type {Record<string, () => unknown>} */
const KEYS_IN_THE_LIST = {
  ArrowDown: KEYS.j,
  ArrowUp: KEYS.k,
  Home: () => openRow(listedRows().at(0)),
  End: () => openRow(listedRows().at(-1)),
};

document.addEventListener("keydown", (event) => {
  if (view.hasEnded || document.querySelector("dialog[open]") || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target === byId("filter")) {
    if (["Enter", "Escape"].includes(event.key)) byId("files").focus();
    return;
  }
  const isInTheList = event.target instanceof Node && byId("files").contains(event.target);
  const action = KEYS[event.key] ?? (isInTheList ? KEYS_IN_THE_LIST[event.key] : undefined);
  if (!action) return;
  // Also in the picker of jobs, where a letter would pick one.
  event.preventDefault();
  // A key that is held down may move, but not decide.
  if (!event.repeat || !"xXyYu".includes(event.key)) action();
});
// The second click of a double click would land on whatever has taken the button's place.
byId("work").addEventListener("click", (event) => event.detail > 1 && event.stopPropagation(), { capture: true });
byId("filter").addEventListener("input", () => filterBy(/** @type {HTMLInputElement} */ (byId("filter")).value));
byId("jobs").addEventListener("change", () => {
  const select = /** @type {HTMLSelectElement} */ (byId("jobs"));
  if (view.isBusy) select.value = String(view.listing.picked);
  else load(Number(select.value));
});
// A chat's frame allows no forms, not even to close a dialog.
for (const dialog of document.querySelectorAll("dialog")) {
  dialog.querySelectorAll("button").forEach((one) => one.addEventListener("click", () => dialog.close(one.value)));
}
byId("overview").addEventListener("click", KEYS.o);
byId("take-all").addEventListener("click", () => decide(view.listing.isStage ? "discard" : "takeBack", {}));
byId("apply-all").addEventListener("click", (event) => event.detail < 2 && decide("apply", {}));
byId("done").addEventListener("click", finish);
byId("help").addEventListener("click", showKeys);

connect(end).then(
  () => load(),
  (error) => end(error.message),
);
