// Real Claude Code, with a scripted model on loopback, writes through batas inside and outside the
// folder that it was started in. Run by interop/real-clients, with `claude` on the PATH.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

import { environment, startModel } from "./scripted_model.js";

const [batas] = process.argv.slice(2);
const WRITE = "mcp__batas__write_file";
const FOLDERS = ["project", "sibling"];

/**
 * The folders that get written to, and the protocol version that Claude Code spoke.
 * @param {(work: string) => string[]} flags For batas, given the folder that holds FOLDERS.
 */
async function converse(flags) {
  const home = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "batas-claude-")));
  const [work, requests] = [join(home, "work"), join(home, "requests")];
  const fileIn = (/** @type {string} */ folder) => join(work, folder, "new.txt");
  FOLDERS.forEach((folder) => fs.mkdirSync(join(work, folder), { recursive: true }));
  const writes = FOLDERS.map((folder) => ({ name: WRITE, input: { path: fileIn(folder), content: "x" } }));
  const { server, url } = await startModel([writes], `"name":"${WRITE}"`);
  const entry = { command: "sh", args: ["-c", 'tee -a "$0" | "$@"', requests, batas, ...flags(work)] };
  const config = JSON.stringify({ mcpServers: { batas: entry } });
  const env = environment(home, url);
  try {
    const args = ["--print", "Write the files.", "--mcp-config", config, "--allowedTools", WRITE];
    const running = promisify(execFile)("claude", args, { cwd: join(work, "project"), env, timeout: 180_000 });
    running.child.stdin?.end();
    await running;
    const versions = [...fs.readFileSync(requests, "utf8").matchAll(/protocolVersion":"([\d-]+)"/g)];
    return { written: FOLDERS.filter((folder) => fs.existsSync(fileIn(folder))), version: versions.at(-1)?.[1] };
  } finally {
    server.close();
    fs.rmSync(home, { recursive: true });
  }
}

/** `claude --worktree` must leave the main checkout alone, although that is what batas is given. */
async function inWorkTree() {
  const home = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "batas-claude-")));
  const project = join(home, "project");
  const { server, url } = await startModel([[{ name: WRITE, input: { path: "new.txt", content: "x" } }]], WRITE);
  const run = (/** @type {string[]} */ ...[program, ...args]) => {
    const running = promisify(execFile)(program, args, { cwd: project, env: environment(home, url), timeout: 180_000 });
    running.child.stdin?.end();
    return running;
  };
  try {
    fs.mkdirSync(project);
    await run("git", "init");
    await run("git", "-c", "user.name=a", "-c", "user.email=a@example.org", "commit", "--allow-empty", "--message=a");
    await run(batas, "setup", "claude-code", "--write", project);
    await run("claude", "--print", "Write the file.", "--worktree", "x", "--allowedTools", WRITE);
    const written = [".claude/worktrees/x/new.txt", "new.txt"].map((path) => fs.existsSync(join(project, path)));
    assert.deepEqual(written, [true, false]);
    console.log("claude-code: with --worktree, a relative path starts in the work tree");
  } finally {
    server.close();
    fs.rmSync(home, { recursive: true });
  }
}

await inWorkTree();

/** @type {[string, (work: string) => string[], string[]][]} */
const CASES = [
  ["by default, Roots are ignored", (work) => [work], FOLDERS],
  ["--roots confine keeps to the project", (work) => ["--roots", "confine", work], ["project"]],
  ["with no directories, the project is allowed", () => [], ["project"]],
];
for (const [claim, flags, expected] of CASES) {
  const { written, version } = await converse(flags);
  assert.deepEqual(written, expected, `${claim}, on ${version}`);
  console.log(`claude-code: ${claim}, on ${version}`);
}
