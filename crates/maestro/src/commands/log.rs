//! `maestro log`.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use maestro_core::{AgentId, Author, Blob, Context, Entry, Logged, Store, text};
use serde_json::{Value, json};

use crate::caller;
use crate::cli::Format;
use crate::ui::output::{bad, bold, dim, warn};

const SHOWN_ON_A_TERMINAL: usize = 100;

#[derive(Args)]
pub(crate) struct Options {
    /// Only what concerns this file or folder
    path: Option<PathBuf>,
    /// Keep printing new entries
    #[arg(long, short)]
    follow: bool,
    /// Only the latest N entries [default: 100 on a terminal, else all]
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<usize>,
    #[command(flatten)]
    format: Format,
}

/// Whether an entry is about `path`, or a file under it.
pub(crate) fn about(
    cx: &Context,
    path: Option<&PathBuf>,
) -> Result<impl Fn(&Entry) -> bool + use<>> {
    let place = path
        .map(|path| caller::name_of(path))
        .transpose()?
        .map(|path| {
            let checkout =
                maestro_core::Checkout::around(&path).unwrap_or_else(|| cx.checkout.clone());
            (checkout.id(), checkout.root, path)
        });
    Ok(move |entry: &Entry| {
        place.as_ref().is_none_or(|(id, root, path)| {
            entry.checkout == *id
                && entry
                    .path
                    .as_ref()
                    .is_some_and(|name| root.join(name).starts_with(path))
        })
    })
}

pub(crate) fn show(cx: &Context, options: &Options) -> Result<()> {
    let wanted = about(cx, options.path.as_ref())?;
    let mut names = Names::new(&cx.store);
    let mut print = |entry: &Entry| -> Result<()> {
        say!(
            "{}",
            if options.format.json {
                to_json(entry, &mut names).to_string()
            } else {
                to_line(entry, &mut names)
            }
        );
        Ok(())
    };
    let on_terminal = std::io::IsTerminal::is_terminal(&std::io::stdout()) && !options.format.json;
    let limit = options.limit.unwrap_or(if on_terminal {
        SHOWN_ON_A_TERMINAL
    } else {
        usize::MAX
    });
    if !options.follow {
        return cx.store.entries(limit, wanted)?.iter().try_for_each(print);
    }
    // By inode, because a segment is renamed when it is full.
    let (mut offsets, mut limit) = (HashMap::new(), limit);
    loop {
        let mut fresh = Vec::new();
        for segment in cx.store.segments()? {
            let Ok(meta) = segment.metadata() else {
                continue;
            };
            let offset = offsets.entry(meta.ino()).or_insert(0);
            for (entry, end) in Store::read_segment(&segment, *offset)? {
                *offset = end;
                fresh.extend(wanted(&entry).then_some(entry));
            }
        }
        fresh[fresh
            .len()
            .saturating_sub(std::mem::replace(&mut limit, usize::MAX))..]
            .iter()
            .try_for_each(&mut print)?;
        std::thread::sleep(Duration::from_millis(200));
    }
}

/// Agents' short names, each looked up once.
pub(crate) struct Names<'a>(&'a Store, HashMap<AgentId, String>);

impl<'a> Names<'a> {
    pub(crate) fn new(store: &'a Store) -> Self {
        Self(store, HashMap::new())
    }

    pub(crate) fn of(&mut self, agent: &AgentId) -> String {
        self.1
            .entry(agent.clone())
            .or_insert_with(|| self.0.name_of(agent))
            .clone()
    }

    /// `a1`, `a1?` if that is inferred, `a1|a2?` if it could be either, or `outside`.
    pub(crate) fn author(&mut self, author: &Author) -> String {
        let names: Vec<String> = author.agents().iter().map(|agent| self.of(agent)).collect();
        if names.is_empty() {
            "outside".to_owned()
        } else {
            names.join("|") + if author.is_inferred() { "?" } else { "" }
        }
    }
}

fn to_json(entry: &Entry, names: &mut Names) -> Value {
    let mut line =
        json!({ "time": entry.time.rfc3339(), "agent": entry.agent, "event": entry.event });
    let optional = [
        ("name", entry.agent.as_ref().map(|agent| names.of(agent))),
        ("path", entry.path.clone()),
        ("rule", entry.rule.clone()),
        ("id", entry.id.clone()),
        ("version", entry.version.as_ref().map(Blob::version)),
        (
            "detail",
            Some(entry.detail.clone()).filter(|detail| !detail.is_empty()),
        ),
    ];
    for (key, value) in optional
        .into_iter()
        .filter_map(|(key, value)| Some((key, value?)))
    {
        line[key] = value.into();
    }
    line
}

fn to_line(entry: &Entry, names: &mut Names) -> String {
    let who = match (&entry.author, &entry.agent) {
        (Some(author), _) => names.author(author),
        (None, agent) => agent
            .as_ref()
            .map_or("-".to_owned(), |agent| names.of(agent)),
    };
    let event = format!("{:<8}", entry.event);
    let event = match entry.event {
        Logged::Fault | Logged::Deny | Logged::Vanish | Logged::Died => bad(event),
        Logged::Ask | Logged::Skip | Logged::Slow => warn(event),
        _ => event,
    };
    let path = entry
        .path
        .clone()
        .filter(|path| !entry.detail.contains(path.as_str()));
    let version = entry.author.as_ref().map(|_| {
        entry
            .version
            .as_ref()
            .map_or("deleted".to_owned(), Blob::version)
    });
    let tags = [
        version.as_deref(),
        entry.rule.as_deref(),
        entry.id.as_deref(),
    ]
    .into_iter()
    .flatten()
    .map(|tag| dim(format!("[{}]", text::plain(tag))));
    let words = [path.unwrap_or_default(), entry.detail.clone()]
        .into_iter()
        .filter(|word| !word.is_empty());
    let words: Vec<String> = words.map(|word| text::plain(&word)).chain(tags).collect();
    let time = crate::ui::output::clock(entry.time);
    format!(
        "{} {} {event} {}",
        dim(time),
        bold(format!("{who:<4}")),
        words.join(" ")
    )
    .trim_end()
    .to_owned()
}
