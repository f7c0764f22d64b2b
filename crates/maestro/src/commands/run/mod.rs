//! `maestro run` and `maestro progress`.

mod view;

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};
use clap::{Args, Subcommand};
use maestro_core::{Context, Error, IoContext, Run, RunId, RunState, Var, runs, text};
use maestro_runs::{DiffForm, Landing, Resumed, UnfinishedWorkers};
use serde_json::json;

pub(crate) use self::view::RunStatus;
use crate::caller::{self, AgentOption, readable_context, writable_context};
use crate::sandbox;
use crate::signals;
use crate::ui::style::bold;
use crate::ui::{self, Format};

const MAX_RESULT_CHARS: usize = 12_000;

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Show what a prompt would start, and start nothing
    #[command(after_help = "Example:\n  maestro run plan 'Review a.py, b.py and c.py'")]
    Plan {
        /// The prompt, in quotes
        #[arg(allow_hyphen_values = true)]
        prompt: String,
        #[command(flatten)]
        format: Format,
    },
    /// Start the workers of a plan, and print the run's id
    #[command(after_help = "Example:\n  maestro run start plan.toml")]
    Start {
        /// JSON or TOML; `-` is stdin
        plan_file: PathBuf,
        #[command(flatten)]
        agent: AgentOption,
    },
    /// Show a run's workers, with their cost and time; without an id, every run
    #[command(after_help = "Example:\n  maestro run status R1 --json")]
    Status {
        /// The run's id
        run: Option<String>,
        #[command(flatten)]
        format: Format,
    },
    /// Wait for a run to end, and show its results; exit with 1 unless it is done
    #[command(after_help = "Example:\n  maestro run wait R1")]
    Wait {
        #[command(flatten)]
        run: RunOption,
        #[command(flatten)]
        agent: AgentOption,
        #[command(flatten)]
        format: Format,
    },
    /// Show a run's events
    #[command(after_help = "Example:\n  maestro run logs R1 W2")]
    Logs {
        #[command(flatten)]
        run: RunOption,
        /// Only this worker's
        worker: Option<String>,
        #[command(flatten)]
        format: Format,
    },
    /// Show what a run's workers have changed
    #[command(after_help = "Example:\n  maestro run diff R1 W2")]
    Diff {
        #[command(flatten)]
        run: RunOption,
        /// Only this worker's
        worker: Option<String>,
        /// Only count the lines of each file
        #[arg(long)]
        stat: bool,
    },
    /// Stop a run's workers, and keep their work
    #[command(after_help = "Example:\n  maestro run cancel R1")]
    Cancel {
        #[command(flatten)]
        run: RunOption,
        #[command(flatten)]
        agent: AgentOption,
    },
    /// Run again whatever is not done
    #[command(after_help = "Example:\n  maestro run resume R1")]
    Resume {
        #[command(flatten)]
        run: RunOption,
        #[command(flatten)]
        agent: AgentOption,
    },
    /// Merge the workers' branches, check the result, and move your branch to it
    #[command(after_help = "Example:\n  maestro run land R1")]
    Land {
        #[command(flatten)]
        run: RunOption,
        /// Land the workers that are done, although others are not
        #[arg(long)]
        partial: bool,
    },
}

#[derive(Args)]
pub(crate) struct RunOption {
    /// The run's id [default: the latest]
    run: Option<String>,
}

impl RunOption {
    fn id(&self) -> Option<RunId> {
        self.run.as_deref().map(RunId::new)
    }

    fn recover(&self, cx: &Context) -> Result<Run> {
        maestro_runs::recover_or_latest(cx, self.id().as_ref())
    }
}

pub(crate) fn run(command: &Command) -> Result<()> {
    match command {
        Command::Plan { prompt, format } => plan(&readable_context()?, prompt, *format),
        Command::Start { plan_file, agent } => start(&writable_context()?, plan_file, agent),
        Command::Status {
            run: Some(id),
            format,
        } => {
            let run = runs::recover(&readable_context()?, &RunId::new(id))?;
            view::print_status(&run, *format)
        }
        Command::Status { run: None, format } => {
            view::print_list(&runs::recover_all(&readable_context()?)?, *format)
        }
        Command::Wait { run, agent, format } => wait(&readable_context()?, run, agent, *format),
        Command::Logs {
            run,
            worker,
            format,
        } => view::print_events(
            &run.recover(&readable_context()?)?,
            worker.as_deref(),
            *format,
        ),
        Command::Diff { run, worker, stat } => {
            let cx = readable_context()?;
            let form = if *stat {
                DiffForm::Stat
            } else {
                DiffForm::Patch
            };
            view::print_diffs(&cx, &run.recover(&cx)?, worker.as_deref(), form)
        }
        Command::Cancel { run, agent } => cancel(&writable_context()?, run, agent),
        Command::Resume { run, agent } => resume(&writable_context()?, run, agent),
        Command::Land { run, partial } => {
            let unfinished = if *partial {
                UnfinishedWorkers::LeaveOut
            } else {
                UnfinishedWorkers::Refuse
            };
            land(&writable_context()?, run, unfinished)
        }
    }
}

