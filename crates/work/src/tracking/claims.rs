//! Keeps a file's list of claims in step with its lines.

use maestro_core::{Agent, Author, Claim, Context, Line, Result, Timestamp, Work};
use maestro_lines::Overlap;

/// Returns the index of the author's claim, which is added if there is none.
pub(crate) fn find_or_add(work: &mut Work, author: &Author, now: Timestamp) -> usize {
    if let Some(index) = work.claim_index(author) {
        return index;
    }
    work.claims.push(Claim {
        author: author.clone(),
        since: now,
        touched: now,
        released: false,
    });
    work.claims.len() - 1
}

/// Returns the index and the holder of each agent's claim that is not `me`'s, its parent's or its
/// subagents'.
pub(crate) fn of_others(cx: &Context, claims: &[Claim], me: &Agent) -> Result<Vec<(usize, Agent)>> {
    let mut found = Vec::new();
    for (index, claim) in claims.iter().enumerate() {
        if claim.author.includes(&me.id) {
            continue;
        }
        let holders: Vec<Agent> = cx.store.load_many(claim.author.agents())?;
        if holders
            .iter()
            .any(|holder| holder.is_self_parent_or_child(me))
        {
            continue;
        }

        // Of the agents behind an inferred claim, one that is still there speaks for it.
        if let Some(holder) = holders.into_iter().min_by_key(Agent::has_finished) {
            found.push((index, holder));
        }
    }
    Ok(found)
}

/// Counts the lines that the claim at `index` has added or removed.
pub(crate) fn line_count(work: &Work, index: usize) -> usize {
    let own_stretches = work
        .stretches
        .iter()
        .filter(|stretch| stretch.1.claim() == Some(index));
    own_stretches.map(|stretch| stretch.0).sum()
}

/// Counts the lines that no agent has added or removed.
pub(super) fn outside_line_count(work: &Work) -> usize {
    work.claim_index(&Author::Outside)
        .map_or(0, |index| line_count(work, index))
}

/// Whether some of the claim's changes are in the file as it made them.
pub(crate) fn shows_in_file(work: &Work, index: usize) -> bool {
    line_count(work, index) > 0 || work.shape == Some(index)
}

/// Whether every index in the work names a claim.
pub(crate) fn are_indexes_valid(work: &Work) -> bool {
    let of_lines = work
        .stretches
        .iter()
        .filter_map(|stretch| stretch.1.claim());
    of_lines
        .chain(work.overlaps.iter().flat_map(Overlap::claims))
        .chain(work.shape)
        .all(|index| index < work.claims.len())
}

/// Drops the claims that have nothing left, and merges those with the same author.
pub(crate) fn compact(work: &mut Work) {
    let mut kept = Vec::new();
    let mut new_indexes = Vec::new();
    for (index, claim) in work.claims.iter().enumerate() {
        let is_in_overlap = work
            .overlaps
            .iter()
            .flat_map(Overlap::claims)
            .any(|other| other == index);
        if is_in_overlap || shows_in_file(work, index) {
            new_indexes.push(Some(merge_into(&mut kept, claim)));
        } else {
            new_indexes.push(None);
        }
    }

    let new_index = |old: usize| new_indexes.get(old).copied().flatten();
    for stretch in &mut work.stretches {
        stretch.1 = renumber(stretch.1, new_index);
    }
    for overlap in &mut work.overlaps {
        overlap.renumber(|old| new_index(old).unwrap_or(old));
    }
    work.overlaps
        .retain(|overlap| overlap.claims().min() != overlap.claims().max());
    work.shape = work.shape.and_then(new_index);
    work.claims = kept;
}

/// Adds the claim, or merges it with its author's. Returns its index.
fn merge_into(claims: &mut Vec<Claim>, claim: &Claim) -> usize {
    let Some(index) = claims.iter().position(|other| other.author == claim.author) else {
        claims.push(claim.clone());
        return claims.len() - 1;
    };

    let merged = &mut claims[index];
    merged.since = merged.since.min(claim.since);
    merged.touched = merged.touched.max(claim.touched);
    merged.released &= claim.released;
    index
}

fn renumber(line: Line, new_index: impl Fn(usize) -> Option<usize>) -> Line {
    let Some(owner) = line.claim().and_then(&new_index) else {
        return line;
    };

    // A tie to another claim ends when that claim has gone, or has become this one.
    let tied_to = |old: usize| new_index(old).filter(|other| *other != owner);
    match line {
        Line::Removed(_) => Line::Removed(owner),
        Line::Inside(_, old) => {
            tied_to(old).map_or(Line::Added(owner), |other| Line::Inside(owner, other))
        }
        Line::Over(_, old) => {
            tied_to(old).map_or(Line::Added(owner), |other| Line::Over(owner, other))
        }
        Line::Added(_) | Line::Kept => Line::Added(owner),
    }
}
