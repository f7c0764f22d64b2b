//! What to run in place of a kill, the removal of a lock, or a write to another's temporary file.

use std::path::Path;

use maestro_core::{fs, text};
use maestro_shell::{Effect, WriteKind};

use super::typed::{Line, Replaced};

/// Kills only the caller's own processes, by their pids.
pub(super) fn kill_own(line: &mut Line, step: usize, signal: Option<&str>) -> Replaced {
    let span = &line.analysis.spans[step];
    let command = line.rewrite.command_at(span)?;
    let start = line.rewrite.pipeline_start(span);
    let end = command.word_spans.last()?.end;

    // In a loop, one command is many steps.
    let victims = line.assessment.own_victims.iter();
    let own: Vec<u32> = victims
        .filter(|(other, _)| line.analysis.spans[*other] == *span)
        .map(|(_, pid)| *pid)
        .collect();

    // With nothing to kill, what follows would wrongly assume that the processes have gone.
    let mut spans = line.analysis.spans.iter();
    let is_whole_line = spans.all(|other| start <= other.start && other.end <= span.end);
    if own.is_empty() && (is_whole_line || line.rewrite.is_followed_by(span, "&&")) {
        return None;
    }

    let mut kill = "true".to_owned();
    if !own.is_empty() {
        kill = "kill".to_owned();
        if let Some(signal) = signal {
            kill += &format!(" -{}", text::quote(signal));
        }
        for pid in own {
            kill += &format!(" {pid}");
        }
    }

    line.rewrite.replace(start..end, kill);
    Some(())
}

/// Waits for git to give up its lock.
pub(super) fn wait_for_lock(line: &mut Line, step: usize, lock: &Path) -> Replaced {
    let span = &line.analysis.spans[step];
    line.rewrite.command_at(span)?;
    let is_other_removal = |effect: &Effect| matches!(effect, Effect::Remove(path) if path != lock);
    if line.analysis.steps[step]
        .effects
        .iter()
        .any(is_other_removal)
    {
        return None;
    }

    let lock = text::quote(lock.to_str()?);
    line.rewrite.replace(
        span.clone(),
        format!("for _ in $(seq 100); do [ -e {lock} ] || break; sleep 1; done"),
    );
    Some(())
}

/// Gives a temporary file or folder a name of the caller's own, all through the line.
pub(super) fn rename_temporary(line: &mut Line, text: &str, path: &Path) -> Replaced {
    // Under a new name, an edit in place would find no file.
    let mut kinds = Vec::new();
    for effect in line.analysis.steps.iter().flat_map(|step| &step.effects) {
        if let Effect::Write(written, kind) = effect
            && written.starts_with(path)
        {
            kinds.push(kind);
        }
    }
    if matches!(kinds.first(), None | Some(WriteKind::InPlace)) {
        return None;
    }

    let name = fs::base_name(path);
    let own_name = format!("{}-{name}", line.me.name);
    let is_name_char = |c: char| c.is_alphanumeric() || "._-".contains(c);

    // A mention by any other path may or may not be of this file, so then there is no line.
    let folder = format!("{}/", path.parent()?.to_str()?);
    for (start, _) in text.match_indices(&name) {
        let end = start + name.len();
        let before = &text[..start];
        if text[end..].starts_with(is_name_char) || before.ends_with(is_name_char) {
            continue;
        }

        let is_absolute = before
            .strip_suffix(&folder)
            .is_some_and(|rest| !rest.ends_with(is_name_char));
        if !is_absolute && !before.ends_with("TMPDIR/") && !before.ends_with("TMPDIR}/") {
            return None;
        }
        line.rewrite.replace(start..end, own_name.clone());
    }
    Some(())
}
