// Runs in the browser: a chat that shows one MCP App in a sandboxed frame, through the official host library.

import { AppBridge, PostMessageTransport } from "@modelcontextprotocol/ext-apps/app-bridge";

/** The test's side. It has the client, and so the connection to batas. @type {any} */
const outside = window;

/** @param {string} html @param {any} result */
outside.showApp = async (html, result) => {
  const frame = document.createElement("iframe");
  frame.sandbox.add("allow-scripts");
  frame.style.cssText = "width: 700px; border: 1px solid gray";
  document.body.replaceChildren(frame);
  const abilities = { serverTools: {}, updateModelContext: { text: {} } };
  const bridge = new AppBridge(null, { name: "test-chat", version: "1" }, abilities, {
    hostContext: { theme: "dark", containerDimensions: { maxHeight: 520, width: 700 } },
  });
  bridge.oncalltool = (params) => outside.callTool(params);
  bridge.onupdatemodelcontext = (params) => outside.tellModel(params).then(() => ({}));
  bridge.onsizechange = ({ height }) => void (frame.style.height = `${height}px`);
  bridge.oninitialized = async () => {
    await bridge.sendToolInput({ arguments: {} });
    await bridge.sendToolResult(result);
  };
  const inside = /** @type {Window} */ (frame.contentWindow);
  await bridge.connect(new PostMessageTransport(inside, inside));
  frame.srcdoc = html;
};
