//! `maestro workspace`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Subcommand;
use maestro_commands::run_in_workspace;
use maestro_core::{Context, On, text};
use serde_json::json;

use crate::cli::Format;
use crate::ui::output::{aside, bold, caution, dim, shown};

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

fn create(cx: &Context, name: &str, base: Option<&str>) -> Result<PathBuf> {
    let stop = crate::signals::catch()?;
    Ok(maestro_work::create_workspace(cx, name, base, |checkout| {
        run_in_workspace(cx, On::WorkspaceCreate, checkout, &stop, aside)
    })?
    .path)
}

/// A workspace's folder. With `make`, one that is missing is created.
pub(crate) fn folder(cx: &Context, name: &str, make: bool) -> Result<PathBuf> {
    match maestro_work::workspaces(cx)?
        .into_iter()
        .find(|workspace| workspace.name == name)
    {
        Some(workspace) => Ok(workspace.path),
        None if make => create(cx, name, None),
        None => maestro_work::workspace_path(cx, name),
    }
}

pub(crate) fn run(command: &Command) -> Result<()> {
    let cx = &if matches!(command, Command::List(_)) {
        crate::caller::context_to_read()
    } else {
        crate::caller::context()
    }?;
    match command {
        Command::Create { name, base } => say!("{}", create(cx, name, base.as_deref())?.display()),
        Command::List(format) => list(cx, *format)?,
        Command::Remove { name, force } => {
            let stop = crate::signals::catch()?;
            let kept =
                maestro_work::remove_workspace(cx, name, *force, |checkout| {
                    run_in_workspace(cx, On::WorkspaceRemove, checkout, &stop, aside).or_else(
                        |error| match *force && !stop() {
                            true => {
                                caution(&format!("{error:#}"));
                                Ok(())
                            }
                            false => Err(error
                                .context("the workspace stays; --force removes it all the same")),
                        },
                    )
                })?;
            say!(
                "Removed {name}.{}",
                kept.map(|branch| format!(
                    " Its work is saved on the branch {}.",
                    text::plain(&branch)
                ))
                .unwrap_or_default()
            );
        }
    }
    Ok(())
}

fn list(cx: &Context, format: Format) -> Result<()> {
    let (all, mut rows) = (maestro_work::workspaces(cx)?, Vec::new());
    for workspace in &all {
        let found = maestro_work::inventory(cx, workspace)?;
        let agents: Vec<&String> = found.agents.iter().map(|agent| &agent.name).collect();
        let branch = maestro_core::Checkout::discover(&workspace.path)
            .branch()
            .unwrap_or_else(|| workspace.branch.clone());
        if format.json {
            rows.push(json!({ "name": workspace.name, "path": workspace.path, "branch": branch, "base": workspace.base, "agents": agents, "uncommitted": found.uncommitted, "ahead": found.ahead, "behind": found.behind }));
            continue;
        }
        say!(
            "{}  {}, {} ahead of {} and {} behind\n    {}",
            bold(&workspace.name),
            text::plain(&branch),
            found.ahead,
            text::plain(&workspace.base),
            found.behind,
            dim(shown(&workspace.path))
        );
        for (label, items) in [
            ("agents", text::list(agents, 8)),
            ("uncommitted", text::list(&found.uncommitted, 8)),
        ]
        .iter()
        .filter(|(_, items)| !items.is_empty())
        {
            say!("    {} {items}", dim(label));
        }
    }
    if format.json {
        say!("{}", json!({ "workspaces": rows }));
    } else if all.is_empty() {
        say!("There is no workspace. `maestro workspace create NAME` makes one.");
    }
    Ok(())
}
