//! Saves what a worker leaves in its output folder.

use anyhow::Result;
use maestro_core::{Author, Run, RunState, fs, secrets, text};
use walkdir::WalkDir;

use super::WorkerContext;
use super::attempt::Attempt;

const MAX_OUTPUT_FILES: usize = 1000;
const FILE_MODE: u32 = 0o644;

/// Writes the worker's answer, and saves all its outputs as versions: `git clean -x` removes them.
pub(super) fn save(job: &WorkerContext, attempt: &Attempt) -> Result<()> {
    write_answer(job, attempt)?;

    // One entry that cannot be listed must not leave the other outputs unsaved.
    let entries = WalkDir::new(job.out()).into_iter().flatten();
    let files = entries
        .filter(|entry| !entry.file_type().is_dir())
        .take(MAX_OUTPUT_FILES);
    let mut paths: Vec<_> = files.map(walkdir::DirEntry::into_path).collect();
    paths.push(job.run.folder.join(Run::HOME).join(".gitignore"));

    let author = attempt
        .session
        .clone()
        .map_or(Author::Outside, Author::Agent);
    for path in paths {
        if let Some(file) = job.cx.checkout.locate(&path) {
            maestro_work::keep_output(job.cx, &file, &author)?;
        }
    }
    Ok(())
}

fn write_answer(job: &WorkerContext, attempt: &Attempt) -> Result<()> {
    let path = job.run.result(&job.task.id);
    let answer = attempt.answer.trim_end();
    // A worker that is done has a result, even an empty one.
    let needs_result = attempt.end.state == RunState::Done && !path.exists();
    if answer.is_empty() && !needs_result {
        return Ok(());
    }

    // What the worker itself wrote under that name is not lost to its closing words.
    if let Some(own) = fs::read_optional(&path)?
        && own.trim_ascii() != answer.trim().as_bytes()
    {
        fs::write_atomically(&path.with_file_name("result.earlier.md"), &own, FILE_MODE)?;
    }
    let mut content = format!("{}\n", secrets::mask_evident(answer));
    if !attempt.denied.is_empty() {
        content += &format!(
            "\nMaestro: this may be incomplete. The worker was denied: {}.\n",
            text::list(&attempt.denied, 10)
        );
    }
    Ok(fs::write_atomically(&path, content.as_bytes(), FILE_MODE)?)
}
