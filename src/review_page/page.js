// The review page. Names and contents were written by an agent, so they enter the document only through `visible`,
// as text nodes. All that the page knows of its backend is `ask`; crates/files/src/review/messages.rs has the shapes.

import { ask, connect, IS_IN_A_CHAT } from "./browser.js";

/**
 * @typedef {{id: number, client: string, ended: string, changes: number, files: number}} Job
 * @typedef {"deleted" | "added" | "modified" | "renamed"} Status
 * @typedef {{key: string, folder: string, name: string, status: Status, from?: string, conflict?: string}} Row
 * @typedef {{revision: string, isStage: boolean, job: number | null, notes: string[], directory: string, files: Row[]}} Listing
 * @typedef {{sign: string, old?: number, new?: number, parts: string[], lacksEnd?: boolean}} Line
 * @typedef {{id: string, lines: Line[]}} Hunk
 * @typedef {{label: string, url: string}} Picture
 * @typedef {{hunks: Hunk[], isDivisible: boolean, isCut: boolean, pictures: Picture[], notes: string[]}} Detail
 * @typedef {{key: string, hunk?: string, kept?: string[]}} Choice
 * @typedef {"takeBack" | "apply" | "discard"} Action
 */

const STATUSES = {
  deleted: { sign: "−", word: "deleted" },
  modified: { sign: "•", word: "changed" },
  added: { sign: "+", word: "new" },
  renamed: { sign: "→", word: "moved" },
};
const ACTIONS = {
  takeBack: { done: "taken back", withOthers: "Take them back too", theOthers: "Take back the others" },
  apply: { done: "applied", withOthers: "Apply them too", theOthers: "Apply the others" },
  discard: { done: "discarded", withOthers: "Discard them too", theOthers: "Discard the others" },
};
const ROWS_IN_A_BLOCK = 100;
const FIRST_LINES = 2000;
const MOST_LINES = 200000;

const state = {
  /** @type {Listing} */
  listing: { revision: "", isStage: false, job: null, notes: [], directory: "", files: [] },
  /** The job that was picked here, or null for what the command selected. @type {number | null} */
  job: null,
  row: 0,
  hunk: 0,
  /** What is shown of the current row, once it has come. @type {Detail | null} */
  detail: null,
  /** By key, so that a file which changes again is no longer marked. @type {Set<string>} */
  keptFiles: new Set(),
  /** By path. @type {Map<string, Set<string>>} */
  keptHunks: new Map(),
  /** The changes that this page has made, and could take back. @type {number[]} */
  made: [],
  /** The last file that had to be read anew, and when. */
  lastStale: { path: "", time: 0 },
  isBusy: false,
  hasEnded: false,
};

// Elements

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} tag @param {string} className @param {(Node | string)[]} children */
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

/** @param {string} label @param {string} className @param {() => unknown} action */
function button(label, className, action) {
  const element = /** @type {HTMLButtonElement} */ (make("button", className, label));
  element.addEventListener("click", action);
  return element;
}

/** Characters that show as nothing, or that move others. A joiner or variation inside an emoji does neither. */
const UNSEEN =
  /((?!\t|(?<=\p{Extended_Pictographic}|\p{Emoji_Modifier})\u200d|(?<=\p{Emoji})\ufe0f|(?<=\p{Emoji}\ufe0f)\u200d)[\p{Cc}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}])/u;

/** @param {string} character */
function codeOf(character) {
  const code = (character.codePointAt(0) ?? 0).toString(16).toUpperCase();
  return { "\r": "CR", "\n": "LF" }[character] ?? `U+${code.padStart(4, "0")}`;
}

/** Text with each such character spelled out. @param {string} text */
function visible(text) {
  const nodes = document.createDocumentFragment();
  text.split(UNSEEN).forEach((part, index) => nodes.append(index % 2 ? make("span", "unseen", codeOf(part)) : part));
  return nodes;
}

/** @param {string} text */
function named(text) {
  const element = make("bdi", "", visible(text));
  element.dir = "ltr";
  return element;
}

