//! Starting runs and looking after them: the little that hooks need. The supervisor does the rest.

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use crate::process::{self, Signal};
use crate::{
    Agent, AgentId, Context, Entry, Error, IoContext, Logged, Plan, ProcessId, Result, Run,
    RunStart, Stage, Timestamp, Var, Watch, Worker, fs, secrets, text,
};

/// How long a supervisor may take to start.
const START_UP: Duration = Duration::from_secs(20);
const WATCHED: usize = 8;

impl Run {
    fn may_start(cx: &Context) -> Result<()> {
        match (cx.env.get(Var::Worker), cx.config.settings.runs_start) {
            (Some(_), _) => Err(Error::Plan("workers never start runs".to_owned())),
            (_, RunStart::Off) => Err(Error::Plan("runs.start is \"off\"".to_owned())),
            _ => Ok(()),
        }
    }

    /// Records the run, and leaves it to a detached supervisor.
    pub fn start(
        cx: &Context,
        plan: &Plan,
        folder: &Path,
        conductor: Option<&AgentId>,
    ) -> Result<Self> {
        let refuse = |cause: &str| Err(Error::Plan(cause.to_owned()));
        plan.ordered().map_err(Error::Plan)?;
        Self::may_start(cx)?;
        if plan.tasks.iter().any(|task| task.writes) && !cx.checkout.is_repository() {
            return refuse("a task that writes needs a git repository");
        }
        for task in &plan.tasks {
            cx.env
                .host_program(task.host.unwrap_or(cx.config.settings.runs_host))?;
        }
        let workers = plan
            .tasks
            .iter()
            .map(|task| Worker {
                id: task.id.clone(),
                ..Worker::default()
            })
            .collect();
        let mut run = Self {
            workers,
            folder: folder.to_owned(),
            ..Self::default()
        };
        let mut plan = plan.clone();
        plan.tasks
            .iter_mut()
            .for_each(|task| task.prompt = secrets::mask_evident(&task.prompt));
        let locked = cx.store.lock()?;
        while run.id.is_empty() || run.dir().exists() || locked.load::<Self>(&run.id)?.is_some() {
            run.id = format!("R{}", locked.next_run()?);
        }
        locked.save(&run.id, &plan)?;
        drop(locked);
        run.launch(cx, conductor)
    }

    /// Starts a supervisor for all that is not done.
    pub fn launch(mut self, cx: &Context, conductor: Option<&AgentId>) -> Result<Self> {
        Self::may_start(cx)?;
        for worker in self
            .workers
            .iter_mut()
            .filter(|worker| worker.state != Stage::Done)
        {
            *worker = Worker {
                id: worker.id.clone(),
                cost_usd: worker.cost_usd,
                branch: worker.branch.take(),
                ..Worker::default()
            };
        }
        let run = Self {
            id: self.id,
            workers: self.workers,
            folder: self.folder,
            base: self.base,
            conductor: conductor.cloned(),
            started: Timestamp::now(),
            ..Self::default()
        };
        run.note(None, "pending", "")?;
        let locked = cx.store.lock()?;
        locked.save(&run.id, &run)?;
        if let Some(conductor) = conductor {
            locked.update(conductor, |agent: &mut Agent| {
                agent.runs.retain(|watch| watch.run != run.id);
                agent.runs.insert(
                    0,
                    Watch {
                        run: run.id.clone(),
                        ..Watch::default()
                    },
                );
                agent.runs.truncate(WATCHED);
            })?;
        }
        locked.record(&Entry::new(Logged::Run, conductor).detail(&format!(
            "{} started, with {}",
            run.id,
            text::count(run.workers.len(), "worker")
        )))?;
        drop(locked);
        process::detach(&run.folder, &["supervise", &run.id], &[])?;
        Ok(run)
    }

