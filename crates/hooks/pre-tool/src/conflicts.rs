//! `conflict_detection`: the same path in another checkout.

use anyhow::Result;
use maestro_core::{FileRecord, text};
use maestro_protocol::{Invocation, Verdict};

use crate::PreTool;

pub(crate) fn detect(call: &mut PreTool, invocation: &mut Invocation) -> Result<Verdict> {
    let store = &invocation.cx.store;
    for write in &call.writes {
        for other in write.file.checkout.siblings() {
            let record: FileRecord =
                store.load(other.file(&write.file.path).key().as_str())?.unwrap_or_default();
            let agents = record.work.claims.iter().flat_map(|claim| claim.author.agents());
            if let Some(agent) = agents.into_iter().find(|agent| **agent != invocation.agent.id) {
                let (path, root) = (text::plain(&write.file.path), other.root.display());
                let text =
                    format!("{} has also changed {path}, in the checkout {root}.", store.name_of(agent));
                invocation.tell_once(format!("same path {root} {path}"), text);
            }
        }
    }
    Ok(Verdict::Pass)
}
