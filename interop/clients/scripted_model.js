// A model on loopback that makes the tool calls it is given, in the APIs of Claude Code, Codex and Gemini CLI.

import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

/**
 * `input` is text for a tool that takes no JSON.
 * @typedef {{name: string, input: object | string, namespace?: string}} Call
 * @typedef {{type?: string, [field: string]: unknown}} Event
 */

let lastId = 0;

/** @type {(calls: Call[]) => Event[]} */
function anthropic(calls) {
  const usage = { input_tokens: 1, output_tokens: 1 };
  const message = { id: `msg_${++lastId}`, type: "message", role: "assistant", model: "mock", content: [], usage };
  const blocks = calls.map(({ name, input }) => ({
    block: { type: "tool_use", id: `toolu_${++lastId}`, name, input: {} },
    delta: { type: "input_json_delta", partial_json: JSON.stringify(input) },
  }));
  const done = { block: { type: "text", text: "" }, delta: { type: "text_delta", text: "Done." } };
  return [
    { type: "message_start", message },
    ...(calls.length ? blocks : [done]).flatMap(({ block, delta }, index) => [
      { type: "content_block_start", index, content_block: block },
      { type: "content_block_delta", index, delta },
      { type: "content_block_stop", index },
    ]),
    { type: "message_delta", delta: { stop_reason: calls.length ? "tool_use" : "end_turn" }, usage },
    { type: "message_stop" },
  ];
}

/** @type {(calls: Call[]) => Event[]} */
function openai(calls) {
  const items = calls.map(({ name, input, namespace }) => {
    const call = { name, namespace, call_id: `call_${++lastId}` };
    if (typeof input === "string") return { type: "custom_tool_call", ...call, input };
    return { type: "function_call", ...call, arguments: JSON.stringify(input) };
  });
  const done = { type: "message", role: "assistant", content: [{ type: "output_text", text: "Done." }] };
  const response = { id: `response_${++lastId}` };
  return [
    { type: "response.created", response },
    ...(calls.length ? items : [done]).map((item) => ({ type: "response.output_item.done", item })),
    { type: "response.completed", response },
  ];
}

/** @type {(calls: Call[]) => Event[]} */
function google(calls) {
  const parts = calls.length ? calls.map(({ name, input }) => ({ functionCall: { name, args: input } })) : [{ text: "Done." }];
  return [{ candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }] }];
}

/** @type {[RegExp, (calls: Call[]) => Event[]][]} */
const ROUTES = [
  [/^\/v1\/messages(\?|$)/, anthropic],
  [/\/responses$/, openai],
  [/:streamGenerateContent/, google],
];

/**
 * Answers each request that offers a tool with the next of `turns`, and then says that it is done.
 * @param {Call[][]} turns
 * @param {string} offered A name that shows a request to be the agent's, and not one for a title or the like.
 */
export async function startModel(turns, offered) {
  const unplayed = [...turns];
  /** @type {string[]} */
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const events = ROUTES.find(([route]) => route.test(request.url ?? ""))?.[1];
    if (!events || request.method !== "POST") return void response.writeHead(404).end();
    requests.push(body);
    const calls = (body.includes(offered) && unplayed.shift()) || [];
    const line = (/** @type {Event} */ event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`;
    response.writeHead(200, { "content-type": "text/event-stream" }).end(events(calls).map(line).join(""));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { server, requests, url: `http://127.0.0.1:${Object(server.address()).port}` };
}

/**
 * Leads each client to the model, and nowhere else: the model takes no CONNECT.
 * @type {(home: string, url: string) => NodeJS.ProcessEnv}
 */
export function environment(home, url) {
  return {
    HOME: home,
    PATH: process.env.PATH,
    HTTPS_PROXY: url,
    NO_PROXY: "127.0.0.1",
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: "not-a-key",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    // Otherwise the model is not shown a server's tools until it has searched for them.
    ENABLE_TOOL_SEARCH: "false",
    GOOGLE_GEMINI_BASE_URL: url,
    GEMINI_API_KEY: "not-a-key",
    GEMINI_CLI_TRUST_WORKSPACE: "true",
    COPILOT_PROVIDER_BASE_URL: url,
    COPILOT_PROVIDER_TYPE: "anthropic",
    COPILOT_MODEL: "claude-sonnet-4.5",
    COPILOT_OFFLINE: "true",
  };
}
