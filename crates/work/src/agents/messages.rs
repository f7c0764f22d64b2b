//! Sends messages between agents.

use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use maestro_core::{
    Agent, AgentId, Context, Digest, Entry, EntryKind, Notice, RepoFile, Timestamp, fs, secrets,
    text,
};
use serde::{Deserialize, Serialize};

use super::caller::is_run_by_person;

const EXPECTED_FORM: &str =
    r#"a message is JSON: {"target_agent": "a2" or "all", "message": "..."}"#;

/// A message that has not been sent yet, in the form that a message file has.
#[derive(Serialize, Deserialize)]
pub struct Message {
    /// An agent's name, or `all`.
    pub target_agent: String,
    pub message: String,
    /// Set by `maestro send` where it cannot write to the store.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sender: Option<AgentId>,
}

impl Message {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let text = text::from_bytes(bytes).map_err(anyhow::Error::msg)?;
        serde_json::from_str(&text).context(EXPECTED_FORM)
    }

    /// Checks the message, and returns the agents that it would reach. `from` is `None` for a
    /// person.
    pub fn recipients(&self, cx: &Context, from: Option<&Agent>) -> Result<Vec<Agent>> {
        ensure!(!self.message.trim().is_empty(), "the message is empty");
        let sample = Notice::Message {
            id: String::new(),
            from: String::new(),
            text: self.message.clone(),
        };
        let quoted_length = sample.quoted().unwrap_or_default().len();
        ensure!(
            quoted_length <= Notice::MESSAGE_LIMIT,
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

        let mut others = cx.store.living()?;
        others.retain(|agent| cx.is_near(agent) && from.is_none_or(|from| from.id != agent.id));
        ensure!(!others.is_empty(), "no other agent is here");
        Ok(others)
    }
}

/// Queues the message, and returns a sentence that says for whom.
pub fn send(cx: &Context, from: Option<&Agent>, message: &Message) -> Result<String> {
    let recipients = message.recipients(cx, from)?;
    let text = secrets::mask_evident(&message.message);
    let sender = match from {
        Some(agent) => agent.label(),
        None if is_run_by_person(cx)? => Notice::FROM_USER.to_owned(),
        None => "a command of an agent's".to_owned(),
    };

    for recipient in &recipients {
        let unique = format!(
            "{} {} {} {text}",
            Timestamp::now().0,
            std::process::id(),
            recipient.id
        );
        let id = Digest::of(unique.as_bytes()).short().to_owned();

        let detail = format!("to {}: {text}", recipient.name);
        let mut entry = Entry::new(EntryKind::Message, from.map(|from| &from.id)).detail(&detail);
        entry.id = Some(id.clone());
        cx.store.record(&entry)?;

        let notice = Notice::Message {
            id,
            from: sender.clone(),
            text: text.clone(),
        };
        cx.store.notify(&recipient.id, &notice)?;
    }

    let names = text::list(recipients.iter().map(|agent| &agent.name), 20);
    Ok(format!(
        "Queued for {names}. `maestro inbox` shows when it has been delivered."
    ))
}

/// Writes the message to a file, for a command in a sandbox that cannot write to the store. The
/// hook after this call runs outside the sandbox, and passes the file to [`post`].
pub fn leave_for_hook(cx: &Context, from: &Agent, mut message: Message) -> Result<()> {
    message.sender = Some(from.id.clone());
    let content = serde_json::to_vec(&message)?;
    let name = format!("{}-{}.json", Timestamp::now().0, std::process::id());

    let write_under = |root: &Path| {
        let path = root.join(RepoFile::MESSAGE_FOLDERS[0]).join(&name);
        fs::write_atomically(&path, &content, fs::PRIVATE)
    };
    // The sandbox may allow only one of the two folders.
    Ok(write_under(&from.folder).or_else(|_| write_under(&cx.checkout.root))?)
}

/// Sends the message in a file, removes the file, and returns what to tell the sender.
///
/// `written` is what the sender's call put there, if that is known. The result is `None` if the
/// file holds no message of this agent's.
pub fn post(
    cx: &Context,
    from: &Agent,
    path: &Path,
    written: Option<&str>,
) -> Result<Option<String>> {
    let parsed = match written {
        Some(text) => Message::parse(text.as_bytes()),
        None => match fs::read_optional(path)? {
            Some(bytes) => Message::parse(&bytes),
            None => return Ok(None),
        },
    };
    if let Ok(Message {
        sender: Some(sender),
        ..
    }) = &parsed
        && *sender != from.id
    {
        return Ok(None);
    }

    fs::remove_optional(path)?;
    match parsed.and_then(|message| send(cx, Some(from), &message)) {
        Ok(receipt) => Ok(Some(receipt)),
        Err(error) => Ok(Some(format!("Your message was not sent: {error:#}."))),
    }
}