fn plan(cx: &Context, prompt: &str, format: Format) -> Result<()> {
    let mut plan = maestro_user_prompt::plan_for(cx, prompt, &caller::current_folder()?);
    let problem = plan.as_ref().and_then(|plan| plan.ordered().err());
    if problem.is_some() {
        plan = None;
    }

    if format.json {
        let starts = plan.is_some();
        let tasks = plan.unwrap_or_default().tasks;
        say!(
            "{}",
            json!({ "starts": starts, "tasks": tasks, "reason": problem })
        );
    } else if let Some(plan) = plan {
        say!("{}", plan.outline());
    } else if problem.is_none() {
        say!("This starts no run. To ask for one, begin with `parallel:` and a list.");
    }

    match problem {
        Some(cause) => Err(Error::Plan(cause).into()),
        None => Ok(()),
    }
}

fn start(cx: &Context, plan_file: &Path, agent: &AgentOption) -> Result<()> {
    let bytes = if plan_file == Path::new("-") {
        std::io::read_to_string(std::io::stdin())?.into_bytes()
    } else {
        std::fs::read(plan_file).at("read", plan_file)?
    };
    let parsed = if plan_file
        .extension()
        .is_some_and(|extension| extension == "json")
    {
        maestro_runs::parse_json_plan(&bytes)
    } else {
        maestro_runs::parse_plan(&bytes)
    };
    let plan =
        parsed.with_context(|| format!("the plan in {} is refused", text::path(plan_file)))?;

    let folder = caller::resolve(Path::new("."))?;
    let conductor = agent.find(cx)?;
    sandbox::ensure_may_start_workers(cx, conductor.as_ref())?;
    let id = maestro_runs::start(cx, &plan, conductor.as_ref(), &folder)?.id();

    ui::note(&plan.outline());
    ui::note(&format!(
        "`maestro run wait {id}` waits for it, and `maestro run cancel {id}` stops it."
    ));
    say!("{id}");
    Ok(())
}

fn wait(cx: &Context, run: &RunOption, agent: &AgentOption, format: Format) -> Result<()> {
    let run = view::wait_with_progress_bars(cx, &run.recover(cx)?)?;
    if format.json {
        view::print_status(&run, format)?;
    } else {
        say!("{}", runs::describe_results(&run, MAX_RESULT_CHARS));
    }

    mark_seen_by_conductor(cx, &run, agent)?;
    ensure!(run.state == RunState::Done, "{} is {}", run.id(), run.state);
    Ok(())
}

fn cancel(cx: &Context, run: &RunOption, agent: &AgentOption) -> Result<()> {
    let run = maestro_runs::cancel(cx, &run.recover(cx)?.id())?;
    mark_seen_by_conductor(cx, &run, agent)?;
    say!("{}", run.line());
    Ok(())
}

fn resume(cx: &Context, run: &RunOption, agent: &AgentOption) -> Result<()> {
    let conductor = agent.find(cx)?;
    sandbox::ensure_may_start_workers(cx, conductor.as_ref())?;
    match maestro_runs::resume(cx, run.id().as_ref(), conductor.as_ref())? {
        Resumed::Started(run) => say!("{}", run.line()),
        Resumed::AlreadyDone(run) => say!("{} is done already.", run.id()),
    }
    Ok(())
}

fn land(cx: &Context, run: &RunOption, unfinished: UnfinishedWorkers) -> Result<()> {
    let id = run.recover(cx)?.id();
    let landing = Landing {
        unfinished,
        should_stop: &signals::catch()?,
        say: &ui::note,
    };
    let landed = maestro_runs::land_run(cx, &id, &landing)?;

    say!(
        "Landed the work of {} as {}.",
        text::list(&landed.workers, 20),
        bold(landed.commit.short())
    );
    Ok(())
}

/// Notes that the run's conductor has been shown how it ended, so that it is not held for that.
fn mark_seen_by_conductor(cx: &Context, run: &Run, agent: &AgentOption) -> Result<()> {
    if !cx.store.is_dry()
        && let Some(agent) = agent.find(cx)?
        && run.conductor.as_ref() == Some(agent.session())
    {
        runs::mark_seen(cx, &run.id())?;
    }
    Ok(())
}

pub(crate) fn progress(cx: &Context, percent: u8, phase: &[String]) -> Result<()> {
    let (Some(run), Some(worker)) = (cx.env.get(Var::Run), cx.env.get(Var::Worker)) else {
        bail!("only a run's worker reports progress, and MAESTRO_WORKER is not set");
    };
    let phase = text::excerpt(&phase.join(" "), 40);

    // In a sandbox, the supervisor reads the printed line instead.
    if !cx.store.is_dry() {
        maestro_runs::record_progress(cx, &RunId::new(run), worker, percent, &phase)?;
    }
    say!("{}", maestro_hosts::progress_line(percent, &phase));
    Ok(())
}
