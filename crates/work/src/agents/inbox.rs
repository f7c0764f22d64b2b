//! The messages that an agent has received and sent.

use std::collections::HashSet;

use anyhow::Result;
use maestro_core::{Agent, Context, Entry, EntryKind, Notice};

/// How many earlier messages are listed, in each direction.
const HISTORY_LENGTH: usize = 20;

pub struct ReceivedMessage {
    /// Always a [`Notice::Message`].
    pub notice: Notice,
    pub is_new: bool,
}

pub struct SentMessage {
    pub entry: Entry,
    pub is_delivered: bool,
}

/// Returns the agent's new messages after its latest earlier ones. All count as delivered from now
/// on.
pub fn receive_messages(cx: &Context, agent: &Agent) -> Result<Vec<ReceivedMessage>> {
    let locked = cx.store.lock()?;
    let mut agent = locked.load(&agent.id)?.unwrap_or_else(|| agent.clone());

    let mut messages = Vec::new();
    for (notice, is_delivered) in locked.inbox(&agent)? {
        if notice.is_message() {
            messages.push(ReceivedMessage {
                notice,
                is_new: !is_delivered,
            });
        }
    }

    for (notice, cursor) in locked.unread(&agent)? {
        match notice.delivery(&agent.id) {
            Some(entry) => locked.record(&entry)?,
            // Other notices go to the back of the inbox, and wait for the next event.
            None => locked.notify(&agent.id, &notice)?,
        }
        agent.inbox_cursor = cursor;
    }
    locked.save(&agent.id, &agent)?;

    let earlier = messages.iter().filter(|message| !message.is_new).count();
    messages.drain(..earlier.saturating_sub(HISTORY_LENGTH));
    Ok(messages)
}

/// Returns the latest messages that an agent, or a person in a terminal, has sent.
pub fn sent_messages(cx: &Context, sender: Option<&Agent>) -> Result<Vec<SentMessage>> {
    let is_about_message =
        |entry: &Entry| matches!(entry.event, EntryKind::Message | EntryKind::Deliver);
    let entries = cx.store.entries(usize::MAX, is_about_message)?;
    let deliveries = entries
        .iter()
        .filter(|entry| entry.event == EntryKind::Deliver);
    let delivered_ids: HashSet<&String> =
        deliveries.filter_map(|entry| entry.id.as_ref()).collect();

    let sender_id = sender.map(|agent| &agent.id);
    let mut messages = Vec::new();
    for entry in &entries {
        if entry.event == EntryKind::Message && entry.agent.as_ref() == sender_id {
            let is_delivered = entry
                .id
                .as_ref()
                .is_some_and(|id| delivered_ids.contains(id));
            messages.push(SentMessage {
                entry: entry.clone(),
                is_delivered,
            });
        }
    }

    messages.drain(..messages.len().saturating_sub(HISTORY_LENGTH));
    Ok(messages)
}
