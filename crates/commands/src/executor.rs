//! Runs the user's commands. No other code does.

use std::process::Command;
use std::time::Duration;

use maestro_core::process::{self, Limits};
use maestro_core::{
    Context, Digest, Entry, EntryKind, OnError, Record, Timestamp, UserCommand, Var, secrets, text,
};
use serde::{Deserialize, Serialize};

use crate::event::CommandEvent;
use crate::reply::{CommandOutput, Reply, interpret};
use crate::scripts::find_untrusted;

/// Bytes kept of stdout, and of stderr.
const OUTPUT_LIMIT: usize = 1 << 20;

/// Says when a command is to be ended before its time.
pub type ShouldStop<'a> = &'a dyn Fn() -> bool;

#[derive(Serialize, Deserialize)]
struct CachedOutput {
    time: Timestamp,
    #[serde(rename = "executed")]
    output: CommandOutput,
}

impl Record for CachedOutput {
    const FOLDER: &str = "answers";
}

/// Runs the commands that match the event, in order, and passes each result to `each`.
///
/// Returns the reply that ended the list early, if one did.
pub fn run_list(
    cx: &Context,
    commands: &[UserCommand],
    event: &CommandEvent,
    should_stop: ShouldStop,
    mut each: impl FnMut(&UserCommand, &CommandOutput, &Reply),
) -> Option<Reply> {
    for command in commands.iter().filter(|command| event.matches(command)) {
        if should_stop() {
            break;
        }
        let (output, reply) = execute(cx, command, event, should_stop);
        each(command, &output, &reply);
        if reply.ends_list() {
            return Some(reply);
        }
    }
    None
}

/// Runs one command, if it is trusted. A failure goes to the journal, and its reply names the
/// command.
pub fn execute(
    cx: &Context,
    command: &UserCommand,
    event: &CommandEvent,
    should_stop: ShouldStop,
) -> (CommandOutput, Reply) {
    let record_problem = |cause: &str| {
        let problem = format!(
            "the {} command `{}` {cause}",
            command.event,
            command.label()
        );
        // The caller is told as well, so a store that fails hides nothing.
        let _ = cx
            .store
            .record(&Entry::new(EntryKind::Command, event.agent.as_ref()).detail(&problem));
        problem
    };

    if let Some(script) = find_untrusted(cx, command, event) {
        let cause = format!(
            "was skipped: {} is not trusted as it is now; review it and run `maestro trust`",
            text::path(&script)
        );
        return (
            CommandOutput::default(),
            Reply::Unheeded(record_problem(&cause)),
        );
    }

    let output = run_or_reuse(cx, command, event, should_stop);
    let reply = match interpret(command, &output) {
        Reply::Failed(cause) => {
            let problem = record_problem(&cause);
            match command.on_error {
                OnError::Ignore => Reply::Continue,
                OnError::Warn => Reply::Unheeded(problem),
                OnError::Fail => Reply::Failed(problem),
            }
        }
        Reply::Unheeded(cause) => Reply::Unheeded(record_problem(&cause)),
        reply => reply,
    };
    (output, reply)
}

/// Runs the command, unless it has a cached answer for an equal call. A store that fails costs
/// only the cache.
fn run_or_reuse(
    cx: &Context,
    command: &UserCommand,
    event: &CommandEvent,
    should_stop: ShouldStop,
) -> CommandOutput {
    let key = match &event.cache_key {
        Some(call) if command.cache => Digest::of(format!("{command:?} {call}").as_bytes()),
        _ => return run(command, event, should_stop),
    };

    let lifetime = Duration::from_secs(cx.config.settings.cache_ttl_seconds);
    if let Ok(Some(cached)) = cx.store.load::<CachedOutput>(&key)
        && cached.time.is_recent(lifetime)
    {
        return cached.output;
    }

    let output = run(command, event, should_stop);
    let is_answer = matches!(output.code, Some(0 | 2));
    if is_answer {
        let masked = CommandOutput {
            stdout: secrets::mask_evident(&output.stdout),
            stderr: secrets::mask_evident(&output.stderr),
            ..output
        };
        let cached = CachedOutput {
            time: Timestamp::now(),
            output: masked,
        };
        let _ = cx
            .store
            .lock()
            .and_then(|locked| locked.save(&key, &cached));
    }
    output
}

fn run(command: &UserCommand, event: &CommandEvent, should_stop: ShouldStop) -> CommandOutput {
    let mut shell = Command::new("/bin/sh");
    shell
        .args(["-c", &command.command])
        .current_dir(&event.folder)
        .env_remove(Var::HookInput.name())
        .envs(event.variables(command));
    let input = event.stdin(command);
    let limits = Limits {
        timeout: Some(command.timeout),
        output: OUTPUT_LIMIT,
    };

    match process::run_watched(&mut shell, input.as_bytes(), limits, &mut |_, _| {
        should_stop()
    }) {
        Ok(output) => CommandOutput {
            code: output.code(),
            timed_out: output.status.is_none() && !should_stop(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        },
        // A shell gives 127 for a command that it cannot start.
        Err(error) => CommandOutput {
            code: Some(127),
            stderr: error.to_string(),
            ..CommandOutput::default()
        },
    }
}
