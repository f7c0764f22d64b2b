//! Ignored files that a command removes. Those that no build makes are saved first.

use std::path::{Path, PathBuf};

use anyhow::Result;
use maestro_core::{Checkout, Timestamp, fs, text};
use maestro_git::{Git, status};
use maestro_hosts::Change;

use super::git::Place;
use super::{Assessor, removal};
use crate::risk::{Loss, Risk, Scope};

/// Assesses the removal of paths in a checkout, as far as `git status` does not show what is there.
pub(super) fn remove_under(
    assessor: &mut Assessor,
    checkout: &Checkout,
    paths: &[&Path],
    pathspecs: &[String],
) -> Result<()> {
    let untracked = status::untracked(checkout, &checkout.root, pathspecs)?;
    let is_removed = |found: &Path| paths.iter().any(|path| found.starts_with(path));

    // Of an ignored folder, only a part may go.
    let mut ignored = Vec::new();
    for found in untracked.ignored {
        if is_removed(&found) {
            ignored.push(found);
        } else {
            let inside = paths.iter().filter(|path| path.starts_with(&found));
            ignored.extend(inside.map(|path| path.to_path_buf()));
        }
    }

    let mut nested = save(assessor, checkout, &ignored)?;
    nested.extend(
        untracked
            .checkouts
            .iter()
            .map(|root| Checkout::discover(root)),
    );
    if paths.iter().any(|path| path.is_dir()) {
        nested.extend(maestro_git::index::submodule_checkouts(checkout)?);
    }
    for inner in nested {
        if is_removed(&inner.root) && inner.root != checkout.root {
            removal::remove_checkout(assessor, &inner)?;
        }
    }
    Ok(())
}

/// Assesses `git clean -x` or `-X`, which removes the ignored paths that `is_taken` picks.
pub(super) fn clean(
    assessor: &mut Assessor,
    place: &Place,
    pathspecs: &[String],
    except: &[String],
    is_taken: impl Fn(&Path) -> bool,
) -> Result<()> {
    let mut ignored = status::untracked(&place.checkout, place.folder, pathspecs)?.ignored;
    ignored.retain(|path| is_taken(path));

    if !except.is_empty() {
        let spared = Git::new(place.folder, ["ls-files", "-zoi", "--directory"])
            .args(except.iter().map(|glob| format!("--exclude={glob}")))
            .fields()?;
        ignored.retain(|path| {
            !spared
                .iter()
                .any(|name| path.starts_with(place.folder.join(name)))
        });
    }

    save(assessor, &place.checkout, &ignored)?;
    Ok(())
}

/// Assesses what `git clean -ff` does to checkouts inside this one.
pub(super) fn clean_checkouts(
    assessor: &mut Assessor,
    place: &Place,
    pathspecs: &[String],
    is_taken: impl Fn(Ignored) -> bool,
) -> Result<()> {
    let untracked = status::untracked(&place.checkout, place.folder, pathspecs)?;

    let mut nested = Vec::new();
    if is_taken(Ignored::No) {
        nested.extend(
            untracked
                .checkouts
                .iter()
                .map(|root| Checkout::discover(root)),
        );
    }
    if is_taken(Ignored::Yes) {
        let cx = assessor.context_of(&place.checkout)?;
        nested
            .extend(maestro_work::save_ignored(cx, &place.checkout, &untracked.ignored)?.checkouts);
    }

    for inner in nested {
        removal::note_agents_under(assessor, &inner.root)?;
        removal::remove_checkout(assessor, &inner)?;
    }
    Ok(())
}

#[derive(PartialEq)]
pub(super) enum Ignored {
    Yes,
    No,
}

/// Saves what is about to go, notes the risks, and returns the checkouts that lie there.
fn save(assessor: &mut Assessor, checkout: &Checkout, paths: &[PathBuf]) -> Result<Vec<Checkout>> {
    let cx = assessor.context_of(checkout)?;
    let ignored = maestro_work::save_ignored(cx, checkout, paths)?;
    let name_of = |path: &Path| fs::name_from(&assessor.cx.checkout.root, path);

    let mut of_others = Vec::new();
    let mut older_than_agent = Vec::new();
    let mut written = Vec::new();
    for dirty in ignored.saved {
        let path = dirty.file.absolute();
        let modified = path
            .symlink_metadata()
            .and_then(|metadata| metadata.modified());
        if modified.is_ok_and(|time| Timestamp::from(time) < assessor.me.started) {
            older_than_agent.push(name_of(&path));
        }
        written.push(path);

        let file = assessor.put_at_risk(cx, dirty)?;
        if !file.other_authors.is_empty() {
            of_others.push(file);
        }
    }
    let too_large = text::list(ignored.too_large.iter().map(|path| name_of(path)), 4);

    for path in written {
        assessor.add_write(&path, Change::Remove);
    }
    if !of_others.is_empty() {
        assessor.add_risk(Risk::Lose {
            files: of_others,
            scope: Scope::Many,
            how: Loss::Remove,
        });
    }
    if !too_large.is_empty() {
        assessor.add_risk(Risk::Irreversible(format!(
            "remove {too_large}, which git ignores and which is too large to save"
        )));
    }
    assessor.assessment.saved_ignored.extend(older_than_agent);
    Ok(ignored.checkouts)
}
