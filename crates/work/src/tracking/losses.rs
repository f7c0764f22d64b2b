//! Work that disappeared without being committed.
//!
//! A loss is noted when a change drops lines, and confirmed later, once git has been asked whether
//! it has a copy.

use anyhow::Result;
use maestro_core::{
    Agent, AgentId, Author, Blob, Claim, Context, Entry, EntryKind, LostWork, Mark, Notice,
    RepoFile, StashOwner, Timestamp, Work, text,
};
use maestro_git::{refs, stash, trees};

use super::attribution::time_of_change;
use super::claims;
use super::committed::version_of_entry;
use super::file::TrackedFile;
use super::texts::Texts;

/// How many losses of one file are kept ready for `maestro restore`. Older ones stay in its
/// history.
const LOSSES_KEPT: usize = 8;

/// What one change to a file did to one claim.
#[derive(Clone, Copy, Debug)]
struct ClaimChange {
    /// A tool call announced the change.
    is_announced: bool,
    /// It replaced the whole file, with a content that could not be foreseen.
    is_blind: bool,
    /// It replaced the whole file.
    replaces_file: bool,
    /// The claim's author made it.
    is_own: bool,
    /// The claim lost some of its lines.
    is_damaged: bool,
    /// The claim lost all of them.
    is_gone: bool,
    /// The file is gone, or has no uncommitted work left.
    is_wiped: bool,
}

impl ClaimChange {
    fn is_loss(self) -> bool {
        if !self.is_damaged {
            return false;
        }
        if self.is_announced {
            // An announced edit is meant. It loses only another's work, and only unread or whole.
            let takes_all = self.is_gone && (self.is_wiped || self.replaces_file);
            return !self.is_own && (takes_all || self.is_blind);
        }
        // Authors rewrite their own lines all the time, so those are lost only if all is.
        !self.is_own || self.is_wiped
    }
}

/// Remembers the work that a change by `editor` took from its authors, if any.
///
/// `damaged_claims` indexes the claims of `before` that lost lines.
pub(super) fn note_loss(
    tracked: &mut TrackedFile,
    before: Work,
    damaged_claims: &[usize],
    editor: &Author,
) {
    // Whether a change to a file that is too large to read has dropped any line is not known.
    let is_unread = |blob: &Option<Blob>| blob.as_ref().is_some_and(|blob| blob.skipped);
    if is_unread(&before.now) && is_unread(&tracked.record.work.now) {
        return;
    }

    let time = time_of_change(tracked).unwrap_or_else(Timestamp::now);
    let record = &mut tracked.record;
    let after = &record.work;
    let is_wiped = after.now.is_none() || after.claims.is_empty();

    let lock = record.lock.as_ref();
    let is_unchecked = lock.is_some_and(|lock| lock.is_unchecked);
    let replaces_file = lock.is_some_and(|lock| lock.replaces_file);
    let is_blind = replaces_file && lock.is_some_and(|lock| lock.expects.is_none());

    let mut authors = Vec::new();
    for (index, claim) in before.claims.iter().enumerate() {
        let is_own = claim.author.agents() == editor.agents();
        let is_gone = after
            .claim_index(&claim.author)
            .is_none_or(|index| !claims::shows_in_file(after, index));
        let is_damaged =
            damaged_claims.contains(&index) || (is_gone && before.shape == Some(index));

        let change = ClaimChange {
            is_announced: editor.is_announced() && !is_unchecked,
            is_blind,
            replaces_file,
            is_own,
            is_damaged,
            is_gone,
            is_wiped,
        };
        if change.is_loss() {
            authors.push(claim.author.clone());
        }
    }
    if before.is_only_copy && after.now.is_none() {
        record.work.is_only_copy = false;
        if before.claims.is_empty() || (before.base.is_some() && authors.is_empty()) {
            authors.push(Author::Outside);
        }
    }
    if authors.is_empty() {
        return;
    }

    record.lost.push(LostWork {
        work: before,
        authors,
        by: editor.clone(),
        time,
        confirmed: false,
    });
    let excess = record.lost.len().saturating_sub(LOSSES_KEPT);
    record.lost.drain(..excess);
}

/// Forgets the losses that git has a copy of, and tells the authors of the others.
pub(super) fn confirm_losses(tracked: &mut TrackedFile) -> Result<()> {
    for mut lost in std::mem::take(&mut tracked.record.lost) {
        if !lost.confirmed {
            drop_committed_authors(tracked.cx, &tracked.file, &mut lost)?;
            lost.confirmed = true;
            announce(tracked, &lost)?;
        }
        if !lost.authors.is_empty() {
            tracked.record.lost.push(lost);
        }
    }
    Ok(())
}

