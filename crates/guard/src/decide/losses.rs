//! Losses that cannot be undone, whoever's they are.

use maestro_core::text;
use maestro_protocol::Verdict;

use super::{AtRisk, Scope, Stake};

/// Naming one or two files is deliberate. Beyond that, a list is as blind as a pattern.
const NAMED_AT_MOST: usize = 2;

pub(super) fn judge(stakes: &[Stake]) -> Verdict {
    let mut losses = Vec::new();
    let mut are_files = false;
    for stake in stakes {
        match stake {
            Stake::Catastrophe(what) => {
                return Verdict::Deny(format!("This would {}.", text::plain(what)));
            }
            Stake::Irreplaceable(what) => losses.push(text::plain(what)),
            Stake::Discard { files, scope, verb } => {
                let loss = discarded(files, *scope)
                    .map(|what| format!("{verb} uncommitted work in {what}"));
                are_files |= loss.is_some();
                losses.extend(loss);
            }
            _ => {}
        }
    }
    losses.dedup();
    if losses.is_empty() {
        return Verdict::Pass;
    }
    let more = losses.split_off(losses.len().min(3));
    let more = if more.is_empty() {
        String::new()
    } else {
        format!("; and {} more", more.len())
    };
    let advice = match are_files {
        true => {
            "To keep the work, commit it or use `git stash -u`; to drop one file's changes, name that file."
        }
        false => {
            "Git could not bring that back. Make a copy or a branch first, or name only what is meant to go."
        }
    };
    Verdict::Ask(format!(
        "This would {}{more}.\n{advice}",
        losses.join("; and ")
    ))
}

/// The files, if losing them is worth a question.
fn discarded(files: &[AtRisk], scope: Scope) -> Option<String> {
    // Undoing a deletion loses no content.
    let lost: Vec<&AtRisk> = files.iter().filter(|file| !file.dirty.deleted).collect();
    let names = text::list(lost.iter().map(|file| &file.name), 8);
    let mut absent: Vec<String> = lost
        .iter()
        .flat_map(|file| &file.others)
        .map(|owner| owner.agent.label())
        .collect();
    absent.sort();
    absent.dedup();
    if !absent.is_empty() {
        return Some(format!(
            "{names}, some of it left by {}",
            text::list(absent, 3)
        ));
    }
    let is_meant = match scope {
        Scope::Named if lost.len() <= NAMED_AT_MOST => {
            !lost.iter().any(|file| file.dirty.is_mixed())
        }
        Scope::Named | Scope::Many => lost.iter().all(|file| file.is_own()),
        Scope::Tree => lost.is_empty(),
    };
    (!is_meant).then_some(names)
}
