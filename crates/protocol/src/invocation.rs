//! What rules see of one event, and what they gather for its answer.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use maestro_core::{
    Agent, Call, CallKind, Context, Entry, Locked, Logged, Mark, Role, State, Timestamp,
};
use maestro_work::Ending;
use serde_json::Value;

use crate::{Event, Hook, Kind, faults, wire};

type Update = Box<dyn FnOnce(&mut Agent)>;

/// Something to say with this answer. With a topic, it is said once to each agent.
pub(crate) struct Remark {
    pub(crate) topic: Option<String>,
    pub(crate) text: String,
    pub(crate) for_user: bool,
}

pub struct Invocation {
    pub cx: &'static Context,
    pub event: Event,
    /// As it was when the event arrived. Change it through [`Self::update`].
    pub agent: Agent,
    pub(crate) hook: Hook,
    /// As the host sent it.
    pub(crate) payload: &'static str,
    pub(crate) started: Instant,
    pub(crate) timings: Vec<maestro_core::Timing>,
    /// Where a fault of ours has been met.
    pub(crate) faulted: Vec<String>,
    /// The worker plugin's hook has the same event, and leaves us only the orchestrator's rules.
    pub(crate) second: bool,
    pub(crate) remarks: Vec<Remark>,
    pub(crate) updates: Vec<Update>,
    /// Why protection is reduced, if the store is failing.
    pub(crate) reduced: Option<String>,
}

impl Invocation {
    pub(crate) fn new(cx: &'static Context, hook: Hook, event: Event, agent: Agent) -> Self {
        Self {
            cx,
            event,
            agent,
            hook,
            payload: "",
            timings: Vec::new(),
            faulted: Vec::new(),
            started: Instant::now(),
            second: false,
            remarks: Vec::new(),
            updates: Vec::new(),
            reduced: None,
        }
    }

    pub fn tell(&mut self, text: String) {
        self.remarks.push(Remark {
            topic: None,
            text,
            for_user: false,
        });
    }

    pub fn tell_once(&mut self, topic: String, text: String) {
        self.remarks.push(Remark {
            topic: Some(topic),
            text,
            for_user: false,
        });
    }

    /// Says something to the user, not the agent, once in a session.
    pub fn tell_user(&mut self, text: String) {
        self.remarks.push(Remark {
            topic: Some(text.clone()),
            text,
            for_user: true,
        });
    }

    /// Changes the agent's record when it is next saved, on top of what parallel hooks have saved.
    pub fn update(&mut self, change: impl FnOnce(&mut Agent) + 'static) {
        if !self.second {
            self.updates.push(Box::new(change));
        }
    }

    /// Drops what the rules so far wanted to tell the agent.
    pub fn take_back_notices(&mut self) {
        self.remarks.retain(|remark| remark.for_user);
    }

    /// Stops waiting for a file, so that the agent is not told that it is free.
    pub fn forget_wait(&mut self, file: PathBuf) {
        if self.agent.waits.iter().any(|wait| wait.file == file) {
            self.agent.waits.retain(|wait| wait.file != file);
            self.update(move |agent| agent.waits.retain(|wait| wait.file != file));
        }
    }

    /// Ends the agent's calls that `is_over` picks: saves what they wrote, and frees what they held.
    pub fn end_calls(&mut self, is_over: impl Fn(&Call) -> bool, ending: Ending) -> Result<()> {
        let over: Vec<Call> = self
            .agent
            .calls
            .iter()
            .filter(|call| self.is_first() && is_over(call))
            .cloned()
            .collect();
        if over.is_empty() {
            return Ok(());
        }
        let ended = maestro_work::end_calls(self.cx, &self.agent, &over, ending);
        // No `track-file` follows a patch that stopped halfway, or one inside a longer command.
        let is_untracked = |call: &&Call| {
            call.marks.contains(&Mark::Patches)
                || call.kind == CallKind::Edit && ending == Ending::Unknown
        };
        let untracked: Vec<PathBuf> = over
            .iter()
            .filter(is_untracked)
            .flat_map(|call| call.files.clone())
            .collect();
        self.update(move |agent| {
            agent
                .calls
                .retain(|call| !over.iter().any(|over| over.id == call.id))
        });
        ended?
            .iter()
            .filter(|file| self.agent.role == Role::Worker && untracked.contains(&file.absolute()))
            .try_for_each(|file| self.track(file))
    }

