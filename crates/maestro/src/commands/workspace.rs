//! `maestro workspace`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Subcommand;
use maestro_commands::run_in_workspace;
use maestro_core::{Agent, Checkout, Context, On, Workspace, text};
use maestro_work::workspaces::{self, NewWorkspace, UnmergedWork};
use serde::Serialize;
use serde_json::json;

use crate::caller::{AgentOption, readable_context, require_own_work, writable_context};
use crate::signals;
use crate::ui::style::{bold, dim};
use crate::ui::{self, Format};

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Make a linked checkout on its own branch, run its set-up, and print its path
    #[command(after_help = "Example:\n  cd \"$(maestro workspace create parser --base main)\"")]
    Create {
        /// Its name; the branch is maestro/NAME
        name: String,
        /// Where it starts [default: HEAD]
        #[arg(long, value_name = "REF")]
        base: Option<String>,
        /// Another name for its branch
        #[arg(long, value_name = "BRANCH")]
        branch: Option<String>,
        /// Move your uncommitted lines there
        #[arg(long)]
        take: bool,
        #[command(flatten)]
        agent: AgentOption,
    },
    /// Show each workspace's branch, agents and work
    #[command(after_help = "Example:\n  maestro workspace list --json")]
    List(Format),
    /// Remove a workspace that holds no agent and no unmerged work
    #[command(after_help = "Example:\n  maestro workspace remove parser")]
    Remove {
        /// Its name
        name: String,
        /// Commit its work, keep its branch, and remove it all the same
        #[arg(long, short)]
        force: bool,
    },
}

pub(crate) fn run(command: &Command) -> Result<()> {
    match command {
        Command::Create {
            name,
            base,
            branch,
            take,
            agent,
        } => {
            let cx = writable_context()?;
            let new = NewWorkspace {
                name,
                base: base.as_deref(),
                branch: branch.as_deref(),
            };
            let author = if *take {
                Some(agent.require_author(&cx)?)
            } else {
                None
            };
            let path = create(&cx, &new, author.as_ref())?;
            say!("{}", path.display());
            Ok(())
        }
        Command::List(format) => repair_and_list(&readable_context()?, *format),
        Command::Remove { name, force } => {
            let unmerged_work = if *force {
                UnmergedWork::KeepOnBranch
            } else {
                UnmergedWork::Refuse
            };
            remove(&writable_context()?, name, unmerged_work)
        }
    }
}

/// Creates a workspace with the user's set-up, and returns its folder. An author's lines move
/// there.
pub(super) fn create(cx: &Context, new: &NewWorkspace, author: Option<&Agent>) -> Result<PathBuf> {
    let should_stop = signals::catch()?;
    let set_up = |checkout: &Checkout| {
        run_in_workspace(cx, On::WorkspaceCreate, checkout, &should_stop, ui::note)
    };

    let Some(author) = author else {
        return Ok(workspaces::create_with(cx, new, set_up)?.path);
    };
    let caller = require_own_work(cx, author)?;
    Ok(workspaces::create_and_take(cx, caller.as_ref(), author, new, set_up)?.path)
}

fn remove(cx: &Context, name: &str, unmerged_work: UnmergedWork) -> Result<()> {
    let should_stop = signals::catch()?;
    let is_forced = unmerged_work == UnmergedWork::KeepOnBranch;
    let tear_down = |checkout: &Checkout| {
        let Err(error) =
            run_in_workspace(cx, On::WorkspaceRemove, checkout, &should_stop, ui::note)
        else {
            return Ok(());
        };
        if !is_forced || should_stop() {
            return Err(error.context("the workspace stays; --force removes it all the same"));
        }
        ui::warn(&format!("{error:#}"));
        Ok(())
    };

    let remains = workspaces::remove(cx, name, unmerged_work, tear_down)?;
    match remains.branch {
        Some(branch) => say!(
            "Removed {name}. Its work is saved on the branch {}.",
            text::plain(&branch)
        ),
        None => say!("Removed {name}."),
    }
    if !remains.processes.is_empty() {
        let pids: Vec<String> = remains
            .processes
            .iter()
            .map(|process| process.id.pid.to_string())
            .collect();
        ui::warn(&format!(
            "still running from it: {}. `kill {}` ends that.",
            text::list(
                remains.processes.iter().map(maestro_work::describe_process),
                8
            ),
            pids.join(" ")
        ));
    }
    if !remains.saved.is_empty() {
        advise!(
            "Saved its ignored files {}. `maestro history` lists them, and `--version` prints one.",
            text::list(&remains.saved, 8)
        );
    }
    Ok(())
}

/// One workspace in the JSON of `maestro workspace list`.
#[derive(Serialize)]
struct Row {
    name: String,
    path: PathBuf,
    branch: String,
    base: String,
    port: u16,
    agents: Vec<String>,
    uncommitted: Vec<String>,
    ahead: usize,
    behind: usize,
}

impl Row {
    fn of(cx: &Context, workspace: Workspace) -> Result<Self> {
        let inventory = workspaces::inventory(cx, &workspace)?;
        Ok(Self {
            port: workspaces::port_of(&workspace),
            // An agent may have switched to another branch.
            branch: maestro_git::refs::current_branch(&Checkout::discover(&workspace.path))?
                .unwrap_or(workspace.branch),
            name: workspace.name,
            path: workspace.path,
            base: workspace.base,
            agents: inventory
                .agents
                .into_iter()
                .map(|agent| agent.name)
                .collect(),
            uncommitted: inventory.uncommitted,
            ahead: inventory.ahead,
            behind: inventory.behind,
        })
    }
}

fn repair_and_list(cx: &Context, format: Format) -> Result<()> {
    workspaces::repair(cx)?;
    let mut rows = Vec::new();
    for workspace in workspaces::list(cx)? {
        rows.push(Row::of(cx, workspace)?);
    }
    if format.json {
        say!("{}", json!({ "workspaces": rows }));
        return Ok(());
    }

    if rows.is_empty() {
        advise!("There is no workspace. `maestro workspace create NAME` makes one.");
    }
    for row in rows {
        say!(
            "{}  {}, {} ahead of {} and {} behind",
            bold(&row.name),
            text::plain(&row.branch),
            row.ahead,
            text::plain(&row.base),
            row.behind
        );
        say!("    {}", dim(text::path(&row.path)));
        say!("    {} {} to {}", dim("ports"), row.port, row.port + 9);
        if !row.agents.is_empty() {
            say!("    {} {}", dim("agents"), text::list(&row.agents, 8));
        }
        if !row.uncommitted.is_empty() {
            say!(
                "    {} {}",
                dim("uncommitted"),
                text::list(&row.uncommitted, 8)
            );
        }
    }
    Ok(())
}
