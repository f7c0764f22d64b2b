//! Records a changed file as the session's, and reports it. This hook does no coordination.

use anyhow::Result;
use maestro_core::Role;
use maestro_hosts::Hook;
use maestro_protocol::chain::{Handler, Outcome, Request, Rule, always};
use maestro_protocol::reports::track_file;

pub struct TrackFile;

impl Handler for TrackFile {
    const HOOK: Hook = Hook::TrackFile;

    fn rules() -> Vec<Rule<Self>> {
        vec![Rule::new("file_tracking", 100, always, track_edits).only_for(Role::Worker)]
    }

    fn begin(_: &Request) -> Result<(Self, Outcome)> {
        Ok((Self, Outcome::pass()))
    }
}

fn track_edits(request: &Request) -> Result<Outcome> {
    for edit in request.event.edits() {
        if let Some(file) = request.cx.checkout.locate(&edit.path) {
            track_file(request, &file)?;
        }
    }
    Ok(Outcome::pass())
}
