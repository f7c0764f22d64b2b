//! Runs a hook binary. Whatever goes wrong, it exits 0, decides nothing and records why.

mod answer;
mod arrival;
mod dispatch;
mod entry;
mod health;
mod notices;
mod options;
mod respond;
mod unsupported;
mod waking;

use std::io::{self, IsTerminal, Read, Write};
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, bail};
use maestro_core::{
    Checkout, Config, Context, DecisionKind, Entry, EntryKind, Env, Sample, Store, Timing, Var,
    text,
};
use maestro_hosts::{Adapter, Event, Hook, Payload, Sender, adapter, adapters};
use serde_json::Value;

use self::options::{Options, usage};
use self::respond::respond;
use crate::chain::Handler;
use crate::chain::trace::{journal_fault, print_to_stderr};
use crate::chain::user_commands::start_for_notification;

const PAYLOAD_LIMIT: u64 = 64 << 20;

/// The exit code by which a hook in the background has its host start a turn.
const WAKE_EXIT_CODE: u8 = 2;

/// Answers one event, and returns the exit code.
pub fn main<H: Handler>() -> u8 {
    let hook = H::HOOK;
    entry::ignore_write_signals();
    // A panic is caught and reported as one line.
    panic::set_hook(Box::new(|_| {}));

    // A stuck lock must not bring a hook near the time at which its host kills it.
    if let Some(seconds) = hook.timeout_seconds() {
        Store::limit_lock_wait(Duration::from_secs(seconds) / 3);
    }

    let env = Env::capture();
    let arguments = std::env::args_os()
        .skip(1)
        .map(|argument| argument.to_string_lossy().into_owned());
    let options = Options::parse(arguments);
    if let Ok(options) = &options
        && let Some(exit_code) = run_special_mode(hook, &env, options)
    {
        return exit_code;
    }

    fail_open(hook, &env, || {
        // The payload is read in any case, so that the host meets no broken pipe.
        let payload = read_payload(&env);
        if !env.is_on(Var::Disable)
            && let Some(answer) = respond::<H>(&env, &options?, payload?)?
        {
            print(&answer.to_string());
        }
        Ok(())
    });
    0
}

/// Handles the arguments that ask for something other than the rules, and returns the exit code.
fn run_special_mode(hook: Hook, env: &Env, options: &Options) -> Option<u8> {
    if options.version {
        print(&format!("{} {}", hook.binary(), env!("CARGO_PKG_VERSION")));
    } else if hook == Hook::Stop
        && let Some(json) = &options.notification
    {
        fail_open(hook, env, || handle_notification(env, options, json));
    } else if options.help || (env.get(Var::HookInput).is_none() && io::stdin().is_terminal()) {
        print(&usage(hook));
    } else if options.wake {
        if fail_open(hook, env, || wait_for_message(hook, env, options)) == Some(true) {
            print_to_stderr(hook, "there is a message for you");
            return Some(WAKE_EXIT_CODE);
        }
    } else {
        return None;
    }
    Some(0)
}

fn print(text: &str) {
    // A host that has stopped listening needs no answer.
    let _ = writeln!(io::stdout(), "{text}");
}

fn handle_notification(env: &Env, options: &Options, json: &str) -> Result<()> {
    let Ok(argument) = serde_json::from_str::<Value>(json) else {
        bail!("the last argument is not JSON")
    };
    for host in adapters() {
        if let Some(event) = host.parse_notification(&argument, current_folder)?
            && let Some(cx) = open_context(env, &event, options)?
        {
            return start_for_notification(&cx, &event);
        }
    }
    Ok(())
}

/// Returns whether a message has come while the agent is idle.
fn wait_for_message(hook: Hook, env: &Env, options: &Options) -> Result<bool> {
    let payload = Payload::parse(read_payload(env)?)?;
    let Sender::Supported(host) = options.sender_of(&payload, env) else {
        return Ok(false);
    };
    let Some(event) = adapter(host).parse_event(payload, hook, current_folder)? else {
        return Ok(false);
    };
    let Some(cx) = open_context(env, &event, options)? else {
        return Ok(false);
    };
    waking::wait_for_message(&cx, &event)
}

/// Returns `None` if the hooks are switched off.
fn open_context(env: &Env, event: &Event, options: &Options) -> Result<Option<Context>> {
    let checkout = Checkout::discover(&event.cwd);
    let config = Config::load(&checkout, env, options.config.as_deref());
    if env.is_on(Var::Disable) || !config.settings.enabled {
        return Ok(None);
    }
    let store = Store::open(&checkout, env)?;
    Ok(Some(Context {
        env: env.clone(),
        checkout,
        config,
        store,
    }))
}

fn current_folder() -> PathBuf {
    std::env::current_dir().unwrap_or_else(|_| "/".into())
}

fn read_payload(env: &Env) -> Result<String> {
    let bytes = match env.get(Var::HookInput) {
        Some(payload) => payload.into(),
        None => read_stdin()?,
    };
    let Ok(text) = text::from_bytes(&bytes) else {
        bail!("the payload is not UTF-8")
    };
    Ok(text.into_owned())
}

fn read_stdin() -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(64 * 1024);
    io::stdin()
        .take(PAYLOAD_LIMIT + 1)
        .read_to_end(&mut bytes)
        .context("cannot read the payload")?;
    if bytes.len() as u64 > PAYLOAD_LIMIT {
        // Reading on spares the host a broken pipe.
        let mut rest = io::stdin().take(16 * PAYLOAD_LIMIT);
        io::copy(&mut rest, &mut io::sink()).context("cannot read the payload")?;
        bail!("the payload is over 64 MiB");
    }
    Ok(bytes)
}

/// Turns a panic into an error.
fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let panic = match panic::catch_unwind(AssertUnwindSafe(work)) {
        Ok(result) => return result,
        Err(panic) => panic,
    };

    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    let message = panic
        .downcast_ref::<&str>()
        .copied()
        .or(formatted)
        .unwrap_or("unknown");
    // What follows a backquote is data, such as the text that a bad slice was taken from.
    bail!("panic: {}", message.split('`').next().unwrap_or_default())
}

/// Runs `work`, and records its fault in the store of the current folder. This is for faults from
/// before the payload has told us where the agent is.
fn fail_open<T>(hook: Hook, env: &Env, work: impl FnOnce() -> Result<T>) -> Option<T> {
    let start = Instant::now();
    let error = match catch_panic(work) {
        Ok(value) => return Some(value),
        Err(error) => error,
    };

    let store = Store::open(&Checkout::discover(&current_folder()), env).ok();
    journal_fault(
        hook,
        store.as_ref(),
        env,
        Entry::new(EntryKind::Fault, None),
        &error,
    );
    if let Some(store) = store {
        let timing = Timing::new(hook.binary(), DecisionKind::Error, start.elapsed());
        // The fault is recorded, so a store that cannot count it hides nothing.
        let _ = store.sample(&Sample {
            hook: timing,
            ..Sample::default()
        });
    }
    None
}

#[cfg(test)]
mod tests;
