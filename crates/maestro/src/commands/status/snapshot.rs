//! The state of the whole team at one moment. Its fields are the JSON of `maestro status`.

use std::collections::HashMap;
use std::fmt;
use std::path::PathBuf;

use anyhow::Result;
use maestro_core::{
    Agent, AgentId, Checkout, Context, Host, OwnBranch, RepoFile, Role, State, Timestamp,
    UnprotectedHost, fs, runs, text,
};
use maestro_report::Backlog;
use maestro_work::{Server, workspaces};
use serde::Serialize;

use crate::commands::refusals::{self, WaitingRefusal};
use crate::commands::run::RunStatus;

#[derive(Default, Serialize)]
pub(super) struct Snapshot {
    pub(super) agents: Vec<AgentStatus>,
    pub(super) runs: Vec<RunStatus>,
    pub(super) conflicts: Vec<ConflictStatus>,
    pub(super) reports: Vec<Backlog>,
    pub(super) refusals: Vec<WaitingRefusal>,
    /// A sentence for each host at work here that we do not support.
    pub(super) unprotected: Vec<String>,
}

#[derive(Serialize)]
pub(super) struct AgentStatus {
    pub(super) id: AgentId,
    pub(super) name: String,
    pub(super) host: Host,
    pub(super) role: Role,
    pub(super) state: State,
    pub(super) checkout: PathBuf,
    pub(super) files: Vec<String>,
    /// Its own branch, to which its commits go.
    pub(super) branch: Option<String>,
    /// Those of `files` from which it has committed lines to a branch of its own.
    pub(super) on_branch: Vec<String>,
    pub(super) parent: Option<AgentId>,
    pub(super) task: String,
    pub(super) steps: u64,
    pub(super) activity: String,
    pub(super) needs_user: Option<String>,
    pub(super) waits: Vec<WaitStatus>,
    pub(super) servers: Vec<ServerStatus>,
    #[serde(skip)]
    pub(super) seen: Timestamp,
}

#[derive(Serialize)]
pub(super) struct ServerStatus {
    pub(super) port: u16,
    pub(super) pid: u32,
    pub(super) program: String,
}

#[derive(Serialize)]
pub(super) struct WaitStatus {
    pub(super) path: String,
    pub(super) holder: AgentId,
    #[serde(skip)]
    pub(super) holder_name: String,
}

#[derive(Serialize)]
pub(super) struct ConflictStatus {
    path: String,
    checkouts: [PathBuf; 2],
    by: [String; 2],
    /// In the first checkout.
    lines: Vec<usize>,
}

impl Snapshot {
    /// Syncs the agents' files, recovers interrupted runs, and describes the result.
    pub(super) fn take(cx: &Context) -> Result<Self> {
        let holdings = maestro_work::sync_holdings(cx)?;
        let mut files_by_agent: HashMap<&AgentId, Vec<&RepoFile>> = HashMap::new();
        for holding in &holdings {
            for agent in holding.author.agents() {
                files_by_agent.entry(agent).or_default().push(&holding.file);
            }
        }

        let mut agents: Vec<Agent> = cx.store.load_all()?;
        agents.retain(|agent| cx.is_near(agent));
        agents.sort_by_key(|agent| (agent.has_finished(), agent.started));
        let writers: Vec<AgentId> = agents
            .iter()
            .filter(|agent| !agent.calls.is_empty())
            .map(|agent| agent.id.clone())
            .collect();
        let mut statuses = Vec::new();
        for mut agent in agents {
            // An agent learns only at its next event that a file has become free.
            agent.waits.retain(|wait| {
                writers.contains(&wait.holder)
                    || holdings
                        .iter()
                        .any(|holding| holding.file.absolute() == wait.file)
            });
            let files = files_by_agent.remove(&agent.id).unwrap_or_default();
            let checkout = Checkout::discover(&agent.checkout).checkout_id();
            let own_branch = cx.store.load(OwnBranch::key(&agent.id, &checkout))?;
            statuses.push(AgentStatus::of(cx, agent, &files, own_branch));
        }

        for Server {
            agent,
            port,
            pid,
            program,
        } in maestro_work::servers(cx)?
        {
            if let Some(status) = statuses.iter_mut().find(|status| status.id == agent) {
                status.servers.push(ServerStatus { port, pid, program });
            }
        }

        let mut unprotected_hosts = cx.store.roster()?.unprotected_hosts;
        unprotected_hosts.retain(UnprotectedHost::is_current);

        Ok(Self {
            unprotected: unprotected_hosts.iter().map(ToString::to_string).collect(),
            refusals: refusals::list_waiting(cx)?,
            agents: statuses,
            runs: runs::recover_all(cx)?.iter().map(RunStatus::of).collect(),
            conflicts: find_conflicts(cx)?,
            reports: maestro_report::backlogs(cx)?,
        })
    }
}