/** @param {number} count @param {string} noun */
function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {string} time */
function ago(time) {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60000);
  if (minutes < 1) return "just now";
  if (minutes < 120) return `${counted(minutes, "minute")} ago`;
  return `${minutes < 2880 ? counted(Math.floor(minutes / 60), "hour") : counted(Math.floor(minutes / 1440), "day")} ago`;
}

/** @param {Row} row */
function pathOf(row) {
  return row.folder + row.name;
}

/** @param {"" | "warning"} kind @param {(Node | string)[]} parts */
function say(kind, ...parts) {
  if (state.hasEnded) return;
  byId("message").className = kind;
  byId("message").replaceChildren(...parts);
}

/** @param {unknown} error */
function report(error) {
  const lines = (error instanceof Error ? error.message : String(error)).split("\n");
  say("warning", make("div", "", ...lines.map((line) => make("div", "", named(line)))));
}

/** @param {string} text */
function end(text) {
  if (!state.hasEnded) document.body.replaceChildren(make("p", "empty", text));
  state.hasEnded = true;
}

/** @param {string} title @param {Node[]} body @param {string | null} yes @returns {Promise<boolean>} */
function question(title, body, yes) {
  const className = yes?.startsWith("Apply") ? "main" : "take";
  const dialog = /** @type {HTMLDialogElement} */ (byId("question"));
  byId("question-title").textContent = title;
  byId("question-body").replaceChildren(...body);
  Object.assign(byId("question-yes"), { textContent: yes, className, hidden: yes === null });
  dialog.returnValue = "";
  dialog.showModal();
  byId("question-no").focus();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true });
  });
}

// The jobs, and the files of one

async function drawJobs() {
  /** @type {{jobs: Job[]}} */
  const { jobs } = await ask({ do: "jobs" });
  const options = jobs.map((job) => {
    const client = job.client.split(UNSEEN).map((part, index) => (index % 2 ? `<${codeOf(part)}>` : part));
    const facts = [`Job ${job.id}`, ago(job.ended), counted(job.changes, "change"), client.join("")];
    return new Option(facts.filter(Boolean).join(" · "), String(job.id));
  });
  const select = /** @type {HTMLSelectElement} */ (byId("jobs"));
  // What the command selected stays on offer, even if it is not one job or is an old one.
  const own = select.querySelector("[data-own]");
  const { job } = state.listing;
  if (own) options.unshift(/** @type {HTMLOptionElement} */ (own));
  else if (state.job === null && !jobs.some(({ id }) => id === job)) {
    options.unshift(new Option(job === null ? "The selected changes" : `Job ${job}`, ""));
    options[0].dataset.own = "";
  }
  select.replaceChildren(...options);
  select.value = String(state.job ?? (select.querySelector("[data-own]") ? "" : job));
}

function drawSummary() {
  const { files, directory, notes, isStage } = state.listing;
  const counts = Object.entries(STATUSES).map(([status, { word }]) => {
    return { status, word, count: files.filter((row) => row.status === status).length };
  });
  const kept = files.filter((row) => state.keptFiles.has(row.key)).length;
  counts.push({ status: "conflict", word: "in conflict", count: files.filter((row) => row.conflict).length });
  counts.push({ status: "kept", word: "kept", count: kept });
  const shown = counts.filter(({ count }) => count > 0);
  byId("tally").replaceChildren(
    ...shown.map(({ status, word, count }) => make("span", status, `${count.toLocaleString("en")} ${word}`)),
  );
  byId("folder").replaceChildren(...(directory ? ["in ", named(directory)] : []));
  byId("notes").replaceChildren(...notes.map(named));
  const keepsSome = kept > 0 || files.some((row) => keptHunksOf(row).size > 0);
  const textContent = isStage ? "Discard all" : keepsSome ? "Take back the rest" : "Take back all";
  Object.assign(byId("take-all"), { textContent, hidden: false, disabled: kept === files.length });
  Object.assign(byId("apply-all"), { hidden: !isStage, disabled: files.length === 0 });
  Object.assign(byId("done"), {
    textContent: isStage || kept === files.length ? "Finish" : "Keep all and finish",
    className: isStage ? "" : "main",
    hidden: IS_IN_A_CHAT,
  });
  byId("jobs").hidden = isStage;
  document.body.classList.toggle("stage", isStage);
}

