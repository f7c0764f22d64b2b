//! `maestro trust`.

use std::io::IsTerminal;

use anyhow::{Result, bail};
use clap::Args;
use maestro_commands::ProjectFile;
use maestro_core::{Config, Context, Trust, text};

use crate::ui::confirm;
use crate::ui::style::bold;

#[derive(Args)]
pub(crate) struct Options {
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

pub(crate) fn run(cx: &Context, options: &Options) -> Result<()> {
    let mut files = maestro_commands::files_to_trust(cx)?;
    if files.is_empty() {
        say!(
            "There is nothing to trust: this project has no {}.",
            Config::PROJECT_FILE
        );
        return Ok(());
    }

    let trust = Trust::new(&cx.checkout, &cx.env);
    files.retain(|file| !trust.covers(&file.path, &file.content));
    if files.is_empty() {
        say!("This project's configuration is already trusted.");
        return Ok(());
    }

    for ProjectFile { path, content } in &files {
        let source = text::decode(content)
            .unwrap_or_else(|_| format!("({} bytes that are not text)", content.len()));
        say!(
            "{}\n{}\n",
            bold(text::path(path)),
            text::plain_lines(&source)
        );
    }
    if !options.yes && !confirm("Let this change Maestro's settings, and run commands as you?")? {
        if std::io::stdin().is_terminal() {
            bail!("nothing was trusted");
        }
        bail!("nothing was trusted; from a script, pass --yes");
    }

    for file in &files {
        trust.approve(&file.path, &file.content)?;
    }
    say!("Trusted. Any change will need approval again.");
    Ok(())
}
