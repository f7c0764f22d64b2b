//! What an agent has changed in a file since it committed that to its branch. Git cannot tell,
//! because it compares with HEAD.

use anyhow::{Context as _, Result};
use maestro_core::{Agent, Context, OwnBranch, RepoFile, Work, text};

use super::file::FileView;
use super::lost_lines::are_lost;
use super::own_branch;
use crate::tracking::content::{Content, is_same_content};
use crate::tracking::sync_and_load;
use crate::tracking::texts::Texts;

/// A file whose committed lines have not been lost.
pub(crate) struct CommittedFile {
    pub(crate) file: RepoFile,
    pub(crate) work: Work,
    pub(crate) texts: Texts,
    /// HEAD's file with the agent's lines as they are now.
    pub(crate) view: FileView,
    /// HEAD's file with the agent's lines as it has last committed them.
    pub(crate) committed: Option<Content>,
}

impl CommittedFile {
    pub(crate) fn has_changed(&self) -> bool {
        !is_same_content(self.view.content.as_ref(), self.committed.as_ref())
    }
}

/// Lists the files that the agent has committed to a branch, and has changed since.
pub fn files_changed_since_commit(cx: &Context, agent: &Agent) -> Result<Vec<RepoFile>> {
    let record = own_branch::load_in(cx, &agent.id, cx.checkout.checkout_id())?;
    let mut files = load_committed(cx, agent, &record, |_| true)?;
    files.retain(CommittedFile::has_changed);
    Ok(files.into_iter().map(|changed| changed.file).collect())
}

/// Loads those of the record's files that `is_wanted` picks.
pub(crate) fn load_committed(
    cx: &Context,
    agent: &Agent,
    record: &OwnBranch,
    is_wanted: impl Fn(&RepoFile) -> bool,
) -> Result<Vec<CommittedFile>> {
    let mut files: Vec<CommittedFile> = Vec::new();
    for change in &record.committed {
        let file = cx.checkout.file(&change.path);
        if !is_wanted(&file) || files.iter().any(|earlier| earlier.file == file) {
            continue;
        }

        let (work, texts) = sync_and_load(cx, &file)?.with_context(|| {
            format!(
                "the saved versions of {} were damaged; try again",
                text::plain(&file.path)
            )
        })?;
        if are_lost(cx, record, &file)? {
            continue;
        }

        let is_own = |claim: usize| agent.is_sole(&work.claims[claim].author);
        let changes = record.changes_to(&file.path);
        files.push(CommittedFile {
            view: FileView::new(cx, &work, &texts, &is_own)?,
            committed: own_branch::apply_all(cx, changes, texts.base.as_ref())?,
            file,
            work,
            texts,
        });
    }
    Ok(files)
}
