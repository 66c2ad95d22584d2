// `batas review --staged` in a real browser. What it does is judged on the disk.

import assert from "node:assert/strict";
import { test } from "node:test";

import { choose, confirm, LINES, open, press, ready, THREE_HUNKS, told } from "./driving.js";
import { Project } from "./rig.js";

test("by keyboard, hunks and files are applied and discarded, and a discard can be called off", async (t) => {
  const project = new Project({ "text.txt": LINES, "old.txt": "old\n" });
  project.stage([THREE_HUNKS, { op: "delete", path: "old.txt" }, { op: "write", path: "z.txt", content: "z\n" }]);
  const { page, ended } = await open(t, project, "--staged");
  await page.keyboard.press("Y");
  await told(page, "Applied the change to old.txt");
  assert.deepEqual(project.snapshot(), { "text.txt": LINES });

  await choose(page, "text.txt");
  for (const keys of [["x", "Escape"], ["n", "x", "Tab", "Enter"]]) {
    for (const key of keys) await page.keyboard.press(key);
    await ready(page);
  }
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
  assert.match(await page.locator(".note.conflict").innerText(), /cannot be applied\s+a.txt is taken/);
  await press(page, "Apply all");
  await confirm(page, "Apply the others");
  await told(page, "except 1 in conflict");
  assert.deepEqual(project.snapshot(), { "a.txt": "mine\n", "b.txt": "agent\n" });
});
