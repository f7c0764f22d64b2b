//! Moves an author's lines from the shared checkout to a new workspace.

use anyhow::{Result, bail, ensure};
use maestro_core::{Agent, Checkout, CommitId, Context, Notice, Workspace, text};
use maestro_git::refs;

use super::creation::{NewWorkspace, create_with, resolve_base};
use crate::changes::changeset::{Changeset, FileChange};
use crate::changes::discard::plan_discard;
use crate::changes::lease_checkout_without_conflicts;
use crate::tracking::committed::read_from_commit;
use crate::tracking::content::{Content, transplant_content};
use crate::tracking::file::TrackedFile;
use crate::tracking::head::start_from_head;
use crate::tracking::sync;
use crate::view::file::FileView;
use crate::view::own_branch;
use crate::view::placement::{OwnFile, place};
use crate::view::trial::{describe_author, files_with_lines};

/// Creates a workspace, and moves `author`'s lines there. `caller` is `None` for a person.
///
/// Without a base, it starts where the author's next commit would.
pub fn create_and_take(
    cx: &Context,
    caller: Option<&Agent>,
    author: &Agent,
    new: &NewWorkspace,
    set_up: impl FnOnce(&Checkout) -> Result<()>,
) -> Result<Workspace> {
    // What cannot be moved is found before anything is made.
    let lease = lease_checkout_without_conflicts(cx)?;
    let own_branch = own_branch::load(cx, author)?.name;
    let base = new.base.or(own_branch.as_deref());
    plan(cx, caller, author, &resolve_base(cx, base)?)?;

    // The set-up may take long, and others can commit meanwhile.
    drop(lease);
    let workspace = create_with(cx, &NewWorkspace { base, ..*new }, set_up)?;
    let there = Checkout::discover(&workspace.path);
    let _lease = lease_checkout_without_conflicts(cx)?;

    let Some(start) = refs::head(&there)? else {
        bail!("the new workspace has no commit")
    };
    let (mut changeset, arrivals) = plan(cx, caller, author, &start)?;
    for (path, content) in arrivals {
        let file = there.file(&path);
        let before = TrackedFile::update(cx, &file, |tracked| {
            start_from_head(tracked)?;
            sync(tracked)?;
            Ok(tracked.version())
        })?;
        changeset.files.push(FileChange::new(
            cx,
            &file,
            author.as_author(),
            before,
            content.as_ref(),
        )?);
    }

    let not_updated = changeset.apply(cx)?;
    if caller.is_none()
        && let Some(id) = author.known_id()
    {
        let text = format!(
            "Your user has moved your uncommitted lines to the checkout {}.",
            text::path(&workspace.path)
        );
        cx.store.notify(id, &Notice::Text { text })?;
    }
    ensure!(
        not_updated.is_empty(),
        "the workspace is at {}, but the lines are still here in {}",
        text::path(&workspace.path),
        text::list(not_updated, 12)
    );
    Ok(workspace)
}

/// Each file that gains lines in the workspace, with its content there.
type Arrivals = Vec<(String, Option<Content>)>;

/// Plans the lines' removal here, and their place on the commit `start`.
fn plan(
    cx: &Context,
    caller: Option<&Agent>,
    author: &Agent,
    start: &CommitId,
) -> Result<(Changeset, Arrivals)> {
    let (changeset, _) = plan_discard(cx, caller, author, |_| true)?;

    let mut own_files = Vec::new();
    for (file, work, texts) in files_with_lines(cx, |other| author.is_sole(other))? {
        if work.ignored {
            continue;
        }
        let view = FileView::new(cx, &work, &texts, &|claim| {
            author.is_sole(&work.claims[claim].author)
        })?;
        if let Some(needed) = view.dependency {
            bail!(
                "nothing was moved, because the lines in {} are bound up with those of {}; \
                 those must be committed first",
                text::plain(&file.path),
                describe_author(cx, &work.claims[needed.claim].author)
            );
        }
        own_files.push(OwnFile {
            file,
            base: texts.base,
            view: view.content,
        });
    }

    let head = refs::head(&cx.checkout)?;
    let placement = place(
        cx,
        &own_branch::load(cx, author)?,
        head.as_ref(),
        own_files,
        |_| true,
    )?;
    let mut arrivals = Vec::new();
    for (file, content) in placement.changes {
        let at_parent = read_from_commit(&file, placement.parent.as_ref(), content.as_ref())?;
        let at_start = read_from_commit(&file, Some(start), content.as_ref())?;
        let Ok(moved) = transplant_content(at_parent.as_ref(), content.as_ref(), at_start.as_ref())
        else {
            bail!(
                "nothing was moved, because the changes in {} conflict with that base; leave \
                 out --base",
                text::plain(&file.path)
            );
        };
        arrivals.push((file.path, moved));
    }
    Ok((changeset, arrivals))
}
