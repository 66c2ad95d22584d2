// What the person can do. Each asks the server, and draws what it says.

import { ask } from "./browser.js";
import { button, byId, counted, listOf, make, named, question, report, say } from "./dom.js";
import { drawPane, showHunk } from "./file.js";
import { drawJobs, drawList } from "./list.js";
import { wayBack } from "./overview.js";
import { filteredGroups, FIRST_LINES, needsALook, pathOf, sectionOf, updateRows, view } from "./view.js";

/** @import { Action, Listing, Row } from "./view.js" */
/** @typedef {{file?: {key: string, hunk?: string, later?: string}, keys?: string[]}} Subject With neither, it is all. */

const ACTIONS = {
  takeBack: { verb: "Take back", doing: "Taking back", done: "taken back" },
  apply: { verb: "Apply", doing: "Applying", done: "applied" },
  discard: { verb: "Discard", doing: "Discarding", done: "discarded" },
};
const PATHS_NAMED = 3;

function draw() {
  if (view.hasEnded) return;
  drawList();
  drawPane();
}

/** Shows that it takes time, once it does. @template T @param {string} doing @param {Promise<T>} work */
async function withProgress(doing, work) {
  const started = Date.now();
  const timer = setInterval(() => {
    say("", document.createElement("progress"), `${doing}… ${Math.round((Date.now() - started) / 1000)} s`);
  }, 400);
  try {
    return await work;
  } finally {
    clearInterval(timer);
    if (document.querySelector("#message progress")) say("");
  }
}

/** One thing at a time, so that a double click does not act on what comes next. @param {() => Promise<unknown>} work */
async function exclusively(work) {
  if (view.isBusy) return;
  view.isBusy = true;
  document.body.ariaBusy = "true";
  await work().catch(report);
  view.isBusy = false;
  document.body.ariaBusy = null;
}

/** In the order of the list. */
export function listedRows() {
  return filteredGroups().flatMap(({ rows }) => rows);
}

/**
 * Reads the list anew, and stays on the same file or else the next. One that has changed is shown only if it is the one
 * that the person has just `dealtWith`.
 * @param {{job?: number, dealtWith?: string}} options
 */
async function reload({ job, dealtWith } = {}) {
  const before = job === undefined ? view.row : undefined;
  const position = listedRows().findIndex(({ key }) => key === before?.key);
  /** @type {Listing} */
  const listing = await withProgress("Reading the changes", ask({ do: "files", job }));
  view.listing = listing;
  const same = before && listing.files.find((row) => pathOf(row) === pathOf(before));
  const rows = listedRows();
  const row = same ?? (before && rows[Math.max(0, Math.min(position, rows.length - 1))]);
  if (row && needsALook(row) && !(same && dealtWith === before?.key)) {
    Object.assign(view, { row, detail: undefined, isWaitingForALook: true });
    draw();
  } else {
    await show(row, same ? view.hunk : 0, same ? view.lines : FIRST_LINES);
  }
  // This reads much of history, so nothing waits for it.
  drawJobs().catch(report);
  return listing.dropped.length > 0 ? [listOf(listing.dropped)] : [];
}

/** @param {number} [job] */
export function load(job) {
  return exclusively(async () => {
    say("");
    const dropped = await reload({ job });
    if (dropped.length > 0) say("warning", ...dropped);
  });
}

/** @param {Row | undefined} row @param {number} hunk @param {number} lines */
async function show(row, hunk, lines) {
  const isSame = row !== undefined && row.key === view.row?.key;
  Object.assign(view, { row, hunk, lines, detail: isSame ? view.detail : undefined, isWaitingForALook: false });
  if (row) view.openGroups.set(`${sectionOf(row)} ${row.folder}`, true);
  draw();
  if (!isSame) byId("file").scrollTop = 0;
  if (!row) return;
  const list = byId("files");
  const [line, frame] = [list.querySelector("[aria-current]")?.getBoundingClientRect(), list.getBoundingClientRect()];
  // `scrollIntoView` would also scroll the chat around the page.
  if (line) list.scrollTop += Math.min(0, line.top - frame.top) + Math.max(0, line.bottom - frame.bottom);
  const detail = await ask({ do: "file", key: row.key, lines });
  if (detail.row) updateRows([detail.row]);
  if (row.key !== view.row?.key) return view.hasEnded || drawList();
  if (detail.outcome === "stale") {
    view.detail = undefined;
    say("warning", named(`${pathOf(row)} has changed since the list was read.`), button("Look again", "link", () => load()));
    return draw();
  }
  Object.assign(view, { detail, hunk: Math.max(0, Math.min(hunk, detail.hunks.length - 1)) });
  draw();
  if (hunk > 0) showHunk(view.hunk);
}

