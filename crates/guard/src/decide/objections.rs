//! Names each thing that a refusal objects to, so that `maestro allow` can cover just those.

use std::collections::BTreeSet;

use maestro_core::{AgentId, RepoFile};

use super::losses::is_doubtful_loss;
use super::shared::objection_to;
use crate::risk::{FileAtRisk, Risk};

/// Names an agent's lines in a file, in the same way for every rule.
pub fn name_lines(file: &RepoFile, owner: &AgentId) -> String {
    format!("{} of {owner}", file.absolute_as_text().display())
}

/// What [`super::shared::find_objection`] objects to.
pub fn shared_objections(risks: &[Risk]) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for risk in risks {
        let Some(objection) = objection_to(risk) else {
            continue;
        };
        match risk {
            Risk::Lose { files, .. }
            | Risk::Take { files, .. }
            | Risk::Stash { files, .. }
            | Risk::Switch { files, .. }
            | Risk::BlockedOperation { files, .. } => add_others_lines(files, &mut names),
            Risk::UndoCommit { commit, .. } => names.extend([commit.id.to_string()]),
            _ => names.extend([objection]),
        }
    }
    names
}

/// What [`super::losses::judge_losses`] objects to. The caller's own lines need no name.
pub fn loss_objections(risks: &[Risk]) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for risk in risks {
        match risk {
            Risk::Lose { files, scope, .. } if is_doubtful_loss(files, *scope) => {
                add_others_lines(files, &mut names);
                let of_persons = files.iter().filter(|file| file.dirty.has_outside_work());
                names.extend(of_persons.map(|file| file.path().display().to_string()));
            }
            Risk::ChangeSetting { .. } => names.extend(["a shared setting".to_owned()]),
            Risk::Irreversible(what) | Risk::Catastrophic(what) => names.extend([what.clone()]),
            _ => {}
        }
    }
    names
}

fn add_others_lines(files: &[FileAtRisk], names: &mut BTreeSet<String>) {
    for file in files {
        for author in &file.other_authors {
            names.insert(name_lines(&file.dirty.file, author.agent.first_id()));
        }
    }
}
