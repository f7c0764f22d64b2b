//! The fail-open runner: whatever goes wrong, the hook exits 0, decides nothing and records why.

use std::io::{self, IsTerminal, Read, Write};
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context as _, Result, anyhow, ensure};
use maestro_core::{
    Agent, Checkout, Config, Context, Entry, Env, Logged, Ruling, Sample, Store, Timing, Var,
};
use serde_json::{Value, json};

use crate::arrival::{Arrival, arrive};
use crate::options::{Options, usage};
use crate::wire::{self, Decision};
use crate::{
    Event, Handler, Hook, Invocation, Kind, Outcome, chain, faults, notices, reports, user, waking,
};

const PAYLOAD_LIMIT: u64 = 64 << 20;

/// Answers one event, and returns the exit code.
pub fn main<H: Handler>() -> u8 {
    crate::entry::ignore_write_signals();
    // A panic is reported below, as one line.
    panic::set_hook(Box::new(|_| {}));
    let env = Env::capture();
    let options = Options::parse(
        std::env::args_os()
            .skip(1)
            .map(|arg| arg.to_string_lossy().into_owned()),
    );
    let text = match &options {
        Ok(options) if options.version => Some(format!(
            "{} {}",
            H::HOOK.binary(),
            env!("CARGO_PKG_VERSION")
        )),
        Ok(
            options @ Options {
                notification: Some(json),
                ..
            },
        ) if H::HOOK == Hook::Stop => fail_open(H::HOOK, &env, || {
            let Some((event, payload)) = wire::parse_notification(json, current_folder)? else {
                return Ok(None);
            };
            open_for(&env, &event, options)?
                .map_or(Ok(()), |cx| user::on_notification(&cx, &event, payload))
                .map(|()| None)
        }),
        Ok(options)
            if options.help || env.get(Var::HookInput).is_none() && io::stdin().is_terminal() =>
        {
            Some(usage(H::HOOK))
        }
        Ok(options) if options.wake => return wake(H::HOOK, &env, options),
        _ => fail_open(H::HOOK, &env, || {
            let payload = read_payload(&env);
            if env.is_on(Var::Disable) {
                Ok(None)
            } else {
                respond::<H>(&env, &options?, payload?.leak())
            }
        })
        .map(|answer| answer.to_string()),
    };
    if let Some(text) = text {
        // A host that has stopped listening needs no answer.
        let _ = writeln!(io::stdout(), "{text}");
    }
    0
}

/// `None` if the hooks are switched off.
fn open_for(env: &Env, event: &Event, options: &Options) -> Result<Option<Context>> {
    let checkout = Checkout::discover(&event.cwd);
    let config = Config::load(&checkout, env, options.config.as_deref());
    if env.is_on(Var::Disable) || !config.settings.enabled {
        return Ok(None);
    }
    Ok(Some(Context {
        env: env.clone(),
        store: Store::open(&checkout, env)?,
        checkout,
        config,
    }))
}

fn wake(hook: Hook, env: &Env, options: &Options) -> u8 {
    let woken = fail_open(hook, env, || {
        let Some(event) = wire::parse(&read_payload(env)?, hook, None, current_folder)? else {
            return Ok(None);
        };
        let Some(cx) = open_for(env, &event, options)? else {
            return Ok(None);
        };
        Ok(waking::await_message(&cx, &event)?.then_some(()))
    });
    woken.map_or(0, |()| {
        faults::say(hook, "another agent has sent you a message");
        2
    })
}

fn current_folder() -> PathBuf {
    std::env::current_dir().unwrap_or_else(|_| "/".into())
}

fn catching<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic
            .downcast_ref::<&str>()
            .copied()
            .or(panic.downcast_ref::<String>().map(String::as_str));
        // What follows a backquote is data, such as the text that a bad slice was taken from.
        Err(anyhow!(
            "panic: {}",
            message
                .and_then(|message| message.split('`').next())
                .unwrap_or("unknown")
        ))
    })
}