function drawFiles() {
  const { files } = state.listing;
  const blocks = [];
  for (const [index, row] of files.entries()) {
    if (index % ROWS_IN_A_BLOCK === 0) {
      blocks.push(make("div", "rows"));
      blocks[blocks.length - 1].style.setProperty("--rows", String(Math.min(ROWS_IN_A_BLOCK, files.length - index)));
    }
    const block = blocks[blocks.length - 1];
    const isDeleted = row.status === "deleted";
    const startsSection = index === 0 || isDeleted !== (files[index - 1].status === "deleted");
    if (startsSection) block.append(make("div", `section ${isDeleted ? "deleted" : "kept"}`, isDeleted ? "Deleted" : "Changed"));
    if (row.folder && (startsSection || row.folder !== files[index - 1].folder)) {
      block.append(make("div", "folder", named(row.folder)));
    }
    const { sign, word } = STATUSES[row.status];
    const element = make("div", "row", make("span", `status ${row.status}`, sign), named(row.name));
    Object.assign(element, { id: `row-${index}`, role: "option", title: word });
    block.append(element);
  }
  byId("files").replaceChildren(...blocks);
  drawRemarks();
}

/** Marks the rows that are kept or in conflict. */
function drawRemarks() {
  document.querySelectorAll(".remark").forEach((remark) => remark.remove());
  for (const [index, { key, conflict }] of state.listing.files.entries()) {
    if (state.keptFiles.has(key)) byId(`row-${index}`).append(make("span", "remark kept", "✓ kept"));
    else if (conflict) byId(`row-${index}`).append(make("span", "remark conflict", "conflict"));
  }
  drawSummary();
}

/** Reads the list anew, and stays on the same file if that is still there. */
async function load() {
  const before = state.listing.files[state.row];
  /** @type {Listing} */
  const listing = await ask({ do: "files", job: state.job });
  const same = listing.files.findIndex((row) => before && pathOf(row) === pathOf(before));
  state.listing = listing;
  drawFiles();
  await (same < 0 ? showRow(state.row) : showRow(same, state.hunk));
  // This reads much of history, so the first diff does not wait for it.
  if (!listing.isStage) drawJobs().catch(report);
}

// One file

/** @param {number} index */
async function showRow(index, hunk = 0, lines = FIRST_LINES) {
  const { files } = state.listing;
  Object.assign(state, { row: Math.max(0, Math.min(index, files.length - 1)), hunk, detail: null });
  const row = files[state.row];
  const nothing = state.listing.isStage ? "Nothing is left staged here." : "Nothing of these changes is left to review.";
  if (!row) return byId("file").replaceChildren(make("p", "empty", nothing));
  document.querySelector("[aria-selected=true]")?.removeAttribute("aria-selected");
  byId(`row-${state.row}`).ariaSelected = "true";
  byId("files").setAttribute("aria-activedescendant", `row-${state.row}`);
  // This would also scroll a chat to the page, which is not wanted when it has only just been shown.
  if (state.row > 0) byId(`row-${state.row}`).scrollIntoView({ block: "nearest" });
  else byId("files").scrollTop = 0;
  if (lines === FIRST_LINES) drawFile();
  const detail = await ask({ do: "file", key: row.key, lines });
  if (row !== state.listing.files[state.row]) return;
  if (detail.outcome === "stale") {
    say("warning", named(`${pathOf(row)} has changed since the page was loaded. This is how it is now.`));
    return readAnew(row);
  }
  Object.assign(state, { detail: { ...detail, lines }, hunk: Math.max(0, Math.min(hunk, detail.hunks.length - 1)) });
  drawFile();
  if (hunk > 0) showHunk(state.hunk);
}

