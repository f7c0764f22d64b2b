//! A commit before it is made.

use anyhow::{Context as _, Result, bail, ensure};
use maestro_core::{Agent, CommitId, Context, text};
use maestro_git::commits::{self, NewCommit};
use maestro_git::{Identity, TreeId};

use super::request::{CommitOptions, CommitRequest};
use crate::agents::commits::makers_of;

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
        if let Some(template) = &cx.config.settings.commit_trailer
            && request.agent.known_id().is_some()
        {
            let trailer = fill_in_trailer(template, request.agent);
            if !message.lines().any(|line| line == trailer) {
                trailers.push(trailer);
            }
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

fn fill_in_trailer(template: &str, agent: &Agent) -> String {
    let trailer = template
        .replace("{host}", agent.host.as_str())
        .replace("{agent}", &agent.name)
        .replace("{model}", agent.model.as_deref().unwrap_or("unknown"));
    text::plain(&trailer)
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
    match makers_of(cx, head)?.as_deref() {
        Some([maker]) if Some(maker) == me.known_id() => Ok(()),
        Some([]) if me.known_id().is_none() => Ok(()),
        Some([]) => {
            bail!("the last commit is a person's, so nothing was amended; leave out --amend")
        }
        Some(makers) => bail!(
            "the last commit is {}'s, so nothing was amended; leave out --amend",
            makers
                .iter()
                .map(|maker| cx.store.name_of(maker))
                .collect::<Vec<_>>()
                .join("'s or ")
        ),
        None if me.known_id().is_none() || cx.store.roster()?.named <= 1 => Ok(()),
        None => bail!(
            "it is not known who made the last commit, so nothing was amended; leave out --amend"
        ),
    }
}
