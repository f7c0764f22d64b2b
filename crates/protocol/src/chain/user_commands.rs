//! The user's commands as links of the rule chain, and in a process of their own after it.

use std::cmp::Reverse;
use std::time::Duration;

use anyhow::Result;
use maestro_commands::{CommandEvent, CommandList, Reply, ToolUse};
use maestro_core::{Checkout, Config, Context, Dialect, Entry, EntryKind, On, UserCommand, text};
use maestro_hosts::{Action, Adapter, Decision, Event, EventKind, Hook, Pause, Source, adapters};

use super::{Handler, Outcome, Request};

/// How long a session's start and end wait for their commands, within half of the hosts' timeouts.
const SESSION_START_WAIT: Duration = Duration::from_millis(2200);
const SESSION_STOP_WAIT: Duration = Duration::from_millis(1100);

/// Returns the name under which the user declares commands for this kind of event.
fn trigger_of(kind: &EventKind) -> Option<On> {
    match kind {
        EventKind::PreTool(_) => Some(On::PreTool),
        EventKind::PostTool { .. } => Some(On::PostTool),
        EventKind::Prompt {
            from_user: true, ..
        } => Some(On::UserPrompt),
        EventKind::Pause(Pause::Notification { .. }) => Some(On::Notification),
        EventKind::Stop { .. } => Some(On::Stop),
        EventKind::SubagentStop => Some(On::SubagentStop),
        EventKind::PreCompact => Some(On::PreCompact),
        EventKind::SessionStart(source) if *source != Source::Compact => Some(On::SessionStart),
        EventKind::SessionEnd { .. } => Some(On::SessionStop),
        _ => None,
    }
}

fn is_session_event(trigger: On) -> bool {
    matches!(trigger, On::SessionStart | On::SessionStop)
}

/// Whether the command runs in a process of its own, once the chain has passed.
pub fn is_detached(config: &Config, command: &UserCommand) -> bool {
    if is_session_event(command.event) || command.dialect == Dialect::CodexStop {
        return true;
    }
    let is_async_by_default = command.event == On::PostTool && config.settings.post_tool_async;
    command.is_async.unwrap_or(is_async_by_default)
}

/// The user's commands for one event, in running order.
pub(super) struct UserCommands(CommandList);

impl UserCommands {
    pub(super) fn for_event<H: Handler>(request: &Request) -> Self {
        // `track-file` gets the same events as `post-tool`, which runs their commands.
        let runs_commands =
            !request.is_repeat && !request.cx.store.is_dry() && H::HOOK != Hook::TrackFile;
        let trigger = trigger_of(&request.event.kind);
        if !runs_commands || trigger.is_none() {
            return Self(CommandList::default());
        }

        let mut list = H::commands(request);
        list.commands
            .retain(|command| Some(command.event) == trigger);
        list.commands
            .sort_by_cached_key(|command| Reverse(command.priority));
        Self(list)
    }

    /// Takes out the commands that the chain waits for.
    pub(super) fn take_awaited(&mut self, request: &Request) -> Vec<AwaitedCommand> {
        let awaited = self
            .0
            .commands
            .extract_if(.., |command| !is_detached(&request.cx.config, command));
        awaited
            .map(|command| AwaitedCommand {
                command,
                reply: None,
            })
            .collect()
    }

    pub(super) fn report_problems(&self) -> Outcome {
        let mut outcome = Outcome::pass();
        for problem in &self.0.problems {
            outcome.tell_user(problem.to_string());
        }
        outcome
    }

    /// Starts the commands that are left in a process of their own.
    pub(super) fn start_detached(self, request: &Request) -> Result<Outcome> {
        let mut outcome = Outcome::pass();
        let mut commands = self.0.commands;
        let Some(trigger) = commands.first().map(|command| command.event) else {
            return Ok(outcome);
        };

        let folder = &request.agent.folder;
        if is_session_event(trigger) && !Checkout::discover(folder).is_repository() {
            let problem = format!(
                "the {trigger} commands were not run: they run in the session's checkout, \
                 and {} is in none",
                text::path(folder)
            );
            request
                .cx
                .store
                .record(&request.entry(EntryKind::Command).detail(&problem))?;
            outcome.tell_user(problem);
            return Ok(outcome);
        }

        drop_already_started(request.cx, &request.event, &mut commands)?;
        let event = command_event(request, trigger);
        commands.retain(|command| event.matches(command));
        if commands.is_empty() {
            return Ok(outcome);
        }

        let are_all_async = commands
            .iter()
            .all(|command| command.is_async == Some(true));
        let max_wait = match trigger {
            _ if are_all_async => Duration::ZERO,
            On::SessionStart => SESSION_START_WAIT,
            On::SessionStop => SESSION_STOP_WAIT,
            _ => Duration::ZERO,
        };
        let time_left = max_wait.saturating_sub(request.started.elapsed());
        maestro_commands::start_detached(request.cx, commands, event, time_left)?;
        Ok(outcome)
    }
}

/// Whether the commands after the current one in the chain run.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum LaterCommands {
    Run,
    Skip,
}

/// A command whose reply the chain waits for.
pub(super) struct AwaitedCommand {
    pub(super) command: UserCommand,
    /// Kept, so that the command runs once however often the chain starts again.
    reply: Option<Reply>,
}

