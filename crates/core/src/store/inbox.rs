//! Notices that wait for an agent, and marks for what is done only once for it.

use std::path::PathBuf;

use super::{Locked, Store, log};
use crate::error::Result;
use crate::ids::AgentId;
use crate::records::{Agent, Notice};
use crate::sys::digest::Digest;
use crate::sys::fs;

impl Store {
    /// Adds a notice to an agent's inbox.
    pub fn notify(&self, agent: &AgentId, notice: &Notice) -> Result<()> {
        self.append(&self.inbox_path(agent), notice)?;
        Ok(())
    }

    /// Reads the notices after the agent's cursor, each with the cursor that marks it as delivered.
    pub fn unread(&self, agent: &Agent) -> Result<Vec<(Notice, u64)>> {
        let path = self.inbox_path(&agent.id);
        let size = fs::size(&path);
        if size == 0 || size == agent.inbox_cursor {
            return Ok(Vec::new());
        }

        // A shorter inbox was cut or replaced. Repeating a notice beats losing one.
        let offset = if size < agent.inbox_cursor {
            0
        } else {
            agent.inbox_cursor
        };
        log::read_from(&path, offset)
    }

    /// Whether a message from another agent is among the unread notices.
    pub fn has_messages(&self, agent: &Agent) -> Result<bool> {
        Ok(self
            .unread(agent)?
            .iter()
            .any(|(notice, _)| notice.is_message()))
    }

    /// Reads every notice that the agent has been sent, each with whether it has been delivered.
    pub fn inbox(&self, agent: &Agent) -> Result<Vec<(Notice, bool)>> {
        let mut notices = Vec::new();
        for (notice, end) in log::read_from(&self.inbox_path(&agent.id), 0)? {
            notices.push((notice, end <= agent.inbox_cursor));
        }
        Ok(notices)
    }

    /// Whether [`Locked::mark_once`] has been called for this agent and topic.
    pub fn is_marked(&self, agent: &AgentId, topic: &str) -> Result<bool> {
        let Some(marks) = fs::read_optional(&self.marks_path(agent))? else {
            return Ok(false);
        };
        let mark = Digest::of(topic.as_bytes());
        Ok(memchr::memmem::find(&marks, mark.as_str().as_bytes()).is_some())
    }

    fn inbox_path(&self, agent: &AgentId) -> PathBuf {
        self.path("inbox", agent.as_str())
    }

    fn marks_path(&self, agent: &AgentId) -> PathBuf {
        self.path("told", agent.as_str())
    }
}

impl Locked<'_> {
    /// Marks a topic for an agent, and returns whether this is the first time.
    pub fn mark_once(&self, agent: &AgentId, topic: &str) -> Result<bool> {
        if self.is_marked(agent, topic)? {
            return Ok(false);
        }
        self.append(&self.marks_path(agent), &Digest::of(topic.as_bytes()))?;
        Ok(true)
    }

    /// Removes all that is kept for one agent.
    pub fn forget(&self, agent: &AgentId) -> Result<()> {
        self.remove_file(&self.inbox_path(agent))?;
        self.remove_file(&self.marks_path(agent))?;
        self.remove::<Agent>(agent)
    }
}
