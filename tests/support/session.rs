//! A scripted agent: it plays the host, and calls the real hooks.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::{Answer, Decision, Output, TestRepo, assert_contains, plugins, run, run_with_input};

/// A payload's fields for one call of a tool, with a new id.
pub fn tool_call(tool: &str, input: Value) -> Value {
    static NEXT_ID: AtomicU32 = AtomicU32::new(0);
    let id = format!("call-{}", NEXT_ID.fetch_add(1, Ordering::Relaxed));
    json!({ "tool_name": tool, "tool_input": input, "tool_use_id": id })
}

pub fn shell_call(command: &str) -> Value {
    tool_call("Bash", json!({ "command": command }))
}

/// A stand-in for the host's process. It lives until it is killed or dropped.
struct HostProcess(Child);

impl HostProcess {
    fn start() -> Self {
        let mut command = Command::new("cat");
        command.stdin(Stdio::piped()).stdout(Stdio::null());
        Self(command.spawn().unwrap())
    }

    fn kill(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

impl Drop for HostProcess {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Plays the host for one agent: sends its events, and carries out the calls that pass.
#[derive(Clone)]
pub struct Session<'a> {
    pub(super) repo: &'a TestRepo,
    /// The fields of every payload.
    pub(super) fields: Value,
    pub cwd: PathBuf,
    pub plugin: &'static str,
    /// The arguments of every hook.
    pub args: Vec<&'static str>,
    host: Arc<Mutex<HostProcess>>,
}

/// Making sessions.
impl<'a> Session<'a> {
    /// A session that has sent no event yet.
    pub fn new(repo: &'a TestRepo, id: &str) -> Self {
        Self {
            repo,
            fields: json!({ "session_id": id }),
            cwd: repo.root.clone(),
            plugin: "maestro-worker",
            args: Vec::new(),
            host: Arc::new(Mutex::new(HostProcess::start())),
        }
    }

    /// The same host process, with these fields added to every payload.
    pub fn with(&self, fields: Value) -> Self {
        let mut other = self.clone();
        for (name, value) in fields.as_object().unwrap() {
            other.fields[name] = value.clone();
        }
        other
    }

    /// The same session in another folder. A relative path starts at the root.
    pub fn within(&self, folder: impl AsRef<Path>) -> Self {
        Self {
            cwd: self.repo.root.join(folder),
            ..self.clone()
        }
    }

    /// Starts a subagent.
    pub fn subagent(&self, id: &str) -> Self {
        let child = self.with(json!({ "agent_id": id, "agent_type": "general-purpose" }));
        child.send(
            "session-start",
            json!({ "hook_event_name": "SubagentStart" }),
        );
        child
    }

    /// Kills the host's process, which sends no event.
    pub fn kill(&self) {
        self.host.lock().unwrap().kill();
    }
}

/// Single events.
impl Session<'_> {
    /// The command that runs one of the hooks.
    pub fn hook(&self, name: &str) -> Command {
        let binary = plugins().join(self.plugin).join("bin").join(name);
        let host_pid = self.host.lock().unwrap().0.id();

        let mut command = self.repo.command(binary);
        command.args(&self.args);
        command.env("MAESTRO_HOST_PID", host_pid.to_string());
        command
    }

    /// This session's fields and the given ones, as JSON.
    pub fn payload(&self, fields: Value) -> String {
        let located = self.with(json!({ "cwd": self.cwd }));
        located.with(fields).fields.to_string()
    }

    pub fn run_hook(&self, hook: &str, fields: Value) -> Output {
        run_with_input(&mut self.hook(hook), self.payload(fields))
    }

    /// Sends one event, which must not cause a fault.
    #[track_caller]
    pub fn send(&self, hook: &str, fields: Value) -> Answer {
        let output = self.run_hook(hook, fields);
        assert_eq!(output.stderr, "");
        Answer::parse(&output.success())
    }

    /// Sends one event, which may cause a fault.
    #[track_caller]
    pub fn send_despite_faults(&self, hook: &str, fields: Value) -> Answer {
        Answer::parse(&self.run_hook(hook, fields).success())
    }

    #[track_caller]
    pub fn start(&self, source: &str) -> Answer {
        let fields = json!({ "hook_event_name": "SessionStart", "source": source });
        self.send("session-start", fields)
    }

    #[track_caller]
    pub fn prompt(&self, text: &str) -> Answer {
        let fields = json!({ "hook_event_name": "UserPromptSubmit", "prompt": text });
        self.send("user-prompt", fields)
    }

    #[track_caller]
    pub fn stop(&self) -> Answer {
        let is_subagent = !self.fields["agent_id"].is_null();
        let event = if is_subagent { "SubagentStop" } else { "Stop" };
        self.send("stop", json!({ "hook_event_name": event }))
    }

    #[track_caller]
    pub fn end(&self, reason: &str) -> Answer {
        let fields = json!({ "hook_event_name": "SessionEnd", "reason": reason });
        self.send("session-end", fields)
    }

    #[track_caller]
    pub fn pre_tool(&self, call: &Value) -> Answer {
        let fields = json!({ "hook_event_name": "PreToolUse" });
        self.with(call.clone()).send("pre-tool", fields)
    }

    #[track_caller]
    pub fn post_tool(&self, call: &Value) -> Answer {
        let fields = json!({ "hook_event_name": "PostToolUse" });
        self.with(call.clone()).send("post-tool", fields)
    }

    /// Sends the event that follows a batch of calls, whether they ran or not.
    #[track_caller]
    pub fn end_batch(&self, call: &Value) -> Answer {
        let fields = json!({ "hook_event_name": "PostToolBatch", "tool_calls": [call] });
        self.send("post-tool", fields)
    }

    #[track_caller]
    pub fn track_file(&self, path: &str) {
        self.send("track-file", self.write_call(path, "")).silent();
    }
}

/// Whole tool calls.
impl Session<'_> {
    pub fn write_call(&self, path: &str, content: &str) -> Value {
        let input = json!({ "file_path": self.cwd.join(path), "content": content });
        tool_call("Write", input)
    }

