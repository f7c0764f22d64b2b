//! Notices that wait for an agent, and what it has been told already.

use super::log;
use crate::{Agent, AgentId, Digest, Locked, Notice, Record, Result, Store, fs};

impl Store {
    pub fn notify(&self, agent: &AgentId, notice: &Notice) -> Result<()> {
        self.write(|| log::append(&self.path("inbox", agent.as_str()), notice))
            .map(drop)
    }

    /// The notices after the agent's cursor, each with the cursor that marks it as told.
    pub fn unread(&self, agent: &Agent) -> Result<Vec<(Notice, u64)>> {
        let path = self.path("inbox", agent.id.as_str());
        match path.metadata().map_or(0, |meta| meta.len()) {
            size if size == agent.inbox_cursor || size == 0 => Ok(Vec::new()),
            // The inbox was cut short or replaced: repeating a notice beats losing one.
            size if size < agent.inbox_cursor => log::read_from(&path, 0),
            _ => log::read_from(&path, agent.inbox_cursor),
        }
    }

    pub fn has_messages(&self, agent: &Agent) -> Result<bool> {
        Ok(self
            .unread(agent)?
            .iter()
            .any(|(notice, _)| matches!(notice, Notice::Message { .. })))
    }

    /// Every notice that the agent has been sent, each with whether it has been told.
    pub fn inbox(&self, agent: &Agent) -> Result<Vec<(Notice, bool)>> {
        let all = log::read_from(&self.path("inbox", agent.id.as_str()), 0)?;
        Ok(all
            .into_iter()
            .map(|(notice, end)| (notice, end <= agent.inbox_cursor))
            .collect())
    }

    pub fn was_told(&self, agent: &AgentId, topic: &str) -> Result<bool> {
        let told = fs::read_optional(&self.path("told", agent.as_str()))?.unwrap_or_default();
        Ok(memchr::memmem::find(&told, Digest::of(topic.as_bytes()).as_str().as_bytes()).is_some())
    }
}

impl Locked<'_> {
    /// True the first time that it is asked for this agent and topic.
    pub fn first_telling(&self, agent: &AgentId, topic: &str) -> Result<bool> {
        if self.was_told(agent, topic)? {
            return Ok(false);
        }
        self.write(|| {
            log::append(
                &self.path("told", agent.as_str()),
                &Digest::of(topic.as_bytes()),
            )
        })
        .map(|_| true)
    }

    /// Removes all that is kept for one agent.
    pub fn forget(&self, agent: &AgentId) -> Result<()> {
        ["inbox", "told", Agent::FOLDER]
            .iter()
            .try_for_each(|folder| {
                self.write(|| fs::remove_optional(&self.path(folder, agent.as_str())))
            })
    }
}
