//! The other authors whose lines `maestro commit --with` takes along.

use anyhow::{Result, ensure};
use maestro_core::{Agent, Author, CommitId, Context, Notice, RepoFile, State, text};

use super::parts::Part;
use super::selection::Selection;
use crate::tracking::claims;
use crate::tracking::file::TrackedFile;
use crate::view::own_branch;

/// A working agent's lines may be half of a change.
pub(super) fn ensure_not_working(companions: &[Agent]) -> Result<()> {
    for other in companions {
        ensure!(
            other.true_state() != State::Working,
            "{} is working, so nothing was committed; wait until it has stopped, or ask with \
             `maestro send {} \"...\"`",
            other.label(),
            other.name
        );
    }
    Ok(())
}

/// Lines that are on a companion's own branch belong to that one.
pub(super) fn leave_out_branch_lines(
    cx: &Context,
    me: &Agent,
    companions: &[Agent],
    selection: &mut Selection,
) -> Result<()> {
    for other in companions {
        for change in own_branch::load(cx, other)?.committed {
            let is_changed = |part: &Part| part.file.path == change.path;
            let Some(index) = selection.parts.iter().position(is_changed) else {
                continue;
            };

            let part = selection.parts.remove(index);
            ensure!(
                !part.authors().iter().any(|author| me.may_be(author)),
                "{}'s lines in {} are committed to {}, so nothing was committed; to build on \
                 those, wait for that branch to be merged, or name other files",
                other.name,
                text::plain(&change.path),
                text::plain(&change.branch)
            );
            selection.left_out.on_companions_branch.push(change.path);
        }
    }
    Ok(())
}

pub(super) fn tell_companions(
    cx: &Context,
    me: &Agent,
    companions: &[Agent],
    commit: &CommitId,
) -> Result<()> {
    let who = if me.known_id().is_some() {
        me.label()
    } else {
        "Your user".to_owned()
    };
    for id in companions.iter().filter_map(Agent::known_id) {
        let text = format!(
            "{who} has committed lines of yours with its own, as {}. `maestro diff` shows what \
             is left.",
            text::plain(commit.short())
        );
        cx.store.notify(id, &Notice::Text { text })?;
    }
    Ok(())
}

/// Makes the claims that are now on an agent's branch that agent's, whoever's they were.
///
/// Otherwise its next commit would lack them, and so take them off the branch again.
pub(super) fn take_over_claims(
    cx: &Context,
    me: &Agent,
    file: &RepoFile,
    authors: &[Author],
) -> Result<()> {
    TrackedFile::update(cx, file, |tracked| {
        let work = &mut tracked.record.work;
        for claim in work
            .claims
            .iter_mut()
            .filter(|claim| authors.contains(&claim.author))
        {
            claim.author = me.as_author();
        }
        claims::compact(work);
        Ok(())
    })
}
