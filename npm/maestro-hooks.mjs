#!/usr/bin/env node
// Runs the native `maestro` from this platform's package. Hooks never come through here.

import { spawnSync } from "node:child_process";
import { createRequire } from "node:module";
import { constants } from "node:os";

const platform = `${process.platform}-${process.arch}`;

/** @returns {string} */
function findProgram() {
  try {
    return createRequire(import.meta.url).resolve(`maestro-hooks-${platform}/bin/maestro`);
  } catch {
    console.error(
      `error: the package maestro-hooks-${platform} is missing. Install it beside this one, and ` +
        "without --omit=optional. There is one for Linux and for macOS, on x64 and arm64.",
    );
    return process.exit(1);
  }
}

// Ctrl-C reaches the program too, which decides what it means.
process.on("SIGINT", () => {});

const program = findProgram();
const { status, signal, error } = spawnSync(program, process.argv.slice(2), { stdio: "inherit" });
if (error) {
  console.error(`error: cannot start ${program}: ${error.message}. Install the package again.`);
}
process.exitCode = signal ? 128 + constants.signals[signal] : (status ?? 1);
