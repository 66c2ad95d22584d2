#!/usr/bin/env node
// Starts the program from the package that npm chose for this platform.

import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);
const windows = process.platform === "win32";

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`batas: ${message}`);
  process.exit(2);
}

function findProgram() {
  const manifest = readFileSync(new URL("package.json", import.meta.url), "utf8");
  const { name, optionalDependencies } = JSON.parse(manifest);
  const platform = `${process.platform}-${process.arch}`;
  const wanted = `${name}-${platform}`;
  if (!(wanted in optionalDependencies)) {
    fail(`there is no package for ${platform}. Build batas with cargo instead.`);
  }
  try {
    return require.resolve(`${wanted}/batas${windows ? ".exe" : ""}`);
  } catch {
    fail(`the package ${wanted} is missing. Install ${name} again with its optional dependencies.`);
  }
}

const program = findProgram();
const args = process.argv.slice(2);

// Where Node can, it becomes the program: no second process, and signals arrive directly.
if (!windows) process.execve?.(program, [program, ...args], process.env);

const child = spawn(program, args, { stdio: "inherit" });
for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
  process.on(signal, () => child.kill(windows ? undefined : signal));
}
child.on("error", (error) => fail(`cannot start ${program}: ${error.message}`));
child.on("exit", (status, signal) => {
  process.exitCode = status ?? 1;
  if (signal) {
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  }
});
