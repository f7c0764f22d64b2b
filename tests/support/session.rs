use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::{Ran, TestRepo, assert_has, plugins};

/// What the hooks answered to one event or one tool call.
#[derive(Debug, Default, PartialEq)]
pub struct Answer {
    /// `deny`, `ask` or `block`; empty for a pass.
    pub decision: String,
    pub reason: String,
    pub context: String,
    pub for_user: String,
    pub input: Value,
}

impl Answer {
    pub fn parse(stdout: &str) -> Self {
        let json: Value = if stdout.is_empty() {
            Value::Null
        } else {
            serde_json::from_str(stdout).unwrap()
        };
        let specific = &json["hookSpecificOutput"];
        let text = |values: &[&Value]| {
            values
                .iter()
                .find_map(|value| value.as_str())
                .unwrap_or_default()
                .to_owned()
        };
        Self {
            decision: text(&[&specific["permissionDecision"], &json["decision"]]),
            reason: text(&[&specific["permissionDecisionReason"], &json["reason"]]),
            context: text(&[&specific["additionalContext"]]),
            for_user: text(&[&json["systemMessage"]]),
            input: specific["updatedInput"].clone(),
        }
    }

    fn and(self, later: Self) -> Self {
        Self {
            context: self.context + &later.context,
            for_user: self.for_user + &later.for_user,
            ..self
        }
    }

    #[track_caller]
    pub fn silent(self) {
        assert_eq!(self, Self::default());
    }

    #[track_caller]
    pub fn passed(self) -> Self {
        assert_eq!(self.decision, "", "{}", self.reason);
        self
    }

    #[track_caller]
    pub fn told(self, parts: &[&str]) {
        assert_has(&self.passed().context, parts);
    }

    #[track_caller]
    pub fn refused(self, decision: &str, parts: &[&str]) -> String {
        assert_eq!(self.decision, decision, "{self:?}");
        assert_has(&self.reason, parts);
        self.reason
    }

    #[track_caller]
    pub fn denied(self, parts: &[&str]) -> String {
        self.refused("deny", parts)
    }
}

/// A stand-in for the host's process. It lives until it is killed or dropped.
struct HostProcess(Child);

impl Drop for HostProcess {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

/// Plays the host for one agent: sends its events, and carries out the calls that pass.
#[derive(Clone)]
pub struct Session<'a> {
    repo: &'a TestRepo,
    /// Fields of every payload.
    pub common: Value,
    pub cwd: PathBuf,
    pub plugin: &'static str,
    pub args: Vec<&'static str>,
    host: Arc<Mutex<HostProcess>>,
}

impl<'a> Session<'a> {
    pub fn new(repo: &'a TestRepo, id: &str) -> Self {
        let host = HostProcess(
            Command::new("cat")
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .spawn()
                .unwrap(),
        );
        let (common, cwd) = (json!({ "session_id": id }), repo.root.clone());
        Self {
            repo,
            common,
            cwd,
            plugin: "maestro-worker",
            args: Vec::new(),
            host: Arc::new(Mutex::new(host)),
        }
    }

    /// The same host process, with these fields added to every payload.
    pub fn with(&self, fields: Value) -> Self {
        let mut other = self.clone();
        other
            .common
            .as_object_mut()
            .unwrap()
            .extend(fields.as_object().unwrap().clone());
        other
    }

    pub fn within(&self, folder: impl AsRef<std::path::Path>) -> Self {
        Self {
            cwd: self.repo.root.join(folder),
            ..self.clone()
        }
    }

    pub fn subagent(&self, id: &str) -> Self {
        let child = self.with(json!({ "agent_id": id, "agent_type": "general-purpose" }));
        child.fire(
            "session-start",
            json!({ "hook_event_name": "SubagentStart" }),
        );
        child
    }

    pub fn kill(&self) {
        let host = &mut self.host.lock().unwrap().0;
        host.kill().and_then(|()| host.wait()).unwrap();
    }

    pub fn hook(&self, name: &str) -> Command {
        let mut command = self
            .repo
            .command(plugins().join(self.plugin).join("bin").join(name));
        command.args(&self.args).env(
            "MAESTRO_HOST_PID",
            self.host.lock().unwrap().0.id().to_string(),
        );
        command
    }

    pub fn payload(&self, fields: Value) -> String {
        self.with(json!({ "cwd": self.cwd }))
            .with(fields)
            .common
            .to_string()
    }

