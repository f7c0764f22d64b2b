//! The one executor.

use std::process::Command;
use std::time::Duration;

use maestro_core::process::{self, Limits};
use maestro_core::{
    Context, Digest, Entry, Logged, OnError, Record, Timestamp, UserCommand, Var, text,
};
use serde::{Deserialize, Serialize};

use crate::reply::reply_to;
use crate::{Occasion, Reply, scripts};

/// Bytes kept of stdout, and of stderr.
const OUTPUT_LIMIT: usize = 1 << 20;

/// Says when a command is to be ended before its time.
pub type Stop<'a> = &'a dyn Fn() -> bool;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Executed {
    /// `None` if it was killed, or never ran.
    pub code: Option<i32>,
    pub timed_out: bool,
    pub stdout: String,
    pub stderr: String,
}

#[derive(Serialize, Deserialize)]
struct Cached {
    time: Timestamp,
    executed: Executed,
}

impl Record for Cached {
    const FOLDER: &str = "answers";
}

fn run(command: &UserCommand, occasion: &Occasion, stop: Stop) -> Executed {
    let mut shell = Command::new("/bin/sh");
    shell
        .arg("-c")
        .arg(&command.command)
        .current_dir(&occasion.folder)
        .env_remove(Var::HookInput.name())
        .envs(occasion.variables(command));
    let limits = Limits {
        timeout: Some(command.timeout),
        output: OUTPUT_LIMIT,
    };
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    match process::run_watched(
        &mut shell,
        occasion.stdin(command).as_bytes(),
        limits,
        &mut |_, _| stop(),
    ) {
        Ok(output) => Executed {
            code: output.code(),
            timed_out: output.status.is_none() && !stop(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        },
        Err(error) => Executed {
            code: Some(127),
            stderr: error.to_string(),
            ..Executed::default()
        },
    }
}

/// A store that fails only costs the cache.
fn run_cached(cx: &Context, command: &UserCommand, occasion: &Occasion, stop: Stop) -> Executed {
    let Some(sameness) = occasion.sameness.as_ref().filter(|_| command.cache) else {
        return run(command, occasion, stop);
    };
    let key = Digest::of(format!("{command:?} {sameness}").as_bytes());
    let is_fresh = |cached: &Cached| {
        cached.time.is_within(
            Duration::from_secs(cx.config.settings.cache_ttl_seconds),
            Timestamp::now(),
        )
    };
    if let Some(cached) = cx.store.load(key.as_str()).ok().flatten().filter(is_fresh) {
        return cached.executed;
    }
    let executed = run(command, occasion, stop);
    if matches!(executed.code, Some(0 | 2)) {
        let [stdout, stderr] = [&executed.stdout, &executed.stderr]
            .map(|text| maestro_core::secrets::mask_evident(text));
        let cached = Cached {
            time: Timestamp::now(),
            executed: Executed {
                stdout,
                stderr,
                ..executed.clone()
            },
        };
        let _ = cx
            .store
            .lock()
            .and_then(|locked| locked.save(key.as_str(), &cached));
    }
    executed
}

/// Runs one command. A failure goes to the journal, and its reply names the command.
pub fn execute(
    cx: &Context,
    command: &UserCommand,
    occasion: &Occasion,
    stop: Stop,
) -> (Executed, Reply) {
    let (executed, reply) = match scripts::untrusted(cx, command, occasion) {
        Some(script) => (
            Executed::default(),
            Reply::Unheeded(format!(
                "was skipped: {} is not trusted as it is now; review it and run `maestro trust`",
                text::path(&script)
            )),
        ),
        None => {
            let executed = run_cached(cx, command, occasion, stop);
            let reply = reply_to(command, &executed);
            (executed, reply)
        }
    };
    let (Reply::Failed(cause) | Reply::Unheeded(cause)) = &reply else {
        return (executed, reply);
    };
    let trouble = format!(
        "the {} command `{}` {cause}",
        command.event,
        command.label()
    );
    // The caller is told as well, so a store that fails hides nothing.
    let _ = cx
        .store
        .record(&Entry::new(Logged::Command, occasion.agent.as_ref()).detail(&trouble));
    let reply = match (&reply, command.on_error) {
        (Reply::Failed(_), OnError::Ignore) => Reply::Continue,
        (Reply::Failed(_), OnError::Fail) => Reply::Failed(trouble),
        _ => Reply::Unheeded(trouble),
    };
    (executed, reply)
}

/// Runs the commands that the occasion calls for, in order, until one halts, blocks, or fails with
/// `on_error = "fail"`. Returns that reply, if any.
pub fn run_list(
    cx: &Context,
    commands: &[UserCommand],
    occasion: &Occasion,
    stop: Stop,
    mut each: impl FnMut(&UserCommand, &Executed, &Reply),
) -> Option<Reply> {
    commands
        .iter()
        .filter(|command| occasion.calls_for(command))
        .take_while(|_| !stop())
        .find_map(|command| {
            let (executed, reply) = execute(cx, command, occasion, stop);
            each(command, &executed, &reply);
            matches!(
                reply,
                Reply::Failed(_)
                    | Reply::Halt(_)
                    | Reply::Block(_)
                    | Reply::FinishWorker
                    | Reply::FinishRun
            )
            .then_some(reply)
        })
}
