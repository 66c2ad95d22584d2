// What the page opens with: the whole job on one screen, and what the person has done with it.

import { filterBy, openRow, putBack } from "./actions.js";
import { button, counted, make, named } from "./dom.js";
import { groupsOf, needsALook, pathOf, SECTIONS, sectionOf, view } from "./view.js";

/** @import { Deed, Row } from "./view.js" */

/** Each part has no more lines, however large the job. */
const LINES = 6;
const WAYS_BACK = { takeBack: "Bring it back", discard: "Stage it again", apply: "Take it back" };

/** @param {string} text @param {() => unknown} action */
function link(text, action) {
  const element = button("", "link", action);
  element.append(named(text));
  return element;
}

/** @param {HTMLElement[][]} lines @param {string} noun @param {string} filter */
function firstOf(lines, noun, filter) {
  const shown = lines.length > LINES ? lines.slice(0, LINES - 1) : lines;
  const rest = lines.length - shown.length;
  const more = rest > 0 ? [[link(`and ${counted(rest, `more ${noun}`)}`, () => filterBy(filter))]] : [];
  return make("ul", "", ...[...shown, ...more].map((line) => make("li", "", ...line)));
}

/** @param {string} kind @param {string} title @param {HTMLElement} list */
function part(kind, title, list) {
  return make("section", `part ${kind}`, make("h3", "", title), list);
}

/** The files or, if they are many and share folders, those. @param {string} kind @param {string} title @param {Row[]} rows */
function filesPart(kind, title, rows) {
  if (rows.length === 0) return [];
  const [filter, heading] = [`is:${kind}`, `${title}: ${counted(rows.length, "file")}`];
  const folders = [...Map.groupBy(rows, (row) => row.folder)].sort(([, a], [, b]) => b.length - a.length);
  /** @param {Row} row */
  const fileLine = (row) => {
    const from = row.from ? [make("span", "dim", "moved from ", named(row.from))] : [];
    return [link(pathOf(row), () => openRow(row)), ...from];
  };
  if (rows.length <= LINES) return part(kind, heading, firstOf(rows.map(fileLine), "file", filter));
  const lines = folders.map(([folder, own], index) => {
    if (index >= LINES) return [];
    if (own.length === 1) return fileLine(own[0]);
    return [link(folder || "./", () => filterBy(`${filter} ${folder}`)), make("span", "dim", counted(own.length, "file"))];
  });
  return part(kind, heading, firstOf(lines, "folder", filter));
}

/** @param {Row[]} rows */
function gainsPart(rows) {
  const arrived = rows.filter(({ status }) => status === "added" || status === "renamed");
  const folders = [...Map.groupBy(arrived, (row) => row.folder)].sort(([, a], [, b]) => b.length - a.length);
  const lines = folders.map(([folder, own], index) => {
    if (index >= LINES) return [];
    const moved = own.flatMap((row) => row.from ?? []);
    const sources = [...new Set(moved.map((path) => path.replace(/[^/\\]*$/, "") || "./"))];
    const from = sources.length > 2 ? counted(sources.length, "folder") : sources.join(" and ");
    const way = sources.length === 1 && from === (folder || "./") ? "renamed" : `moved in from ${from}`;
    const counts = [[own.length - moved.length, "new"], [moved.length, way]].filter(([count]) => count);
    const words = counts.map(([count, word]) => `${count.toLocaleString("en")} ${word}`).join(", ");
    const name = own.length === 1 ? link(pathOf(own[0]), () => openRow(own[0])) : link(folder || "./", () => filterBy(folder));
    return [name, make("span", "dim", named(own.length === 1 ? (own[0].from ? `moved from ${own[0].from}` : "new") : words))];
  });
  return lines.length === 0 ? [] : part("added", `New or moved: ${counted(arrived.length, "file")}`, firstOf(lines, "folder", ""));
}

/** @param {Deed} deed */
export function wayBack({ id, action, hasWayBack }) {
  return hasWayBack ? [button(WAYS_BACK[action], "link way-back", () => putBack(id))] : [];
}

export function overview() {
  const { files, directory, notes, deeds, isStage } = view.listing;
  const counts = groupsOf(files).reduce((sums, { section, rows }) => sums.set(section, (sums.get(section) ?? 0) + rows.length), new Map());
  const tally = Object.entries(SECTIONS).filter(([section]) => counts.has(section));
  const nothing = isStage ? "Nothing is left staged here" : "Nothing of these changes is left to review";
  const heading = make("h2", "", files.length === 0 ? nothing : `${counted(files.length, "file")} ${isStage ? "would change" : "changed"}`);
  const facts = tally.map(([section, { word }]) => make("span", `status ${section}`, `${counts.get(section).toLocaleString("en")} ${word}`));
  const where = directory ? [make("span", "dim", "in ", named(directory))] : [];
  const done = deeds.map((deed) => make("li", "", named(deed.text), ...wayBack(deed)));
  const parts = [
    filesPart("unseen", "Changed since you saw the list", files.filter(needsALook)),
    filesPart("conflict", "In conflict", files.filter((row) => row.conflict)),
    filesPart("deleted", "Deleted", files.filter((row) => row.status === "deleted")),
    filesPart("rewritten", "Rewritten", files.filter((row) => sectionOf(row) === "rewritten")),
    gainsPart(files),
    done.length > 0 ? part("deeds", "What you have done here", make("ul", "", ...done)) : [],
  ];
  const remarks = notes.map((note) => make("div", "note", named(note)));
  return [make("div", "summary", heading, ...facts, ...where), ...remarks, make("div", "parts", ...parts.flat())];
}
