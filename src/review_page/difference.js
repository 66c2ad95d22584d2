// A difference, as hunks, cells or pictures.

import { make, named, visible } from "./dom.js";

/** @import { CellChange, Cells, Hunk, Picture } from "./view.js" */

/** @param {Picture} picture */
export function drawPicture({ label, url }) {
  const image = Object.assign(new Image(), { src: url, alt: label });
  const caption = make("figcaption", "", label);
  image.addEventListener("load", () => caption.append(`, ${image.naturalWidth} × ${image.naturalHeight}`));
  image.addEventListener("error", () => caption.append(", which this browser cannot draw"));
  return make("figure", "", caption, image);
}

/** @param {Hunk} hunk @param {Hunk} last The one with the highest line numbers. @param {HTMLElement[]} controls */
export function drawHunk(hunk, last, controls) {
  const numbers = hunk.lines.flatMap((line) => line.new ?? []);
  const [first, end] = [numbers[0], numbers[numbers.length - 1]];
  const place = first === undefined ? "Deleted lines" : first === end ? `Line ${first}` : `Lines ${first}–${end}`;
  const element = make("section", "hunk", make("div", "bar", place, ...controls));
  const highest = last.lines.at(-1);
  element.style.setProperty("--digits", String(String(Math.max(highest?.old ?? 0, highest?.new ?? 0, 10)).length));
  for (const line of hunk.lines) {
    const text = make("span", "text");
    line.parts.forEach((part, at) => text.append(at % 2 ? make("mark", "", visible(part)) : visible(part)));
    if (line.lacksEnd) text.append(make("span", "hidden-character", "no line end"));
    const before = make("span", "number before", String(line.old ?? ""));
    const after = make("span", "number", String(line.new ?? ""));
    const side = { "-": "old", "+": "new" }[line.sign] ?? "";
    element.append(make("div", `line ${side}`, before, after, make("span", "sign", line.sign), text));
  }
  return element;
}

/** Such as `South!H25 (Jul): 500 → 900`. @param {CellChange} change */
function drawCell({ name, heading, label, old, new: now }) {
  const sides = [...(old === null ? [] : [make("del", "", named(old))]), ...(now === null ? [] : [make("ins", "", named(now))])];
  const change = sides.length === 2 ? [sides[0], " → ", sides[1]] : [...sides, make("span", "dim", old === null ? " (new)" : " (removed)")];
  const text = make("span", "", make("b", "", named(name)), ...(heading ? [named(` (${heading})`)] : []), ": ", ...change);
  return make("div", "cell", text, make("span", "dim label", named(label)));
}

/** @param {Cells} cells */
export function drawCells({ edits, results, formats, others }) {
  /** @type {[string, CellChange[]][]} */
  const lists = [["Cells", edits], ["Results that follow from other cells", results], ["Formats", formats], ["Sheets, rows and what lies on them", others]];
  return lists.filter(([, list]) => list.length > 0).map(([title, list]) => {
    const element = make("section", "cells", make("div", "bar", title));
    list.forEach((change) => element.append(drawCell(change)));
    return element;
  });
}
