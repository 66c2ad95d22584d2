// Where batas differs on purpose. Both sides are asserted, so that the manual's list stays true.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { describe, test } from "node:test";

import { edit } from "./support/calls.js";
import { numberedLines } from "./support/folder.js";
import { BATAS, HAVE_BATAS, REFERENCE } from "./support/servers.js";
import { twins } from "./support/twin.js";

/** @typedef {import("./support/twin.js").Twin} Twin */

describe("deliberate differences", () => {
  const servers = twins();

  /**
   * @param {string} name
   * @param {{reference: unknown, batas: unknown}} expected
   * @param {(twin: Twin) => unknown} observe
   */
  function differ(name, expected, observe) {
    for (const side of /** @type {const} */ (["reference", "batas"])) {
      test(`${name}: ${side}`, { skip: side === "batas" && !HAVE_BATAS }, async () => {
        assert.deepEqual(await observe(servers[side]), expected[side]);
      });
    }
  }

  /**
   * One call on a file that starts as `content`: does it fail, and what is left?
   * @param {string} content
   * @param {import("./support/calls.js").Call} call
   */
  const onFile = (content, call) => async (/** @type {Twin} */ twin) => {
    fs.writeFileSync(twin.path("file"), content);
    const { isError } = await twin.call(...call);
    return [isError ? "refused" : "done", twin.read("file")];
  };

  differ(
    "a long read is bounded, and its pages add up",
    { reference: { paged: false, whole: true }, batas: { paged: true, whole: true } },
    async (twin) => {
      const text = numberedLines(20_000);
      fs.writeFileSync(twin.path("long"), text);
      const pages = [];
      let cursor;
      do {
        const reply = await twin.call("read_text_file", { path: "long", cursor });
        pages.push(Object(reply.content[0]).text);
        cursor = Object(reply.structuredContent).nextCursor;
      } while (cursor);
      const paged = pages.every((page) => page.length <= 32 * 1024);
      return { paged, whole: pages.join("") === text };
    },
  );

  differ(
    "an oldText that matches twice",
    { reference: ["done", "x=2\nx=1\n"], batas: ["refused", "x=1\nx=1\n"] },
    onFile("x=1\nx=1\n", edit("file", ["x=1", "x=2"])),
  );

  differ(
    "an empty oldText",
    { reference: ["done", "ba\n"], batas: ["refused", "a\n"] },
    onFile("a\n", edit("file", ["", "b"])),
  );

  differ(
    "line ends outside an edit",
    { reference: ["done", "a\r\nB\r\nc\r\n"], batas: ["done", "a\r\nB\nc\r\n"] },
    onFile("a\r\nb\nc\r\n", edit("file", ["b", "B"])),
  );

  differ(
    "an unknown argument to a changing tool",
    { reference: ["done", "new"], batas: ["refused", "old"] },
    onFile("old", ["write_file", { path: "file", content: "new", dryRun: true }]),
  );

  differ(
    "an argument in snake_case",
    { reference: ["done", "new"], batas: ["done", "old"] },
    onFile("old", ["edit_file", { ...edit("file", ["old", "new"])[1], dry_run: true }]),
  );

  differ(
    "a write to a file with a byte order mark",
    { reference: ["done", "new"], batas: ["done", "\ufeffnew"] },
    onFile("\ufeffold", ["write_file", { path: "file", content: "new" }]),
  );

  differ(
    "a write after a read of only a part",
    { reference: "one\n", batas: "one\ntwo\n" },
    async (twin) => {
      fs.writeFileSync(twin.path("file"), "one\ntwo\n");
      await twin.call("read_text_file", { path: "file", head: 1 });
      await twin.call("write_file", { path: "file", content: "one\n" });
      return twin.read("file");
    },
  );

  differ("text under the name of a PDF", { reference: true, batas: false }, async (twin) => {
    await twin.call("write_file", { path: "new.pdf", content: "text" });
    return fs.existsSync(twin.path("new.pdf"));
  });

  differ("moving a database without its log", { reference: true, batas: false }, async (twin) => {
    for (const name of ["shop.db", "shop.db-wal"]) fs.writeFileSync(twin.path(name), "rows");
    await twin.call("move_file", { source: "shop.db", destination: "moved.db" });
    return fs.existsSync(twin.path("moved.db"));
  });

  differ(
    "a number given as a string",
    { reference: { failed: "error" }, batas: "one" },
    (twin) => twin.outcome("read_text_file", { path: "unended.txt", head: "1" }),
  );

  differ(
    "binary data read as text",
    { reference: "\0\x01\x02\ufffd", batas: { failed: "error" } },
    (twin) => twin.outcome("read_text_file", { path: "media/blob.bin" }),
  );

  for (const [path, reference, batas] of [
    ["media/shape.svg", "image/svg+xml", undefined],
    ["hello.txt", "application/octet-stream", "text/plain"],
    ["text.wav", "audio/wav", "application/octet-stream"],
  ]) {
    differ(`the media type of ${path}`, { reference, batas }, async (twin) => {
      fs.writeFileSync(twin.path("text.wav"), "not a sound");
      const block = Object((await twin.call("read_media_file", { path })).content[0]);
      return (block.resource ?? block).mimeType;
    });
  }

  const roundabout = "file://localhost{base}/project/../second/other.txt";
  differ(
    "the URI in a resource's reply",
    { reference: "file://{base}/second/other.txt", batas: roundabout },
    async (twin) => Object(await twin.resource(roundabout))[0].uri,
  );

  differ(
    "a write to a hard link whose other name is outside",
    { reference: ["new", "new"], batas: ["new", "secret\n"] },
    async (twin) => {
      fs.linkSync(twin.path("../outside/secret.txt"), twin.path("twin"));
      await twin.call("write_file", { path: "twin", content: "new" });
      return [twin.read("twin"), twin.read("../outside/secret.txt")];
    },
  );

  differ(
    "moving a link",
    {
      reference: { movedLink: false, targetStays: false },
      batas: { movedLink: true, targetStays: true },
    },
    async (twin) => {
      await twin.call("move_file", { source: "links/absolute", destination: "moved" });
      return {
        movedLink: fs.lstatSync(twin.path("moved")).isSymbolicLink(),
        targetStays: fs.existsSync(twin.path("hello.txt")),
      };
    },
  );

  differ("a secret", { reference: "KEY=1", batas: { failed: "denied" } }, (twin) => {
    fs.writeFileSync(twin.path(".env"), "KEY=1");
    return twin.outcome("read_text_file", { path: ".env" });
  });

  differ("a start-up file", { reference: true, batas: false }, async (twin) => {
    await twin.call("write_file", { path: ".bashrc", content: "text" });
    return fs.existsSync(twin.path(".bashrc"));
  });

  differ("the exit status for an unknown flag", { reference: 0, batas: 2 }, (twin) => {
    const [command, ...args] = twin === servers.batas ? BATAS : REFERENCE;
    return spawnSync(command, [...args, "--readonly", twin.path(".")], { input: "" }).status;
  });
});

describe("deliberate differences in a read-only directory", () => {
  const servers = twins(["{base}/project", "--read-only-dir", "{base}/project/src"]);

  for (const [side, expected] of /** @type {const} */ ([["reference", "denied"], ["batas", "diff"]])) {
    test(`a dry run: ${side}`, { skip: side === "batas" && !HAVE_BATAS }, async () => {
      const twin = servers[side];
      fs.writeFileSync(twin.path("src/file"), "old\n");
      const [tool, args] = edit("src/file", ["old", "new"]);
      const outcome = await twin.outcome(tool, { ...args, dryRun: true });
      const isDiff = typeof outcome === "string" && outcome.includes("-old\n+new");
      assert.equal(isDiff ? "diff" : Object(outcome).failed, expected);
      assert.deepEqual(await twin.outcome(tool, args), { failed: "denied" });
      assert.equal(twin.read("src/file"), "old\n");
    });
  }
});
