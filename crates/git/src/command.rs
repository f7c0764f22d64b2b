//! Running one git command.

use std::ffi::OsStr;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Result, anyhow};
use maestro_core::process::{self, Limits, Output};
use maestro_core::{names, text};

const TIMEOUT: Duration = Duration::from_secs(30);

/// Variables by which a caller, such as a git hook, would aim our calls at another repository.
pub const LOCATION_VARIABLES: [&str; 7] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_NAMESPACE",
];

/// A git command that has not run yet.
pub struct Git {
    command: Command,
    input: Vec<u8>,
    timeout: Option<Duration>,
    output_limit: usize,
}

impl Git {
    /// Prepares `git ARGS` in `folder`.
    pub fn new<S: AsRef<OsStr>>(folder: &Path, args: impl IntoIterator<Item = S>) -> Self {
        // An optional lock of ours would make an agent's own `git commit` fail.
        Self::with_optional_locks(folder, args).env("GIT_OPTIONAL_LOCKS", "0")
    }

    /// Like [`Self::new`], for a command whose children must not notice that we started it.
    pub(crate) fn with_optional_locks<S: AsRef<OsStr>>(
        folder: &Path,
        args: impl IntoIterator<Item = S>,
    ) -> Self {
        let mut command = Command::new("git");
        command.arg("-C").arg(folder);
        for name in LOCATION_VARIABLES {
            command.env_remove(name);
        }

        Self {
            command,
            input: Vec::new(),
            timeout: Some(TIMEOUT),
            output_limit: usize::MAX,
        }
        .args(args)
    }

    /// Adds arguments.
    pub fn args<S: AsRef<OsStr>>(mut self, args: impl IntoIterator<Item = S>) -> Self {
        for argument in args {
            match argument.as_ref().to_str() {
                Some(text) => self.command.arg(names::to_os(text)),
                None => self.command.arg(argument),
            };
        }
        self
    }

    /// Adds file names, which git will not read as patterns.
    pub fn paths<S: AsRef<str>>(self, paths: impl IntoIterator<Item = S>) -> Self {
        self.pathspecs(
            paths
                .into_iter()
                .map(|path| format!(":(literal){}", path.as_ref())),
        )
    }

    /// Adds patterns for files.
    pub fn pathspecs<S: AsRef<OsStr>>(self, pathspecs: impl IntoIterator<Item = S>) -> Self {
        self.args(["--"]).args(pathspecs)
    }

    /// Sets its stdin.
    pub fn input(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = input.into();
        self
    }

    /// Sets a variable.
    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Lifts the timeout, for what runs the user's programs, asks for a passphrase or writes a
    /// tree.
    pub fn untimed(mut self) -> Self {
        self.timeout = None;
        self
    }

    /// Lifts the timeout, and lets it finish even if our process group is killed.
    pub(crate) fn uninterrupted(mut self) -> Self {
        self.command.process_group(0);
        self.untimed()
    }

    /// Starts it with pipes, for a dialogue.
    pub(crate) fn spawn(mut self) -> Result<Child> {
        self.command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        Ok(process::spawn(&mut self.command)?)
    }

    /// Like [`Self::spawn`], for a caller that reads no errors.
    pub(crate) fn spawn_quietly(mut self) -> Result<Child> {
        self.command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        Ok(process::spawn(&mut self.command)?)
    }

    /// Keeps no more than so many bytes of what it prints.
    pub(crate) fn keeping(mut self, bytes: usize) -> Self {
        self.output_limit = bytes;
        self
    }

    /// Runs it, and leaves it to the caller to judge how it ended.
    pub fn output(&mut self) -> Result<Output> {
        let limits = Limits {
            timeout: self.timeout,
            output: self.output_limit,
        };
        Ok(process::run(&mut self.command, &self.input, limits)?)
    }

    /// Runs it for its effect. It must succeed.
    pub fn run(self) -> Result<()> {
        self.bytes()?;
        Ok(())
    }

    /// Runs it, and returns its stdout. It must succeed.
    pub fn bytes(mut self) -> Result<Vec<u8>> {
        let output = self.output()?;
        if output.success() {
            Ok(output.stdout)
        } else {
            Err(self.failure(&output))
        }
    }

