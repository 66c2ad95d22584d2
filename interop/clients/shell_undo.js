// Real Claude Code, Codex, Gemini CLI and Copilot CLI, each set up by `batas setup` in a scratch home. A scripted model edits with the
// client's own tool, runs sed and rm -rf, and writes through batas. One undo must then restore the folder.
// Run by interop/real-clients, with the clients on the PATH.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";

import { environment, startModel } from "./scripted_model.js";

/**
 * @typedef {import("./scripted_model.js").Call} Call
 * @typedef {object} Agent
 * @property {string[]} command
 * @property {(url: string) => Record<string, string>} settings
 * @property {(path: string) => Call} create
 * @property {(command: string) => Call} shell
 * @property {Omit<Call, "input">} write batas's write_file.
 */

const [batas, ...only] = process.argv.slice(2);
// The second fails, which Claude Code reports with an event of its own.
const COMMANDS = ["sed -i.orig s/50/75/ rates.txt", "rm -rf src .env; false"];
const FILES = { "rates.txt": "free from 50\n", ".env": "KEY=1\n", "notes/old.md": "old\n", "src/lib/b.py": "b\n" };

/** @type {Record<string, Agent>} */
const AGENTS = {
  "claude-code": {
    command: ["claude", "--print", "Go.", "--allowedTools", "Bash,Write,mcp__batas__write_file"],
    settings: () => ({}),
    create: (path) => ({ name: "Write", input: { file_path: path, content: "new\n" } }),
    shell: (command) => ({ name: "Bash", input: { command } }),
    write: { name: "mcp__batas__write_file" },
  },
  codex: {
    // The flag stands in for the person, who would trust the hooks in /hooks.
    command: ["codex", "exec", "--skip-git-repo-check", "--sandbox=workspace-write", "--dangerously-bypass-hook-trust", "Go."],
    settings: (url) => ({
      ".codex/config.toml": `check_for_update_on_startup = false
analytics.enabled = false
features = { apps = false, plugins = false }
model = "gpt-5.5"
model_provider = "scripted"
model_providers.scripted = { name = "scripted", base_url = "${url}/v1", wire_api = "responses" }

[mcp_servers.batas]
default_tools_approval_mode = "approve"
`,
      ".codex/rules/default.rules": 'prefix_rule(pattern = ["rm"], decision = "allow")\n',
    }),
    create: (path) => ({ name: "apply_patch", input: `*** Begin Patch\n*** Add File: ${path}\n+new\n*** End Patch\n` }),
    shell: (cmd) => ({ name: "exec_command", input: { cmd } }),
    write: { name: "write_file", namespace: "mcp__batas" },
  },
  gemini: {
    command: ["gemini", "--approval-mode=yolo", "--model=gemini-2.5-flash", "--prompt=Go."],
    settings: () => ({
      ".gemini/settings.json": JSON.stringify({
        privacy: { usageStatisticsEnabled: false },
        security: { auth: { selectedType: "gemini-api-key" } },
      }),
    }),
    create: (path) => ({ name: "write_file", input: { file_path: path, content: "new\n" } }),
    shell: (command) => ({ name: "run_shell_command", input: { command } }),
    write: { name: "mcp_batas_write_file" },
  },
  // Copilot CLI shares VS Code's hooks, but not its servers.
  vscode: {
    command: ["copilot", "--allow-all-tools", "--prompt=Go."],
    settings: () => ({
      ".copilot/mcp-config.json": JSON.stringify({ mcpServers: { batas: { command: batas, args: ["."], tools: ["*"] } } }),
    }),
    create: (path) => ({ name: "create", input: { path, file_text: "new\n" } }),
    shell: (command) => ({ name: "bash", input: { command, description: "Run it" } }),
    write: { name: "batas-write_file" },
  },
};

/** @type {(folder: string, files: Record<string, string>) => void} */
function writeAll(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(folder, name)), { recursive: true });
    fs.writeFileSync(join(folder, name), content);
  }
}

/** @type {(folder: string) => Record<string, string>} */
function snapshot(folder) {
  const content = (/** @type {string} */ path) => (fs.statSync(path).isFile() ? fs.readFileSync(path, "utf8") : "/");
  const names = fs.readdirSync(folder, { recursive: true, encoding: "utf8" });
  return Object.fromEntries(names.map((name) => [name, content(join(folder, name))]));
}

/** @type {(client: string, agent: Agent) => Promise<void>} */
async function trial(client, agent) {
  const home = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "batas-hooks-")));
  const project = join(home, "it's my project");
  const calls = [
    agent.create(join(project, "notes/new.md")),
    ...COMMANDS.map(agent.shell),
    { ...agent.write, input: { path: "through-batas.txt", content: "new\n" } },
  ];
  const { server, url } = await startModel(calls.map((call) => [call]), `"name":"${agent.shell("").name}"`);
  const run = async (/** @type {string[]} */ ...[program, ...args]) => {
    const running = promisify(execFile)(program, args, { cwd: project, env: environment(home, url), timeout: 240_000 });
    running.child.stdin?.end();
    const { stdout, stderr } = await running;
    return stdout + stderr;
  };
  try {
    writeAll(home, agent.settings(url));
    writeAll(project, FILES);
    await run(batas, "setup", client, "--write", project);
    writeAll(project, { "mine.txt": "The person's, from after the copy.\n" });
    const before = snapshot(project);

    const said = await run(...agent.command);
    const after = snapshot(project);
    const left = [after["notes/new.md"], after["rates.txt"], after.src, after[".env"], after["through-batas.txt"]];
    assert.deepEqual(left, ["new\n", "free from 75\n", undefined, undefined, "new\n"], said);
    const history = await run(batas, "history");
    for (const command of COMMANDS) assert.ok(history.includes(command), history);

    await run(batas, "undo", "--job", "last");
    assert.deepEqual(snapshot(project), before, history);
    console.log(`${client}: one undo restored an edit, sed, rm -rf and a write through batas`);
  } finally {
    server.close();
    fs.rmSync(home, { recursive: true });
  }
}

for (const [client, agent] of Object.entries(AGENTS)) {
  if (only.length === 0 || only.includes(client)) await trial(client, agent);
}
