//! A run's plan: its tasks, and what each of them needs first.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::{Record, is_default};
use crate::host::Host;
use crate::sys::text;

const MAX_TASKS: usize = 100;
const MAX_PROMPT_BYTES: usize = 50_000;
const TASKS_IN_OUTLINE: usize = 10;

/// The job of one worker.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Task {
    pub id: String,
    pub prompt: String,
    /// The ids of the tasks that must be done first.
    #[serde(default)]
    pub needs: Vec<String>,
    /// It changes files, and so gets a workspace.
    #[serde(default)]
    pub writes: bool,
    /// `None` leaves it to `runs.host`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub host: Option<Host>,
}

impl Task {
    fn has_valid_id(&self) -> bool {
        self.id.len() <= 32
            && self.id.starts_with(|c: char| c.is_ascii_alphanumeric())
            && self
                .id
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
    }

    fn outline(&self) -> String {
        let mut facts = String::from(if self.writes { "writes" } else { "reads" });
        if !self.needs.is_empty() {
            facts += &format!(", after {}", text::list(&self.needs, 6));
        }

        let subject = text::excerpt(text::first_line(&self.prompt), 100);
        format!("{} ({facts}): {subject}", self.id)
    }
}

/// A run's tasks. They are stored apart from the run, so that what a hook reads stays small.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub tasks: Vec<Task>,
}

impl Record for Plan {
    const FOLDER: &str = "plans";
}

impl Plan {
    /// Sorts the tasks so that each follows those that it needs, or says why the plan is invalid.
    pub fn ordered(&self) -> Result<Vec<&Task>, String> {
        self.validate()?;

        let mut ordered: Vec<&Task> = Vec::new();
        let mut waiting: Vec<&Task> = self.tasks.iter().collect();
        while !waiting.is_empty() {
            let is_placed = |need: &String| ordered.iter().any(|task| task.id == *need);
            let Some(ready) = waiting
                .iter()
                .position(|task| task.needs.iter().all(is_placed))
            else {
                let ids = text::list(waiting.iter().map(|task| &task.id), 8);
                return Err(format!("there is a cycle among the needs of {ids}"));
            };
            ordered.push(waiting.remove(ready));
        }
        Ok(ordered)
    }

    fn validate(&self) -> Result<(), String> {
        let count = self.tasks.len();
        if count == 0 {
            return Err("it has no task".to_owned());
        }
        if count > MAX_TASKS {
            return Err(format!("it has {count} tasks, and {MAX_TASKS} is the most"));
        }

        let mut ids = HashSet::new();
        for task in &self.tasks {
            let id = text::plain(&task.id);
            if !task.has_valid_id() {
                return Err(format!(
                    "the id `{id}` is not up to 32 letters, digits, `-` and `_`"
                ));
            }
            if !ids.insert(id.to_lowercase()) {
                return Err(format!("the id {id} is repeated"));
            }
            if task.prompt.trim().is_empty() || task.prompt.len() > MAX_PROMPT_BYTES {
                return Err(format!(
                    "the prompt of {id} is empty, or over {MAX_PROMPT_BYTES} bytes"
                ));
            }
            for need in &task.needs {
                if !self.tasks.iter().any(|other| other.id == *need) {
                    return Err(format!(
                        "{id} needs {}, which is an unknown task",
                        text::plain(need)
                    ));
                }
            }
        }
        Ok(())
    }

    /// Describes the first tasks, in one line each.
    pub fn outline(&self) -> String {
        let mut lines: Vec<String> = self
            .tasks
            .iter()
            .take(TASKS_IN_OUTLINE)
            .map(Task::outline)
            .collect();
        if self.tasks.len() > TASKS_IN_OUTLINE {
            lines.push(format!("and {} more", self.tasks.len() - TASKS_IN_OUTLINE));
        }
        lines.join("\n")
    }
}
