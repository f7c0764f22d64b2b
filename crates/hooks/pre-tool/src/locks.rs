//! `file_lock_check`: other agents' locks and claims.

use anyhow::Result;
use maestro_core::{Agent, Timestamp, Wait, text};
use maestro_protocol::{Invocation, Verdict};
use maestro_work::{Change, Obstacle, Passage, Stance};

use crate::PreTool;
use crate::writes::Write;

const WAITS_KEPT: usize = 8;
const LINES_SHOWN: usize = 12;

pub(crate) fn check(call: &mut PreTool, invocation: &mut Invocation) -> Result<Verdict> {
    let mut reasons = Vec::new();
    for write in call.writes.iter_mut().filter(|write| !write.allowed) {
        reasons.extend(check_file(write, invocation)?);
    }
    if reasons.is_empty() {
        return Ok(Verdict::Pass);
    }
    // What was to be said of a call that passes is not true of this one.
    invocation.take_back_notices();
    let more = reasons.len().saturating_sub(3);
    reasons.truncate(3);
    reasons.extend(
        (more > 0).then(|| format!("The same goes for {}.", text::count(more, "more file"))),
    );
    Ok(Verdict::Deny(reasons.join("\n")))
}

/// The reason to deny the write, if there is one.
fn check_file(write: &mut Write, invocation: &mut Invocation) -> Result<Option<String>> {
    let (file, change) = (write.file.absolute(), write.change.clone());
    let name = text::plain(&write.file.name_from(&invocation.agent.checkout));
    let opened = write.open(invocation.cx)?;
    let now = Timestamp::now();
    let wait_for = |holder: &Agent| Wait {
        file: file.clone(),
        holder: holder.id.clone(),
        since: now,
        wholesale: change.is_wholesale(),
    };
    let obstacles = match opened.tracked.passage(
        &invocation.agent,
        &change,
        opened.result.as_deref(),
    )? {
        Passage::Claimed(obstacles) => obstacles,
        Passage::Locked(holder, since) => {
            wait(invocation, wait_for(&holder));
            let (holder, since) = (holder.label(), since.ago(now));
            return Ok(Some(format!(
                "{name} is being written by {holder}, which locked it {since}.\n\
                 Read it again in a moment and retry, or work on something else: you will be told when it is free."
            )));
        }
    };
    if let Some(obstacle) = obstacles
        .first()
        .filter(|obstacle| obstacle.stance <= Stance::Unread)
    {
        if obstacle.stance == Stance::Protected {
            wait(invocation, wait_for(&obstacle.holder));
        }
        return Ok(Some(refusal(
            &name,
            obstacle,
            opened.result.is_some(),
            &change,
        )));
    }
    for obstacle in obstacles {
        let (holder, claim) = (&obstacle.holder, &obstacle.claim);
        let topic = format!(
            "{:?} {} {} {}",
            obstacle.stance == Stance::Shared,
            file.display(),
            holder.id,
            claim.since.0
        );
        if obstacle.stance == Stance::HandedOver
            && !obstacle.lines.is_empty()
            && !invocation.cx.store.was_told(&invocation.agent.id, &topic)?
        {
            let theirs = text::plain(&opened.tracked.file.name_from(&holder.checkout));
            let text = format!(
                "{} is changing lines of yours in {theirs}, which were not protected any more. Read it again before you go on.",
                invocation.agent.label()
            );
            opened.tracked.tell(holder.id.clone(), text);
        }
        invocation.tell_once(topic, notice(&name, &obstacle));
    }
    invocation.forget_wait(file);
    Ok(None)
}

fn wait(invocation: &mut Invocation, wait: Wait) {
    invocation.forget_wait(wait.file.clone());
    invocation.update(|agent| {
        agent.waits.push(wait);
        agent
            .waits
            .drain(..agent.waits.len().saturating_sub(WAITS_KEPT));
    });
}

fn refusal(name: &str, obstacle: &Obstacle, result_is_known: bool, change: &Change) -> String {
    let Obstacle {
        holder,
        claim,
        lines,
        ..
    } = obstacle;
    let now = Timestamp::now();
    let mut reason = format!(
        "{name} has uncommitted work by {}, held since {}",
        holder.label(),
        claim.since.ago(now)
    );
    reason.push_str(
        match (lines.is_empty(), result_is_known || change.is_wholesale()) {
            (true, _) => ", and is protected as a whole.",
            (false, true) => ", and this would change or drop these lines of it:",
            (false, false) => ", and what this does to these lines of it cannot be foreseen:",
        },
    );
    reason.extend(
        lines
            .iter()
            .take(LINES_SHOWN)
            .map(|line| format!("\n  {line}")),
    );
    if lines.len() > LINES_SHOWN {
        reason.push_str("\n  ...");
    }
    let ask = format!("ask with `maestro send {} \"...\"`", holder.name);
    let advice = match obstacle.stance {
        Stance::Unread if *change == Change::Remove => format!("Leave the file, or {ask}."),
        Stance::Unread => {
            "Read the file first, then use an edit that changes only what you mean to.".to_owned()
        }
        _ if lines.is_empty() => {
            format!("Work on something else, or {ask}. You will be told when it is free.")
        }
        _ => format!(
            "Read the file and use an edit that keeps clear of those lines, or {ask}. You will be told when they are free."
        ),
    };
    format!("{reason}\n{advice}")
}

fn notice(name: &str, obstacle: &Obstacle) -> String {
    let (holder, short) = (obstacle.holder.label(), &obstacle.holder.name);
    match obstacle.stance {
        Stance::Shared => format!(
            "{name} is shared: {holder} has uncommitted lines in it. `maestro commit -m ...` commits only yours."
        ),
        Stance::Unprotected if !obstacle.claim.released => {
            format!(
                "{name} has uncommitted work left by {holder}, which has gone. `maestro diff --agent {short}` shows it."
            )
        }
        _ => format!(
            "{name} has uncommitted work by {holder} that is no longer protected. `maestro diff --agent {short}` shows it."
        ),
    }
}
