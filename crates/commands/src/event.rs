//! What a command is told of an event: through stdin and variables, never in its own text.

use std::path::PathBuf;

use maestro_core::{
    Agent, AgentId, Checkout, Context, Dialect, Glob, On, Timestamp, UserCommand, Var, Workspace,
    fs,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// An event, as the user's commands see it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CommandEvent {
    pub(crate) event: On,
    /// Where commands run.
    pub(crate) folder: PathBuf,
    pub(crate) agent: Option<AgentId>,
    /// The JSON on a command's stdin.
    input: Value,
    variables: Vec<(String, String)>,
    /// The names that a command's `matcher` is tried on.
    subjects: Vec<String>,
    /// The files that a command's `paths` are tried on.
    files: Vec<String>,
    /// Equal for two calls of a read-only tool whose answer can be cached.
    #[serde(rename = "sameness")]
    pub(crate) cache_key: Option<String>,
}

/// The tool call that an event is about.
pub struct ToolUse<'a> {
    /// The tool's own name first, and then its aliases.
    pub names: Vec<String>,
    pub input: &'a Value,
    pub files: &'a [PathBuf],
    pub is_read_only: bool,
}

impl CommandEvent {
    /// `payload` is what the host sent, or null.
    pub fn new(
        cx: &Context,
        event: On,
        checkout: &Checkout,
        agent: Option<&Agent>,
        payload: Value,
    ) -> Self {
        let mut this = Self {
            event,
            folder: checkout.root.clone(),
            agent: agent.map(|agent| agent.id.clone()),
            input: if payload.is_object() {
                payload
            } else {
                json!({})
            },
            variables: Vec::new(),
            subjects: Vec::new(),
            files: Vec::new(),
            cache_key: None,
        };

        this.input["event"] = json!(event);
        this.add_prefixed("EVENT", event.as_str());
        this.add_prefixed("EVENT_TIME", &Timestamp::now().rfc3339());
        this.describe_checkout(cx, checkout);
        if let Some(agent) = agent {
            this.describe_agent(agent);
        }

        // The server sets the first and the host the second. Commands inherit those values.
        for var in [Var::Session, Var::ClaudeProjectDir] {
            if cx.env.named(var.name()).is_some() {
                this.variables.retain(|(name, _)| name != var.name());
            }
        }
        this
    }

    /// Makes up an event in this checkout, for trying commands out.
    pub fn sample(cx: &Context, event: On, tool: &str) -> Self {
        let task = "A sample task";
        let agent = Agent {
            id: AgentId::new("sample"),
            name: "a0".to_owned(),
            task: task.to_owned(),
            ..Agent::default()
        };
        let payload =
            json!({ "session_id": agent.id, "cwd": cx.checkout.root, "transcript_path": null });
        let sample = Self::new(cx, event, &cx.checkout, Some(&agent), payload);

        let event_name = match event {
            On::PreTool => "PreToolUse",
            On::PostTool => "PostToolUse",
            On::UserPrompt => "UserPromptSubmit",
            _ => return sample,
        };
        let sample = sample.with_field("hook_event_name", json!(event_name));
        if event == On::UserPrompt {
            return sample.with_field("prompt", json!(task));
        }

        let mut input = json!({ "command": "echo sample" });
        let mut files = Vec::new();
        if tool != "Bash" {
            let file = cx.checkout.root.join("sample.txt");
            input = json!({ "file_path": file, "content": "sample\n" });
            files.push(file);
        }
        let tool_use = ToolUse {
            names: vec![tool.to_owned()],
            input: &input,
            files: &files,
            is_read_only: false,
        };
        sample
            .with_field("tool_name", json!(tool))
            .with_tool_use(tool_use)
    }

    fn describe_checkout(&mut self, cx: &Context, checkout: &Checkout) {
        let workspace =
            maestro_work::workspaces::find_at(cx, &checkout.root).unwrap_or_else(|| Workspace {
                name: fs::base_name(&checkout.root),
                // A command still runs if git cannot name the branch.
                branch: maestro_git::refs::current_branch(checkout)
                    .ok()
                    .flatten()
                    .unwrap_or_default(),
                ..Workspace::default()
            });
        let Workspace {
            name, branch, base, ..
        } = &workspace;
        let root = checkout.root.to_string_lossy();
        let project = checkout.project_root().to_string_lossy();

        if workspace.path == checkout.root {
            let port = maestro_work::workspaces::port_of(&workspace);
            self.add_variable(Var::Port.name(), &port.to_string());
        }

        self.input["checkout"] = json!(root);
        self.input["workspace"] = json!({ "name": name, "branch": branch, "base": base });

        self.add_variable("AMUX_CONFIG_DIR", &format!("{project}/.amux"));
        self.add_variable("MAESTRO_CONFIG_DIR", &format!("{project}/.maestro"));
        self.add_variable(Var::ClaudeProjectDir.name(), &root);
        self.add_prefixed("PROJECT_ROOT", &project);
        self.add_prefixed("WORKSPACE_ID", name);
        self.add_prefixed("WORKSPACE_NAME", name);
        self.add_prefixed("WORKSPACE_PATH", &root);
        self.add_prefixed("WORKSPACE_BRANCH", branch);
        self.add_prefixed("WORKSPACE_BASE_BRANCH", base);
    }

