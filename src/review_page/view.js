// What the page is looking at. What was seen, kept and decided is the server's, and comes with each row and listing.
// The review's `messages.rs` has these shapes on the other side.

/**
 * @typedef {{id: number, client: string, ended: string, files: number, folders: string[], command: string | null, firstName: string | null, isUndone: boolean}} Job
 * @typedef {"deleted" | "added" | "modified" | "renamed"} Status
 * @typedef {{key: string, folder: string, name: string, status: Status, from?: string, isRewritten?: boolean, conflict?: string, kept?: "all" | "some", isUnseen?: boolean}} Row
 * @typedef {"takeBack" | "apply" | "discard"} Action
 * @typedef {{id: number, action: Action, text: string, hasWayBack: boolean}} Deed
 * @typedef {{revision: string, isStage: boolean, job: number | null, picked: number, ownJob: number | null, hasStage: boolean, notes: string[], dropped: string[], coverage: string, directory: string, files: Row[], deeds: Deed[]}} Listing
 * @typedef {{sign: string, old?: number, new?: number, parts: string[], lacksEnd?: boolean}} Line
 * @typedef {{id: string, lines: Line[], isKept: boolean, isInConflict: boolean}} Hunk
 * @typedef {{name: string, heading: string, label: string, old: string | null, new: string | null}} CellChange
 * @typedef {Record<"edits" | "results" | "formats" | "others", CellChange[]>} Cells
 * @typedef {{label: string, url: string}} Picture
 * @typedef {{fingerprint: string, canOverwrite: boolean, hunks: Hunk[], cells: Cells | null}} LaterWork
 * @typedef {{row: Row, hunks: Hunk[], cells: Cells | null, isDivisible: boolean, isCut: boolean, pictures: Picture[], notes: string[], later: LaterWork | null, jobInTheWay: number | null}} Detail
 * @typedef {"deleted" | "rewritten" | "added" | "renamed"} Section
 * @typedef {{id: string, section: Section, folder: string, rows: Row[]}} Group
 */

export const FIRST_LINES = 2000;
/** @type {Record<Section, {title: string, word: string, sign: string}>} */
export const SECTIONS = {
  deleted: { title: "Deleted", word: "deleted", sign: "−" },
  rewritten: { title: "Rewritten", word: "rewritten", sign: "•" },
  added: { title: "New", word: "new", sign: "+" },
  renamed: { title: "Moved", word: "moved", sign: "→" },
};

export const view = {
  listing: /** @type {Listing} */ (/** @type {unknown} */ ({ files: [], deeds: [] })),
  /** The row that is open, or none for the overview. @type {Row | undefined} */
  row: undefined,
  /** What is shown of it, once that has come. @type {Detail | undefined} */
  detail: undefined,
  /** It has changed, and is not shown until the person asks for it. */
  isWaitingForALook: false,
  hunk: 0,
  lines: FIRST_LINES,
  filter: "",
  /** The groups that the person has opened or folded. @type {Map<string, boolean>} */
  openGroups: new Map(),
  isBusy: false,
  hasEnded: false,
};

/** @param {Row} row */
export function pathOf(row) {
  return row.folder + row.name;
}

/** @param {Row} row @returns {Section} */
export function sectionOf({ status, isRewritten }) {
  return isRewritten || status === "modified" ? "rewritten" : status;
}

/** A row that is kept as a whole stays, whatever becomes of it. @param {Row} row */
export function needsALook(row) {
  return Boolean(row.isUnseen) && row.kept !== "all";
}

/** By section, and then by folder. @param {Row[]} rows @returns {Group[]} */
export function groupsOf(rows) {
  const sections = Map.groupBy(rows, sectionOf);
  return /** @type {Section[]} */ (Object.keys(SECTIONS)).flatMap((section) => {
    const folders = Map.groupBy(sections.get(section) ?? [], (row) => row.folder);
    return [...folders].map(([folder, rows]) => ({ id: `${section} ${folder}`, section, folder, rows }));
  });
}

/** Those that the filter lets through. Each of its words is part of a path, or says what has happened to a file. */
export function filteredGroups() {
  const words = view.filter.toLowerCase().split(/\s+/).filter(Boolean);
  /** @param {Row} row */
  const passes = (row) => {
    const marks = [SECTIONS[sectionOf(row)].word, row.conflict && "conflict", row.kept && "kept", needsALook(row) && "unseen"];
    const paths = `${pathOf(row)} ${row.from ?? ""}`.toLowerCase();
    return words.every((word) => (word.startsWith("is:") ? marks.includes(word.slice(3)) : paths.includes(word)));
  };
  return groupsOf(words.length > 0 ? view.listing.files.filter(passes) : view.listing.files);
}

/** Takes the server's word for how some rows stand. @param {Row[]} rows */
export function updateRows(rows) {
  const byKey = new Map(rows.map((row) => [row.key, row]));
  view.listing.files = view.listing.files.map((row) => byKey.get(row.key) ?? row);
  view.row = view.row && (byKey.get(view.row.key) ?? view.row);
}
