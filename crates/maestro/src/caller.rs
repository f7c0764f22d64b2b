//! Where a command runs, for which agent, and what its path arguments name.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, anyhow, ensure};
use clap::Args;
use maestro_core::{Agent, Author, Checkout, Context, Entry, Env, RepoFile, Store, fs, text};
use maestro_hosts::{Adapter, adapters};

pub(crate) fn current_folder() -> Result<PathBuf> {
    std::env::current_dir().context("cannot tell the current folder; change to one that exists")
}

/// Opens a context that never writes to the store.
pub(crate) fn dry_context() -> Result<Context> {
    Ok(Context::dry(Env::capture(), &current_folder()?)?)
}

/// Opens a context for a command that can do without writing. It is dry if the store is read-only.
pub(crate) fn readable_context() -> Result<Context> {
    let env = Env::capture();
    let folder = current_folder()?;
    let store_dir = Checkout::discover(&folder).store_dir(&env)?;
    if !Store::try_create(&store_dir) {
        return Ok(Context::dry(env, &folder)?);
    }

    let cx = Context::open(env, &folder)?;
    // A command that only looks is still of use while that fails.
    if let Err(error) = maestro_work::finish_interrupted_change(&cx) {
        crate::ui::warn(&format!("{error:#}"));
    }
    Ok(cx)
}

/// Opens a context for a command that must write to the store.
pub(crate) fn writable_context() -> Result<Context> {
    let cx = readable_context()?;
    if cx.store.is_dry() {
        return Err(read_only_store_error(&cx));
    }
    Ok(cx)
}

/// Says what the user must do before this command can write to the store.
pub(crate) fn read_only_store_error(cx: &Context) -> anyhow::Error {
    match adapters().find_map(|host| host.explain_sandbox(cx)) {
        Some(explanation) => anyhow!(explanation),
        None => anyhow!(
            "cannot write to {}; check that this user may write there",
            text::path(cx.store.dir())
        ),
    }
}

/// Returns the absolute path, without links, for a path that the user typed.
pub(crate) fn resolve(path: &Path) -> Result<PathBuf> {
    Ok(fs::resolve(&current_folder()?.join(path)))
}

/// Like [`resolve`], but a link to a file names the link, as it does for git.
fn resolve_as_git_does(path: &Path) -> Result<PathBuf> {
    let target = resolve(path)?;
    if target.is_dir() {
        return Ok(target);
    }
    Ok(fs::resolve_parent(&current_folder()?.join(path)))
}

pub(crate) fn locate_file(cx: &Context, path: &Path) -> Result<RepoFile> {
    let file = cx.checkout.locate(&resolve_as_git_does(path)?);
    let file = file.with_context(|| format!("{} is no file; check the path", text::path(path)))?;
    ensure!(
        !file.checkout.is_repository() || file.checkout.shares_store_with(&cx.checkout),
        "{} is in another repository; run this command in {}",
        text::path(path),
        text::path(&file.checkout.root)
    );
    Ok(file)
}

/// A mistyped path would leave work out in silence.
pub(crate) fn ensure_paths_are_known(cx: &Context, paths: &[PathBuf]) -> Result<()> {
    for path in paths.iter().filter(|path| !fs::is_present(path)) {
        let was_committed = maestro_git::trees::head_has(&current_folder()?, path)?;
        let absolute = resolve(path)?;
        let is_on_branch = maestro_work::changes_on_branches(cx)?
            .iter()
            .any(|(_, change)| cx.checkout.root.join(&change.path).starts_with(&absolute));
        ensure!(
            was_committed || is_on_branch,
            "{} is no file or folder, so nothing was done; check the path",
            text::path(path)
        );
    }
    Ok(())
}