    fn describe_agent(&mut self, agent: &Agent) {
        self.input["agent"] = json!({
            "id": agent.id,
            "name": agent.name,
            "host": agent.host,
            "role": agent.role,
            "task": agent.task,
            "steps": agent.steps,
        });

        self.add_variable(Var::Agent.name(), agent.id.as_ref());
        self.add_prefixed("SESSION_ID", agent.session().as_ref());
        self.add_prefixed(
            "SESSION_INDEX",
            agent.name.trim_start_matches(char::is_alphabetic),
        );
        self.add_prefixed("SESSION_NAME", &agent.name);
        self.add_prefixed("SESSION_DESCRIPTION", &agent.task);
        // To amux, an "agent" is a host.
        for name in ["SESSION_AGENT_ID", "SESSION_COMMAND", "AGENT_ID"] {
            self.add_prefixed(name, agent.host.as_str());
        }
    }

    fn add_variable(&mut self, name: &str, value: &str) {
        self.variables
            .push((name.to_owned(), value.replace('\0', "")));
    }

    /// Adds a variable under both amux's prefix and ours.
    fn add_prefixed(&mut self, name: &str, value: &str) {
        self.add_variable(&format!("AMUX_{name}"), value);
        self.add_variable(&format!("MAESTRO_{name}"), value);
    }

    /// Adds a field to the JSON on stdin.
    pub fn with_field(mut self, field: &str, value: Value) -> Self {
        self.input[field] = value;
        self
    }

    pub fn with_variable(mut self, name: &str, value: &str) -> Self {
        self.add_variable(name, value);
        self
    }

    /// Says what matchers are tried on. With no subject, every matcher matches.
    pub fn with_subjects(self, subjects: Vec<String>) -> Self {
        Self { subjects, ..self }
    }

    pub fn with_tool_use(mut self, tool: ToolUse) -> Self {
        let name = tool.names.first().map_or("", String::as_str);
        if tool.is_read_only {
            self.cache_key = Some(json!([name, tool.input, self.input["cwd"]]).to_string());
        }
        self.files = tool
            .files
            .iter()
            .map(|file| fs::name_from(&self.folder, file))
            .collect();

        self.input["tool"] = json!({
            "name": name,
            "input": tool.input,
            "result": self.input["tool_response"],
            "files": tool.files,
        });
        self.input["tool_input"] = tool.input.clone();

        let first_file = tool
            .files
            .first()
            .map(|file| file.to_string_lossy())
            .unwrap_or_default();
        self.add_variable("MAESTRO_TOOL", name);
        self.add_variable("MAESTRO_FILE", &first_file);
        self.with_subjects(tool.names)
    }

    /// Returns the event's variables, and then the command's own.
    pub(crate) fn variables(&self, command: &UserCommand) -> Vec<(String, String)> {
        let mut variables = self.variables.clone();
        variables.extend(command.env.clone());
        variables
    }

    pub(crate) fn stdin(&self, command: &UserCommand) -> String {
        match command.dialect {
            Dialect::Maestro => format!("{}\n", self.input),
            Dialect::Amux => String::new(),
            Dialect::CodexStop => {
                let mut input = json!({ "hook_event_name": "Stop" });
                for field in ["session_id", "cwd", "transcript_path"] {
                    input[field] = self.input[field].clone();
                }
                input.to_string()
            }
        }
    }

    /// Whether the command is for this event, this tool and these files.
    pub fn matches(&self, command: &UserCommand) -> bool {
        command.event == self.event && self.fits_matcher(command) && self.fits_paths(command)
    }

    fn fits_matcher(&self, command: &UserCommand) -> bool {
        let Some(matcher) = &command.matcher else {
            return true;
        };
        if command.dialect == Dialect::CodexStop {
            let session = self.input["session_id"].as_str().unwrap_or_default();
            return Glob::for_paths(matcher).matches(session);
        }
        self.subjects.is_empty() || self.subjects.iter().any(|name| matches_name(matcher, name))
    }

    fn fits_paths(&self, command: &UserCommand) -> bool {
        let mut globs = command.paths.iter().map(|pattern| Glob::for_paths(pattern));
        command.paths.is_empty()
            || globs.any(|glob| self.files.iter().any(|file| glob.matches(file)))
    }
}

/// Matches as the hosts do: a list of plain names exactly, and anything else as a regular
/// expression.
fn matches_name(matcher: &str, name: &str) -> bool {
    if matcher.is_empty() {
        return true;
    }
    if matcher
        .chars()
        .all(|c| c.is_alphanumeric() || "_-|, *".contains(c))
    {
        let mut patterns = matcher.split(['|', ',']);
        return patterns.any(|pattern| Glob::for_text(pattern.trim()).matches(name));
    }
    regex_lite::Regex::new(matcher).is_ok_and(|regex| regex.is_match(name))
}

#[cfg(test)]
mod tests {
    use super::matches_name;

    #[test]
    fn a_matcher_is_a_list_of_names_or_else_a_regular_expression() {
        let rows = [
            ("", "Bash", true),
            ("Edit|Write", "Write", true),
            ("Edit, Write", "Write", true),
            ("Edit", "NotebookEdit", false),
            ("mcp__*", "mcp__db__query", true),
            ("^Note.*Edit$", "NotebookEdit", true),
            ("(", "(", false),
        ];
        for (matcher, name, expected) in rows {
            assert_eq!(
                matches_name(matcher, name),
                expected,
                "{matcher:?} on {name}"
            );
        }
    }
}
