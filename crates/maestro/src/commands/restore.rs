//! `maestro history`, `maestro restore` and `maestro gc`.

use std::io::{IsTerminal, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use maestro_core::{Author, Blob, Context, text};
use maestro_work::{Restoration, Restored, Version};
use serde_json::json;

use crate::caller::{self, Acting};
use crate::cli::Format;
use crate::commands::authorship::author_json;
use crate::commands::log::{Names, about};
use crate::ui::output::{bad, bold, clock, dim, good};

#[derive(Args)]
pub(crate) struct HistoryOptions {
    /// Only this file or folder
    path: Option<PathBuf>,
    /// Print this version's content
    #[arg(long, value_name = "V")]
    version: Option<String>,
    #[command(flatten)]
    format: Format,
}

pub(crate) fn history(cx: &Context, options: &HistoryOptions) -> Result<()> {
    let wanted = about(cx, options.path.as_ref())?;
    maestro_work::sweep(cx)?;
    if let Some(name) = &options.version {
        let content = cx
            .store
            .load_object(&maestro_work::find_version(cx, wanted, name)?.1.object)?;
        match std::io::stdout().is_terminal() {
            true => say!("{}", text::plain_lines(&String::from_utf8_lossy(&content))),
            false => std::io::stdout().write_all(&content)?,
        }
        return Ok(());
    }
    let (mut versions, mut names) = (maestro_work::history(cx, wanted)?, Names::new(&cx.store));
    versions.reverse();
    let name = |version: &Version| version.blob.as_ref().map(Blob::version);
    if options.format.json {
        let versions = versions.iter().map(|version| {
            let facts = json!({ "version": name(version), "path": version.path, "time": version.time.rfc3339(), "saved": version.is_saved(cx) });
            author_json(version.author.as_ref().unwrap_or(&Author::Outside), &mut names, facts)
        });
        say!("{}", json!({ "versions": versions.collect::<Vec<_>>() }));
        return Ok(());
    }
    if versions.is_empty() {
        say!("No version has been saved there.");
    }
    for version in &versions {
        let author = version
            .author
            .as_ref()
            .map_or("earlier".to_owned(), |author| names.author(author));
        let note = if version.is_saved(cx) {
            ""
        } else {
            " (not kept)"
        };
        say!(
            "{} {} {author:<7} {}{note}",
            bold(name(version).unwrap_or("deleted ".to_owned())),
            dim(clock(version.time)),
            text::plain(&version.path)
        );
    }
    Ok(())
}

#[derive(Args)]
pub(crate) struct RestoreOptions {
    /// Only these files or folders
    paths: Vec<PathBuf>,
    /// Make the file exactly this version from `maestro history`
    #[arg(long, value_name = "V")]
    version: Option<String>,
    /// Take back the latest restore
    #[arg(long, conflicts_with_all = ["version", "paths"])]
    undo: bool,
    #[command(flatten)]
    acting: Acting,
}

fn attempt(cx: &Context, options: &RestoreOptions) -> Result<Vec<Restored>> {
    let caller = options.acting.agent(cx)?;
    if options.undo {
        return maestro_work::undo_restore(cx, caller.as_ref());
    }
    if let Some(name) = &options.version {
        ensure!(
            options.paths.len() <= 1,
            "a version belongs to one file; name only that"
        );
        let (path, blob) = maestro_work::find_version(cx, about(cx, options.paths.first())?, name)?;
        let checkout = options
            .paths
            .first()
            .map(|path| caller::file(cx, path))
            .transpose()?
            .map(|file| file.checkout);
        let checkout = checkout
            .filter(|checkout| checkout.is_repository())
            .unwrap_or_else(|| cx.checkout.clone());
        return maestro_work::restore_version(cx, caller.as_ref(), &checkout.file(&path), &blob);
    }
    // Naming a file asks for all that was lost of it.
    let agent = caller
        .as_ref()
        .filter(|_| options.paths.is_empty() || options.acting.is_named());
    maestro_work::restore_lost(
        cx,
        caller.as_ref(),
        caller::work_of(cx, agent, &options.paths)?,
    )
}

pub(crate) fn restore(cx: &Context, options: &RestoreOptions) -> Result<()> {
    let files = attempt(cx, options)?;
    let mut failed = 0;
    for Restored { file, outcome } in &files {
        let name = text::plain(&file.name_from(&cx.checkout.root));
        match outcome {
            Restoration::Done => say!(
                "{} {name}",
                good(if options.undo { "put back" } else { "restored" })
            ),
            Restoration::Merged => say!("{}   {name}", good("merged")),
            Restoration::Failed(cause) => {
                failed += 1;
                say!("{} {name}: {}", bad("conflict"), text::plain(cause));
            }
        }
    }
    match files.len() {
        0 => say!("There is nothing to bring back. `maestro history` lists earlier versions."),
        count if count > failed => say!("{}", dim("`maestro restore --undo` takes this back.")),
        _ => {}
    }
    ensure!(
        failed == 0,
        "{} could not be brought back in full",
        text::count(failed, "file")
    );
    Ok(())
}

pub(crate) fn gc(cx: &Context, lost: bool) -> Result<()> {
    maestro_work::reap(cx)?;
    maestro_runs::prune(cx)?;
    let pruned = maestro_work::prune(cx, lost)?;
    let size = |bytes: u64| format!("{:.1} MB", bytes as f64 / 1e6);
    say!(
        "Pruned {} and freed {}. {} are left, of which uncommitted work needs {}.",
        text::count(pruned.versions, "version"),
        size(pruned.freed),
        size(pruned.left),
        size(pruned.needed)
    );
    Ok(())
}
