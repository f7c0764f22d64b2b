//! Delivers what waits for an agent: once, and within its host's size limit.

use anyhow::Result;
use maestro_core::{Agent, FileRecord, Locked, Notice, fs, text};
use maestro_hosts::{Adapter, SIGNATURE};

use crate::chain::{Audience, NoticeKind, Outcome, Request};

const MAX_WARNING_CHARS: usize = 1000;

/// Who reads the answer to an event.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    AgentAndUser,
    /// The user reads it. What the agent is to be told waits in its inbox.
    AgentLater,
    /// The user reads it. What the agent is to be told is dropped, and its inbox is left for later.
    UserOnly,
}

/// The texts that go into an answer.
#[derive(Default)]
pub(super) struct Delivered {
    pub(super) for_agent: Vec<String>,
    pub(super) for_user: Vec<String>,
    /// The kinds of notice that are among them.
    pub(super) kinds: Vec<NoticeKind>,
}

/// Returns the texts for the agent and for its user, and saves the agent.
pub(super) fn deliver(request: &Request, outcome: &mut Outcome, reach: Reach) -> Result<Delivered> {
    let store = &request.cx.store;
    let mut has_mail = false;
    if reach == Reach::AgentAndUser && !request.is_repeat {
        announce_free_files(request, outcome)?;
        has_mail = !store.unread(&request.agent)?.is_empty();
    }

    let mut delivered = Delivered::default();
    if !has_mail && outcome.notices.is_empty() && !outcome.changes_agent(request) {
        return Ok(delivered);
    }

    let locked = store.lock()?;
    deliver_rule_notices(request, &locked, outcome, reach, &mut delivered)?;
    if has_mail {
        deliver_inbox(request, &locked, outcome, &mut delivered)?;
    }
    outcome.save_agent(request, &locked)?;
    Ok(delivered)
}

/// Tells the agent of the files that it was denied and that have become free.
fn announce_free_files(request: &Request, outcome: &mut Outcome) -> Result<()> {
    let Request { cx, agent, .. } = request;
    for wait in &agent.waits {
        if outcome.ended_waits.contains(&wait.file)
            || !maestro_work::sync_and_check_wait(cx, agent, wait)?
        {
            continue;
        }

        let name = text::plain(&fs::name_from(&agent.checkout, &wait.file));
        let holder = cx.store.name_of(&wait.holder);
        let text = format!(
            "{name} is free now: {holder} no longer holds it. Read it again before you edit it."
        );
        // Parallel hooks of one agent can each find the same wait over.
        outcome.tell_once(
            format!("free {} {}", wait.file.display(), wait.since.0),
            text,
        );

        let wait = wait.clone();
        outcome.update_agent(move |agent| agent.waits.retain(|other| *other != wait));
    }
    Ok(())
}

fn deliver_rule_notices(
    request: &Request,
    locked: &Locked,
    outcome: &mut Outcome,
    reach: Reach,
    delivered: &mut Delivered,
) -> Result<()> {
    let abilities = request.host().abilities();
    let size_limit = abilities.max_context_bytes;
    for notice in std::mem::take(&mut outcome.notices) {
        // This host shows no warnings, so the agent must relay them. It does not read this
        // answer, so the warning waits in its inbox.
        if notice.audience == Audience::User
            && !abilities.shows_warnings
            && reach != Reach::AgentAndUser
        {
            locked.notify(
                request.agent.session(),
                &Notice::Warning { text: notice.text },
            )?;
            continue;
        }
        let (lines, reader) = match notice.audience {
            Audience::Agent if reach == Reach::UserOnly => continue,
            Audience::Agent => (&mut delivered.for_agent, &request.agent.id),
            Audience::User => (&mut delivered.for_user, request.agent.session()),
        };
        if let Some(topic) = &notice.topic
            && !locked.mark_once(reader, topic)?
        {
            continue;
        }

        let line = signed(&cut_to_fit(&notice.text, size_limit));
        let must_wait = reach == Reach::AgentLater && notice.audience == Audience::Agent;
        if !must_wait && size_of_lines(lines) + line.len() < size_limit {
            lines.push(line);
            delivered.kinds.push(notice.kind);
        } else if notice.audience == Audience::Agent {
            locked.notify(reader, &Notice::Text { text: notice.text })?;
        }
    }
    Ok(())
}

