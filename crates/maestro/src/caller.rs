//! Where a command runs, and for which agent.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, anyhow};
use clap::Args;
use maestro_core::{Agent, Checkout, Context, Env, Mark, RepoFile, Store, Var, fs, text};

pub(crate) fn folder() -> Result<PathBuf> {
    std::env::current_dir().context("cannot tell the current folder; change to one that exists")
}

/// For a command that can do without writing to the store.
pub(crate) fn context_to_read() -> Result<Context> {
    let (env, folder) = (Env::capture(), folder()?);
    let is_writable = Store::is_writable(&Checkout::discover(&folder).store_dir(&env)?);
    Ok(if is_writable {
        Context::open(env, &folder)
    } else {
        Context::dry(env, &folder)
    }?)
}

pub(crate) fn context() -> Result<Context> {
    let cx = context_to_read()?;
    if cx.store.is_dry() {
        return Err(grant(&cx));
    }
    Ok(cx)
}

/// What the user must do before this command can write to the store.
pub(crate) fn grant(cx: &Context) -> anyhow::Error {
    let store = text::path(cx.store.dir());
    if cx.env.get(Var::CodexThread).is_none() {
        return anyhow!("cannot write to {store}; check that this user may write there");
    }
    let program = std::env::args().next().unwrap_or_default();
    let command = std::env::args().nth(1).unwrap_or_default();
    let rules = cx
        .env
        .codex_home()
        .unwrap_or_default()
        .join("rules/maestro.rules");
    anyhow!(
        "this command writes to {store}, which Codex's sandbox keeps read-only. Only the user can grant that: by approving this command outside the sandbox, \
         by starting Codex with `--add-dir {}`, or by putting this line in {}:\n  prefix_rule(pattern=[{program:?}, {command:?}], decision=\"allow\")",
        text::quote(&text::path(
            cx.checkout.common_dir().unwrap_or(cx.store.dir())
        )),
        text::path(&rules)
    )
}

/// The one name of a path that the user typed.
pub(crate) fn resolve(path: &Path) -> Result<PathBuf> {
    Ok(fs::resolve(&folder()?.join(path)))
}

/// Like [`resolve`], but a link to a file names the link, as it does for git.
pub(crate) fn name_of(path: &Path) -> Result<PathBuf> {
    let target = resolve(path)?;
    Ok(if target.is_dir() {
        target
    } else {
        fs::resolve_parent(&folder()?.join(path))
    })
}

pub(crate) fn file(cx: &Context, path: &Path) -> Result<RepoFile> {
    cx.checkout
        .locate(&name_of(path)?)
        .with_context(|| format!("{} is no file; check the path", text::path(path)))
}

/// Whether a file is one of `paths`, or under one. No paths means all files.
pub(crate) fn selector(paths: &[PathBuf]) -> Result<impl Fn(&RepoFile) -> bool + use<>> {
    let here = folder()?;
    // A link names both itself and what it points to.
    let names = |path: &PathBuf| {
        [
            fs::resolve(&here.join(path)),
            fs::resolve_parent(&here.join(path)),
        ]
    };
    let roots: Vec<PathBuf> = paths.iter().flat_map(names).collect();
    Ok(move |file: &RepoFile| {
        roots.is_empty() || roots.iter().any(|root| file.absolute().starts_with(root))
    })
}

/// Whether work is among `paths` and is the agent's; without an agent, anyone's in this checkout.
pub(crate) fn work_of<'a>(
    cx: &'a Context,
    agent: Option<&'a Agent>,
    paths: &[PathBuf],
) -> Result<impl Fn(&RepoFile, &maestro_core::Author) -> bool + use<'a>> {
    let named = selector(paths)?;
    Ok(move |file: &RepoFile, author: &maestro_core::Author| {
        named(file)
            && agent.map_or_else(
                || file.absolute().starts_with(&cx.checkout.root),
                |agent| author.agents().contains(&agent.id),
            )
    })
}

/// The agent that `pre-tool` saw issue this command. A subagent's environment equals its parent's.
fn issuer(cx: &Context) -> Result<Option<Agent>> {
    let this = Mark::Runs(std::env::args().nth(1).unwrap_or_default());
    let sessions: Vec<&str> = [Var::CodexThread, Var::ClaudeSession]
        .into_iter()
        .filter_map(|var| cx.env.get(var))
        .collect();
    let issued = |agent: &Agent| {
        let calls = agent.calls.iter().filter(|call| {
            call.marks.contains(&this) && maestro_work::is_running(agent, call, &cx.config.settings)
        });
        calls.map(|call| call.started).max()
    };
    let may_be = |agent: &Agent| {
        sessions.is_empty()
            || sessions.contains(&agent.session().as_str())
            || sessions.contains(&agent.id.as_str())
    };
    Ok(cx
        .store
        .living()?
        .into_iter()
        .filter(|agent| may_be(agent) && issued(agent).is_some())
        .max_by_key(issued))
}

#[derive(Args)]
pub(crate) struct Acting {
    /// Act for this agent: its name, its id, or the start of its id
    #[arg(long, value_name = "AGENT")]
    agent: Option<String>,
}

impl Acting {
    /// The agent that the command acts for; `None` for a person in a terminal.
    pub(crate) fn agent(&self, cx: &Context) -> Result<Option<Agent>> {
        if let Some(name) = self.agent.as_deref().or(cx.env.get(Var::Agent)) {
            return Ok(Some(cx.store.find_agent(name)?));
        }
        if let Some(agent) = issuer(cx)? {
            return Ok(Some(agent));
        }
        let sessions = [Var::CodexThread, Var::ClaudeSession]
            .into_iter()
            .filter_map(|var| cx.env.get(var));
        let known = sessions
            .filter_map(|id| cx.store.load::<Agent>(id).transpose())
            .collect::<Result<Vec<_>, _>>()?;
        // Where one host runs inside another, both variables are set, and the inner session is the younger.
        Ok(known.into_iter().max_by_key(|agent| agent.started))
    }

    pub(crate) fn is_named(&self) -> bool {
        self.agent.is_some()
    }

    /// For a person in a terminal, an agent with no name and no work.
    pub(crate) fn or_person(&self, cx: &Context) -> Result<Agent> {
        Ok(self.agent(cx)?.unwrap_or_else(|| Agent {
            checkout: cx.checkout.root.clone(),
            ..Agent::default()
        }))
    }

    pub(crate) fn require(&self, cx: &Context) -> Result<Agent> {
        self.agent(cx)?.context(
            "cannot tell which agent this is for; name one with --agent (`maestro status` lists them)",
        )
    }
}
