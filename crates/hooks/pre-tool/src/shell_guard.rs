//! `shared_work_guard` and `loss_guard`, which judge a shell command by what it puts at risk.

use anyhow::{Result, anyhow};
use maestro_core::{Glob, text};
use maestro_guard::Assessment;
use maestro_hosts::{Decision, Event};
use maestro_protocol::chain::{Outcome, Request, dry_run};
use maestro_shell::Analysis;
use maestro_work::Machine;

use crate::state::PreTool;

/// Assesses a command. What cannot be read passes with a fault, and is left to a sweep.
pub(crate) fn assess_command(
    request: &Request,
    command: &str,
    outcome: &mut Outcome,
) -> Assessment {
    let cx = request.cx;
    let cwd = cx.resolve(&request.event.cwd);
    let analysis =
        maestro_shell::analyse(command, &cwd, &Machine(&cx.env)).unwrap_or_else(|cause| {
            outcome.add_fault("shell", anyhow!("the command was not judged: {cause}"));
            Analysis {
                opaque: true,
                ..Analysis::default()
            }
        });
    if analysis.cut_short {
        outcome.add_fault(
            "shell",
            anyhow!("the command was judged only in part: it is too involved"),
        );
    }

    let mut assessment = maestro_guard::assess(cx, &request.agent, &analysis);
    if let Some(first_error) = assessment.errors.drain(..).next() {
        outcome.add_fault("shell", first_error);
    }
    assessment
}

pub(crate) fn shared_work(state: &mut PreTool, request: &Request) -> Result<Outcome> {
    let risks = &state.assessment.risks;
    if let Some(reason) = maestro_guard::find_objection(risks) {
        let mut refusal = Outcome::deny(reason);
        refusal.objections = Some(maestro_guard::shared_objections(risks));
        return Ok(with_instead(request, refusal));
    }

    let mut outcome = Outcome::pass();
    for text in maestro_guard::notices_about_others(risks) {
        outcome.tell_once(text.clone(), text);
    }
    Ok(outcome)
}

pub(crate) fn losses(state: &mut PreTool, request: &Request) -> Result<Outcome> {
    let command_line = request.event.command().unwrap_or_default().trim();
    for pattern in &request.cx.config.settings.deny_commands {
        let glob = Glob::for_text(pattern);
        let mut programs = state.assessment.programs.iter();
        if glob.matches(command_line) || programs.any(|words| glob.matches(&words.join(" "))) {
            return Ok(Outcome::deny(format!(
                "security.deny_commands forbids `{}`.",
                text::plain(pattern)
            )));
        }
    }
    match maestro_guard::judge_losses(&state.assessment.risks) {
        Decision::Pass => Ok(Outcome::pass()),
        decision => {
            let mut refusal = Outcome::decide(decision);
            refusal.objections = Some(maestro_guard::loss_objections(&state.assessment.risks));
            Ok(with_instead(request, refusal))
        }
    }
}

/// Adds the line that does what was meant. The refusal holds even if that cannot be worked out.
fn with_instead(request: &Request, mut refusal: Outcome) -> Outcome {
    match find_passing_instead(request) {
        Ok(instead) => refusal.instead = instead,
        Err(error) => refusal.add_fault("instead", error),
    }
    refusal
}

fn find_passing_instead(request: &Request) -> Result<Option<String>> {
    let Request {
        cx, agent, event, ..
    } = request;
    let cwd = cx.resolve(&event.cwd);
    let Some(line) =
        maestro_guard::find_instead(cx, agent, &cwd, event.command().unwrap_or_default())?
    else {
        return Ok(None);
    };

    // Another rule may refuse one of the commands that the line has kept.
    let dry_cx = Box::leak(Box::new(cx.to_dry()?));
    let event = Event::before_command(agent.known_id(), cwd, &line);
    let is_refused = dry_run::<PreTool>(dry_cx, agent.clone(), event)?
        .refusal
        .is_some();
    Ok(if is_refused { None } else { Some(line) })
}
