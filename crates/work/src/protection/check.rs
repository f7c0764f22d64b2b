//! Gathers what stands between an agent and a change to one file.

use anyhow::Result;
use maestro_core::{
    Agent, Author, Call, CallKind, Claim, Context, Granularity, Reader, Readers, Settings, State,
    Timestamp, Wait, text,
};
use maestro_git::status;
use maestro_hosts::Change;
use maestro_lines::{Editor, NumberedLine, is_binary, split_lines};

use super::status::{ClaimStatus, Facts, decide};
use crate::tracking::claims;
use crate::tracking::disk::sync_with_disk;
use crate::tracking::file::TrackedFile;
use crate::tracking::head::sync_with_head;
use crate::tracking::locks::{lock_against, may_be_running};
use crate::tracking::texts::{Texts, text_of_line};

const MAX_LINES_SHOWN: usize = 200;

/// Another agent's claim on the file.
#[derive(Clone, Debug)]
pub struct ForeignClaim {
    pub holder: Agent,
    pub claim: Claim,
    pub status: ClaimStatus,
    /// The holder's lines that the change touches, ready to show.
    pub lines: Vec<String>,
}

/// What other agents have in a file.
#[derive(Debug)]
pub enum Protection {
    /// Another agent's call is writing the file.
    Locked {
        holder: Box<Agent>,
        since: Timestamp,
    },
    /// The others' claims, the most restrictive first. There may be none.
    Claimed(Vec<ForeignClaim>),
}

/// Finds what stands between `me` and this change, which leaves `result` if that is known.
///
/// This syncs `tracked`. Git is asked only if somebody else has work here, or work has disappeared.
pub fn check_change(
    tracked: &mut TrackedFile,
    me: &Agent,
    change: &Change,
    result: Option<&[u8]>,
) -> Result<Protection> {
    let cx = tracked.cx;
    if let Some(lock) = lock_against(tracked, me)? {
        return Ok(Protection::Locked {
            holder: Box::new(lock.holder),
            since: lock.since,
        });
    }

    sync_with_disk(tracked)?;
    let is_alone = claims::of_others(cx, &tracked.record.work.claims, me)?.is_empty();
    if is_alone && !tracked.record.has_unconfirmed_loss() {
        return Ok(Protection::Claimed(Vec::new()));
    }

    sync_with_head(tracked)?;
    let Some(texts) = tracked.load_texts_or_reset()? else {
        return Ok(Protection::Claimed(Vec::new()));
    };

    let settings = &cx.config.settings;
    let widest_result = match result {
        Some(_) => None,
        None => change.widest_result(tracked.bytes()),
    };
    let result = result.or(widest_result.as_deref());
    let touched_lines = touched_lines(tracked, &texts, me, change, result);
    let is_result_unknown = result.is_none() && !is_checked_afterwards(change);
    let touches_every_claim = settings.granularity == Granularity::File
        || is_binary(tracked.bytes())
        || is_result_unknown;
    let readers: Readers = cx.store.load(tracked.file.key())?.unwrap_or_default();
    let my_read = readers.readers.iter().find(|reader| reader.agent == me.id);

    let mut foreign_claims = Vec::new();
    for (index, holder) in claims::of_others(cx, &tracked.record.work.claims, me)? {
        let claim = tracked.record.work.claims[index].clone();
        let mut their_lines = touched_lines.clone();
        their_lines.retain(|line| line.kind.claim() == Some(index));
        their_lines.sort_by_cached_key(|line| (usize::from(line.kind.is_removed()), line.now));

        // Having read a file is no reason to remove it.
        let is_unread =
            |line: &NumberedLine| *change == Change::Remove || !has_read(my_read, &claim, line);
        let status = decide(Facts {
            holder_state: effective_state(&holder),
            is_released: claim.released,
            is_inferred: claim.author.is_inferred(),
            is_recent: is_being_worked_on(&claim, &holder, settings),
            touches_claim: touches_every_claim || !their_lines.is_empty(),
            replaces_file: change.replaces_file(),
            drops_unread_lines: their_lines.iter().any(is_unread),
        });
        let lines = describe_lines(&texts, &their_lines);
        foreign_claims.push(ForeignClaim {
            holder,
            claim,
            status,
            lines,
        });
    }

    foreign_claims.sort_by_cached_key(|foreign| foreign.status as usize);
    Ok(Protection::Claimed(foreign_claims))
}

/// Whether the change keeps others' lines, or will have them put back.
fn is_checked_afterwards(change: &Change) -> bool {
    matches!(change, Change::Append | Change::Scripted | Change::Reset)
}

