//! Whether the store is sound, and what the hooks have met in it.

use std::time::Duration;

use anyhow::Result;
use maestro_core::{Agent, Context, Entry, EntryKind, Sweeps, Timestamp, fs, text};
use maestro_hosts::Finding;

use super::{Check, Options};
use crate::caller;
use crate::commands::gc::megabytes;

const DAY: Duration = Duration::from_secs(86_400);

pub(super) fn check(options: &Options) -> Vec<Check> {
    run_checks(options).unwrap_or_else(|error| {
        let remedy = "Until that is put right, the hooks let every call through.";
        vec![Check::new(
            "store",
            Finding::fail(format!("{error:#}"), remedy),
        )]
    })
}

fn run_checks(options: &Options) -> Result<Vec<Check>> {
    let cx = caller::writable_context()?;
    let mut checks = vec![
        Check::new("store", check_store(&cx, options)?),
        Check::new("size", check_size(&cx)?),
        Check::new("events", check_events(&cx)?),
    ];
    for finding in check_server(&cx)? {
        checks.push(Check::new("server", finding));
    }
    if let Some(finding) = check_faults(&cx)? {
        checks.push(Check::new("faults", finding));
    }
    Ok(checks)
}

fn check_store(cx: &Context, options: &Options) -> Result<Finding> {
    // A hook must be able to take the lock, and to write.
    let store = &cx.store;
    drop(store.lock()?);
    let probe = store.dir().join("probe.tmp");
    fs::write_atomically(&probe, b"probe", fs::PRIVATE)?;
    fs::remove_optional(&probe)?;

    let damaged = if options.fix {
        let set_aside = store.repair()?;
        maestro_work::reap(cx)?;
        set_aside
    } else {
        store.damaged()?.len()
    };

    let folder = store.dir().display();
    let records = text::count(damaged, "damaged record");
    if damaged == 0 {
        Ok(Finding::ok(format!("{folder}, format {}", store.format()?)))
    } else if options.fix {
        Ok(Finding::ok(format!("moved {records} to {folder}/damaged")))
    } else {
        Ok(Finding::fail(
            format!("{folder} has {records}"),
            "Run `maestro doctor --fix`.",
        ))
    }
}

fn check_size(cx: &Context) -> Result<Finding> {
    let size = maestro_work::StoreSize::of(&cx.store)?;
    let limit = cx.config.settings.max_total_bytes;
    let mut summary = format!(
        "{} of {}: {} of packed versions, {} of other versions, {} of journal",
        megabytes(size.total()),
        megabytes(limit),
        megabytes(size.packed_versions),
        megabytes(size.loose_versions),
        megabytes(size.journal)
    );

    let largest = maestro_work::largest_histories(cx)?.into_iter().take(3);
    let largest: Vec<String> = largest
        .filter(|(_, bytes)| *bytes >= 1_000_000)
        .map(|(path, bytes)| format!("{} ({})", text::plain(&path), megabytes(bytes)))
        .collect();
    if !largest.is_empty() {
        summary += &format!("; most for {}", largest.join(", "));
    }

    let unsaved = cx
        .store
        .load::<Sweeps>(cx.checkout.checkout_id())?
        .unwrap_or_default()
        .unsaved;
    if !unsaved.is_empty() {
        Ok(Finding::warn(
            summary,
            maestro_work::describe_unsaved(&unsaved),
        ))
    } else if size.total() > limit {
        Ok(Finding::warn(
            summary,
            "Run `maestro gc`. What it leaves is needed for uncommitted work.",
        ))
    } else {
        Ok(Finding::ok(summary))
    }
}

fn check_events(cx: &Context) -> Result<Finding> {
    let agents: Vec<Agent> = cx.store.load_all()?;
    let Some(latest) = agents.iter().max_by_key(|agent| agent.seen) else {
        return Ok(Finding::warn(
            "no host has called a hook here yet",
            "Start an agent here with the plugin loaded, and run this again.",
        ));
    };
    let when = latest.seen.ago(Timestamp::now());
    Ok(Finding::ok(format!(
        "{} last called a hook here {when}",
        latest.host
    )))
}

fn check_server(cx: &Context) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for backlog in maestro_report::backlogs(cx)? {
        let remedy = "They are kept, and tried again by each new session. \
            Check that the server runs at that URL.";
        findings.push(Finding::warn(backlog.to_string(), remedy));
    }

    let is_recent_drop =
        |entry: &Entry| entry.event == EntryKind::Drop && entry.time.is_recent(DAY);
    if let Some(entry) = cx.store.last_entry(is_recent_drop)? {
        findings.push(Finding::warn(
            entry.detail,
            "`maestro log` has every dropped report.",
        ));
    }
    Ok(findings)
}

fn check_faults(cx: &Context) -> Result<Option<Finding>> {
    let is_recent_fault =
        |entry: &Entry| entry.event == EntryKind::Fault && entry.time.is_recent(DAY);
    let faults = cx.store.entries(100, is_recent_fault)?;
    let Some(latest) = faults.last() else {
        return Ok(None);
    };

    let text = format!(
        "{} in the last day; the latest, {}: {}",
        text::count(faults.len(), "fault"),
        latest.time.ago(Timestamp::now()),
        latest.detail
    );
    let remedy = "A call that meets a fault goes through unjudged. `maestro log` has them all.";
    Ok(Some(Finding::warn(text, remedy)))
}