/// For faults before the payload has told us where the agent is.
fn fail_open<T>(hook: Hook, env: &Env, work: impl FnOnce() -> Result<Option<T>>) -> Option<T> {
    let start = Instant::now();
    catching(work).unwrap_or_else(|error| {
        let store = Store::open(&Checkout::discover(&current_folder()), env).ok();
        faults::record(
            hook,
            store.as_ref(),
            env,
            Entry::new(Logged::Fault, None),
            &format!("{error:#}"),
        );
        // The fault is recorded; its count is a nicety.
        let _ = store.map(|store| {
            store.sample(&Sample {
                hook: Timing::new(hook.binary(), Ruling::Error, start.elapsed()),
                ..Sample::default()
            })
        });
        None
    })
}

fn read_payload(env: &Env) -> Result<String> {
    if let Some(payload) = env.get(Var::HookInput) {
        return Ok(payload.to_owned());
    }
    let mut bytes = Vec::with_capacity(64 * 1024);
    io::stdin()
        .take(PAYLOAD_LIMIT + 1)
        .read_to_end(&mut bytes)
        .context("cannot read the payload")?;
    if bytes.len() as u64 > PAYLOAD_LIMIT {
        // Reading on spares the host a broken pipe.
        io::copy(&mut io::stdin().take(16 * PAYLOAD_LIMIT), &mut io::sink())
            .context("cannot read the payload")?;
    }
    ensure!(
        bytes.len() as u64 <= PAYLOAD_LIMIT,
        "the payload is over 64 MiB"
    );
    String::from_utf8(bytes).map_err(|_| anyhow!("the payload is not UTF-8"))
}

fn respond<H: Handler>(
    env: &Env,
    options: &Options,
    payload: &'static str,
) -> Result<Option<Value>> {
    let start = Instant::now();
    let Some(event) = wire::parse(payload, H::HOOK, options.host, current_folder)? else {
        return Ok(None);
    };
    let checkout = Checkout::discover(&event.cwd);
    let config = Config::load(&checkout, env, options.config.as_deref());
    if !config.settings.enabled {
        return Ok(None);
    }
    // An edit in another repository must meet that repository's agents.
    let elsewhere = event
        .edits()
        .first()
        .filter(|edit| !checkout.is_repository() || !edit.path.starts_with(&checkout.root));
    let site = elsewhere
        .and_then(|edit| Checkout::around(&edit.path))
        .unwrap_or_else(|| checkout.clone());
    let session = event.session.clone();
    let is_rare = matches!(event.kind, Kind::SessionStart(_) | Kind::Prompt { .. });
    let handled = catching(|| {
        let cx = Context {
            env: env.clone(),
            store: Store::open(&site, env)?,
            checkout,
            config,
        };
        // Leaked, because rules hold on to it and the process is about to end.
        handle::<H>(Box::leak(Box::new(cx)), event, options, payload, start)
    });
    let (mut answer, reduced) = handled.unwrap_or_else(|error| {
        let entry = Entry::new(Logged::Fault, Some(&session));
        faults::record(
            H::HOOK,
            Store::open(&site, env).ok().as_ref(),
            env,
            entry,
            &format!("{error:#}"),
        );
        (None, faults::reduction(&error, &site, env))
    });
    if let Some(warning) = reduced.and_then(|cause| faults::warning(env, &session, &cause, is_rare))
    {
        let answer = answer.get_or_insert_with(|| json!({}));
        answer["systemMessage"] = format!(
            "{warning}\n{}",
            answer["systemMessage"].as_str().unwrap_or_default()
        )
        .trim_end()
        .into();
    }
    Ok(answer)
}