/** A file that is being written all the time must not keep the page loading. @param {Row} row */
function readAnew(row) {
  const { lastStale } = state;
  const hasJustLoaded = lastStale.path === pathOf(row) && Date.now() - lastStale.time < 2000;
  Object.assign(lastStale, { path: pathOf(row), time: Date.now() });
  if (!hasJustLoaded) return load();
  say("warning", named(`${pathOf(row)} keeps changing.`), button("Look again", "link", refresh));
}

function drawFile() {
  const [row, detail] = [state.listing.files[state.row], state.detail];
  if (!row || state.hasEnded) return;
  const { isStage } = state.listing;
  const keep = isStage
    ? button("Apply file", "give", () => decideFile("apply"))
    : keepButton("Keep file", state.keptFiles.has(row.key), keepFile);
  const take = isStage ? button("Discard file", "take", () => decideFile("discard")) : button("Take back file", "take", takeBackFile);
  take.disabled = !detail;
  keep.disabled = isStage && !detail;
  const status = make("span", `status ${row.status}`, STATUSES[row.status].word);
  const parts = [make("div", "title", make("h2", "", named(pathOf(row))), status, make("div", "buttons", keep, take))];
  if (row.conflict) {
    const command = `batas undo ${state.listing.job === null ? "SELECT" : `--job ${state.listing.job}`} --to DIR`;
    const way = isStage ? ["Undo what is in the way, or discard this."] : ["To get the old version: ", make("code", "", command)];
    const advice = make("p", "dim", "Later work is never overwritten. ", ...way);
    const cause = make("p", "", named(`${pathOf(row)} ${row.conflict}.`));
    parts.push(make("div", "note conflict", make("b", "", `This cannot be ${isStage ? "applied" : "taken back"}`), cause, advice));
  }
  if (row.from) parts.push(make("div", "note", "Moved from ", named(row.from), " to ", named(pathOf(row))));
  if (detail) {
    parts.push(...detail.notes.map((note) => make("div", "note", named(note))));
    if (detail.pictures.length > 0) parts.push(make("div", "pictures", ...detail.pictures.map(drawPicture)));
    parts.push(...detail.hunks.map((hunk, index) => drawHunk(row, detail, hunk, index)));
    if (detail.isCut) parts.push(make("div", "note", "The diff goes on. ", ...moreButton(detail)));
  }
  const hadFocus = byId("file").contains(document.activeElement);
  byId("file").replaceChildren(...parts);
  if (hadFocus) byId("file").focus();
}

/** @param {Detail & {lines?: number}} detail */
function moreButton({ lines = MOST_LINES }) {
  if (lines >= MOST_LINES) return ["See the rest with batas diff."];
  return [button("Show more", "link", () => showRow(state.row, state.hunk, lines * 10).catch(report))];
}

/** @param {Picture} picture */
function drawPicture({ label, url }) {
  const image = Object.assign(new Image(), { src: url, alt: label });
  const caption = make("figcaption", "", label);
  image.addEventListener("load", () => caption.append(`, ${image.naturalWidth} × ${image.naturalHeight}`));
  image.addEventListener("error", () => caption.append(", which this browser cannot draw"));
  return make("figure", "", caption, image);
}

