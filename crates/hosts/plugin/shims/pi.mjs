// Passes Pi's events to the hook binaries, and acts on their answers.

import { join } from "node:path";

import { applyInput, failOpen, loadHooks } from "./hooks.mjs";

/**
 * @typedef {Record<string, unknown>} Fields
 * @typedef {{ type: string, text?: string }} Content
 * @typedef {{ toolName: string, toolCallId: string, input: Fields }} Call
 *
 * @typedef {object} Events The ones that we handle, each with the fields that we read.
 * @property {{ reason: string }} session_start
 * @property {{ reason: string }} session_shutdown
 * @property {object} session_before_compact
 * @property {object} resources_discover
 * @property {{ text: string, source: string }} input
 * @property {Call} tool_call
 * @property {Call & { content: Content[], isError: boolean }} tool_result
 * @property {{ toolCallId: string }} tool_execution_end
 * @property {{ outcome: string, entries: object[] }} agent_before_settle
 * @property {{ aborted: boolean }} agent_settled
 *
 * @typedef {object} Context
 * @property {string} cwd
 * @property {boolean} hasUI
 * @property {{ id: string }} [model]
 * @property {{ getSessionId(): string }} sessionManager
 * @property {UserInterface} ui
 *
 * @typedef {object} UserInterface
 * @property {(title: string, choices: string[]) => Promise<string | undefined>} select
 * @property {(text: string, level: string) => void} notify
 *
 * @typedef {object} Pi
 * @property {(event: string, handler: (event: never, context: Context) => unknown) => void} on
 * @property {(message: object) => void} sendMessage
 */

/**
 * Claude Code's words for why a session starts or ends, where it is not the first or the last.
 *
 * @type {Record<string, string>}
 */
const SWITCHES = { new: "clear", resume: "resume", fork: "resume" };

/** @param {string} content */
function hiddenMessage(content) {
  return { customType: "maestro", content, display: false };
}

/**
 * @param {Context} context
 * @param {string} text
 */
function tellUser(context, text) {
  if (context.hasUI) {
    context.ui.notify(text, "warning");
  } else {
    console.error(text);
  }
}

/**
 * Registers the handlers with Pi.
 *
 * @param {string} plugin The plugin's folder.
 * @param {Pi} pi
 */
export function connect(plugin, pi) {
  const runHooks = loadHooks(plugin, "pi");
  /** @type {Set<string>} The ids of the calls that have passed, and have no result yet. */
  const runningCalls = new Set();

  /**
   * @template {keyof Events} Name
   * @param {Name} name
   * @param {(event: Events[Name], context: Context) => Promise<unknown>} handler
   */
  function on(name, handler) {
    pi.on(name, failOpen(handler));
  }

  /**
   * @param {string} event
   * @param {Context} context
   * @param {Fields} [fields]
   */
  async function send(event, context, fields) {
    const answer = await runHooks(event, {
      session_id: context.sessionManager.getSessionId(),
      cwd: context.cwd,
      model: context.model?.id,
      has_ui: context.hasUI,
      ...fields,
    });
    for (const text of answer.forUser) {
      tellUser(context, text);
    }
    return answer;
  }

  /** @param {Call} call */
  function callFields({ toolName, toolCallId, input }) {
    return { tool_name: toolName, tool_input: input, tool_use_id: toolCallId };
  }

  on("resources_discover", async () => ({ skillPaths: [join(plugin, "skills")] }));

  // A reload replaces the extensions, and the session goes on.
  on("session_start", async ({ reason }, context) => {
    if (reason !== "reload") {
      const answer = await send("SessionStart", context, { source: SWITCHES[reason] ?? "startup" });
      for (const text of answer.forAgent) {
        pi.sendMessage(hiddenMessage(text));
      }
    }
  });

  on("session_shutdown", async ({ reason }, context) => {
    if (reason !== "reload") {
      await send("SessionEnd", context, { reason: SWITCHES[reason] ?? "other" });
    }
  });

  on("session_before_compact", async (_, context) => {
    await send("PreCompact", context);
  });

  on("input", async ({ text }, context) => {
    const answer = await send("UserPromptSubmit", context, { prompt: text });
    if (answer.refusal) {
      tellUser(context, answer.refusal);
      return { action: "handled" };
    }
    for (const notice of answer.forAgent) {
      pi.sendMessage(hiddenMessage(notice));
    }
    return undefined;
  });

  on("tool_call", async (call, context) => {
    const answer = await send("PreToolUse", context, callFields(call));
    runningCalls.add(call.toolCallId);
    if (answer.refusal && !answer.isQuestion) {
      return { block: true, reason: answer.refusal };
    }
    if (answer.refusal) {
      await send("Notification", context, { message: `permission for ${call.toolName}` });
      if ((await context.ui.select(answer.refusal, ["Refuse", "Allow"])) !== "Allow") {
        return { block: true, reason: `The user has declined this call.\n${answer.refusal}` };
      }
    }
    applyInput(call.input, answer);
    return undefined;
  });

  on("tool_result", async (result, context) => {
    runningCalls.delete(result.toolCallId);
    const answer = await send("PostToolUse", context, {
      ...callFields(result),
      tool_response: result.content.map((part) => part.text ?? "").join("\n"),
      is_error: result.isError,
    });

    const notices = answer.forAgent.map((text) => ({ type: "text", text }));
    return notices.length > 0 ? { content: [...result.content, ...notices] } : undefined;
  });

  on("tool_execution_end", async ({ toolCallId }, context) => {
    if (runningCalls.delete(toolCallId)) {
      await send("PostToolBatch", context, { tool_calls: [{ tool_use_id: toolCallId }] });
    }
  });

  on("agent_before_settle", async ({ outcome, entries }, context) => {
    if (outcome === "error") {
      await send("StopFailure", context);
    } else if (outcome === "completed") {
      const { refusal } = await send("Stop", context);
      if (refusal) {
        const entry = { type: "custom_message", ...hiddenMessage(refusal) };
        return { entries: [...entries, entry], continue: true };
      }
    }
    return undefined;
  });

  on("agent_settled", async ({ aborted }, context) => {
    if (aborted) {
      await send("Interrupt", context);
    }
  });
}
