// `review_changes` inside the official MCP Apps host library. What it does is judged on the disk.

import assert from "node:assert/strict";
import { test } from "node:test";

import { isToolVisibilityAppOnly } from "@modelcontextprotocol/ext-apps/app-bridge";

import { Chat } from "./chat.js";
import { browser, choose, confirm, idle, LINES, press, THREE_HUNKS, told } from "./driving.js";
import { png, Project } from "./rig.js";

/** @param {import("node:test").TestContext} t @param {Project} project @param {string[]} flags */
async function start(t, project, ...flags) {
  const chat = await Chat.start(browser, project, flags);
  t.after(async () => {
    await chat.close();
    project.remove();
    assert.deepEqual(chat.faults, []);
  });
  return chat;
}

test("in a chat, a staged hunk is applied, a file is discarded, and then the rest is applied", async (t) => {
  const project = new Project({ "text.txt": LINES, "logo.png": png(3, 2, [0, 0, 0]) });
  const before = project.snapshot();
  const chat = await start(t, project, "--stage", "--agent");
  const markup = "</script><img src=x onerror=alert(1)>";
  await chat.change(THREE_HUNKS, { op: "delete", path: "logo.png" }, { op: "write", path: "<b>.txt", content: markup });
  const page = await chat.show(await chat.review());
  await choose(page, "logo.png");
  assert.deepEqual(project.snapshot(), before);
  assert.equal(await page.locator("img").evaluate((one) => /** @type {HTMLImageElement} */ (one).decode().then(() => one.clientWidth)), 3);
  assert.equal(await page.locator("html").evaluate(() => `${document.documentElement.style.colorScheme} ${innerHeight}`), "dark 520");
  await press(page, "Don't delete");
  await told(page, "logo.png will not be deleted");
  await choose(page, "<b>.txt");
  assert.ok((await page.locator(".text").innerText()).startsWith(markup));

  await choose(page, "text.txt");
  await page.locator(".hunk").nth(1).getByRole("button", { name: "Apply" }).click();
  await told(page, "Applied a hunk");
  assert.deepEqual(project.snapshot(), { ...before, "text.txt": LINES.replace("line 20", "row 20") });
  await press(page, "Apply all");
  await told(page, "Applied the changes to 2 files");
  assert.deepEqual(project.snapshot(), { ...before, "text.txt": LINES.replace(/line (5|20|35) /g, "row $1 "), "<b>.txt": markup });
  assert.match(chat.toldToModel.at(-1) ?? "", /Applied the changes to: <b>.txt, text.txt\..* Discarded the changes to: logo.png\./);
  await press(page, "Take it back");
  await told(page, "Took back the changes to 2 files from the disk");
  assert.deepEqual(project.snapshot(), { ...before, "text.txt": LINES.replace("line 20", "row 20") });
});

test("what the agent stages during the review is shown before it is applied, and an old message says that its review is over", async (t) => {
  const project = new Project({});
  const chat = await start(t, project, "--stage");
  await chat.change({ op: "write", path: "shown.txt", content: "1\n" });
  const result = await chat.review();
  let page = await chat.show(result);
  await idle(page);
  await chat.change({ op: "write", path: "late.txt", content: "2\n" });
  await press(page, "Apply all");
  await told(page, "Nothing was applied: late.txt changed");
  assert.deepEqual(project.snapshot(), {});

  // The secret in this result is used up by now.
  page = await chat.show(result);
  await choose(page, "late.txt");
  await press(page, "Apply all");
  await told(page, "Applied the changes to 2 files");
  assert.deepEqual(project.snapshot(), { "shown.txt": "1\n", "late.txt": "2\n" });

  await chat.change({ op: "write", path: "other work.txt", content: "3\n" });
  page = await chat.show(result);
  await page.getByText("This review is over").waitFor();
  assert.equal(await page.locator("button").count(), 0);
});

test("with no stage the chat shows the last job, and takes it back", async (t) => {
  const project = new Project({ "text.txt": LINES });
  const chat = await start(t, project);
  await (await chat.show(await chat.review())).getByText("There are no changes to review").waitFor();
  await chat.change(THREE_HUNKS);
  const page = await chat.show(await chat.review());
  await idle(page);
  await press(page, "Take back all");
  await confirm(page, "Take back");
  await told(page, "Took back the change to text.txt");
  assert.equal(project.read("text.txt"), LINES);
  await press(page, "Bring it back");
  await told(page, "Brought back");
  assert.match(project.read("text.txt"), /row 20/);
});

test("the page's tool is marked as its own, and the page asks again if the first _meta is dropped", async (t) => {
  const project = new Project({});
  const chat = await start(t, project, "--stage");
  const { tools } = await chat.client.listTools();
  assert.deepEqual(tools.filter(isToolVisibilityAppOnly).map(({ name }) => name), ["review_page"]);
  await chat.change({ op: "write", path: "new.txt", content: "1\n" });
  const page = await chat.show({ ...(await chat.review()), _meta: undefined });
  await idle(page);
  await press(page, "Apply all");
  await told(page, "Made new.txt");
  assert.deepEqual(project.snapshot(), { "new.txt": "1\n" });
});
