// Making elements. Names and contents were written by an agent, so they enter the document only through `visible`, as
// text nodes.

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} tag @param {string} className @param {(Node | string)[]} children */
export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

/** @param {string} label @param {string} className @param {() => unknown} action */
export function button(label, className, action) {
  const element = /** @type {HTMLButtonElement} */ (make("button", className, label));
  element.addEventListener("click", action);
  return element;
}

/** Characters that show as nothing, or that move others. A joiner or variation inside an emoji does neither. */
const UNSEEN =
  /((?!\t|(?<=\p{Extended_Pictographic}|\p{Emoji_Modifier})\u200d|(?<=\p{Emoji})\ufe0f|(?<=\p{Emoji}\ufe0f)\u200d)[\p{Cc}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}])/u;

/** @param {string} character */
function codeOf(character) {
  const code = (character.codePointAt(0) ?? 0).toString(16).toUpperCase();
  return { "\r": "CR", "\n": "LF" }[character] ?? `U+${code.padStart(4, "0")}`;
}

/** Text with each such character spelled out. @param {string} text */
export function visible(text) {
  const nodes = document.createDocumentFragment();
  text.split(UNSEEN).forEach((part, index) => nodes.append(index % 2 ? make("span", "hidden-character", codeOf(part)) : part));
  return nodes;
}

/** @param {string} text */
export function named(text) {
  const element = make("bdi", "", visible(text));
  element.dir = "ltr";
  return element;
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {string} time */
export function ago(time) {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60000);
  if (minutes < 1) return "just now";
  if (minutes < 120) return `${counted(minutes, "minute")} ago`;
  return `${minutes < 2880 ? counted(Math.floor(minutes / 60), "hour") : counted(Math.floor(minutes / 1440), "day")} ago`;
}

/** For a place that takes no elements. @param {string} text */
export function spelledOut(text) {
  return text.split(UNSEEN).map((part, index) => (index % 2 ? `<${codeOf(part)}>` : part)).join("");
}

/** @param {string[]} sentences */
export function listOf(sentences) {
  const list = make("ul", "");
  sentences.forEach((sentence) => list.append(make("li", "", named(sentence))));
  return list;
}

/** @param {"" | "warning"} kind @param {(Node | string)[]} parts */
export function say(kind, ...parts) {
  const message = document.getElementById("message");
  if (!message) return;
  message.className = kind;
  message.replaceChildren(...parts);
}

/** @param {unknown} error */
export function report(error) {
  const lines = (error instanceof Error ? error.message : String(error)).split("\n");
  say("warning", make("div", "", ...lines.map((line) => make("div", "", named(line)))));
}

/** With no `yes`, it can only be closed. @param {string} title @param {Node[]} body @param {string | null} yes @returns {Promise<boolean>} */
export function question(title, body, yes) {
  const className = yes?.startsWith("Apply") ? "main" : "take";
  const dialog = /** @type {HTMLDialogElement} */ (byId("question"));
  byId("question-title").replaceChildren(named(title));
  byId("question-body").replaceChildren(...body);
  Object.assign(byId("question-yes"), { textContent: yes, className, hidden: yes === null });
  byId("question-no").textContent = yes === null ? "Close" : "Cancel";
  dialog.returnValue = "";
  dialog.showModal();
  byId("question-no").focus();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true });
  });
}
