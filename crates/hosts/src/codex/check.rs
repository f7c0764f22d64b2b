//! Whether Codex will call our hooks.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context as _, Result};
use maestro_core::process::{self, Signal};
use maestro_core::{Context, text};
use serde_json::{Value, json};

use super::Codex;
use super::install::{TRUST_STEP, is_registered, read_settings};
use crate::adapter::Adapter;
use crate::install::Finding;
use crate::plugin::plugin_id;

pub(super) fn check(cx: &Context) -> Option<Finding> {
    let mut files = Codex.command_files(cx);
    files.retain(|file| read_settings(file.path())["hooks"]["Stop"].is_object());
    if !files.is_empty() {
        let names = text::list(files.iter().map(|file| text::path(file.path())), 2);
        return Some(Finding::fail(
            format!("Codex 0.177 does not start with the [hooks.Stop] table in {names}"),
            "`maestro install --host codex` moves it to our configuration.",
        ));
    }

    cx.env.find_program("codex")?;
    if !is_registered(&cx.env) {
        return Some(Finding::not_installed(maestro_core::Host::Codex));
    }

    Some(match list_our_hooks(cx) {
        Ok(hooks) => judge_hooks(&hooks),
        Err(error) => Finding::warn(
            format!("cannot tell whether our hooks are trusted: {error:#}"),
            "Look in Codex's /hooks.",
        ),
    })
}

fn judge_hooks(hooks: &[Value]) -> Finding {
    if hooks.is_empty() {
        return Finding::fail(
            "Codex lists none of our hooks",
            "Remove `hooks = false` under [features], or run `maestro install --host codex`.",
        );
    }

    let will_run = |hook: &Value| {
        hook["enabled"] == true && (hook["trustStatus"] == "trusted" || hook["isManaged"] == true)
    };
    let skipped = hooks.iter().filter(|hook| !will_run(hook)).count();
    if skipped == 0 {
        return Finding::ok("the plugin is installed, and its hooks are trusted");
    }

    let total = hooks.len();
    Finding::fail(
        format!("{skipped} of our {total} hooks are untrusted or disabled, so Codex skips them"),
        TRUST_STEP,
    )
}

/// Asks Codex itself, because its trust goes by a hash of its own over the plugin's files.
fn list_our_hooks(cx: &Context) -> Result<Vec<Value>> {
    let mut command = Command::new(Codex.find_program(&cx.env)?);
    command.arg("app-server").process_group(0);
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut server = process::spawn(&mut command)?;

    let reply = ask_for_hooks(&mut server, cx);
    process::signal_group(server.id(), Signal::KILL);
    server.wait()?;

    let reply = reply.unwrap_or_default();
    let hooks = reply["result"]["data"][0]["hooks"]
        .as_array()
        .context("`codex app-server` did not list them")?;
    Ok(hooks
        .iter()
        .filter(|hook| hook["pluginId"] == plugin_id())
        .cloned()
        .collect())
}

fn ask_for_hooks(server: &mut Child, cx: &Context) -> Option<Value> {
    const REQUEST_ID: u64 = 2;

    let stdout = server.stdout.take()?;
    let (sender, replies) = mpsc::channel();
    std::thread::spawn(move || {
        for line in BufReader::new(stdout).lines().map_while(Result::ok) {
            if let Ok(reply) = serde_json::from_str::<Value>(&line)
                && reply["id"] == REQUEST_ID
            {
                // The receiver is gone only if it has given up.
                let _ = sender.send(reply);
            }
        }
    });

    let client = json!({ "name": "maestro", "version": env!("CARGO_PKG_VERSION") });
    let folders = json!({ "cwds": [cx.checkout.root] });
    for message in [
        json!({ "id": 1, "method": "initialize", "params": { "clientInfo": client } }),
        json!({ "method": "initialized" }),
        json!({ "id": REQUEST_ID, "method": "hooks/list", "params": folders }),
    ] {
        writeln!(server.stdin.as_mut()?, "{message}").ok()?;
    }
    replies.recv_timeout(Duration::from_secs(30)).ok()
}
