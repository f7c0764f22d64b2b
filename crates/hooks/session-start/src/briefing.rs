//! `briefing`: who holds what, in a few lines.

use std::collections::BTreeMap;

use anyhow::Result;
use maestro_core::{Agent, AgentId, Context, text};
use maestro_protocol::{Invocation, Kind, Source, Verdict};
use maestro_work::Holding;

use crate::SessionStart;

const AGENTS_SHOWN: usize = 6;

pub(crate) fn brief(_: &mut SessionStart, invocation: &mut Invocation) -> Result<Verdict> {
    let (cx, me) = (invocation.cx, &invocation.agent);

    let others: Vec<Agent> = cx
        .store
        .living()?
        .into_iter()
        .filter(|other| !other.is_kin(me) && cx.is_near(other))
        .collect();
    let is_new = invocation.event.kind == Kind::SessionStart(Source::Startup);
    if others.is_empty() && !is_new {
        return Ok(Verdict::Pass);
    }
    let (me, holdings) = (&me.clone(), maestro_work::holdings(cx)?);
    if is_new {
        leftovers(cx, me, &holdings)?
            .into_iter()
            .for_each(|text| invocation.tell(text));
    }
    if others.is_empty() {
        return Ok(Verdict::Pass);
    }
    let mut lines = vec![format!(
        "You are {}, and share this repository with {}:",
        me.name,
        text::count(others.len(), "other agent")
    )];
    lines.extend(
        others
            .iter()
            .take(AGENTS_SHOWN)
            .map(|other| describe(other, me, &holdings)),
    );
    lines.push(
        "Leave their uncommitted work alone. `maestro status` shows who holds what.".to_owned(),
    );
    invocation.tell(lines.join("\n"));
    Ok(Verdict::Pass)
}

/// The work in this checkout whose authors have gone.
fn leftovers(cx: &Context, me: &Agent, holdings: &[Holding]) -> Result<Option<String>> {
    let mut left: BTreeMap<&AgentId, Vec<String>> = BTreeMap::new();
    for holding in holdings
        .iter()
        .filter(|holding| !holding.ignored && holding.file.absolute().starts_with(&me.checkout))
    {
        for agent in holding.author.agents() {
            left.entry(agent)
                .or_default()
                .push(holding.file.name_from(&me.checkout));
        }
    }
    let mut gone = Vec::new();
    for (id, mut files) in left {
        files.dedup();
        gone.extend(
            cx.store
                .load::<Agent>(id)?
                .filter(Agent::has_finished)
                .map(|agent| (agent, files)),
        );
    }
    gone.sort_by_key(|(agent, _)| std::cmp::Reverse(agent.seen));
    let line = |(agent, files): &(Agent, Vec<String>)| {
        format!(
            "- {}, {}: {}\n",
            agent.label(),
            agent.state,
            text::list(files, 4)
        )
    };
    let lines: String = gone.iter().take(3).map(line).collect();
    Ok(gone.first().map(|(agent, _)| {
        format!("Uncommitted work was left here by:\n{lines}`maestro diff --agent {0}` shows it. If you are to go on with it, `maestro adopt {0}` makes it yours.", agent.name)
    }))
}

fn describe(other: &Agent, me: &Agent, holdings: &[Holding]) -> String {
    let mut line = format!("- {}", other.label());
    if other.checkout != me.checkout {
        line.push_str(&format!(
            " in {}",
            text::plain(&other.checkout.to_string_lossy())
        ));
    }
    let theirs = holdings.iter().filter(|holding| holding.is_of(&other.id));
    let files = text::list(
        theirs.map(|holding| holding.file.name_from(&other.checkout)),
        4,
    );
    if files.is_empty() {
        line
    } else {
        format!("{line} holds {files}")
    }
}
