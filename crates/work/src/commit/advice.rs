//! What an agent can do about lines that cannot be committed alone.

use anyhow::Result;
use maestro_core::{Agent, Context, RepoFile, Work, text};
use maestro_lines::{Dependency, DependencyKind};

use crate::tracking::texts::Texts;
use crate::view::file::FileView;
use crate::view::own_branch;

/// Says whose lines the agent's depend on, and how to commit them all the same.
pub(super) fn explain_dependency(
    cx: &Context,
    me: &Agent,
    file: &RepoFile,
    work: &Work,
    texts: &Texts,
    dependency: Dependency,
) -> Result<String> {
    let start = format!("- {}: yours are bound up with", text::plain(&file.path));
    let other = &work.claims[dependency.claim].author;

    let Some(other_id) = other.agents().first() else {
        return Ok(format!(
            "{start} lines that no agent wrote. If they belong in this commit, add `--with \
             outside` and name the files."
        ));
    };
    if other.includes(&me.id) {
        return Ok(format!(
            "{start} what your own command seems to have written. Name the file to take both."
        ));
    }

    let name = cx.store.name_of(other_id);
    let their_branch = own_branch::load_in(cx, other_id, file.checkout.checkout_id())?;
    let is_alive = cx
        .store
        .load::<Agent>(other_id)?
        .is_some_and(|agent| agent.is_alive());
    let adoption = format!("{name} has gone; `maestro adopt {name}` makes its lines yours");

    if let Some(change) = their_branch.changes_to(&file.path).next_back() {
        let is_on_it = own_branch::own_branch_name(cx, me)?.as_ref() == Some(&change.branch);
        let remedy = if is_on_it && !is_alive {
            adoption
        } else if me.parent.as_ref() == Some(other_id) {
            format!("Leave the commit to {name}, to which your lines pass when you end")
        } else if is_on_it {
            format!("Ask {name} to make the change, with `maestro send {name} \"...\"`")
        } else {
            "Wait for that branch to be merged, and run `maestro sync`".to_owned()
        };
        return Ok(format!(
            "{start} {name}'s, which are committed to {}. {remedy}.",
            text::plain(&change.branch)
        ));
    }

    let remedy = if !is_alive {
        adoption
    } else if dependency.kind == DependencyKind::OneWay
        && !waits_for(cx, work, texts, dependency.claim, me)?
    {
        format!(
            "Let {name} commit first; or, once it has stopped working, add `--with {name}` to \
             commit both"
        )
    } else {
        format!("Once {name} has stopped working, add `--with {name}` to commit both")
    };
    Ok(format!("{start} {name}'s. {remedy}."))
}

/// Whether the other claim also depends on the agent's.
fn waits_for(cx: &Context, work: &Work, texts: &Texts, claim: usize, me: &Agent) -> Result<bool> {
    let view = FileView::new(cx, work, texts, &|other| other == claim)?;
    Ok(view
        .dependency
        .is_some_and(|needed| me.may_be(&work.claims[needed.claim].author)))
}