/// Returns the authors whose lines are to be put back after a change that cannot be foreseen.
pub fn authors_to_spare(
    tracked: &mut TrackedFile,
    me: &Agent,
    change: &Change,
) -> Result<Vec<Author>> {
    let mut authors = Vec::new();
    match change {
        Change::Loose(_) if change.result(tracked.bytes()).is_some() => {}
        Change::Scripted | Change::Loose(_) => {
            if let Protection::Claimed(claims) =
                check_change(tracked, me, &Change::Overwrite, None)?
            {
                for foreign in claims {
                    if foreign.status == ClaimStatus::Protected {
                        authors.push(foreign.claim.author);
                    }
                }
            }
        }
        Change::Reset => {
            let claims = &tracked.record.work.claims;
            for (index, _) in claims::of_others(tracked.cx, claims, me)? {
                authors.push(claims[index].author.clone());
            }
            // In a file that the merge has changed, git's own lines are no agent's either.
            if !status::is_staged(&tracked.file)? {
                authors.push(Author::Outside);
            }
        }
        _ => {}
    }
    Ok(authors)
}

/// Returns the lines that the change drops or rewrites. If its result is unknown, that is all.
fn touched_lines(
    tracked: &TrackedFile,
    texts: &Texts,
    me: &Agent,
    change: &Change,
    result: Option<&[u8]>,
) -> Vec<NumberedLine> {
    if is_checked_afterwards(change) {
        return Vec::new();
    }
    let Some(result) = result else {
        return texts.weave.numbered().collect();
    };

    let claims = &tracked.record.work.claims;
    let my_claim = claims
        .iter()
        .position(|claim| claim.author.only_agent() == Some(&me.id));
    let editor = my_claim.unwrap_or(claims.len());
    let edited = texts.weave.edit(
        &texts.base_lines(),
        &split_lines(tracked.bytes()),
        &split_lines(result),
        Editor::announced(editor),
    );
    edited.dropped
}

/// Whether the claim is new, or a command that its holder started while it was new still runs.
fn is_being_worked_on(claim: &Claim, holder: &Agent, settings: &Settings) -> bool {
    let timeout = settings.lock_timeout();
    let keeps_it_new = |call: &Call| {
        call.kind == CallKind::Shell
            && call.started <= claim.touched.plus(timeout)
            && may_be_running(holder, call)
    };
    claim.touched.is_recent(timeout) || holder.calls.iter().any(keeps_it_new)
}

/// Whether a read covered the line, and came after the claim's last change.
fn has_read(read: Option<&Reader>, claim: &Claim, line: &NumberedLine) -> bool {
    let Some(read) = read else { return false };
    let covers_line = match read.lines {
        Some((first, last)) => (first..=last).contains(&(line.now + 1)),
        None => true,
    };
    covers_line && read.time >= claim.touched
}

/// Returns the holder's state, in which one that waits for its user counts as idle.
fn effective_state(holder: &Agent) -> State {
    match holder.true_state() {
        State::Working if holder.needs_user.is_some() => State::Idle,
        state => state,
    }
}

fn describe_lines(texts: &Texts, lines: &[NumberedLine]) -> Vec<String> {
    let base = texts.base_lines();
    let now = texts.now_lines();

    let mut described = Vec::new();
    for line in lines.iter().take(MAX_LINES_SHOWN) {
        let label = if line.kind.is_removed() {
            "removed".to_owned()
        } else {
            (line.now + 1).to_string()
        };
        let bytes = text_of_line(line, &base, &now);
        let excerpt = if is_binary(bytes) {
            "(binary)".to_owned()
        } else {
            text::excerpt(&String::from_utf8_lossy(bytes), 120)
        };
        described.push(format!("{label}: {excerpt}"));
    }
    described
}

/// Syncs the file that `me` was denied, and returns whether `me` could change it now.
pub fn sync_and_check_wait(cx: &Context, me: &Agent, wait: &Wait) -> Result<bool> {
    let Some(file) = cx.checkout.locate(&wait.file) else {
        return Ok(true);
    };
    let change = if wait.wholesale {
        Change::Overwrite
    } else {
        Change::InPlace
    };

    match TrackedFile::update(cx, &file, |tracked| {
        check_change(tracked, me, &change, None)
    })? {
        Protection::Locked { .. } => Ok(false),
        Protection::Claimed(claims) => Ok(claims
            .iter()
            .all(|claim| claim.status != ClaimStatus::Protected)),
    }
}
