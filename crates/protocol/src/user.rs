//! The user's commands as links of the rule chain.

use std::time::Duration;

use anyhow::Result;
use maestro_commands::{Occasion, Reply};
use maestro_core::{Checkout, Config, Dialect, On, UserCommand};

use crate::{Action, Invocation, Kind, Pause, Source, Verdict, wire};

/// The event whose commands run on this one.
pub(crate) fn event_of(kind: &Kind) -> Option<On> {
    Some(match kind {
        Kind::PreTool(_) => On::PreTool,
        Kind::PostTool { .. } => On::PostTool,
        Kind::Prompt {
            from_user: true, ..
        } => On::UserPrompt,
        Kind::Pause(Pause::Notification { .. }) => On::Notification,
        Kind::Stop { .. } => On::Stop,
        Kind::SubagentStop => On::SubagentStop,
        Kind::PreCompact => On::PreCompact,
        Kind::SessionStart(source) if *source != Source::Compact => On::SessionStart,
        Kind::SessionEnd { .. } => On::SessionStop,
        _ => return None,
    })
}

fn is_of_session(event: On) -> bool {
    matches!(event, On::SessionStart | On::SessionStop)
}

/// Whether it runs in a process of its own, once the chain has passed.
pub fn is_detached(config: &Config, command: &UserCommand) -> bool {
    let by_default = command.event == On::PostTool && config.settings.post_tool_async;
    is_of_session(command.event)
        || command.dialect == Dialect::CodexStop
        || command.is_async.unwrap_or(by_default)
}

impl Invocation {
    pub(crate) fn occasion(&self, event: On) -> Occasion {
        let started_in = is_of_session(event).then(|| Checkout::discover(&self.agent.folder));
        let payload =
            serde_json::from_str(self.payload.trim_start_matches('\u{feff}')).unwrap_or_default();
        let occasion = Occasion::new(
            self.cx,
            event,
            started_in.as_ref().unwrap_or(&self.cx.checkout),
            Some(&self.agent),
            payload,
        );
        let Some(call) = self.event.call() else {
            return wire::describe(&self.event, occasion, self.cx);
        };
        let files = match &call.action {
            Action::Read(path, _) => vec![path.clone()],
            _ => self
                .event
                .edits()
                .iter()
                .map(|edit| edit.path.clone())
                .collect(),
        };
        occasion.with_tool(
            wire::names(&call.name),
            &call.input,
            &files,
            call.is_read_only(),
        )
    }

    /// What a command's reply means for the chain, and whether the commands after it still run.
    pub(crate) fn heed(&mut self, event: On, reply: Reply) -> (Verdict, bool) {
        let is_gate = matches!(event, On::PreTool | On::UserPrompt);
        let (warning, goes_on) = match reply {
            Reply::Block(text)
                if matches!(event, On::Stop | On::SubagentStop) && !self.may_hold_turn() =>
            {
                (
                    format!(
                        "the turn has been held open too often, so this is not passed on: {text}"
                    ),
                    false,
                )
            }
            Reply::Block(reason) => return (Verdict::Deny(reason), false),
            Reply::Failed(cause) if is_gate => return (Verdict::Deny(cause), false),
            Reply::Ask(reason) => return (Verdict::Ask(reason), true),
            Reply::Replace(input) => {
                match wire::action(
                    self.event.call().map_or("", |call| &call.name),
                    &input,
                    &self.event.cwd,
                ) {
                    Ok(_) => return (Verdict::Modify(input), true),
                    Err(error) => (
                        format!("a pre_tool command's replacement is not used: {error}"),
                        true,
                    ),
                }
            }
            Reply::Tell(text) => {
                self.tell(text);
                return (Verdict::Pass, true);
            }
            Reply::Failed(text) | Reply::Halt(text) => (text, false),
            Reply::Unheeded(text) => (text, true),
            Reply::Continue | Reply::FinishWorker | Reply::FinishRun => {
                return (Verdict::Pass, true);
            }
        };
        self.tell_user(warning);
        (Verdict::Pass, goes_on)
    }

    /// Starts commands in a process of their own. A session's get what is left of the host's patience.
    pub(crate) fn start_commands(
        &mut self,
        event: On,
        mut commands: Vec<UserCommand>,
    ) -> Result<()> {
        if commands.is_empty() {
            return Ok(());
        }
        if is_of_session(event) && !Checkout::discover(&self.agent.folder).is_repository() {
            let error = format!(
                "the {event} commands were not run: they run in the session's checkout, and {} is in none",
                maestro_core::text::path(&self.agent.folder)
            );
            self.cx
                .store
                .record(&self.entry(maestro_core::Logged::Command).detail(&error))?;
            self.tell_user(error);
            return Ok(());
        }
        self.event.drop_repeats(self.cx, &mut commands)?;
        let occasion = self.occasion(event);
        commands.retain(|command| occasion.calls_for(command));
        let patience = Duration::from_millis(match event {
            _ if commands.is_empty() => return Ok(()),
            _ if commands
                .iter()
                .all(|command| command.is_async == Some(true)) =>
            {
                0
            }
            On::SessionStart => 3500,
            On::SessionStop => 1100,
            _ => 0,
        });
        maestro_commands::start_detached(
            self.cx,
            commands,
            occasion,
            patience.saturating_sub(self.started.elapsed()),
        )
    }
}

/// For a Codex without hooks, whose `notify` is all that we hear of it.
pub(crate) fn on_notification(
    cx: &maestro_core::Context,
    event: &crate::Event,
    payload: serde_json::Value,
) -> Result<()> {
    let (mut commands, problems) = event.stop_commands(cx);
    for problem in cx.config.problems.iter().chain(&problems) {
        cx.store.record(
            &maestro_core::Entry::new(maestro_core::Logged::Command, None)
                .detail(&problem.to_string()),
        )?;
    }
    let occasion = wire::describe(
        event,
        Occasion::new(cx, On::Stop, &cx.checkout, None, payload),
        cx,
    );
    commands.retain(|command| command.dialect == Dialect::CodexStop && occasion.calls_for(command));
    event.drop_repeats(cx, &mut commands)?;
    if commands.is_empty() {
        Ok(())
    } else {
        maestro_commands::start_detached(cx, commands, occasion, Duration::ZERO)
    }
}
