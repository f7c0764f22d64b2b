//! `maestro log`.

use std::collections::HashMap;
use std::io::IsTerminal;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use maestro_core::{Agent, Blob, Context, Entry, EntryKind, Store, text};
use serde_json::{Value, json};

use super::log_filter::LogFilter;
use crate::caller;
use crate::ui::columns::pad;
use crate::ui::style::{bad, bold, dim, warning};
use crate::ui::{Format, Names, clock};

const LIMIT_ON_A_TERMINAL: usize = 100;

/// So many entries are read for each line that is to be shown, since most are dropped.
const ENTRIES_PER_LINE: usize = 20;

#[derive(Args)]
pub(crate) struct Options {
    /// Only what concerns this file or folder
    path: Option<PathBuf>,
    /// Only this agent's entries
    #[arg(long)]
    agent: Option<String>,
    /// Keep printing new entries
    #[arg(long, short)]
    follow: bool,
    /// Only the latest N entries [default: 100 on a terminal, else all]
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<usize>,
    #[command(flatten)]
    format: Format,
}

pub(crate) fn show(cx: &Context, options: &Options) -> Result<()> {
    let concerns_path = caller::entry_filter(cx, options.path.as_deref())?;
    let agent = match &options.agent {
        Some(name) => Some(cx.store.find_agent(name)?),
        None => None,
    };
    let is_wanted = |entry: &Entry| {
        concerns_path(entry) && agent.as_ref().is_none_or(|agent| is_entry_of(entry, agent))
    };
    let is_for_a_person = std::io::stdout().is_terminal() && !options.format.json;
    let mut limit = options.limit.unwrap_or(if is_for_a_person {
        LIMIT_ON_A_TERMINAL
    } else {
        usize::MAX
    });

    let mut names = Names::new(&cx.store);
    let mut log_filter = LogFilter::default();
    let mut print_latest = |mut entries: Vec<Entry>, limit: usize| {
        if !options.format.json {
            entries = log_filter.pick(entries);
        }
        print(
            &entries[entries.len().saturating_sub(limit)..],
            &mut names,
            options.format,
        )
    };
    if !options.follow {
        let entries = cx
            .store
            .entries(limit.saturating_mul(ENTRIES_PER_LINE), is_wanted)?;
        return print_latest(entries, limit);
    }

    let mut offsets = HashMap::new();
    loop {
        let mut entries = read_new_entries(&cx.store, &mut offsets)?;
        entries.retain(is_wanted);
        print_latest(entries, limit)?;

        // The limit is only for what was there at the start.
        limit = usize::MAX;
        std::thread::sleep(Duration::from_millis(200));
    }
}

/// A version is its author's, whichever agent's call has recorded it.
fn is_entry_of(entry: &Entry, agent: &Agent) -> bool {
    match &entry.author {
        Some(author) => author.agents().iter().any(|id| agent.has_had_id(id)),
        None => entry.agent.as_ref().is_some_and(|id| agent.has_had_id(id)),
    }
}

/// Reads each segment on from its offset. The offsets go by inode, because a segment is renamed
/// when it is full.
fn read_new_entries(store: &Store, offsets: &mut HashMap<u64, u64>) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for segment in store.segments()? {
        let Ok(metadata) = segment.metadata() else {
            continue;
        };
        let offset = offsets.entry(metadata.ino()).or_insert(0);
        for (entry, end) in Store::read_segment(&segment, *offset)? {
            *offset = end;
            entries.push(entry);
        }
    }
    Ok(entries)
}

fn print(entries: &[Entry], names: &mut Names, format: Format) -> Result<()> {
    for entry in entries {
        if format.json {
            say!("{}", to_json(entry, names));
        } else {
            say!("{}", to_line(entry, names));
        }
    }
    Ok(())
}

fn to_json(entry: &Entry, names: &mut Names) -> Value {
    let mut object =
        json!({ "time": entry.time.rfc3339(), "agent": entry.agent, "event": entry.event });
    if !entry.detail.is_empty() {
        object["detail"] = json!(entry.detail);
    }

    let optional_fields = [
        (
            "name",
            entry.agent.as_ref().map(|agent| names.of_agent(agent)),
        ),
        ("path", entry.path.clone()),
        ("rule", entry.rule.clone()),
        ("id", entry.id.clone()),
        ("version", entry.version.as_ref().map(Blob::version)),
    ];
    for (key, value) in optional_fields {
        if let Some(value) = value {
            object[key] = json!(value);
        }
    }
    object
}

fn to_line(entry: &Entry, names: &mut Names) -> String {
    let who = match (&entry.author, &entry.agent) {
        (Some(author), _) => names.of_author(author),
        (None, Some(agent)) => names.of_agent(agent),
        (None, None) => "-".to_owned(),
    };
    let kind = pad(entry.event.as_str(), 8);
    let kind = match entry.event {
        EntryKind::Fault | EntryKind::Deny | EntryKind::Vanish | EntryKind::Died => bad(kind),
        EntryKind::Ask | EntryKind::Skip | EntryKind::Slow => warning(kind),
        _ => kind,
    };

    let mut words = vec![dim(clock(entry.time)), bold(pad(&who, 4)), kind];
    if let Some(path) = &entry.path
        && !entry.detail.contains(path.as_str())
    {
        words.push(text::plain(path));
    }
    if !entry.detail.is_empty() {
        words.push(text::plain(&entry.detail));
    }

    if entry.event == EntryKind::Allow {
        words.push("the user let it repeat a refused call".to_owned());
    }

    let mut tags = Vec::new();
    // Only an entry that records a version has an author.
    if entry.author.is_some() {
        let version = entry.version.as_ref().map(Blob::version);
        tags.push(version.unwrap_or_else(|| "deleted".to_owned()));
        tags.extend(entry.rule.clone());
    } else {
        tags.extend(entry.rule.clone());
        tags.extend(entry.id.clone());
    }
    for tag in tags {
        words.push(dim(format!("[{}]", text::plain(&tag))));
    }
    words.join(" ").trim_end().to_owned()
}
