// One server with a folder of its own. Requests and replies say `{base}` for that folder, so
// that two twins can be given the same call and compared.

import fs from "node:fs";
import { join } from "node:path";
import { after, before, beforeEach } from "node:test";

import { Client, ProtocolError } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

import { reset, snapshot } from "./folder.js";
import { BATAS, REFERENCE, scratchFolder } from "./servers.js";

/** @typedef {Record<string, unknown>} Arguments */

export class Twin {
  #scratch = scratchFolder();
  #conversation = 0;
  base = join(this.#scratch, "home");
  client = new Client({ name: "batas-interop", version: "1" });

  /** @param {string[]} commandLine */
  async start([command, ...args]) {
    reset(this.base);
    const transport = new StdioClientTransport({
      command,
      args: this.#expand(args),
      env: { HOME: this.base, XDG_STATE_HOME: join(this.#scratch, "state"), TZ: "UTC" },
      stderr: "ignore",
    });
    await this.client.connect(transport);
  }

  /** Puts the folder back, and starts a conversation that has read none of it. */
  reset() {
    reset(this.base);
    this.#conversation += 1;
  }

  async stop() {
    await this.client.close();
    fs.rmSync(this.#scratch, { recursive: true });
  }

  /** @param {string} name Relative to the first allowed folder. */
  path(name) {
    return join(this.base, "project", name);
  }

  /** @param {string} name */
  read(name) {
    return fs.readFileSync(this.path(name), "utf8");
  }

  disk() {
    return snapshot(this.base);
  }

  /**
   * @param {string} name
   * @param {Arguments} args
   */
  async call(name, args) {
    const _meta = { threadId: String(this.#conversation) };
    const result = await this.client.callTool({ name, arguments: this.#expand(args), _meta });
    return this.#contract(result);
  }

  /**
   * What must agree about a call: the first block, or else the kind of failure.
   * @param {string} name
   * @param {Arguments} args
   */
  outcome(name, args) {
    return orErrorCode(async () => {
      const { content, isError } = await this.call(name, args);
      const [first] = content;
      if (first.type !== "text") return first;
      if (isError) return { failed: failureKind(first.text) };
      return withoutIncidentals(name, first.text);
    });
  }

  /** @param {string} uri */
  resource(uri) {
    return orErrorCode(async () => {
      const { contents } = await this.client.readResource({ uri: this.#expand(uri) });
      return this.#contract(contents);
    });
  }

  /** @type {<T>(value: T) => T} */
  #expand(value) {
    return JSON.parse(JSON.stringify(value).replaceAll("{base}", this.base));
  }

  /** @type {<T>(value: T) => T} */
  #contract(value) {
    return JSON.parse(JSON.stringify(value).replaceAll(this.base, "{base}"));
  }
}

/** @param {() => Promise<unknown>} request */
async function orErrorCode(request) {
  try {
    return await request();
  } catch (error) {
    if (error instanceof ProtocolError) return { errorCode: error.code };
    throw error;
  }
}

/** @param {string} message */
function failureKind(message) {
  return message.startsWith("Access denied") ? "denied" : "error";
}

/**
 * Takes out what cannot be equal: the wording of errors, moments that a test cannot set (their
 * format still counts), and the lines that batas adds, from `version` on.
 * @param {string} tool
 * @param {string} text
 */
function withoutIncidentals(tool, text) {
  if (tool === "read_multiple_files") {
    return text.replace(/(?<=: Error - ).*?(?=\n---\n|$)/gs, failureKind);
  }
  if (tool === "get_file_info") {
    const moment = /(?<=^(?:created|accessed): )\w{3} \w{3} \d\d \d{4} \d\d:\d\d:\d\d/gm;
    return text.replace(moment, "{moment}").replace(/\nversion: .*/s, "");
  }
  return text;
}

/**
 * Gives the enclosing suite both servers, with fresh folders for each test.
 * @param {string[]} args
 */
export function twins(args = ["{base}/project", "{base}/second"]) {
  const [reference, batas] = [new Twin(), new Twin()];
  before(() =>
    Promise.all([reference.start([...REFERENCE, ...args]), batas.start([...BATAS, ...args])]),
  );
  beforeEach(() => [reference, batas].forEach((twin) => twin.reset()));
  after(() => Promise.all([reference.stop(), batas.stop()]));
  return { reference, batas };
}
