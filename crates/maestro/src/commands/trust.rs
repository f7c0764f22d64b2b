//! `maestro trust`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use maestro_commands::{AMUX_FILE, CODEX_FILE, amux_commands, codex_commands, scripts_of};
use maestro_core::{Config, Context, Trust, UserCommand, fs, text};

use crate::ui::output::{bold, confirm, shown};

type Reader = fn(&Path, &[u8]) -> Vec<UserCommand>;

/// The project's files that can hold commands.
const FILES: [(&str, Reader); 3] = [
    (CODEX_FILE, |file, content| codex_commands(file, content).0),
    (Config::PROJECT_FILE, |file, content| {
        Config::of_file(file, content).commands
    }),
    (AMUX_FILE, |file, content| amux_commands(file, content).0),
];

/// The project's files, and the scripts that their commands run.
fn subjects(cx: &Context) -> Result<Vec<(PathBuf, Vec<u8>)>> {
    let mut found: Vec<(PathBuf, Vec<u8>)> = Vec::new();
    for (name, read) in FILES {
        let Some(file) = Config::project_file(&cx.checkout, name) else {
            continue;
        };
        let content = fs::read_optional(&file)?.unwrap_or_default();
        let commands = read(&file, &content);
        if name != CODEX_FILE || !commands.is_empty() {
            found.push((file, content));
        }
        for script in commands.iter().flat_map(|command| {
            scripts_of(
                cx,
                command,
                &crate::commands::hooks::sample(cx, command.event, "Bash"),
            )
        }) {
            if !found.iter().any(|(known, _)| *known == script) {
                found.extend(fs::read_optional(&script)?.map(|content| (script, content)));
            }
        }
    }
    Ok(found)
}

pub(crate) fn trust(cx: &Context, yes: bool) -> Result<()> {
    let (trust, mut pending) = (Trust::new(&cx.checkout, &cx.env), subjects(cx)?);
    if pending.is_empty() {
        say!(
            "There is nothing to trust: this project has no {}.",
            Config::PROJECT_FILE
        );
        return Ok(());
    }
    pending.retain(|(file, content)| !trust.covers(file, content));
    if pending.is_empty() {
        say!("This project's configuration is already trusted.");
        return Ok(());
    }
    for (file, content) in &pending {
        let source = text::decode(content)
            .unwrap_or_else(|_| format!("({} bytes that are not text)", content.len()));
        say!("{}\n{}\n", bold(shown(file)), text::plain_lines(&source));
    }
    if !yes && !confirm("Let this change Maestro's settings, and run commands as you?")? {
        let how = if std::io::stdin().is_terminal() {
            ""
        } else {
            "; from a script, pass --yes"
        };
        bail!("nothing was trusted{how}");
    }
    pending
        .iter()
        .try_for_each(|(file, content)| trust.approve(file, content))?;
    say!("Trusted. Any change will need approval again.");
    Ok(())
}
