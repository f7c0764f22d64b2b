//! Whether the hosts will call our hooks at all.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context as _, Result};
use maestro_commands::codex_files;
use maestro_core::process::{self, Signal};
use maestro_core::{Context, Host, fs, parse_toml, text};
use serde_json::{Value, json};

use super::Check;
use crate::install::{TRUST_STEP, is_in_claude, is_in_codex, plugin_id};

pub(super) fn check(cx: &Context) -> Vec<Check> {
    let checks: Vec<Check> = claude(cx).into_iter().chain(codex(cx)).collect();
    if checks.is_empty() {
        vec![Check::warn(
            "hosts",
            "neither `claude` nor `codex` is on PATH",
            format!("npm install -g {}", Host::Claude.package()),
        )]
    } else {
        checks
    }
}

fn read(file: &std::path::Path) -> Option<String> {
    text::decode(&fs::read_optional(file).ok()??).ok()
}

fn claude(cx: &Context) -> Option<Check> {
    cx.env.find_program("claude")?;
    Some(match crate::install::hindrance(cx) {
        Some(hindrance) => Check::fail("claude", hindrance, "Remove that setting."),
        None if is_in_claude(&cx.env) => Check::ok("claude", "the plugin is installed"),
        None => Check::warn(
            "claude",
            "the plugin loads only with --plugin-dir",
            "Run `maestro install`.",
        ),
    })
}

fn codex(cx: &Context) -> Option<Check> {
    let has_old_table = |file: &std::path::PathBuf| {
        read(file)
            .and_then(|text| parse_toml(&text).ok())
            .is_some_and(|settings| settings["hooks"]["Stop"].is_object())
    };
    let files = text::list(
        codex_files(cx)
            .into_iter()
            .flatten()
            .filter(has_old_table)
            .map(|file| text::path(&file)),
        2,
    );
    if !files.is_empty() {
        let finding =
            format!("today's Codex does not start with the [hooks.Stop] table in {files}");
        return Some(Check::fail(
            "codex",
            finding,
            "`maestro install --host codex` moves it to our configuration.",
        ));
    }
    cx.env.find_program("codex")?;
    if !is_in_codex(&cx.env) {
        return Some(Check::warn(
            "codex",
            "the plugin is not installed",
            "Run `maestro install --host codex`.",
        ));
    }
    Some(match our_hooks(cx) {
        Err(error) => Check::warn(
            "codex",
            format!("cannot tell whether our hooks are trusted: {error:#}"),
            "Look in Codex's /hooks.",
        ),
        Ok(hooks) if hooks.is_empty() => Check::fail(
            "codex",
            "Codex lists none of our hooks",
            "Remove `hooks = false` under [features], or run `maestro install --host codex`.",
        ),
        Ok(hooks) => match hooks
            .iter()
            .filter(|hook| {
                hook["enabled"] != true
                    || hook["trustStatus"] != "trusted" && hook["isManaged"] != true
            })
            .count()
        {
            0 => Check::ok(
                "codex",
                "the plugin is installed, and its hooks are trusted",
            ),
            count => Check::fail(
                "codex",
                format!(
                    "{count} of our {} hooks are untrusted or disabled, so Codex skips them",
                    hooks.len()
                ),
                TRUST_STEP,
            ),
        },
    })
}

/// Only Codex knows: trust goes by a hash of its own, over the plugin's files.
fn our_hooks(cx: &Context) -> Result<Vec<Value>> {
    let mut command = Command::new(cx.env.host_program(Host::Codex)?);
    let mut server = process::spawn(
        command
            .arg("app-server")
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null()),
    )?;
    let (mut input, output) = server
        .stdin
        .take()
        .zip(server.stdout.take())
        .context("Codex has no pipes")?;
    let (sender, answers) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        let mut lines = BufReader::new(output)
            .lines()
            .map_while(Result::ok)
            .filter_map(|line| serde_json::from_str::<Value>(&line).ok());
        lines
            .find(|line| line["id"] == 2)
            .map(|answer| sender.send(answer))
    });
    let hello = json!({ "id": 1, "method": "initialize", "params": { "clientInfo": { "name": "maestro", "version": env!("CARGO_PKG_VERSION") } } });
    let question =
        json!({ "id": 2, "method": "hooks/list", "params": { "cwds": [cx.checkout.root] } });
    let answer = writeln!(
        input,
        "{hello}\n{}\n{question}",
        json!({ "method": "initialized" })
    )
    .ok()
    .and_then(|()| answers.recv_timeout(Duration::from_secs(30)).ok());
    process::signal_group(server.id(), Signal::KILL);
    server.wait()?;
    let hooks = answer
        .and_then(|answer| answer["result"]["data"][0]["hooks"].as_array().cloned())
        .context("`codex app-server` did not list them")?;
    Ok(hooks
        .into_iter()
        .filter(|hook| hook["pluginId"] == plugin_id())
        .collect())
}
