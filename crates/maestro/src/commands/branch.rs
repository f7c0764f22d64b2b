//! `maestro branch`.

use anyhow::Result;
use clap::Args;
use maestro_core::{Agent, Context, text};
use maestro_work::BranchOutcome;

use crate::caller::AgentOption;

#[derive(Args)]
pub(crate) struct Options {
    /// The branch; without it, show yours
    name: Option<String>,
    /// Where it starts; your own branch is rebased onto this
    #[arg(long, value_name = "REF", requires = "name")]
    base: Option<String>,
    /// Commit to the checkout's branch again
    #[arg(long, conflicts_with = "name")]
    leave: bool,
    #[command(flatten)]
    agent: AgentOption,
}

pub(crate) fn run(cx: &Context, options: &Options) -> Result<()> {
    let agent = options.agent.require(cx)?;
    if let Some(name) = &options.name {
        return take(cx, &agent, name, options.base.as_deref());
    }

    if options.leave {
        match maestro_work::leave_branch(cx, &agent)? {
            Some(name) => say!(
                "{} has left {}, and commits to this checkout's branch again.",
                agent.name,
                text::plain(&name)
            ),
            None => say!("{} has no branch of its own.", agent.name),
        }
        return Ok(());
    }

    // Only the name goes to stdout, so that it can be used as `$(maestro branch)`.
    if let Some(name) = maestro_work::own_branch_name(cx, &agent)? {
        say!("{}", text::plain(&name));
        return Ok(());
    }
    crate::ui::note(&format!(
        "{} has no branch of its own, and commits to this checkout's.",
        agent.name
    ));
    say!(
        "{}",
        text::plain(
            &maestro_git::refs::current_branch(&cx.checkout)?.unwrap_or_else(|| "HEAD".to_owned())
        )
    );
    Ok(())
}

fn take(cx: &Context, agent: &Agent, name: &str, base: Option<&str>) -> Result<()> {
    let outcome = maestro_work::take_branch(cx, agent, name, base)?;
    let branch = text::plain(name);
    let me = &agent.name;

    match outcome {
        BranchOutcome::Left => say!("{me} commits to {branch}, this checkout's branch."),
        BranchOutcome::Rebased { tip } => {
            say!("Rebased {branch}, which is now at {}.", tip.short());
        }
        BranchOutcome::Merged { tip } => say!(
            "Single commits of {branch} conflict with that base, so it was merged in, as {}.",
            tip.short()
        ),
        BranchOutcome::Joined => advise!(
            "{me}'s commits now go on top of {branch}. The files here stay as they are, so they \
             lack what only {branch} has: `maestro try -- COMMAND` runs on {branch} with your \
             lines."
        ),
        BranchOutcome::JoinedBeside { former } => say!(
            "{me}'s commits now go on top of {branch}. Its lines here are {former}'s, which has \
             gone. To change them, first run `maestro adopt {former}`. That also takes its \
             other work, which `maestro diff --agent {former}` shows."
        ),
        BranchOutcome::Created { tip, left_out } => {
            say!(
                "{me}'s commits now go to the new branch {branch}, which starts at {}. HEAD and \
                 the files here stay as they are.",
                tip.short()
            );
            if left_out > 0 {
                say!(
                    "It lacks {} that others have made here, and that the remote's branch lacks.",
                    text::count(left_out, "commit")
                );
            }
        }
    }
    Ok(())
}
