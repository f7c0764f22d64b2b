//! Records a changed file as the session's, and reports it. It does no coordination.

use std::time::Duration;

use anyhow::Result;
use maestro_core::{Logged, News, Role};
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
    for file in invocation.event.edits().iter().filter_map(|edit| cx.checkout.locate(&edit.path)) {
        invocation.report(|_| News::File(file.absolute().to_string_lossy().into_owned()), Duration::ZERO)?;
        cx.store.record(&invocation.entry(Logged::Track).file(&file))?;
    }
    Ok(Verdict::Pass)
}
