// A chat client that shows MCP Apps: the official client on batas's stdio, and host.js in a browser.

import assert from "node:assert/strict";
import { join } from "node:path";

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { getToolUiResourceUri, RESOURCE_MIME_TYPE } from "@modelcontextprotocol/ext-apps/app-bridge";
import { build } from "rolldown";

import { BATAS } from "./rig.js";

const host = await build({
  input: join(import.meta.dirname, "host.js"),
  platform: "browser",
  output: { format: "iife" },
  write: false,
});

export class Chat {
  /** What the page has asked the chat to tell the model. @type {string[]} */
  toldToModel = [];
  /** Errors in the page, breaches of its policy, and requests to any network. @type {string[]} */
  faults = [];
  /** Hears each answer that the page is given. @type {(answer: any) => void} */
  onAnswer = () => {};

  /** @param {Client} client @param {import("playwright-core").Page} page */
  constructor(client, page) {
    this.client = client;
    this.page = page;
  }

  /** @param {import("playwright-core").Browser} browser @param {import("./rig.js").Project} project @param {string[]} flags */
  static async start(browser, project, flags) {
    const capabilities = { extensions: { "io.modelcontextprotocol/ui": { mimeTypes: [RESOURCE_MIME_TYPE] } } };
    const client = new Client({ name: "test-chat", version: "1" }, { capabilities });
    const args = [...flags, ...project.state, project.folder];
    await client.connect(new StdioClientTransport({ command: BATAS, args, stderr: "ignore" }));
    const page = await browser.newPage();
    const chat = new Chat(client, page);
    page.on("pageerror", (error) => chat.faults.push(error.message));
    page.on("console", (message) => message.type() === "error" && chat.faults.push(message.text()));
    page.on("request", (request) => chat.faults.push(request.url()));
    await page.exposeFunction("callTool", async (/** @type {any} */ params) => {
      const result = await client.callTool(params);
      chat.onAnswer(/** @type {any} */ (result._meta)?.["batas/review"]?.answer);
      return result;
    });
    await page.exposeFunction("tellModel", (/** @type {any} */ params) => chat.toldToModel.push(params.content[0].text));
    await page.addScriptTag({ content: host.output[0].code });
    return chat;
  }

  /** As the model does. @param {object[]} changes */
  async change(...changes) {
    const result = await this.client.callTool({ name: "apply_changes", arguments: { changes } });
    assert.ok(!result.isError, JSON.stringify(result));
  }

  review() {
    return this.client.callTool({ name: "review_changes", arguments: {} });
  }

  /** Shows a result of `review_changes` in the page that the tool names. @param {object} result */
  async show(result) {
    const tool = (await this.client.listTools()).tools.find(({ name }) => name === "review_changes");
    const [page] = (await this.client.readResource({ uri: getToolUiResourceUri(tool ?? {}) ?? "" })).contents;
    assert.ok(page.mimeType === RESOURCE_MIME_TYPE && "text" in page);
    await this.page.evaluate((given) => /** @type {any} */ (window).showApp(...given), [page.text, result]);
    return this.page.frameLocator("iframe");
  }

  async close() {
    await this.page.close();
    await this.client.close();
  }
}
