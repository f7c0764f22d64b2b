//! `maestro history`.

use std::io::{IsTerminal, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use maestro_core::{Author, Blob, Context, text};
use maestro_work::Version;
use serde_json::json;

use crate::caller;
use crate::ui::columns::pad;
use crate::ui::style::{bold, dim};
use crate::ui::{Format, Names, clock};

#[derive(Args)]
pub(crate) struct Options {
    /// Only this file or folder
    path: Option<PathBuf>,
    /// Print this version's content
    #[arg(long, value_name = "V")]
    version: Option<String>,
    #[command(flatten)]
    format: Format,
}

pub(crate) fn show(cx: &Context, options: &Options) -> Result<()> {
    let is_wanted = caller::entry_filter(cx, options.path.as_deref())?;
    maestro_work::sweep(cx)?;
    if let Some(name) = &options.version {
        let blob = maestro_work::find_content(cx, is_wanted, name)?;
        return print_content(&cx.store.load_object(&blob.object)?);
    }

    let mut versions = maestro_work::history(cx, is_wanted)?;
    versions.reverse();
    if options.format.json {
        print_json(cx, &versions)
    } else {
        print_table(cx, &versions)
    }
}

/// Prints a version's very bytes, except to a terminal, which they could control.
pub(crate) fn print_content(content: &[u8]) -> Result<()> {
    if std::io::stdout().is_terminal() {
        say!("{}", text::plain_lines(&String::from_utf8_lossy(content)));
    } else {
        std::io::stdout().write_all(content)?;
    }
    Ok(())
}

fn print_json(cx: &Context, versions: &[Version]) -> Result<()> {
    let mut names = Names::new(&cx.store);
    let mut rows = Vec::new();
    for version in versions {
        let row = json!({
            "version": version.blob.as_ref().map(Blob::version),
            "path": version.path,
            "time": version.time.rfc3339(),
            "saved": version.is_saved(cx),
        });
        rows.push(names.with_author(row, version.author.as_ref().unwrap_or(&Author::Outside)));
    }
    say!("{}", json!({ "versions": rows }));
    Ok(())
}

fn print_table(cx: &Context, versions: &[Version]) -> Result<()> {
    if versions.is_empty() {
        say!("No version has been saved there.");
    }

    let mut names = Names::new(&cx.store);
    for version in versions {
        let name = version
            .blob
            .as_ref()
            .map_or("deleted".to_owned(), Blob::version);
        let author = version
            .author
            .as_ref()
            .map_or("earlier".to_owned(), |author| names.of_author(author));
        let note = if version.is_saved(cx) {
            ""
        } else {
            " (not kept)"
        };
        say!(
            "{} {} {} {}{note}",
            bold(pad(&name, 8)),
            dim(clock(version.time)),
            pad(&author, 7),
            text::plain(&version.path)
        );
    }
    Ok(())
}
