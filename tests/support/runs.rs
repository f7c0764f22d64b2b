//! Starting runs in a repository, and looking at them.

use maestro_core::{ProcessId, Run, Store};
use serde_json::{Value, json};

use super::TestRepo;

impl TestRepo {
    #[track_caller]
    pub fn start_run(&self, tasks: Value, options: &[&str]) {
        self.write("../plan.json", json!({ "tasks": tasks }).to_string());

        let mut args = vec!["run", "start", "../plan.json"];
        args.extend(options);
        self.maestro(&args).success();
    }

    /// The state of a run and of each of its workers, such as `running: done pending`.
    #[track_caller]
    pub fn run_states(&self, id: &str) -> String {
        let status = self.maestro(&["run", "status", id, "--json"]).json();

        let mut states = format!("{}:", status["state"].as_str().unwrap());
        for worker in status["workers"].as_array().unwrap() {
            states.push(' ');
            states.push_str(worker["state"].as_str().unwrap());
        }
        states
    }

    pub fn supervisor(&self, id: &str) -> Option<ProcessId> {
        let store = Store::dry(self.store_dir()).unwrap();
        let run: Run = store.load(id).unwrap()?;
        run.supervisor
    }

    /// The processes that this repository's workers have left, one on each line.
    pub fn worker_processes(&self) -> String {
        let mut processes = maestro_core::Process::all();
        // An empty list then means that there is none, and not that the system does not tell.
        assert!(
            processes
                .iter()
                .any(|process| !process.variables(&["PATH"]).is_empty())
        );

        let is_ours = |out: &String| std::path::Path::new(out).starts_with(&self.home);
        processes.retain(|process| process.variables(&["MAESTRO_OUT"]).iter().any(is_ours));
        processes
            .iter()
            .map(|process| format!("{}\n", process.id.pid))
            .collect()
    }
}
