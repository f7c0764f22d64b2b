//! Runs the repository's git hooks in a view that holds nobody else's lines.
//!
//! In the real checkout, a hook that stashes would hide those lines, and one that stages would
//! commit them.

use anyhow::{Result, bail};
use maestro_core::{Agent, Context, IoContext, fs};
use maestro_git::{Head, Identity, hooks};

use super::draft::Draft;
use super::fixes::copy_fixes_back;
use super::request::CommitRequest;
use crate::view::folder::ViewFolder;

const MESSAGE_FILE: &str = ".git/COMMIT_EDITMSG";

pub(super) struct GitHooks<'a> {
    cx: &'a Context,
    /// The hooks that exist and are to run.
    names: Vec<&'static str>,
    view: ViewFolder<'a>,
    head: Head<'a>,
    author: Identity,
}

impl<'a> GitHooks<'a> {
    /// Prepares a view of the draft. Returns `None` if there is no hook to run.
    pub(super) fn prepare(
        cx: &'a Context,
        request: &CommitRequest,
        branch: Option<&'a str>,
        draft: &Draft,
    ) -> Result<Option<Self>> {
        let mut names = vec!["prepare-commit-msg", "post-commit"];
        if request.runs_hooks {
            names.extend(["pre-commit", "commit-msg"]);
        }
        let names = hooks::existing(&cx.checkout, names)?;
        if names.is_empty() {
            return Ok(None);
        }

        let view = ViewFolder::with_tree(cx, request.agent, branch, &draft.tree)?;
        // Hooks that are not committed yet must run, and must not be staged by one that adds all.
        let copies = hooks::copy_missing(&cx.checkout, view.root())?;
        view.mirror.ignore(&copies)?;
        Ok(Some(Self {
            cx,
            names,
            view,
            head: branch.map_or(Head::AsInOriginal, Head::Branch),
            author: draft.author.clone(),
        }))
    }

    /// Runs the hooks that may change or refuse a commit, and updates the draft with what they do.
    pub(super) fn run_before_commit(
        &self,
        agent: &Agent,
        draft: &mut Draft,
        output: &mut String,
    ) -> Result<()> {
        let passed = self.run("pre-commit", &[], output)?;
        copy_fixes_back(self.cx, agent, self.view.root(), &draft.tree, output)?;
        if !passed {
            return refuse("pre-commit", output);
        }
        draft.tree = self.view.mirror.take_staged_tree(&draft.tree)?;

        let message_file = self.view.root().join(MESSAGE_FILE);
        fs::write_atomically(&message_file, draft.message.as_bytes(), fs::PRIVATE)?;
        let arguments: &[&str] = if draft.reuses_message {
            &[MESSAGE_FILE, "commit", "HEAD"]
        } else {
            &[MESSAGE_FILE, "message"]
        };
        if !self.run("prepare-commit-msg", arguments, output)? {
            return refuse("prepare-commit-msg", output);
        }
        if !self.run("commit-msg", &[MESSAGE_FILE], output)? {
            return refuse("commit-msg", output);
        }

        let message = std::fs::read(&message_file).at("read", &message_file)?;
        draft.message = String::from_utf8_lossy(&message).into_owned();
        Ok(())
    }

    pub(super) fn run_after_commit(&self, output: &mut String) -> Result<()> {
        if self.names.contains(&"post-commit") {
            self.view.mirror.copy_refs(self.head)?;
            // As in git, this hook's exit code changes nothing.
            self.run("post-commit", &[], output)?;
        }
        Ok(())
    }

    pub(super) fn view(&self) -> &ViewFolder<'a> {
        &self.view
    }

    /// Runs a hook if it exists, adds what it prints to `output`, and returns whether it passed.
    fn run(&self, name: &str, arguments: &[&str], output: &mut String) -> Result<bool> {
        if !self.names.contains(&name) {
            return Ok(true);
        }

        let mut git = hooks::as_in_commit(self.view.root(), name, &self.author).args(arguments);
        for (variable, value) in &self.view.variables {
            git = git.env(variable, value);
        }
        let result = git.output()?;
        output.push_str(&String::from_utf8_lossy(&result.stdout));
        output.push_str(&String::from_utf8_lossy(&result.stderr));
        Ok(result.success())
    }
}

fn refuse(hook: &str, output: &str) -> Result<()> {
    bail!(
        "the {hook} hook refused, so nothing was committed:\n{}",
        output.trim()
    )
}
