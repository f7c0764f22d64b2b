//! Agents coming and going.

use crate::{
    Agent, AgentId, Entry, Error, Locked, Logged, Result, Roster, State, Store, Timestamp, text,
};

impl Store {
    /// The agents that are not known to have finished. Some may have died.
    pub fn present(&self) -> Result<Vec<Agent>> {
        self.roster()?
            .present
            .iter()
            .filter_map(|id| self.load(id).transpose())
            .collect()
    }

    pub fn living(&self) -> Result<Vec<Agent>> {
        Ok(self
            .present()?
            .into_iter()
            .filter(Agent::is_alive)
            .collect())
    }

    /// An agent by its id, its short name, or a unique prefix of its id.
    pub fn find_agent(&self, name: &str) -> Result<Agent> {
        if let Some(agent) = self.load(name)? {
            return Ok(agent);
        }
        let all: Vec<Agent> = self.load_all()?;
        let latest = all
            .iter()
            .filter(|agent| agent.name == name)
            .max_by_key(|agent| (!agent.has_finished(), agent.seen));
        let by_prefix: Vec<&Agent> = all
            .iter()
            .filter(|agent| !name.is_empty() && agent.id.as_str().starts_with(name))
            .collect();
        match (latest, &by_prefix[..]) {
            (Some(agent), _) | (None, &[agent]) => Ok(agent.clone()),
            (None, []) => Err(Error::NoAgent(text::plain(name))),
            (None, several) => Err(Error::WhichAgent(
                text::plain(name),
                text::list(several.iter().map(|agent| &agent.name), 8),
            )),
        }
    }

    /// An agent's short name, or its id if it has been forgotten.
    pub fn name_of(&self, id: &AgentId) -> String {
        self.load::<Agent>(id)
            .ok()
            .flatten()
            .map_or_else(|| id.to_string(), |agent| agent.name)
    }
}

impl Locked<'_> {
    /// Saves the agent as present, giving it a short name if it has none.
    pub fn enrol(&self, agent: &mut Agent) -> Result<()> {
        self.save_roster(|roster| {
            if agent.name.is_empty() {
                roster.named += 1;
                agent.name = format!("a{}", roster.named);
            }
            if !roster.present.contains(&agent.id) {
                roster.present.push(agent.id.clone());
            }
        })?;
        self.save(&agent.id, agent)
    }

    /// Saves the agent as ended or dead.
    pub fn retire(&self, agent: &mut Agent, state: State) -> Result<()> {
        (agent.state, agent.needs_user) = (state, None);
        agent.calls.clear();
        agent.waits.clear();
        if state == State::Ended {
            agent.seen = Timestamp::now();
        }
        self.save(&agent.id, agent)?;
        self.save_roster(|roster| roster.present.retain(|id| *id != agent.id))?;
        self.record(&Entry::new(
            if state == State::Dead {
                Logged::Died
            } else {
                Logged::End
            },
            Some(&agent.id),
        ))
    }

    fn save_roster<T>(&self, change: impl FnOnce(&mut Roster) -> T) -> Result<T> {
        let mut roster = self.load(Roster::KEY)?.map_or_else(|| self.roster(), Ok)?;
        let result = change(&mut roster);
        self.save(Roster::KEY, &roster).map(|()| result)
    }

    pub(crate) fn next_run(&self) -> Result<u64> {
        self.save_roster(|roster| {
            roster.runs += 1;
            roster.runs
        })
    }
}

impl Store {
    /// The roster, rebuilt from the agents if it is missing or damaged.
    pub fn roster(&self) -> Result<Roster> {
        if let Some(roster) = self.load(Roster::KEY)? {
            return Ok(roster);
        }
        let agents: Vec<Agent> = self.load_all()?;
        let named = agents
            .iter()
            .filter_map(|agent| agent.name.strip_prefix('a')?.parse().ok())
            .max()
            .unwrap_or(0);
        let present = agents
            .into_iter()
            .filter(|agent| !agent.has_finished())
            .map(|agent| agent.id)
            .collect();
        Ok(Roster {
            named,
            present,
            ..Roster::default()
        })
    }
}
