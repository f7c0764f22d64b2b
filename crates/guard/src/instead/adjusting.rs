//! Small changes to a command, after which it passes or is an ordinary one to replace.

use anyhow::Result;
use maestro_core::text;
use maestro_git::{history, refs};
use maestro_shell::{GitCall, GitOp, Staging};

use super::typed::{Line, Replaced};

/// Writes out the git command behind an alias, a shortened option or a wrapper such as `rtk`.
pub(super) fn spell_plainly(line: &mut Line, step: usize) -> Replaced {
    let spans = &line.analysis.spans;
    let steps = &line.analysis.steps;
    let command = line.rewrite.command_at(&spans[step])?;
    let call = GitCall::of(&steps[step])?;

    // Only `git ...` and `WRAPPER git ...` are rewritten. An alias with more steps is a script.
    let step_count = spans.iter().filter(|span| **span == spans[step]).count();
    let git_index = (0..2).find(|index| command.word(*index) == Some("git"))?;
    let is_plain = |word: &Option<String>| {
        word.as_deref()
            .is_some_and(|word| !word.contains(['*', '?']))
    };
    if step_count > 2
        || !command.words.iter().all(is_plain)
        || (git_index == 1 && maestro_shell::is_known_program(command.program()?))
    {
        return None;
    }

    let words: Vec<_> = call
        .spelled_out(&steps[step])
        .iter()
        .map(|word| text::quote(word).into_owned())
        .collect();
    let span = command.word_spans.first()?.start..command.word_spans.last()?.end;
    line.rewrite.replace(span, words.join(" "));
    Some(())
}

/// Makes a new commit in place of an amend. Without a message, it is a fixup of the caller's last.
pub(super) fn replace_amend(line: &mut Line, step: usize) -> Result<Replaced> {
    let Some(git) = line.git(step) else {
        return Ok(None);
    };
    let words = &git.command.words;
    let Some(amend) = words
        .iter()
        .position(|word| word.as_deref() == Some("--amend"))
    else {
        return Ok(None);
    };
    // A new commit needs changes of its own. After another commit of the line, it may have none.
    let own_files = line.own_files()?;
    let takes_changes = !matches!(
        line.operation(step),
        Some(GitOp::Commit {
            staging: Staging::Index,
            ..
        })
    ) || line.has_run(step, &["add"])
        || own_files.iter().any(|dirty| dirty.staged);
    if own_files.is_empty() || !takes_changes || line.has_run(step, &["commit"]) {
        return Ok(None);
    }

    let mut replacement = String::new();
    if !git.call.args.has("m message F file") {
        let checkout = &line.cx.checkout;
        let Some(head) = refs::head(checkout)? else {
            return Ok(None);
        };
        let commits = history::unpushed(checkout, &head)?;
        let Some(own) = maestro_work::find_own_commit(line.cx, line.me, &commits)? else {
            return Ok(None);
        };
        let message = format!("fixup! {}", history::subject(checkout, &own)?);
        replacement = format!(" -m {}", text::quote(&message));
    }

    let spans = &git.command.word_spans;
    line.rewrite
        .replace(spans[amend - 1].end..spans[amend].end, replacement);
    Ok(Some(()))
}

/// Has a hook runner check the caller's files by name, for which it hides nothing.
pub(super) fn name_files_to_check(line: &mut Line, step: usize, tool: &str) -> Result<Replaced> {
    let words = &line.analysis.steps[step].words;
    let is_at_root = line.analysis.steps[step].folder.as_ref() == Some(&line.cx.checkout.root);
    let command = line.rewrite.command_at(&line.analysis.spans[step]);
    let Some(end) = command
        .and_then(|command| command.word_spans.last())
        .map(|span| span.end)
    else {
        return Ok(None);
    };

    let mut files = line.own_files()?;
    files.retain(|dirty| !dirty.deleted);
    if files.is_empty() || !is_at_root || !matches!(tool, "pre-commit" | "prek") {
        return Ok(None);
    }

    let mut addition = String::new();
    if !words.iter().any(|word| word == "run") {
        addition += " run";
    }
    addition += " --files";
    for dirty in files {
        addition += &format!(" {}", text::quote(&dirty.file.path));
    }
    line.rewrite.insert(end, addition);
    Ok(Some(()))
}

/// Takes `--delete-branch` off `gh pr merge`, which then stays on the branch.
pub(super) fn keep_branch(line: &mut Line, step: usize) -> Replaced {
    let command = line.rewrite.command_at(&line.analysis.spans[step])?;
    let is_option =
        |word: &Option<String>| matches!(word.as_deref(), Some("-d" | "--delete-branch"));
    let index = command.words.iter().position(is_option)?;

    let spans = &command.word_spans;
    line.rewrite
        .replace(spans[index.checked_sub(1)?].end..spans[index].end, "");
    Some(())
}
