// The review of a job in a real browser. What it does is judged on the disk.

import assert from "node:assert/strict";
import { test } from "node:test";

import { browser, choose, confirm, idle, LINES, open, press, ready, THREE_HUNKS, told } from "./driving.js";
import { edit, png, Project } from "./rig.js";
import { SCENES } from "./scenes.js";

test("a hunk, a file and then the whole job are taken back", async (t) => {
  const project = new Project({ "text.txt": LINES, "zoo/old.txt": "old\n", "a.txt": "moved\n" });
  const start = project.snapshot();
  project.job(
    [THREE_HUNKS, { op: "delete", path: "zoo", recursive: true }],
    [{ op: "move", path: "a.txt", destination: "b.txt" }, { op: "write", path: "new/file.txt", content: "new\n" }],
  );
  const { page, ended } = await open(t, project);
  assert.deepEqual(await page.locator(".row bdi").allInnerTexts(), ["old.txt", "text.txt", "file.txt", "b.txt"]);
  assert.match(await page.locator("footer").innerText(), /Only changes made through batas/);
  await choose(page, "b.txt");
  assert.match(await page.locator("#file").innerText(), /Moved from a.txt/);

  await choose(page, "text.txt");
  assert.deepEqual(await page.locator("mark").allInnerTexts(), ["line", "row", "line", "row", "line", "row"]);
  await page.locator(".hunk").nth(1).getByRole("button", { name: "Take back" }).click();
  await told(page, "Took back a hunk");
  assert.equal(project.read("text.txt"), LINES.replace("line 5 ", "row 5 ").replace("line 35", "row 35"));
  assert.equal(await page.locator(".hunk").count(), 2);

  await choose(page, "old.txt");
  await press(page, "Restore file");
  await told(page, "Restored zoo/old.txt");
  assert.deepEqual([project.read("zoo/old.txt"), project.read("b.txt")], ["old\n", "moved\n"]);

  await press(page, "Take back all");
  await confirm(page, "Take back");
  await told(page, "Took back the changes to 3 files");
  assert.deepEqual(project.snapshot(), start);
  await press(page, "Finish");
  await page.getByText("The review is finished").waitFor();
  assert.deepEqual(await ended, [0, null]);
});

test("by keyboard and in a narrow panel, what is kept stays and the rest goes back", async (t) => {
  const project = new Project({ "a.txt": "a\n", "b.txt": "b\n", "text.txt": LINES });
  project.job([edit("a.txt", ["a", "A"]), edit("b.txt", ["b", "B"]), THREE_HUNKS]);
  const { page } = await open(t, project);
  await page.setViewportSize({ width: 320, height: 600 });
  for (const key of ["j", "Y", "X"]) {
    await page.keyboard.press(key);
    await ready(page);
  }
  await told(page, "Took back the change to b.txt");
  assert.equal(project.read("b.txt"), "b\n");
  await page.keyboard.press("u");
  await told(page, "Brought back the change to b.txt");
  assert.equal(project.read("b.txt"), "B\n");

  await page.keyboard.press("n");
  await page.keyboard.press("y");
  await page.getByRole("button", { name: "✓ Keep", exact: true }).waitFor();
  // The marks are the server's.
  await page.reload();
  await idle(page);
  assert.ok(await page.evaluate(() => [document.body, ...document.querySelectorAll("main")].every((one) => one.scrollWidth <= 320)));
  await page.getByRole("button", { name: "Take back the rest" }).press("Enter");
  await page.getByRole("dialog").waitFor();
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await told(page, "Took back the changes to 2 files, 1 of them in part");
  assert.deepEqual(project.snapshot(), { "a.txt": "A\n", "b.txt": "b\n", "text.txt": LINES.replace("line 20", "row 20") });
});

test("a file that changed after the page loaded is shown anew before it is touched", async (t) => {
  const project = new Project({ "text.txt": LINES });
  project.job([THREE_HUNKS]);
  const { page } = await open(t, project);
  for (const [button, mine] of [[".hunk .take", "mine\n"], [".title .take", "mine too\n"]]) {
    await choose(page, "text.txt");
    const edited = mine + project.read("text.txt");
    project.write("text.txt", edited);
    await page.locator(button).first().click();
    await told(page, "text.txt changed after the list was read");
    assert.equal(project.read("text.txt"), edited);
    assert.equal(await page.locator(".row .remark.unseen").count(), 1);
  }
  await press(page, "Show it as it is now");
  await ready(page);
  await press(page, "Take back change");
  await told(page, "Took back the change to text.txt");
  assert.equal(project.read("text.txt"), `mine too\nmine\n${LINES}`);
});

test("a conflict is explained, and only the other files go back", async (t) => {
  const project = new Project({ "a.txt": "one\n", "b.txt": "two\n" });
  project.job([edit("a.txt", ["one", "agent"]), edit("b.txt", ["two", "agent"])]);
  project.write("a.txt", "mine\n");
  const { page } = await open(t, project);
  await choose(page, "a.txt");
  assert.match(await page.locator(".note.conflict").innerText(), /a.txt has changed since in the same lines/);
  assert.match(await page.locator(".later .new").innerText(), /mine/);
  await press(page, "Take back all");
  await page.getByRole("dialog").getByText("a.txt has changed since").waitFor();
  assert.equal(project.read("b.txt"), "agent\n");
  await confirm(page, "Take back the others");
  await told(page, "1 other stays as it is");
  assert.deepEqual(project.snapshot(), { "a.txt": "mine\n", "b.txt": "two\n" });
  await press(page, "Take back over the later work");
  await confirm(page, "Take back");
  await told(page, "Took back the change to a.txt");
  assert.equal(project.read("a.txt"), "one\n");
});

