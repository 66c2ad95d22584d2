// Random decisions on the page, while the agent and the person go on writing. `BATAS_REVIEW_SEEDS=20` makes a long run.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Chat } from "./chat.js";
import { browser, idle, LINES, open } from "./driving.js";
import { edit, Project } from "./rig.js";

const FILES = ["a/one.txt", "a/two.txt", "a/three.txt", "b/four.txt", "b/five.txt", "six.txt"];
const AGENTS_LINES = [4, 19, 34];
/** The last is the agent's too, and so makes conflicts. */
const PERSONS_LINES = [11, 27, 11, 27, 19];
const STEPS = 45;

/** What the test itself knows. It never asks the page what was seen or kept. */
class World {
  /** The files written since the page last showed them, each with whether the list has been read since. @type {Map<string, boolean>} */
  unseen = new Map();
  /** @type {Set<string>} */
  keptFiles = new Set();
  /** Lines that must stay in their files: those of kept hunks, and the person's. @type {Map<string, {path: string, isMine: boolean}>} */
  lasting = new Map();
  writes = 0;
  effects = 0;

  /** @param {number} seed @param {Project} project @param {Chat} agent @param {boolean} isStage */
  constructor(seed, project, agent, isStage) {
    this.seed = seed * 7919 + 1;
    this.project = project;
    this.agent = agent;
    this.isStage = isStage;
  }

  /** @template T @param {T[]} items */
  pick(items) {
    this.seed = (this.seed * 48271) % 2147483647;
    return items[Math.floor(this.seed / 256) % items.length];
  }

  /** An answer that the page has been given. @param {any} answer */
  overhear(answer) {
    if (answer?.files && answer.revision) this.unseen.forEach((_, path) => this.unseen.set(path, true));
    const path = answer?.row && answer.row.folder + answer.row.name;
    if (this.unseen.get(path)) this.unseen.delete(path);
  }

  /** @param {string} path */
  async readAsAgent(path) {
    const result = await this.agent.client.callTool({ name: "read_text_file", arguments: { path } });
    return /** @type {{text: string}[]} */ (result.content)[0].text;
  }

  async agentWrites(path = this.pick(FILES), line = this.pick(AGENTS_LINES)) {
    const old = (await this.readAsAgent(path)).split("\n")[line];
    await this.agent.change(edit(path, [`\n${old}\n`, `\nagent ${++this.writes};\n`]));
    if (!this.isStage) this.lasting.delete(old);
    this.unseen.set(path, false);
  }

  personWrites(path = this.pick(FILES), line = this.pick(PERSONS_LINES)) {
    const lines = this.project.read(path).split("\n");
    this.lasting.delete(lines[line]);
    lines[line] = `mine ${++this.writes};`;
    this.project.write(path, lines.join("\n"));
    // On the agent's own line, a later change of the agent's may build on it.
    if (!AGENTS_LINES.includes(line)) this.lasting.set(lines[line], { path, isMine: true });
    this.unseen.set(path, false);
  }

  /** @param {import("./driving.js").Page} page */
  async act(page) {
    const buttons = await page.locator(this.pick([".row", ".row", ".title .buttons button", ".own .buttons button", ".own .buttons button", ".folder .buttons button", "header .take, header #apply-all", ".way-back"])).and(page.locator(":enabled:visible")).all();
    if (buttons.length === 0) return;
    const button = this.pick(buttons);
    const about = await button.evaluate((one) => ({
      label: one.textContent ?? "",
      kind: ["keep", "way-back", "row"].find((name) => one.classList.contains(name)) ?? (one.ariaPressed ? "keep" : "decide"),
      wasKept: one.ariaPressed === "true",
      path: one.closest("main") && !one.closest(".parts") ? document.querySelector(".title h2")?.textContent : undefined,
      group: one.closest(".folder") ? [...(one.closest(".group")?.querySelectorAll(".row bdi") ?? [])].map((name) => name.textContent) : [],
      line: one.closest(".hunk")?.querySelector(".new .text")?.textContent,
    }));
    const discards = about.label.startsWith("Discard");
    const look = () => Promise.all(FILES.map((path) => (discards ? this.readAsAgent(path) : this.project.read(path))));
    const [before, disk, unseen] = [await look(), this.project.snapshot(), new Set(this.unseen.keys())];
    await button.click();
    const dialog = page.locator("dialog[open]");
    await page.locator("body:not([aria-busy]), dialog[open]").first().waitFor();
    if (await dialog.count()) await dialog.locator("button:visible").last().click();
    await idle(page);
    const [after, message] = [await look(), await page.locator("#message").innerText()];
    const changed = FILES.filter((_, index) => before[index] !== after[index]);
    const context = JSON.stringify({ ...about, message, changed });

    if (about.kind === "keep" && !message.startsWith("Nothing")) this.noteMark(about);
    if (discards || about.kind === "keep" || about.kind === "row") assert.deepEqual(this.project.snapshot(), disk, context);
    if (about.kind === "decide") {
      const said = /^(Took back|Applied|Discarded) (?:the changes to (\d+) files)?/.exec(message);
      assert.equal(changed.length, said ? Number(said[2] ?? 1) : 0, context);
      assert.deepEqual(changed.filter((path) => unseen.has(path)), [], `unseen: ${context}`);
      assert.deepEqual(changed.filter((path) => this.keptFiles.has(path) && path !== about.path), [], `kept: ${context}`);
      if (said && about.path && !about.line) this.forget(about.path);
      if (said && about.line) this.lasting.delete(about.line);
      this.effects += changed.length;
    }
    // The person's own doing is no news to them, but what comes back is listed as it now is.
    if (about.kind === "way-back") changed.forEach((path) => this.forget(path));
    if (message.includes("its mark is dropped")) FILES.filter((path) => message.includes(`${path} is no longer`)).forEach((path) => this.forget(path));
    for (const [line, { path }] of this.lasting) assert.ok(this.project.read(path).includes(line), `${line} has gone: ${context}`);
  }

