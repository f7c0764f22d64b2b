//! Agents and authors by their short names.

use std::collections::HashMap;

use maestro_core::{AgentId, Author, Store};
use serde_json::{Value, json};

/// Looks each agent's name up once.
pub(crate) struct Names<'a> {
    store: &'a Store,
    known: HashMap<AgentId, String>,
}

impl<'a> Names<'a> {
    pub(crate) fn new(store: &'a Store) -> Self {
        Self {
            store,
            known: HashMap::new(),
        }
    }

    pub(crate) fn of_agent(&mut self, agent: &AgentId) -> String {
        let name = self
            .known
            .entry(agent.clone())
            .or_insert_with(|| self.store.name_of(agent));
        name.clone()
    }

    /// Returns `a1`; `a1?` if that is inferred; `a1|a2?` if it could be either; or `outside`.
    pub(crate) fn of_author(&mut self, author: &Author) -> String {
        match author {
            Author::Agent(agent) => self.of_agent(agent),
            Author::Inferred(agents) => {
                let names: Vec<String> = agents.iter().map(|agent| self.of_agent(agent)).collect();
                format!("{}?", names.join("|"))
            }
            Author::Outside => "outside".to_owned(),
        }
    }

    /// Adds the fields that name an author to a JSON object.
    pub(crate) fn with_author(&mut self, mut object: Value, author: &Author) -> Value {
        object["author"] = json!(self.of_author(author));
        object["agent"] = json!(author.only_agent());
        object["inferred"] = json!(author.is_inferred());
        object
    }
}
