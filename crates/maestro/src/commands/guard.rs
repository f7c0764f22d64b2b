//! `maestro explain` and `maestro allow`.

use anyhow::{Context as _, Result};
use maestro_core::{Allowance, Context, Entry, Env, Logged, Timestamp, fs, text};
use maestro_pre_tool::PreTool;
use maestro_protocol::Event;
use serde_json::json;

use crate::caller::{self, Acting};
use crate::cli::Format;
use crate::ui::output::{bad, dim, good, warn};

pub(crate) fn explain(command: &str, acting: &Acting, format: Format) -> Result<()> {
    let folder = fs::resolve(&caller::folder()?);
    // Leaked, because the rules hold on to it.
    let cx: &'static Context = Box::leak(Box::new(Context::dry(Env::capture(), &folder)?));
    let agent = acting.or_person(cx)?;
    let reading = maestro_pre_tool::read_command(cx, &agent, &folder, command);
    let event = Event::before_command(&agent.id, folder, command);
    let refusal = maestro_protocol::rehearse::<PreTool>(cx, agent, event)?.refusal;
    let decision = refusal
        .as_ref()
        .map_or("pass", |refusal| if refusal.asks { "ask" } else { "deny" });
    if format.json {
        let (rule, reason) = refusal
            .map(|refusal| (refusal.rule, refusal.reason))
            .unzip();
        say!(
            "{}",
            json!({ "decision": decision, "rule": rule, "reason": reason, "writes": reading.writes, "effects": reading.effects })
        );
        return Ok(());
    }
    match refusal {
        None => say!("{}", good(decision)),
        Some(refusal) => {
            let decision = if refusal.asks {
                warn(decision)
            } else {
                bad(decision)
            };
            say!(
                "{decision} {}\n{}",
                dim(format!("({})", refusal.rule)),
                text::plain_lines(&refusal.reason)
            );
        }
    }
    let effects = if reading.effects.is_empty() {
        "none".to_owned()
    } else {
        text::list(&reading.effects, 12)
    };
    say!("{} {effects}", dim("effects:"));
    if !reading.writes.is_empty() {
        say!("{} {}", dim("writes: "), text::list(&reading.writes, 20));
    }
    Ok(())
}

pub(crate) fn allow(cx: &Context, id: &str) -> Result<()> {
    let is_it = |entry: &Entry| {
        matches!(entry.event, Logged::Deny | Logged::Ask) && entry.id.as_deref() == Some(id)
    };
    let refusal = cx.store.entries(1, is_it)?.pop();
    let refusal = refusal.with_context(|| {
        format!("no refusal here has the id `{id}`; `maestro log` shows each with its id")
    })?;
    cx.store.lock()?.save(
        id,
        &Allowance {
            granted: Timestamp::now(),
        },
    )?;
    cx.store.record(&Entry {
        id: refusal.id,
        ..Entry::new(Logged::Allow, refusal.agent.as_ref())
    })?;
    let who = refusal
        .agent
        .map_or("The agent".to_owned(), |agent| cx.store.name_of(&agent));
    say!(
        "{who} may now repeat exactly that call, once. It was refused because:\n  {}",
        text::plain(&refusal.detail)
    );
    Ok(())
}