/** @param {Row} row @param {Detail} detail @param {Hunk} hunk @param {number} index */
function drawHunk(row, detail, hunk, index) {
  const numbers = hunk.lines.flatMap((line) => line.new ?? []);
  const [first, last] = [numbers[0], numbers[numbers.length - 1]];
  const place = first === undefined ? "Deleted lines" : first === last ? `Line ${first}` : `Lines ${first}–${last}`;
  const bar = make("div", "bar", place);
  if (detail.isDivisible && state.listing.isStage) {
    const apply = button("Apply", "give", () => decideHunk("apply", index));
    bar.append(make("div", "buttons", apply, button("Discard", "take", () => decideHunk("discard", index))));
  } else if (detail.isDivisible) {
    const isKept = state.keptFiles.has(row.key) || keptHunksOf(row).has(hunk.id);
    const keep = keepButton("Keep", isKept, () => keepHunk(index));
    bar.append(make("div", "buttons", keep, button("Take back", "take", () => takeBackHunk(index))));
  }
  const element = make("section", index === state.hunk && detail.isDivisible ? "hunk current" : "hunk", bar);
  const highest = detail.hunks[detail.hunks.length - 1].lines.at(-1);
  element.style.setProperty("--digits", String(String(Math.max(highest?.old ?? 0, highest?.new ?? 0, 10)).length));
  for (const line of hunk.lines) {
    const text = make("span", "text");
    line.parts.forEach((part, at) => text.append(at % 2 ? make("mark", "", visible(part)) : visible(part)));
    if (line.lacksEnd) text.append(make("span", "unseen", "no line end"));
    const before = make("span", "number before", String(line.old ?? ""));
    const after = make("span", "number", String(line.new ?? ""));
    const side = { "-": "old", "+": "new" }[line.sign] ?? "";
    element.append(make("div", `line ${side}`, before, after, make("span", "sign", line.sign), text));
  }
  return element;
}

/** @param {number} index */
function showHunk(index) {
  const hunks = document.querySelectorAll(".hunk");
  if (!hunks[index]) return;
  state.hunk = index;
  hunks.forEach((hunk, at) => hunk.classList.toggle("current", at === index));
  hunks[index].scrollIntoView({ block: "nearest" });
}

// Keeping, which only marks, and taking back

/** @param {string} label @param {boolean} isKept @param {() => unknown} action */
function keepButton(label, isKept, action) {
  return Object.assign(button(isKept ? "✓ Kept" : label, "", action), { ariaPressed: String(isKept) });
}

/** @param {Row} row */
function keptHunksOf(row) {
  return state.keptHunks.get(pathOf(row)) ?? new Set();
}

function keepFile() {
  const row = state.listing.files[state.row];
  if (!row) return;
  state.keptHunks.delete(pathOf(row));
  const wasKept = state.keptFiles.delete(row.key);
  if (!wasKept) state.keptFiles.add(row.key);
  drawRemarks();
  if (wasKept || state.row === state.listing.files.length - 1) drawFile();
  else showRow(state.row + 1).catch(report);
}

/** @param {number} index */
function keepHunk(index) {
  const [row, detail] = [state.listing.files[state.row], state.detail];
  if (!detail) return;
  if (!detail.isDivisible) return keepFile();
  const ids = detail.hunks.map(({ id }) => id);
  const kept = state.keptFiles.delete(row.key) ? new Set(ids) : keptHunksOf(row);
  if (!kept.delete(ids[index])) kept.add(ids[index]);
  if (!detail.isCut && ids.every((id) => kept.has(id))) return keepFile();
  state.keptHunks.set(pathOf(row), kept);
  drawRemarks();
  drawFile();
  showHunk(kept.has(ids[index]) ? Math.min(index + 1, ids.length - 1) : index);
}

/** One thing at a time, so that a double click does not act on what comes next. @param {() => Promise<unknown>} work */
async function exclusively(work) {
  if (state.isBusy) return;
  state.isBusy = true;
  document.body.ariaBusy = "true";
  await work().catch(report);
  state.isBusy = false;
  document.body.ariaBusy = null;
}

/** @param {Choice[]} files @param {string} what */
async function takeBack(files, what, anyway = false) {
  const answer = await ask({ do: "takeBack", revision: state.listing.revision, files, anyway });
  if (answer.outcome === "question") {
    if (await askToGoOn(answer, "takeBack")) await takeBack(files, what, true);
    return;
  }
  await load();
  if (answer.outcome === "stale") return sayStale(answer, "takeBack");
  if (answer.change) state.made.push(answer.change);
  const skipped = answer.skipped > 0 ? `, except ${answer.skipped} in conflict` : "";
  const text = [`Took back ${what}${skipped}.`, ...answer.notices].join(" ");
  say("", named(text), ...(answer.change ? [button("Put it back", "link", putBack)] : []));
}

