//! What an agent can do about lines that cannot be committed alone.

use anyhow::Result;
use maestro_core::{Agent, Context, RepoFile, Work, text};
use maestro_lines::{Dependency, DependencyKind};

use crate::tracking::claims;
use crate::tracking::texts::Texts;
use crate::view::file::FileView;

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
            "{start} lines that no agent wrote. {}.",
            commit_whole_file(cx, me, file, work)?
        ));
    };
    if other.includes(&me.id) {
        return Ok(format!(
            "{start} what your own command seems to have written. Name the file to take both."
        ));
    }

    let name = cx.store.name_of(other_id);
    let is_alive = cx
        .store
        .load::<Agent>(other_id)?
        .is_some_and(|agent| agent.is_alive());
    let remedy = if !is_alive {
        format!("{name} has gone; `maestro adopt {name}` makes its lines yours")
    } else if dependency.kind == DependencyKind::OneWay
        && !waits_for(cx, work, texts, dependency.claim, me)?
    {
        format!("Let {name} commit first")
    } else {
        commit_whole_file(cx, me, file, work)?
    };
    Ok(format!("{start} {name}'s. {remedy}."))
}

/// Whether a claim in turn cannot be committed before the agent's.
fn waits_for(cx: &Context, work: &Work, texts: &Texts, claim: usize, me: &Agent) -> Result<bool> {
    let view = FileView::new(cx, work, texts, &|other| other == claim)?;
    Ok(view
        .dependency
        .is_some_and(|needed| work.claims[needed.claim].author.includes(&me.id)))
}

/// Says how to commit everybody's lines in the file, in a way that the guard lets through.
fn commit_whole_file(cx: &Context, me: &Agent, file: &RepoFile, work: &Work) -> Result<String> {
    let path = text::plain(&text::quote(&file.path));
    let mut command = format!("git commit -- {path}");
    if work.base.is_none() {
        command = format!("git add -- {path} && {command}");
    }

    let mut holders = Vec::new();
    for (index, holder) in claims::of_others(cx, &work.claims, me)? {
        if holder.is_alive() && !work.claims[index].released {
            holders.push(holder.name);
        }
    }
    if holders.is_empty() {
        return Ok(format!("`{command}` takes both"));
    }
    Ok(format!(
        "Ask {} to run `maestro release {path}`, and commit all with `{command}`",
        holders.join(" and ")
    ))
}
