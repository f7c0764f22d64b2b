//! `maestro send` and `maestro inbox`.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::Result;
use maestro_core::{Agent, Context, Entry, Logged, Notice, RepoFile, Timestamp, fs, text};
use maestro_work::Letter;
use serde_json::json;

use crate::caller::{self, Acting};
use crate::cli::Format;
use crate::ui::output::{clock, dim};

const SHOWN: usize = 20;

pub(crate) fn send(cx: &Context, acting: &Acting, to: String, words: &[String]) -> Result<()> {
    let (agent, letter) = (
        acting.agent(cx)?,
        Letter {
            target_agent: to,
            message: words.join(" "),
            sender: None,
        },
    );
    if !cx.store.is_dry() {
        say!("{}", maestro_work::send(cx, agent.as_ref(), &letter)?);
        return Ok(());
    }
    // In a sandbox: the hook that follows this call runs outside it, and sends the file.
    let (recipients, agent) = (
        letter.recipients(cx, agent.as_ref())?,
        agent.ok_or_else(|| caller::grant(cx))?,
    );
    let name = format!("{}-{}.json", Timestamp::now().0, std::process::id());
    let content = serde_json::to_vec(&Letter {
        sender: Some(agent.id),
        ..letter
    })?;
    let leave = |root: &&PathBuf| {
        fs::write_atomically(
            &root.join(RepoFile::MESSAGE_FOLDERS[0]).join(&name),
            &content,
            fs::PRIVATE,
        )
        .is_ok()
    };
    [&agent.folder, &cx.checkout.root]
        .into_iter()
        .find(leave)
        .ok_or_else(|| caller::grant(cx))?;
    say!(
        "Queued for {}, once this call is over.",
        text::list(recipients.iter().map(|agent| &agent.name), 20)
    );
    Ok(())
}

/// The agent's messages, each with whether it is new. They count as delivered from now on.
fn receive(cx: &Context, agent: &Agent) -> Result<Vec<(Notice, bool)>> {
    let locked = cx.store.lock()?;
    let mut agent = locked.load(&agent.id)?.unwrap_or_else(|| agent.clone());
    let mut messages = locked.inbox(&agent)?;
    messages.retain(|(notice, _)| notice.quoted().is_some());
    for (notice, cursor) in locked.unread(&agent)? {
        match notice.delivery(&agent.id) {
            Some(entry) => locked.record(&entry)?,
            // Other notices wait for the next event.
            None => locked.notify(&agent.id, &notice)?,
        }
        agent.inbox_cursor = cursor;
    }
    locked.save(&agent.id, &agent)?;
    let told = messages.iter().filter(|(_, told)| *told).count();
    Ok(messages
        .into_iter()
        .skip(told.saturating_sub(SHOWN))
        .map(|(notice, told)| (notice, !told))
        .collect())
}

pub(crate) fn inbox(cx: &Context, acting: &Acting, format: Format) -> Result<()> {
    let agent = acting.agent(cx)?;
    let received = agent
        .as_ref()
        .map(|agent| receive(cx, agent))
        .transpose()?
        .unwrap_or_default();
    let entries = cx.store.entries(usize::MAX, |entry| {
        matches!(entry.event, Logged::Message | Logged::Deliver)
    })?;
    let delivered: HashSet<_> = entries
        .iter()
        .filter(|entry| entry.event == Logged::Deliver)
        .map(|entry| &entry.id)
        .collect();
    let sent: Vec<&Entry> = entries
        .iter()
        .filter(|entry| {
            entry.event == Logged::Message
                && entry.agent.as_ref() == agent.as_ref().map(|agent| &agent.id)
        })
        .collect();
    let sent = &sent[sent.len().saturating_sub(SHOWN)..];
    let state = |entry: &Entry| {
        if delivered.contains(&entry.id) {
            "delivered"
        } else {
            "queued"
        }
    };
    if format.json {
        let received = received.iter().filter_map(|(notice, new)| match notice {
            Notice::Message { id, from, text } => {
                Some(json!({ "id": id, "from": from, "message": text, "new": new }))
            }
            _ => None,
        });
        let sent = sent.iter().map(|entry| json!({ "id": entry.id, "time": entry.time.rfc3339(), "summary": entry.detail, "state": state(entry) }));
        say!(
            "{}",
            json!({ "received": received.collect::<Vec<_>>(), "sent": sent.collect::<Vec<_>>() })
        );
        return Ok(());
    }
    if received.is_empty() && sent.is_empty() {
        say!("No messages.");
    }
    for (notice, new) in &received {
        say!(
            "{} {}",
            dim(if *new { "new:" } else { "read:" }),
            notice.quoted().unwrap_or_default()
        );
    }
    for entry in sent {
        say!(
            "{} {:<9} {}",
            dim(clock(entry.time)),
            state(entry),
            text::plain(&entry.detail)
        );
    }
    Ok(())
}
