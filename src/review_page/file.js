// The wide pane: the overview, or one file with its buttons.

import { decide, keepFile, keepHunk, load, openRow, showMore } from "./actions.js";
import { drawCells, drawHunk, drawPicture } from "./difference.js";
import { button, byId, make, named } from "./dom.js";
import { overview } from "./overview.js";
import { pathOf, SECTIONS, sectionOf, view } from "./view.js";

/** @import { Detail, Hunk, Row } from "./view.js" */

const MOST_LINES = 200000;
/** Each button says what becomes of the file. */
const BUTTONS = {
  deleted: { keep: "Leave deleted", takeBack: "Restore file", apply: "Delete file", discard: "Don't delete" },
  rewritten: { keep: "Keep change", takeBack: "Take back change", apply: "Apply change", discard: "Discard change" },
  added: { keep: "Keep new file", takeBack: "Delete new file", apply: "Create file", discard: "Don't create" },
  renamed: { keep: "Leave it here", takeBack: "Move back", apply: "Move file", discard: "Don't move" },
};

/** @param {string} label @param {boolean} isKept @param {() => unknown} action */
function keepButton(label, isKept, action) {
  return Object.assign(button(isKept ? `✓ ${label}` : label, "keep", action), { ariaPressed: String(isKept) });
}

/** @param {Row} row */
function drawTitle(row) {
  const [section, file] = [sectionOf(row), { key: row.key }];
  const labels = BUTTONS[section];
  const buttons = view.listing.isStage
    ? [button(labels.apply, "give", () => decide("apply", { file })), button(labels.discard, "take", () => decide("discard", { file }))]
    : [keepButton(labels.keep, row.kept === "all", keepFile), button(labels.takeBack, "take", () => decide("takeBack", { file }))];
  buttons.forEach((one) => (one.disabled = !view.detail));
  // The name matters most, so a long folder gives way.
  const path = Object.assign(make("h2", "", make("span", "dim within", named(row.folder)), named(row.name)), { title: pathOf(row) });
  const back = button("‹ All files", "link back", () => openRow(undefined));
  return make("div", "title", back, path, make("span", `status ${section}`, SECTIONS[section].word), make("div", "buttons", ...buttons));
}

/** @param {Row} row @param {Detail} detail */
function drawConflict(row, { later, jobInTheWay, isDivisible }) {
  const { isStage } = view.listing;
  const ways = [];
  if (jobInTheWay) ways.push(button(`Open job ${jobInTheWay}`, "", () => load(jobInTheWay)));
  if (later?.canOverwrite) {
    const label = isStage ? "Apply over the later work" : "Take back over the later work";
    ways.push(button(label, "take", () => decide(isStage ? "apply" : "takeBack", { file: { key: row.key, later: later.fingerprint } })));
  }
  ways.push(button("Look again", "", () => load()));
  const who = jobInTheWay ? `Job ${jobInTheWay} has changed it since. ` : "";
  const hunks = isDivisible ? "decide the other hunks one by one, " : "";
  const advice = `You can ${hunks}${isStage ? "discard this change" : "leave it as it is"}, or clear the cause and look again.`;
  const heading = make("b", "", `This cannot be ${isStage ? "applied" : "taken back"} as it is`);
  const cause = make("p", "", named(`${pathOf(row)} ${row.conflict}. ${who}`));
  const parts = [make("div", "note conflict", heading, cause, make("p", "dim", advice), make("div", "ways", ...ways))];
  if (!later) return parts;
  const work = [...later.hunks.map((hunk) => drawHunk(hunk, later.hunks[later.hunks.length - 1], [])), ...(later.cells ? drawCells(later.cells) : [])];
  if (work.length > 0) parts.push(make("div", "later", make("h3", "side", "Written on the disk since"), ...work));
  return [...parts, make("h3", "side", isStage ? "The staged change" : "The job's change")];
}

/** @param {Row} row @param {Hunk} hunk @param {number} index */
function hunkControls(row, hunk, index) {
  const warning = hunk.isInConflict ? [make("span", "remark conflict", "in conflict")] : [];
  if (!view.detail?.isDivisible) return warning;
  /** @param {string} label @param {string} className @param {import("./view.js").Action} action */
  const deciding = (label, className, action) => {
    const element = button(label, className, () => {
      view.hunk = index;
      decide(action, { file: { key: row.key, hunk: hunk.id } });
    });
    return Object.assign(element, { disabled: hunk.isInConflict && action !== "discard" });
  };
  const buttons = view.listing.isStage
    ? [deciding("Apply", "give", "apply"), deciding("Discard", "take", "discard")]
    : [keepButton("Keep", hunk.isKept, () => keepHunk(index)), deciding("Take back", "take", "takeBack")];
  return [...warning, make("div", "buttons", ...buttons)];
}

/** @param {Row} row */
function drawRowInFull(row) {
  const { detail } = view;
  const parts = [drawTitle(row)];
  if (!detail) {
    const notice = make("b", "", "This has changed since you saw it");
    const show = make("div", "ways", button("Show it as it is now", "", () => openRow(row)));
    return view.isWaitingForALook ? [...parts, make("div", "note unseen-note", notice, show)] : parts;
  }
  if (row.conflict) parts.push(...drawConflict(row, detail));
  if (row.from) parts.push(make("div", "note", "Moved from ", named(row.from)));
  parts.push(...detail.notes.map((note) => make("div", "note", named(note))));
  if (detail.pictures.length > 0) parts.push(make("div", "pictures", ...detail.pictures.map(drawPicture)));
  if (detail.cells) parts.push(...drawCells(detail.cells));
  const hunks = make("div", "own");
  detail.hunks.forEach((hunk, index) => {
    hunks.append(drawHunk(hunk, detail.hunks[detail.hunks.length - 1], hunkControls(row, hunk, index)));
  });
  if (detail.isDivisible) hunks.children[view.hunk]?.classList.add("current");
  const more = view.lines < MOST_LINES ? button("Show more", "link", showMore) : "See the rest with batas diff.";
  return [...parts, hunks, ...(detail.isCut ? [make("div", "note", "The diff goes on. ", more)] : [])];
}

export function drawPane() {
  const hadFocus = byId("file").contains(document.activeElement);
  byId("file").replaceChildren(...(view.row ? drawRowInFull(view.row) : overview()));
  if (hadFocus) byId("file").focus({ preventScroll: true });
}

/** @param {number} index */
export function showHunk(index) {
  const hunks = document.querySelectorAll(".own .hunk");
  if (!hunks[index]) return;
  view.hunk = index;
  hunks.forEach((hunk, at) => hunk.classList.toggle("current", at === index));
  hunks[index].scrollIntoView({ block: "nearest" });
}
