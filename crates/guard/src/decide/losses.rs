//! Losses that cannot be undone, whoever's they are.

use std::collections::BTreeSet;

use maestro_core::text;
use maestro_hosts::Decision;

use crate::risk::{FileAtRisk, Risk, Scope};

/// Naming one or two files is deliberate. Beyond that, a list is as blind as a pattern.
const MAX_DELIBERATE_FILES: usize = 2;
const MAX_LOSSES_SHOWN: usize = 3;

const ADVICE_FOR_FILES: &str = "To keep the work, commit it or use `git stash -u`; \
    to drop one file's changes, name that file.";
const ADVICE_FOR_THE_REST: &str = "Git could not bring that back. \
    Make a copy or a branch first, or name only what is meant to go.";

/// Denies what would ruin the machine, and asks about any other loss that may not be meant.
pub fn judge_losses(risks: &[Risk]) -> Decision {
    let mut losses = Vec::new();
    let mut advice = ADVICE_FOR_THE_REST;
    for risk in risks {
        match risk {
            Risk::Catastrophic(what) => {
                return Decision::Deny(format!("This would {}.", text::plain(what)));
            }
            Risk::ChangeSetting { setting, others } => {
                let (what, how_else) = super::neighbours::describe_setting(*setting);
                losses.push(format!(
                    "change {what} for every checkout, and so for {others}"
                ));
                advice = how_else;
            }
            Risk::Irreversible(what) => losses.push(text::plain(what)),
            Risk::Lose { files, scope, how } => {
                if let Some(names) = describe_doubtful_loss(files, *scope) {
                    losses.push(format!("{how} uncommitted work in {names}"));
                    advice = ADVICE_FOR_FILES;
                }
            }
            _ => {}
        }
    }

    losses.dedup();
    if losses.is_empty() {
        return Decision::Pass;
    }
    if losses.len() > MAX_LOSSES_SHOWN {
        let hidden = losses.split_off(MAX_LOSSES_SHOWN);
        losses.push(format!("{} more", hidden.len()));
    }
    Decision::Ask(format!("This would {}.\n{advice}", losses.join("; and ")))
}

pub(super) fn is_doubtful_loss(files: &[FileAtRisk], scope: Scope) -> bool {
    describe_doubtful_loss(files, scope).is_some()
}

/// Names the files, if losing them is worth a question.
fn describe_doubtful_loss(files: &[FileAtRisk], scope: Scope) -> Option<String> {
    // Undoing a deletion loses no content.
    let lost: Vec<&FileAtRisk> = files.iter().filter(|file| !file.dirty.deleted).collect();
    let names = text::list(lost.iter().map(|file| &file.name), 8);

    let other_authors = lost.iter().flat_map(|file| &file.other_authors);
    let labels: BTreeSet<String> = other_authors.map(|author| author.agent.label()).collect();
    if !labels.is_empty() {
        return Some(format!(
            "{names}, some of it left by {}",
            text::list(labels, 3)
        ));
    }

    let is_deliberate = match scope {
        // An agent that undoes its own edit may not know that a person's is in the file too.
        Scope::Named if lost.len() <= MAX_DELIBERATE_FILES => {
            !lost.iter().any(|file| file.dirty.is_mixed())
        }
        Scope::Named | Scope::Many => lost.iter().all(|file| file.is_own()),
        Scope::WholeCheckout => lost.is_empty(),
    };
    if is_deliberate { None } else { Some(names) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn irreversible(what: &str) -> Risk {
        Risk::Irreversible(what.to_owned())
    }

    #[test]
    fn a_catastrophe_is_denied_whatever_else_the_command_does() {
        let risks = [
            irreversible("drop a"),
            Risk::Catastrophic("erase the disk".to_owned()),
        ];
        assert_eq!(
            judge_losses(&risks),
            Decision::Deny("This would erase the disk.".to_owned())
        );
    }

    #[test]
    fn a_long_list_of_losses_is_cut_short() {
        let risks = ["a", "a", "b", "c", "d", "e"].map(irreversible);
        let question = format!("This would a; and b; and c; and 2 more.\n{ADVICE_FOR_THE_REST}");
        assert_eq!(judge_losses(&risks), Decision::Ask(question));
    }
}
