// Passes OpenCode's events to the hook binaries, and acts on their answers.

import { randomUUID } from "node:crypto";
import { join } from "node:path";

import { applyInput, failOpen, loadHooks } from "./hooks.mjs";

/**
 * @typedef {import("./hooks.mjs").Answer} Answer
 * @typedef {{ id: string, parentID?: string, agent?: string, directory?: string }} SessionInfo
 * @typedef {{ tool: string, sessionID: string, callID: string }} Call
 * @typedef {Record<string, unknown>} Args
 * @typedef {{ type: string, text?: string, synthetic?: boolean } & Args} Part
 * @typedef {{ id: string, model?: { modelID: string }, agent?: string }} Message
 * @typedef {{ exit?: number | null, sessionId?: string }} Metadata
 * @typedef {{ output?: string, content?: Part[], metadata?: Metadata }} Result
 *
 * @typedef {object} Properties Those of the events that we read.
 * @property {string} sessionID
 * @property {SessionInfo} [info]
 * @property {{ name: string }} [error]
 * @property {string} [permission]
 * @property {{ callID?: string, state?: { status: string, error?: string } }} [part]
 *
 * @typedef {object} Client
 * @property {{ showToast(request: object): Promise<unknown> }} tui
 * @property {SessionApi} session
 *
 * @typedef {object} SessionApi
 * @property {(request: object) => Promise<{ data?: SessionInfo }>} get
 * @property {(request: object) => Promise<unknown>} promptAsync
 *
 * @typedef {object} Session
 * @property {import("./hooks.mjs").Payload} fields What each of its payloads has.
 * @property {boolean} isNew It was created in this process, and not resumed.
 * @property {boolean} hasStarted The hooks know of it.
 * @property {boolean} isInTurn
 * @property {Message} [lastMessage]
 * @property {string[]} context What the agent is to be told with its next prompt.
 */

/** Whether this is `opencode run`, which has no screen, and exits without answering a further prompt. */
const IS_HEADLESS = process.argv.slice(2).find((word) => /^(run|serve|web|attach)$/.test(word)) === "run";

/** One client, with all its sessions. A subagent is a session with a parent. */
class Bridge {
  /** @type {Map<string, Session>} */
  sessions = new Map();
  /** @type {Map<string, Args>} The payloads of the calls that are running, by their ids. */
  calls = new Map();
  /** @type {Map<string, Promise<unknown>>} OpenCode does not await events, so we queue each session's. */
  events = new Map();

  /**
   * @param {string} plugin
   * @param {{ client: Client, directory: string }} input
   */
  constructor(plugin, { client, directory }) {
    this.runHooks = loadHooks(plugin, "opencode");
    this.client = client;
    this.directory = directory;
  }

  /**
   * @param {string} event
   * @param {Session} session
   * @param {Args} [fields]
   */
  async send(event, session, fields) {
    const answer = await this.runHooks(event, { ...session.fields, ...fields });
    for (const message of answer.forUser) {
      this.tellUser(message);
    }
    return answer;
  }

  /** @param {string} message */
  tellUser(message) {
    if (IS_HEADLESS) {
      console.error(message);
    } else {
      const body = { message, variant: "warning", duration: 15000 };
      void failOpen(() => this.client.tui.showToast({ body }))();
    }
  }

  /**
   * @param {string} id
   * @param {SessionInfo} [created] What OpenCode has said of a session that it has just created.
   * @returns {Promise<Session>}
   */
  async findSession(id, created) {
    const known = this.sessions.get(id);
    if (known) {
      return known;
    }

    const lookUp = failOpen(() => this.client.session.get({ path: { id } }));
    const info = created ?? (await lookUp())?.data;
    let fields = { session_id: id, cwd: this.directory };
    if (info?.parentID) {
      const parent = await this.findSession(info.parentID);
      const subagent = { agent_id: id, agent_type: info.agent ?? "subagent" };
      fields = { ...parent.fields, ...subagent };
    }

    const isNew = Boolean(created);
    const session = { fields, isNew, hasStarted: false, isInTurn: false, context: [] };
    // Another event may have added this session while we waited. The first one stays.
    this.sessions.set(id, this.sessions.get(id) ?? session);
    return this.findSession(id);
  }

  /**
   * @param {{ sessionID: string }} input
   * @param {{ message: Message, parts: Part[] }} output
   */
  async onPrompt({ sessionID }, { message, parts }) {
    await this.events.get(sessionID);
    const session = await this.findSession(sessionID);
    const isSubagent = "agent_id" in session.fields;
    session.fields.model = message.model?.modelID;
    session.lastMessage = message;

    const { context } = session;
    if (!session.hasStarted) {
      session.hasStarted = true;
      const source = session.isNew ? "startup" : "resume";
      const event = isSubagent ? "SubagentStart" : "SessionStart";
      context.push(...(await this.send(event, session, { source })).forAgent);
    }
    if (!isSubagent) {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      const prompt = typed.map((part) => part.text).join("\n");
      const answer = await this.send("UserPromptSubmit", session, { prompt });
      if (answer.refusal) {
        this.tellUser(answer.refusal);
        return answer.refusal;
      }
      context.push(...answer.forAgent);
    }

    session.isInTurn = true;
    if (context.length > 0) {
      const ids = { id: `prt_${randomUUID()}`, sessionID, messageID: message.id };
      parts.push({ ...ids, type: "text", text: context.splice(0).join("\n"), synthetic: true });
    }
    return undefined;
  }

