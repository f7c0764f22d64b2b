// Starts the hook binaries for a host whose plugins are JavaScript. All decisions are theirs.

import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";

/**
 * @typedef {{ command: string, args: string[], timeout: number }} Handler
 * @typedef {{ matcher?: string, hooks: Handler[] }} Group
 * @typedef {Record<string, unknown> & { session_id: string, cwd: string }} Payload
 *
 * @typedef {object} Output What one hook prints.
 * @property {string} [decision]
 * @property {string} [reason]
 * @property {string} [systemMessage]
 * @property {SpecificOutput} [hookSpecificOutput]
 *
 * @typedef {object} SpecificOutput
 * @property {string} [permissionDecision]
 * @property {string} [permissionDecisionReason]
 * @property {string} [additionalContext]
 * @property {Record<string, unknown>} [updatedInput]
 *
 * @typedef {object} Answer What all the hooks of one event have said.
 * @property {string} [refusal] Why the call or prompt is stopped, or the turn held open.
 * @property {boolean} [isQuestion] The user may overrule the refusal.
 * @property {Record<string, unknown>} [input] The call's new input.
 * @property {string[]} forAgent
 * @property {string[]} forUser
 */

/**
 * Returns the function that sends an event to the hooks.
 *
 * @param {string} plugin The plugin's folder.
 * @param {string} host
 */
export function loadHooks(plugin, host) {
  /** @type {{ hooks: Record<string, Group[]> }} */
  const table = JSON.parse(readFileSync(join(plugin, "hooks", `${host}.json`), "utf8"));

  /**
   * @param {string} event Its name in Claude Code.
   * @param {Payload} payload
   * @returns {Promise<Answer>}
   */
  return async (event, payload) => {
    const input = JSON.stringify({ ...payload, hook_event_name: event });
    const tool = String(payload.tool_name);

    const outputs = [];
    for (const { matcher, hooks } of table.hooks[event] ?? []) {
      if (matcher === undefined || matcher.split("|").includes(tool)) {
        outputs.push(...hooks.map((handler) => run(plugin, handler, payload.cwd, input)));
      }
    }
    return combine(await Promise.all(outputs));
  };
}

/**
 * Runs one hook. One that is missing, fails or takes too long has said nothing.
 *
 * @param {string} plugin
 * @param {Handler} handler
 * @param {string} cwd
 * @param {string} input
 * @returns {Promise<Output>}
 */
async function run(plugin, handler, cwd, input) {
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let timer;
  try {
    const child = spawn(join(plugin, handler.command), handler.args, {
      cwd,
      env: { ...process.env, MAESTRO_CLIENT_PID: String(process.pid) },
      stdio: ["pipe", "pipe", "ignore"],
    });

    let stdout = "";
    await new Promise((resolve, reject) => {
      child.on("error", reject).on("close", resolve);
      child.stdout.setEncoding("utf8").on("data", (text) => (stdout += text));
      // A hook may answer without reading all of its input.
      child.stdin.on("error", () => {}).end(input);

      timer = setTimeout(() => {
        child.kill("SIGKILL");
        child.stdout.destroy();
        reject(new Error("timed out"));
      }, handler.timeout * 1000);
    });
    return JSON.parse(stdout) ?? {};
  } catch {
    return {};
  } finally {
    clearTimeout(timer);
  }
}

/**
 * @param {Output[]} outputs
 * @returns {Answer}
 */
function combine(outputs) {
  /** @type {Answer} */
  const answer = { forAgent: [], forUser: [] };
  for (const { decision, reason, systemMessage, hookSpecificOutput: specific } of outputs) {
    if (decision === "block") {
      answer.refusal = reason;
    } else if (specific?.permissionDecision) {
      answer.refusal = specific.permissionDecisionReason;
      answer.isQuestion = specific.permissionDecision === "ask";
    }

    answer.input ??= specific?.updatedInput;
    if (specific?.additionalContext) {
      answer.forAgent.push(specific.additionalContext);
    }
    if (systemMessage) {
      answer.forUser.push(systemMessage);
    }
  }
  return answer;
}

/**
 * Changes a call's input in place. The hosts ignore a new object.
 *
 * @param {Record<string, unknown>} input
 * @param {Answer} answer
 */
export function applyInput(input, answer) {
  if (answer.input) {
    for (const name of Object.keys(input)) {
      delete input[name];
    }
    Object.assign(input, answer.input);
  }
}

/**
 * Wraps a handler so that a fault of ours never reaches the host, where it would deny the call.
 *
 * @template {unknown[]} Arguments
 * @template Result
 * @param {(...args: Arguments) => Promise<Result>} handler
 * @returns {(...args: Arguments) => Promise<Result | undefined>}
 */
export function failOpen(handler) {
  return async (...args) => {
    try {
      return await handler(...args);
    } catch (error) {
      console.error(`Maestro: an event passed unchecked: ${error}`);
      return undefined;
    }
  };
}
