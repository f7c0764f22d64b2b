//! Taking one author's part out of a file's work, as pure functions. `mine` picks claims by index.

use maestro_core::{Line, Work};

use crate::diff::{lines, survivors};
use crate::merge::{Apart, Clash, join, merge};
use crate::tracking::content::{Content, bytes};
use crate::tracking::tracked::Texts;
use crate::weave::{Placed, adder, owner, remover};

pub(crate) type Mine<'a> = &'a dyn Fn(usize) -> bool;

impl Texts {
    /// The text in which exactly the changes that `applies` picks have been made.
    fn select(&self, applies: impl Fn(&Placed) -> bool) -> Vec<u8> {
        let (base, now) = (
            lines(bytes(self.base.as_ref())),
            lines(bytes(self.now.as_ref())),
        );
        join(self.weave.placed().filter_map(|placed| match placed.line {
            Line::Kept => Some(base[placed.base]),
            Line::Removed(_) => (!applies(&placed)).then(|| base[placed.base]),
            _ => applies(&placed).then(|| now[placed.now]),
        }))
    }

    /// The committed file with only these claims' changes; `None` if there would be no such file.
    pub(crate) fn share(&self, work: &Work, mine: Mine) -> Option<Content> {
        let shape = if work.shape.is_some_and(mine) {
            self.now.as_ref()
        } else {
            self.base.as_ref().or(self.now.as_ref())
        }?;
        let text = self.select(|placed| owner(placed.line).is_some_and(mine));
        let whole = [&self.now, &self.base]
            .into_iter()
            .flatten()
            .find(|whole| whole.blob.skipped && whole.bytes == text);
        Some(
            whole
                .cloned()
                .unwrap_or_else(|| Content::new(text, shape.blob.mode)),
        )
    }

    /// `onto` with these claims' changes, of which it may have some already, as it may of others'.
    pub(crate) fn graft(&self, mine: Mine, onto: &[u8]) -> Result<Vec<u8>, Clash> {
        let kept = |text: &Option<Content>| survivors(&lines(bytes(text.as_ref())), &lines(onto));
        let (of_base, of_now) = (kept(&self.base), kept(&self.now));
        let is_made = |placed: &Placed| match remover(placed.line) {
            Some(_) => of_base[placed.base].is_none(),
            None => of_now[placed.now].is_some(),
        };
        let is_mine = |placed: &Placed| owner(placed.line).is_some_and(mine);
        // A line that the claim replaced and that somebody has replaced otherwise since is a conflict.
        let placed: Vec<Placed> = self.weave.placed().collect();
        let passages = placed.chunk_by(|a, b| owner(a.line) == owner(b.line));
        let undone = passages.filter(|passage| {
            let mut added = passage
                .iter()
                .filter(|placed| adder(placed.line).is_some())
                .peekable();
            is_mine(&passage[0]) && added.peek().is_some() && !added.any(is_made)
        });
        let undone: std::collections::HashSet<usize> = undone
            .flatten()
            .filter(|placed| remover(placed.line).is_some())
            .map(|placed| placed.base)
            .collect();
        let ancestor = self.select(|placed| {
            is_made(placed) && !(remover(placed.line).is_some() && undone.contains(&placed.base))
        });
        merge(
            &ancestor,
            onto,
            &self.select(|placed| is_mine(placed) || is_made(placed)),
            Apart::NoOverlap,
        )
    }

    /// Another claim without which these make no sense, or which has rewritten part of them; and
    /// whether that one can be committed first.
    pub(crate) fn entanglement(&self, work: &Work, mine: Mine) -> Option<(usize, bool)> {
        let creator = work
            .shape
            .filter(|creator| self.base.is_none() && !mine(*creator));
        let tangles = self.weave.placed().filter_map(|placed| match placed.line {
            Line::Inside(by, other) if mine(by) && !mine(other) => Some((other, true)),
            Line::Over(by, other) if mine(by) != mine(other) => {
                Some((if mine(by) { other } else { by }, false))
            }
            _ => None,
        });
        tangles
            .chain(creator.map(|creator| (creator, true)))
            .min_by_key(|(_, goes_first)| *goes_first)
    }
}
