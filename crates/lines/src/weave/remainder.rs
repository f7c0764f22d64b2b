//! What is left of a file when some claims' changes are thrown away.

use super::dependency::Dependency;
use super::history::History;
use super::overlaps::{Layout, Piece};
use super::view::{Pick, WovenText};
use super::{ClaimFilter, Weave};
use crate::line::Line;
use crate::text::{count_lines, split_lines};

impl WovenText<'_> {
    /// Returns the text with only the kept claims' changes, and its weave. The error names a claim
    /// that those cannot do without.
    pub fn keep_only(&self, is_kept: ClaimFilter) -> Result<(Vec<u8>, Weave), Dependency> {
        let base = split_lines(self.base);
        let now = split_lines(self.now);
        let layout = Layout::new(self.weave, &base, &now);

        let view = self.view(Pick {
            is_picked: is_kept,
            may_supersede: &|_| true,
        });
        if let Some(dependency) = view.dependency {
            return Err(dependency);
        }

        let mut weave = Weave::unchanged(0);
        let mut length = 0;
        for piece in layout.pieces(&(0..now.len())) {
            match piece {
                Piece::Line(line) => {
                    length += usize::from(line.kind.is_visible(is_kept));
                    if line.kind.claim().is_none_or(is_kept) {
                        weave.lines.push(line.kind);
                    } else if line.kind.is_removed() {
                        weave.lines.push(Line::Kept);
                    }
                }
                Piece::Overlap(_, history) => {
                    let kept = kept_steps(&history, is_kept).map_err(Dependency::one_way)?;
                    weave.append(kept.to_weave(), length);
                    length += count_lines(kept.now());
                }
            }
        }
        Ok((view.text, weave))
    }
}

fn kept_steps(history: &History, is_kept: ClaimFilter) -> Result<History, usize> {
    if history.steps.iter().all(|step| is_kept(step.claim)) {
        return Ok(history.clone());
    }

    let mut kept = History::new(history.base.clone());
    for (last, step) in history.steps.iter().enumerate() {
        if is_kept(step.claim) {
            let is_wanted = |index: usize| index <= last && is_kept(history.steps[index].claim);
            kept.push(step.claim, history.replay(is_wanted, |_| true)?);
        }
    }
    Ok(kept)
}
