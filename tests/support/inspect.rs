//! Looking at what the product knows of a repository, and at its background jobs.

use maestro_core::process::Signal;
use maestro_core::{Store, Sweeps, fs};
use serde_json::Value;

use super::{TestRepo, find_item, json_lines, wait_until};

impl TestRepo {
    /// The output of `git status --short`.
    #[track_caller]
    pub fn git_status(&self) -> String {
        self.git(&["status", "--short"])
    }

    /// An agent's entry in `maestro status --json`, or null.
    #[track_caller]
    pub fn agent_status(&self, id: &str) -> Value {
        let status = self.maestro(&["status", "--json"]).json();
        find_item(&status["agents"], "id", id)
    }

    /// A file's added lines, each after its author.
    #[track_caller]
    pub fn blame(&self, path: &str) -> Vec<String> {
        let blame = self.maestro(&["blame", path, "--json"]).json();

        let mut added = Vec::new();
        for line in blame["lines"].as_array().unwrap() {
            if line["removed"] == false {
                let author = line["author"].as_str().unwrap();
                let text = line["text"].as_str().unwrap();
                added.push(format!("{author} {text}"));
            }
        }
        added
    }

    /// The names of a file's versions, the latest first.
    #[track_caller]
    pub fn versions(&self, path: &str) -> Vec<String> {
        let history = self.maestro(&["history", path, "--json"]).json();

        let mut names = Vec::new();
        for entry in history["versions"].as_array().unwrap() {
            if let Some(name) = entry["version"].as_str() {
                names.push(name.to_owned());
            }
        }
        names
    }

    /// The journal's entries for one kind of event.
    #[track_caller]
    pub fn journal(&self, event: &str) -> Vec<Value> {
        let mut entries = json_lines(&self.maestro(&["log", "--json"]).success());
        entries.retain(|entry| entry["event"] == event);
        entries
    }

    /// Asserts that no hook has failed open.
    #[track_caller]
    pub fn assert_no_faults(&self) {
        assert_eq!(self.journal("fault"), Vec::<Value>::new());
    }

    /// Kills the senders and supervisors that this repository has started, as a reboot would.
    pub fn kill_background_jobs(&self) {
        for dir in [self.store_dir(), self.user_store_dir()] {
            let store = Store::dry(dir.clone()).unwrap();
            for lease in fs::list(&dir.join("duties")).unwrap() {
                let name = lease.file_name().unwrap().to_str().unwrap();
                if let Some(holder) = store.lease_holder(name).unwrap() {
                    holder.signal(Signal::KILL);
                    wait_until("the job to die", || !holder.is_running());
                }
            }
        }
    }

    /// Waits until no git runs here, such as one that a killed command has left behind.
    pub fn wait_for_git(&self) {
        let is_git_here = |process: &maestro_core::Process| {
            process.name.starts_with("git")
                && process
                    .folder()
                    .is_some_and(|folder| folder.starts_with(&self.home))
        };
        wait_until("git to end", || {
            !maestro_core::Process::all().iter().any(is_git_here)
        });
    }

    /// Waits until no sweep is due or running.
    pub fn wait_for_sweeps(&self) {
        let store = Store::dry(self.store_dir()).unwrap();
        let is_over = |sweeps: &Sweeps| !sweeps.due && sweeps.sweeper.is_none();
        wait_until("the sweeps to end", || {
            store.load_all().unwrap().iter().all(is_over)
        });
    }
}