/** @param {{paths: string[]}} answer @param {Action} action */
function sayStale({ paths }, action) {
  const subject = paths.length > 0 ? paths.join(", ") : "something";
  say("warning", named(`Nothing was ${ACTIONS[action].done}: ${subject} changed after the page was loaded. Look again, then decide.`));
}

/** @param {{conflicts: string[], also: string[], hasRest: boolean}} answer @param {Action} action */
function askToGoOn({ conflicts, also, hasRest }, action) {
  const { done, withOthers, theOthers } = ACTIONS[action];
  /** @param {string} opening @param {string[]} items */
  const list = (opening, items) => {
    const element = make("ul", "");
    items.forEach((item) => element.append(make("li", "", named(item))));
    return items.length > 0 ? [make("p", "", opening), element] : [];
  };
  const body = [
    ...list("Later work is never overwritten, so these have to stay as they are:", conflicts),
    ...list(`It cannot be ${done} without changes to these:`, also),
  ];
  if (conflicts.length === 0) return question("Other files are involved", body, withOthers);
  return question("Later work is in the way", body, hasRest ? theOthers : null);
}

/** @param {number} index */
function takeBackHunk(index) {
  const [row, detail] = [state.listing.files[state.row], state.detail];
  if (!detail?.isDivisible) return takeBackFile();
  state.hunk = index;
  return exclusively(() => takeBack([{ key: row.key, hunk: detail.hunks[index].id }], `a hunk of ${pathOf(row)}`));
}

function takeBackFile() {
  const row = state.listing.files[state.row];
  if (state.detail) return exclusively(() => takeBack([{ key: row.key }], pathOf(row)));
}

function takeBackAll() {
  return exclusively(async () => {
    const rows = state.listing.files.filter(({ key }) => !state.keptFiles.has(key));
    const files = rows.map((row) => ({ key: row.key, kept: [...keptHunksOf(row)] }));
    const what = `the changes to ${counted(rows.length, "file")}`;
    const body = make("p", "", "What is marked as kept stays, and so do your own later edits. This can be undone.");
    if (await question(`Take back ${what}?`, [body], "Take back")) await takeBack(files, what);
  });
}

function putBack() {
  return exclusively(async () => {
    const change = state.made.pop();
    if (change === undefined) return;
    const answer = await ask({ do: "putBack", change });
    await load();
    if (answer.outcome === "done") say("", "Put it back.");
    else say("warning", `This review no longer has that change. Run batas undo ${change} to put it back.`);
  });
}

// Applying and discarding what is staged

/** With no `file`, all that is listed. @param {"apply" | "discard"} action @param {Choice | null} file @param {string} what */
async function decide(action, file, what, anyway = false) {
  const { revision } = state.listing;
  const warning = [make("p", "", named(`This drops ${what}. Staged work cannot be brought back.`))];
  if (action === "discard" && !anyway && !(await question("Discard it?", warning, "Discard"))) return;
  const answer = await ask({ do: "decide", revision, action, file, anyway });
  if (answer.outcome === "question") {
    if ((await askToGoOn(answer, action)) && revision === state.listing.revision) await decide(action, file, what, true);
    return;
  }
  await load();
  if (answer.outcome === "stale") return sayStale(answer, action);
  const skipped = answer.skipped > 0 ? `, except ${answer.skipped} in conflict` : "";
  const text = [`${action === "apply" ? "Applied" : "Discarded"} ${what}${skipped}.`, ...answer.notices].join(" ");
  const way = answer.change ? [make("span", "dim", "To take it back: ", make("code", "", `batas undo ${answer.change}`))] : [];
  say("", named(text), ...way);
}

/** @param {"apply" | "discard"} action @param {number} index */
function decideHunk(action, index) {
  const [row, detail] = [state.listing.files[state.row], state.detail];
  if (!detail?.isDivisible) return decideFile(action);
  state.hunk = index;
  return exclusively(() => decide(action, { key: row.key, hunk: detail.hunks[index].id }, `a hunk of ${pathOf(row)}`));
}

