//! Files and folders that a command writes, moves or copies.

use std::path::{Path, PathBuf};

use anyhow::Result;
use maestro_core::Checkout;
use maestro_git::status::{self, Files};
use maestro_hosts::Change;
use maestro_shell::{Step, WriteKind, sed_as_filter};
use maestro_work::TrackedFile;
use walkdir::{DirEntry, WalkDir};

use super::{Assessor, MAX_WRITES};
use crate::places;
use crate::risk::Risk;

/// Lists all that lies under a folder and is no folder. A file lists itself.
pub(crate) fn files_under(path: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let walk = WalkDir::new(path)
        .follow_root_links(false)
        .sort_by_file_name();
    let entries = walk
        .into_iter()
        .filter_entry(|entry| entry.file_name() != ".git")
        .flatten();
    entries
        .filter(|entry| !entry.file_type().is_dir())
        .map(DirEntry::into_path)
}

/// Whether it is a folder itself, and not a link to one.
pub(super) fn is_folder(path: &Path) -> bool {
    path.symlink_metadata()
        .is_ok_and(|metadata| metadata.is_dir())
}

pub(super) fn literal_pathspec(path: &Path) -> String {
    format!(":(literal){}", path.display())
}

/// Lists the files at or under `path`, without those that git ignores inside a folder.
pub(super) fn unignored_files_under(path: &Path) -> Result<Vec<PathBuf>> {
    if !is_folder(path) {
        return Ok(vec![path.to_owned()]);
    }
    let root = match Checkout::around(path) {
        Some(checkout) if !path.starts_with(checkout.root.join(".git")) => checkout.root,
        _ => return Ok(files_under(path).take(MAX_WRITES + 1).collect()),
    };

    let names = status::list_files(&root, &[literal_pathspec(path)], Files::TrackedAndUntracked)?;
    let files = names.iter().map(|name| root.join(name));
    Ok(files.filter(|file| !is_folder(file)).collect())
}

/// Whether there is content at or under `path` that the caller did not make itself.
pub(super) fn has_foreign_content(assessor: &Assessor, path: &Path) -> bool {
    for path in files_under(path) {
        let has_content = path
            .symlink_metadata()
            .is_ok_and(|metadata| metadata.is_file() && metadata.len() > 0);
        if !has_content {
            continue;
        }
        let Some(file) = assessor.cx.checkout.locate(&path) else {
            continue;
        };

        // A file that cannot be read is not known to be the caller's.
        let tracked = TrackedFile::open(assessor.cx, file);
        if !tracked.is_ok_and(|tracked| tracked.was_made_by(&assessor.me.id)) {
            return true;
        }
    }
    false
}

pub(super) fn write(assessor: &mut Assessor, step: &Step, path: &Path, kind: &WriteKind) {
    let change = match kind {
        // The script may never reach that line, so the file is locked and nothing is refused.
        WriteKind::Scripted => return assessor.add_write(path, Change::Scripted),
        WriteKind::Content(text) => Change::Write(text.clone()),
        WriteKind::Append => Change::Append,
        WriteKind::InPlace => match sed_as_filter(&step.words) {
            Some(command) => Change::Filter(vec![command]),
            None => Change::InPlace,
        },
        WriteKind::Output => Change::Output,
        WriteKind::Overwrite => Change::Overwrite,
    };
    assessor.add_change(path, change);

    let is_redirection = matches!(kind, WriteKind::Content(_) | WriteKind::Output);
    let is_log = path
        .extension()
        .is_some_and(|extension| extension == "log" || extension == "out");
    if !is_redirection || is_log {
        return;
    }

    let cx = assessor.cx;
    let has_no_copy = !places::is_in_project(cx, path) && Checkout::around(path).is_none();
    if has_no_copy && !places::is_exempt(cx, path) && has_foreign_content(assessor, path) {
        let loss = format!(
            "overwrite {}, which is outside any repository",
            path.display()
        );
        assessor.add_risk(Risk::Irreversible(loss));
    }
}

pub(super) fn move_away(assessor: &mut Assessor, path: &Path) -> Result<()> {
    assessor.add_target(path);
    for file in unignored_files_under(path)? {
        assessor.add_write(&file, Change::Remove);
    }
    Ok(())
}

pub(super) fn copy_tree(assessor: &mut Assessor, from: &Path, to: &Path) -> Result<()> {
    assessor.add_target(to);
    if places::is_disposable(assessor.cx, to) {
        return Ok(());
    }

    for file in unignored_files_under(from)? {
        let name = file.strip_prefix(from).unwrap_or(&file);
        assessor.add_write(&to.join(name), Change::Overwrite);
    }
    Ok(())
}
