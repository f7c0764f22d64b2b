//! `maestro blame`, `maestro diff` and `maestro commit`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use maestro_core::{Author, Context, text};
use maestro_work::CommitRequest;
use serde_json::{Value, json};

use crate::caller::{self, Acting};
use crate::cli::Format;
use crate::commands::log::Names;
use crate::ui::output::{bold, diff_line, dim};

/// The JSON fields that name an author, with `more`.
pub(crate) fn author_json(author: &Author, names: &mut Names, mut more: Value) -> Value {
    more["author"] = names.author(author).into();
    more["agent"] = json!(
        author
            .agents()
            .first()
            .filter(|_| author.agents().len() == 1)
    );
    more["inferred"] = author.is_inferred().into();
    more
}

pub(crate) fn blame(cx: &Context, path: &Path, format: Format) -> Result<()> {
    let file = caller::file(cx, path)?;
    ensure!(
        !file.absolute().is_dir(),
        "{} is a folder; name a file, or use `maestro diff`",
        text::path(path)
    );
    let (lines, mut names) = (maestro_work::blame(cx, &file)?, Names::new(&cx.store));
    ensure!(
        !lines.is_empty() || file.absolute().exists(),
        "there is no file {}; check the path",
        text::path(path)
    );
    if format.json {
        let lines = lines.iter().map(|line| {
            author_json(
                &line.author,
                &mut names,
                json!({ "line": line.line, "removed": line.removed, "text": line.text }),
            )
        });
        say!(
            "{}",
            json!({ "path": file.path, "lines": lines.collect::<Vec<_>>() })
        );
        return Ok(());
    }
    if lines.is_empty() {
        say!("{} has no uncommitted lines.", text::plain(&file.path));
    }
    for line in lines {
        let change = format!(
            "{}{}",
            if line.removed { '-' } else { '+' },
            text::plain_lines(&line.text)
        );
        say!(
            "{} {} {}",
            bold(format!("{:<7}", names.author(&line.author))),
            dim(format!("{:>4}", line.line)),
            diff_line(&change)
        );
    }
    Ok(())
}

#[derive(Args)]
pub(crate) struct DiffOptions {
    /// Files or folders
    paths: Vec<PathBuf>,
    /// Everyone's lines, as for a person in a terminal
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    acting: Acting,
    #[command(flatten)]
    format: Format,
}

pub(crate) fn diff(cx: &Context, options: &DiffOptions) -> Result<()> {
    let agent = options.acting.agent(cx)?.filter(|_| !options.all);
    let wanted = caller::work_of(cx, agent.as_ref(), &options.paths)?;
    maestro_work::sweep(cx)?;
    let (patches, mut names) = (maestro_work::patches(cx, wanted)?, Names::new(&cx.store));
    if options.format.json {
        let files = patches.iter().map(|patch| {
            author_json(
                &patch.author,
                &mut names,
                json!({ "path": patch.file.path, "patch": patch.text }),
            )
        });
        say!("{}", json!({ "files": files.collect::<Vec<_>>() }));
        return Ok(());
    }
    if patches.is_empty() {
        say!(
            "{} has uncommitted lines here.",
            agent.map_or("Nobody".to_owned(), |agent| format!(
                "No file by {}",
                agent.name
            ))
        );
    }
    for patch in patches {
        say!(
            "{}",
            bold(format!(
                "# by {}{}",
                names.author(&patch.author),
                if patch.author.is_inferred() {
                    " (inferred)"
                } else {
                    ""
                }
            ))
        );
        for line in text::plain_lines(&patch.text).lines() {
            say!("{}", diff_line(line));
        }
    }
    Ok(())
}

#[derive(Args)]
pub(crate) struct CommitOptions {
    /// The message; several make paragraphs
    #[arg(
        long,
        short,
        required = true,
        value_name = "TEXT",
        allow_hyphen_values = true
    )]
    message: Vec<String>,
    /// Only these files or folders, with the changes in them that are inferred to be yours
    paths: Vec<PathBuf>,
    /// Skip the pre-commit and commit-msg hooks
    #[arg(long, short)]
    no_verify: bool,
    #[command(flatten)]
    acting: Acting,
}

pub(crate) fn commit(cx: &Context, options: &CommitOptions) -> Result<()> {
    let (agent, named) = (
        options.acting.require(cx)?,
        caller::selector(&options.paths)?,
    );
    let done = maestro_work::commit(
        cx,
        &CommitRequest {
            agent: &agent,
            message: &options.message.join("\n\n"),
            named: if options.paths.is_empty() {
                None
            } else {
                Some(&named)
            },
            runs_hooks: !options.no_verify,
        },
    )?;
    if !done.remarks.trim().is_empty() {
        say!("{}", text::plain_lines(done.remarks.trim_end()));
    }
    say!(
        "Committed {}'s lines as {}: {}.",
        agent.name,
        bold(format!("{:.8}", done.commit)),
        text::list(&done.files, 20)
    );
    if !done.inferred.is_empty() {
        say!(
            "Left out, because it is only inferred that they are yours: changes in {}. To commit them, name the paths.",
            text::list(&done.inferred, 20)
        );
    }
    Ok(())
}
