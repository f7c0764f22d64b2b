//! Reading a task manifest, in the base contract's form or today's. Unknown keys are ignored.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use maestro_core::{Host, IoContext, Role, role_in, text};
use serde_json::Value;

pub(super) struct Manifest {
    pub(super) role: Role,
    pub(super) host: Host,
    pub(super) tasks: Vec<Task>,
    pub(super) model: String,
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

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    ReadOnly,
    Interactive,
    AcceptEdits,
    Bypass,
}

/// A value with the way to it, for messages.
struct Field<'a>(String, &'a Value);

impl<'a> Field<'a> {
    fn get(&self, key: &str) -> Self {
        Self(format!("{}.{key}", self.0), &self.1[key])
    }

    fn read<T>(&self, expected: &str, read: impl FnOnce(&'a Value) -> Option<T>) -> Result<T> {
        let found = if self.1.is_null() {
            "missing".to_owned()
        } else {
            text::excerpt(&self.1.to_string(), 40)
        };
        read(self.1).with_context(|| {
            format!(
                "`{}` is {found}; expected {expected}",
                self.0.trim_start_matches('.')
            )
        })
    }

    fn text(&self) -> Result<String> {
        self.read("some text", |value| {
            value
                .as_str()
                .filter(|text| !text.trim().is_empty())
                .map(str::to_owned)
        })
    }

    fn optional<T>(&self, read: impl FnOnce(&Self) -> Result<T>) -> Result<Option<T>> {
        (!self.1.is_null() && self.1 != "")
            .then(|| read(self))
            .transpose()
    }

    fn list<T>(&self, read: impl Fn(&Self) -> Result<T>) -> Result<Vec<T>> {
        let items = self.read("a list", Value::as_array)?.iter().enumerate();
        items
            .map(|(index, item)| read(&Self(format!("{}[{index}]", self.0), item)))
            .collect()
    }

    fn word<T: Copy>(&self, words: &[(&str, T)]) -> Result<T> {
        let expected = format!(
            "one of {}",
            text::list(words.iter().map(|(word, _)| word), 9)
        );
        self.read(&expected, |value| {
            words
                .iter()
                .find(|(word, _)| value == word)
                .map(|(_, meaning)| *meaning)
        })
    }
}

impl Manifest {
    pub(super) fn load(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path).at("read the manifest", path)?;
        let parse = || {
            let json: Value =
                serde_json::from_str(&text::decode(&bytes).map_err(|cause| anyhow!(cause))?)
                    .context("it is not valid JSON")?;
            Self::from(&Field(String::new(), &json))
        };
        parse().with_context(|| format!("cannot use the manifest {}", text::path(path)))
    }

    fn from(root: &Field) -> Result<Self> {
        root.get("manifestVersion").read("\"1.0\"", |value| {
            value
                .as_str()
                .filter(|version| version.split('.').next() == Some("1"))
        })?;
        let role = root.get(if root.1["role"].is_null() && !root.1["mode"].is_null() {
            "mode"
        } else {
            "role"
        });
        let role = role.read(
            "worker or orchestrator (or, as `mode`, worker or coordinator)",
            |value| value.as_str().and_then(role_in),
        )?;
        root.get("tasks")
            .read("a list of one task or more", |value| {
                value.as_array()?.first()
            })?;
        let task = |task: &Field| {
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
        };
        let (tasks, session) = (root.get("tasks").list(task)?, root.get("session"));
        let modes = [
            ("acceptEdits", Access::AcceptEdits),
            ("interactive", Access::Interactive),
            ("default", Access::Interactive),
            ("readOnly", Access::ReadOnly),
            ("plan", Access::ReadOnly),
            ("bypassPermissions", Access::Bypass),
        ];
        Ok(Self {
            role,
            tasks,
            host: root
                .get("agentTool")
                .optional(|tool| {
                    tool.word(&[("claude-code", Host::Claude), ("codex", Host::Codex)])
                })?
                .unwrap_or_default(),
            model: session.get("model").text()?,
            access: session.get("permissionMode").word(&modes)?,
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
