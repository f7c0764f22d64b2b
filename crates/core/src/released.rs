//! Names that only programs written against an earlier release use.
#![expect(deprecated, reason = "the old names stand on each other")]

use std::path::{Path, PathBuf};
use std::time::Duration;

pub use crate::records::{
    CommandWindow as Window, ConductedRun as Watch, EntryKind as Logged, LostWork as Lost,
    ReportKind as News, ReportedSession as Reporting, RunState as Stage, SessionPhase as Phase,
    StashOwner as Stasher,
};
pub use crate::store::{DecisionKind as Ruling, Lease as OnDuty};
use crate::{
    Agent, AgentId, Checkout, Context, Delivery, Env, Error, Host, HostProcess, Locked, Plan,
    ProcessId, Queued, Reporter, Result, Run, RunId, Skipped, Store, Totals, Var, Worker, runs,
};

pub(crate) mod text {
    #[deprecated = "use `Glob::for_text`"]
    pub fn fits(pattern: &str, text: &str) -> bool {
        crate::Glob::for_text(pattern).matches(text)
    }
}

pub(crate) mod process {
    #[deprecated = "use `kill_with_variable`"]
    pub fn kill_marked(name: &str, value: &std::path::Path) {
        crate::sys::process::kill_with_variable(name, value);
    }
}

impl Agent {
    #[deprecated = "use `is_self_parent_or_child`"]
    pub fn is_kin(&self, other: &Self) -> bool {
        self.is_self_parent_or_child(other)
    }
}

impl Checkout {
    #[deprecated = "use `has_operation_in_progress`"]
    pub fn is_midway(&self) -> bool {
        self.has_operation_in_progress()
    }
    #[deprecated = "use `checkout_id`"]
    pub fn id(&self) -> String {
        self.checkout_id().into()
    }

    #[deprecated = "use `read_head`"]
    pub fn head(&self) -> Option<String> {
        self.read_head().map(String::from)
    }
}

impl Env {
    #[deprecated = "use `user_store_dir`"]
    pub fn spare_store_dir(&self) -> Option<PathBuf> {
        self.user_store_dir()
    }
    #[deprecated = "use `maestro_hosts::Adapter::home`"]
    pub fn claude_home(&self) -> Option<PathBuf> {
        self.folder(Var::ClaudeConfigDir, ".claude")
    }

    #[deprecated = "use `maestro_hosts::Adapter::home`"]
    pub fn codex_home(&self) -> Option<PathBuf> {
        self.folder(Var::CodexHome, ".codex")
    }

    #[deprecated = "use `maestro_hosts::find_program`"]
    pub fn host_program(&self, host: Host) -> Result<PathBuf> {
        let running_claude = || {
            let by_pid =
                || crate::Process::find(self.get(Var::ClaudePid)?.parse().ok()?)?.program();
            let program = self.path(Var::ClaudeProgram).or_else(by_pid);
            program.filter(|path| host == Host::Claude && path.to_string_lossy().contains("claude"))
        };
        self.find_program(host.as_str())
            .or_else(running_claude)
            .ok_or(Error::NoHost(host))
    }
}

impl Store {
    #[deprecated = "use `lease_holder`"]
    pub fn on_duty(&self, name: &str) -> Result<Option<ProcessId>> {
        self.lease_holder(name)
    }

    #[deprecated = "use `try_lease`"]
    pub fn try_duty(&self, name: &str) -> Result<Option<OnDuty<'_>>> {
        self.try_lease(name)
    }

    #[deprecated = "use `wait_for_lease`"]
    pub fn await_duty(&self, name: &str, limit: Duration) -> Result<OnDuty<'_>> {
        self.wait_for_lease(name, limit)
    }

    #[deprecated = "use `is_marked`"]
    pub fn was_told(&self, agent: &AgentId, topic: &str) -> Result<bool> {
        self.is_marked(agent, topic)
    }

    #[deprecated = "use `try_create`"]
    pub fn is_writable(dir: &Path) -> bool {
        Self::try_create(dir)
    }

    #[deprecated = "use `fold_samples`"]
    pub fn totals(&self) -> Result<Totals> {
        self.fold_samples()
    }

    #[deprecated = "use `expiring_files`"]
    pub fn perishables(&self) -> Result<Vec<PathBuf>> {
        self.expiring_files()
    }
}

impl Locked<'_> {
    #[deprecated = "use `mark_once`"]
    pub fn first_telling(&self, agent: &AgentId, topic: &str) -> Result<bool> {
        self.mark_once(agent, topic)
    }
}

impl Reporting {
    #[deprecated = "use `sender_lease`"]
    pub fn duty(key: &str) -> String {
        Self::sender_lease(key)
    }
}

impl Reporter<'_> {
    #[deprecated = "use `queue` or `queue_for`"]
    pub fn tell(&self, news: News, agent: Option<&Agent>) -> Result<Option<Skipped>> {
        let queued = match agent {
            None => self.queue(news)?,
            Some(agent) => self.queue_for(news, agent, |process| match agent.host {
                Host::Claude | Host::Copilot | Host::Gemini | Host::Pi => HostProcess::OneSession,
                Host::Codex if process.has_argument("app-server") => HostProcess::SharedDaemon,
                Host::Codex | Host::OpenCode => HostProcess::ManySessions,
            })?,
        };
        match queued {
            Queued::Yes => Ok(None),
            Queued::No(skipped) => Ok(Some(skipped)),
        }
    }

    #[deprecated = "use `wait_until_sent`"]
    pub fn flush(&self, limit: Duration) -> Result<Option<String>> {
        match self.wait_until_sent(limit) {
            Delivery::Sent => Ok(None),
            Delivery::Waiting { cause } => Ok(Some(cause)),
        }
    }
}

impl Run {
    #[deprecated = "use `runs::start`"]
    pub fn start(
        cx: &Context,
        plan: &Plan,
        folder: &Path,
        conductor: Option<&AgentId>,
    ) -> Result<Self> {
        runs::start(cx, plan, folder, conductor, |env, host| {
            env.host_program(host)
        })
    }

    #[deprecated = "use `runs::launch`"]
    pub fn launch(self, cx: &Context, conductor: Option<&AgentId>) -> Result<Self> {
        runs::launch(cx, self, conductor)
    }

    #[deprecated = "use `runs::find`, or `runs::recover` to clear up after a dead supervisor"]
    pub fn find(cx: &Context, id: &str) -> Result<Self> {
        Ok(runs::as_recovered(runs::find(cx, &RunId::new(id))?))
    }

    #[deprecated = "use `runs::list`, or `runs::recover_all`"]
    pub fn all(cx: &Context) -> Result<Vec<Self>> {
        Ok(runs::list(cx)?
            .into_iter()
            .map(runs::as_recovered)
            .collect())
    }

    #[deprecated = "use `runs::update`"]
    pub fn update<T>(cx: &Context, id: &str, change: impl FnOnce(&mut Self) -> T) -> Result<T> {
        runs::update(cx, &RunId::new(id), change)
    }

    #[deprecated = "use `runs::kill_worker`"]
    pub fn kill(&self, worker: &Worker) {
        runs::kill_worker(self, worker);
    }

    #[deprecated = "use `runs::log_event`"]
    pub fn note(&self, worker: Option<&str>, event: &str, detail: &str) -> Result<()> {
        runs::log_event(self, worker, event, detail)
    }

    #[deprecated = "use `runs::describe_results`"]
    pub fn report(&self, room: usize) -> String {
        runs::describe_results(self, room)
    }
}
