//! The state of the whole team at one moment. Its fields are the JSON of `maestro status`.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;
use maestro_core::{Agent, AgentId, Context, Host, Role, State, Timestamp, text};
use serde::Serialize;

#[derive(Default, Serialize)]
pub(crate) struct Snapshot {
    pub(crate) agents: Vec<AgentStatus>,
    pub(crate) runs: Vec<crate::commands::run::RunStatus>,
    pub(crate) conflicts: Vec<ConflictStatus>,
    pub(crate) reports: Vec<crate::commands::session::Backlog>,
}

#[derive(Serialize)]
pub(crate) struct AgentStatus {
    pub(crate) id: AgentId,
    pub(crate) name: String,
    pub(crate) host: Host,
    pub(crate) role: Role,
    pub(crate) state: State,
    pub(crate) checkout: PathBuf,
    pub(crate) files: Vec<String>,
    pub(crate) parent: Option<AgentId>,
    pub(crate) task: String,
    pub(crate) steps: u64,
    pub(crate) activity: String,
    pub(crate) needs_user: Option<String>,
    pub(crate) waits: Vec<WaitStatus>,
    #[serde(skip)]
    pub(crate) seen: Timestamp,
}

#[derive(Serialize)]
pub(crate) struct WaitStatus {
    pub(crate) path: String,
    pub(crate) holder: AgentId,
}

#[derive(Serialize)]
pub(crate) struct ConflictStatus {
    path: String,
    checkouts: [PathBuf; 2],
    by: [String; 2],
    /// In the first checkout.
    lines: Vec<usize>,
}

impl std::fmt::Display for ConflictStatus {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let side = |index: usize| {
            format!(
                "{} in {}",
                self.by[index],
                self.checkouts[index]
                    .file_name()
                    .unwrap_or_default()
                    .to_string_lossy()
            )
        };
        let lines = if self.lines.is_empty() {
            String::new()
        } else {
            format!(", lines {}", text::ranges(&self.lines))
        };
        f.write_str(&text::plain(&format!(
            "{}{lines}: {} and {}",
            self.path,
            side(0),
            side(1)
        )))
    }
}

fn conflicts(cx: &Context) -> Result<Vec<ConflictStatus>> {
    let status = |conflict: maestro_work::Conflict| {
        let names = |file| maestro_work::changers(cx, file, |agent| agent.name.clone());
        let by = [names(&conflict.ours)?, names(&conflict.theirs)?];
        Ok(ConflictStatus {
            path: conflict.ours.path,
            checkouts: [conflict.ours.checkout.root, conflict.theirs.checkout.root],
            by,
            lines: conflict.lines,
        })
    };
    maestro_work::all_conflicts(cx)?
        .into_iter()
        .map(status)
        .collect()
}

impl AgentStatus {
    pub(crate) fn has_finished(&self) -> bool {
        matches!(self.state, State::Ended | State::Dead)
    }

    /// It is here, or has left work behind.
    pub(crate) fn is_of_interest(&self) -> bool {
        !self.has_finished() || !self.files.is_empty()
    }
}

impl Snapshot {
    pub(crate) fn name_of(&self, id: &AgentId) -> &str {
        self.agents
            .iter()
            .find(|agent| agent.id == *id)
            .map_or("-", |agent| &agent.name)
    }

    pub(crate) fn take(cx: &Context) -> Result<Self> {
        let holdings = maestro_work::holdings(cx)?;
        let mut held: HashMap<&AgentId, Vec<_>> = HashMap::new();
        for holding in &holdings {
            holding
                .author
                .agents()
                .iter()
                .for_each(|agent| held.entry(agent).or_default().push(&holding.file));
        }
        let mut agents: Vec<Agent> = cx.store.load_all()?;
        agents.retain(|agent| cx.is_near(agent));
        agents.sort_by_key(|agent| (agent.has_finished(), agent.started));
        let status = |agent: Agent| {
            let mut files: Vec<String> = held
                .get(&agent.id)
                .into_iter()
                .flatten()
                .map(|file| file.name_from(&agent.checkout))
                .collect();
            files.dedup();
            let state = agent.true_state();
            let lives = !matches!(state, State::Dead | State::Ended);
            let wait = |wait: &maestro_core::Wait| WaitStatus {
                path: wait
                    .file
                    .strip_prefix(&agent.checkout)
                    .unwrap_or(&wait.file)
                    .to_string_lossy()
                    .into_owned(),
                holder: wait.holder.clone(),
            };
            AgentStatus {
                waits: agent.waits.iter().filter(|_| lives).map(wait).collect(),
                parent: agent.parent,
                needs_user: agent.needs_user.filter(|_| lives),
                id: agent.id,
                name: agent.name,
                host: agent.host,
                role: agent.role,
                checkout: agent.checkout,
                task: agent.task,
                steps: agent.steps,
                activity: agent.activity,
                seen: agent.seen,
                state,
                files,
            }
        };
        Ok(Self {
            agents: agents.into_iter().map(status).collect(),
            runs: maestro_core::Run::all(cx)?
                .iter()
                .map(crate::commands::run::RunStatus::of)
                .collect(),
            conflicts: conflicts(cx)?,
            reports: crate::commands::session::backlogs(cx)?,
        })
    }
}
