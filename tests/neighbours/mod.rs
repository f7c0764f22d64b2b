//! What agents share besides tracked files. A kill is only ever put to the guard.

mod collisions;
mod git_state;
pub(crate) mod processes;
mod temporary;
mod workspaces;

use crate::support::{Answer, Session, TestRepo, shell_call};

/// Two agents, each in a linked checkout of its name.
fn apart(repo: &TestRepo) -> [Session<'_>; 2] {
    ["ada", "bo"].map(|name| apart_as(repo, name, name))
}

fn apart_as<'a>(repo: &'a TestRepo, name: &str, id: &str) -> Session<'a> {
    repo.sh(&format!("git worktree add -q ~/{name} -b {name}"));
    let agent = Session::new(repo, id).within(repo.home.join(name));
    agent.start("startup");
    agent
}

/// Puts a command to the guard. Neither it nor its `instead` is run.
fn judge(agent: &Session, command: &str) -> Answer {
    agent.call_tool(&shell_call(command), || ())
}
