// Loads Maestro's hooks into OpenCode. `maestro install --host opencode` wrote this file.

import { pathToFileURL } from "node:url";

const PLUGIN = "";

/** @param {unknown} input */
export const Maestro = async (input) => {
  try {
    const shim = await import(pathToFileURL(`${PLUGIN}/shims/opencode.mjs`).href);
    return shim.connect(PLUGIN, input);
  } catch (error) {
    console.error(`Maestro protects nothing here. Run 'maestro install --host opencode'. ${error}`);
    return {};
  }
};
