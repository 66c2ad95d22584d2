// The top of the page, and the list of files by folder.

import { decide, keep, openRow } from "./actions.js";
import { ask, IS_IN_A_CHAT } from "./browser.js";
import { ago, button, byId, counted, make, named, spelledOut } from "./dom.js";
import { filteredGroups, needsALook, SECTIONS, sectionOf, view } from "./view.js";

/** @import { Group, Job, Row } from "./view.js" */

/** A list of no more rows is not folded. In a longer one, neither is a short section of what was deleted or rewritten. */
const SHORT_LIST = 30;
const SHORT_SECTION = 12;
const ROWS_AT_A_TIME = 200;

/** How many rows of each group are drawn, where the person has asked for more. @type {Map<string, number>} */
const drawnRows = new Map();

export async function drawJobs() {
  /** @type {{jobs: Job[]}} */
  const { jobs } = await ask({ do: "jobs" });
  if (view.hasEnded) return;
  const { ownJob, hasStage, picked } = view.listing;
  const options = jobs.map((job) => {
    const files = `${counted(job.files, "file")} in ${job.folders.join(", ")}`;
    const about = job.command ?? job.firstName;
    const facts = [`Job ${job.id}`, ago(job.ended), files, job.client, about, job.isUndone && "taken back"];
    return new Option(spelledOut(facts.filter(Boolean).join(" · ")), String(job.id === ownJob ? 0 : job.id));
  });
  // What the review was opened with stays on offer, even if it is not one job or is an old one.
  if (!jobs.some(({ id }) => id === ownJob)) {
    options.unshift(new Option(hasStage ? "Staged changes" : ownJob === null ? "The selected changes" : `Job ${ownJob}`, "0"));
  }
  if (!options.some(({ value }) => value === String(picked))) options.push(new Option(`Job ${picked}`, String(picked)));
  const select = /** @type {HTMLSelectElement} */ (byId("jobs"));
  select.replaceChildren(...options);
  Object.assign(select, { value: String(picked), hidden: hasStage && options.length === 1 });
}

function drawHeader() {
  const { files, isStage, coverage } = view.listing;
  const undecided = files.filter((row) => row.kept !== "all").length;
  const textContent = isStage ? "Discard all" : files.some((row) => row.kept) ? "Take back the rest" : "Take back all";
  Object.assign(byId("take-all"), { textContent, hidden: false, disabled: undecided === 0 });
  Object.assign(byId("apply-all"), { hidden: !isStage, disabled: files.length === 0 });
  Object.assign(byId("done"), {
    textContent: isStage || undecided === 0 ? "Finish" : "Keep all and finish",
    className: isStage ? "" : "main",
    hidden: IS_IN_A_CHAT,
  });
  byId("coverage").textContent = coverage.replaceAll("`", "");
  document.body.classList.toggle("stage", isStage);
  document.body.classList.toggle("has-file", view.row !== undefined);
}

/** @param {Row[]} rows */
function remarksOn(rows) {
  /** @type {[string, string, (row: Row) => unknown][]} */
  const kinds = [
    ["unseen", "changed since seen", needsALook],
    ["conflict", "in conflict", (row) => row.conflict],
    ["kept", "kept", (row) => row.kept === "all"],
    ["kept", "partly kept", (row) => row.kept === "some"],
  ];
  return kinds.flatMap(([kind, words, applies]) => {
    const count = rows.filter(applies).length;
    return count === 0 ? [] : make("span", `remark ${kind}`, count < rows.length ? `${count.toLocaleString("en")} ${words}` : words);
  });
}

/** @param {Row} row */
function drawRow(row) {
  const section = sectionOf(row);
  const element = button("", "row", () => openRow(row));
  element.append(make("span", `status ${section}`, SECTIONS[section].sign), named(row.name), ...remarksOn([row]));
  if (row.key === view.row?.key) element.ariaCurrent = "true";
  return element;
}

/** @param {Group} group @param {boolean} isOpenAtFirst */
function drawGroup({ id, folder, rows }, isOpenAtFirst) {
  const current = rows.findIndex((row) => row.key === view.row?.key);
  const isOpen = view.openGroups.get(id) ?? isOpenAtFirst;
  const fold = button("", "fold", () => {
    view.openGroups.set(id, !isOpen);
    drawList();
  });
  fold.append(named(folder || "./"), ...(rows.length > 1 ? [make("span", "count", rows.length.toLocaleString("en"))] : []));
  Object.assign(fold, { ariaExpanded: String(isOpen) }).dataset.group = id;
  const line = make("div", "folder", fold, ...(isOpen ? [] : remarksOn(rows)));
  if (rows.length > 1) line.append(make("div", "buttons", ...groupButtons(rows)));
  const element = make("div", "group", line);
  if (!isOpen) return element;
  const count = Math.max(drawnRows.get(id) ?? ROWS_AT_A_TIME, current + 1);
  rows.slice(0, count).forEach((row) => element.append(drawRow(row)));
  const showMore = () => {
    drawnRows.set(id, count * 5);
    drawList();
  };
  if (rows.length > count) element.append(button(`Show more of ${counted(rows.length, "file")}`, "link more", showMore));
  return element;
}

/** @param {Row[]} rows */
function groupButtons(rows) {
  const keys = rows.map((row) => row.key);
  if (view.listing.isStage) {
    return [button("Apply", "give", () => decide("apply", { keys })), button("Discard", "take", () => decide("discard", { keys }))];
  }
  const areKept = rows.every((row) => row.kept === "all");
  const mark = Object.assign(button(areKept ? "✓ Kept" : "Keep", "", () => keep(keys, !areKept)), { ariaPressed: String(areKept) });
  return [mark, Object.assign(button("Take back", "take", () => decide("takeBack", { keys })), { disabled: areKept })];
}

export function drawList() {
  const groups = filteredGroups();
  const total = groups.reduce((sum, { rows }) => sum + rows.length, 0);
  const list = document.createDocumentFragment();
  for (const [section, own] of Map.groupBy(groups, (group) => group.section)) {
    const count = own.reduce((sum, { rows }) => sum + rows.length, 0);
    const standsOut = ["deleted", "rewritten"].includes(section) && count <= SHORT_SECTION;
    list.append(make("h2", `section ${section}`, `${SECTIONS[section].title} · ${count.toLocaleString("en")}`));
    own.forEach((group) => list.append(drawGroup(group, total <= SHORT_LIST || standsOut)));
  }
  if (total === 0 && view.filter) list.append(make("p", "dim none", "No file fits the filter."));
  const focused = document.activeElement instanceof HTMLElement && byId("files").contains(document.activeElement) && document.activeElement;
  byId("files").replaceChildren(list);
  if (focused) {
    const again = [...byId("files").querySelectorAll("button")].find((one) => one.dataset.group && one.dataset.group === focused.dataset.group);
    (again ?? byId("files")).focus({ preventScroll: true });
  }
  byId("overview").ariaCurrent = view.row ? null : "true";
  drawHeader();
}
