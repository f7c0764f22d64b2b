// Loads Maestro's hooks into Pi. `maestro install --host pi` wrote this file.

import { pathToFileURL } from "node:url";

const PLUGIN = "";

/** @param {unknown} pi */
export default async (pi) => {
  try {
    const shim = await import(pathToFileURL(`${PLUGIN}/shims/pi.mjs`).href);
    shim.connect(PLUGIN, pi);
  } catch (error) {
    console.error(`Maestro protects nothing here. Run 'maestro install --host pi'. ${error}`);
  }
};
