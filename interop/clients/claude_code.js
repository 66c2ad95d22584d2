// Real Claude Code, with a scripted model on loopback, writes through batas inside and outside the
// folder that it was started in. Run by interop/real-clients, with `claude` on the PATH.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";

const [batas] = process.argv.slice(2);
const WRITE = "mcp__batas__write_file";
const FOLDERS = ["project", "sibling"];

/**
 * One whole message of the model's, as a stream of events.
 * @param {string[]} paths The files to write; none ends the conversation.
 */
function events(paths) {
  const usage = { input_tokens: 1, output_tokens: 1 };
  const message = { id: "msg", type: "message", role: "assistant", model: "mock", content: [], usage };
  const calls = paths.map((path, index) => ({
    block: { type: "tool_use", id: `toolu_${index}`, name: WRITE, input: {} },
    delta: { type: "input_json_delta", partial_json: JSON.stringify({ path, content: "x" }) },
  }));
  const done = { block: { type: "text", text: "" }, delta: { type: "text_delta", text: "Done." } };
  return [
    { type: "message_start", message },
    ...(calls.length ? calls : [done]).flatMap(({ block, delta }, index) => [
      { type: "content_block_start", index, content_block: block },
      { type: "content_block_delta", index, delta },
      { type: "content_block_stop", index },
    ]),
    { type: "message_delta", delta: { stop_reason: calls.length ? "tool_use" : "end_turn" }, usage },
    { type: "message_stop" },
  ]
    .map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`)
    .join("");
}

/**
 * A model that asks once for each file to be written.
 * @param {string[]} paths
 */
async function startModel(paths) {
  let unasked = paths;
  const server = createServer(async (request, response) => {
    const body = await text(request);
    if (!/^\/v1\/messages(\?|$)/.test(request.url ?? "")) return void response.writeHead(404).end();
    const canWrite = body.includes(`"name":"${WRITE}"`);
    response.writeHead(200, { "content-type": "text/event-stream" }).end(events(canWrite ? unasked : []));
    if (canWrite) unasked = [];
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { server, url: `http://127.0.0.1:${Object(server.address()).port}` };
}

/**
 * The folders that get written to, and the protocol version that Claude Code spoke.
 * @param {(work: string) => string[]} flags For batas, given the folder that holds FOLDERS.
 */
async function converse(flags) {
  const home = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "batas-claude-")));
  const [work, requests] = [join(home, "work"), join(home, "requests")];
  const fileIn = (/** @type {string} */ folder) => join(work, folder, "new.txt");
  FOLDERS.forEach((folder) => fs.mkdirSync(join(work, folder), { recursive: true }));
  const { server, url } = await startModel(FOLDERS.map(fileIn));
  const entry = { command: "sh", args: ["-c", 'tee -a "$0" | "$@"', requests, batas, ...flags(work)] };
  const config = JSON.stringify({ mcpServers: { batas: entry } });
  const env = {
    HOME: home,
    PATH: process.env.PATH,
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: "not-a-key",
    // The mock takes no CONNECT, so nothing else can be reached.
    HTTPS_PROXY: url,
    NO_PROXY: "127.0.0.1",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    // Otherwise the model is not shown a server's tools until it has searched for them.
    ENABLE_TOOL_SEARCH: "false",
  };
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

/** @type {[string, (work: string) => string[], string[]][]} */
const CASES = [
  ["--roots ignore writes in both folders", (work) => ["--roots", "ignore", work], FOLDERS],
  ["--roots confine keeps to the project", (work) => ["--roots", "confine", work], ["project"]],
  ["with no directories, the project is allowed", () => [], ["project"]],
];
for (const [claim, flags, expected] of CASES) {
  const { written, version } = await converse(flags);
  assert.deepEqual(written, expected, `${claim}, on ${version}`);
  console.log(`claude-code: ${claim}, on ${version}`);
}