    /// Sends the events around a call. `tool` does the tool's work, if the call passes.
    #[track_caller]
    pub fn call_tool(&self, call: &Value, tool: impl FnOnce()) -> Answer {
        let answer = self.pre_tool(call);
        if answer.decision != Decision::Pass {
            return answer.followed_by(self.end_batch(call));
        }

        tool();
        answer.followed_by(self.post_tool(call))
    }

    #[track_caller]
    pub fn write(&self, path: &str, content: &str) -> Answer {
        let call = self.write_call(path, content);
        self.call_tool(&call, || self.repo.write(self.cwd.join(path), content))
    }

    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) -> Answer {
        let path = self.cwd.join(path);
        let content = self.repo.read(&path);
        assert_contains(&content, &[old]);

        let input = json!({ "file_path": path, "old_string": old, "new_string": new });
        self.call_tool(&tool_call("Edit", input), || {
            self.repo.write(&path, content.replacen(old, new, 1));
        })
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> Answer {
        let call = tool_call("Read", json!({ "file_path": self.cwd.join(path) }));
        self.call_tool(&call, || ())
    }

    /// Puts a command to `pre-tool`, and never runs it. A refusal's `instead` is rehearsed.
    #[track_caller]
    pub fn propose(&self, command: &str) -> Answer {
        let call = shell_call(command);
        let answer = self.pre_tool(&call).followed_by(self.end_batch(&call));
        if let Some(line) = answer.instead() {
            self.rehearse(line);
        }
        answer
    }

    /// Runs a command that may fail, and gives the hooks its output as the host does.
    #[track_caller]
    pub fn attempt(&self, script: &str) -> (Answer, Output) {
        let call = shell_call(script);
        let before = self.pre_tool(&call).passed();
        let output = self.run_unhooked(&format!("set +e\n{script}"));

        let fields = if output.code == Some(0) {
            let streams = json!({ "stdout": output.stdout, "stderr": output.stderr });
            json!({ "hook_event_name": "PostToolUse", "tool_response": streams })
        } else {
            let error = format!("{}{}", output.stdout, output.stderr);
            json!({ "hook_event_name": "PostToolUseFailure", "error": error })
        };
        (
            before.followed_by(self.with(call).send("post-tool", fields)),
            output,
        )
    }

    /// Runs a command that must succeed, and returns its stdout.
    #[track_caller]
    pub fn output_of(&self, script: &str) -> String {
        self.attempt(script).1.success()
    }

    /// Runs a command that must exit with 1, and returns its stderr.
    #[track_caller]
    pub fn error_of(&self, script: &str) -> String {
        self.attempt(script).1.failure()
    }

    /// Really runs a command, if it passes.
    #[track_caller]
    pub fn sh(&self, script: &str) -> Answer {
        self.call_tool(&shell_call(script), || {
            self.run_unhooked(script).success();
        })
    }

    /// Runs a command in the environment that the host gives its shell, and sends no event.
    pub fn run_unhooked(&self, script: &str) -> Output {
        let mut bash = self.repo.command("bash");
        bash.env(
            "CLAUDE_CODE_SESSION_ID",
            self.fields["session_id"].as_str().unwrap(),
        );
        run(bash.current_dir(&self.cwd).args(["-ec", script]))
    }

    /// Makes a call that touches nothing, to collect the notices that wait.
    #[track_caller]
    pub fn poll(&self) -> Answer {
        self.call_tool(&tool_call("Glob", json!({ "pattern": "*" })), || ())
    }
}
