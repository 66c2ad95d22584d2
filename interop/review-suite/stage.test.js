// `batas review --staged` in a real browser. What it does is judged on the disk.

import assert from "node:assert/strict";
import { test } from "node:test";

import { choose, confirm, LINES, open, press, ready, THREE_HUNKS, told } from "./driving.js";
import { edit, Project } from "./rig.js";

test("by keyboard, hunks and files are applied and discarded, and a discard is put back", async (t) => {
  const project = new Project({ "text.txt": LINES, "old.txt": "old\n" });
  project.stage([THREE_HUNKS, { op: "delete", path: "old.txt" }, { op: "write", path: "z.txt", content: "z\n" }]);
  const { page, ended } = await open(t, project, "--staged");
  await page.keyboard.press("j");
  await ready(page);
  await page.keyboard.press("Y");
  await told(page, "Deleted old.txt");
  assert.deepEqual(project.snapshot(), { "text.txt": LINES });

  await choose(page, "text.txt");
  await page.keyboard.press("x");
  await told(page, "Discarded a hunk");
  await page.keyboard.press("u");
  await told(page, "Staged a hunk of text.txt again");
  await ready(page);
  for (const key of ["n", "x"]) await page.keyboard.press(key);
  await told(page, "Discarded a hunk");
  await page.keyboard.press("y");
  await told(page, "Applied a hunk");
  assert.deepEqual(project.snapshot(), { "text.txt": LINES.replace("line 35", "row 35") });

  await press(page, "Discard all");
  await confirm(page, "Discard");
  await page.getByText("Nothing is left staged").waitFor();
  await told(page, "Discarded the changes to 2 files");
  assert.deepEqual(project.snapshot(), { "text.txt": LINES.replace("line 35", "row 35") });
  await press(page, "Finish");
  assert.deepEqual(await ended, [0, null]);
});

test("a staged conflict is explained, and only the other files are applied", async (t) => {
  const project = new Project({});
  project.stage(["a.txt", "b.txt"].map((path) => ({ op: "write", path, content: "agent\n" })));
  project.write("a.txt", "mine\n");
  const { page } = await open(t, project, "--staged");
  await choose(page, "a.txt");
  assert.match(await page.locator(".note.conflict").innerText(), /cannot be applied as it is\s+a.txt is taken/);
  await press(page, "Apply all");
  await confirm(page, "Apply the others");
  await told(page, "1 other stays as it is");
  assert.deepEqual(project.snapshot(), { "a.txt": "mine\n", "b.txt": "agent\n" });
});

test("a rewrite that was never shown does not land with Apply all, even after the list is read again", async (t) => {
  const project = new Project({ "note3.txt": LINES });
  project.stage([{ op: "write", path: "note1.txt", content: "as seen\n" }, edit("note3.txt", ["line 5 ", "row 5 "])]);
  const { page } = await open(t, project, "--staged");
  await choose(page, "note1.txt");
  project.stage([edit("note1.txt", ["as seen", "rewritten"])]);
  project.write("note3.txt", `${LINES}mine\n`);
  await choose(page, "note3.txt");
  await page.keyboard.press("r");
  await page.locator("body:not([aria-busy]) .row:has(.remark.unseen)", { hasText: "note1.txt" }).waitFor();
  await choose(page, "note3.txt");
  await press(page, "Apply all");
  await page.getByRole("dialog").getByText("note1.txt has changed since you saw it").waitFor();
  await confirm(page, "Apply the others");
  await told(page, "Applied the change to note3.txt. 1 other stays as it is.");
  assert.deepEqual(Object.keys(project.snapshot()), ["note3.txt"]);
});
