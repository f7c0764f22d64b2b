//! Reads a task manifest, in the base contract's form or a strict server's. Unknown keys are
//! ignored.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use maestro_core::{Host, IoContext, Role, launch_config, role_in, text};
use maestro_hosts::{Access, Launcher, launcher};
use serde_json::Value;

const PERMISSION_MODES: [(&str, Access); 6] = [
    ("acceptEdits", Access::AcceptEdits),
    ("interactive", Access::Interactive),
    ("default", Access::Interactive),
    ("readOnly", Access::ReadOnly),
    ("plan", Access::ReadOnly),
    ("bypassPermissions", Access::Bypass),
];

const ACCESS_MODES: [(&str, Access); 4] = [
    ("fullAccess", Access::Bypass),
    ("acceptEdits", Access::AcceptEdits),
    ("plan", Access::ReadOnly),
    ("safe", Access::Interactive),
];

pub(super) struct Manifest {
    pub(super) role: Role,
    pub(super) host: Host,
    /// At least one, unless a session is resumed without its manifest.
    pub(super) tasks: Vec<Task>,
    /// Empty leaves it to the host.
    pub(super) model: String,
    pub(super) effort: Option<String>,
    pub(super) access: Access,
    pub(super) folder: Option<PathBuf>,
    pub(super) max_turns: Option<u64>,
    pub(super) skills: Vec<String>,
}

pub(super) struct Task {
    pub(super) id: String,
    pub(super) title: String,
    pub(super) description: String,
    pub(super) criteria: Vec<String>,
    pub(super) project: Option<String>,
}

impl Manifest {
    /// For a session that is resumed without one. The host asks before it does anything.
    pub(super) fn absent(role: Role) -> Self {
        Self {
            role,
            host: Host::default(),
            tasks: Vec::new(),
            model: String::new(),
            effort: None,
            access: Access::Interactive,
            folder: None,
            max_turns: None,
            skills: Vec::new(),
        }
    }

    pub(super) fn load(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path).at("read the manifest", path)?;
        Self::parse(&bytes).with_context(|| format!("cannot use the manifest {}", text::path(path)))
    }

    fn parse(bytes: &[u8]) -> Result<Self> {
        let source = text::decode(bytes).map_err(anyhow::Error::msg)?;
        let json: Value = serde_json::from_str(&source).context("it is not valid JSON")?;
        let root = Field {
            path: String::new(),
            value: &json,
        };

        let is_version_1 = |version: &&str| version.split('.').next() == Some("1");
        root.get("manifestVersion")
            .read("\"1.0\"", |value| value.as_str().filter(is_version_1))?;

        let role_key = if json["role"].is_null() && !json["mode"].is_null() {
            "mode"
        } else {
            "role"
        };
        let expected_role = "worker or orchestrator (or, as `mode`, worker or coordinator)";
        let role = root
            .get(role_key)
            .read(expected_role, |value| role_in(value.as_str()?))?;

        let tasks = root.get("tasks");
        tasks.read("a list of one task or more", |value| {
            value.as_array()?.first()
        })?;

        let hosts: Vec<(&str, Host)> = Host::ALL
            .iter()
            .filter_map(|&host| Some((launcher(host).ok()?.manifest_name(), host)))
            .collect();
        let session = root.get("session");
        let launch = Field {
            path: "launchConfig".to_owned(),
            value: launch_config(&json),
        };
        let model = match launch.get("model").optional(Field::text)? {
            Some(model) => model,
            None => session.get("model").text()?,
        };
        let access = match launch
            .get("accessMode")
            .optional(|mode| mode.one_of(&ACCESS_MODES))?
        {
            Some(access) => access,
            None => session.get("permissionMode").one_of(&PERMISSION_MODES)?,
        };
        Ok(Self {
            role,
            tasks: tasks.list(parse_task)?,
            host: root
                .get("agentTool")
                .optional(|tool| tool.one_of(&hosts))?
                .unwrap_or_default(),
            model,
            effort: launch.get("reasoningEffort").optional(Field::text)?,
            access,
            folder: session
                .get("workingDirectory")
                .optional(Field::text)?
                .map(PathBuf::from),
            max_turns: session
                .get("maxTurns")
                .optional(|turns| turns.read("a whole number", Value::as_u64))?,
            skills: root
                .get("skills")
                .optional(|skills| skills.list(Field::text))?
                .unwrap_or_default(),
        })
    }
}

fn parse_task(task: &Field) -> Result<Task> {
    Ok(Task {
        id: task.get("id").text()?,
        title: task.get("title").text()?,
        description: task
            .get("description")
            .optional(Field::text)?
            .unwrap_or_default(),
        criteria: task.get("acceptanceCriteria").list(Field::text)?,
        project: task.get("projectId").optional(Field::text)?,
    })
}

/// A value with its path in the manifest, so that an error can name it.
struct Field<'a> {
    path: String,
    value: &'a Value,
}

impl<'a> Field<'a> {
    fn get(&self, key: &str) -> Self {
        Self {
            path: format!("{}.{key}", self.path),
            value: &self.value[key],
        }
    }

    /// Converts the value. If `convert` cannot, the error says what was `expected`.
    fn read<T>(&self, expected: &str, convert: impl FnOnce(&'a Value) -> Option<T>) -> Result<T> {
        if let Some(converted) = convert(self.value) {
            return Ok(converted);
        }
        let found = if self.value.is_null() {
            "missing".to_owned()
        } else {
            text::excerpt(&self.value.to_string(), 40)
        };
        bail!(
            "`{}` is {found}; expected {expected}",
            self.path.trim_start_matches('.')
        )
    }

    fn text(&self) -> Result<String> {
        let text = self.read("some text", |value| {
            value.as_str().filter(|text| !text.trim().is_empty())
        })?;
        Ok(text.to_owned())
    }

    /// Reads a field that may be missing, null or empty.
    fn optional<T>(&self, read: impl FnOnce(&Self) -> Result<T>) -> Result<Option<T>> {
        if self.value.is_null() || self.value == "" {
            return Ok(None);
        }
        Ok(Some(read(self)?))
    }

    fn list<T>(&self, read_item: impl Fn(&Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        for (index, value) in self.read("a list", Value::as_array)?.iter().enumerate() {
            items.push(read_item(&Self {
                path: format!("{}[{index}]", self.path),
                value,
            })?);
        }
        Ok(items)
    }

    fn one_of<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T> {
        let words = text::list(choices.iter().map(|(word, _)| word), choices.len());
        let (_, meaning) = self.read(&format!("one of {words}"), |value| {
            choices.iter().find(|(word, _)| value == word)
        })?;
        Ok(*meaning)
    }
}
