//! After a tool call: save what it wrote, free what it held, and keep the audit trail.

mod messages;

use anyhow::Result;
use maestro_core::{Call, CallKind, Digest, Logged, Mark, Run, Timestamp};
use maestro_protocol::{Action, Handler, Hook, Invocation, Kind, Rule, Verdict};
use maestro_work::Ending;

pub struct PostTool;

fn has_call(invocation: &Invocation) -> bool {
    invocation.event.call().is_some()
}

impl Handler for PostTool {
    const HOOK: Hook = Hook::PostTool;
    const RULES: &[Rule<Self>] = &[
        Rule::standard("progress_update", 100, has_call, count_step),
        Rule::standard("message_sending", 95, messages::may_send, messages::send).always(),
        Rule::standard("resource_release", 90, |_| true, release),
        Rule::standard("state_synchronization", 80, has_call, note_reads),
        Rule::standard("audit_logging", 70, has_call, audit),
        Rule::standard(
            "run_status",
            60,
            |invocation| has_call(invocation) && !invocation.agent.runs.is_empty(),
            show_runs,
        )
        .always(),
        maestro_protocol::context_warning(),
    ];

    fn begin(invocation: &mut Invocation) -> Result<Self> {
        invocation.resume();
        invocation.sweep_behind()?;
        Ok(Self)
    }
}

fn summary(invocation: &Invocation) -> String {
    invocation
        .event
        .call()
        .map(|call| call.summary(&invocation.agent.checkout))
        .unwrap_or_default()
}

fn count_step(_: &mut PostTool, invocation: &mut Invocation) -> Result<Verdict> {
    let activity = summary(invocation);
    invocation.update(|agent| (agent.steps, agent.activity) = (agent.steps + 1, activity));
    Ok(Verdict::Pass)
}

fn release(_: &mut PostTool, invocation: &mut Invocation) -> Result<Verdict> {
    let (ids, ending) = match &invocation.event.kind {
        Kind::Batch(ids) => (ids.clone(), Ending::Unknown),
        // A command that fails may still have written; an edit that fails has not.
        Kind::PostTool {
            call, failed: true, ..
        } if !matches!(call.action, Action::Shell(_)) => (vec![call.id.clone()], Ending::Unknown),
        Kind::PostTool { call, .. } => (vec![call.id.clone()], Ending::Reported),
        _ => return Ok(Verdict::Pass),
    };
    // An edit that `pre-tool` missed, or has given up on, is still this agent's.
    if !invocation.event.edits().is_empty()
        && !invocation
            .agent
            .calls
            .iter()
            .any(|call| ids.contains(&call.id))
    {
        let files = invocation
            .event
            .edits()
            .iter()
            .map(|edit| edit.path.clone())
            .collect();
        invocation.agent.calls.push(Call {
            id: ids[0].clone(),
            kind: CallKind::Edit,
            started: Timestamp::now(),
            files,
            marks: Vec::new(),
        });
    }
    let outlives = matches!(invocation.event.kind, Kind::PostTool { outlives: true, .. });
    let goes_on = |call: &&Call| {
        ids.contains(&call.id)
            && ending == Ending::Reported
            && (outlives || call.marks.contains(&Mark::Outlives))
    };
    // What it writes from here on is found by sweeps, so it holds no file.
    let background = invocation
        .agent
        .calls
        .iter()
        .find(goes_on)
        .filter(|call| !call.files.is_empty() || call.marks.contains(&Mark::Opaque));
    let background = background.map(|call| Call {
        kind: CallKind::Background,
        files: Vec::new(),
        marks: vec![Mark::Opaque],
        ..call.clone()
    });
    invocation.end_calls(
        |call| ids.contains(&call.id) && call.kind != CallKind::Background,
        ending,
    )?;
    if let Some(call) = background {
        invocation.update(|agent| agent.calls.push(call));
    }
    Ok(Verdict::Pass)
}

/// Those who have read a file are told of changes to it when those are saved.
fn note_reads(_: &mut PostTool, invocation: &mut Invocation) -> Result<Verdict> {
    let cx = invocation.cx;
    if let Kind::PostTool {
        call,
        failed: false,
        ..
    } = &invocation.event.kind
        && let Action::Read(path, lines) = &call.action
        && let Some(file) = cx.checkout.locate(path)
    {
        maestro_work::note_read(&cx.store.lock()?, &file, &invocation.agent.id, *lines)?;
    }
    Ok(Verdict::Pass)
}

fn audit(_: &mut PostTool, invocation: &mut Invocation) -> Result<Verdict> {
    let failed = matches!(invocation.event.kind, Kind::PostTool { failed: true, .. });
    let detail = summary(invocation) + if failed { " (failed)" } else { "" };
    invocation
        .cx
        .store
        .record(&invocation.entry(Logged::Tool).detail(&detail))?;
    Ok(Verdict::Pass)
}

/// One line for each run that has changed.
fn show_runs(_: &mut PostTool, invocation: &mut Invocation) -> Result<Verdict> {
    let (cx, now) = (invocation.cx, Timestamp::now());
    let interval = std::time::Duration::from_millis(cx.config.settings.progress_update_interval_ms);
    for watch in invocation.agent.runs.clone() {
        if watch.is_over
            || watch
                .shown
                .as_ref()
                .is_some_and(|(_, time)| time.is_within(interval, now))
        {
            continue;
        }
        let run = Run::find(cx, &watch.run).ok();
        let (line, is_over) = run.map_or((String::new(), true), |run| {
            (run.line(), run.state.is_over())
        });
        let digest = Digest::of(line.as_bytes());
        let is_news = !line.is_empty()
            && watch
                .shown
                .as_ref()
                .is_none_or(|(shown, _)| *shown != digest);
        if is_news {
            invocation.tell(line);
        }
        if is_news || is_over {
            invocation.update(move |agent| {
                agent
                    .runs
                    .iter_mut()
                    .filter(|same| same.run == watch.run)
                    .for_each(|same| {
                        (same.shown, same.is_over) = (Some((digest.clone(), now)), is_over)
                    });
            });
        }
    }
    Ok(Verdict::Pass)
}
