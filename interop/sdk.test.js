// Runs the scripts in clients/, which hold the assertions.

import { execFile } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";

import { BATAS, HAVE_BATAS } from "./support/servers.js";

// The scripts also offer Roots, which the reference follows unasked.
const SERVER = HAVE_BATAS ? [...BATAS, "--roots", "replace"] : BATAS;

const CLIENTS = [
  [process.execPath, "typescript_sdk.js"],
  ["python", "python_sdk.py"],
];

for (const [interpreter, script] of CLIENTS) {
  for (const era of ["legacy", "modern"]) {
    test(`${script}, ${era} era`, async ({ signal }) => {
      const path = join(import.meta.dirname, "clients", script);
      await promisify(execFile)(interpreter, [path, "--era", era, "--", ...SERVER], { signal });
    });
  }
}
