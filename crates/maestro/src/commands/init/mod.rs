//! `maestro worker init` and `maestro orchestrator init`: one session, from a manifest.

mod launch;
mod manifest;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use clap::{Args, Subcommand};
use maestro_core::process::{self, Signal};
use maestro_core::{Context, Env, News, ProcessId, Reporter, Role, Var, fs, text};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;

use self::launch::Skill;
use self::manifest::Manifest;
use crate::ui::output::{Exit, bold, caution, shown};
use crate::{caller, commands::session, install};

#[derive(Subcommand)]
pub(crate) enum Init {
    /// Start a session from a manifest, and report it to the server
    #[command(after_help = "Example:\n  MAESTRO_MANIFEST_PATH=task.json maestro worker init -- -p")]
    Init(Options),
}

#[derive(Args)]
pub(crate) struct Options {
    /// The manifest [default: MAESTRO_MANIFEST_PATH]
    #[arg(long, value_name = "FILE")]
    manifest: Option<PathBuf>,
    /// Start in this workspace, which is created if need be
    #[arg(long, value_name = "NAME")]
    workspace: Option<String>,
    /// Print the prompts and the command, and start nothing
    #[arg(long)]
    dry_run: bool,
    /// Arguments for the host
    #[arg(last = true)]
    args: Vec<String>,
}

pub(crate) fn run(role: Role, Init::Init(options): &Init) -> Result<()> {
    let env = Env::capture();
    let path = options
        .manifest
        .clone()
        .or_else(|| env.path(Var::Manifest))
        .context("no manifest was named; set MAESTRO_MANIFEST_PATH, or pass --manifest FILE")?;
    let path = caller::resolve(&path)?;
    let manifest = Manifest::load(&path)?;
    ensure!(
        manifest.role == role,
        "the `role` of {} is {1}, not {role}; run `maestro {1} init`",
        shown(&path),
        manifest.role
    );
    let folder = caller::resolve(manifest.folder.as_deref().unwrap_or(Path::new(".")))?;
    ensure!(
        folder.is_dir(),
        "`session.workingDirectory` of {} is {}; expected a folder that exists",
        shown(&path),
        shown(&folder)
    );

    let folder = match &options.workspace {
        Some(name) => crate::commands::workspace::folder(
            &Context::open(env.clone(), &folder)?,
            name,
            !options.dry_run,
        )?,
        None => folder,
    };
    let mut settings = vec![(Var::Manifest, path.to_string_lossy().into_owned())];
    settings.extend(
        manifest.tasks[0]
            .project
            .clone()
            .filter(|_| env.get(Var::Project).is_none())
            .map(|project| (Var::Project, project)),
    );
    let env = settings
        .iter()
        .fold(env, |env, (var, value)| env.with(var.name(), value));
    let cx = if options.dry_run {
        Context::dry(env, &folder)
    } else {
        Context::open(env, &folder)
    }?;
    let skills = find_skills(&cx, &manifest.skills)?;
    let plugin = install::plugin_dir(&cx.env, role, !options.dry_run)?;
    let args = launch::arguments(
        &manifest,
        &skills,
        &plugin,
        cx.env.get(Var::HostSession),
        &options.args,
    );
    // The most that Linux lets one argument hold.
    ensure!(
        args.iter().all(|arg| arg.len() < 128 << 10),
        "the `tasks` or the `skills` of {} make a prompt of over 128 KiB; put long texts in files, and name those",
        shown(&path)
    );
    if options.dry_run {
        say!(
            "{}\n{}\n",
            bold("System prompt"),
            text::plain_lines(&launch::system_prompt(&manifest, &skills))
        );
        say!(
            "{}\n{}\n",
            bold("Opening prompt"),
            text::plain_lines(&launch::opening_prompt(&manifest))
        );
        say!(
            "{}\n{}",
            bold(format!("Command, in {}", shown(&folder))),
            launch::shown(manifest.host, &args)
        );
        return Ok(());
    }
    let mut command = Command::new(cx.env.host_program(manifest.host)?);
    command
        .args(args)
        .current_dir(&folder)
        .envs(settings.iter().map(|(var, value)| (var.name(), value)));
    attend(&cx, role, &mut command)
}

fn find_skills(cx: &Context, names: &[String]) -> Result<Vec<Skill>> {
    let homes = [
        Some(cx.checkout.root.join(".claude")),
        Some(cx.checkout.project_root().join(".claude")),
        cx.env.claude_home(),
    ];
    let mut skills = Vec::new();
    for name in names {
        let folders = homes
            .iter()
            .flatten()
            .map(|home| home.join("skills").join(name))
            .filter(|_| !name.contains('/') && name != "..");
        let read = |folder: PathBuf| {
            Some(Skill {
                name: name.clone(),
                text: text::decode(&fs::read_optional(&folder.join("SKILL.md")).ok()??).ok()?,
                folder,
            })
        };
        match folders.into_iter().find_map(read) {
            Some(skill) => skills.push(skill),
            None => caution(&format!(
                "the skill `{name}` is in neither the project's nor your .claude/skills, and is left out"
            )),
        }
    }
    Ok(skills)
}

/// Runs the host between the two reports, and ends with its exit code.
fn attend(cx: &Context, role: Role, command: &mut Command) -> Result<()> {
    let mut signals = SignalsInfo::<WithOrigin>::new([SIGINT, SIGTERM, SIGHUP, SIGQUIT])?;
    let is_online = Reporter::open(cx)?
        .ok()
        .map(|reporter| reporter.take_charge())
        .transpose()?
        .is_some();
    let tell = |news: &dyn Fn(&Reporter) -> News, is_wanted: bool| match session::report(
        cx,
        news,
        Duration::MAX,
    ) {
        Ok(outcome) if outcome == session::REPORTED || !is_wanted => {}
        Ok(outcome) => caution(&format!("server report: {outcome}")),
        Err(error) => caution(&format!("server report: {error:#}")),
    };
    tell(&|reporter| reporter.start(role), true);
    let interrupted = AtomicBool::new(false);
    let status = process::spawn(command)
        .map_err(anyhow::Error::from)
        .and_then(|mut child| {
            let (host, handle) = (ProcessId::of(child.id()), signals.handle());
            std::thread::scope(|scope| {
                scope.spawn(|| {
                    for origin in &mut signals {
                        interrupted.store(true, Ordering::SeqCst);
                        // What the terminal sends has reached the host as well.
                        let is_ours_alone = origin.process.is_some() || origin.signal == SIGHUP;
                        Signal::from_named_raw(origin.signal)
                            .filter(|_| is_ours_alone)
                            .into_iter()
                            .for_each(|signal| host.signal(signal));
                    }
                });
                let status = child.wait();
                handle.close();
                Ok(status?)
            })
        });
    let code = status.as_ref().map_or(Some(1), ExitStatus::code);
    // Claude Code exits with 0 on SIGINT.
    let failed = code != Some(0) || interrupted.load(Ordering::SeqCst);
    tell(
        &|_| News::End {
            failed,
            code: code.unwrap_or(0),
        },
        is_online,
    );
    status?;
    code.filter(|code| *code != 0)
        .map_or(Ok(()), |code| Err(Exit(code as u8).into()))
}
