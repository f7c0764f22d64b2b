//! From a payload to the host's answer.

use std::time::Instant;

use anyhow::Result;
use maestro_core::{
    Checkout, Config, Context, DecisionKind, Entry, EntryKind, Env, Sample, ShownRefusal, State,
    Store, Timing, process, secrets, text,
};
use maestro_hosts::{Adapter, Answer, Event, EventKind, Hook, Payload, SIGNATURE, Sender, adapter};
use serde_json::Value;

use super::arrival::arrive;
use super::notices::{Delivered, Reach};
use super::options::Options;
use super::{answer, catch_panic, current_folder, dispatch, health, notices, unsupported};
use crate::chain::trace::{Trace, as_store_failure, journal_fault};
use crate::chain::{self, ChainResult, Handler, Outcome, Refusal, Request, allowance};
use crate::reports;

/// Returns the JSON to print, if there is any.
pub(super) fn respond<H: Handler>(
    env: &Env,
    options: &Options,
    payload: String,
) -> Result<Option<Value>> {
    let started = Instant::now();
    let payload = Payload::parse(payload)?;
    let host = match options.sender_of(&payload, env) {
        Sender::Supported(host) => host,
        Sender::Unsupported(name) => {
            return unsupported::warn(env, options, H::HOOK, &payload, name);
        }
    };
    match adapter(host).parse_event(payload, H::HOOK, current_folder)? {
        Some(event) => respond_to_event::<H>(env, options, event, started),
        None => Ok(None),
    }
}

fn respond_to_event<H: Handler>(
    env: &Env,
    options: &Options,
    event: Event,
    started: Instant,
) -> Result<Option<Value>> {
    let checkout = Checkout::discover(&event.cwd);
    let config = Config::load(&checkout, env, options.config.as_deref());
    if !config.settings.enabled {
        return Ok(None);
    }

    let store_owner = checkout_with_store(&event, &checkout);
    let answer_to_fault = |event: &Event, error: anyhow::Error| {
        let store = Store::open(&store_owner, env).ok();
        let entry = Entry::new(EntryKind::Fault, event.session.as_ref());
        journal_fault(H::HOOK, store.as_ref(), env, entry, &error);

        let mut answer = Answer::default();
        if let Some(cause) = as_store_failure(&error, &store_owner, env) {
            answer
                .for_user
                .extend(health::warn_once(env, event, &cause));
        }
        adapter(event.host).render(event, answer)
    };

    let opened = catch_panic(|| {
        let store = Store::open(&store_owner, env)?;
        // Leaked, because the rules' state holds on to it and the process is about to end.
        let cx: &'static Context = Box::leak(Box::new(Context {
            env: env.clone(),
            checkout,
            config,
            store,
        }));
        Ok((cx, arrive(cx, H::HOOK, &event, options.role())?))
    });
    let (cx, arrival) = match opened {
        Ok((cx, Some(arrival))) => (cx, arrival),
        Ok((_, None)) => return Ok(None),
        Err(error) => return Ok(answer_to_fault(&event, error)),
    };

    let mut request = Request {
        cx,
        event,
        agent: arrival.agent,
        is_repeat: arrival.is_repeat,
        started,
    };
    recognise_own_prompt(&mut request);
    let mut trace = Trace::new(H::HOOK);
    let mut answer = match catch_panic(|| handle::<H>(&mut request, &mut trace)) {
        Ok(answer) => answer,
        Err(error) => return Ok(answer_to_fault(&request.event, error)),
    };

    health::remember_store(&request);
    let mut store_problem = trace.store_failure.or_else(|| health::describe_damage(cx));
    if store_problem.is_none() && arrival.is_new {
        store_problem = health::describe_deletion(&request);
    }
    if let Some(cause) = store_problem
        && let Some(warning) = health::warn_once(env, &request.event, &cause)
    {
        answer.for_user.insert(0, warning);
    }
    Ok(request.host().render(&request.event, answer))
}

/// Some hosts feed our reason to hold a turn open back as a prompt, which is then not the user's.
fn recognise_own_prompt(request: &mut Request) {
    let is_held = request.agent.stops_held > 0 && request.agent.state == State::Working;
    if let EventKind::Prompt { text, from_user } = &mut request.event.kind
        && is_held
        && text.starts_with(SIGNATURE)
    {
        *from_user = false;
    }
}

/// Returns the checkout whose store the event belongs in. An edit in another repository must meet
/// that repository's agents.
fn checkout_with_store(event: &Event, here: &Checkout) -> Checkout {
    if let Some(edit) = event.edits().first()
        && !(here.is_repository() && edit.path.starts_with(&here.root))
        && let Some(other) = Checkout::around(&edit.path)
    {
        return other;
    }
    here.clone()
}

