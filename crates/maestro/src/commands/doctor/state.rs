//! Whether the store is sound, and what the hooks have met in it.

use std::time::Duration;

use anyhow::Result;
use maestro_core::{Agent, Context, Entry, FORMAT, Logged, Timestamp, text};

use super::Check;

pub(super) fn check(fix: bool) -> Vec<Check> {
    crate::caller::context()
        .and_then(|cx| examine(&cx, fix))
        .unwrap_or_else(|error| {
            vec![Check::fail(
                "store",
                format!("{error:#}"),
                "Until that is put right, the hooks let every call through.",
            )]
        })
}

fn examine(cx: &Context, fix: bool) -> Result<Vec<Check>> {
    let store = &cx.store;
    drop(store.lock()?);
    let probe = store.dir().join("probe.tmp");
    maestro_core::fs::write_atomically(&probe, b"probe", maestro_core::fs::PRIVATE)?;
    maestro_core::fs::remove_optional(&probe)?;
    let damage = if fix {
        store.repair()?
    } else {
        store.damaged()?.len()
    };
    if fix {
        maestro_work::reap(cx)?;
    }
    let (place, records) = (store.dir().display(), text::count(damage, "damaged record"));
    let mut checks = vec![match (damage, fix) {
        (0, _) => Check::ok("store", format!("{place}, format {FORMAT}")),
        (_, true) => Check::ok("store", format!("moved {records} to {place}/damaged")),
        (_, false) => Check::fail(
            "store",
            format!("{place} has {records}"),
            "Run `maestro doctor --fix`.",
        ),
    }];
    let now = Timestamp::now();
    checks.push(
        match store
            .load_all::<Agent>()?
            .into_iter()
            .max_by_key(|agent| agent.seen)
        {
            Some(agent) => Check::ok(
                "events",
                format!(
                    "{} last called a hook here {}",
                    agent.host,
                    agent.seen.ago(now)
                ),
            ),
            None => Check::warn(
                "events",
                "no host has called a hook here yet",
                "Start an agent here with the plugin loaded, and run this again.",
            ),
        },
    );
    let remedy = "They are kept, and tried again by each new session. Check that the server runs at that URL.";
    checks.extend(
        crate::commands::session::backlogs(cx)?
            .iter()
            .map(|backlog| Check::warn("server", backlog.to_string(), remedy)),
    );
    let dropped = store.entries(1, |entry| {
        entry.event == Logged::Drop && entry.time.is_within(Duration::from_secs(86_400), now)
    })?;
    checks.extend(dropped.into_iter().map(|entry| {
        Check::warn(
            "server",
            entry.detail,
            "`maestro log` has every dropped report.",
        )
    }));
    let is_recent_fault = |entry: &Entry| {
        entry.event == Logged::Fault && entry.time.is_within(Duration::from_secs(86_400), now)
    };
    let faults = store.entries(100, is_recent_fault)?;
    checks.extend(faults.last().map(|last| {
        let finding = format!(
            "{} in the last day; the latest, {}: {}",
            text::count(faults.len(), "fault"),
            last.time.ago(now),
            last.detail
        );
        Check::warn(
            "faults",
            finding,
            "A call that meets a fault goes through unjudged. `maestro log` has them all.",
        )
    }));
    Ok(checks)
}
