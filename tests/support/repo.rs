//! The scratch repository, and the commands that run in it.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, OnceLock};

use maestro_core::{Env, Var};

use super::{Output, Session, run};

/// The folder with both plugins, laid out by `maestro install` from the binaries under test.
pub fn plugins() -> &'static Path {
    static DIR: OnceLock<PathBuf> = OnceLock::new();
    DIR.get_or_init(|| {
        let maestro = Path::new(env!("CARGO_BIN_EXE_maestro"));
        let dir = maestro.with_file_name("test plugins");
        run(Command::new(maestro).args(["install", "--dir"]).arg(&dir)).success();
        dir
    })
}

/// A project in a throwaway home.
pub struct TestRepo {
    pub home: PathBuf,
    pub root: PathBuf,
    env: Mutex<Vec<(String, String)>>,
    /// The folders of the PATH.
    path: Mutex<String>,
    _dir: tempfile::TempDir,
}

impl TestRepo {
    /// A repository with `notes.txt` and `src/lib.rs` committed.
    pub fn new() -> Self {
        Self::with_files(&[
            ("notes.txt", "one\ntwo\nthree\nfour\nfive\n"),
            ("src/lib.rs", "mod a;\n"),
        ])
    }

    /// A repository with these files committed. Without any, it has no commit.
    pub fn with_files(files: &[(&str, &str)]) -> Self {
        let repo = Self::without_git();
        repo.git(&["init", "-q", "-b", "main"]);

        for (path, content) in files {
            repo.write(path, content);
        }
        if !files.is_empty() {
            repo.commit_all();
        }
        repo
    }

    /// An empty project folder that is no repository.
    pub fn without_git() -> Self {
        // Not /tmp, which Codex's sandbox leaves writable.
        let dir = tempfile::Builder::new()
            .prefix("maestro-test")
            .tempdir_in("/var/tmp")
            .unwrap();
        let home = dir.path().canonicalize().unwrap().join("home");
        let root = home.join("projects/app");
        fs::create_dir_all(&root).unwrap();

        let path = Env::capture().get(Var::Path).unwrap().to_owned();
        let repo = Self {
            home,
            root,
            env: Mutex::default(),
            path: Mutex::new(path),
            _dir: dir,
        };
        repo.prepend_to_path(&plugins().join("maestro-worker/bin"));
        repo
    }

    pub fn store_dir(&self) -> PathBuf {
        self.root.join(".git/maestro")
    }

    /// The user's own store, which has the outboxes.
    pub fn user_store_dir(&self) -> PathBuf {
        self.home.join(".local/state/maestro/store")
    }

    /// Sets a variable for everything that is started from now on.
    pub fn set_env(&self, name: &str, value: impl ToString) {
        let variable = (name.to_owned(), value.to_string());
        self.env.lock().unwrap().push(variable);
    }

    pub fn prepend_to_path(&self, folder: &Path) {
        let mut path = self.path.lock().unwrap();
        *path = format!("{}:{path}", folder.display());
    }

    /// Takes these programs off the PATH. A folder that has one gives way to links to all the others.
    pub fn remove_from_path(&self, programs: &[&str]) {
        let mut path = self.path.lock().unwrap();
        let mut folders: Vec<PathBuf> = std::env::split_paths(&*path).collect();
        for (index, folder) in folders.iter_mut().enumerate() {
            if !programs.iter().any(|name| folder.join(name).exists()) {
                continue;
            }
            let links = self.home.join(format!("path/{index}"));
            fs::create_dir_all(&links).unwrap();
            for entry in fs::read_dir(&folder).unwrap().flatten() {
                if !programs.iter().any(|name| entry.file_name() == *name) {
                    std::os::unix::fs::symlink(entry.path(), links.join(entry.file_name()))
                        .unwrap();
                }
            }
            *folder = links;
        }
        *path = std::env::join_paths(folders)
            .unwrap()
            .into_string()
            .unwrap();
    }

    /// A command in the repository, with none of this machine's environment but its PATH.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root);

        command.env_clear();
        command.env("HOME", &self.home);
        command.env("PATH", &*self.path.lock().unwrap());
        command.env(
            "GIT_CONFIG_SYSTEM",
            super::project_root().join("tests/support/gitconfig"),
        );
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "Test");
            command.env(format!("GIT_{role}_EMAIL"), "test@example.com");
        }
        command.envs(self.env.lock().unwrap().clone());
        command
    }

    pub fn maestro(&self, args: &[&str]) -> Output {
        run(self.command("maestro").args(args))
    }

    /// Runs git, which must succeed, and returns its stdout.
    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        run(self.command("git").args(args)).success()
    }

    /// Runs a script that no hook sees, as a person would, and returns its stdout.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        run(self.command("bash").args(["-ec", script])).success()
    }

    pub fn commit_all(&self) {
        self.sh("git add -A; git commit -qm change");
    }

    /// Writes a file that no hook sees. A relative path starts at the root.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Writes an executable shell script.
    pub fn write_script(&self, path: impl AsRef<Path>, script: &str) {
        self.write(&path, format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(self.root.join(path), fs::Permissions::from_mode(0o755)).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    pub fn write_home(&self, path: &str, content: impl AsRef<[u8]>) {
        self.write(self.home.join(path), content);
    }

    #[track_caller]
    pub fn read_home(&self, path: &str) -> String {
        self.read(self.home.join(path))
    }

    /// Writes the user's own configuration.
    pub fn configure(&self, toml: &str) {
        self.write_home(".config/maestro/hooks.toml", toml);
    }

    /// Puts a shell script on the PATH, in place of the real program.
    pub fn fake_program(&self, name: &str, script: &str) {
        let folder = self.home.join("bin");
        self.write_script(folder.join(name), script);
        self.prepend_to_path(&folder);
    }

    /// Starts a session, and gives it a task.
    pub fn agent(&self, id: &str) -> Session<'_> {
        let session = Session::new(self, id);
        session.start("startup");
        session.prompt(&format!("the task of {id}"));
        session
    }
}
