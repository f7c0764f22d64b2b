//! `run_status`: tells a conductor, in one line, of each run that has changed.

use std::time::Duration;

use anyhow::Result;
use maestro_core::{Digest, Error, Run, Timestamp, runs};
use maestro_protocol::chain::{Outcome, Request};

pub(crate) fn applies(request: &Request) -> bool {
    request.event.call().is_some() && !request.agent.runs.is_empty()
}

pub(crate) fn show_changes(request: &Request) -> Result<Outcome> {
    let interval = Duration::from_millis(request.cx.config.settings.progress_update_interval_ms);

    let mut outcome = Outcome::pass();
    for conducted in &request.agent.runs {
        let was_just_shown = conducted
            .shown
            .as_ref()
            .is_some_and(|(_, time)| time.is_recent(interval));
        if conducted.is_over || was_just_shown {
            continue;
        }

        let id = conducted.run();
        let run = match runs::recover(request.cx, &id) {
            Ok(run) => Some(run),
            // It has been pruned.
            Err(Error::NoRun(_)) => None,
            Err(error) => return Err(error.into()),
        };
        let is_over = run.as_ref().is_none_or(|run| run.state.is_over());
        let line = run.as_ref().map(Run::line);
        let digest = Digest::of(line.as_deref().unwrap_or_default().as_bytes());

        let has_changed = conducted
            .shown
            .as_ref()
            .is_none_or(|(shown, _)| *shown != digest);
        if !has_changed && !is_over {
            continue;
        }
        if has_changed && let Some(line) = line {
            outcome.tell(line);
        }
        outcome.update_agent(move |agent| {
            if let Some(conducted) = agent.runs.iter_mut().find(|other| other.run() == id) {
                conducted.shown = Some((digest, Timestamp::now()));
                conducted.is_over = is_over;
            }
        });
    }
    Ok(outcome)
}
