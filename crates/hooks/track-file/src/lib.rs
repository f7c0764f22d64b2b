//! Records a changed file as the session's, and reports it. It does no coordination.

use anyhow::Result;
use maestro_core::Role;
use maestro_protocol::{Handler, Hook, Invocation, Rule, Verdict};

pub struct TrackFile;

impl Handler for TrackFile {
    const HOOK: Hook = Hook::TrackFile;
    const RULES: &[Rule<Self>] =
        &[Rule::standard("file_tracking", 100, |_| true, track).only_for(Role::Worker)];

    fn begin(_: &mut Invocation) -> Result<Self> {
        Ok(Self)
    }
}

fn track(_: &mut TrackFile, invocation: &mut Invocation) -> Result<Verdict> {
    let cx = invocation.cx;
    for file in invocation
        .event
        .edits()
        .iter()
        .filter_map(|edit| cx.checkout.locate(&edit.path))
    {
        invocation.track(&file)?;
    }
    Ok(Verdict::Pass)
}
