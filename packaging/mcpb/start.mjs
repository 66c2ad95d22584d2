// Starts an unpacked bundle as a host would, through the MCPB library's own expansion of the manifest.
//
//   start.mjs BUNDLE-FOLDER SWITCH FOLDER...      SWITCH is the one to turn on: read_only, stage or none

import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join, sep } from "node:path";

import { getMcpConfigForManifest } from "@anthropic-ai/mcpb";

const [bundle, turnedOn, ...folders] = process.argv.slice(2);
const config = await getMcpConfigForManifest({
  manifest: JSON.parse(readFileSync(join(bundle, "manifest.json"), "utf8")),
  extensionPath: bundle,
  systemDirs: {},
  userConfig: { folders, read_only: turnedOn === "read_only", stage: turnedOn === "stage" },
  pathSeparator: sep,
});
if (!config) throw new Error("the manifest needs a setting that was not given");
process.exitCode = spawnSync(config.command, config.args, { stdio: "inherit" }).status ?? 1;