/// Work that was committed and then left behind, by a switch of branch for example, is not lost.
fn drop_committed_authors(cx: &Context, file: &RepoFile, lost: &mut LostWork) -> Result<()> {
    if !file.checkout.is_repository() || lost.work.ignored {
        return Ok(());
    }
    let Some(texts) = Texts::load(cx, &lost.work, None)? else {
        return Ok(());
    };

    let first_edit = lost
        .work
        .claims
        .iter()
        .map(|claim| claim.since)
        .min()
        .unwrap_or_default();
    let visited = refs::visited_since(&file.checkout, first_edit)?;
    let head = refs::head(&file.checkout)?;

    let mut compared_entries = Vec::new();
    for commit in visited.into_iter().map(Some).chain([head]) {
        if lost.authors.is_empty() {
            break;
        }
        let entry = trees::entry(file, commit.as_ref())?;
        if compared_entries.contains(&entry) {
            continue;
        }

        let committed = version_of_entry(cx, file, entry.as_ref(), texts.now.as_ref())?;
        let uncommitted = texts.rebase(&lost.work, committed.as_ref());
        lost.authors
            .retain(|author| uncommitted.claim_index(author).is_some());
        compared_entries.push(entry);
    }
    Ok(())
}

fn announce(tracked: &mut TrackedFile, lost: &LostWork) -> Result<()> {
    let path = &tracked.file.path;
    for author in &lost.authors {
        for agent in author.agents() {
            let mut entry = Entry::new(EntryKind::Vanish, Some(agent)).file(&tracked.file);
            entry.replaced = lost.work.now.clone();
            tracked.pending.entries.push(entry);

            // What its own script did to its edits, an agent may not know.
            let is_aware = lost.by.only_agent() == Some(agent)
                && (lost.by.is_announced()
                    || !author.is_announced()
                    || has_stashed(tracked, agent)?);
            if !is_aware {
                let notice = Notice::Vanished { path: path.clone() };
                tracked.pending.notices.push((agent.clone(), notice));
            }
        }
    }

    let is_persons = |claim: &Claim| claim.author == Author::Outside && !claim.released;
    if lost.authors.contains(&Author::Outside)
        && lost.work.claims.iter().any(is_persons)
        && let Some(agent) = lost.by.agents().first()
        && !has_stashed(tracked, agent)?
    {
        let text = format!(
            "Changes of yours in {} went during a call of {}. `maestro restore {}` brings them \
             back.",
            text::plain(path),
            tracked.cx.store.name_of(agent),
            text::plain(&text::quote(path))
        );
        tracked
            .pending
            .notices
            .push((agent.clone(), Notice::Warning { text }));
    }
    Ok(())
}

/// Whether the agent is stashing, or has made the newest entry of the stash.
fn has_stashed(tracked: &TrackedFile, id: &AgentId) -> Result<bool> {
    let store = &tracked.cx.store;
    let calls = store.load::<Agent>(id)?.unwrap_or_default().calls;
    let mut marks = calls.iter().flat_map(|call| &call.marks);
    if marks.any(|mark| matches!(mark, Mark::Stashes(_))) {
        return Ok(true);
    }
    if !tracked.file.checkout.is_repository() {
        return Ok(false);
    }

    let Some(newest) = stash::list(&tracked.file.checkout)?.into_iter().next() else {
        return Ok(false);
    };
    let is_own = store
        .load::<StashOwner>(&newest)?
        .is_some_and(|owner| owner.agent == *id);
    Ok(is_own && stash::has_file(&tracked.file, &newest)?)
}

#[cfg(test)]
mod tests {
    use super::ClaimChange;

    /// An unannounced change takes some of another author's lines.
    const DAMAGE: ClaimChange = ClaimChange {
        is_announced: false,
        is_blind: false,
        replaces_file: false,
        is_own: false,
        is_damaged: true,
        is_gone: false,
        is_wiped: false,
    };
    /// An unannounced change takes all of the file's work.
    const WIPE: ClaimChange = ClaimChange {
        is_gone: true,
        is_wiped: true,
        ..DAMAGE
    };

    fn own(change: ClaimChange) -> ClaimChange {
        ClaimChange {
            is_own: true,
            ..change
        }
    }

    fn announced(change: ClaimChange) -> ClaimChange {
        ClaimChange {
            is_announced: true,
            ..change
        }
    }

    #[test]
    fn anothers_unannounced_change_loses_whatever_it_takes() {
        assert!(DAMAGE.is_loss());
        assert!(WIPE.is_loss());
    }

    #[test]
    fn an_authors_own_unannounced_change_is_a_loss_only_if_it_takes_all() {
        assert!(!own(DAMAGE).is_loss());
        assert!(own(WIPE).is_loss());
    }

    #[test]
    fn an_announced_change_is_a_loss_only_if_it_takes_all_of_anothers() {
        assert!(announced(WIPE).is_loss());
        assert!(!announced(DAMAGE).is_loss());
        assert!(!announced(own(WIPE)).is_loss());
    }
}
