//! `maestro worker init` and `maestro orchestrator init`: one session, from a manifest.

mod manifest;
mod prompts;
mod session;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result, ensure};
use clap::{Args, Subcommand};
use maestro_core::{Context, Env, Role, Var, text};
use maestro_hosts::{Adapter, Launcher, SessionLaunch, SessionOptions, adapter, launcher};
use maestro_work::workspaces;

use self::manifest::Manifest;
use crate::commands::workspace;
use crate::ui::style::bold;
use crate::{caller, install};

/// The most that Linux lets one argument hold.
const MAX_ARGUMENT_BYTES: usize = 128 << 10;

#[derive(Subcommand)]
pub(crate) enum Init {
    /// Start a session from a manifest, and report it to the server
    #[command(after_help = "Example:\n  MAESTRO_MANIFEST_PATH=task.json maestro worker init -- -p")]
    Init(Options),

    /// Go on with the session in MAESTRO_CLAUDE_SESSION_ID, and report it to the server
    #[command(after_help = "Example:\n  MAESTRO_CLAUDE_SESSION_ID=ID maestro worker resume")]
    Resume(Options),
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

pub(crate) fn run(role: Role, command: &Init) -> Result<()> {
    let env = Env::capture();
    let (Init::Init(options) | Init::Resume(options)) = command;
    let resumed = match command {
        Init::Init(_) => None,
        Init::Resume(_) => Some(env.get(Var::HostSession).context(
            "no session to resume was named; set MAESTRO_CLAUDE_SESSION_ID to the host's id for it",
        )?),
    };

    let Some(path) = options.manifest.clone().or_else(|| env.path(Var::Manifest)) else {
        ensure!(
            resumed.is_some(),
            "no manifest was named; set MAESTRO_MANIFEST_PATH, or pass --manifest FILE"
        );
        return start(env.clone(), &Manifest::absent(role), None, options, resumed);
    };

    let path = caller::resolve(&path)?;
    let manifest = Manifest::load(&path)?;
    ensure!(
        manifest.role == role,
        "the `role` of {} is {1}, not {role}; run `maestro {1} {2}`",
        text::path(&path),
        manifest.role,
        if resumed.is_some() { "resume" } else { "init" }
    );
    start(env.clone(), &manifest, Some(&path), options, resumed)
}

fn start(
    mut env: Env,
    manifest: &Manifest,
    path: Option<&Path>,
    options: &Options,
    resumed: Option<&str>,
) -> Result<()> {
    let role = manifest.role;
    let manifest_name = path.map(text::path).unwrap_or_default();
    let folder = session_folder(&env, manifest, &manifest_name, options)?;

    // Both our own reports and the host get these.
    let mut variables = Vec::new();
    if let Some(path) = path {
        variables.push((Var::Manifest.name(), path.to_string_lossy().into_owned()));
    }
    if env.get(Var::Project).is_none()
        && let Some(project) = manifest.tasks.first().and_then(|task| task.project.clone())
    {
        variables.push((Var::Project.name(), project));
    }
    for (name, value) in &variables {
        env = env.with(name, value);
    }

    let cx = if options.dry_run {
        Context::dry(env, &folder)?
    } else {
        Context::open(env, &folder)?
    };
    let skills = prompts::load_skills(&cx, &manifest.skills);
    let plugin = if options.dry_run {
        install::plugin_path(&cx.env, role)?
    } else {
        install::ensure_plugin(&cx.env, role)?
    };
    let launch = SessionLaunch {
        model: &manifest.model,
        access: manifest.access,
        max_turns: manifest.max_turns,
        system_prompt: &prompts::system_prompt(manifest, &skills),
        opening_prompt: &prompts::opening_prompt(manifest),
        plugin: &plugin,
        session: cx.env.get(Var::HostSession),
        user_arguments: &options.args,
    };

    let host = adapter(manifest.host);
    let arguments = launcher(manifest.host)?.session_arguments(
        &launch,
        &SessionOptions {
            effort: manifest.effort.as_deref(),
            resumed,
        },
    );
    ensure!(
        arguments
            .iter()
            .all(|argument| argument.len() < MAX_ARGUMENT_BYTES),
        "the `tasks` or the `skills` of {manifest_name} make a prompt of over 128 KiB; \
         put long texts in files, and name those"
    );
    if options.dry_run {
        return print_launch(&launch, &folder, manifest.host.as_str(), &arguments);
    }

    let mut command = Command::new(host.find_program(&cx.env)?);
    command.args(arguments).current_dir(&folder).envs(variables);
    // The tasks of a session that goes on may have been completed since.
    let new_tasks = if resumed.is_none() {
        &manifest.tasks[..]
    } else {
        &[]
    };
    session::run_and_report(&cx, role, new_tasks, &mut command)
}

/// Returns the folder that the session starts in. A missing workspace is created, except in a dry
/// run.
fn session_folder(
    env: &Env,
    manifest: &Manifest,
    manifest_name: &str,
    options: &Options,
) -> Result<PathBuf> {
    let folder = caller::resolve(manifest.folder.as_deref().unwrap_or(Path::new(".")))?;
    ensure!(
        folder.is_dir(),
        "`session.workingDirectory` of {manifest_name} is {}; expected a folder that exists",
        text::path(&folder)
    );
    let Some(name) = &options.workspace else {
        return Ok(folder);
    };

    let cx = if options.dry_run {
        Context::dry(env.clone(), &folder)?
    } else {
        let cx = Context::open(env.clone(), &folder)?;
        workspaces::repair(&cx)?;
        cx
    };
    match workspaces::list(&cx)?
        .into_iter()
        .find(|workspace| workspace.name == *name)
    {
        Some(workspace) => Ok(workspace.path),
        None if options.dry_run => workspaces::path_for(&cx, name),
        None => workspace::create(
            &cx,
            &maestro_work::workspaces::NewWorkspace {
                name,
                base: None,
                branch: None,
            },
            None,
        ),
    }
}

fn print_launch(
    launch: &SessionLaunch,
    folder: &Path,
    program: &str,
    arguments: &[String],
) -> Result<()> {
    let words: Vec<_> = arguments
        .iter()
        .map(|argument| text::quote(argument))
        .collect();
    let command = format!("{program} {}", words.join(" "));

    say!(
        "{}\n{}\n",
        bold("System prompt"),
        text::plain_lines(launch.system_prompt)
    );
    say!(
        "{}\n{}\n",
        bold("Opening prompt"),
        text::plain_lines(launch.opening_prompt)
    );
    say!("{}", bold(format!("Command, in {}", text::path(folder))));
    say!("{}", text::plain_lines(&command));
    Ok(())
}