/** @param {"apply" | "discard"} action */
function decideFile(action) {
  const row = state.listing.files[state.row];
  if (row && state.detail) return exclusively(() => decide(action, { key: row.key }, `the change to ${pathOf(row)}`));
}

/** @param {"apply" | "discard"} action */
function decideAll(action) {
  return exclusively(() => decide(action, null, `the changes to ${counted(state.listing.files.length, "file")}`));
}

// The whole page

function refresh() {
  say("");
  return exclusively(load);
}

function finish() {
  return exclusively(async () => {
    await ask({ do: "finish" });
    end("The review is finished. You can close this tab.");
  });
}

// Events

/** @param {number} index */
function goToRow(index) {
  if (index !== state.row && state.listing.files[index]) showRow(index).catch(report);
}

function showKeys() {
  /** @type {HTMLDialogElement} */ (byId("keys")).showModal();
}

/** @type {Record<string, () => unknown>} */
const KEYS = {
  j: () => goToRow(state.row + 1),
  k: () => goToRow(state.row - 1),
  n: () => showHunk(state.hunk + 1),
  p: () => showHunk(state.hunk - 1),
  y: () => keepHunk(state.hunk),
  Y: keepFile,
  x: () => takeBackHunk(state.hunk),
  X: takeBackFile,
  u: putBack,
  r: refresh,
  "?": showKeys,
};
/** @type {Record<string, () => unknown>} */
const KEYS_OF_THE_STAGE = {
  ...KEYS,
  y: () => decideHunk("apply", state.hunk),
  Y: () => decideFile("apply"),
  x: () => decideHunk("discard", state.hunk),
  X: () => decideFile("discard"),
};
/** @type {Record<string, () => unknown>} */
const KEYS_IN_THE_LIST = {
  ArrowDown: KEYS.j,
  ArrowUp: KEYS.k,
  Home: () => goToRow(0),
  End: () => goToRow(state.listing.files.length - 1),
};

document.addEventListener("keydown", (event) => {
  const isElsewhere = state.hasEnded || document.querySelector("dialog[open]") || event.target === byId("jobs");
  if (isElsewhere || event.ctrlKey || event.metaKey || event.altKey) return;
  const keys = state.listing.isStage ? KEYS_OF_THE_STAGE : KEYS;
  const action = keys[event.key] ?? (event.target === byId("files") ? KEYS_IN_THE_LIST[event.key] : undefined);
  if (!action) return;
  event.preventDefault();
  // A key that is held down may move, but not decide.
  if (!event.repeat || !"xXyYu".includes(event.key)) action();
});
// The second click of a double click would land on whatever has taken the button's place.
byId("file").addEventListener("click", (event) => event.detail > 1 && event.stopPropagation(), { capture: true });
byId("files").addEventListener("click", (event) => {
  const row = /** @type {Element} */ (event.target).closest(".row");
  if (row) goToRow(Number(row.id.slice("row-".length)));
});
byId("jobs").addEventListener("change", () => {
  const { value } = /** @type {HTMLSelectElement} */ (byId("jobs"));
  Object.assign(state, { job: value ? Number(value) : null, row: 0, hunk: 0 });
  say("");
  load().catch(report);
});
// A chat's frame allows no forms, not even to close a dialog.
for (const dialog of document.querySelectorAll("dialog")) {
  dialog.querySelectorAll("button").forEach((one) => one.addEventListener("click", () => dialog.close(one.value)));
}
byId("take-all").addEventListener("click", () => (state.listing.isStage ? decideAll("discard") : takeBackAll()));
byId("apply-all").addEventListener("click", (event) => event.detail < 2 && decideAll("apply"));
byId("done").addEventListener("click", finish);
byId("help").addEventListener("click", showKeys);

connect(end).then(
  () => load().catch(report),
  (error) => end(error.message),
);