/// The answer, and why protection is reduced if it is.
fn handle<H: Handler>(
    cx: &'static Context,
    event: Event,
    options: &Options,
    payload: &'static str,
    start: Instant,
) -> Result<(Option<Value>, Option<String>)> {
    let arrival = match H::HOOK {
        // It runs beside `post-tool`, which does all the coordination.
        Hook::TrackFile => {
            let stranger = || Agent {
                id: event.agent().clone(),
                role: options.role(),
                ..Agent::default()
            };
            Arrival::First(cx.store.load(event.agent())?.unwrap_or_else(stranger))
        }
        _ => arrive(cx, &event, options.role(), payload)?,
    };
    let mut invocation = match arrival {
        Arrival::First(agent) => Invocation::new(cx, H::HOOK, event, agent),
        Arrival::Second(agent) => Invocation {
            second: true,
            ..Invocation::new(cx, H::HOOK, event, agent)
        },
        Arrival::Nothing => return Ok((None, None)),
    };
    (invocation.payload, invocation.started) = (payload, start);
    let awaited = reports::awaited(&invocation.agent);
    let outcome = chain::run::<H>(&mut invocation)?;
    let (for_agent, for_user) =
        wrap_up::<H>(&mut invocation, &outcome, awaited).unwrap_or_else(|error| {
            invocation.fault("deliver", &error);
            Default::default()
        });
    if let Err(error) = invocation.measure(&outcome, !for_agent.is_empty()) {
        invocation.fault("metrics", &error);
    }
    let input = invocation
        .event
        .call()
        .filter(|_| outcome.modified && !outcome.is_denied())
        .map(|call| call.input.clone());
    let answer = wire::render(
        &invocation.event,
        Decision {
            refusal: outcome.refusal,
            input,
            for_agent,
            for_user,
        },
    );
    let deletion = invocation
        .has_lost_store()
        .then(|| "the store was deleted, so earlier claims and versions are gone".to_owned());
    let damage = cx
        .store
        .found_damage()
        .then(|| "damaged state was set aside, so some claims may be forgotten".to_owned());
    Ok((answer, invocation.reduced.or(damage).or(deletion)))
}

/// Journals the outcome, and returns the texts for the agent and for its user.
fn wrap_up<H: Handler>(
    invocation: &mut Invocation,
    outcome: &Outcome,
    awaited: Option<String>,
) -> Result<(String, String)> {
    let cx = invocation.cx;
    let reaches_agent = match invocation.event.kind {
        _ if H::HOOK == Hook::TrackFile => false,
        Kind::SessionStart(_)
        | Kind::SubagentStart
        | Kind::PreTool(_)
        | Kind::PostTool { .. }
        | Kind::Batch(_) => true,
        Kind::Prompt { .. } => !outcome.is_denied(),
        // Context would force another turn, so it only goes along with a turn that is held anyway.
        Kind::Stop { .. } | Kind::SubagentStop => outcome.is_denied(),
        Kind::Pause(_) | Kind::PreCompact | Kind::SessionEnd { .. } => false,
    };
    if reaches_agent {
        for problem in cx
            .config
            .problems
            .iter()
            .chain(&chain::unknown_rules::<H>(&cx.config))
        {
            invocation.tell_user(problem.to_string());
        }
    }
    if let Some(refusal) = &outcome.refusal {
        let entry = invocation.entry(if refusal.asks {
            Logged::Ask
        } else {
            Logged::Deny
        });
        let mut entry = entry.detail(refusal.reason.lines().next().unwrap_or_default());
        if let Some(file) = invocation
            .event
            .edits()
            .first()
            .and_then(|edit| cx.checkout.locate(&edit.path))
        {
            entry = entry.file(&file);
        }
        cx.store.record(&Entry {
            rule: Some(refusal.rule.clone()),
            id: refusal.id.clone(),
            ..entry
        })?;
    }
    let texts = notices::deliver(invocation, reaches_agent)?;
    if let Err(error) = invocation.report_state(awaited) {
        invocation.fault("server_report", &error);
    }

    Ok(texts)
}

#[cfg(test)]
mod tests;
