//! `briefing`: who holds what, in a few lines.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;
use maestro_core::{Agent, AgentId, Context, text};
use maestro_hosts::{EventKind, Source};
use maestro_protocol::chain::{Outcome, Request};
use maestro_work::Holding;

const MAX_LIVING_SHOWN: usize = 6;
const MAX_GONE_SHOWN: usize = 3;
const MAX_FILES_SHOWN: usize = 4;

pub(crate) fn brief(request: &Request) -> Result<Outcome> {
    let Request { cx, agent: me, .. } = request;
    let mut others = cx.store.living()?;
    others.retain(|other| !other.is_self_parent_or_child(me) && cx.is_near(other));
    let is_new_session = request.event.kind == EventKind::SessionStart(Source::Startup);

    let mut outcome = Outcome::pass();
    if others.is_empty() && !is_new_session {
        return Ok(outcome);
    }

    let holdings = maestro_work::sync_holdings(cx)?;
    if is_new_session && let Some(text) = describe_abandoned_work(cx, me, &holdings)? {
        outcome.advise(text);
    }
    if !others.is_empty() {
        outcome.advise(describe_others(me, &others, &holdings));
    }
    Ok(outcome)
}

/// Describes the work in this checkout whose authors have gone.
fn describe_abandoned_work(
    cx: &Context,
    me: &Agent,
    holdings: &[Holding],
) -> Result<Option<String>> {
    let mut files_by_agent: BTreeMap<&AgentId, Vec<String>> = BTreeMap::new();
    for holding in holdings {
        if holding.ignored || !holding.file.absolute().starts_with(&me.checkout) {
            continue;
        }
        for agent in holding.author.agents() {
            files_by_agent
                .entry(agent)
                .or_default()
                .push(holding.file.name_from(&me.checkout));
        }
    }

    let mut gone: Vec<Agent> = cx.store.load_many(files_by_agent.keys())?;
    gone.retain(Agent::has_finished);
    gone.sort_by_key(|agent| Reverse(agent.seen));
    let Some(latest) = gone.first() else {
        return Ok(None);
    };

    let mut lines = vec!["Uncommitted work was left here by:".to_owned()];
    for agent in gone.iter().take(MAX_GONE_SHOWN) {
        let mut files = files_by_agent.remove(&agent.id).unwrap_or_default();
        files.dedup();
        lines.push(format!(
            "- {}, {}: {}",
            agent.label(),
            agent.state,
            text::list(files, MAX_FILES_SHOWN)
        ));
    }
    let name = &latest.name;
    lines.push(format!(
        "`maestro diff --agent {name}` shows it. \
         If you are to go on with it, `maestro adopt {name}` makes it yours."
    ));
    Ok(Some(lines.join("\n")))
}

fn describe_others(me: &Agent, others: &[Agent], holdings: &[Holding]) -> String {
    let count = text::count(others.len(), "other agent");
    let mut lines = vec![format!(
        "You are {}, and share this repository with {count}:",
        me.name
    )];

    for other in others.iter().take(MAX_LIVING_SHOWN) {
        let mut line = format!("- {}", other.label());
        if other.checkout != me.checkout {
            line += &format!(" in {}", text::path(&other.checkout));
        }

        let theirs = holdings.iter().filter(|holding| holding.is_of(&other.id));
        let files: Vec<String> = theirs
            .map(|holding| holding.file.name_from(&other.checkout))
            .collect();
        if !files.is_empty() {
            line += &format!(" holds {}", text::list(files, MAX_FILES_SHOWN));
        }
        lines.push(line);
    }

    lines.push(
        "Leave their uncommitted work alone. `maestro status` shows who holds what.".to_owned(),
    );
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn agent(name: &str, checkout: &str) -> Agent {
        Agent {
            id: AgentId::new(name),
            name: name.to_owned(),
            checkout: checkout.into(),
            ..Agent::default()
        }
    }

    #[test]
    fn only_an_agent_in_another_checkout_is_listed_with_its_place() {
        let others = [agent("a2", "/app"), agent("a3", "/side")];

        let briefing = describe_others(&agent("a1", "/app"), &others, &[]);

        assert!(briefing.contains("\n- a2\n- a3 in /side\n"), "{briefing}");
    }

    #[test]
    fn a_large_team_is_counted_in_full_and_listed_in_part() {
        let others = vec![agent("a2", "/app"); 20];

        let briefing = describe_others(&agent("a1", "/app"), &others, &[]);

        assert!(briefing.contains("20 other agents"), "{briefing}");
        assert_eq!(briefing.matches("- a2").count(), MAX_LIVING_SHOWN);
    }
}