  /**
   * @param {Call} call
   * @param {{ args: Args }} output
   */
  async beforeTool({ tool, sessionID, callID }, { args }) {
    await this.events.get(sessionID);
    const session = await this.findSession(sessionID);
    const fields = { tool_name: tool, tool_input: args, tool_use_id: callID };

    const answer = await this.send("PreToolUse", session, fields);
    if (!answer.refusal) {
      applyInput(args, answer);
      this.calls.set(callID, fields);
    }
    return answer.refusal;
  }

  /**
   * @param {Call & { args: Args }} call
   * @param {Result} result
   */
  async afterTool({ tool, sessionID, callID, args }, result) {
    this.calls.delete(callID);
    // A subagent's work is its parent's by the time that the parent goes on.
    await this.events.get(result.metadata?.sessionId ?? sessionID);
    const answer = await this.send("PostToolUse", await this.findSession(sessionID), {
      tool_name: tool,
      tool_input: args,
      tool_use_id: callID,
      tool_response: result.output,
      is_error: Boolean(result.metadata?.exit),
    });

    for (const text of answer.forAgent) {
      if (result.content) {
        result.content.push({ type: "text", text });
      } else {
        result.output += `\n\n${text}`;
      }
    }
  }

  /**
   * @param {string} type
   * @param {Properties} properties
   */
  async onEvent(type, { sessionID, info, error, permission, part }) {
    if (type === "session.created" && info) {
      await this.findSession(info.id, info);
    }
    const session = this.sessions.get(sessionID);
    if (!session) {
      return;
    }

    if (type === "message.part.updated" && part?.callID && part.state?.status === "error") {
      const call = this.calls.get(part.callID);
      if (this.calls.delete(part.callID)) {
        await this.send("PostToolUseFailure", session, { ...call, error: part.state.error });
      }
    } else if (type === "permission.asked") {
      const message = `permission for ${permission}`;
      await this.send("Notification", session, { message, notification_type: "permission_prompt" });
    } else if (type === "session.error" && !("agent_id" in session.fields)) {
      session.isInTurn = false;
      const event = error?.name === "MessageAbortedError" ? "Interrupt" : "StopFailure";
      await this.send(event, session, { error: error?.name });
    } else if (type === "session.idle" && session.isInTurn) {
      await this.endTurn(sessionID, session);
    } else if (type === "session.deleted") {
      await this.endSession(session);
    }
  }

  /**
   * @param {string} id
   * @param {Session} session
   */
  async endTurn(id, session) {
    session.isInTurn = false;
    if ("agent_id" in session.fields) {
      session.hasStarted = false;
      await this.send("SubagentStop", session);
      return;
    }

    const answer = await this.send("Stop", session, { can_go_on: !IS_HEADLESS });
    if (answer.refusal) {
      const { agent, model } = session.lastMessage ?? {};
      const body = { agent, model, parts: [{ type: "text", text: answer.refusal }] };
      // That prompt waits for this event, so this event must not wait for it.
      void failOpen(() => this.client.session.promptAsync({ path: { id }, body }))();
    }
  }

  /** @param {Session} session */
  async endSession(session) {
    if (session.hasStarted && !("agent_id" in session.fields)) {
      session.hasStarted = false;
      await this.send("SessionEnd", session, { reason: "other" });
    }
  }

  async dispose() {
    await Promise.all(this.events.values());
    await Promise.all([...this.sessions.values()].map((session) => this.endSession(session)));
  }
}

/**
 * Makes a handler that throws the refusal which `handler` returns, and nothing else.
 *
 * @template Input, Output
 * @param {(input: Input, output: Output) => Promise<string | undefined>} handler
 * @returns {(input: Input, output: Output) => Promise<void>}
 */
function throwingRefusal(handler) {
  return async (input, output) => {
    const refusal = await failOpen(handler)(input, output);
    if (refusal) {
      throw new Error(refusal);
    }
  };
}

/**
 * Returns the handlers for OpenCode.
 *
 * @param {string} plugin The plugin's folder.
 * @param {{ client: Client, directory: string }} input
 */
export function connect(plugin, input) {
  const bridge = new Bridge(plugin, input);

  /** @param {{ event: { type: string, properties: Properties } }} input */
  const queueEvent = async ({ event }) => {
    const handle = failOpen(() => bridge.onEvent(event.type, event.properties));
    const { sessionID } = event.properties;
    const handled = Promise.resolve(bridge.events.get(sessionID)).then(handle);
    bridge.events.set(sessionID, handled);
    await handled;
  };

  /** @type {(call: { sessionID?: string }, shell: { env: Args }) => Promise<void>} */
  const nameSession = async ({ sessionID }, { env }) => {
    // A person's terminal has no session.
    if (sessionID) {
      env.MAESTRO_OPENCODE_SESSION_ID = sessionID;
    }
  };

  /** @param {{ sessionID: string }} input */
  const beforeCompaction = async ({ sessionID }) => {
    await bridge.send("PreCompact", await bridge.findSession(sessionID));
  };

  /** @param {{ skills?: { paths?: string[] } }} config */
  const addSkills = async (config) => {
    config.skills ??= {};
    config.skills.paths = [...(config.skills.paths ?? []), join(plugin, "skills")];
  };

  return {
    "chat.message": throwingRefusal(bridge.onPrompt.bind(bridge)),
    "tool.execute.before": throwingRefusal(bridge.beforeTool.bind(bridge)),
    "tool.execute.after": failOpen(bridge.afterTool.bind(bridge)),
    "shell.env": failOpen(nameSession),
    "experimental.session.compacting": failOpen(beforeCompaction),
    config: failOpen(addSkills),
    event: failOpen(queueEvent),
    dispose: failOpen(() => bridge.dispose()),
  };
}
