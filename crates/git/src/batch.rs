//! Work on many files with a few git processes, instead of one or two for each file.
//!
//! Only files that git would not convert go this way. For any other, and on any failure, the
//! functions here return `None`, and the caller starts a git of its own.

use std::cell::RefCell;
use std::collections::HashMap;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use maestro_core::{RepoFile, names};
use tempfile::NamedTempFile;

use crate::command::Git;
use crate::dialogue::Dialogue;

/// The attributes by which git converts a file between the working tree and its objects.
const ATTRIBUTES: [&str; 4] = ["filter", "ident", "working-tree-encoding", "eol"];

/// While one is alive, git's processes are kept for the next file, and its settings and attributes
/// count as unchanged. So run none of the user's programs meanwhile.
#[must_use]
pub struct Batch {
    is_outermost: bool,
}

#[derive(Default)]
struct State {
    answers: HashMap<String, Option<String>>,
    checkouts: HashMap<PathBuf, Helpers>,
}

/// The processes for one checkout. Each starts when it is first needed.
#[derive(Default)]
struct Helpers {
    check_attr: Option<Dialogue>,
    cat_file: Option<Dialogue>,
    hash_object: Option<(Dialogue, NamedTempFile)>,
}

thread_local! {
    static STATE: RefCell<Option<State>> = RefCell::default();
}

impl Batch {
    pub fn begin() -> Self {
        STATE.with_borrow_mut(|state| {
            let is_outermost = state.is_none();
            state.get_or_insert_default();
            Self { is_outermost }
        })
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        if self.is_outermost {
            STATE.set(None);
        }
    }
}

/// Runs a query as [`Git::none_on_exit_1`] does, unless it has been answered in this batch with the
/// same `state`. That is anything which changes when the answer may.
pub(crate) fn ask_once(git: Git, state: &str) -> Result<Option<String>> {
    let question = format!("{} {state}", git.command_line());
    let known = STATE.with_borrow(|state| state.as_ref()?.answers.get(&question).cloned());
    if let Some(answer) = known {
        return Ok(answer);
    }

    let answer = git.none_on_exit_1()?;
    STATE.with_borrow_mut(|state| {
        if let Some(state) = state {
            state.answers.insert(question, answer.clone());
        }
    });
    Ok(answer)
}

/// Like [`ask_once`], for a command that must succeed.
pub(crate) fn output_once(git: Git, state: &str) -> Result<String> {
    let question = git.command_line();
    ask_once(git, state)?.with_context(|| format!("git {question} failed"))
}

/// Reads an object as git would check it out at the file's path, unless it is over the limit.
pub(crate) fn read(file: &RepoFile, object: &str, size_limit: u64) -> Option<Vec<u8>> {
    if STATE.with_borrow(Option::is_none) || may_check_out_crlf(file).ok()? {
        return None;
    }
    with_helpers(file, |helpers, root| helpers.read(root, object, size_limit))
}

/// Stores content as git would from the file's path, and returns its hash.
pub(crate) fn write(file: &RepoFile, content: &[u8]) -> Option<String> {
    if content.contains(&b'\r') {
        return None;
    }
    with_helpers(file, |helpers, root| helpers.write(root, content))
}

/// Whether git's settings ask for other line ends than its objects have.
fn may_check_out_crlf(file: &RepoFile) -> Result<bool> {
    let pattern = r"^core\.(autocrlf|eol)$";
    let git = Git::new(&file.checkout.root, ["config", "--get-regexp", pattern]);
    let settings = ask_once(git, "")?;

    let is_harmless = |line: &str| {
        matches!(
            line,
            "core.autocrlf false" | "core.autocrlf input" | "core.eol lf" | "core.eol native"
        )
    };
    Ok(settings.is_some_and(|settings| !settings.lines().all(is_harmless)))
}

fn with_helpers<T>(
    file: &RepoFile,
    work: impl FnOnce(&mut Helpers, &Path) -> Result<T>,
) -> Option<T> {
    STATE.with_borrow_mut(|state| {
        let root = &file.checkout.root;
        let helpers = state.as_mut()?.checkouts.entry(root.clone()).or_default();

        let result = match helpers.has_conversion(file) {
            Ok(true) => return None,
            Ok(false) => work(helpers, root),
            Err(error) => Err(error),
        };
        if result.is_err() {
            // A reply may be half read.
            *helpers = Helpers::default();
        }
        result.ok()
    })
}

impl Helpers {
    fn has_conversion(&mut self, file: &RepoFile) -> Result<bool> {
        let git = match &mut self.check_attr {
            Some(git) => git,
            None => {
                let command = Git::new(&file.checkout.root, ["check-attr", "--stdin", "-z"]);
                self.check_attr
                    .insert(Dialogue::start(command.args(ATTRIBUTES))?)
            }
        };
        git.send(names::to_os(&file.path).as_bytes(), 0)?;

        let mut has_conversion = false;
        for _ in ATTRIBUTES {
            let _path = git.read_field(0)?;
            let attribute = git.read_field(0)?;
            let value = git.read_field(0)?;
            let is_off = value == "unspecified" || (attribute == "eol" && value == "lf");
            has_conversion |= !is_off;
        }
        Ok(has_conversion)
    }

    fn read(&mut self, root: &Path, object: &str, size_limit: u64) -> Result<Vec<u8>> {
        let git = match &mut self.cat_file {
            Some(git) => git,
            None => self
                .cat_file
                .insert(Dialogue::start(Git::new(root, ["cat-file", "--batch"]))?),
        };
        git.send(object.as_bytes(), b'\n')?;

        let header = git.read_field(b'\n')?;
        let size = match header.split(' ').collect::<Vec<_>>()[..] {
            [_, "blob", size] => size.parse::<u64>()?,
            _ => bail!("git answered `{header}`"),
        };
        if size > size_limit {
            bail!("{object} is too large");
        }

        let content = git.read_bytes(usize::try_from(size)?)?;
        git.read_field(b'\n')?;
        Ok(content)
    }

    fn write(&mut self, root: &Path, content: &[u8]) -> Result<String> {
        let (git, scratch) = match &mut self.hash_object {
            Some(started) => started,
            None => {
                let command =
                    Git::new(root, ["hash-object", "-w", "--no-filters", "--stdin-paths"]);
                self.hash_object
                    .insert((Dialogue::start(command)?, NamedTempFile::new()?))
            }
        };

        // Written over, because a file system may flush a file that is emptied first.
        scratch.as_file().write_all_at(content, 0)?;
        scratch.as_file().set_len(content.len() as u64)?;
        git.send(scratch.path().as_os_str().as_bytes(), b'\n')?;
        git.read_field(b'\n')
    }
}
