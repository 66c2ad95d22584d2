// The page's backend as an MCP App: JSON-RPC to the chat around it, which passes tool calls on to batas.
// Secrets and answers come in a result's `_meta`. src/mcp/app has the other side.

export const IS_IN_A_CHAT = true;

const META = "batas/review";
const HEIGHT = 600;
const IS_OVER = "This review is over. Ask for the changes again to see what stands now.";

const chat = {
  secret: "",
  lastId: 0,
  /** @type {Map<number, {resolve: (result: any) => void, reject: (error: Error) => void}>} */
  waiting: new Map(),
  /** Any answer may replace the secret, so requests go one at a time. @type {Promise<unknown>} */
  queue: Promise.resolve(),
  takesContext: false,
  /** Which review this is. It is in the text of the first result, which every chat passes on. */
  review: "",
  /** @type {(why: string) => void} */
  onEnd: () => {},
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

/** @param {object} request @returns {Promise<any>} */
async function callForThePage(request) {
  const result = await call("tools/call", { name: "review_page", arguments: { secret: chat.secret, request: JSON.stringify(request) } });
  const own = result._meta?.[META];
  if (!own && !result.isError) throw new Error("This chat cannot pass on the review. Run batas review in a terminal.");
  chat.secret = own?.secret ?? chat.secret;
  return { ...own, text: result.content[0].text };
}

/** Asks for a secret: some chats drop the first, and that of a message which is opened again has been used up. */
async function resume() {
  chat.secret = "";
  await callForThePage({ do: "resume", review: chat.review });
  if (chat.secret) return;
  chat.onEnd(IS_OVER);
  throw new Error(IS_OVER);
}

/** @param {{do: string}} request @returns {Promise<any>} */
async function exchange(request, mayRetry = true) {
  if (!chat.secret) await resume();
  const { answer, isExpired, text } = await callForThePage(request);
  if (isExpired && mayRetry) {
    chat.secret = "";
    return exchange(request, false);
  }
  if (!answer || answer.error) throw new Error(answer?.error ?? text);
  if (answer.forTheModel && chat.takesContext) {
    call("ui/update-model-context", { content: [{ type: "text", text: answer.forTheModel }] }).catch(() => {});
  }
  return answer;
}

/** @param {{do: string}} request @returns {Promise<any>} */
export function ask(request) {
  const answer = chat.queue.then(() => exchange(request));
  chat.queue = answer.catch(() => {});
  return answer;
}

/** @param {{theme?: string, containerDimensions?: {height?: number, maxHeight?: number}}} context */
function fitInto({ theme, containerDimensions: room }) {
  if (theme) document.documentElement.style.colorScheme = theme;
  const height = room?.height ?? Math.min(HEIGHT, room?.maxHeight ?? HEIGHT);
  if (room) send({ method: "ui/notifications/size-changed", params: { height } });
}

/** Shakes hands with the chat, and waits for the result of `review_changes`. @param {(why: string) => void} onEnd */
export async function connect(onEnd) {
  /** @type {Promise<any>} */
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
  const result = await opened;
  const text = result.content[0].text;
  Object.assign(chat, { onEnd, secret: result._meta?.[META]?.secret ?? "", review: /Review (\w+)\.$/.exec(text)?.[1] });
  if (!chat.review) throw new Error(text);
  if (!chat.secret) await resume();
}
