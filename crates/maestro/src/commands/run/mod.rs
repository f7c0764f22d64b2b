//! `maestro run` and `maestro progress`.

mod view;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow, ensure};
use clap::Subcommand;
use maestro_core::process::poll_until;
use maestro_core::{Context, IoContext, Plan, Run, Stage, Var, parse_toml, text};
use serde_json::json;

pub(crate) use self::view::RunStatus;
use crate::caller::{self, Acting};
use crate::cli::Format;
use crate::ui::output::{aside, bold};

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
        acting: Acting,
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
        which: Which,
        #[command(flatten)]
        format: Format,
    },
    /// Show a run's events
    #[command(after_help = "Example:\n  maestro run logs R1 W2")]
    Logs {
        /// The run's id [default: the latest]
        run: Option<String>,
        /// Only this worker's
        worker: Option<String>,
        #[command(flatten)]
        format: Format,
    },
    /// Stop a run's workers, and keep their work
    #[command(after_help = "Example:\n  maestro run cancel R1")]
    Cancel(Which),
    /// Run again whatever is not done
    #[command(after_help = "Example:\n  maestro run resume R1")]
    Resume(Which),
    /// Merge the workers' branches, check the result, and move your branch to it
    #[command(after_help = "Example:\n  maestro run land R1")]
    Land {
        /// The run's id [default: the latest]
        run: Option<String>,
        /// Land the workers that are done, although others are not
        #[arg(long)]
        partial: bool,
    },
}

#[derive(clap::Args)]
pub(crate) struct Which {
    /// The run's id [default: the latest]
    run: Option<String>,
    #[command(flatten)]
    acting: Acting,
}

fn find(cx: &Context, id: Option<&str>) -> Result<Run> {
    match id {
        Some(id) => Ok(Run::find(cx, id)?),
        None => Run::all(cx)?
            .pop()
            .context("there is no run here; `maestro run start` starts one"),
    }
}

impl Which {
    fn find(&self, cx: &Context) -> Result<Run> {
        find(cx, self.run.as_deref())
    }

    /// A conductor that has been shown how its run ended is not held for it.
    fn note_seen(&self, cx: &Context, run: &Run) -> Result<()> {
        if !cx.store.is_dry()
            && self
                .acting
                .agent(cx)?
                .is_some_and(|agent| Some(agent.session()) == run.conductor.as_ref())
        {
            Run::update(cx, &run.id, |run| run.seen = true)?;
        }
        Ok(())
    }
}

fn read_plan(file: &Path) -> Result<Plan> {
    let bytes = if file == Path::new("-") {
        std::io::read_to_string(std::io::stdin())?.into_bytes()
    } else {
        std::fs::read(file).at("read", file)?
    };
    let parse = || -> Result<Plan> {
        let source = text::decode(&bytes).map_err(|cause| anyhow!(cause))?;
        if source.trim_start().starts_with('{') {
            return Ok(serde_json::from_str(&source)?);
        }
        Ok(serde_json::from_value(parse_toml(&source).map_err(
            |(line, cause)| anyhow!("line {line}: {cause}"),
        )?)?)
    };
    let plan = parse().and_then(|plan| {
        plan.ordered()
            .map(drop)
            .map_err(|cause| anyhow!(cause))
            .map(|()| plan)
    });
    plan.with_context(|| format!("the plan in {} is refused", text::path(file)))
}

