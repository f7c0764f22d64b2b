//! Starting runs in a repo, and looking at them.

use maestro_core::{ProcessId, Run, Store};
use serde_json::{Value, json};

use super::TestRepo;

impl TestRepo {
    pub fn start_run(&self, tasks: Value, more: &[&str]) {
        self.put("../plan.json", json!({ "tasks": tasks }).to_string());
        self.maestro(&[&["run", "start", "../plan.json"], more].concat())
            .ok();
    }

    /// `running: done pending`.
    pub fn run_states(&self, id: &str) -> String {
        let status = self.maestro(&["run", "status", id, "--json"]).json();
        let workers: Vec<&str> = status["workers"]
            .as_array()
            .unwrap()
            .iter()
            .map(|worker| worker["state"].as_str().unwrap())
            .collect();
        format!(
            "{}: {}",
            status["state"].as_str().unwrap(),
            workers.join(" ")
        )
    }

    pub fn supervisor(&self, id: &str) -> Option<ProcessId> {
        Store::dry(self.store())
            .unwrap()
            .load::<Run>(id)
            .unwrap()?
            .supervisor
    }

    /// The processes that this repo's workers have left.
    pub fn worker_processes(&self) -> String {
        self.sh("grep -lsa \"MAESTRO_OUT=$HOME\" /proc/[0-9]*/environ || true")
    }
}
