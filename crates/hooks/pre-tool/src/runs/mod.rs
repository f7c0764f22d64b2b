//! The two rules about runs: a conductor's way to its workers' outputs, and what a read-only worker
//! may do.

mod references;

use std::path::Path;

use anyhow::Result;
use maestro_core::{Mark, Run, RunState, Var, Worker, runs, text};
use maestro_guard::places;
use maestro_hosts::{Adapter, Decision};
use maestro_protocol::chain::{Outcome, Request};

use self::references::{Need, Resolver};
use crate::state::PreTool;

/// Our subcommands that change no file.
const READ_ONLY_SUBCOMMANDS: [&str; 9] = [
    "progress", "status", "diff", "blame", "history", "log", "send", "inbox", "explain",
];

pub(crate) fn is_conductor(request: &Request) -> bool {
    !request.agent.runs.is_empty()
}

/// `run_outputs`: puts real paths in place of references to workers' outputs, and denies a call
/// that needs an output which is not there yet.
pub(crate) fn resolve_outputs(state: &mut PreTool, request: &Request) -> Result<Outcome> {
    let Some(call) = request.event.call() else {
        return Ok(Outcome::pass());
    };
    let classify = |name: &str| request.host().classify_field(call, name);

    // Most calls refer to no run, and so load none.
    let mut may_refer = false;
    call.map_texts(classify, |text, _| {
        may_refer |= ["workers", "{{", "maestro/"]
            .iter()
            .any(|sign| text.contains(sign));
        String::new()
    });
    if !may_refer {
        return Ok(Outcome::pass());
    }

    let runs = runs::list_conducted(request.cx, &request.agent)?;
    let mut resolver = Resolver::new(&runs, &request.event.cwd);
    let input = call.map_texts(classify, |text, field| resolver.rewrite(text, field));
    let mut needs = resolver.into_needs();
    for run in &runs {
        for worker in &run.workers {
            if state
                .assessment
                .programs
                .iter()
                .any(|words| merges_branch_of(words, run, worker))
            {
                needs.push(Need {
                    run,
                    worker: Some(worker),
                });
            }
        }
    }

    if let Some(reason) = needs.iter().find_map(describe_unfinished) {
        return Ok(Outcome::deny(reason));
    }
    if let Some(reason) = needs.iter().find_map(describe_failure) {
        return Ok(Outcome::deny(reason));
    }

    let mut outcome = Outcome::pass();
    if input != call.input {
        outcome.decision = Decision::Modify(input);
    }
    for need in &needs {
        if need.run.state.is_over() && !need.run.seen {
            let id = need.run.id();
            outcome.unless_denied(move |request| Ok(runs::mark_seen(request.cx, &id)?));
        }
    }
    Ok(outcome)
}

/// Whether a program takes in a worker's branch.
fn merges_branch_of(words: &[String], run: &Run, worker: &Worker) -> bool {
    let [program, arguments @ ..] = words else {
        return false;
    };
    let branch = format!("maestro/{}", run.workspace(&worker.id));
    let is_merge =
        |word: &String| matches!(word.as_str(), "merge" | "rebase" | "cherry-pick" | "pull");
    program == "git"
        && arguments.iter().any(is_merge)
        && arguments.iter().any(|word| word.ends_with(&branch))
}

fn describe_unfinished(need: &Need) -> Option<String> {
    let subject = match need.worker {
        Some(worker) if !worker.state.is_over() => format!("{} is not", worker.id),
        None if !need.run.state.is_over() => "Not every worker is".to_owned(),
        _ => return None,
    };
    Some(format!(
        "{subject} done yet: {}.\nRun `maestro run wait {}`, and try again.",
        need.run.line(),
        need.run.id()
    ))
}

fn describe_failure(need: &Need) -> Option<String> {
    let worker = need
        .worker
        .filter(|worker| worker.state != RunState::Done)?;
    let id = need.run.id();
    Some(format!(
        "{} has no result: {}.\n\
         `maestro run logs {id}` has more, and `maestro run resume {id}` runs it again.",
        worker.summary(),
        text::plain(&worker.cause)
    ))
}

pub(crate) fn is_read_only_worker(request: &Request) -> bool {
    request.cx.env.is_on(Var::ReadOnly)
}

/// `read_only_worker`: denies a call that could write outside the worker's output folder. The
/// user's own allow rules would otherwise let such a worker write.
pub(crate) fn confine(state: &mut PreTool, request: &Request) -> Result<Outcome> {
    let cx = request.cx;
    let assessment = &state.assessment;
    let out = cx.env.path(Var::Out);
    let is_output = |path: &Path| out.as_ref().is_some_and(|out| path.starts_with(out));

    let writes_elsewhere = assessment
        .targets
        .iter()
        .any(|path| !is_output(path) && !places::is_disposable(cx, path));
    let mut subcommands = assessment.marks.iter().filter_map(Mark::subcommand);
    let may_write = assessment.marks.contains(&Mark::Opaque)
        || subcommands.any(|subcommand| !READ_ONLY_SUBCOMMANDS.contains(&subcommand));

    if writes_elsewhere || may_write || assessment.changes_repository {
        let mut reason =
            "This worker only reads, and this call could change the checkout.".to_owned();
        if let Some(out) = &out {
            reason += &format!(" Write only in {}.", text::path(out));
        }
        return Ok(Outcome::deny(reason));
    }
    Ok(Outcome::pass())
}

#[cfg(test)]
mod tests {
    use maestro_core::RunId;

    use super::*;

    #[test]
    fn only_git_taking_in_this_workers_branch_counts_as_a_merge() {
        let worker = Worker::new("W1");
        let run = Run::new(RunId::new("R1"), "/app".into(), vec![worker.clone()]);

        for (command, expected) in [
            ("git merge maestro/R1-W1", true),
            ("git -C app cherry-pick refs/heads/maestro/R1-W1", true),
            ("git merge maestro/R1-W10", false),
            ("git log maestro/R1-W1", false),
            ("echo merge maestro/R1-W1", false),
        ] {
            let words: Vec<String> = command.split(' ').map(str::to_owned).collect();
            assert_eq!(
                merges_branch_of(&words, &run, &worker),
                expected,
                "{command}"
            );
        }
    }
}
