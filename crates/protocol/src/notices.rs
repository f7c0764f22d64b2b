//! Delivering what waits for an agent: once, and within the hosts' size cap.

use anyhow::Result;
use maestro_core::{FileRecord, Notice, text};

use crate::Invocation;

/// Under Claude Code's 10,000 characters and Codex's 10 kB. What does not fit waits for the next event.
const CAP: usize = 9000;

/// Tells the agent of the files that it was denied and that have become free.
fn check_waits(invocation: &mut Invocation) -> Result<()> {
    for wait in invocation.agent.waits.clone() {
        if maestro_work::freed(invocation.cx, &invocation.agent, &wait)? {
            let name = wait
                .file
                .strip_prefix(&invocation.agent.checkout)
                .unwrap_or(&wait.file)
                .to_string_lossy();
            let holder = invocation.cx.store.name_of(&wait.holder);
            let text = format!(
                "{} is free now: {holder} no longer holds it. Read it again before you edit it.",
                text::plain(&name)
            );
            // Keyed, because parallel hooks of one agent can each find the same wait over.
            invocation.tell_once(
                format!("free {} {}", wait.file.display(), wait.since.0),
                text,
            );
            invocation.update(move |agent| agent.waits.retain(|other| *other != wait));
        }
    }
    Ok(())
}

/// Saves the agent, and returns the texts for it and for its user.
/// Unless `reaches_agent`, its inbox is left for a later event.
pub(crate) fn deliver(
    invocation: &mut Invocation,
    reaches_agent: bool,
) -> Result<(String, String)> {
    let store = &invocation.cx.store;
    let with_inbox = reaches_agent && invocation.is_first();
    if with_inbox {
        check_waits(invocation)?;
    }
    let has_mail = with_inbox && !store.unread(&invocation.agent)?.is_empty();
    if !has_mail && invocation.remarks.is_empty() && invocation.updates.is_empty() {
        return Ok(Default::default());
    }
    let locked = store.lock()?;
    let (mut for_agent, mut for_user) = (String::new(), String::new());
    for remark in std::mem::take(&mut invocation.remarks) {
        let (said, audience) = match remark.for_user {
            true => (&mut for_user, invocation.agent.session()),
            false => (&mut for_agent, &invocation.agent.id),
        };
        let text = format!("Maestro: {}\n", text::cut(&remark.text, CAP / 4 - 20));
        let fits = said.len() + text.len() <= CAP;
        if !remark.for_user && !reaches_agent
            || !remark
                .topic
                .map_or(Ok(true), |topic| locked.first_telling(audience, &topic))?
        {
            continue;
        }
        if fits {
            said.push_str(&text);
        } else if !remark.for_user {
            locked.notify(audience, &Notice::Text { text: remark.text })?;
        }
    }
    if has_mail {
        // Read again: a parallel hook of the same agent may have delivered it.
        let agent = locked
            .load(&invocation.agent.id)?
            .unwrap_or_else(|| invocation.agent.clone());
        let (mut notices, cursors): (Vec<Notice>, Vec<u64>) =
            locked.unread(&agent)?.into_iter().unzip();
        for notice in &mut notices {
            if let Notice::Warning { text } = notice
                && locked.first_telling(agent.session(), text)?
            {
                for_user.push_str(&format!("Maestro: {}\n", text::cut(text, 1000)));
            }
            // Work that has come back meanwhile is no news.
            if let Notice::Vanished { path } = notice
                && locked
                    .load::<FileRecord>(invocation.cx.checkout.file(path).key().as_str())?
                    .is_some_and(|record| !record.has_lost(&agent.id))
            {
                *notice = Notice::Text {
                    text: String::new(),
                };
            }
        }
        let (text, told) = render(&notices, &agent.name, CAP - for_agent.len());
        for_agent.push_str(&text);
        notices[..told]
            .iter()
            .filter_map(|notice| notice.delivery(&agent.id))
            .try_for_each(|entry| locked.record(&entry))?;
        if let Some(&cursor) = cursors[..told].last() {
            invocation.update(move |agent| agent.inbox_cursor = cursor);
        }
    }
    invocation.save(&locked)?;
    Ok((
        for_agent.trim_end().to_owned(),
        for_user.trim_end().to_owned(),
    ))
}

/// The text for as many of the notices as fit in `room` bytes, and their number.
fn render(notices: &[Notice], me: &str, room: usize) -> (String, usize) {
    let fits =
        |count: usize| Some(render_all(&notices[..count], me)).filter(|text| text.len() <= room);
    let counts: Vec<usize> = (1..=notices.len()).collect();
    let count = counts.partition_point(|count| fits(*count).is_some());
    (fits(count).unwrap_or_default(), count)
}

fn render_all(notices: &[Notice], me: &str) -> String {
    let (mut lines, mut stale, mut vanished) = (Vec::new(), Vec::new(), Vec::new());
    for notice in notices {
        match notice {
            Notice::Warning { .. } => {}
            Notice::Text { text } if text.is_empty() => {}
            Notice::Text { text } => lines.push(text::cut(text, CAP / 4 - 20)),
            Notice::Message { .. } => lines.extend(notice.quoted()),
            Notice::Stale { path, by, lines } => {
                stale.push(format!("{path} (by {by}, lines {lines})"))
            }
            Notice::Vanished { path } if vanished.contains(&path) => {}
            Notice::Vanished { path } => vanished.push(path),
        }
    }
    if !stale.is_empty() {
        lines.push(format!(
            "Changed since you read it: {}. Read again before you rely on it.",
            text::list(stale, 6)
        ));
    }
    if !vanished.is_empty() {
        let files = text::list(vanished, 6);
        lines.push(format!("Uncommitted work of yours has vanished from {files}. Unless that was meant, `maestro restore --agent {me}` brings it back."));
    }
    lines
        .iter()
        .map(|line| format!("Maestro: {line}\n"))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_does_not_fit_is_left_for_later() {
        let notices = vec![
            Notice::Text {
                text: "é".repeat(1000)
            };
            10
        ];
        let (text, told) = render(&notices, "a1", CAP);
        assert_eq!((text.lines().count(), told), (4, 4));
    }

    #[test]
    fn many_stale_files_make_one_short_notice() {
        let stale = |number: u32| Notice::Stale {
            path: format!("f{number}"),
            by: "a2".into(),
            lines: "1".into(),
        };
        let (text, told) = render(&(0..500).map(stale).collect::<Vec<_>>(), "a1", CAP);
        assert_eq!((text.lines().count(), told), (1, 500));
        assert!(text.contains("f5 (by a2, lines 1) and 494 more"), "{text}");
    }
}