    /// Like [`Self::bytes`], as text without the final newline.
    pub fn text(self) -> Result<String> {
        Ok(to_text(&self.bytes()?))
    }

    /// Like [`Self::bytes`], for output that `-z` separates.
    pub fn fields(self) -> Result<Vec<String>> {
        let mut fields = Vec::new();
        for field in self.bytes()?.split(|byte| *byte == 0) {
            if !field.is_empty() {
                fields.push(names::from_bytes(field));
            }
        }
        Ok(fields)
    }

    /// Runs a query that says "no" by exiting with 1. Any other failure is an error.
    pub fn none_on_exit_1(mut self) -> Result<Option<String>> {
        let output = self.output()?;
        match output.code() {
            Some(0) => Ok(Some(to_text(&output.stdout))),
            Some(1) => Ok(None),
            _ => Err(self.failure(&output)),
        }
    }

    /// Like [`Self::none_on_exit_1`], for a query that prints nothing.
    pub fn false_on_exit_1(self) -> Result<bool> {
        Ok(self.none_on_exit_1()?.is_some())
    }

    /// Runs a command that git may refuse with any exit code. A crash or a timeout is an error.
    ///
    /// Use it only where nothing is lost if a refusal has another cause than the expected one.
    pub fn none_on_any_refusal(mut self) -> Result<Option<String>> {
        let output = self.output()?;
        match output.code() {
            Some(0) => Ok(Some(to_text(&output.stdout))),
            Some(_) => Ok(None),
            None => Err(self.failure(&output)),
        }
    }

    /// Like [`Self::none_on_any_refusal`], without the output.
    pub fn false_on_any_refusal(self) -> Result<bool> {
        Ok(self.none_on_any_refusal()?.is_some())
    }

    pub(crate) fn command_line(&self) -> String {
        format!("{:?}", self.command.get_args().collect::<Vec<_>>())
    }

    fn failure(&self, output: &Output) -> anyhow::Error {
        let mut arguments = self.command.get_args().skip(1);
        let folder = arguments.next().unwrap_or_default().display();
        let subcommand = arguments.next().unwrap_or_default().display();

        let printed = if output.stderr.is_empty() {
            &output.stdout
        } else {
            &output.stderr
        };
        let cause = match output.status {
            None => "it timed out".to_owned(),
            Some(status) if printed.is_empty() => status.to_string(),
            Some(_) => text::plain_lines(String::from_utf8_lossy(printed).trim()),
        };
        anyhow!("`git {subcommand}` failed in {folder}: {cause}")
    }
}

/// Whether git failed because another process holds a lock. It names that file in every language.
pub fn is_lock_failure(error: &anyhow::Error) -> bool {
    // A tracked file such as `Cargo.lock` can be named too.
    let places = [
        "/index.lock",
        "/HEAD.lock",
        "/packed-refs.lock",
        "/refs/heads/",
        "/reftable/",
    ];
    let message = format!("{error:#}");
    message.contains(".lock") && places.iter().any(|place| message.contains(place))
}

fn to_text(stdout: &[u8]) -> String {
    String::from_utf8_lossy(stdout).trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_gits_own_lock_files_are_a_lock_failure() {
        let locked = anyhow!("fatal: Unable to create '/a b/.git/index.lock': File exists.");
        let modified = anyhow!("error: Entry 'Cargo.lock' not uptodate. Cannot merge.");

        assert!(is_lock_failure(&locked));
        assert!(!is_lock_failure(&modified));
    }

    /// A git command that ends as the shell script does.
    fn ending_with(script: &str) -> Git {
        Git::new(
            Path::new("/"),
            ["-c", &format!("alias.end=!{script}"), "end"],
        )
    }

    #[test]
    fn exit_code_one_answers_no() {
        assert_eq!(ending_with("exit 1").none_on_exit_1().unwrap(), None);
    }

    #[test]
    fn a_fatal_error_is_no_answer() {
        assert!(ending_with("exit 128").none_on_exit_1().is_err());
    }

    #[test]
    fn a_timeout_is_neither_an_answer_nor_a_refusal() {
        let hanging = || Git {
            timeout: Some(Duration::ZERO),
            ..ending_with("sleep 600")
        };

        assert!(hanging().none_on_exit_1().is_err());
        assert!(hanging().none_on_any_refusal().is_err());
    }
}
