//! `file_lock_check`: other agents' locks and claims.

use anyhow::Result;
use maestro_core::{Agent, Timestamp, Wait, text};
use maestro_guard::PlannedWrite;
use maestro_hosts::{Change, Decision};
use maestro_protocol::chain::{Outcome, Request};
use maestro_work::{ClaimStatus, ForeignClaim, Protection, TrackedFile};

use crate::state::PreTool;
use crate::writes::{OpenFile, Write};

const WAITS_KEPT: usize = 8;
const MAX_REASONS_SHOWN: usize = 3;
const MAX_LINES_SHOWN: usize = 12;

pub(crate) fn check(state: &mut PreTool, request: &Request) -> Result<Outcome> {
    let mut outcome = Outcome::pass();
    let mut reasons = Vec::new();
    for write in state
        .writes
        .iter_mut()
        .filter(|write| !write.planned.is_allowed)
    {
        match check_file(request, write, &mut outcome) {
            Ok(reason) => reasons.extend(reason),
            // One file that cannot be checked must not let the call overwrite the others.
            Err(error) => outcome.add_fault("file_lock_check", error),
        }
    }
    if reasons.is_empty() {
        return Ok(outcome);
    }

    if reasons.len() > MAX_REASONS_SHOWN {
        let hidden = reasons.split_off(MAX_REASONS_SHOWN);
        reasons.push(format!(
            "The same goes for {}.",
            text::count(hidden.len(), "more file")
        ));
    }
    // What was to be said of a call that passes is not true of this one.
    outcome.withdraw_notices();
    outcome.decision = Decision::Deny(reasons.join("\n"));
    Ok(outcome)
}

/// Returns the reason to deny the write, if there is one.
fn check_file(
    request: &Request,
    write: &mut Write,
    outcome: &mut Outcome,
) -> Result<Option<String>> {
    let me = &request.agent;
    let (planned, file) = write.open(request)?;
    let name = text::plain(&planned.file.name_from(&me.checkout));

    let protection = maestro_work::check_change(
        &mut file.tracked,
        me,
        &planned.change,
        file.result.as_deref(),
    )?;
    let claims = match protection {
        Protection::Claimed(claims) => claims,
        Protection::Locked { holder, since } => {
            wait_for(&holder, me, planned, outcome);
            object_to(planned, &holder, outcome);
            return Ok(Some(format!(
                "{name} is being written by {}, which locked it {}.\n\
                 Read it again in a moment and retry, or work on something else: \
                 you will be told when it is free.",
                holder.label(),
                since.ago(Timestamp::now())
            )));
        }
    };

    if let Some(strictest) = claims.first()
        && matches!(
            strictest.status,
            ClaimStatus::Protected | ClaimStatus::Unread
        )
    {
        if strictest.status == ClaimStatus::Protected {
            wait_for(&strictest.holder, me, planned, outcome);
        }
        for foreign in &claims {
            if matches!(foreign.status, ClaimStatus::Protected | ClaimStatus::Unread) {
                object_to(planned, &foreign.holder, outcome);
            }
        }

        let finding = describe_clash(&name, strictest, &planned.change, file);
        return Ok(Some(format!(
            "{finding}\n{}",
            advise(strictest, &planned.change)
        )));
    }

    for claim in &claims {
        announce_claim(request, &mut file.tracked, &name, claim, outcome)?;
    }
    outcome.stop_waiting_for(me, &planned.file.absolute_as_text());
    Ok(None)
}

fn object_to(planned: &PlannedWrite, holder: &Agent, outcome: &mut Outcome) {
    let objection = maestro_guard::name_lines(&planned.file, holder.first_id());
    outcome.objections.get_or_insert_default().insert(objection);
}

/// Has `me` told when `holder` no longer stands in the way of this write.
fn wait_for(holder: &Agent, me: &Agent, planned: &PlannedWrite, outcome: &mut Outcome) {
    let wait = Wait {
        file: planned.file.absolute_as_text(),
        holder: holder.id.clone(),
        since: Timestamp::now(),
        wholesale: planned.change.replaces_file(),
    };
    outcome.stop_waiting_for(me, &wait.file);
    outcome.update_agent(|agent| {
        agent.waits.push(wait);
        let excess = agent.waits.len().saturating_sub(WAITS_KEPT);
        agent.waits.drain(..excess);
    });
}

/// Tells the agent once of a claim that does not stop it, and the holder if its lines change.
fn announce_claim(
    request: &Request,
    tracked: &mut TrackedFile,
    name: &str,
    foreign: &ForeignClaim,
    outcome: &mut Outcome,
) -> Result<()> {
    let ForeignClaim {
        holder,
        claim,
        status,
        lines,
    } = foreign;
    let is_shared = *status == ClaimStatus::Shared;
    let path = tracked.file.absolute();
    let topic = format!(
        "{is_shared} {} {} {}",
        path.display(),
        holder.id,
        claim.since.0
    );

    let takes_lines_over = *status == ClaimStatus::HandedOver && !lines.is_empty();
    if takes_lines_over && !request.cx.store.is_marked(&request.agent.id, &topic)? {
        let text = format!(
            "{} is changing lines of yours in {}, which were not protected any more. \
             Read it again before you go on.",
            request.agent.label(),
            text::plain(&tracked.file.name_from(&holder.checkout))
        );
        tracked.notify(holder.id.clone(), text);
    }

    let label = holder.label();
    let show = format!("`maestro diff --agent {}` shows it.", holder.name);
    let text = match status {
        ClaimStatus::Shared => format!(
            "{name} is shared: {label} has uncommitted lines in it. \
             `maestro commit -m ...` commits only yours."
        ),
        ClaimStatus::Unprotected if !claim.released => {
            format!("{name} has uncommitted work left by {label}, which has gone. {show}")
        }
        _ => format!("{name} has uncommitted work by {label} that is no longer protected. {show}"),
    };
    outcome.advise_once(topic, text);
    Ok(())
}

/// Says whose work the change runs into, and shows the lines.
fn describe_clash(name: &str, foreign: &ForeignClaim, change: &Change, file: &OpenFile) -> String {
    let holder = foreign.holder.label();
    let since = foreign.claim.since.ago(Timestamp::now());
    let clash = if foreign.lines.is_empty() {
        "is protected as a whole."
    } else if file.result.is_some() || change.replaces_file() {
        "this would change or drop these lines of it:"
    } else if change.widest_result(file.tracked.bytes()).is_some() {
        "your old text is not in the file as you gave it. The nearest text has these lines of it:"
    } else {
        "what this does to these lines of it cannot be foreseen:"
    };

    let mut text =
        format!("{name} has uncommitted work by {holder}, held since {since}, and {clash}");
    for line in foreign.lines.iter().take(MAX_LINES_SHOWN) {
        text += &format!("\n  {line}");
    }
    if foreign.lines.len() > MAX_LINES_SHOWN {
        text += "\n  ...";
    }
    text
}

fn advise(foreign: &ForeignClaim, change: &Change) -> String {
    let ask = format!("ask with `maestro send {} \"...\"`", foreign.holder.name);
    match foreign.status {
        ClaimStatus::Unread if *change == Change::Remove => format!("Leave the file, or {ask}."),
        ClaimStatus::Unread => {
            "Read the file first, then use an edit that changes only what you mean to.".to_owned()
        }
        _ if foreign.lines.is_empty() => {
            format!("Work on something else, or {ask}. You will be told when it is free.")
        }
        _ => format!(
            "Read the file and use an edit that keeps clear of those lines, or {ask}. \
             You will be told when they are free."
        ),
    }
}