impl AwaitedCommand {
    /// Returns `None` if the command is skipped, or does not match the event.
    pub(super) fn run(
        &mut self,
        request: &Request,
        later_commands: &mut LaterCommands,
    ) -> Option<Outcome> {
        if *later_commands == LaterCommands::Skip {
            return None;
        }
        if self.reply.is_none() {
            let event = command_event(request, self.command.event);
            if !event.matches(&self.command) {
                return None;
            }
            let (_, reply) =
                maestro_commands::execute(request.cx, &self.command, &event, &|| false);
            // In a later pass, the input as it is now would undo another command's change.
            let input = request.event.call().map(|call| &call.input);
            self.reply = match reply {
                Reply::Replace(new_input) if Some(&new_input) == input => Some(Reply::Continue),
                reply => Some(reply),
            };
        }

        let reply = self.reply.clone()?;
        if matches!(reply, Reply::Block(_) | Reply::Failed(_) | Reply::Halt(_)) {
            *later_commands = LaterCommands::Skip;
        }
        Some(outcome_of_reply(request, self.command.event, reply))
    }
}

fn outcome_of_reply(request: &Request, trigger: On, reply: Reply) -> Outcome {
    let is_turn_end = matches!(trigger, On::Stop | On::SubagentStop);
    let is_gate = matches!(trigger, On::PreTool | On::UserPrompt);

    let mut outcome = Outcome::pass();
    match reply {
        Reply::Continue | Reply::FinishWorker | Reply::FinishRun => {}
        Reply::Tell(text) => outcome.tell(text),
        Reply::Block(text) if is_turn_end && !request.may_hold_turn() => {
            outcome.tell_user(format!(
                "the turn cannot be held open any longer, so this is not passed on: {text}"
            ));
        }
        Reply::Block(reason) => outcome.decision = Decision::Deny(reason),
        Reply::Failed(cause) if is_gate => outcome.decision = Decision::Deny(cause),
        Reply::Failed(text) | Reply::Halt(text) | Reply::Unheeded(text) => outcome.tell_user(text),
        Reply::Ask(reason) => outcome.decision = Decision::Ask(reason),
        Reply::Replace(input) => {
            let Some(call) = request.event.call() else {
                return outcome;
            };
            match request
                .host()
                .parse_action(&call.name, &input, &request.event.cwd)
            {
                Ok(_) => outcome.decision = Decision::Modify(input),
                Err(error) => outcome.tell_user(format!(
                    "a pre_tool command's replacement is not used: {error}"
                )),
            }
        }
    }
    outcome
}

/// Describes the request's event for the user's commands.
pub(crate) fn command_event(request: &Request, trigger: On) -> CommandEvent {
    let Request {
        cx, event, agent, ..
    } = request;
    // A session's commands run where it started, wherever it has gone since.
    let checkout = if is_session_event(trigger) {
        Checkout::discover(&agent.folder)
    } else {
        cx.checkout.clone()
    };
    let described = CommandEvent::new(
        cx,
        trigger,
        &checkout,
        Some(agent),
        event.payload.to_json().clone(),
    );
    let Some(call) = event.call() else {
        return with_host_details(described, cx, event);
    };

    let files = match &call.action {
        Action::Read(path, _) => vec![path.clone()],
        _ => event.edits().iter().map(|edit| edit.path.clone()).collect(),
    };
    let mut names = vec![call.name.clone()];
    for alias in request.host().tool_aliases(&call.name) {
        names.push((*alias).to_owned());
    }
    described.with_tool_use(ToolUse {
        names,
        input: &call.input,
        files: &files,
        is_read_only: call.is_read_only(),
    })
}

/// Adds what users' scripts expect on an event without a tool. A script that was written for one
/// host gets its variables under every host.
fn with_host_details(mut described: CommandEvent, cx: &Context, event: &Event) -> CommandEvent {
    for (name, value) in adapters().flat_map(|host| host.command_variables(cx, event)) {
        described = described.with_variable(name, &value);
    }
    described.with_subjects(Vec::from_iter(event.subtype.clone()))
}

/// Drops the commands that the end of this turn has started already. A host may report that end
/// both to a hook and by a notification.
fn drop_already_started(
    cx: &Context,
    event: &Event,
    commands: &mut Vec<UserCommand>,
) -> Result<()> {
    let runs_on_both = |command: &UserCommand| command.dialect == Dialect::CodexStop;
    if let Some(turn) = &event.turn
        && let Some(session) = &event.session
        && commands.iter().any(runs_on_both)
        && !cx
            .store
            .lock()?
            .mark_once(session, &format!("ended {turn}"))?
    {
        commands.retain(|command| !runs_on_both(command));
    }
    Ok(())
}

/// Starts the Stop commands for a host without hooks, whose notification is all that we hear of it.
pub(crate) fn start_for_notification(cx: &Context, event: &Event) -> Result<()> {
    let CommandList {
        mut commands,
        problems,
    } = CommandList::with_host_files(cx, &[event.host]);
    for problem in cx.config.problems.iter().chain(&problems) {
        cx.store
            .record(&Entry::new(EntryKind::Command, None).detail(&problem.to_string()))?;
    }

    let described = CommandEvent::new(
        cx,
        On::Stop,
        &cx.checkout,
        None,
        event.payload.to_json().clone(),
    );
    let described = with_host_details(described, cx, event);
    commands.retain(|command| command.dialect == Dialect::CodexStop && described.matches(command));
    drop_already_started(cx, event, &mut commands)?;
    if commands.is_empty() {
        return Ok(());
    }
    maestro_commands::start_detached(cx, commands, described, Duration::ZERO)
}