fn deliver_inbox(
    request: &Request,
    locked: &Locked,
    outcome: &mut Outcome,
    delivered: &mut Delivered,
) -> Result<()> {
    // Read again: a parallel hook of the same agent may have delivered it.
    let agent: Agent = locked
        .load(&request.agent.id)?
        .unwrap_or_else(|| request.agent.clone());

    // A notice that is not for the agent stays in the list as `None`, to keep its place.
    let mut notices = Vec::new();
    let mut cursors = Vec::new();
    for (notice, cursor) in locked.unread(&agent)? {
        cursors.push(cursor);
        match &notice {
            Notice::Warning { text } => {
                if locked.mark_once(agent.session(), text)? {
                    delivered
                        .for_user
                        .push(signed(&text::cut(text, MAX_WARNING_CHARS)));
                }
                notices.push(None);
            }
            Notice::Vanished { path } if has_come_back(request, locked, path)? => {
                notices.push(None);
            }
            _ => notices.push(Some(notice)),
        }
    }

    let size_limit = request.host().abilities().max_context_bytes;
    let room = size_limit.saturating_sub(size_of_lines(&delivered.for_agent));
    let renderer = Renderer {
        agent_name: &agent.name,
        size_limit,
    };
    let count = renderer.count_fitting(&notices, room);
    delivered
        .for_agent
        .extend(renderer.render(&notices[..count]));

    for notice in notices[..count].iter().flatten() {
        if matches!(notice, Notice::Vanished { .. }) {
            delivered.kinds.push(NoticeKind::Advice);
        }
        if let Some(entry) = notice.delivery(&agent.id) {
            locked.record(&entry)?;
        }
    }
    if let Some(&cursor) = cursors[..count].last() {
        outcome.update_agent(move |agent| agent.inbox_cursor = cursor);
    }
    Ok(())
}

/// Whether work that vanished from a file is no longer missing.
fn has_come_back(request: &Request, locked: &Locked, path: &str) -> Result<bool> {
    let record = locked.load::<FileRecord>(request.cx.checkout.file(path).key())?;
    Ok(record.is_some_and(|record| !record.has_lost(&request.agent.id)))
}

fn signed(text: &str) -> String {
    format!("{SIGNATURE}{text}")
}

/// Shortens a text so that it fits the limit even at four bytes for each character.
fn cut_to_fit(text: &str, size_limit: usize) -> String {
    text::cut(text, size_limit / 4 - 20)
}

fn size_of_lines(lines: &[String]) -> usize {
    lines.iter().map(|line| line.len() + 1).sum()
}

struct Renderer<'a> {
    agent_name: &'a str,
    size_limit: usize,
}

impl Renderer<'_> {
    /// Returns how many of the notices, from the first on, fit in `room` bytes.
    fn count_fitting(&self, notices: &[Option<Notice>], room: usize) -> usize {
        // Notices merge when rendered, so their sizes do not add up. This is a binary search.
        let counts: Vec<usize> = (1..=notices.len()).collect();
        counts.partition_point(|count| size_of_lines(&self.render(&notices[..*count])) <= room)
    }

    /// Words the notices. Those about stale files become one, and so do those about lost work.
    fn render(&self, notices: &[Option<Notice>]) -> Vec<String> {
        let mut lines = Vec::new();
        let mut stale_files = Vec::new();
        let mut vanished_files = Vec::new();
        for notice in notices.iter().flatten() {
            match notice {
                Notice::Text { text } => lines.push(cut_to_fit(text, self.size_limit)),
                Notice::Message { .. } => lines.extend(notice.quoted()),
                Notice::Stale { path, by, lines } => {
                    stale_files.push(format!("{path} (by {by}, lines {lines})"));
                }
                Notice::Vanished { path } if !vanished_files.contains(&path) => {
                    vanished_files.push(path);
                }
                Notice::Vanished { .. } | Notice::Warning { .. } => {}
            }
        }

        if !stale_files.is_empty() {
            lines.push(format!(
                "Changed since you read it: {}. Read again before you rely on it.",
                text::list(stale_files, 6)
            ));
        }
        if !vanished_files.is_empty() {
            lines.push(format!(
                "Uncommitted work of yours has vanished from {}. Unless that was meant, \
                 `maestro restore --last --agent {}` brings it back.",
                text::list(vanished_files, 6),
                self.agent_name
            ));
        }
        lines.iter().map(|line| signed(line)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RENDERER: Renderer = Renderer {
        agent_name: "a1",
        size_limit: 9000,
    };

    #[test]
    fn what_does_not_fit_is_left_for_later() {
        let notices = vec![
            Some(Notice::Text {
                text: "é".repeat(1000)
            });
            10
        ];
        assert_eq!(RENDERER.count_fitting(&notices, 9000), 4);
        assert_eq!(RENDERER.render(&notices[..4]).len(), 4);
    }

    #[test]
    fn many_stale_files_make_one_short_notice() {
        let stale = |number: u32| {
            Some(Notice::Stale {
                path: format!("f{number}"),
                by: "a2".into(),
                lines: "1".into(),
            })
        };
        let notices: Vec<Option<Notice>> = (0..500).map(stale).collect();

        let lines = RENDERER.render(&notices);

        assert_eq!(RENDERER.count_fitting(&notices, 9000), 500);
        assert_eq!(lines.len(), 1);
        assert!(
            lines[0].contains("f5 (by a2, lines 1) and 494 more"),
            "{lines:?}"
        );
    }
}