test("a tidy of 300 files fits one screen, its one rewrite stands out, and a folder has its own buttons", async (t) => {
  const project = new Project(SCENES.tidy.files);
  SCENES.tidy.make(project);
  const { page } = await open(t, project);
  await page.setViewportSize({ width: 1000, height: 600 });
  assert.ok(await page.evaluate(() => [...document.querySelectorAll("#file, #files")].every((one) => one.scrollHeight <= one.clientHeight)));
  assert.match(await page.locator(".part.rewritten").innerText(), /receipts-1153.txt/);
  assert.match(await page.locator(".part.added").innerText(), /Sorted\/Photos\/\s+50 moved in from Downloads/);
  assert.deepEqual(await page.locator(".row bdi").allInnerTexts(), ["receipts-1153.txt"]);

  await page.locator(".folder", { hasText: "Scans" }).getByRole("button", { name: "Take back" }).click();
  await confirm(page, "Take back");
  await told(page, "Took back the changes to 50 files");
  assert.equal(Object.keys(project.snapshot()).filter((path) => path.startsWith("Downloads/")).length, 50);
  await page.locator("#filter").fill("photos-1002");
  await choose(page, "photos-1002.png");
  assert.equal(await page.locator(".row").count(), 1);
  assert.equal(await page.locator("img").evaluate((one) => /** @type {HTMLImageElement} */ (one).decode().then(() => one.clientWidth)), 160);
});

test("a workbook is shown by cell, and at 380 px a long path leaves the diff in sight", async (t) => {
  const project = new Project(SCENES.refactoring.files);
  SCENES.refactoring.make(project);
  SCENES.workbook.make(project);
  const { page } = await open(t, project);
  await choose(page, "budget.xlsx");
  assert.match(await page.locator(".cell").first().innerText(), /^\w+!C2 \(Jul\): 500 → 900/);
  await page.locator("#jobs").selectOption("1");
  await page.locator(".row", { hasText: "legacy.js" }).waitFor();
  assert.match(await page.locator("#jobs option:checked").innerText(), /7 files in shop/);
  await page.locator("#jobs").press("j");
  await ready(page);
  assert.equal(await page.locator("#jobs").inputValue(), "1");
  await choose(page, "shipping-and-handling.js");
  await page.setViewportSize({ width: 380, height: 600 });
  assert.ok(await page.locator(".line.new").evaluate((line) => line.getBoundingClientRect().bottom < innerHeight));
});

test("markup and unseen characters stay text, and pictures are only pictures", async (t) => {
  const name = '<img src=x onerror="document.title=1">\u202etxt.sh';
  const markup = "</script><script>document.title=1</script><b>bold</b>";
  const drawing = '<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"><script>top.document.title=1</script></svg>';
  const project = new Project({ "logo.png": png(3, 2, [0, 0, 0]), "other.png": png(5, 4, [9, 9, 9]) });
  project.job(
    [{ op: "write", path: name, content: `${markup}\nif (ok\u202e\u200b\x1b\u{e0041}) 👩‍💻\n` }],
    [{ op: "write", path: "drawing.svg", content: drawing }, { op: "delete", path: "logo.png" }],
    [{ op: "copy", path: "other.png", destination: "logo.png" }],
  );
  const { page } = await open(t, project);
  await choose(page, "onerror");
  assert.equal(await page.locator(".text").first().innerText(), markup);
  assert.deepEqual(await page.locator(".text .hidden-character").allInnerTexts(), ["U+202E", "U+200B", "U+001B", "U+E0041"]);
  assert.doesNotMatch(await page.locator("body").innerText(), /\u202e/);
  assert.equal(await page.locator("img, #work b, #work script").count(), 0);
  for (const [file, widths] of /** @type {const} */ ([["drawing.svg", [7]], ["logo.png", [3, 5]]])) {
    await choose(page, file);
    const drawn = await page.evaluate(() => Promise.all([...document.images].map((one) => one.decode().then(() => one.naturalWidth))));
    assert.deepEqual(drawn, widths);
  }
  assert.deepEqual([await page.title(), await page.locator("svg").count()], ["batas review", 0]);
  await choose(page, "onerror");
  await press(page, "Delete new file");
  await told(page, "Deleted");
  assert.deepEqual(Object.keys(project.snapshot()).sort(), ["drawing.svg", "logo.png", "other.png"]);
});

test("an earlier job can be picked, the link works once, and closing the tab ends the review", async (t) => {
  const project = new Project({});
  project.job([{ op: "write", path: "first.txt", content: "1\n" }]);
  project.job([{ op: "write", path: "second.txt", content: "2\n" }]);
  const { page, link, ended } = await open(t, project);
  const other = await browser.newPage();
  await other.goto(link);
  await other.getByText("has been used").waitFor();
  await other.close();
  await page.reload();
  await idle(page);
  await page.locator("#jobs").selectOption("1");
  await choose(page, "first.txt");
  await press(page, "Delete new file");
  await told(page, "Deleted first.txt");
  assert.deepEqual(project.snapshot(), { "second.txt": "2\n" });
  await page.close();
  assert.deepEqual(await ended, [0, null]);
});
