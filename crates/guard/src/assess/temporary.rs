//! Temporary files that another agent has just written.

use std::path::{Path, PathBuf};

use anyhow::Result;
use maestro_core::{Agent, Checkout, Context};
use maestro_shell::{Effect, Step, WriteKind};

use super::{Assessor, files_under};
use crate::places;
use crate::risk::Risk;

/// Of a folder that is removed, only so many files are looked at.
const MAX_FILES: usize = 200;

/// Whether a path is a temporary file's, and lies in no repository.
pub fn is_temporary(cx: &Context, path: &Path) -> bool {
    !path.starts_with(&cx.checkout.root)
        && places::is_in_temporary_folder(cx, path)
        && Checkout::around(path).is_none()
}

/// Returns the risk of replacing or removing a temporary file or folder, if there is one.
pub fn find_temporary_risk(cx: &Context, me: &Agent, path: &Path) -> Result<Option<Risk>> {
    let files: Vec<PathBuf> = files_under(path).take(MAX_FILES).collect();
    for file in files {
        if let Some(owner) = maestro_work::find_temporary_owner(cx, me, &file)? {
            return Ok(Some(Risk::TakeTemporary {
                path: path.to_owned(),
                owner: Box::new(owner),
            }));
        }
    }
    Ok(None)
}

pub(super) fn assess(assessor: &mut Assessor, step: &Step) -> Result<()> {
    for effect in &step.effects {
        let path = match effect {
            Effect::Write(_, WriteKind::Append) => continue,
            Effect::Write(path, _) | Effect::Remove(path) | Effect::MoveAway(path) => path,
            _ => continue,
        };
        if !is_temporary(assessor.cx, path) || maestro_shell::is_unnamed(path) {
            continue;
        }

        if let Some(risk) = find_temporary_risk(assessor.cx, assessor.me, path)? {
            assessor.add_risk(risk);
        }
        if matches!(effect, Effect::Write(..)) {
            assessor.assessment.temporary_files.push(path.clone());
        }
    }
    Ok(())
}
