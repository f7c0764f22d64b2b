//! `maestro restore`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use maestro_core::{Agent, Context, text};
use maestro_work::{RestoreOptions, RestoreOutcome, RestoredFile};

use crate::caller::{self, AgentOption};
use crate::ui::style::{bad, dim, good};

#[derive(Args)]
pub(crate) struct Options {
    /// Only these files or folders
    paths: Vec<PathBuf>,
    /// Make the file exactly this version from `maestro history`
    #[arg(long, value_name = "V")]
    version: Option<String>,
    /// Only the latest loss
    #[arg(long, conflicts_with_all = ["version", "undo"])]
    last: bool,
    /// Only show what would come back
    #[arg(long, conflicts_with_all = ["version", "undo"])]
    dry_run: bool,
    /// Take back the latest restore, discard, undo or sync
    #[arg(long, conflicts_with_all = ["version", "paths"])]
    undo: bool,
    #[command(flatten)]
    agent: AgentOption,
}

pub(crate) fn run(cx: &Context, options: &Options) -> Result<()> {
    let files = restore(cx, options)?;

    let mut failed = 0;
    for RestoredFile { file, outcome } in &files {
        let name = text::plain(&file.name_from(&cx.checkout.root));
        match outcome {
            RestoreOutcome::Done | RestoreOutcome::Merged if options.dry_run => {
                say!("would restore {name}");
            }
            RestoreOutcome::Done if options.undo => say!("{} {name}", good("put back")),
            RestoreOutcome::Done => say!("{} {name}", good("restored")),
            RestoreOutcome::Merged => say!("{}   {name}", good("merged")),
            RestoreOutcome::Failed(cause) => {
                failed += 1;
                say!("{} {name}: {}", bad("conflict"), text::plain(cause));
            }
        }
    }

    if files.is_empty() {
        advise!("There is nothing to bring back. `maestro history` lists earlier versions.");
    } else if files.len() > failed && !options.dry_run && !options.undo {
        advise!("{}", dim("`maestro restore --undo` takes this back."));
    }
    ensure!(
        failed == 0,
        "{} could not be brought back in full",
        text::count(failed, "file")
    );
    Ok(())
}

fn restore(cx: &Context, options: &Options) -> Result<Vec<RestoredFile>> {
    let agent = options.agent.find(cx)?;
    let agent = agent.as_ref();
    if options.undo {
        return maestro_work::undo_restore(cx, agent);
    }
    if let Some(name) = &options.version {
        ensure!(
            options.paths.len() <= 1,
            "a version belongs to one file; name only that"
        );
        return restore_version(cx, agent, options.paths.first().map(PathBuf::as_path), name);
    }

    // Naming a file asks for all that was lost of it, unless an agent is named too.
    let only_own_work = options.paths.is_empty() || options.agent.is_given();
    let author = if only_own_work { agent } else { None };
    let which = RestoreOptions {
        only_last: options.last,
        is_dry_run: options.dry_run,
    };
    maestro_work::restore_lost_with(
        cx,
        agent,
        which,
        caller::work_filter(cx, author, &options.paths)?,
    )
}

fn restore_version(
    cx: &Context,
    agent: Option<&Agent>,
    typed_path: Option<&Path>,
    name: &str,
) -> Result<Vec<RestoredFile>> {
    let (path, blob) = maestro_work::find_version(cx, caller::entry_filter(cx, typed_path)?, name)?;

    // The path may lead into another checkout.
    let mut checkout = cx.checkout.clone();
    if let Some(typed_path) = typed_path {
        let named = caller::locate_file(cx, typed_path)?.checkout;
        if named.is_repository() {
            checkout = named;
        }
    }
    maestro_work::restore_version(cx, agent, &checkout.file(&path), &blob)
}
