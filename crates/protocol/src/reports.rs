//! What hooks tell a Maestro server. Offline, all of this does nothing.

use std::time::Duration;

use anyhow::Result;
use maestro_core::{Agent, Logged, News, RepoFile, Reporter, State};

use crate::{Invocation, Kind, Pause};

impl Invocation {
    /// Queues the news, and gives the sender `patience` to deliver it.
    pub fn report(&self, news: impl FnOnce(&Reporter) -> News, patience: Duration) -> Result<()> {
        if let Ok(reporter) = Reporter::open(self.cx)?
            && reporter.tell(news(&reporter), Some(&self.agent))?.is_none()
            && !patience.is_zero()
        {
            reporter.flush(patience)?;
        }
        Ok(())
    }

    /// Records a changed file as the session's, and reports it.
    pub fn track(&self, file: &RepoFile) -> Result<()> {
        self.report(
            |_| News::File(file.absolute().to_string_lossy().into_owned()),
            Duration::ZERO,
        )?;
        Ok(self
            .cx
            .store
            .record(&self.entry(Logged::Track).file(file))?)
    }

    /// Reports it if this event has made the agent wait for its user, or ended such a wait.
    pub(crate) fn report_state(&self, awaited_before: Option<String>) -> Result<()> {
        let source = match &self.event.kind {
            Kind::Pause(Pause::Permission(_)) => "permission_request",
            Kind::Pause(Pause::Notification { .. }) => "notification",
            _ => "stop",
        };
        let news = match (awaited_before, awaited(&self.agent)) {
            (before, Some(message)) if before.as_ref() != Some(&message) => News::NeedsInput {
                message,
                source: source.to_owned(),
            },
            (Some(_), None) => News::Working,
            _ => return Ok(()),
        };
        self.report(|_| news, Duration::ZERO)
    }
}

/// What the agent waits for from its user.
pub(crate) fn awaited(agent: &Agent) -> Option<String> {
    agent
        .needs_user
        .clone()
        .or_else(|| (agent.state == State::Idle).then(|| "waiting for the next prompt".to_owned()))
}
