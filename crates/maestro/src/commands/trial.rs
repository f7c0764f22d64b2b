//! `maestro try`.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result, ensure};
use clap::Args;
use maestro_core::{Agent, Context, fs, text};
use maestro_work::{Trial, TrialLines};

use crate::caller::{self, AgentOption};
use crate::ui::{self, SilentExit};

#[derive(Args)]
pub(crate) struct Options {
    /// With nobody's uncommitted lines
    #[arg(long)]
    baseline: bool,
    #[command(flatten)]
    agent: AgentOption,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

pub(crate) fn run(cx: &Context, options: &Options) -> Result<()> {
    ensure_installs_nothing(&options.command)?;
    let trial = if options.baseline {
        let agent = options
            .agent
            .find(cx)?
            .unwrap_or_else(|| Agent::outside(cx.checkout.root.clone()));
        maestro_work::prepare_trial(cx, &agent, TrialLines::Nobodys)?
    } else {
        maestro_work::prepare_trial(cx, &options.agent.require_author(cx)?, TrialLines::Own)?
    };
    for note in &trial.notes {
        ui::note(&format!("maestro: {note}"));
    }

    let here = caller::resolve(Path::new("."))?;
    let folder = trial
        .twin_of(cx, &here)
        .unwrap_or_else(|| trial.root().to_owned());
    std::fs::create_dir_all(&folder)
        .with_context(|| format!("cannot create {}", text::path(&folder)))?;

    let words: Vec<OsString> = options
        .command
        .iter()
        .map(|word| into_view(cx, &trial, word))
        .collect();
    let mut command = Command::new(&words[0]);
    command
        .args(&words[1..])
        .current_dir(&folder)
        .env("PWD", &folder)
        .envs(trial.variables().iter().cloned());

    for name in maestro_git::LOCATION_VARIABLES {
        command.env_remove(name);
    }

    // The command takes this process over, with its terminal, its signals and its hold on the view.
    let error = command.exec();
    ui::note(&format!(
        "maestro: cannot run {} in the view: {error}",
        text::path(Path::new(&options.command[0]))
    ));
    // A shell's codes for "not found" and "cannot be run".
    let exit_code = if error.kind() == ErrorKind::NotFound {
        127
    } else {
        126
    };
    Err(SilentExit(exit_code).into())
}

const INSTALL_VERBS: [&str; 12] = [
    "install",
    "i",
    "ci",
    "add",
    "update",
    "up",
    "upgrade",
    "remove",
    "rm",
    "uninstall",
    "un",
    "prune",
];

/// A view's Node packages are links to the checkout's, which an install would write through.
fn ensure_installs_nothing(command: &[OsString]) -> Result<()> {
    let words: Vec<_> = command.iter().map(|word| word.to_string_lossy()).collect();
    let verb = words.iter().skip(1).find(|word| !word.starts_with('-'));
    let installs = match (words[0].as_ref(), verb) {
        ("npm" | "pnpm" | "yarn" | "bun", Some(verb)) => INSTALL_VERBS.contains(&verb.as_ref()),
        ("yarn", None) => !words
            .iter()
            .any(|word| matches!(word.as_ref(), "-v" | "--version")),
        _ => false,
    };
    ensure!(
        !installs,
        "views share the checkout's node_modules; run this in the checkout, without `maestro try`"
    );
    Ok(())
}

/// Rewrites the checkout's paths in one argument to the view's, also inside a script for `sh -c`.
fn into_view(cx: &Context, trial: &Trial, word: &OsString) -> OsString {
    let path = PathBuf::from(word);
    if path.is_absolute()
        && let Some(twin) = trial.twin_of(cx, &fs::resolve_parent(&path))
    {
        return twin.into_os_string();
    }
    OsString::from_vec(trial.redirect(cx, word.as_bytes()))
}
