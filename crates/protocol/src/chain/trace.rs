//! The timings and faults of one event.

use std::io::Write;
use std::time::Duration;

use maestro_core::{
    Checkout, DecisionKind, Entry, EntryKind, Env, Error, Store, Timing, Var, text,
};
use maestro_hosts::{Decision, Hook};

use super::Request;

pub(crate) struct Trace {
    pub(crate) hook: Hook,
    pub(crate) timings: Vec<Timing>,
    /// The rules and steps in which a fault of ours was met.
    pub(crate) faulty_places: Vec<String>,
    /// Why the store is failing, if it is.
    pub(crate) store_failure: Option<String>,
}

impl Trace {
    pub(crate) fn new(hook: Hook) -> Self {
        Self {
            hook,
            timings: Vec::new(),
            faulty_places: Vec::new(),
            store_failure: None,
        }
    }

    pub(super) fn add_timing(
        &mut self,
        request: &Request,
        rule: &str,
        decision: &Decision,
        took: Duration,
    ) {
        let kind = match decision {
            _ if self.faulty_places.last().is_some_and(|place| place == rule) => {
                DecisionKind::Error
            }
            Decision::Pass => DecisionKind::Pass,
            Decision::Modify(_) => DecisionKind::Modify,
            Decision::Ask(_) => DecisionKind::Ask,
            Decision::Deny(_) => DecisionKind::Deny,
        };

        if request.cx.env.is_on(Var::Debug) {
            let milliseconds = took.as_secs_f64() * 1000.0;
            print_to_stderr(
                self.hook,
                &format!("{rule}: {kind} in {milliseconds:.3} ms"),
            );
        }
        self.timings.push(Timing::new(rule, kind, took));
    }

    /// Records a fault of ours. The call goes on.
    pub(crate) fn record_fault(&mut self, request: &Request, place: &str, error: &anyhow::Error) {
        let cx = request.cx;
        let mut entry = request.entry(EntryKind::Fault);
        entry.rule = Some(place.to_owned());
        journal_fault(self.hook, Some(&cx.store), &cx.env, entry, error);

        self.faulty_places.push(place.to_owned());
        if self.store_failure.is_none() {
            self.store_failure = as_store_failure(error, &cx.checkout, &cx.env);
        }
    }
}

/// Prints a line on stderr, which hosts show only when debugging.
pub(crate) fn print_to_stderr(hook: Hook, text: &str) {
    // With stderr closed there is nobody to tell.
    let _ = writeln!(std::io::stderr(), "maestro {}: {text}", hook.binary());
}

/// Opens the store for folders outside any repository. It stands in when a repository's own fails.
pub(crate) fn user_store(env: &Env) -> Option<Store> {
    Store::at(env.user_store_dir()?).ok()
}

/// Says on stderr and in a journal why a hook let a call through unjudged.
pub(crate) fn journal_fault(
    hook: Hook,
    store: Option<&Store>,
    env: &Env,
    entry: Entry,
    error: &anyhow::Error,
) {
    let reason = format!("{error:#}");
    print_to_stderr(
        hook,
        &format!("let the call through: {}", text::excerpt(&reason, 500)),
    );

    let entry = entry.detail(&format!("{}: {reason}", hook.binary()));
    let is_recorded = store.is_some_and(|store| store.record(&entry).is_ok());
    if !is_recorded && let Some(store_of_user) = user_store(env) {
        // Stderr is the last resort, and has it already.
        let _ = store_of_user.record(&entry);
    }
}

/// Returns the cause, if the error means that the store is failing and not just this one call.
pub(crate) fn as_store_failure(
    error: &anyhow::Error,
    checkout: &Checkout,
    env: &Env,
) -> Option<String> {
    let cause = error.downcast_ref::<Error>()?;
    if let Error::Io { path, .. } = cause {
        let is_in_store = checkout
            .store_dir(env)
            .is_ok_and(|dir| path.starts_with(dir));
        if !is_in_store {
            return None;
        }
    }
    Some(cause.to_string())
}
