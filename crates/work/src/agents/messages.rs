//! Messages between agents.

use std::path::Path;

use anyhow::{Context as _, Result, anyhow, ensure};
use maestro_core::{
    Agent, AgentId, Context, Digest, Entry, Logged, Notice, Timestamp, fs, secrets, text,
};
use serde::{Deserialize, Serialize};

/// A message as a file holds it.
#[derive(Serialize, Deserialize)]
pub struct Letter {
    pub target_agent: String,
    pub message: String,
    /// Set by `maestro send` where it cannot write to the store.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sender: Option<AgentId>,
}

impl Letter {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let expected =
            "a message is JSON: {\"target_agent\": \"a2\" or \"all\", \"message\": \"...\"}";
        serde_json::from_str(&text::decode(bytes).map_err(|cause| anyhow!(cause))?)
            .context(expected)
    }

    /// Whom it would reach. `from` is `None` for a person.
    pub fn recipients(&self, cx: &Context, from: Option<&Agent>) -> Result<Vec<Agent>> {
        ensure!(!self.message.trim().is_empty(), "the message is empty");
        let quoted = Notice::Message {
            id: String::new(),
            from: String::new(),
            text: self.message.clone(),
        }
        .quoted();
        ensure!(
            quoted.is_some_and(|quoted| quoted.len() <= Notice::MESSAGE_LIMIT),
            "the message is over {} bytes; put it in a file, and send that file's name",
            Notice::MESSAGE_LIMIT
        );
        if self.target_agent != "all" {
            let agent = cx.store.find_agent(&self.target_agent)?;
            ensure!(
                agent.is_alive(),
                "{} has ended, and gets no messages; `maestro status` lists who is here",
                agent.name
            );
            return Ok(vec![agent]);
        }
        let mut all = cx.store.living()?;
        all.retain(|agent| cx.is_near(agent) && from.is_none_or(|from| from.id != agent.id));
        ensure!(!all.is_empty(), "no other agent is here");
        Ok(all)
    }
}

/// Queues the message, and says for whom.
pub fn send(cx: &Context, from: Option<&Agent>, letter: &Letter) -> Result<String> {
    let (recipients, text) = (
        letter.recipients(cx, from)?,
        secrets::mask_evident(&letter.message),
    );
    for recipient in &recipients {
        let unique = format!(
            "{} {} {} {text}",
            Timestamp::now().0,
            std::process::id(),
            recipient.id
        );
        let id = Digest::of(unique.as_bytes()).short().to_owned();
        let entry = Entry::new(Logged::Message, from.map(|from| &from.id))
            .detail(&format!("to {}: {text}", recipient.name));
        cx.store.record(&Entry {
            id: Some(id.clone()),
            ..entry
        })?;
        let from = from.map_or("a terminal".to_owned(), Agent::label);
        cx.store.notify(
            &recipient.id,
            &Notice::Message {
                id,
                from,
                text: text.to_string(),
            },
        )?;
    }
    Ok(format!(
        "Queued for {}. `maestro inbox` shows when it has been delivered.",
        text::list(recipients.iter().map(|agent| &agent.name), 20)
    ))
}

/// Sends the message in a file, and removes the file. `written` is what the call put there.
/// `None` if there is no message of this agent's.
pub fn post(
    cx: &Context,
    from: &Agent,
    path: &Path,
    written: Option<&str>,
) -> Result<Option<String>> {
    let Some(bytes) = written
        .map(|text| text.as_bytes().to_vec())
        .or(fs::read_optional(path)?)
    else {
        return Ok(None);
    };
    let letter = Letter::parse(&bytes);
    if letter.as_ref().is_ok_and(|letter| {
        letter
            .sender
            .as_ref()
            .is_some_and(|sender| *sender != from.id)
    }) {
        return Ok(None);
    }
    fs::remove_optional(path)?;
    Ok(Some(
        letter
            .and_then(|letter| send(cx, Some(from), &letter))
            .unwrap_or_else(|error| format!("Your message was not sent: {error:#}.")),
    ))
}