    /// Sends one event, which must not cause a fault.
    #[track_caller]
    pub fn fire(&self, hook: &str, fields: Value) -> Answer {
        let ran = Ran::of(&mut self.hook(hook), self.payload(fields).as_bytes());
        assert_eq!(ran.stderr, "");
        Answer::parse(&ran.ok())
    }

    pub fn start(&self, source: &str) -> Answer {
        self.fire(
            "session-start",
            json!({ "hook_event_name": "SessionStart", "source": source }),
        )
    }

    pub fn prompt(&self, text: &str) -> Answer {
        self.fire(
            "user-prompt",
            json!({ "hook_event_name": "UserPromptSubmit", "prompt": text }),
        )
    }

    pub fn stop(&self) -> Answer {
        let event = if self.common["agent_id"].is_null() {
            "Stop"
        } else {
            "SubagentStop"
        };
        self.fire("stop", json!({ "hook_event_name": event }))
    }

    pub fn end(&self, reason: &str) -> Answer {
        self.fire(
            "session-end",
            json!({ "hook_event_name": "SessionEnd", "reason": reason }),
        )
    }

    pub fn call(tool: &str, input: Value) -> Value {
        static SERIAL: AtomicU32 = AtomicU32::new(0);
        json!({ "tool_name": tool, "tool_input": input, "tool_use_id": format!("call-{}", SERIAL.fetch_add(1, Ordering::Relaxed)) })
    }

    pub fn write_call(&self, path: &str, content: &str) -> Value {
        Self::call(
            "Write",
            json!({ "file_path": self.cwd.join(path), "content": content }),
        )
    }

    #[track_caller]
    pub fn pre(&self, call: &Value) -> Answer {
        self.with(call.clone())
            .fire("pre-tool", json!({ "hook_event_name": "PreToolUse" }))
    }

    #[track_caller]
    pub fn post(&self, call: &Value) -> Answer {
        self.with(call.clone())
            .fire("post-tool", json!({ "hook_event_name": "PostToolUse" }))
    }

    pub fn batch(&self, call: &Value) -> Answer {
        self.fire(
            "post-tool",
            json!({ "hook_event_name": "PostToolBatch", "tool_calls": [call] }),
        )
    }

    /// A whole tool call, in which `act` is what the tool does.
    #[track_caller]
    pub fn perform(&self, call: &Value, act: impl FnOnce()) -> Answer {
        let before = self.pre(call);
        if !before.decision.is_empty() {
            return before.and(self.batch(call));
        }
        act();
        before.and(self.post(call))
    }

    #[track_caller]
    pub fn write(&self, path: &str, content: &str) -> Answer {
        self.perform(&self.write_call(path, content), || {
            self.repo.put(self.cwd.join(path), content)
        })
    }

    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) -> Answer {
        let path = self.cwd.join(path);
        let call = Self::call(
            "Edit",
            json!({ "file_path": path, "old_string": old, "new_string": new }),
        );
        assert_has(&self.repo.get(&path), &[old]);
        self.perform(&call, || {
            self.repo
                .put(&path, self.repo.get(&path).replacen(old, new, 1))
        })
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> Answer {
        self.perform(
            &Self::call("Read", json!({ "file_path": self.cwd.join(path) })),
            || (),
        )
    }

    pub fn track(&self, path: &str) {
        self.fire("track-file", self.write_call(path, "")).silent();
    }

    pub fn shell_call(command: &str) -> Value {
        Self::call("Bash", json!({ "command": command }))
    }

    /// What `pre-tool` says of a command, which is never run.
    #[track_caller]
    pub fn propose(&self, command: &str) -> Answer {
        let call = Self::shell_call(command);
        self.pre(&call).and(self.batch(&call))
    }

    /// A command that is really run, if it passes.
    #[track_caller]
    pub fn sh(&self, command: &str) -> Answer {
        self.perform(&Self::shell_call(command), || {
            Ran::of(
                self.repo
                    .command("bash")
                    .current_dir(&self.cwd)
                    .args(["-ec", command]),
                b"",
            )
            .ok();
        })
    }

    /// A call that touches nothing, for collecting notices.
    #[track_caller]
    pub fn look(&self) -> Answer {
        self.perform(&Self::call("Glob", json!({ "pattern": "*" })), || ())
    }
}
