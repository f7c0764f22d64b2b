//! `conflict_detection`: an edit that would not merge with another checkout's changes.

use anyhow::Result;
use maestro_core::text;
use maestro_protocol::{Invocation, Verdict};
use maestro_work::Change;

use crate::PreTool;

const FILES_COMPARED: usize = 20;

pub(crate) fn detect(call: &mut PreTool, invocation: &mut Invocation) -> Result<Verdict> {
    let cx = invocation.cx;
    for write in call.writes.iter_mut().take(FILES_COMPARED) {
        let removes = write.change == Change::Remove;
        let opened = write.open(cx)?;
        if opened.result.is_none() && !removes {
            continue;
        }
        for conflict in opened.tracked.conflicts(opened.result.as_deref())? {
            let (path, root) = (
                text::plain(&conflict.ours.path),
                text::path(&conflict.theirs.checkout.root),
            );
            let place = if conflict.lines.is_empty() {
                "it too".to_owned()
            } else {
                format!("lines {} too", text::ranges(&conflict.lines))
            };
            let text = format!(
                "This change to {path} will conflict when the branches merge: {} has {} {place}, in the checkout {root}.",
                maestro_work::changers(cx, &conflict.theirs, maestro_core::Agent::label)?,
                conflict.deed
            );
            invocation.tell_once(format!("conflict {root} {path} {:?}", conflict.spots), text);
        }
    }
    Ok(Verdict::Pass)
}