pub(crate) fn run(command: &Command) -> Result<()> {
    let only_reads = matches!(
        command,
        Command::Plan { .. } | Command::Status { .. } | Command::Wait { .. } | Command::Logs { .. }
    );
    let cx = &if only_reads {
        caller::context_to_read()
    } else {
        caller::context()
    }?;
    match command {
        Command::Plan { prompt, format } => plan(cx, prompt, *format)?,
        Command::Start { plan_file, acting } => {
            let (plan, agent) = (read_plan(plan_file)?, acting.agent(cx)?);
            let folder = agent
                .as_ref()
                .map(|agent| agent.folder.clone())
                .filter(|folder| folder.starts_with(&cx.checkout.root));
            let run = Run::start(
                cx,
                &plan,
                &folder.map_or_else(|| caller::resolve(Path::new(".")), Ok)?,
                agent.as_ref().map(|agent| agent.session()),
            )?;
            aside(&format!(
                "{}\n`maestro run wait {1}` waits for it, and `maestro run cancel {1}` stops it.",
                plan.outline(),
                run.id
            ));
            say!("{}", run.id);
        }
        Command::Status {
            run: Some(id),
            format,
        } => view::status(&Run::find(cx, id)?, *format)?,
        Command::Status { run: None, format } => view::list(&Run::all(cx)?, *format)?,
        Command::Wait { which, format } => {
            let run = view::follow(cx, &which.find(cx)?)?;
            if format.json {
                view::status(&run, *format)?
            } else {
                say!("{}", run.report(12_000))
            }
            which.note_seen(cx, &run)?;
            ensure!(run.state == Stage::Done, "{} is {}", run.id, run.state);
        }
        Command::Logs {
            run,
            worker,
            format,
        } => view::logs(&find(cx, run.as_deref())?, worker.as_deref(), *format)?,
        Command::Cancel(which) => {
            let id = which.find(cx)?.id;
            Run::update(cx, &id, |run| {
                run.ending = run
                    .ending
                    .or((!run.state.is_over()).then_some(Stage::Cancelled))
            })?;
            let over = poll_until(Duration::from_secs(60), Duration::from_millis(20), || {
                Run::find(cx, &id).ok().filter(|run| run.state.is_over())
            });
            let run = over.with_context(|| {
                format!(
                    "{id} has been told to stop, and has not yet; see `maestro run status {id}`"
                )
            })?;
            which.note_seen(cx, &run)?;
            say!("{}", run.line());
        }
        Command::Resume(which) => {
            let _turn = cx.store.await_duty("resume", Duration::from_secs(10))?;
            let run = which.find(cx)?;
            ensure!(
                run.state.is_over(),
                "{} is still running: {}",
                run.id,
                run.line()
            );
            if run.workers.iter().all(|worker| worker.state == Stage::Done)
                && run.state == Stage::Done
            {
                say!("{} is done already.", run.id);
                return Ok(());
            }
            say!(
                "{}",
                run.launch(
                    cx,
                    which
                        .acting
                        .agent(cx)?
                        .as_ref()
                        .map(|agent| agent.session())
                )?
                .line()
            );
        }
        Command::Land { run, partial } => {
            let landed = maestro_runs::land(
                cx,
                &find(cx, run.as_deref())?.id,
                *partial,
                &crate::signals::catch()?,
                &aside,
            )?;
            say!(
                "Landed the work of {} as {}.",
                text::list(&landed.workers, 20),
                bold(format!("{:.8}", landed.commit))
            );
        }
    }
    Ok(())
}

fn plan(cx: &Context, prompt: &str, format: Format) -> Result<()> {
    let plan = maestro_user_prompt::plan_for(cx, prompt, &caller::folder()?);
    let refusal = plan.as_ref().and_then(|plan| plan.ordered().err());
    let plan = plan.filter(|_| refusal.is_none());
    match (&plan, format.json) {
        (_, true) => say!(
            "{}",
            json!({ "starts": plan.is_some(), "tasks": plan.unwrap_or_default().tasks, "reason": refusal })
        ),
        (Some(plan), _) => say!("{}", plan.outline()),
        (None, _) if refusal.is_none() => {
            say!("This starts no run. To ask for one, begin with `parallel:` and a list.")
        }
        (None, _) => {}
    }
    refusal.map_or(Ok(()), |cause| Err(maestro_core::Error::Plan(cause).into()))
}

pub(crate) fn progress(cx: &Context, percent: u8, phase: &[String]) -> Result<()> {
    let (id, worker) = cx
        .env
        .get(Var::Run)
        .zip(cx.env.get(Var::Worker))
        .context("only a run's worker reports progress, and MAESTRO_WORKER is not set")?;
    let phase = text::excerpt(&phase.join(" "), 40);
    if !cx.store.is_dry() {
        let run = Run::update(cx, id, |run| {
            run.workers
                .iter_mut()
                .filter(|one| one.id == worker)
                .for_each(|one| (one.percent, one.phase) = (Some(percent), phase.clone()));
            run.clone()
        })?;
        run.note(Some(worker), "progress", &format!("{percent}% {phase}"))?;
    }
    say!("{}", maestro_runs::progress_line(percent, &phase));
    Ok(())
}