/// Returns a test for whether a file is one of `paths`, or under one. No paths means all files.
pub(crate) fn file_filter(paths: &[PathBuf]) -> Result<impl Fn(&RepoFile) -> bool + use<>> {
    let here = current_folder()?;
    let mut roots = Vec::new();
    for path in paths {
        // A link names both itself and what it points to.
        roots.push(fs::resolve_parent(&here.join(path)));
        roots.push(fs::resolve(&here.join(path)));
    }
    Ok(move |file: &RepoFile| {
        roots.is_empty() || roots.iter().any(|root| file.absolute().starts_with(root))
    })
}

/// Returns a test for whether work is among `paths` and is the agent's. Without an agent, anyone's
/// work in this checkout counts.
pub(crate) fn work_filter<'a>(
    cx: &'a Context,
    agent: Option<&'a Agent>,
    paths: &[PathBuf],
) -> Result<impl Fn(&RepoFile, &Author) -> bool + use<'a>> {
    let is_named = file_filter(paths)?;
    Ok(move |file: &RepoFile, author: &Author| match agent {
        Some(agent) => {
            is_named(file)
                && agent.may_be(author)
                && (agent.known_id().is_some() || file.checkout == cx.checkout)
        }
        None => is_named(file) && file.absolute().starts_with(&cx.checkout.root),
    })
}

/// Returns a test for whether a journal entry is about `path`, or a file under it.
pub(crate) fn entry_filter(
    cx: &Context,
    path: Option<&Path>,
) -> Result<impl Fn(&Entry) -> bool + use<>> {
    let path = path.map(resolve_as_git_does).transpose()?;
    let checkout = path
        .as_deref()
        .and_then(Checkout::around)
        .unwrap_or_else(|| cx.checkout.clone());
    let checkout_id = Some(checkout.checkout_id());

    Ok(move |entry: &Entry| {
        let Some(path) = &path else { return true };
        let is_under_path = |name: &String| checkout.root.join(name).starts_with(path);
        entry.checkout() == checkout_id && entry.path.as_ref().is_some_and(is_under_path)
    })
}

fn arguments() -> Vec<String> {
    std::env::args_os()
        .skip(1)
        .map(|word| word.to_string_lossy().into_owned())
        .collect()
}

/// Returns the agent that runs this command, which must be `author` or its parent. `None` is a
/// person, who may act on anyone's work.
pub(crate) fn require_own_work(cx: &Context, author: &Agent) -> Result<Option<Agent>> {
    maestro_work::require_own_work(cx, author, &arguments())
}

#[derive(Args)]
pub(crate) struct AgentOption {
    /// Act for this agent: its name, its id, or the start of its id
    #[arg(long, value_name = "AGENT")]
    agent: Option<String>,
}

impl AgentOption {
    /// Returns the agent that the command acts for. `None` is a person in a terminal.
    pub(crate) fn find(&self, cx: &Context) -> Result<Option<Agent>> {
        Ok(self
            .find_author(cx)?
            .filter(|agent| agent.known_id().is_some()))
    }

    /// Like [`Self::find`], where `--agent outside` makes a person an author like any other.
    pub(crate) fn find_author(&self, cx: &Context) -> Result<Option<Agent>> {
        maestro_work::identify_caller(cx, self.agent.as_deref(), &arguments())
    }

    /// Like [`Self::find_author`], for a command that works on one author's lines.
    pub(crate) fn require_author(&self, cx: &Context) -> Result<Agent> {
        self.find_author(cx)?.context(
            "cannot tell which agent this is for; name one with --agent (`maestro status` lists \
             them), or yourself with `--agent outside`",
        )
    }

    /// Like [`Self::find`], for a command that only an agent can run.
    pub(crate) fn require(&self, cx: &Context) -> Result<Agent> {
        anyhow::ensure!(
            self.agent.as_deref() != Some("outside"),
            "this command is only for agents; name one with --agent"
        );
        self.find(cx)?.context(
            "cannot tell which agent this is for; name one with --agent \
             (`maestro status` lists them)",
        )
    }

    pub(crate) fn is_given(&self) -> bool {
        self.agent.is_some()
    }
}
