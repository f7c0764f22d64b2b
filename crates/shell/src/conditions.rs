//! What must have happened for each step of a line to run, by `&&`, `||`, `if` and `set -e`.

/// Something that holds whenever a step runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Condition {
    /// The step with this index has run and succeeded.
    Succeeded(usize),
    /// A branch was taken for any other reason.
    Other,
}

/// A list of conditions, as the index of its last link. `None` is the empty list.
pub(crate) type ConditionList = Option<usize>;

/// Steps have most of their conditions in common, so their lists share links.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Conditions {
    links: Vec<(Condition, ConditionList)>,
    by_step: Vec<ConditionList>,
}

impl Conditions {
    /// Whether `step` runs only after `earlier` has succeeded.
    pub fn has_succeeded(&self, earlier: usize, step: usize) -> bool {
        for link in self.links_of(step) {
            // Later steps come first.
            if let (Condition::Succeeded(index), _) = self.links[link]
                && index <= earlier
            {
                return index == earlier;
            }
        }
        false
    }

    /// Returns the conditions of `step` that need not hold when `other` runs.
    pub fn only_of(&self, step: usize, other: usize) -> Vec<Condition> {
        let mut own = self.links_of(step).peekable();
        let mut conditions = Vec::new();
        for shared in self.links_of(other) {
            while let Some(link) = own.next_if(|link| *link > shared) {
                conditions.push(self.links[link].0);
            }
            if own.peek() == Some(&shared) {
                return conditions;
            }
        }
        conditions.extend(own.map(|link| self.links[link].0));
        conditions
    }

    /// The indexes of a step's links, from the highest down.
    fn links_of(&self, step: usize) -> impl Iterator<Item = usize> {
        let last = self.by_step.get(step).copied().flatten();
        std::iter::successors(last, |link| self.links[*link].1)
    }

    /// Returns a list with one more condition.
    pub(crate) fn extend(&mut self, list: ConditionList, condition: Condition) -> ConditionList {
        self.links.push((condition, list));
        Some(self.links.len() - 1)
    }

    pub(crate) fn add_step(&mut self, list: ConditionList) {
        self.by_step.push(list);
    }

    pub(crate) fn truncate(&mut self, step_count: usize) {
        self.by_step.truncate(step_count);
    }
}