/// Runs the chain, and does all that follows from its result.
fn handle<H: Handler>(request: &mut Request, trace: &mut Trace) -> Result<Answer> {
    let awaited_before = reports::awaited_input(&request.agent);
    let (result, outcome) = chain::run::<H>(request, trace)?;

    let mut delivered = Delivered::default();
    match record_and_deliver::<H>(request, &result, outcome) {
        Ok(texts) => {
            delivered = texts;
            if let Err(error) = reports::report_waiting(request, awaited_before) {
                trace.record_fault(request, "server_report", &error);
            }
        }
        Err(error) => trace.record_fault(request, "deliver", &error),
    }

    if let Err(error) = record_metrics(request, trace, &result, &delivered) {
        trace.record_fault(request, "metrics", &error);
    }
    let mut answer = answer::build(request, result, delivered);
    if let Err(error) = dispatch::consult_server(request, H::HOOK, &mut answer) {
        trace.record_fault(request, "server_dispatch", &error);
    }
    Ok(answer)
}

/// Journals a refusal, saves the agent, and collects what is to be said.
fn record_and_deliver<H: Handler>(
    request: &mut Request,
    result: &ChainResult,
    mut outcome: Outcome,
) -> Result<Delivered> {
    let reach = reach_of_answer(H::HOOK, &request.event, result);
    if reach != Reach::UserOnly {
        let config = &request.cx.config;
        for problem in config
            .problems
            .iter()
            .chain(&chain::unknown_rules::<H>(config))
        {
            outcome.tell_user(problem.to_string());
        }
    }
    if let Some(refusal) = &result.refusal {
        journal_refusal(request, refusal)?;
    }

    let delivered = notices::deliver(request, &mut outcome, reach)?;
    if let Some(agent) = outcome.saved_agent {
        request.agent = agent;
    }
    Ok(delivered)
}

fn reach_of_answer(hook: Hook, event: &Event, result: &ChainResult) -> Reach {
    if hook == Hook::TrackFile {
        return Reach::UserOnly;
    }

    match event.kind {
        EventKind::SessionStart(_) | EventKind::SubagentStart => Reach::AgentAndUser,
        EventKind::PreTool(_) | EventKind::PostTool { .. } | EventKind::Batch(_) => {
            if adapter(event.host).takes_context(event) {
                Reach::AgentAndUser
            } else {
                Reach::AgentLater
            }
        }
        EventKind::Prompt { .. } if !result.is_denied() => Reach::AgentAndUser,
        // Context would force another turn, so it only goes along with a turn that is held anyway.
        EventKind::Stop { .. } | EventKind::SubagentStop if result.is_denied() => {
            Reach::AgentAndUser
        }
        _ => Reach::UserOnly,
    }
}

fn journal_refusal(request: &Request, refusal: &Refusal) -> Result<()> {
    let kind = if refusal.asks {
        EntryKind::Ask
    } else {
        EntryKind::Deny
    };
    // Later lines may quote a file's content.
    let mut entry = request
        .entry(kind)
        .detail(text::first_line(&refusal.reason));
    if let Some(edit) = request.event.edits().first()
        && let Some(file) = request.cx.checkout.locate(&edit.path)
    {
        entry = entry.file(&file);
    }
    entry.rule = Some(refusal.rule.clone());
    entry.id = refusal.id.clone();

    if let Some(id) = &refusal.id
        && let Some(call) = allowance::call_id(request)
    {
        let shown = ShownRefusal {
            call,
            objections: refusal.objections.clone(),
            summary: summarise_call(request),
            reason: text::cut(&secrets::mask(&refusal.reason), 500),
        };
        request.cx.store.lock()?.save(id, &shown)?;
    }
    Ok(request.cx.store.record(&entry)?)
}

/// Says what was refused, for the user who may allow it.
fn summarise_call(request: &Request) -> String {
    if let Some(command) = request.event.command() {
        return text::excerpt(&secrets::mask(command), 300);
    }
    match request.event.call() {
        Some(call) => call.summary(&request.agent.checkout),
        None => "A prompt".to_owned(),
    }
}

fn record_metrics(
    request: &Request,
    trace: &mut Trace,
    result: &ChainResult,
    delivered: &Delivered,
) -> Result<()> {
    let cx = request.cx;
    let hook = trace.hook.binary();
    let took = request.started.elapsed();
    let decision = match &result.refusal {
        Some(refusal) if refusal.asks => DecisionKind::Ask,
        Some(_) => DecisionKind::Deny,
        None if !trace.faulty_places.is_empty() => DecisionKind::Error,
        None if result.is_modified => DecisionKind::Modify,
        None if !delivered.for_agent.is_empty() => DecisionKind::Notice,
        None => DecisionKind::Pass,
    };

    let budget_micros = cx.config.settings.timeout_ms.saturating_mul(1000);
    if took.as_micros() > u128::from(budget_micros) {
        let detail = format!("{hook} took {} ms", took.as_millis());
        cx.store
            .record(&request.entry(EntryKind::Slow).detail(&detail))?;
    }

    let sample = Sample {
        hook: Timing::new(hook, decision, took),
        rules: std::mem::take(&mut trace.timings),
        budget: budget_micros,
    };
    let is_log_full = cx.store.sample(&sample)?;
    if is_log_full {
        process::detach(&cx.checkout.root, &["tidy"], &[])?;
    }
    Ok(())
}
