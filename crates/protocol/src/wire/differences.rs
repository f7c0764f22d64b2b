//! What one host can do and the other cannot.

use anyhow::Result;
use maestro_commands::Occasion;
use maestro_core::{Context, Dialect, Host, Problem, UserCommand, process, text};

use crate::{Event, Invocation, Outcome, Refusal};

/// Codex does not put a plugin's `bin` on the PATH.
pub(crate) fn whereabouts(host: Host) -> Option<String> {
    let path = (host == Host::Codex).then(process::maestro_path)?.ok()?;
    Some(format!(
        "If `maestro` is not on your PATH, it is {}",
        text::plain(&text::quote(&path.to_string_lossy()))
    ))
}

/// Adds what users' scripts expect on an event without a tool.
pub(crate) fn describe(event: &Event, occasion: Occasion, cx: &Context) -> Occasion {
    let home = cx.env.codex_home().unwrap_or_default();
    occasion
        .about(event.variety.iter().cloned().collect())
        .with_variable("CODEX_PROJECT_DIR", &cx.checkout.root.to_string_lossy())
        .with_variable("CODEX_HOME", &home.to_string_lossy())
        .with_variable("CODEX_SESSION_ID", event.session.as_str())
}

impl Event {
    /// The user's commands, with those in Codex's own files if it is Codex that stops.
    pub fn stop_commands(&self, cx: &Context) -> (Vec<UserCommand>, Vec<Problem>) {
        maestro_commands::with_stop_tables(cx, self.host == Host::Codex)
    }

    /// Drops the commands that this turn's end has started already: Codex's `notify` follows its Stop.
    pub(crate) fn drop_repeats(&self, cx: &Context, commands: &mut Vec<UserCommand>) -> Result<()> {
        let is_repeatable = |command: &UserCommand| command.dialect == Dialect::CodexStop;
        if let Some(turn) = self
            .turn
            .as_ref()
            .filter(|_| commands.iter().any(is_repeatable))
            && !cx
                .store
                .lock()?
                .first_telling(&self.session, &format!("ended {turn}"))?
        {
            commands.retain(|command| !is_repeatable(command));
        }
        Ok(())
    }
}

impl Invocation {
    fn correction(&self) -> Option<String> {
        let input = &self
            .event
            .call()
            .filter(|_| self.event.host == Host::Codex)?
            .input;
        Some(
            input["command"]
                .as_str()
                .map_or_else(|| input.to_string(), str::to_owned),
        )
    }

    /// Whether this call is one that the agent was told to make, and so is not to be rewritten again.
    pub(crate) fn is_corrected(&self) -> bool {
        self.correction().is_some_and(|call| {
            self.cx
                .store
                .was_told(&self.agent.id, &format!("correct {call}"))
                .unwrap_or(false)
        })
    }

    /// Codex would run a call that is answered with an ask or a new input, so there each becomes a deny.
    pub(crate) fn fit_to_host(&self, outcome: &mut Outcome) {
        let Some(call) = self.correction() else {
            return;
        };
        match &mut outcome.refusal {
            Some(refusal) if refusal.asks => {
                refusal.asks = false;
                refusal.reason.push_str(
                    "\nThis needs the user's approval, which this host cannot ask for: ask them yourself.",
                );
            }
            None if outcome.modified => {
                // If this cannot be noted, the corrected call is merely judged afresh.
                let _ = self.cx.store.lock().and_then(|locked| {
                    locked.first_telling(&self.agent.id, &format!("correct {call}"))
                });
                let reason =
                    format!("This call has to be changed. Make it again, exactly so:\n{call}");
                outcome.refusal = Some(Refusal {
                    rule: "rewrite".to_owned(),
                    reason,
                    asks: false,
                    id: None,
                });
            }
            _ => {}
        }
    }
}