impl AgentStatus {
    fn of(
        cx: &Context,
        mut agent: Agent,
        files: &[&RepoFile],
        own_branch: Option<OwnBranch>,
    ) -> Self {
        if maestro_work::was_declined(&agent) {
            agent.state = State::Idle;
            agent.needs_user = None;
        }

        let state = agent.true_state();
        // An agent that has gone waits for nothing.
        if state.is_finished() {
            agent.needs_user = None;
            agent.waits.clear();
        }

        let mut files: Vec<String> = files
            .iter()
            .map(|file| file.name_from(&agent.checkout))
            .collect();
        files.dedup();
        let mut waits = Vec::new();
        for wait in agent.waits {
            waits.push(WaitStatus {
                path: fs::name_from(&agent.checkout, &wait.file),
                holder_name: cx.store.name_of(&wait.holder),
                holder: wait.holder,
            });
        }

        let mut on_branch = files.clone();
        on_branch.retain(|file| {
            own_branch
                .as_ref()
                .is_some_and(|own| own.changes_to(file).next().is_some())
        });

        Self {
            branch: own_branch.and_then(|own| own.name),
            on_branch,
            id: agent.id,
            name: agent.name,
            host: agent.host,
            role: agent.role,
            state,
            checkout: agent.checkout,
            files,
            parent: agent.parent,
            task: agent.task,
            steps: agent.steps,
            activity: agent.activity,
            needs_user: agent.needs_user,
            waits,
            servers: Vec::new(),
            seen: agent.seen,
        }
    }

    pub(super) fn is_here_or_left_work(&self) -> bool {
        !self.state.is_finished() || !self.files.is_empty()
    }

    /// Returns the word that introduces its files.
    pub(super) fn files_label(&self) -> &'static str {
        if self.state.is_finished() {
            "left"
        } else {
            "holds"
        }
    }
}

fn find_conflicts(cx: &Context) -> Result<Vec<ConflictStatus>> {
    let authors_of =
        |file: &RepoFile| workspaces::describe_authors(cx, file, |agent| agent.name.clone());

    let mut statuses = Vec::new();
    for conflict in workspaces::conflicts(cx)? {
        statuses.push(ConflictStatus {
            by: [authors_of(&conflict.ours)?, authors_of(&conflict.theirs)?],
            path: conflict.ours.path,
            checkouts: [conflict.ours.checkout.root, conflict.theirs.checkout.root],
            lines: conflict.lines,
        });
    }
    Ok(statuses)
}

impl fmt::Display for ConflictStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut place = self.path.clone();
        if !self.lines.is_empty() {
            place += &format!(", lines {}", text::ranges(&self.lines));
        }
        let side = |index: usize| {
            format!(
                "{} in {}",
                self.by[index],
                fs::base_name(&self.checkouts[index])
            )
        };
        f.write_str(&text::plain(&format!(
            "{place}: {} and {}",
            side(0),
            side(1)
        )))
    }
}
