//! `maestro explain`.

use anyhow::Result;
use maestro_core::{Agent, Context, Env, fs, text};
use maestro_hosts::Event;
use maestro_pre_tool::PreTool;
use maestro_protocol::chain;
use serde_json::json;

use crate::caller::{self, AgentOption};
use crate::ui::Format;
use crate::ui::style::{bad, dim, good, warning};

pub(crate) fn explain(command: &str, agent: &AgentOption, format: Format) -> Result<()> {
    let folder = fs::resolve(&caller::current_folder()?);
    // Leaked, because the rules' state holds on to it.
    let cx: &'static Context = Box::leak(Box::new(Context::dry(Env::capture(), &folder)?));
    let agent = agent
        .find(cx)?
        .unwrap_or_else(|| Agent::anonymous(cx.checkout.root.clone()));

    let summary = maestro_guard::summarise_command(cx, &agent, &folder, command);
    let event = Event::before_command(agent.known_id(), folder, command);
    let mut refusal = chain::dry_run::<PreTool>(cx, agent, event)?.refusal;
    if let Some(refusal) = &mut refusal {
        refusal.name_our_program(&cx.env);
    }
    let decision = match &refusal {
        None => "pass",
        Some(refusal) if refusal.asks => "ask",
        Some(_) => "deny",
    };

    if format.json {
        let explanation = json!({
            "decision": decision,
            "rule": refusal.as_ref().map(|refusal| &refusal.rule),
            "reason": refusal.as_ref().map(|refusal| &refusal.reason),
            "instead": refusal.as_ref().and_then(|refusal| refusal.instead.as_ref()),
            "writes": summary.writes,
            "effects": summary.effects,
        });
        say!("{explanation}");
        return Ok(());
    }

    match refusal {
        None => say!("{}", good(decision)),
        Some(refusal) => {
            let decision = if refusal.asks {
                warning(decision)
            } else {
                bad(decision)
            };
            say!("{decision} {}", dim(format!("({})", refusal.rule)));
            say!("{}", text::plain_lines(&refusal.reason));
            if let Some(instead) = &refusal.instead {
                say!("{} {instead}", dim("instead:"));
            }
        }
    }
    if summary.effects.is_empty() {
        say!("{} none", dim("effects:"));
    } else {
        say!("{} {}", dim("effects:"), text::list(&summary.effects, 12));
    }
    if !summary.writes.is_empty() {
        say!("{} {}", dim("writes: "), text::list(&summary.writes, 20));
    }
    Ok(())
}