  /** @param {{wasKept: boolean, path?: string | null, group: (string | null)[], line?: string | null}} about */
  noteMark({ wasKept, path, group, line }) {
    for (const file of path ? [path] : FILES.filter((file) => group.some((name) => name && file.endsWith(name)))) {
      if (wasKept && line) this.lasting.delete(line);
      if (wasKept && line) this.keptFiles.delete(file);
      else if (wasKept) this.forget(file);
      else if (!line) this.keptFiles.add(file);
      else if (this.project.read(file).includes(line)) this.lasting.set(line, { path: file, isMine: false });
    }
  }

  /** @param {string} file */
  forget(file) {
    this.keptFiles.delete(file);
    for (const [line, { path, isMine }] of this.lasting) if (path === file && !isMine) this.lasting.delete(line);
  }
}

const HOSTS = /** @type {const} */ (["a browser", "a chat", "a chat that strips _meta"]);
const seeds = Array.from({ length: Number(process.env.BATAS_REVIEW_SEEDS ?? 1) }, (_, seed) => seed);
const cases = seeds.flatMap((seed) => HOSTS.flatMap((host) => [true, false].map((isStage) => ({ seed, host, isStage }))));

for (const [number, { seed, host, isStage }] of cases.entries()) {
  test(`random decisions on ${isStage ? "the stage" : "a job"} in ${host}, seed ${seed}`, async (t) => {
    const project = new Project(Object.fromEntries(FILES.map((path) => [path, LINES])));
    const agent = await Chat.start(browser, project, isStage ? ["--stage"] : []);
    t.after(() => agent.close());
    const world = new World(number + 1, project, agent, isStage);
    for (const path of FILES) for (const line of AGENTS_LINES) await world.agentWrites(path, line);
    world.unseen.clear();
    /** @type {import("./driving.js").Page} */
    let page;
    if (host === "a browser") {
      const opened = await open(t, project, ...(isStage ? ["--staged"] : []));
      await opened.page.route("**/ask", async (route) => {
        const response = await route.fetch();
        world.overhear(await response.json());
        await route.fulfill({ response });
      });
      t.after(() => opened.page.isClosed() || opened.page.unrouteAll({ behavior: "ignoreErrors" }));
      page = opened.page;
    } else {
      t.after(() => project.remove());
      agent.onAnswer = (answer) => world.overhear(answer);
      page = await agent.show({ ...(await agent.review()), ...(host === "a chat" ? {} : { _meta: undefined }) });
    }
    for (let step = 0; step < STEPS; step++) {
      await idle(page);
      const turn = world.pick(["agent", "agent", "person", "look", "look", ...Array(7).fill("act")]);
      if (turn === "agent") await world.agentWrites();
      else if (turn === "person") world.personWrites();
      else if (turn === "look") await page.locator("main").press("r");
      else await world.act(page);
    }
    t.diagnostic(`${world.effects} files were changed by decisions, around ${world.writes - 18} writes`);
    assert.ok(world.effects > 0);
    assert.deepEqual(agent.faults, []);
  });
}
