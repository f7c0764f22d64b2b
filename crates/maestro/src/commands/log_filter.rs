//! Which of the journal's entries a reader of `maestro log` sees: one for each thing that happened.

use std::collections::HashSet;
use std::time::Duration;

use maestro_core::{AgentId, Entry, EntryKind};

/// `track-file` runs beside the hook that records the edit, so either entry can come first.
const SAME_MOMENT: Duration = Duration::from_secs(5);

/// Remembers what it needs of earlier entries.
#[derive(Default)]
pub(super) struct LogFilter {
    /// The agents whose running call has an entry that says what it did.
    agents_with_logged_call: HashSet<AgentId>,
    /// False when the log is limited to a path, which hides each sync's summary.
    has_entries_without_path: bool,
    /// The latest edits.
    edits: Vec<Entry>,
}

impl LogFilter {
    /// Drops the entries that repeat another, and those about our own housekeeping.
    pub(super) fn pick(&mut self, mut entries: Vec<Entry>) -> Vec<Entry> {
        self.has_entries_without_path |= entries.iter().any(|entry| entry.path.is_none());
        if let Some(first) = entries.first() {
            self.edits
                .retain(|edit| first.time.is_within(SAME_MOMENT, edit.time));
        }
        self.edits.extend(
            entries
                .iter()
                .filter(|entry| entry.event == EntryKind::Edit)
                .cloned(),
        );

        entries.retain(|entry| self.is_shown(entry));
        entries
    }

    fn is_shown(&mut self, entry: &Entry) -> bool {
        match entry.event {
            EntryKind::Sweep | EntryKind::Deliver | EntryKind::Slow => false,
            // A sync has an entry for each file, and a summary without a path. That is enough.
            EntryKind::Sync if entry.path.is_some() => !self.has_entries_without_path,
            EntryKind::Track => !self.has_edit_beside(entry),
            EntryKind::Tool => {
                let is_logged = entry
                    .agent
                    .as_ref()
                    .is_some_and(|agent| self.agents_with_logged_call.remove(agent));
                !is_logged || entry.detail.ends_with(Entry::FAILED_SUFFIX)
            }
            EntryKind::Prompt => {
                self.agents_with_logged_call
                    .retain(|agent| entry.agent.as_ref() != Some(agent));
                true
            }
            EntryKind::Edit
            | EntryKind::Commit
            | EntryKind::Message
            | EntryKind::Branch
            | EntryKind::Sync => {
                self.agents_with_logged_call.extend(entry.agent.clone());
                true
            }
            _ => true,
        }
    }

    fn has_edit_beside(&self, entry: &Entry) -> bool {
        let too_early = self
            .edits
            .partition_point(|edit| edit.time.plus(SAME_MOMENT) < entry.time);
        self.edits[too_early..]
            .iter()
            .take_while(|edit| edit.time <= entry.time.plus(SAME_MOMENT))
            .any(|edit| edit.agent == entry.agent && edit.path == entry.path)
    }
}
