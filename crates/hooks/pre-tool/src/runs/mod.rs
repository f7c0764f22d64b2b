//! The two rules about runs: a conductor's way to its workers' outputs, and what a reading worker may do.

mod references;

use anyhow::Result;
use maestro_core::{Mark, Run, Stage, Var, text};
use maestro_protocol::{Invocation, Verdict};

use self::references::{Need, rewrite};
use crate::{PreTool, places};

pub(crate) fn conducts(invocation: &Invocation) -> bool {
    !invocation.agent.runs.is_empty()
}

/// Whether a program takes in a worker's branch.
fn merges(program: &str, run: &Run, worker: &str) -> bool {
    let (words, branch): (Vec<&str>, _) = (
        program.split(' ').collect(),
        format!("maestro/{}", run.workspace(worker)),
    );
    words[0] == "git"
        && words
            .iter()
            .any(|word| ["merge", "rebase", "cherry-pick", "pull"].contains(word))
        && words.iter().any(|word| word.ends_with(&branch))
}

/// `run_outputs`.
pub(crate) fn outputs(judged: &mut PreTool, invocation: &mut Invocation) -> Result<Verdict> {
    let (cx, Some(call)) = (invocation.cx, invocation.event.call()) else {
        return Ok(Verdict::Pass);
    };
    let mut may_refer = false;
    call.map_input(|text, _| {
        may_refer |= ["workers", "{{", "maestro/"]
            .iter()
            .any(|sign| text.contains(sign));
        String::new()
    });
    if !may_refer {
        return Ok(Verdict::Pass);
    }
    let runs: Vec<Run> = invocation
        .agent
        .runs
        .iter()
        .filter_map(|watch| Run::find(cx, &watch.run).ok())
        .collect();
    let mut needs: Vec<Need> = Vec::new();
    let input = call
        .map_input(|text, field| rewrite(text, field, &runs, &invocation.event.cwd, &mut needs));
    for run in &runs {
        let merged = run.workers.iter().filter(|worker| {
            judged
                .programs
                .iter()
                .any(|program| merges(program, run, &worker.id))
        });
        needs.extend(merged.map(|worker| (run, Some(worker))));
    }
    if let Some((run, worker)) = needs
        .iter()
        .find(|(run, worker)| !worker.map_or(run.state, |worker| worker.state).is_over())
    {
        let who = worker.map_or("Not every worker is".to_owned(), |worker| {
            format!("{} is not", worker.id)
        });
        return Ok(Verdict::Deny(format!(
            "{who} done yet: {}.\nRun `maestro run wait {}`, and try again.",
            run.line(),
            run.id
        )));
    }
    let verdict = if input == call.input {
        Verdict::Pass
    } else {
        Verdict::Modify(input)
    };
    for (run, worker) in needs {
        if let Some(worker) = worker.filter(|worker| worker.state != Stage::Done) {
            return Ok(Verdict::Deny(format!(
                "{} has no result: {}.\n`maestro run logs {2}` has more, and `maestro run resume {2}` runs it again.",
                worker.summary(),
                text::plain(&worker.cause),
                run.id
            )));
        }
        if run.state.is_over() && !run.seen {
            Run::update(cx, &run.id, |run| run.seen = true)?;
        }
    }
    Ok(verdict)
}

pub(crate) fn is_reading_worker(invocation: &Invocation) -> bool {
    invocation.cx.env.is_on(Var::ReadOnly)
}

/// `read_only_worker`. The user's own allow rules would otherwise let it write.
pub(crate) fn confine(judged: &mut PreTool, invocation: &mut Invocation) -> Result<Verdict> {
    let cx = invocation.cx;
    let out = cx.env.path(Var::Out).unwrap_or_default();
    let writes = judged
        .targets
        .iter()
        .any(|path| !path.starts_with(&out) && !places::is_disposable(cx, path));
    let is_harmless = |command: &str| {
        [
            "progress", "status", "diff", "blame", "history", "log", "send", "inbox", "explain",
        ]
        .contains(&command)
    };
    let may_write = judged.marks.iter().any(|mark| {
        *mark == Mark::Opaque || matches!(mark, Mark::Runs(command) if !is_harmless(command))
    });
    Ok(match writes || may_write || judged.uses_git {
        true => Verdict::Deny(format!(
            "This worker only reads, and this call could change the checkout. Write only in {}.",
            text::path(&out)
        )),
        false => Verdict::Pass,
    })
}