/** With no row, the overview. @param {Row | undefined} row */
export async function openRow(row) {
  if (view.isBusy) return;
  await show(row, 0, FIRST_LINES).catch(report);
  // The person wants to see it, so it is opened as it is now. Once is enough for one that keeps changing.
  if (row && row.key === view.row?.key && !view.detail) {
    await exclusively(async () => {
      const dropped = await reload({ dealtWith: row.key });
      if (view.detail) say("warning", named(`${pathOf(row)} had changed since the list was read. This is how it is now.`), ...dropped);
    });
  }
}

export function showMore() {
  return show(view.row, view.hunk, view.lines * 10).catch(report);
}

/** @param {string} text */
export function filterBy(text) {
  view.filter = /** @type {HTMLInputElement} */ (byId("filter")).value = text;
  drawList();
}

/** @param {string[]} keys @param {boolean} isKept @param {string} [hunk] @param {() => unknown} [then] */
export function keep(keys, isKept, hunk, then) {
  return exclusively(async () => {
    const answer = await ask({ do: "keep", keys, hunk, isKept });
    if (answer.outcome === "stale") return sayStale([], "marked", await reload());
    updateRows(answer.rows);
    await (then ? then() : view.detail ? show(view.row, view.hunk, view.lines) : draw());
  });
}

export function keepFile() {
  const { row } = view;
  if (!row || !view.detail) return;
  const rows = listedRows();
  const next = row.kept === "all" ? undefined : rows[rows.findIndex(({ key }) => key === row.key) + 1];
  return keep([row.key], row.kept !== "all", undefined, next && (() => show(next, 0, FIRST_LINES)));
}

/** @param {number} index */
export function keepHunk(index) {
  const { row, detail } = view;
  if (!row || !detail?.isDivisible) return keepFile();
  const { id, isKept } = detail.hunks[index];
  view.hunk = isKept ? index : index + 1;
  return keep([row.key], !isKept, id);
}

/** @param {string[]} paths @param {string} done @param {Node[]} dropped */
function sayStale(paths, done, dropped) {
  const more = paths.length > PATHS_NAMED ? ` and ${counted(paths.length - PATHS_NAMED, "other")}` : "";
  const subject = paths.length > 0 ? paths.slice(0, PATHS_NAMED).join(", ") + more : "something";
  say("warning", named(`Nothing was ${done}: ${subject} changed after the list was read. Each such file is marked until you open it.`), ...dropped);
}

/** @param {{title: string, cause: string[], also: string[], staying: string[], hasRest: boolean}} asked @param {Action} action */
function askToGoOn({ title, cause, also, staying, hasRest }, action) {
  /** @param {string} opening @param {string[]} sentences */
  const list = (opening, sentences) => (sentences.length > 0 ? [make("p", "", opening), listOf(sentences)] : []);
  const body = [
    ...cause.map((sentence) => make("p", "", named(sentence))),
    ...list("This is what becomes of each:", also),
    ...list(staying.length === 1 ? "This stays as it is:" : "These stay as they are:", staying),
  ];
  const stays = action === "takeBack" ? "What you have kept stays, and so do your own later edits. " : "";
  if (body.length === 0) body.push(make("p", "", `${stays}You can reverse this on the page.`));
  const { verb } = ACTIONS[action];
  return question(title, body, !hasRest ? null : staying.length > 0 ? `${verb} the others` : also.length > 0 ? `${verb} all of these` : verb);
}

/** @param {{text: string, notices: string[], deed: number | null}} answer @param {Node[]} dropped */
function sayDone({ text, notices, deed }, dropped) {
  const own = view.listing.deeds.find(({ id }) => id === deed);
  say(dropped.length > 0 ? "warning" : "", named([text, ...notices].join(" ")), ...(own ? wayBack(own) : []), ...dropped);
}

/** @param {Action} action @param {Subject} subject */
export function decide(action, subject) {
  return exclusively(async () => {
    const { doing, done } = ACTIONS[action];
    const request = { do: "decide", revision: view.listing.revision, action, ...subject };
    say("");
    let answer = await withProgress(doing, ask({ ...request, anyway: false }));
    if (answer.outcome === "question") {
      if (!(await askToGoOn(answer, action))) return;
      answer = await withProgress(doing, ask({ ...request, anyway: true }));
    }
    const isDone = answer.outcome === "done";
    const dropped = await reload({ dealtWith: isDone ? subject.file?.key : undefined });
    if (isDone) sayDone(answer, dropped);
    else sayStale(answer.paths ?? [], done, dropped);
  });
}

/** @param {number | undefined} deed */
export function putBack(deed) {
  return exclusively(async () => {
    if (deed === undefined) return;
    const answer = await withProgress("Reversing it", ask({ do: "putBack", deed })).catch((error) => {
      report(error);
      byId("message").append(button("Try again", "link", () => putBack(deed)));
    });
    if (answer) sayDone(answer, await reload());
  });
}

/** @param {string} text */
export function end(text) {
  if (!view.hasEnded) document.body.replaceChildren(make("p", "empty", text));
  view.hasEnded = true;
}

export function finish() {
  return exclusively(async () => {
    await ask({ do: "finish" });
    end("The review is finished. You can close this tab.");
  });
}
