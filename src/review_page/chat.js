// The page's backend as an MCP App: JSON-RPC to the chat around it, which passes tool calls on to batas.
// Secrets and answers come in a result's `_meta`. src/mcp/app has the other side.

export const IS_IN_A_CHAT = true;

const META = "batas/review";
const HEIGHT = 600;

const chat = {
  secret: "",
  lastId: 0,
  /** @type {Map<number, {resolve: (result: any) => void, reject: (error: Error) => void}>} */
  waiting: new Map(),
  /** Any answer may replace the secret, so requests go one at a time. @type {Promise<unknown>} */
  queue: Promise.resolve(),
  takesContext: false,
  /** What the person has done, for the model. @type {Set<string>} */
  deeds: new Set(),
};

/** @param {object} message */
function send(message) {
  parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
}

/** @param {string} method @param {object} params @returns {Promise<any>} */
function call(method, params) {
  return new Promise((resolve, reject) => {
    chat.waiting.set(++chat.lastId, { resolve, reject });
    send({ id: chat.lastId, method, params });
  });
}

/** Takes the secret out of the result of `review_changes`. @param {any} result */
function begin(result) {
  chat.secret = result._meta?.[META]?.secret ?? "";
  if (chat.secret) return;
  const hasReview = result._meta?.[META] || result.isError;
  throw new Error(hasReview ? result.content[0].text : "This chat cannot pass on the review. Run batas review in a terminal.");
}

/** @param {{do: string, action?: string}} request @returns {Promise<any>} */
async function exchange(request, mayRetry = true) {
  const result = await call("tools/call", {
    name: "review_page",
    arguments: { secret: chat.secret, request: JSON.stringify(request) },
  });
  const { secret, answer, isExpired } = result._meta?.[META] ?? {};
  if (isExpired && mayRetry) {
    // As when an old chat is opened again. What was decided on the old listing is never sent a second time.
    begin(await call("tools/call", { name: "review_changes", arguments: {} }));
    return ["jobs", "files"].includes(request.do) ? exchange(request, false) : { outcome: "stale", paths: [] };
  }
  chat.secret = secret ?? chat.secret;
  if (!answer || answer.error) throw new Error(answer?.error ?? result.content[0].text);
  if (answer.outcome === "done") tellModel(request.action ?? request.do);
  return answer;
}

/** @param {{do: string}} request @returns {Promise<any>} */
export function ask(request) {
  const answer = chat.queue.then(() => exchange(request));
  chat.queue = answer.catch(() => {});
  return answer;
}

/** @param {string} deed */
function tellModel(deed) {
  chat.deeds.add({ apply: "applied staged changes", discard: "discarded staged changes" }[deed] ?? "undone changes");
  const text = `In the review, the user has ${[...chat.deeds].join(" and ")}. list_changes shows what stands.`;
  if (chat.takesContext) call("ui/update-model-context", { content: [{ type: "text", text }] }).catch(() => {});
}

/** @param {{theme?: string, containerDimensions?: {height?: number, maxHeight?: number}}} context */
function fitInto({ theme, containerDimensions: room }) {
  if (theme) document.documentElement.style.colorScheme = theme;
  const height = room?.height ?? Math.min(HEIGHT, room?.maxHeight ?? HEIGHT);
  if (room) send({ method: "ui/notifications/size-changed", params: { height } });
}

/** Shakes hands with the chat, and waits for the result of `review_changes`. @param {(why: string) => void} onEnd */
export async function connect(onEnd) {
  const opened = new Promise((resolve) => {
    addEventListener("message", ({ source, data }) => {
      if (source !== parent || data?.jsonrpc !== "2.0") return;
      if (data.method === "ui/notifications/tool-result") resolve(data.params);
      else if (data.method === "ui/notifications/tool-cancelled") onEnd("The review was cancelled.");
      else if (data.method === "ui/notifications/host-context-changed") fitInto(data.params);
      else if (data.method === "ping" || data.method === "ui/resource-teardown") send({ id: data.id, result: {} });
      else if (data.method && "id" in data) send({ id: data.id, error: { code: -32601, message: "Method not found" } });
      else if (!data.method) {
        const waiter = chat.waiting.get(data.id);
        chat.waiting.delete(data.id);
        if (data.error) waiter?.reject(new Error(data.error.message));
        else waiter?.resolve(data.result);
      }
    });
  });
  const hello = { appInfo: { name: "batas review", version: "1" }, appCapabilities: {}, protocolVersion: "2026-01-26" };
  const { hostCapabilities, hostContext } = await call("ui/initialize", hello);
  chat.takesContext = Boolean(hostCapabilities?.updateModelContext);
  send({ method: "ui/notifications/initialized" });
  fitInto({ containerDimensions: {}, ...hostContext });
  begin(await opened);
}
