//! Warns the user when the store fails, is damaged or was deleted.

use maestro_core::{Context, Env, Store, text};
use maestro_hosts::{Event, EventKind};

use crate::chain::Request;
use crate::chain::trace::user_store;

/// Returns the warning for the user, the first time in a session that protection is reduced.
pub(super) fn warn_once(env: &Env, event: &Event, cause: &str) -> Option<String> {
    let mark_session = || {
        let store = user_store(env)?;
        store
            .lock()
            .ok()?
            .mark_once(event.session.as_ref()?, "reduced")
            .ok()
    };
    // If no store can remember the warning, rare events give it each time and the others never.
    let is_rare = matches!(
        event.kind,
        EventKind::SessionStart(_) | EventKind::Prompt { .. }
    );
    let should_warn = mark_session().unwrap_or(is_rare);
    if !should_warn {
        return None;
    }
    Some(format!(
        "Maestro: protection is reduced: {}. `maestro doctor` has more.",
        text::plain(cause)
    ))
}

pub(super) fn describe_damage(cx: &Context) -> Option<String> {
    if !cx.store.found_damage() {
        return None;
    }
    Some("damaged state was set aside, so some claims may be forgotten".to_owned())
}

/// A deleted store looks like a new one, so the user store keeps these two marks for each session.
struct StoreMarks {
    /// The session began in a store at this path.
    path: String,
    /// That store was created at this time.
    instance: String,
}

impl StoreMarks {
    fn of(request: &Request) -> Option<Self> {
        if !request.cx.checkout.is_repository() || request.agent.parent.is_some() {
            return None;
        }
        let store = &request.cx.store;
        let path = format!("began in {}", store.dir().display());
        let instance = format!("{path} at {:?}", store.created());
        Some(Self { path, instance })
    }
}

/// At a session's start, notes which store it begins in.
pub(super) fn remember_store(request: &Request) {
    if matches!(request.event.kind, EventKind::SessionStart(_))
        && let Some(marks) = StoreMarks::of(request)
        && let Some(store_of_user) = user_store(&request.cx.env)
        && let Ok(locked) = store_of_user.lock()
    {
        // Without the marks, only the warning is missed.
        let _ = locked
            .mark_once(&request.agent.id, &marks.instance)
            .and_then(|_| locked.mark_once(&request.agent.id, &marks.path));
    }
}

/// For an agent that this store did not know, says if it began in an earlier store at this path.
pub(super) fn describe_deletion(request: &Request) -> Option<String> {
    let marks = StoreMarks::of(request)?;
    let store_of_user = Store::dry(request.cx.env.user_store_dir()?).ok()?;
    let began_at_this_path = store_of_user
        .is_marked(&request.agent.id, &marks.path)
        .ok()?;
    let began_in_this_store = store_of_user
        .is_marked(&request.agent.id, &marks.instance)
        .ok()?;

    if !began_at_this_path || began_in_this_store {
        return None;
    }
    Some("the store was deleted, so earlier claims and versions are gone".to_owned())
}
