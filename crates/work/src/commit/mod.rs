//! Commits one agent's lines and nobody else's.
//!
//! Nothing here writes a file that another agent can see until the commit is ready: see
//! `docs/work.md`.

mod forward;
mod hooks;
mod parts;
mod publish;

use std::time::Duration;

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use maestro_core::{Agent, CommitId, Context, Digest, Entry, EntryKind, Lease, RepoFile, text};
use maestro_git::{Git, TreeId, index, merge, refs, trees};

pub use self::forward::{FastForward, fast_forward_checkout};
use self::hooks::GitHooks;
use self::parts::{Part, Selection};
use self::publish::Published;
use crate::tracking::sweep::sweep;

/// How often a commit starts again because HEAD has moved.
const MAX_ATTEMPTS: usize = 50;

pub struct CommitRequest<'a> {
    pub agent: &'a Agent,
    pub message: &'a str,
    /// Limits the commit to the files that it picks, and takes their inferred changes too.
    pub named: Option<&'a dyn Fn(&RepoFile) -> bool>,
    /// Whether the hooks that `git commit --no-verify` skips are run.
    pub runs_hooks: bool,
}

pub struct CommitOutcome {
    pub commit: CommitId,
    pub files: Vec<String>,
    /// Files with changes that seem to be the agent's, and were left out.
    pub inferred: Vec<String>,
    /// What the repository's hooks printed, and what became of their fixes.
    pub hook_output: String,
}

/// A commit before it is made.
struct Draft {
    tree: TreeId,
    message: String,
}

/// Commits the agent's uncommitted lines in this checkout.
pub fn commit_own_lines(cx: &Context, request: &CommitRequest) -> Result<CommitOutcome> {
    let checkout = &cx.checkout;
    ensure!(
        checkout.is_repository(),
        "{} is in no git repository",
        text::path(&checkout.root)
    );
    merge::ensure_no_operation_in_progress(checkout)?;

    let _lease = lease_head(cx)?;
    let hooks = GitHooks::find(cx, request)?;
    sweep(cx)?;

    for _ in 0..MAX_ATTEMPTS {
        let parent = refs::head(checkout)?;
        let parent = parent.as_ref();
        let Selection::Ready { parts, inferred } = parts::select(cx, request, parent)? else {
            continue;
        };
        if parts.is_empty() {
            return Err(nothing_to_commit(request.agent, &inferred));
        }

        let mut hook_output = String::new();
        let mut draft = Draft {
            tree: build_tree(cx, parent, &parts)?,
            message: request.message.to_owned(),
        };
        if let Some(hooks) = &hooks {
            draft = hooks.run_before_commit(request.agent, &draft, &mut hook_output)?;
        }

        let commit = create_commit(cx, &draft, parent)?;
        let subject = text::excerpt(text::first_line(draft.message.trim_start()), 200);
        let Published::Yes { files } = publish::publish(cx, &parts, parent, &commit, &subject)?
        else {
            continue;
        };

        for part in &parts {
            part.record_commit(cx, &commit)?;
        }
        let entry = Entry::new(EntryKind::Commit, Some(&request.agent.id));
        cx.store
            .record(&entry.detail(&format!("{} {subject}", commit.short())))?;

        if let Some(hooks) = &hooks {
            hooks.run_after_commit(&mut hook_output)?;
        }
        return Ok(CommitOutcome {
            commit,
            files,
            inferred,
            hook_output,
        });
    }
    bail!("HEAD kept moving, so nothing was committed; try again")
}

fn nothing_to_commit(agent: &Agent, inferred: &[String]) -> anyhow::Error {
    let name = &agent.name;
    if inferred.is_empty() {
        return anyhow!("{name} has no uncommitted lines here");
    }
    anyhow!(
        "{name} has no uncommitted lines here; its commands seem to have changed {}: \
         name what is to be committed",
        text::list(inferred, 20)
    )
}

/// Waits until no other command of ours is moving this checkout's HEAD.
fn lease_head(cx: &Context) -> Result<Lease<'_>> {
    let name = format!("commit {}", cx.checkout.checkout_id().as_str());
    Ok(cx.store.wait_for_lease(&name, Duration::from_secs(900))?)
}

/// Makes the parent's tree with the parts in it, in an index of our own.
fn build_tree(cx: &Context, parent: Option<&CommitId>, parts: &[Part]) -> Result<TreeId> {
    let mut update = index::Update::new(parent);
    for part in parts {
        update.set(&part.file.path, part.entry.as_ref());
    }

    let checkout_digest = Digest::of(cx.checkout.checkout_id().as_str().as_bytes());
    let scratch_index = cx
        .store
        .dir()
        .join(format!("index-{}", checkout_digest.short()));
    index::build_tree(&cx.checkout, parent, &update, &scratch_index)
}

fn create_commit(cx: &Context, draft: &Draft, parent: Option<&CommitId>) -> Result<CommitId> {
    let message = Git::new(&cx.checkout.root, ["stripspace"])
        .input(draft.message.as_str())
        .bytes()?;
    ensure!(
        !message.is_empty(),
        "the commit message is empty; give one with -m"
    );
    trees::commit(&cx.checkout, &draft.tree, parent, message).context("nothing was committed")
}
