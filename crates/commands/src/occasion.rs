//! What a command is told of an event: through stdin and variables, never in its own text.

use std::path::PathBuf;

use maestro_core::{
    Agent, AgentId, Checkout, Context, Dialect, On, Timestamp, UserCommand, Workspace, text,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Occasion {
    pub(crate) event: On,
    /// Where commands run.
    pub(crate) folder: PathBuf,
    pub(crate) agent: Option<AgentId>,
    pub(crate) input: Value,
    variables: Vec<(String, String)>,
    /// The names that a matcher may go by, and the files that a path glob is tried on.
    subjects: Vec<String>,
    files: Vec<String>,
    /// What makes two calls of a read-only tool the same.
    pub(crate) sameness: Option<String>,
}

impl Occasion {
    /// `payload` is the host's, or empty.
    pub fn new(
        cx: &Context,
        event: On,
        checkout: &Checkout,
        agent: Option<&Agent>,
        payload: Value,
    ) -> Self {
        let workspace =
            maestro_work::workspace_at(cx, &checkout.root).unwrap_or_else(|| Workspace {
                name: checkout
                    .root
                    .file_name()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into_owned(),
                branch: checkout.branch().unwrap_or_default(),
                ..Workspace::default()
            });
        let (root, project) = (
            checkout.root.to_string_lossy(),
            checkout.project_root().to_string_lossy(),
        );
        let mut input = if payload.is_object() {
            payload
        } else {
            json!({})
        };
        (input["event"], input["checkout"]) = (json!(event), json!(root));
        input["workspace"] =
            json!({ "name": workspace.name, "branch": workspace.branch, "base": workspace.base });
        let mut twins = vec![
            ("EVENT", event.to_string()),
            ("EVENT_TIME", Timestamp::now().rfc3339()),
            ("PROJECT_ROOT", project.to_string()),
            ("WORKSPACE_ID", workspace.name.clone()),
            ("WORKSPACE_NAME", workspace.name),
            ("WORKSPACE_PATH", root.to_string()),
            ("WORKSPACE_BRANCH", workspace.branch),
            ("WORKSPACE_BASE_BRANCH", workspace.base),
        ];
        let mut variables = vec![
            ("AMUX_CONFIG_DIR".to_owned(), format!("{project}/.amux")),
            (
                "MAESTRO_CONFIG_DIR".to_owned(),
                format!("{project}/.maestro"),
            ),
        ];
        if let Some(agent) = agent {
            input["agent"] = json!({ "id": agent.id, "name": agent.name, "host": agent.host, "role": agent.role, "task": agent.task, "steps": agent.steps });
            twins.extend([
                ("SESSION_ID", agent.session().to_string()),
                (
                    "SESSION_INDEX",
                    agent
                        .name
                        .trim_start_matches(char::is_alphabetic)
                        .to_owned(),
                ),
                ("SESSION_NAME", agent.name.clone()),
                ("SESSION_DESCRIPTION", agent.task.clone()),
                ("SESSION_AGENT_ID", agent.host.to_string()),
                ("SESSION_COMMAND", agent.host.to_string()),
                ("AGENT_ID", agent.host.to_string()),
            ]);
            variables.push(("MAESTRO_AGENT".to_owned(), agent.id.to_string()));
        }
        variables.extend(twins.iter().flat_map(|(name, value)| {
            ["AMUX", "MAESTRO"].map(|prefix| (format!("{prefix}_{name}"), value.clone()))
        }));
        variables.push(("CLAUDE_PROJECT_DIR".to_owned(), root.to_string()));
        // These two have a meaning of their own where they are set already.
        variables.retain(|(name, _)| {
            !["MAESTRO_SESSION_ID", "CLAUDE_PROJECT_DIR"].contains(&name.as_str())
                || cx.env.named(name).is_none()
        });
        let agent = agent.map(|agent| agent.id.clone());
        Self {
            event,
            folder: checkout.root.clone(),
            agent,
            input,
            variables,
            subjects: Vec::new(),
            files: Vec::new(),
            sameness: None,
        }
    }

    /// Adds a field to the input.
    pub fn with(mut self, field: &str, value: Value) -> Self {
        self.input[field] = value;
        self
    }

    pub fn with_variable(mut self, name: &str, value: &str) -> Self {
        self.variables
            .push((name.to_owned(), value.replace('\0', "")));
        self
    }

    /// Says what matchers are tried on.
    pub fn about(self, subjects: Vec<String>) -> Self {
        Self { subjects, ..self }
    }

    /// `names` has the tool's own name first.
    pub fn with_tool(
        mut self,
        names: Vec<String>,
        input: &Value,
        files: &[PathBuf],
        is_read_only: bool,
    ) -> Self {
        let name = names.first().cloned().unwrap_or_default();
        self.sameness = is_read_only.then(|| json!([name, input, self.input["cwd"]]).to_string());
        self.files = files
            .iter()
            .map(|file| {
                file.strip_prefix(&self.folder)
                    .unwrap_or(file)
                    .to_string_lossy()
                    .into_owned()
            })
            .collect();
        let tool = json!({ "name": name, "input": input, "result": self.input["tool_response"], "files": files });
        let first = files
            .first()
            .map(|file| file.to_string_lossy())
            .unwrap_or_default();
        self.with("tool", tool)
            .with("tool_input", input.clone())
            .with_variable("MAESTRO_TOOL", &name)
            .with_variable("MAESTRO_FILE", &first)
            .about(names)
    }

    pub(crate) fn variables(&self, command: &UserCommand) -> Vec<(String, String)> {
        self.variables
            .iter()
            .cloned()
            .chain(command.env.clone())
            .collect()
    }

    pub(crate) fn stdin(&self, command: &UserCommand) -> String {
        let input = &self.input;
        match command.dialect {
            Dialect::Maestro => format!("{input}\n"),
            Dialect::Amux => String::new(),
            Dialect::CodexStop => json!({ "hook_event_name": "Stop", "session_id": input["session_id"], "cwd": input["cwd"], "transcript_path": input["transcript_path"] }).to_string(),
        }
    }

    /// Whether the command is for this event, this tool and these files.
    pub fn calls_for(&self, command: &UserCommand) -> bool {
        let is_matched = |matcher: &String| match command.dialect {
            Dialect::CodexStop => is_globbed(
                matcher,
                self.input["session_id"].as_str().unwrap_or_default(),
            ),
            _ => {
                self.subjects.is_empty()
                    || self
                        .subjects
                        .iter()
                        .any(|subject| is_named(matcher, subject))
            }
        };
        let covers = |pattern: &String| self.files.iter().any(|file| is_globbed(pattern, file));
        command.event == self.event
            && command.matcher.as_ref().is_none_or(is_matched)
            && (command.paths.is_empty() || command.paths.iter().any(covers))
    }
}

/// As the hosts match: plain names exactly, and anything else as a regular expression.
fn is_named(matcher: &str, name: &str) -> bool {
    if matcher
        .chars()
        .all(|c| c.is_alphanumeric() || "_-|, *".contains(c))
    {
        return matcher.is_empty()
            || matcher
                .split(['|', ','])
                .any(|pattern| text::fits(pattern.trim(), name));
    }
    regex_lite::Regex::new(matcher).is_ok_and(|regex| regex.is_match(name))
}

/// As git ignores: a pattern without a slash fits a name in any folder, and a folder covers its files.
fn is_globbed(pattern: &str, path: &str) -> bool {
    let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
    let Ok(glob) = glob::Pattern::new(pattern) else {
        return false;
    };
    let options = glob::MatchOptions {
        require_literal_separator: true,
        ..glob::MatchOptions::new()
    };
    match pattern.contains('/') {
        true => std::path::Path::new(path)
            .ancestors()
            .any(|above| glob.matches_path_with(above, options)),
        false => pattern.is_empty() || path.split('/').any(|part| glob.matches(part)),
    }
}