    /// The run as it is now. One whose supervisor has died is wound up first.
    pub fn find(cx: &Context, id: &str) -> Result<Self> {
        let run: Self = cx
            .store
            .load(id.to_uppercase())?
            .ok_or_else(|| Error::NoRun(text::plain(id)))?;
        let is_supervised = |run: &Self| {
            run.state.is_over()
                || run.supervisor.map_or_else(
                    || run.started.is_within(START_UP, Timestamp::now()),
                    ProcessId::is_running,
                )
        };
        // It may have finished between the read and the look at its supervisor.
        if is_supervised(&run) || cx.store.is_dry() {
            return Ok(run);
        }
        let locked = cx.store.lock()?;
        let mut run = locked.load(&run.id)?.unwrap_or(run);
        if is_supervised(&run) {
            return Ok(run);
        }
        run.workers
            .iter()
            .filter(|worker| worker.state == Stage::Running)
            .for_each(|worker| run.kill(worker));
        for worker in run
            .workers
            .iter_mut()
            .filter(|worker| !worker.state.is_over())
        {
            (worker.state, worker.cause, worker.ended) = (
                Stage::Cancelled,
                "its supervisor died".to_owned(),
                Some(Timestamp::now()),
            );
        }
        (run.state, run.interrupted, run.ended) = (
            run.ending.unwrap_or(Stage::Failed),
            true,
            Some(Timestamp::now()),
        );
        locked.save(&run.id, &run)?;
        locked.record(
            &Entry::new(Logged::Run, None).detail(&format!("{} lost its supervisor", run.id)),
        )?;
        Ok(run)
    }

    /// All of them, the oldest first.
    pub fn all(cx: &Context) -> Result<Vec<Self>> {
        let found = cx
            .store
            .keys::<Self>()?
            .into_iter()
            .map(|id| Self::find(cx, &id))
            .filter(|run| !matches!(run, Err(Error::NoRun(_))));
        let mut runs = found.collect::<Result<Vec<_>>>()?;
        runs.retain(|run| cx.checkout.is_repository() || run.folder.starts_with(&cx.checkout.root));
        runs.sort_by_key(|run| (run.id.len(), run.id.clone()));
        Ok(runs)
    }

    /// Changes a run that exists.
    pub fn update<T>(cx: &Context, id: &str, change: impl FnOnce(&mut Self) -> T) -> Result<T> {
        let locked = cx.store.lock()?;
        locked
            .load::<Self>(id)?
            .ok_or_else(|| Error::NoRun(text::plain(id)))?;
        locked.update(id, change)
    }

    /// Kills a worker's host, and whatever that has started, in whichever process group.
    pub fn kill(&self, worker: &Worker) {
        if let Some(host) = worker.process.filter(|host| host.is_running()) {
            process::signal_group(host.pid, Signal::KILL);
        }
        process::kill_marked(Var::Out.name(), &self.out(&worker.id));
    }

    /// Appends to the run's `events.jsonl`.
    pub fn note(&self, worker: Option<&str>, event: &str, detail: &str) -> Result<()> {
        let (ignore, path) = (
            self.folder.join(Self::HOME).join(".gitignore"),
            self.dir().join("events.jsonl"),
        );
        // A repository that has been removed must not come back as a folder of ours.
        self.folder.metadata().at("find", &self.folder)?;
        if !ignore.exists() {
            std::fs::create_dir_all(self.dir()).at("create", &self.dir())?;
            fs::write_atomically(&ignore, b"*\n", 0o644)?;
        }
        let line = serde_json::json!({ "time": Timestamp::now().rfc3339(), "worker": worker, "event": event, "detail": text::excerpt(detail, 500) });
        fs::open_private(&path, std::fs::OpenOptions::new().append(true))
            .and_then(|mut file| file.write_all(format!("{line}\n").as_bytes()))
            .at("write", &path)
    }

    /// How a finished run went, with up to `room` characters of its workers' answers.
    pub fn report(&self, room: usize) -> String {
        let mut report = format!(
            "{} is {}, at a cost of ${:.2}.",
            self.id,
            self.state,
            self.cost()
        );
        for worker in &self.workers {
            let result = self.result(&worker.id);
            let answer = text::plain_lines(&String::from_utf8_lossy(
                &std::fs::read(&result).unwrap_or_default(),
            ));
            report += &match worker.state {
                Stage::Done => format!(
                    "\n{}: {} {}",
                    worker.summary(),
                    text::path(&result),
                    text::plain(&worker.cause)
                )
                .trim_end()
                .to_owned(),
                _ => format!("\n{}: {}", worker.summary(), text::plain(&worker.cause)),
            };
            let share = room / self.workers.len();
            report.extend(
                text::cut(answer.trim(), share)
                    .lines()
                    .filter(|_| share >= 80)
                    .map(|line| format!("\n> {line}")),
            );
        }
        if self.state != Stage::Done {
            report += &format!("\n`maestro run resume {}` runs what is not done.", self.id);
        } else if !self.landed && self.workers.iter().any(|worker| worker.branch.is_some()) {
            report += &format!(
                "\n`maestro run land {}` merges the workers' changes.",
                self.id
            );
        }
        report
    }
}
