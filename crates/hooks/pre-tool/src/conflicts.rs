//! `conflict_detection`: warns of an edit that would not merge with another checkout's changes.

use anyhow::Result;
use maestro_core::{Agent, text};
use maestro_hosts::Change;
use maestro_protocol::chain::{Outcome, Request};
use maestro_work::workspaces::{conflicts_of_change, describe_authors};

use crate::state::PreTool;

const MAX_FILES_COMPARED: usize = 20;

pub(crate) fn detect(state: &mut PreTool, request: &Request) -> Result<Outcome> {
    let mut outcome = Outcome::pass();
    for write in state.writes.iter_mut().take(MAX_FILES_COMPARED) {
        let (planned, file) = write.open(request)?;
        let is_result_known = file.result.is_some() || planned.change == Change::Remove;
        if !is_result_known {
            continue;
        }

        for conflict in conflicts_of_change(&file.tracked, file.result.as_deref())? {
            let path = text::plain(&conflict.ours.path);
            let checkout = text::path(&conflict.theirs.checkout.root);
            let authors = describe_authors(request.cx, &conflict.theirs, Agent::label)?;
            let verb = conflict.their_change.as_str();
            let place = if conflict.lines.is_empty() {
                "it".to_owned()
            } else {
                format!("lines {}", text::ranges(&conflict.lines))
            };

            let topic = format!("conflict {checkout} {path} {:?}", conflict.base_positions);
            let text = format!(
                "This change to {path} will conflict when the branches merge: \
                 {authors} has {verb} {place} too, in the checkout {checkout}."
            );
            outcome.tell_once(topic, text);
        }
    }
    Ok(outcome)
}