    /// Asks for a sweep if a command of the agent's goes on in the background, or has just ended there.
    pub fn sweep_behind(&self) -> Result<()> {
        let is_due = self.is_first()
            && self
                .agent
                .calls
                .iter()
                .any(|call| call.kind == CallKind::Background);
        if is_due {
            maestro_work::request_sweep(self.cx)
        } else {
            Ok(())
        }
    }

    /// Whether this is the end of a turn that we may still hold open. Hosts have no limit that holds.
    pub fn may_hold_turn(&self) -> bool {
        const HOLDS_BETWEEN_PROMPTS: u32 = 6;
        matches!(self.event.kind, Kind::Stop { .. } | Kind::SubagentStop)
            && self.agent.stops_held < HOLDS_BETWEEN_PROMPTS
    }

    /// Tells the agent our command's full path, once, if its host has not put that on its PATH.
    pub fn say_where_maestro_is(&mut self) {
        if let Some(text) = wire::whereabouts(self.event.host) {
            self.tell_once(text.clone(), text);
        }
    }

    /// Notes that the agent is at work and waits for nobody.
    pub fn resume(&mut self) {
        if self.agent.state != State::Working || self.agent.needs_user.is_some() {
            self.update(|agent| (agent.state, agent.needs_user) = (State::Working, None));
        }
    }

    pub fn save(&mut self, locked: &Locked) -> Result<()> {
        if self.updates.is_empty() {
            return Ok(());
        }
        let mut agent = locked
            .load(&self.agent.id)?
            .unwrap_or_else(|| self.agent.clone());
        let finished = agent.has_finished().then_some(agent.state);
        self.updates.drain(..).for_each(|update| update(&mut agent));
        (agent.seen, agent.state) = (Timestamp::now(), finished.unwrap_or(agent.state));
        locked.save(&agent.id, &agent)?;
        self.agent = agent;
        Ok(())
    }

    pub fn entry(&self, event: Logged) -> Entry {
        Entry::new(
            event,
            Some(&self.agent.id).filter(|id| !id.as_str().is_empty()),
        )
    }

    /// Whether this hook is the one that acts for the event when both plugins are loaded.
    pub fn is_first(&self) -> bool {
        !self.second
    }

    pub(crate) fn runs_rules_of(&self, role: Option<Role>) -> bool {
        role.map_or(!self.second, |role| role == self.agent.role)
    }

    pub(crate) fn start_over(&mut self) {
        self.remarks.clear();
        self.updates.clear();
    }

    pub(crate) fn replace_input(&mut self, input: Value) -> Result<()> {
        if let Kind::PreTool(call) = &mut self.event.kind {
            (call.action, call.input) = (wire::action(&call.name, &input, &self.event.cwd)?, input);
        }
        Ok(())
    }

    /// Records a fault of ours. The call goes on.
    pub fn fault(&mut self, place: &str, error: &anyhow::Error) {
        self.faulted.push(place.to_owned());
        let entry = Entry {
            rule: Some(place.to_owned()),
            ..self.entry(Logged::Fault)
        };
        faults::record(
            self.hook,
            Some(&self.cx.store),
            &self.cx.env,
            entry,
            &format!("{error:#}"),
        );
        self.reduced = self
            .reduced
            .take()
            .or_else(|| faults::reduction(error, &self.cx.checkout, &self.cx.env));
    }
}
