//! `briefing`: who holds what, in a few lines.

use anyhow::Result;
use maestro_core::{Agent, text};
use maestro_protocol::{Invocation, Verdict};
use maestro_work::Holding;

use crate::SessionStart;

const AGENTS_SHOWN: usize = 6;

pub(crate) fn brief(_: &mut SessionStart, invocation: &mut Invocation) -> Result<Verdict> {
    let (cx, me) = (invocation.cx, &invocation.agent);

    let others: Vec<Agent> =
        cx.store.living()?.into_iter().filter(|other| !other.is_kin(me) && cx.is_near(other)).collect();
    if others.is_empty() {
        return Ok(Verdict::Pass);
    }
    let holdings = maestro_work::holdings(cx)?;
    let mut lines = vec![format!(
        "You are {}, and share this repository with {}:",
        me.name,
        text::count(others.len(), "other agent")
    )];
    lines.extend(others.iter().take(AGENTS_SHOWN).map(|other| describe(other, me, &holdings)));
    lines.push("Leave their uncommitted work alone. `maestro status` shows who holds what.".to_owned());
    invocation.tell(lines.join("\n"));
    Ok(Verdict::Pass)
}

fn describe(other: &Agent, me: &Agent, holdings: &[Holding]) -> String {
    let mut line = format!("- {}", other.label());
    if other.checkout != me.checkout {
        line.push_str(&format!(" in {}", text::plain(&other.checkout.to_string_lossy())));
    }
    let theirs = holdings.iter().filter(|holding| holding.is_of(&other.id));
    let files = text::list(theirs.map(|holding| holding.file.name_from(&other.checkout)), 4);
    if files.is_empty() { line } else { format!("{line} holds {files}") }
}
