//! What to say of commands that reach for others' processes, locks, temporary files and settings.

use maestro_core::text;
use maestro_work::{OwnedProcess, describe_process};

use crate::risk::{Risk, SharedSetting};

pub(super) fn objection_to(risk: &Risk) -> Option<String> {
    match risk {
        Risk::Kill { of_others, .. } => Some(format!(
            "This would kill what belongs to other agents: {}.\n\
             Kill only your own processes, by pid, or use another port. To have theirs stopped, \
             ask with `maestro send {} \"...\"`.",
            text::list(of_others.iter().map(describe_victim), 4),
            of_others.first()?.owner.name
        )),
        Risk::RemoveLock {
            path,
            holder,
            owner,
        } => Some(format!(
            "{} is not stale: {} holds it{}.\n\
             Git removes it when it is done. Wait, and try again.",
            text::path(path),
            describe_process(holder),
            owner
                .as_ref()
                .map_or(String::new(), |owner| format!(" for {}", owner.label()))
        )),
        Risk::TakeTemporary { path, owner } => Some(format!(
            "{} has just written {}, and may still need it.\n\
             Use a name of your own, in later commands too.",
            owner.label(),
            text::path(path)
        )),
        _ => None,
    }
}

fn describe_victim(victim: &OwnedProcess) -> String {
    let relation = if victim.is_host {
        "the host of"
    } else {
        "started by"
    };
    format!(
        "{}, {relation} {}",
        describe_process(&victim.process),
        victim.owner.label()
    )
}

/// Returns a setting's name, and how to do without changing it.
pub(super) fn describe_setting(setting: SharedSetting) -> (&'static str, &'static str) {
    match setting {
        SharedSetting::Hooks => (
            "git's hooks",
            "For one command, use `git -c core.hooksPath=FOLDER ...`, or run the check yourself.",
        ),
        SharedSetting::Identity => (
            "who git says has committed",
            "For one commit, use `git -c user.name=NAME -c user.email=ADDRESS commit ...`, or \
             `maestro commit --author`.",
        ),
    }
}
