//! `maestro send` and `maestro inbox`.

use anyhow::Result;
use maestro_core::{Context, Notice, text};
use maestro_work::{Message, ReceivedMessage, SentMessage};
use serde_json::json;

use crate::caller::{AgentOption, read_only_store_error};
use crate::ui::columns::pad;
use crate::ui::style::dim;
use crate::ui::{Format, clock};

pub(crate) fn send(cx: &Context, agent: &AgentOption, to: String, text: String) -> Result<()> {
    let sender = agent.find(cx)?;
    let message = Message {
        target_agent: to,
        message: text,
        sender: None,
    };
    if !cx.store.is_dry() {
        advise!("{}", maestro_work::send(cx, sender.as_ref(), &message)?);
        return Ok(());
    }

    // The store is read-only, as in a sandbox. Only an agent has a hook that can send for it.
    let recipients = message.recipients(cx, sender.as_ref())?;
    let Some(sender) = sender else {
        return Err(read_only_store_error(cx));
    };
    maestro_work::leave_for_hook(cx, &sender, message).map_err(|_| read_only_store_error(cx))?;

    let names = text::list(recipients.iter().map(|agent| &agent.name), 20);
    say!("Queued for {names}, once this call is over.");
    Ok(())
}

pub(crate) fn inbox(cx: &Context, agent: &AgentOption, format: Format) -> Result<()> {
    let agent = agent.find(cx)?;
    let received = match &agent {
        Some(agent) => maestro_work::receive_messages(cx, agent)?,
        None => Vec::new(),
    };
    let sent = maestro_work::sent_messages(cx, agent.as_ref())?;
    if format.json {
        return print_json(&received, &sent);
    }

    if received.is_empty() && sent.is_empty() {
        say!("No messages.");
    }
    for message in received {
        let label = if message.is_new { "new:" } else { "read:" };
        say!(
            "{} {}",
            dim(label),
            message.notice.quoted().unwrap_or_default()
        );
    }
    for message in sent {
        say!(
            "{} {} {}",
            dim(clock(message.entry.time)),
            pad(state_of(&message), 9),
            text::plain(&message.entry.detail)
        );
    }
    Ok(())
}

fn state_of(message: &SentMessage) -> &'static str {
    if message.is_delivered {
        "delivered"
    } else {
        "queued"
    }
}

fn print_json(received: &[ReceivedMessage], sent: &[SentMessage]) -> Result<()> {
    let mut received_rows = Vec::new();
    for ReceivedMessage { notice, is_new } in received {
        if let Notice::Message { id, from, text } = notice {
            received_rows.push(json!({ "id": id, "from": from, "message": text, "new": is_new }));
        }
    }

    let mut sent_rows = Vec::new();
    for message in sent {
        sent_rows.push(json!({
            "id": message.entry.id,
            "time": message.entry.time.rfc3339(),
            "summary": message.entry.detail,
            "state": state_of(message),
        }));
    }
    say!(
        "{}",
        json!({ "received": received_rows, "sent": sent_rows })
    );
    Ok(())
}
