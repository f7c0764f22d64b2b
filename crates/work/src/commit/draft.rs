//! A commit before it is made.

use anyhow::{Context as _, Result, bail, ensure};
use maestro_core::{Agent, CommitId, Context, Entry, EntryKind};
use maestro_git::commits::{self, NewCommit};
use maestro_git::{Identity, TreeId};

use super::request::{CommitOptions, CommitRequest};

pub(super) struct Draft {
    pub(super) tree: TreeId,
    parents: Vec<CommitId>,
    pub(super) author: Identity,
    pub(super) message: String,
    /// The message is that of the commit which is amended.
    pub(super) reuses_message: bool,
}

impl Draft {
    pub(super) fn new(
        cx: &Context,
        request: &CommitRequest,
        options: &CommitOptions,
        head: Option<&CommitId>,
        tree: TreeId,
    ) -> Result<Self> {
        let checkout = &cx.checkout;
        let mut parents = Vec::from_iter(head.cloned());
        let mut message = request.message.to_owned();
        let mut reuses_message = false;

        let mut author;
        if options.amends
            && let Some(amended) = head
        {
            parents = commits::parents(checkout, amended)?;
            author = Identity::author_of(checkout, amended)?;
            if message.is_empty() {
                message = commits::message(checkout, amended)?;
                reuses_message = true;
            }
        } else {
            author = Identity::author(checkout)?;
        }
        if let Some(name) = &options.author {
            author = author.renamed(checkout, name)?;
        }

        let message = finish_message(commits::trim_message(checkout, &message)?)?;

        let mut trailers = options.trailers.clone();
        if options.signs_off {
            trailers.insert(
                0,
                format!(
                    "Signed-off-by: {}",
                    Identity::committer(checkout)?.name_and_address()
                ),
            );
        }
        let message = commits::add_trailers(checkout, message, &trailers)?;

        Ok(Self {
            tree,
            parents,
            author,
            message,
            reuses_message,
        })
    }

    /// Makes the commit, and moves no ref.
    pub(super) fn create_commit(&self, cx: &Context) -> Result<CommitId> {
        let message = finish_message(commits::clean_message(&cx.checkout, &self.message)?)?;
        let commit = NewCommit {
            tree: &self.tree,
            parents: &self.parents,
            author: &self.author,
            message: &message,
        };
        commits::create(&cx.checkout, &commit).context("nothing was committed")
    }
}

/// Fails for a blank message, and gives any other its final line end.
fn finish_message(mut message: String) -> Result<String> {
    ensure!(
        !message.trim().is_empty(),
        "the commit message is empty; give one with -m"
    );
    if !message.ends_with('\n') {
        message.push('\n');
    }
    Ok(message)
}

/// Fails if amending HEAD could take another agent's commit.
pub(super) fn ensure_may_amend(cx: &Context, me: &Agent, head: Option<&CommitId>) -> Result<()> {
    let head = head.context("there is no commit to amend; leave out --amend")?;
    let made_head =
        |entry: &Entry| entry.event == EntryKind::Commit && entry.detail.starts_with(head.short());

    match cx
        .store
        .last_entry(made_head)?
        .and_then(|entry| entry.agent)
    {
        Some(maker) if maker == me.id => Ok(()),
        Some(maker) => bail!(
            "the last commit is {}'s, so nothing was amended; leave out --amend",
            cx.store.name_of(&maker)
        ),
        None if cx.store.roster()?.named <= 1 => Ok(()),
        None => bail!(
            "the last commit was not made by `maestro commit`, and may be another agent's, \
             so nothing was amended; leave out --amend"
        ),
    }
}
