//! The states that some lines went through, where authors changed each other's.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Editor, Weave};
use crate::diff::diff;
use crate::line::Line;
use crate::text::{count_lines, is_binary, split_lines};
use crate::words::{self, Replacing};

/// A record is read on every edit of its file, so an overlap with more old text keeps none.
const MAX_KEPT_BYTES: usize = 64 * 1024;

/// Lines in which one author has changed another's, as the store holds them.
///
/// The lines just above and below it are kept ones, or the file ends there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Overlap {
    /// Its lines in the current text.
    pub(super) now: Range<usize>,
    steps: Vec<StoredStep>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct StoredStep {
    claim: usize,
    /// What turns the lines after this step into those before it. `None` if that was not kept.
    undo: Option<Vec<(Range<usize>, StoredText)>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum StoredText {
    Text(String),
    Bytes(Vec<u8>),
}

impl StoredText {
    fn new(bytes: Vec<u8>) -> Self {
        match String::from_utf8(bytes) {
            Ok(text) => Self::Text(text),
            Err(error) => Self::Bytes(error.into_bytes()),
        }
    }

    fn as_bytes(&self) -> &[u8] {
        match self {
            Self::Text(text) => text.as_bytes(),
            Self::Bytes(bytes) => bytes,
        }
    }
}

impl Overlap {
    /// An overlap whose states are not known, so that its claims can only be committed together.
    pub(super) fn without_states(now: Range<usize>, claims: impl Iterator<Item = usize>) -> Self {
        let steps = claims
            .map(|claim| StoredStep { claim, undo: None })
            .collect();
        Self { now, steps }
    }

    /// The claim of each step, in order.
    pub fn claims(&self) -> impl Iterator<Item = usize> {
        self.steps.iter().map(|step| step.claim)
    }

    /// Gives each claim a new index.
    pub fn renumber(&mut self, new_index: impl Fn(usize) -> usize) {
        for step in &mut self.steps {
            step.claim = new_index(step.claim);
        }
    }

    /// Works out the states, from the overlap's committed and current text.
    pub(super) fn history(&self, base: Vec<u8>, now: Vec<u8>) -> History {
        let mut steps = Vec::new();
        let mut state = Some(now.clone());
        for stored in self.steps.iter().rev() {
            let earlier = state.as_ref().and_then(|state| stored.undo(state));
            steps.push(Step {
                claim: stored.claim,
                text: state.unwrap_or_else(|| now.clone()),
            });
            state = earlier;
        }

        steps.reverse();
        History {
            has_states: state.as_ref() == Some(&base),
            base,
            steps,
        }
    }
}

impl StoredStep {
    fn undo(&self, after: &[u8]) -> Option<Vec<u8>> {
        let lines = split_lines(after);

        let mut before = Vec::new();
        let mut next = 0;
        for (range, text) in self.undo.as_ref()? {
            before.extend(lines.get(next..range.start)?.concat());
            before.extend(text.as_bytes());
            next = range.end;
        }
        before.extend(lines.get(next..)?.concat());
        Some(before)
    }
}

/// One author's turn, with the text that it left.
#[derive(Clone)]
pub(super) struct Step {
    pub(super) claim: usize,
    pub(super) text: Vec<u8>,
}

/// The states of some lines, from the committed one to the current one.
#[derive(Clone)]
pub(super) struct History {
    pub(super) base: Vec<u8>,
    pub(super) steps: Vec<Step>,
    /// Without them, only the claims and the first and last text are true.
    pub(super) has_states: bool,
}

impl History {
    pub(super) fn new(base: Vec<u8>) -> Self {
        Self {
            base,
            steps: Vec::new(),
            has_states: true,
        }
    }

    /// The text after the first `count` steps.
    pub(super) fn state(&self, count: usize) -> &[u8] {
        match count.checked_sub(1) {
            Some(last) => &self.steps[last].text,
            None => &self.base,
        }
    }

    pub(super) fn now(&self) -> &[u8] {
        self.state(self.steps.len())
    }

    /// Adds a step. Two in a row by one claim become one, and one that changes nothing is dropped.
    pub(super) fn push(&mut self, claim: usize, text: Vec<u8>) {
        self.steps.pop_if(|last| last.claim == claim);
        if !self.has_states || self.now() != text {
            self.steps.push(Step { claim, text });
        }
    }

    pub(super) fn has_several_claims(&self) -> bool {
        self.steps
            .iter()
            .any(|step| step.claim != self.steps[0].claim)
    }

    /// Makes only the steps that `is_wanted` picks by their index.
    ///
    /// The error is the claim of a step that was left out, and that a wanted one needs.
    pub(super) fn replay(
        &self,
        is_wanted: impl Fn(usize) -> bool,
        may_supersede: impl Fn(usize) -> bool,
    ) -> Result<Vec<u8>, usize> {
        if !self.has_states {
            return self.replay_all_or_nothing(is_wanted);
        }

        // The wanted steps so far come first. `states` has their result, and then the text after
        // each step that is left out.
        let mut states = vec![self.base.clone()];
        let mut left_out: Vec<usize> = Vec::new();
        for (index, step) in self.steps.iter().enumerate() {
            if !is_wanted(index) {
                left_out.push(step.claim);
                states.push(step.text.clone());
                continue;
            }

            // It is moved before those one at a time: compared with several at once, one line is
            // easily taken for a similar one.
            let mut after = step.text.clone();
            for (position, claim) in left_out.iter().enumerate().rev() {
                let replacing = if may_supersede(*claim) {
                    Replacing::Supersedes
                } else {
                    Replacing::Waits
                };
                let earlier =
                    words::reapply(&states[position + 1], &after, &states[position], replacing)
                        .ok_or(*claim)?;
                states[position + 1] = after;
                after = earlier;
            }
            states[0] = after;
        }
        Ok(states.swap_remove(0))
    }

    fn replay_all_or_nothing(&self, is_wanted: impl Fn(usize) -> bool) -> Result<Vec<u8>, usize> {
        let mut left_out = Vec::new();
        for (index, step) in self.steps.iter().enumerate() {
            if !is_wanted(index) {
                left_out.push(step.claim);
            }
        }
        if left_out.len() == self.steps.len() {
            return Ok(self.base.clone());
        }

        match left_out.first() {
            Some(claim) => Err(*claim),
            None => Ok(self.now().to_vec()),
        }
    }

    /// The history that is left once the picked claims' steps have been committed as `committed`.
    pub(super) fn after_commit(
        &self,
        is_committed: impl Fn(usize) -> bool,
        committed: Vec<u8>,
    ) -> Self {
        let mut rest = Self::new(committed);
        rest.has_states = self.has_states;

        for (last, step) in self.steps.iter().enumerate() {
            if is_committed(step.claim) {
                continue;
            }

            let is_wanted = |index: usize| index <= last || is_committed(self.steps[index].claim);
            match self.replay(is_wanted, |_| true) {
                Ok(text) => rest.push(step.claim, text),
                Err(_) => {
                    rest.has_states = false;
                    rest.push(step.claim, self.now().to_vec());
                }
            }
        }
        rest
    }

    /// The history from another committed text. What no step accounts for is the claim `outside`'s.
    pub(super) fn rebase(&self, base: Vec<u8>, outside: usize) -> Self {
        let mut rebased = Self::new(base);
        if rebased.base == self.now() {
            return rebased;
        }

        // One claim's words alone, as `maestro commit` takes them, need not be any of the states.
        for step in &self.steps {
            let alone = self.replay(|index| self.steps[index].claim == step.claim, |_| true);
            if alone.is_ok_and(|text| text == rebased.base) && rebased.base != self.base {
                return self.after_commit(|claim| claim == step.claim, rebased.base);
            }
        }

        rebased.has_states = self.has_states;
        let mut committed_steps = 0;
        if self.has_states {
            let (count, claim) = self.find_committed_steps(&rebased.base);
            rebased.push(claim.unwrap_or(outside), self.state(count).to_vec());
            committed_steps = count;
        }
        for step in &self.steps[committed_steps..] {
            rebased.push(step.claim, step.text.clone());
        }
        rebased
    }

    /// Counts the steps that `base` has. If it has only part of the last, gives that one's claim.
    fn find_committed_steps(&self, base: &[u8]) -> (usize, Option<usize>) {
        let distances: Vec<usize> = (0..=self.steps.len())
            .map(|count| words::distance(base, self.state(count)))
            .collect();

        for (index, step) in self.steps.iter().enumerate().rev() {
            let whole_step = words::distance(self.state(index), &step.text);
            if distances[index] + distances[index + 1] <= whole_step {
                return (index + 1, Some(step.claim));
            }
        }

        let nearest = (0..distances.len()).min_by_key(|count| distances[*count]);
        (nearest.unwrap_or(0), None)
    }

    /// Returns the stored form. `now` is the range of its lines in the current text.
    pub(super) fn to_overlap(&self, now: Range<usize>) -> Overlap {
        let mut overlap = Overlap::without_states(now, self.steps.iter().map(|step| step.claim));
        let is_text = (0..=self.steps.len()).all(|count| !is_binary(self.state(count)));
        if !self.has_states || !is_text {
            return overlap;
        }

        let mut undos = Vec::new();
        let mut size = 0;
        for (index, step) in self.steps.iter().enumerate() {
            let before = split_lines(self.state(index));
            let mut undo = Vec::new();
            for hunk in diff(&split_lines(&step.text), &before) {
                let text = before[hunk.new].concat();
                size += text.len();
                undo.push((hunk.old, StoredText::new(text)));
            }
            undos.push(undo);
        }

        if size <= MAX_KEPT_BYTES {
            for (step, undo) in overlap.steps.iter_mut().zip(undos) {
                step.undo = Some(undo);
            }
        }
        overlap
    }

    /// The weave of just these lines.
    pub(super) fn to_weave(&self) -> Weave {
        let base = split_lines(&self.base);
        let mut weave = Weave::unchanged(base.len());
        let Some(last) = self.steps.last() else {
            return weave;
        };

        if !self.has_states {
            let length = count_lines(&last.text);
            weave.lines.fill(Line::Removed(last.claim));
            weave
                .lines
                .resize(base.len() + length, Line::Added(last.claim));
            if self.has_several_claims() {
                weave.overlaps.push(self.to_overlap(0..length));
            }
            return weave;
        }

        for (index, step) in self.steps.iter().enumerate() {
            let old = split_lines(self.state(index));
            let new = split_lines(&step.text);
            weave = weave
                .edit_lines(&base, &old, &new, Editor::announced(step.claim))
                .weave;
        }
        weave
    }
}
