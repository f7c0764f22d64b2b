//! Keeping a file's list of claims in step with its lines.

use maestro_core::{Agent, Author, Claim, Context, Line, Result, Stretch, Timestamp, Work};

use crate::weave::owner;

/// The index of the author's claim, which is added if there is none.
pub(crate) fn index_of(work: &mut Work, author: &Author, now: Timestamp) -> usize {
    work.claims
        .iter()
        .position(|claim| claim.author == *author)
        .unwrap_or_else(|| {
            work.claims.push(Claim {
                author: author.clone(),
                since: now,
                touched: now,
                released: false,
            });
            work.claims.len() - 1
        })
}

/// The claims, by index, that are not `me`'s or its kin's, each with its holder.
pub(crate) fn foreign(cx: &Context, claims: &[Claim], me: &Agent) -> Result<Vec<(usize, Agent)>> {
    let mut found = Vec::new();
    for (index, claim) in claims
        .iter()
        .enumerate()
        .filter(|(_, claim)| !claim.author.agents().contains(&me.id))
    {
        let holders = claim
            .author
            .agents()
            .iter()
            .filter_map(|id| cx.store.load::<Agent>(id).transpose());
        let holders = holders.collect::<Result<Vec<_>>>()?;
        if !holders.iter().any(|holder| holder.is_kin(me)) {
            found.extend(
                holders
                    .into_iter()
                    .min_by_key(Agent::has_finished)
                    .map(|holder| (index, holder)),
            );
        }
    }
    Ok(found)
}

/// How many lines the claim at `index` has added or removed.
pub(crate) fn size(work: &Work, index: usize) -> usize {
    work.stretches
        .iter()
        .filter(|stretch| owner(stretch.1) == Some(index))
        .map(|stretch| stretch.0)
        .sum()
}

/// Drops the claims that have nothing left, and merges those with the same author.
pub(crate) fn tidy(work: &mut Work) {
    let mut kept: Vec<Claim> = Vec::new();
    let mut places = Vec::new();
    for (index, claim) in work.claims.iter().enumerate() {
        let used = work.shape == Some(index)
            || work
                .stretches
                .iter()
                .any(|stretch| owner(stretch.1) == Some(index));
        places.push(used.then(|| merge(&mut kept, claim)));
    }
    let place = |index: usize| places.get(index).copied().flatten();
    let renumber = |line: Line| {
        let Some(by) = owner(line).and_then(place) else {
            return line;
        };
        let other = |other: usize| place(other).filter(|other| *other != by);
        match line {
            Line::Removed(_) => Line::Removed(by),
            Line::Inside(_, index) => {
                other(index).map_or(Line::Added(by), |other| Line::Inside(by, other))
            }
            Line::Over(_, index) => {
                other(index).map_or(Line::Added(by), |other| Line::Over(by, other))
            }
            Line::Added(_) | Line::Kept => Line::Added(by),
        }
    };
    work.stretches = work
        .stretches
        .iter()
        .map(|stretch| Stretch(stretch.0, renumber(stretch.1)))
        .collect();
    work.shape = work.shape.and_then(place);
    work.claims = kept;
}

fn merge(kept: &mut Vec<Claim>, claim: &Claim) -> usize {
    let Some(index) = kept.iter().position(|other| other.author == claim.author) else {
        kept.push(claim.clone());
        return kept.len() - 1;
    };
    let other = &mut kept[index];
    (other.since, other.touched) = (
        other.since.min(claim.since),
        other.touched.max(claim.touched),
    );
    other.released &= claim.released;
    index
}

/// Whether every index in the work names a claim.
pub(crate) fn is_sound(work: &Work) -> bool {
    work.stretches
        .iter()
        .filter_map(|stretch| owner(stretch.1))
        .chain(work.shape)
        .all(|index| index < work.claims.len())
}
