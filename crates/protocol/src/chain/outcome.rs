//! What a rule returns.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use maestro_core::{Agent, Locked, State, Timestamp};
use maestro_hosts::Decision;

use super::{ChainResult, Request};

type AgentChange = Box<dyn FnOnce(&mut Agent)>;
pub(super) type Followup = Box<dyn FnOnce(&Request, &ChainResult) -> Result<()>>;

/// A rule's decision, with what it wants said and what it wants changed.
///
/// None of that happens until the whole chain has run.
#[derive(Default)]
#[must_use]
pub struct Outcome {
    pub decision: Decision,
    /// With a refusal, the shell line that does what was meant.
    pub instead: Option<String>,
    /// With a refusal, each thing that it objects to. Without these, that is the rule as a whole.
    pub objections: Option<BTreeSet<String>>,
    pub(crate) notices: Vec<PendingNotice>,
    /// What earlier rules wanted to tell the agent is no longer true.
    withdraws_notices: bool,
    agent_changes: Vec<AgentChange>,
    pub(super) followups: Vec<Followup>,
    /// The files that the agent no longer waits for.
    pub(crate) ended_waits: Vec<PathBuf>,
    /// The agent's record, if this outcome has saved it.
    pub(crate) saved_agent: Option<Agent>,
    /// Faults of ours that did not stop the rule, each with the name of its place.
    pub(crate) faults: Vec<(String, anyhow::Error)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Audience {
    Agent,
    User,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum NoticeKind {
    Plain,
    /// It suggests a `maestro` command, so the agent must be able to find that program.
    Advice,
    /// It says where `maestro` is.
    PathHint,
}

pub(crate) struct PendingNotice {
    pub(crate) audience: Audience,
    pub(crate) kind: NoticeKind,
    /// A notice with a topic is given only once.
    pub(crate) topic: Option<String>,
    pub(crate) text: String,
}

impl Outcome {
    pub fn pass() -> Self {
        Self::default()
    }

    pub fn decide(decision: Decision) -> Self {
        Self {
            decision,
            ..Self::default()
        }
    }

    pub fn deny(reason: impl Into<String>) -> Self {
        Self::decide(Decision::Deny(reason.into()))
    }

    /// Adds text to the agent's context.
    pub fn tell(&mut self, text: String) {
        self.add_notice(NoticeKind::Plain, None, text);
    }

    /// Like [`Self::tell`], unless this agent has been told of the topic before.
    pub fn tell_once(&mut self, topic: String, text: String) {
        self.add_notice(NoticeKind::Plain, Some(topic), text);
    }

    /// Like [`Self::tell`], for text that suggests a `maestro` command.
    pub fn advise(&mut self, text: String) {
        self.add_notice(NoticeKind::Advice, None, text);
    }

    /// Like [`Self::tell_once`], for text that suggests a `maestro` command.
    pub fn advise_once(&mut self, topic: String, text: String) {
        self.add_notice(NoticeKind::Advice, Some(topic), text);
    }

    pub(super) fn add_notice(&mut self, kind: NoticeKind, topic: Option<String>, text: String) {
        self.notices.push(PendingNotice {
            audience: Audience::Agent,
            kind,
            topic,
            text,
        });
    }

    /// Shows text to the user, once in a session.
    pub fn tell_user(&mut self, text: String) {
        self.notices.push(PendingNotice {
            audience: Audience::User,
            kind: NoticeKind::Plain,
            topic: Some(text.clone()),
            text,
        });
    }

    /// Drops what this rule and the earlier ones have so far wanted to tell the agent.
    pub fn withdraw_notices(&mut self) {
        self.notices
            .retain(|notice| notice.audience == Audience::User);
        self.withdraws_notices = true;
    }

    /// Changes the agent's record when it is next saved, on top of what parallel hooks have saved.
    pub fn update_agent(&mut self, change: impl FnOnce(&mut Agent) + 'static) {
        self.agent_changes.push(Box::new(change));
    }

    /// Runs `action` once the whole chain has ended.
    pub fn after_chain(&mut self, action: impl FnOnce(&Request) -> Result<()> + 'static) {
        self.followups.push(Box::new(|request, _| action(request)));
    }

    /// Like [`Self::after_chain`], unless the chain ends in a deny.
    pub fn unless_denied(&mut self, action: impl FnOnce(&Request) -> Result<()> + 'static) {
        self.followups.push(Box::new(|request, result| {
            if result.is_denied() {
                return Ok(());
            }
            action(request)
        }));
    }

    /// Notes that the agent is at work, and waits for nobody.
    pub fn mark_working(&mut self, agent: &Agent) {
        if agent.state != State::Working || agent.needs_user.is_some() {
            self.update_agent(|agent| {
                agent.state = State::Working;
                agent.needs_user = None;
            });
        }
    }

    /// Ends the agent's wait for a file, so that it is not told that the file is free.
    pub fn stop_waiting_for(&mut self, agent: &Agent, file: &Path) {
        if agent.waits.iter().any(|wait| wait.file == file) {
            let file = file.to_owned();
            self.ended_waits.push(file.clone());
            self.update_agent(move |agent| agent.waits.retain(|wait| wait.file != file));
        }
    }

    /// Has a fault of ours recorded. The call goes on.
    pub fn add_fault(&mut self, place: &str, error: anyhow::Error) {
        self.faults.push((place.to_owned(), error));
    }

    /// Adds a later outcome to this one, and takes over its decision.
    pub fn merge(&mut self, later: Self) {
        if later.withdraws_notices {
            self.withdraw_notices();
        }
        self.decision = later.decision;
        self.instead = later.instead;
        self.objections = later.objections;
        self.notices.extend(later.notices);
        self.agent_changes.extend(later.agent_changes);
        self.followups.extend(later.followups);
        self.ended_waits.extend(later.ended_waits);
        self.saved_agent = later.saved_agent.or(self.saved_agent.take());
        self.faults.extend(later.faults);
    }

    pub(crate) fn changes_agent(&self, request: &Request) -> bool {
        // The hook that had the event first has made the same changes.
        !self.agent_changes.is_empty() && !request.is_repeat
    }

    /// Saves the changes to the agent now, and not at the end of the event.
    pub fn save_agent(&mut self, request: &Request, locked: &Locked) -> Result<()> {
        if !self.changes_agent(request) {
            return Ok(());
        }

        let mut agent: Agent = locked
            .load(&request.agent.id)?
            .unwrap_or_else(|| request.agent.clone());
        let stored_state = agent.state;
        for change in self.agent_changes.drain(..) {
            change(&mut agent);
        }
        // A late event does not bring an agent back to life.
        if stored_state.is_finished() {
            agent.state = stored_state;
        }
        agent.seen = Timestamp::now();

        locked.save(&agent.id, &agent)?;
        self.saved_agent = Some(agent);
        Ok(())
    }
}
