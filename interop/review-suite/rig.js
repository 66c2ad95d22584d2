// A project that an agent works in, and `batas review` of it in a browser.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { createInterface } from "node:readline";
import { crc32, deflateSync } from "node:zlib";

import { chromium } from "playwright-core";

export const BATAS = process.env.BATAS ?? "batas";

export function launch() {
  return chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-gpu"] });
}

/** Starts `batas review`, and waits for its link. @param {string[]} options */
export async function startReview(options) {
  const child = spawn(BATAS, ["review", "--no-open", ...options], { stdio: ["ignore", "pipe", "pipe"] });
  const ended = once(child, "close");
  let errors = "";
  child.stderr.on("data", (text) => (errors += text));
  for await (const link of createInterface(child.stdout)) {
    child.stdout.resume();
    return { child, link, ended };
  }
  await ended;
  throw new Error(`batas review printed no link: ${errors}`);
}

export class Project {
  /** @param {Record<string, string | Buffer>} files @param {string} top An empty folder, which is removed at the end. */
  constructor(files, top = mkdtempSync(join(tmpdir(), "batas-"))) {
    this.top = realpathSync(top);
    this.folder = join(this.top, "shop");
    this.state = ["--state-dir", join(this.top, "state")];
    mkdirSync(this.folder);
    Object.entries(files).forEach(([path, content]) => this.write(path, content));
  }

  /** As the person does, without batas. @param {string} path @param {string | Buffer} content */
  write(path, content) {
    mkdirSync(dirname(join(this.folder, path)), { recursive: true });
    writeFileSync(join(this.folder, path), content);
  }

  /** @param {string} path */
  read(path) {
    return readFileSync(join(this.folder, path), "utf8");
  }

  /** Every file's bytes, and every folder. */
  snapshot() {
    const entries = readdirSync(this.folder, { recursive: true, withFileTypes: true }).map((entry) => {
      const path = join(entry.parentPath, entry.name);
      return [relative(this.folder, path), entry.isFile() ? readFileSync(path, "latin1") : null];
    });
    return Object.fromEntries(entries);
  }

  /** One job: a connection that calls `apply_changes` once with each list. @param {object[][]} calls */
  job(...calls) {
    this.#connect([], calls.map((changes) => ({ name: "apply_changes", arguments: { changes } })));
  }

  /** The same under `--stage`. @param {object[][]} calls */
  stage(...calls) {
    this.#connect(["--stage"], calls.map((changes) => ({ name: "apply_changes", arguments: { changes } })));
  }

  /** A job of one call. @param {string} name @param {object} given */
  call(name, given) {
    this.#connect([], [{ name, arguments: given }]);
  }

  /** A job that a shell does, under `batas run`. @param {string} command */
  shell(command) {
    const { status, stderr } = spawnSync(BATAS, ["run", ...this.state, "--", "sh", "-c", command], { cwd: this.folder, encoding: "utf8" });
    assert.equal(status, 0, stderr);
  }

  /** @param {string[]} flags @param {object[]} calls */
  #connect(flags, calls) {
    const clientInfo = { name: "example-agent", version: "1" };
    const messages = [
      { id: 0, method: "initialize", params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo } },
      { method: "notifications/initialized" },
      ...calls.map((params, index) => ({ id: index + 1, method: "tools/call", params })),
    ];
    const input = messages.map((message) => JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n").join("");
    const { stdout, stderr } = spawnSync(BATAS, [...flags, ...this.state, this.folder], { input, encoding: "utf8" });
    const replies = stdout.split("\n").filter(Boolean).map((line) => JSON.parse(line));
    assert.equal(replies.filter(({ result }) => result && !result.isError).length, calls.length + 1, stdout + stderr);
  }

  remove() {
    rmSync(this.top, { recursive: true });
  }
}

/** @param {string} path @param {[string, string][]} pairs */
export function edit(path, ...pairs) {
  return { op: "edit", path, edits: pairs.map(([oldText, newText]) => ({ oldText, newText })) };
}

/** A PNG of one colour. @param {number} width @param {number} height @param {number[]} colour */
export function png(width, height, colour) {
  /** @param {number} value */
  const word = (value) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
  /** @param {string} name @param {Buffer} data */
  const chunk = (name, data) => {
    const named = Buffer.concat([Buffer.from(name), data]);
    return Buffer.concat([word(data.length), named, word(crc32(named))]);
  };
  const row = [0, ...Array(width).fill(colour).flat()];
  return Buffer.concat([
    Buffer.from("89504e470d0a1a0a", "hex"),
    chunk("IHDR", Buffer.concat([word(width), word(height), Buffer.from([8, 2, 0, 0, 0])])),
    chunk("IDAT", deflateSync(Buffer.from(Array(height).fill(row).flat()))),
    chunk("IEND", Buffer.alloc(0)),
  ]);
}
