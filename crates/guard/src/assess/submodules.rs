//! An add or a commit that would record another agent's commit in a submodule.

use anyhow::Result;
use maestro_core::Checkout;
use maestro_git::{index, refs, trees};
use maestro_shell::{GitOp, Staging};

use super::git::Place;
use super::{Assessor, covers};
use crate::risk::Risk;

pub(super) fn assess(assessor: &mut Assessor, place: &Place, operation: &GitOp) -> Result<()> {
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

        let is_its_name = |name: &String| place.folder.join(name) == submodule.root;
        let taken = match operation {
            // Whoever commits a submodule by its name means to record it where it is.
            GitOp::Commit {
                staging: Staging::Only(paths),
                ..
            } if paths.iter().any(is_its_name) => continue,
            GitOp::Add { paths, .. }
            | GitOp::Commit {
                staging: Staging::Only(paths),
                ..
            } => {
                if !covers(place.folder, paths, &file) {
                    continue;
                }
                refs::head(&submodule)?
            }
            GitOp::Commit {
                staging: Staging::All,
                ..
            } => refs::head(&submodule)?,
            _ => Some(staged),
        };
        let Some(taken) = taken else { continue };
        if recorded.contains(&(path.clone(), taken.clone())) {
            continue;
        }

        let cx = assessor.context_of(checkout)?;
        if let Some(commit) =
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
