//! Registering with Codex. Trusting the hooks stays the user's step.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use maestro_commands::codex_files;
use maestro_core::{Config, Context, Env, Error, Host, Role, Timestamp, fs, parse_toml, text};
use maestro_protocol::{Hook, MARKETPLACE, generated_files, plugin_name};
use serde_json::Value;
use toml_edit::{DocumentMut, Item};

use super::settings::{read, rewrite};
use super::{Receipt, manage, plugin_id};
use crate::ui::output::shown;

pub(crate) const TRUST_STEP: &str = "Start `codex`, and trust them under \"Hooks need review\" or in /hooks. It asks again after every upgrade.";

fn file(env: &Env) -> Result<PathBuf> {
    Ok(env.codex_home().ok_or(Error::NoHome)?.join("config.toml"))
}

fn meaning(text: &str) -> Option<Value> {
    parse_toml(text.trim_start_matches('\u{feff}')).ok()
}

fn settings(env: &Env) -> Value {
    file(env)
        .and_then(|file| read(&file))
        .ok()
        .flatten()
        .as_deref()
        .and_then(meaning)
        .unwrap_or_default()
}

pub(crate) fn is_registered(env: &Env) -> bool {
    settings(env)["plugins"][plugin_id()]["enabled"] == true
}

/// Whether Codex's copy of the plugin is the one in `dir`.
pub(super) fn is_current(env: &Env, dir: &Path) -> bool {
    let name = plugin_name(Role::Worker);
    let copy = env
        .codex_home()
        .unwrap_or_default()
        .join("plugins/cache")
        .join(MARKETPLACE)
        .join(&name)
        .join(env!("CARGO_PKG_VERSION"));
    let binaries = Hook::ALL
        .map(Hook::binary)
        .into_iter()
        .chain(["maestro"])
        .map(|binary| format!("bin/{binary}"));
    let mut paths = binaries.chain(
        generated_files(Role::Worker)
            .into_iter()
            .map(|(path, _)| path.to_owned()),
    );
    paths.all(|path| {
        std::fs::read(copy.join(&path)).ok() == std::fs::read(dir.join(&name).join(&path)).ok()
    })
}

fn document(file: &Path, text: &str) -> Result<DocumentMut> {
    text.parse().with_context(|| {
        format!(
            "{} is not valid TOML; correct it, and try again",
            text::path(file)
        )
    })
}

/// Today's Codex does not start with `[hooks.Stop]` as a table, so that goes to our file of the same scope.
fn move_stop_table(from: &Path, to: &Path) -> Result<bool> {
    let Some(original) = read(from)? else {
        return Ok(false);
    };
    let mut theirs = document(from, &original)?;
    let Some(hooks) = theirs
        .get_mut("hooks")
        .and_then(Item::as_table_like_mut)
        .filter(|hooks| hooks.get("Stop").is_some_and(Item::is_table_like))
    else {
        return Ok(false);
    };
    let (stop, is_empty) = (hooks.remove("Stop").unwrap_or_default(), hooks.is_empty());
    if is_empty {
        theirs.remove("hooks");
    }
    let mut ours = read(to)?.unwrap_or_default();
    for mut entry in stop
        .get("matchers")
        .cloned()
        .and_then(|matchers| matchers.into_array_of_tables().ok())
        .into_iter()
        .flatten()
    {
        entry.fmt();
        let table = format!("\n[[hooks.Stop.matchers]]\n{}", DocumentMut::from(entry));
        if !ours.contains(&table) {
            ours += &table;
        }
    }
    document(to, &ours)?;
    let backup = from.with_extension(format!("toml.backup-{}", Timestamp::now().0 / 1000));
    fs::write_atomically(&backup, original.as_bytes(), fs::PRIVATE)?;
    rewrite(to, &ours)?;
    let text = theirs.to_string();
    rewrite(
        from,
        &if original.contains("\r\n") {
            text.replace("\r\n", "\n").replace('\n', "\r\n")
        } else {
            text
        },
    )?;
    say!(
        "Moved [hooks.Stop] from {} to {}, because Codex does not start with it. The file as it was: {}.",
        shown(from),
        shown(to),
        shown(&backup)
    );
    Ok(true)
}

pub(super) fn register(cx: &Context, dir: &Path) -> Result<()> {
    let (env, [own, project]) = (&cx.env, codex_files(cx));
    if let Some((from, to)) = own.zip(Config::user_files(env).pop()) {
        move_stop_table(&from, &to)?;
    }
    if let Some(from) = project
        && let Some(root) = from.ancestors().nth(2)
        && move_stop_table(&from, &root.join(Config::PROJECT_FILE))?
    {
        say!("Those commands run once you have approved them with `maestro trust`.");
    }
    let (source, path) = (
        settings(env)["marketplaces"][MARKETPLACE]["source"].clone(),
        dir.to_string_lossy(),
    );
    if is_registered(env) && source == *path && is_current(env, dir) {
        say!("Codex has the plugin already.");
    } else {
        let file = file(env)?;
        fs::create_private_dir(file.parent().unwrap_or(&file))?;
        Receipt::open(env, Host::Codex, &file)?;
        if !source.is_null() && source != *path {
            manage(env, Host::Codex, &["marketplace", "remove", MARKETPLACE])?;
        }
        if source != *path {
            manage(env, Host::Codex, &["marketplace", "add", &path])?;
        }
        manage(env, Host::Codex, &["add", &plugin_id()])?;
        say!("Codex now has maestro-worker.");
    }
    say!("One step is yours: Codex skips hooks in silence until you trust them. {TRUST_STEP}");
    Ok(())
}

pub(super) fn unregister(env: &Env) -> Result<()> {
    let (known, file) = (settings(env), file(env)?);
    for (table, key, command) in [
        ("plugins", plugin_id().as_str(), &["remove"][..]),
        ("marketplaces", MARKETPLACE, &["marketplace", "remove"]),
    ] {
        if known[table][key].is_null() {
            continue;
        }
        if env.host_program(Host::Codex).is_ok() {
            manage(env, Host::Codex, &[command, &[key]].concat())?;
        } else {
            let mut document = document(&file, &read(&file)?.unwrap_or_default())?;
            document[table]
                .as_table_like_mut()
                .and_then(|table| table.remove(key));
            rewrite(&file, &document.to_string())?;
        }
    }
    Receipt::load(env, Host::Codex)?.map_or(Ok(()), |receipt| {
        receipt.close(env, Host::Codex, &file, meaning)
    })
}
