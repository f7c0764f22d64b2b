//! `maestro config` and `maestro trust`. Neither needs the store.

use std::io::IsTerminal;

use anyhow::{Result, bail};
use maestro_core::{Checkout, Config, Env, Trust, fs, text};
use serde_json::json;

use crate::caller;
use crate::cli::Format;
use crate::output::{bold, dim, shown, warn};

pub(crate) fn show(format: Format) -> Result<()> {
    let config = Config::load(&Checkout::discover(&caller::folder()?), &Env::capture(), None);
    let source = |key: &str| config.sources.get(key).map_or("default", String::as_str);
    let problems: Vec<String> = config.problems.iter().map(ToString::to_string).collect();
    if format.json {
        let settings = config
            .values()
            .into_iter()
            .map(|(key, value)| (key.clone(), json!({ "value": value, "source": source(&key) })));
        say!(
            "{:#}",
            json!({ "settings": settings.collect::<serde_json::Map<_, _>>(), "problems": problems })
        );
        return Ok(());
    }
    for (key, value) in config.values() {
        let setting = text::plain(&if value.is_null() {
            format!("{key} is unset")
        } else {
            format!("{key} = {value}")
        });
        say!("{setting:<54} {}", dim(format!("# {}", text::plain(source(&key)))));
    }
    problems.iter().try_for_each(|problem| {
        say!("{} {problem}", warn("warning:"));
        Ok(())
    })
}

/// Asks a yes-or-no question on the terminal. Anything but "yes" is no.
pub(crate) fn confirm(question: &str) -> Result<bool> {
    say!("{question} [y/N]");
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

pub(crate) fn trust(yes: bool) -> Result<()> {
    let (checkout, env) = (Checkout::discover(&caller::folder()?), Env::capture());
    let trust = Trust::new(&checkout, &env);
    let mut pending = Vec::new();
    if let Some(file) = Config::project_file(&checkout, Config::PROJECT_FILE) {
        pending.extend(fs::read_optional(&file)?.map(|content| (file, content)));
    }
    if pending.is_empty() {
        say!("There is nothing to trust: this project has no {}.", Config::PROJECT_FILE);
        return Ok(());
    }
    pending.retain(|(file, content)| !trust.covers(file, content));
    if pending.is_empty() {
        say!("This project's configuration is already trusted.");
        return Ok(());
    }
    for (file, content) in &pending {
        let source =
            text::decode(content).unwrap_or_else(|_| format!("({} bytes that are not text)", content.len()));
        say!("{}\n{}\n", bold(shown(file)), text::plain_lines(&source));
    }
    if !yes && !confirm("Let this change Maestro's settings, and run commands as you?")? {
        let how = if std::io::stdin().is_terminal() { "" } else { "; from a script, pass --yes" };
        bail!("nothing was trusted{how}");
    }
    pending.iter().try_for_each(|(file, content)| trust.approve(file, content))?;
    say!("Trusted. Any change will need approval again.");
    Ok(())
}
