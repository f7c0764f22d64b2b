//! The one git caller.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Result, bail};
use maestro_core::process::{self, Limits, Output};
use maestro_core::text;

/// Variables by which a caller, such as a git hook, would aim our calls at another repository.
const INHERITED: [&str; 7] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_NAMESPACE",
];

pub struct Git {
    command: Command,
    input: Vec<u8>,
    timeout: Option<Duration>,
}

impl Git {
    pub fn new<S: AsRef<OsStr>>(folder: &Path, args: impl IntoIterator<Item = S>) -> Self {
        let mut command = Command::new("git");
        // An optional lock of ours would make an agent's own `git commit` fail.
        command
            .arg("--no-optional-locks")
            .arg("-C")
            .arg(folder)
            .args(args);
        for name in INHERITED {
            command.env_remove(name);
        }
        Self {
            command,
            input: Vec::new(),
            timeout: Some(Duration::from_secs(30)),
        }
    }

    pub fn args<S: AsRef<OsStr>>(mut self, args: impl IntoIterator<Item = S>) -> Self {
        self.command.args(args);
        self
    }

    /// File names, which must not be read as patterns.
    pub fn paths<S: AsRef<str>>(self, paths: impl IntoIterator<Item = S>) -> Self {
        self.args(["--"]).args(
            paths
                .into_iter()
                .map(|path| format!(":(literal){}", path.as_ref())),
        )
    }

    pub fn input(self, input: impl Into<Vec<u8>>) -> Self {
        Self {
            input: input.into(),
            ..self
        }
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// For what runs the user's own programs, asks for a passphrase, or writes a whole tree.
    pub fn untimed(self) -> Self {
        Self {
            timeout: None,
            ..self
        }
    }

    /// Starts it for a dialogue on its stdin and stdout.
    pub(crate) fn converse(mut self) -> Result<Child> {
        Ok(process::spawn(
            self.command
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped()),
        )?)
    }

    pub fn output(&mut self) -> Result<Output> {
        Ok(process::run(
            &mut self.command,
            &self.input,
            Limits {
                timeout: self.timeout,
                output: usize::MAX,
            },
        )?)
    }

    pub fn succeeds(mut self) -> Result<bool> {
        Ok(self.output()?.success())
    }

    pub fn bytes(mut self) -> Result<Vec<u8>> {
        let output = self.output()?;
        if output.success() {
            return Ok(output.stdout);
        }
        let words: Vec<_> = self
            .command
            .get_args()
            .skip(2)
            .take(2)
            .map(OsStr::to_string_lossy)
            .collect();
        let said = if output.stderr.is_empty() {
            &output.stdout
        } else {
            &output.stderr
        };
        let cause = if output.status.is_none() {
            "it timed out".into()
        } else {
            String::from_utf8_lossy(said)
        };
        bail!(
            "`git {}` failed in {}: {}",
            words[1],
            words[0],
            text::plain_lines(cause.trim())
        )
    }

    pub fn text(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes()?)
            .trim_end()
            .to_owned())
    }

    /// The output, or `None` if git answers "no" with a failure.
    pub fn answer(mut self) -> Result<Option<String>> {
        let output = self.output()?;
        Ok(output.success().then(|| {
            String::from_utf8_lossy(&output.stdout)
                .trim_end()
                .to_owned()
        }))
    }

    /// Output that `-z` separates. Names that are not UTF-8 are left out.
    pub fn fields(self) -> Result<Vec<String>> {
        let bytes = self.bytes()?;
        let fields = bytes
            .split(|byte| *byte == 0)
            .filter(|field| !field.is_empty());
        Ok(fields
            .filter_map(|field| String::from_utf8(field.to_vec()).ok())
            .collect())
    }

    /// The commit that `name` stands for, if any.
    pub fn commit(folder: &Path, name: &str) -> Result<Option<String>> {
        Self::new(
            folder,
            [
                "rev-parse",
                "-q",
                "--verify",
                "--end-of-options",
                &format!("{name}^{{commit}}"),
            ],
        )
        .answer()
    }
}
