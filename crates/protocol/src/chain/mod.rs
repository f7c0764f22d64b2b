//! The rule chain. A rule gets a [`Request`] and returns an [`Outcome`].
//!
//! A rule that can refuse an event only looks and decides. What it wants done goes in its outcome,
//! or waits for [`Handler::conclude`], which knows how the whole chain ended. A rule on an event
//! that has already happened, such as the end of a call, records it directly.

pub(crate) mod allowance;
pub(crate) mod host_limits;
mod outcome;
mod request;
mod rule;
mod run;
pub(crate) mod trace;
pub(crate) mod user_commands;

use std::collections::BTreeSet;

use anyhow::Result;
use maestro_commands::CommandList;
use maestro_core::{Env, command_name, text};
use maestro_hosts::Hook;

pub use self::outcome::Outcome;
pub(crate) use self::outcome::{Audience, NoticeKind};
pub(crate) use self::request::MAX_HOLDS;
pub use self::request::Request;
pub(crate) use self::rule::unknown_rules;
pub use self::rule::{Rule, active_rules, always};
pub use self::run::dry_run;
pub(crate) use self::run::run;
pub use self::user_commands::is_detached;

/// One hook: its rules, and the state that they share during one event.
pub trait Handler: Sized + 'static {
    const HOOK: Hook;

    fn rules() -> Vec<Rule<Self>>;

    /// Makes the state for one pass through the rules, and does what precedes any rule.
    fn begin(request: &Request) -> Result<(Self, Outcome)>;

    /// Returns the user's commands, for all events.
    fn commands(request: &Request) -> CommandList {
        CommandList::from_config(request.cx)
    }

    /// Acts on the chain's result. `outcome` is what all the rules have returned, merged.
    fn conclude(
        self,
        _request: &Request,
        _result: &mut ChainResult,
        _outcome: &mut Outcome,
    ) -> Result<Conclusion> {
        Ok(Conclusion::Done)
    }
}

pub enum Conclusion {
    Done,
    /// What the rules saw has changed since, so they must run again.
    RunAgain,
}

/// What the chain as a whole has decided.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ChainResult {
    pub refusal: Option<Refusal>,
    /// The user has overruled a refusal, by `maestro allow`.
    pub is_overruled: bool,
    /// The tool's input was changed.
    pub(crate) is_modified: bool,
}

impl ChainResult {
    pub fn is_denied(&self) -> bool {
        self.refusal.as_ref().is_some_and(|refusal| !refusal.asks)
    }
}

/// A deny or an ask.
#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    pub rule: String,
    pub reason: String,
    /// The shell line that does what was meant.
    pub instead: Option<String>,
    /// The user may still approve it.
    pub asks: bool,
    /// For `maestro allow`. A turn that is held open has none.
    pub(crate) id: Option<String>,
    /// What `maestro allow` would overrule.
    pub(crate) objections: BTreeSet<String>,
}

impl Refusal {
    /// Gives the full path in its advice, if a bare `maestro` would run another program.
    pub fn name_our_program(&mut self, env: &Env) {
        self.reason = command_name::in_advice(env, &self.reason).into_owned();
        if let Some(instead) = &mut self.instead {
            *instead = command_name::in_line(env, instead).into_owned();
        }
    }

    /// Returns the whole text that the host shows.
    pub(crate) fn message(&self, env: &Env) -> String {
        let mut message = format!("Maestro: {}", text::cut(&self.reason, 6000));
        if let Some(id) = &self.id {
            message += "\nIf it is meant, the user can let exactly this through once: ";
            message += &command_name::in_line(env, &format!("maestro allow {id}"));
        }

        // It comes last, because it can have several lines.
        if let Some(instead) = &self.instead {
            message += &format!("\nRun this instead:\n{instead}");
        }
        message
    }
}
