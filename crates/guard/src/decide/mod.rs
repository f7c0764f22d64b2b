//! The two rules that judge a shell command by what it puts at stake.

mod losses;
mod shared;

use std::path::PathBuf;

use anyhow::Result;
use maestro_core::{Agent, text};
use maestro_protocol::{Invocation, Verdict};
use maestro_work::{Dirty, Owner};

use crate::PreTool;

/// An uncommitted file that a command touches.
pub(crate) struct AtRisk {
    pub(crate) name: String,
    pub(crate) dirty: Dirty,
    pub(crate) others: Vec<Owner>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scope {
    /// The files were typed one by one.
    Named,
    /// A folder, a pattern or a list.
    Many,
    Tree,
}

pub(crate) enum Stake {
    Discard {
        files: Vec<AtRisk>,
        scope: Scope,
        verb: &'static str,
    },
    /// Stages or commits.
    Take {
        files: Vec<AtRisk>,
        scope: Scope,
        verb: &'static str,
    },
    /// Stashes: on purpose, or `by` something that runs along the way.
    Hide {
        files: Vec<AtRisk>,
        by: Option<&'static str>,
    },
    Switch {
        target: String,
        files: Vec<AtRisk>,
    },
    /// Pops or drops the stash of another agent that lives.
    Unstash {
        number: usize,
        maker: Box<Agent>,
    },
    Evict {
        folder: PathBuf,
        residents: Vec<Agent>,
    },
    /// What would be lost for good, worded to follow "this would".
    Irreplaceable(String),
    Catastrophe(String),
}

impl AtRisk {
    fn is_own(&self) -> bool {
        self.others.is_empty() && !self.dirty.has_outside_work()
    }
}

/// `shared_work_guard`.
pub(crate) fn shared_work(call: &mut PreTool, invocation: &mut Invocation) -> Result<Verdict> {
    if let Some(reason) = call.stakes.iter().find_map(shared::objection) {
        return Ok(Verdict::Deny(reason));
    }
    call.stakes
        .iter()
        .filter_map(shared::remark)
        .for_each(|text| invocation.tell_once(text.clone(), text));
    Ok(Verdict::Pass)
}

/// `loss_guard`.
pub(crate) fn losses(call: &mut PreTool, invocation: &mut Invocation) -> Result<Verdict> {
    let line = invocation.event.command().unwrap_or_default().trim();
    let is_met = |pattern: &&String| {
        text::fits(pattern, line)
            || call
                .programs
                .iter()
                .any(|program| text::fits(pattern, program))
    };
    Ok(
        match invocation
            .cx
            .config
            .settings
            .deny_commands
            .iter()
            .find(is_met)
        {
            Some(pattern) => Verdict::Deny(format!(
                "security.deny_commands forbids `{}`.",
                text::plain(pattern)
            )),
            None => losses::judge(&call.stakes),
        },
    )
}
