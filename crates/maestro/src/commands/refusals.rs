//! The refusals that wait for the user, and `maestro allow`.

use std::time::Duration;

use anyhow::{Context as _, Result};
use maestro_core::{AgentId, Allowance, Context, Entry, EntryKind, ShownRefusal, Timestamp, text};
use serde::Serialize;

use crate::ui::style::{bold, dim};

/// After this long, an agent has found another way or given up.
const WAITING_TIME: Duration = Duration::from_secs(60 * 60);

/// A refused call that the user can still let through.
#[derive(Clone, Serialize)]
pub(crate) struct WaitingRefusal {
    pub(crate) id: String,
    pub(crate) agent: AgentId,
    pub(crate) name: String,
    /// The command line, or else the tool and its files.
    pub(crate) call: String,
    pub(crate) reason: String,
    #[serde(skip)]
    pub(crate) time: Timestamp,
}

/// Lists the living agents' recent refusals that have not been answered, the latest first.
pub(crate) fn list_waiting(cx: &Context) -> Result<Vec<WaitingRefusal>> {
    let since = Timestamp::now().minus(WAITING_TIME);
    if !has_refused_since(cx, since)? {
        return Ok(Vec::new());
    }
    let living = cx.store.living()?;

    let mut waiting = Vec::new();
    for entry in unanswered(cx.store.entries_since(since)?).into_iter().rev() {
        let agent = living
            .iter()
            .find(|agent| entry.agent.as_ref() == Some(&agent.id));
        if let (Some(agent), Some(id)) = (agent, entry.id) {
            let shown: ShownRefusal = cx.store.load(&id)?.unwrap_or_default();
            waiting.push(WaitingRefusal {
                call: shown.summary,
                id,
                agent: agent.id.clone(),
                name: agent.name.clone(),
                reason: if shown.reason.is_empty() {
                    entry.detail
                } else {
                    shown.reason
                },
                time: entry.time,
            });
        }
    }
    Ok(waiting)
}

/// This costs much less than reading the journal of a busy hour.
fn has_refused_since(cx: &Context, time: Timestamp) -> Result<bool> {
    for id in cx.store.keys::<ShownRefusal>()? {
        if cx.store.saved_at::<ShownRefusal>(&id)? >= Some(time) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Keeps the refusals among the entries that no later one answers or repeats.
fn unanswered(entries: Vec<Entry>) -> Vec<Entry> {
    let mut refusals: Vec<Entry> = Vec::new();
    for entry in entries {
        if entry.is_refusal() || entry.event == EntryKind::Allow {
            refusals.retain(|earlier| earlier.id != entry.id);
        }
        // An agent that goes on has had the answer to a question from its host.
        if matches!(entry.event, EntryKind::Tool | EntryKind::Prompt) {
            refusals
                .retain(|earlier| earlier.event != EntryKind::Ask || earlier.agent != entry.agent);
        }
        if entry.is_refusal() {
            refusals.push(entry);
        }
    }
    refusals
}

pub(crate) fn show_waiting(cx: &Context) -> Result<()> {
    let waiting = list_waiting(cx)?;
    if waiting.is_empty() {
        say!("No refusal is waiting.");
        return Ok(());
    }

    for refusal in waiting {
        let ago = refusal.time.ago(Timestamp::now());
        say!("{}  {}  {}", bold(&refusal.id), refusal.name, dim(ago));
        say!("    {}", bold(text::plain(&refusal.call)));
        for line in text::plain_lines(&refusal.reason).lines() {
            say!("    {line}");
        }
    }
    advise!("{}", dim("`maestro allow ID` lets one through, once."));
    Ok(())
}

pub(crate) fn allow(cx: &Context, id: &str) -> Result<()> {
    let has_id = |entry: &Entry| entry.is_refusal() && entry.id.as_deref() == Some(id);
    let refusal = cx.store.last_entry(has_id)?.with_context(|| {
        format!("no refusal here has the id `{id}`; a bare `maestro allow` lists those that wait")
    })?;

    grant(cx, id)?;
    let mut entry = Entry::new(EntryKind::Allow, refusal.agent.as_ref());
    entry.id = refusal.id;
    cx.store.record(&entry)?;

    let name = refusal
        .agent
        .map_or("The agent".to_owned(), |agent| cx.store.name_of(&agent));
    say!(
        "{name} may repeat exactly that call, once, within {} minutes. It was refused because:",
        Allowance::LIFETIME.as_secs() / 60
    );
    say!("  {}", text::plain(refusal.detail.trim_end_matches(':')));
    say!("Ask it to try again.");
    Ok(())
}

/// Allows a refused call despite this refusal's objections, and those allowed for it before.
fn grant(cx: &Context, id: &str) -> Result<()> {
    let locked = cx.store.lock()?;
    let granted = Timestamp::now();

    // A refusal by an older release has no such record, and its `id` is the call's own.
    let Some(ShownRefusal {
        call,
        mut objections,
        ..
    }) = locked.load(id)?
    else {
        return Ok(locked.save(
            id,
            &Allowance {
                granted,
                objections: None,
            },
        )?);
    };

    if let Some(earlier) = locked.load::<Allowance>(&call)?.filter(Allowance::is_valid) {
        objections.extend(earlier.objections.into_iter().flatten());
    }
    Ok(locked.save(
        call,
        &Allowance {
            granted,
            objections: Some(objections),
        },
    )?)
}
