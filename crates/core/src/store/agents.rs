//! Agents coming and going.

use super::{Locked, Store};
use crate::error::{Error, Result};
use crate::ids::{AgentId, RunId};
use crate::records::{Agent, Entry, EntryKind, Roster, State};
use crate::sys::text;
use crate::sys::time::Timestamp;

impl Store {
    /// Lists the agents that are not known to have finished. Some may have died.
    pub fn present(&self) -> Result<Vec<Agent>> {
        self.load_many(self.roster()?.present)
    }

    /// Lists the agents whose hosts still run.
    pub fn living(&self) -> Result<Vec<Agent>> {
        let mut agents = self.present()?;
        agents.retain(Agent::is_alive);
        Ok(agents)
    }

    /// Finds an agent by its id, its short name, or a unique prefix of its id.
    pub fn find_agent(&self, name: &str) -> Result<Agent> {
        if let Some(agent) = self.load(name)? {
            return Ok(agent);
        }

        // A name can be used again, so the agent that is here now wins.
        let mut agents: Vec<Agent> = self.load_all()?;
        let named = agents.iter().filter(|agent| agent.name == name);
        if let Some(agent) = named.max_by_key(|agent| (!agent.has_finished(), agent.seen)) {
            return Ok(agent.clone());
        }

        agents.retain(|agent| !name.is_empty() && agent.id.as_str().starts_with(name));
        if agents.len() > 1 {
            let names = text::list(agents.iter().map(|agent| &agent.name), 8);
            return Err(Error::WhichAgent(text::plain(name), names));
        }
        agents
            .pop()
            .ok_or_else(|| Error::NoAgent(text::plain(name)))
    }

    /// An agent's short name, or its id if its record cannot be read.
    pub fn name_of(&self, id: &AgentId) -> String {
        match self.load::<Agent>(id) {
            Ok(Some(agent)) => agent.name,
            Ok(None) | Err(_) => id.to_string(),
        }
    }

    /// Reads the roster. One that is missing or damaged is worked out from the agents' records.
    pub fn roster(&self) -> Result<Roster> {
        if let Some(roster) = self.load(Roster::KEY)? {
            return Ok(roster);
        }

        let mut roster = Roster::default();
        for agent in self.load_all::<Agent>()? {
            if let Some(Ok(number)) = agent.name.strip_prefix('a').map(str::parse) {
                roster.named = roster.named.max(number);
            }
            if !agent.has_finished() {
                roster.present.push(agent.id);
            }
        }
        Ok(roster)
    }
}

impl Locked<'_> {
    /// Saves the agent as present, and gives it a short name if it has none.
    pub fn enrol(&self, agent: &mut Agent) -> Result<()> {
        let mut roster = self.load_roster()?;
        if !agent.has_name() {
            roster.named += 1;
            agent.name = format!("a{}", roster.named);
        }
        if !roster.present.contains(&agent.id) {
            roster.present.push(agent.id.clone());
        }

        self.save(Roster::KEY, &roster)?;
        self.save(&agent.id, agent)
    }

    /// Saves the agent as ended or dead.
    pub fn retire(&self, agent: &mut Agent, state: State) -> Result<()> {
        agent.state = state;
        agent.needs_user = None;
        agent.calls.clear();
        agent.waits.clear();
        if state == State::Ended {
            agent.seen = Timestamp::now();
        }
        self.save(&agent.id, agent)?;

        let mut roster = self.load_roster()?;
        roster.present.retain(|id| *id != agent.id);
        self.save(Roster::KEY, &roster)?;

        let kind = if state == State::Dead {
            EntryKind::Died
        } else {
            EntryKind::End
        };
        self.record(&Entry::new(kind, Some(&agent.id)))
    }

    /// Gives out the next id for a run.
    pub(crate) fn take_run_id(&self) -> Result<RunId> {
        let mut roster = self.load_roster()?;
        roster.runs += 1;
        self.save(Roster::KEY, &roster)?;
        Ok(RunId::new(format!("R{}", roster.runs)))
    }

    /// Changes the roster. Unlike [`Self::update`], it never starts from an empty one.
    pub fn update_roster(&self, change: impl FnOnce(&mut Roster)) -> Result<()> {
        let mut roster = self.load_roster()?;
        change(&mut roster);
        self.save(Roster::KEY, &roster)
    }

    /// Like [`Store::roster`], and sets a damaged one aside.
    fn load_roster(&self) -> Result<Roster> {
        match self.load(Roster::KEY)? {
            Some(roster) => Ok(roster),
            None => self.roster(),
        }
    }
}
