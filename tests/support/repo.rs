use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use maestro_core::process::{self, Limits};
use maestro_core::{Env, Var};
use serde_json::Value;

use super::Session;

pub fn project_root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .canonicalize()
        .unwrap()
}

/// Both plugins, laid out by `maestro install` from the binaries under test.
pub fn plugins() -> &'static Path {
    static DIR: OnceLock<PathBuf> = OnceLock::new();
    DIR.get_or_init(|| {
        let maestro = Path::new(env!("CARGO_BIN_EXE_maestro"));
        let dir = maestro.with_file_name("test plugins");
        Ran::of(
            Command::new(maestro).args(["install", "--dir"]).arg(&dir),
            b"",
        )
        .ok();
        dir
    })
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command, input: &[u8]) -> Self {
        let output = process::run(
            command,
            input,
            Limits {
                timeout: Some(Duration::from_secs(180)),
                output: usize::MAX,
            },
        )
        .unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    /// The output of a command that must have succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "{}\n{}", self.stdout, self.stderr);
        self.stdout
    }

    /// The error of a command that must have failed.
    #[track_caller]
    pub fn failure(self) -> String {
        assert_eq!(self.code, Some(1), "{}\n{}", self.stdout, self.stderr);
        self.stderr
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.ok()).unwrap()
    }
}

pub struct TestRepo {
    pub home: PathBuf,
    pub root: PathBuf,
    env: Mutex<Vec<(String, String)>>,
    _dir: tempfile::TempDir,
}

impl TestRepo {
    /// A home with an empty project folder that is no repository.
    pub fn bare() -> Self {
        // Not /tmp, which Codex's sandbox leaves writable.
        let dir = tempfile::Builder::new()
            .prefix("maestro-test")
            .tempdir_in("/var/tmp")
            .unwrap();
        let home = dir.path().canonicalize().unwrap().join("home");
        let root = home.join("projects/app");
        std::fs::create_dir_all(&root).unwrap();
        Self {
            home,
            root,
            env: Mutex::default(),
            _dir: dir,
        }
    }

    /// A repository in which these files are committed.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let repo = Self::bare();
        repo.git(&["init", "-q", "-b", "main"]);
        files
            .iter()
            .for_each(|(path, content)| repo.put(path, content));
        if !files.is_empty() {
            repo.commit_all();
        }
        repo
    }

    pub fn new() -> Self {
        Self::with(&[
            ("notes.txt", "one\ntwo\nthree\nfour\nfive\n"),
            ("src/lib.rs", "mod a;\n"),
        ])
    }

    /// Sets a variable for everything that is started from now on.
    pub fn set(&self, name: &str, value: impl ToString) {
        self.env
            .lock()
            .unwrap()
            .push((name.to_owned(), value.to_string()));
    }

    /// A command in the repository, with none of this machine's environment but its PATH.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        let path = format!(
            "{}:{}",
            plugins().join("maestro-worker/bin").display(),
            Env::capture().get(Var::Path).unwrap()
        );
        command
            .env_clear()
            .current_dir(&self.root)
            .env("HOME", &self.home)
            .env("PATH", path)
            .env("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            command
                .env(format!("GIT_{role}_NAME"), "Test")
                .env(format!("GIT_{role}_EMAIL"), "test@example.com");
        }
        command.envs(self.env.lock().unwrap().iter().cloned());
        command
    }

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        Ran::of(self.command("git").args(args), b"").ok()
    }

    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        Ran::of(self.command("bash").args(["-ec", script]), b"").ok()
    }

    pub fn commit_all(&self) {
        self.sh("git add -A; git commit -qm change");
    }

    pub fn maestro(&self, args: &[&str]) -> Ran {
        Ran::of(self.command("maestro").args(args), b"")
    }

    pub fn put(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    #[track_caller]
    pub fn get(&self, path: impl AsRef<Path>) -> String {
        std::fs::read_to_string(self.root.join(path)).unwrap()
    }

    /// Writes the user's own configuration.
    pub fn configure(&self, toml: &str) {
        self.put(self.home.join(".config/maestro/hooks.toml"), toml);
    }

    pub fn store(&self) -> PathBuf {
        self.root.join(".git/maestro")
    }

    /// A session that has started and been given a task.
    pub fn agent(&self, id: &str) -> Session<'_> {
        let session = Session::new(self, id);
        session.start("startup");
        session.prompt(&format!("the task of {id}"));
        session
    }

    /// An agent's entry in `maestro status --json`.
    #[track_caller]
    pub fn status(&self, id: &str) -> Value {
        let status = self.maestro(&["status", "--json"]).json();
        status["agents"]
            .as_array()
            .unwrap()
            .iter()
            .find(|agent| agent["id"] == id)
            .cloned()
            .unwrap_or_default()
    }

    /// A file's added lines, each after its author.
    pub fn blame(&self, path: &str) -> Vec<String> {
        let blame = self.maestro(&["blame", path, "--json"]).json();
        let added = blame["lines"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|line| line["removed"] == false);
        added
            .map(|line| {
                format!(
                    "{} {}",
                    line["author"].as_str().unwrap(),
                    line["text"].as_str().unwrap()
                )
            })
            .collect()
    }

    /// The names of a file's versions, the latest first.
    pub fn versions(&self, path: &str) -> Vec<String> {
        let history = self.maestro(&["history", path, "--json"]).json();
        history["versions"]
            .as_array()
            .unwrap()
            .iter()
            .filter_map(|one| Some(one["version"].as_str()?.to_owned()))
            .collect()
    }

    /// Puts a shell script on the PATH in a host's place.
    pub fn fake_host(&self, name: &str, script: &str) {
        self.put(
            self.home.join("bin").join(name),
            format!("#!/bin/sh\n{script}\n"),
        );
        self.sh("chmod +x ~/bin/*");
        self.set(
            "PATH",
            format!(
                "{}:{}",
                self.home.join("bin").display(),
                self.sh("printf %s \"$PATH\"")
            ),
        );
    }

    /// Kills this repo's senders, supervisors and the like, as a reboot would.
    pub fn kill_background_jobs(&self) {
        for dir in [self.store(), self.home.join(".local/state/maestro/store")] {
            let store = maestro_core::Store::dry(dir.clone()).unwrap();
            for path in maestro_core::fs::list(&dir.join("duties")).unwrap() {
                if let Some(process) = store
                    .on_duty(path.file_name().unwrap().to_str().unwrap())
                    .unwrap()
                {
                    process.signal(process::Signal::KILL);
                    super::wait_until("the process to die", || !process.is_running());
                }
            }
        }
    }

    /// Waits until no sweep is due or running.
    pub fn wait_for_sweeps(&self) {
        let store = maestro_core::Store::dry(self.store()).unwrap();
        let is_over = |sweeps: &maestro_core::Sweeps| !sweeps.due && sweeps.sweeper.is_none();
        super::wait_until("the sweeps to end", || {
            store.load_all().unwrap().iter().all(is_over)
        });
    }

    /// The journal's entries for one event.
    pub fn logged(&self, event: &str) -> Vec<Value> {
        let log = self.maestro(&["log", "--json"]).ok();
        log.lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap())
            .filter(|entry| entry["event"] == event)
            .collect()
    }
}
