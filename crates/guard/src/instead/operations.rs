//! What the starter of a merge or a rebase runs to end it beside others' lines.

use anyhow::Result;
use maestro_core::text;
use maestro_work::OwnEntry;

use super::typed::{Line, Replaced, TypedGit};
use crate::risk::{FileAtRisk, Taking, WayOut};

/// Puts a command in front that clears the way. Others' lines come back when the call ends.
pub(super) fn clear_the_way(
    line: &mut Line,
    step: usize,
    files: &[FileAtRisk],
    way_out: WayOut,
) -> Result<Replaced> {
    let Some(git) = line.git(step) else {
        return Ok(None);
    };
    let Some(names) = git.name_files(files.iter().map(|file| &file.dirty.file)) else {
        return Ok(None);
    };

    let commands = match way_out {
        WayOut::Abort => format!("{} add --{names}", git.git()),
        // The caller's own lines must be in the index by then.
        WayOut::Continue => {
            let mut commands = Vec::new();
            for file in files.iter().filter(|file| file.dirty.has_lines_of(line.me)) {
                let Some(command) = stage_without_others(line, &git, file)? else {
                    return Ok(None);
                };
                if !line.rewrite.text(&(0..git.end())).contains(&command) {
                    commands.push(command);
                }
            }
            commands.push(format!("{} checkout --{names}", git.git()));
            commands.join(" && ")
        }
    };

    line.rewrite
        .insert(git.command.span.start, format!("{commands} && "));
    Ok(Some(()))
}

/// Stages files without others' lines, in place of an add or in front of a commit.
pub(super) fn stage_own_part(
    line: &mut Line,
    step: usize,
    files: &[FileAtRisk],
    how: Taking,
) -> Result<Replaced> {
    let Some(git) = line.git(step) else {
        return Ok(None);
    };

    let mut commands = Vec::new();
    let (shared, own): (Vec<&FileAtRisk>, Vec<&FileAtRisk>) =
        files.iter().partition(|file| file.has_protected_lines());
    let takes_from_disk = how == Taking::Stage || git.call.args.has("a all");
    if takes_from_disk && !own.is_empty() {
        let Some(names) = git.name_files(own.iter().map(|file| &file.dirty.file)) else {
            return Ok(None);
        };
        commands.push(format!("{} add --{names}", git.git()));
    }

    for file in shared {
        let dirty = &file.dirty;
        if dirty.staged || dirty.has_lines_of(line.me) {
            let Some(command) = stage_without_others(line, &git, file)? else {
                return Ok(None);
            };
            commands.push(command);
        }
    }

    let start = git.command.span.start;
    if how == Taking::Stage && commands.is_empty() {
        line.rewrite.remove(&git.command.span);
    } else if how == Taking::Stage {
        line.rewrite
            .replace(start..git.end(), commands.join(" && "));
    } else {
        line.rewrite.insert(start, commands.join(" && ") + " && ");
        if takes_from_disk {
            line.rewrite.insert(git.end(), " --no-all");
        }
    }
    Ok(Some(()))
}

fn stage_without_others(line: &Line, git: &TypedGit, file: &FileAtRisk) -> Result<Option<String>> {
    let dirty = &file.dirty;
    let command = match maestro_work::entry_without_others(line.cx, line.me, dirty)? {
        OwnEntry::File(entry) => {
            let entry = format!(
                "{},{}",
                entry.to_string().replace(' ', ","),
                dirty.file.path
            );
            Some(format!(
                "{} update-index --add --cacheinfo {}",
                git.git(),
                text::quote(&entry)
            ))
        }
        OwnEntry::Absent => git
            .name_files([&dirty.file])
            .map(|name| format!("{} update-index --force-remove --{name}", git.git())),
        OwnEntry::Unresolved | OwnEntry::Inseparable => None,
    };
    Ok(command)
}
