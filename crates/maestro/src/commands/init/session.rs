//! Runs a host between the reports of its start and its end.

use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;
use maestro_core::process::{self, Signal};
use maestro_core::{Context, ProcessId, ReportKind, Reporter, Role, Var};
use maestro_report::{ReportOutcome, report_and_wait};
use maestro_work::workspaces;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;

use super::manifest::Task;
use crate::ui::{self, SilentExit};

/// Runs the host, and ends with its exit code.
pub(super) fn run_and_report(
    cx: &Context,
    role: Role,
    new_tasks: &[Task],
    command: &mut Command,
) -> Result<()> {
    if let Some(workspace) = workspaces::find_at(cx, &cx.checkout.root) {
        command.env(
            Var::Port.name(),
            workspaces::port_of(&workspace).to_string(),
        );
    }
    let mut signals = SignalsInfo::<WithOrigin>::new([SIGINT, SIGTERM, SIGHUP, SIGQUIT])?;
    let reporter = Reporter::open(cx)?;
    if let Ok(reporter) = &reporter {
        reporter.take_charge()?;
    }
    report(cx, |reporter| reporter.start(role));
    if let Ok(reporter) = &reporter {
        for task in new_tasks {
            reporter.queue(ReportKind::TaskStarted(task.id.clone()))?;
        }
    }

    let was_interrupted = AtomicBool::new(false);
    let status = run_host(command, &mut signals, &was_interrupted);
    let code = status.as_ref().map_or(Some(1), ExitStatus::code);

    // Without a server, the report of the start has said so already.
    if reporter.is_ok() {
        // A host may exit with 0 on SIGINT.
        let failed = code != Some(0) || was_interrupted.load(Ordering::SeqCst);
        report(cx, |_| ReportKind::End {
            failed,
            code: code.unwrap_or(0),
        });
    }

    // As in the server's contract, a host that a signal killed has the code 0.
    match status?.code() {
        Some(code @ 1..) => Err(SilentExit(code as u8).into()),
        _ => Ok(()),
    }
}

/// Sends a report. A failure is only a warning.
fn report(cx: &Context, make_report: impl FnOnce(&Reporter) -> ReportKind) {
    match report_and_wait(cx, make_report, Duration::MAX) {
        Ok(ReportOutcome::Reported) => {}
        Ok(outcome) => ui::warn(&format!("server report: {outcome}")),
        Err(error) => ui::warn(&format!("server report: {error:#}")),
    }
}

/// Waits for the host, and passes on the signals that reach only us.
fn run_host(
    command: &mut Command,
    signals: &mut SignalsInfo<WithOrigin>,
    was_interrupted: &AtomicBool,
) -> Result<ExitStatus> {
    let mut child = process::spawn(command)?;
    let host = ProcessId::of(child.id());
    let listener = signals.handle();

    std::thread::scope(|scope| {
        scope.spawn(|| {
            for origin in signals {
                was_interrupted.store(true, Ordering::SeqCst);
                // What the terminal sends has reached the host as well.
                let is_ours_alone = origin.process.is_some() || origin.signal == SIGHUP;
                if is_ours_alone && let Some(signal) = Signal::from_named_raw(origin.signal) {
                    host.signal(signal);
                }
            }
        });

        let status = child.wait();
        listener.close();
        Ok(status?)
    })
}
