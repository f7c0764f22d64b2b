//! A commit that would record another agent's commit in a submodule.

use anyhow::Result;
use maestro_core::{Checkout, RepoFile};
use maestro_git::{index, refs, trees};
use maestro_shell::{GitOp, Staging};

use super::git::Place;
use super::{Assessor, covers};
use crate::risk::Risk;

/// Where a commit takes a submodule's state from.
enum Source {
    Index,
    Checkout,
}

/// Takes in a [`GitOp::Add`], or assesses a [`GitOp::Commit`].
pub(super) fn assess(assessor: &mut Assessor, place: &Place, operation: &GitOp) -> Result<()> {
    if let GitOp::Add { paths, .. } = operation {
        assessor
            .earlier
            .adds
            .push((place.folder.to_owned(), paths.clone()));
    }
    let GitOp::Commit { staging, .. } = operation else {
        return Ok(());
    };
    let checkout = &place.checkout;
    if !checkout.root.join(".gitmodules").exists() {
        return Ok(());
    }

    let recorded = trees::submodules(checkout, refs::head(checkout)?.as_ref())?;
    for (path, staged) in index::submodules(&checkout.root)? {
        let file = checkout.file(&path);
        let submodule = Checkout::discover(&file.absolute());
        if submodule.root != file.absolute() {
            continue;
        }

        let taken = match find_source(assessor, place, staging, &file) {
            Some(Source::Index) => Some(staged),
            Some(Source::Checkout) => refs::head(&submodule)?,
            None => None,
        };
        let cx = assessor.context_of(checkout)?;
        if let Some(taken) = taken
            && !recorded.contains(&(path.clone(), taken.clone()))
            && let Some(commit) =
                maestro_work::find_commit_of_another(cx, assessor.me, &submodule, &[taken])?
        {
            assessor.add_risk(Risk::TakeSubmodule {
                path,
                commit: Box::new(commit),
            });
        }
    }
    Ok(())
}

/// `None` if the commit may leave the submodule out, or takes it on purpose.
fn find_source(
    assessor: &Assessor,
    place: &Place,
    staging: &Staging,
    submodule: &RepoFile,
) -> Option<Source> {
    let may_unstage = |words: &Vec<String>| {
        words
            .iter()
            .any(|word| word == "reset" || word == "restore")
    };
    let mut adds = assessor.earlier.adds.iter();

    match staging {
        Staging::All => Some(Source::Checkout),
        Staging::Only(paths) => {
            let is_named = paths
                .iter()
                .any(|path| place.folder.join(path) == submodule.absolute());
            if is_named || !covers(place.folder, paths, submodule) {
                return None;
            }
            Some(Source::Checkout)
        }
        Staging::Index if assessor.assessment.programs.iter().any(may_unstage) => None,
        Staging::Index if adds.any(|(folder, paths)| covers(folder, paths, submodule)) => {
            Some(Source::Checkout)
        }
        Staging::Index => Some(Source::Index),
    }
}
