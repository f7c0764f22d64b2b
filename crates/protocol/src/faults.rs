//! Recording why a hook let a call through unjudged.

use std::io::Write;

use maestro_core::{AgentId, Checkout, Entry, Env, Error, Store};

use crate::{Hook, Invocation, Kind};

/// A line on stderr, which hosts show only when debugging.
pub(crate) fn say(hook: Hook, text: &str) {
    // With stderr closed there is nobody to tell.
    let _ = writeln!(std::io::stderr(), "maestro {}: {text}", hook.binary());
}

/// The store for folders outside any repository, which stands in when a repository's own fails.
fn spare_store(env: &Env) -> Option<Store> {
    Store::at(env.spare_store_dir()?).ok()
}

pub(crate) fn record(hook: Hook, store: Option<&Store>, env: &Env, entry: Entry, reason: &str) {
    let entry = entry.detail(&format!("{}: {reason}", hook.binary()));
    say(
        hook,
        &format!(
            "let the call through: {}",
            maestro_core::text::excerpt(reason, 500)
        ),
    );
    if store.is_none_or(|store| store.record(&entry).is_err())
        && let Some(spare) = spare_store(env)
    {
        // Stderr is the last resort, and has it already.
        let _ = spare.record(&entry);
    }
}

/// The cause, if the error means that the store is failing and not just this one call.
pub(crate) fn reduction(error: &anyhow::Error, checkout: &Checkout, env: &Env) -> Option<String> {
    let cause = error.downcast_ref::<Error>()?;
    let in_store = |path: &std::path::Path| {
        checkout
            .store_dir(env)
            .is_ok_and(|dir| path.starts_with(dir))
    };
    (!matches!(cause, Error::Io { path, .. } if !in_store(path))).then(|| cause.to_string())
}

/// What to tell the user, the first time in a session that protection is reduced.
/// If no store can remember that, `is_rare` events say it each time and the others never.
pub(crate) fn warning(env: &Env, session: &AgentId, cause: &str, is_rare: bool) -> Option<String> {
    let first = spare_store(env)
        .and_then(|store| store.lock().ok()?.first_telling(session, "reduced").ok());
    first.unwrap_or(is_rare).then(|| {
        format!(
            "Maestro: protection is reduced: {}. `maestro doctor` has more.",
            maestro_core::text::plain(cause)
        )
    })
}

impl Invocation {
    /// A deleted store looks like a new one, so the spare store remembers where each session began.
    pub(crate) fn has_lost_store(&self) -> bool {
        let is_start = matches!(self.event.kind, Kind::SessionStart(_));
        // Its record was made by this very event.
        let is_newcomer =
            self.agent.started.is_within(
                self.started.elapsed() + std::time::Duration::from_millis(2),
                maestro_core::Timestamp::now(),
            ) && self.agent.arrival.as_ref().is_some_and(|arrival| {
                *arrival == maestro_core::Digest::of(self.payload.as_bytes())
            });
        if !is_start && !is_newcomer
            || !self.cx.checkout.is_repository()
            || self.agent.parent.is_some()
        {
            return false;
        }
        let (Some(dir), topic) = (
            self.cx.env.spare_store_dir(),
            format!("began in {}", self.cx.store.dir().display()),
        ) else {
            return false;
        };
        // The file that states the format is written only when a store is made.
        let made = self
            .cx
            .store
            .dir()
            .join("format")
            .metadata()
            .and_then(|meta| meta.modified())
            .ok();
        let topics = [format!("{topic} at {made:?}"), topic];
        if is_start {
            // Without it, only the warning is missed.
            let _ = Store::at(dir).and_then(|store| {
                topics.iter().try_for_each(|topic| {
                    store.lock()?.first_telling(&self.agent.id, topic).map(drop)
                })
            });
            return false;
        }
        Store::dry(dir).is_ok_and(|store| {
            topics.map(|topic| store.was_told(&self.agent.id, &topic).unwrap_or(false))
                == [false, true]
        })
    }
}
