//! `[[hooks.Stop.matchers]]`. Codex no longer starts with that table in its own files, so
//! installing moves it to ours.

use std::path::Path;

use anyhow::Result;
use maestro_core::{Config, Timestamp, fs, text};
use toml_edit::{DocumentMut, Item};

use super::Codex;
use super::install::parse_document;
use crate::adapter::{Adapter, CommandFile};
use crate::install::{Installation, read_verbatim, rewrite};

/// Moves the table from each of Codex's files to our file of the same scope.
pub(super) fn move_to_our_files(installation: &Installation) -> Result<()> {
    let cx = installation.cx;
    for file in Codex.command_files(cx) {
        match file {
            CommandFile::User(from) => {
                if let Some(to) = Config::user_files(&cx.env).pop() {
                    move_table(installation, &from, &to)?;
                }
            }
            CommandFile::Project(from) => {
                if let Some(root) = from.ancestors().nth(2)
                    && move_table(installation, &from, &root.join(Config::PROJECT_FILE))?
                {
                    (installation.say)(
                        "Those commands run once you have approved them with `maestro trust`.",
                    );
                }
            }
        }
    }
    Ok(())
}

/// Moves the table, and keeps a backup of `from`. Returns whether there was one.
fn move_table(installation: &Installation, from: &Path, to: &Path) -> Result<bool> {
    let Some(original) = read_verbatim(from)? else {
        return Ok(false);
    };
    let mut document = parse_document(from, &original)?;
    let Some(stop) = take_stop_table(&mut document) else {
        return Ok(false);
    };

    let mut ours = read_verbatim(to)?.unwrap_or_default();
    for table in matchers_as_text(&stop) {
        if !ours.contains(&table) {
            ours += &table;
        }
    }
    parse_document(to, &ours)?;

    let mut theirs = document.to_string();
    if original.contains("\r\n") {
        theirs = theirs.replace("\r\n", "\n").replace('\n', "\r\n");
    }

    let backup = from.with_extension(format!("toml.backup-{}", Timestamp::now().0 / 1000));
    fs::write_atomically(&backup, original.as_bytes(), fs::PRIVATE)?;
    rewrite(to, &ours)?;
    rewrite(from, &theirs)?;

    (installation.say)(&format!(
        "Moved [hooks.Stop] from {} to {}, because Codex does not start with it. \
         The file as it was: {}.",
        text::path(from),
        text::path(to),
        text::path(&backup)
    ));
    Ok(true)
}

fn take_stop_table(document: &mut DocumentMut) -> Option<Item> {
    let hooks = document.get_mut("hooks")?.as_table_like_mut()?;
    if !hooks.get("Stop")?.is_table_like() {
        return None;
    }

    let stop = hooks.remove("Stop");
    if hooks.is_empty() {
        document.remove("hooks");
    }
    stop
}

fn matchers_as_text(stop: &Item) -> Vec<String> {
    let matchers = stop.get("matchers").cloned().unwrap_or_default();

    let mut tables = Vec::new();
    for mut table in matchers.into_array_of_tables().unwrap_or_default() {
        table.fmt();
        tables.push(format!(
            "\n[[hooks.Stop.matchers]]\n{}",
            DocumentMut::from(table)
        ));
    }
    tables
}
