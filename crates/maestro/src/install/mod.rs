//! `maestro install` and `maestro uninstall`. What each host needs is in its adapter.

mod layout;

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use maestro_core::{Env, Host, IoContext, Role, Var, fs, text};
use maestro_hosts::{
    Adapter, AnyAdapter, Installation, MARKETPLACE_FILE, adapter, adapters, marketplace,
    plugin_name, write_if_changed,
};

pub(crate) use self::layout::{ensure_plugin, hook_binary, plugin_path};
use crate::{caller, ui};

/// Subcommands that only look or speak. None changes a file, spends money or lifts protection.
const HARMLESS_SUBCOMMANDS: [&str; 15] = [
    "status",
    "log",
    "diff",
    "blame",
    "history",
    "explain",
    "inbox",
    "send",
    "progress",
    "workspace list",
    "hooks list",
    "run plan",
    "run status",
    "run wait",
    "run logs",
];

#[derive(Args)]
pub(crate) struct Options {
    /// Register with this host [default: the first of these that is installed]
    #[arg(long, value_parser = host_parser())]
    host: Option<Host>,
    /// Put the plugins in DIR/maestro-worker and DIR/maestro-orchestrator; without --host, do
    /// nothing else
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
    /// Add the allow rules for our harmless commands to Claude Code's settings, without asking
    #[arg(long)]
    allow_rules: bool,
}

/// Returns a parser that knows its values, for the shells' completion.
pub(crate) fn host_parser() -> impl TypedValueParser<Value = Host> {
    let names = Host::ALL.iter().map(|host| host.as_str());
    PossibleValuesParser::new(names).try_map(|name| name.parse::<Host>())
}

pub(crate) fn install(options: &Options) -> Result<()> {
    let env = Env::capture();
    let host = choose_host(&env, options)?;
    let dir = match &options.dir {
        Some(dir) => caller::resolve(dir)?,
        None => layout::installed_dir(&env)?,
    };

    if layout::lay_out(&dir)? {
        tell(&format!("Laid out both plugins in {}.", text::path(&dir)));
    } else {
        tell(&format!(
            "Both plugins are up to date in {}.",
            text::path(&dir)
        ));
    }
    let Some(host) = host else { return Ok(()) };

    write_if_changed(
        &dir.join(MARKETPLACE_FILE),
        marketplace(".").as_bytes(),
        0o644,
    )?;
    link_maestro(&env, &dir)?;
    if let Some(finding) = crate::other_program::describe(&env) {
        tell(&format!(
            "{}. {}",
            finding.text,
            finding.remedy.unwrap_or_default()
        ));
    }
    register(host, &dir)?;
    offer_allow_rules(&env, host, options)?;
    name_other_hosts(&env)
}

/// Prints a line. A closed stdout must not stop an installation halfway.
fn tell(text: &str) {
    let _ = writeln!(anstream::stdout(), "{text}");
}

/// Names the hosts on this machine whose agents are not protected yet.
fn name_other_hosts(env: &Env) -> Result<()> {
    for host in adapters() {
        if host.find_program(env).is_ok() && !host.is_registered(env) {
            say!(
                "{} is here too. To protect its agents: maestro install --host {}",
                host.abilities().display_name,
                host.host()
            );
        }
    }
    Ok(())
}

/// Returns the host to register with, if any. It is an error if that is not on this machine.
fn choose_host(env: &Env, options: &Options) -> Result<Option<AnyAdapter>> {
    let host = match options.host {
        Some(host) => adapter(host),
        None if options.dir.is_some() => return Ok(None),
        None => {
            let first_present = adapters().find(|host| host.find_program(env).is_ok());
            first_present.unwrap_or(adapter(Host::default()))
        }
    };
    host.find_program(env)?;
    Ok(Some(host))
}

fn register(chosen: AnyAdapter, dir: &Path) -> Result<()> {
    let cx = caller::dry_context()?;
    let worker_files = layout::file_names(Role::Worker)?;
    let installation = Installation {
        cx: &cx,
        plugins: dir,
        worker_files: &worker_files,
        say: &tell,
        warn: &ui::warn,
    };

    // An upgrade must also reach the other hosts that run a copy of their own.
    let worker_plugin = dir.join(plugin_name(Role::Worker));
    for other in adapters().filter(|other| other.host() != chosen.host()) {
        let is_in_use = other.is_registered(&cx.env) && other.find_program(&cx.env).is_ok();
        if is_in_use && other.has_outdated_copy(&cx.env, &worker_plugin, &worker_files) {
            other.register(&installation)?;
        }
    }
    chosen.register(&installation)
}

fn offer_allow_rules(env: &Env, host: AnyAdapter, options: &Options) -> Result<()> {
    let host_name = host.abilities().display_name;
    let Some(rules) = host.missing_allow_rules(env, &HARMLESS_SUBCOMMANDS)? else {
        if options.allow_rules {
            ui::warn(&format!(
                "--allow-rules does nothing for {host_name}: we add no rules to its settings"
            ));
        }
        return Ok(());
    };
    if rules.is_empty() {
        return Ok(());
    }

    tell("These allow rules let agents run Maestro's harmless commands without asking you:");
    tell(&format!("  {}", text::list(&rules, 30)));
    let question = format!("Add them to {host_name}'s settings?");
    if options.allow_rules || (std::io::stdin().is_terminal() && ui::confirm(&question)?) {
        host.add_allow_rules(env, &rules)?;
        say!("Added.");
    } else {
        say!("To add them: maestro install --allow-rules");
    }
    Ok(())
}

fn link_path(env: &Env) -> Option<PathBuf> {
    Some(env.path(Var::Home)?.join(".local/bin/maestro"))
}

/// Returns the path of `maestro` from the folder that holds both plugins.
fn maestro_in_plugins() -> PathBuf {
    Path::new(&plugin_name(Role::Worker)).join("bin/maestro")
}

/// Puts `maestro` where shells look, unless a `maestro` is there.
fn link_maestro(env: &Env, dir: &Path) -> Result<()> {
    let Some(link) = link_path(env) else {
        return Ok(());
    };
    if fs::is_present(&link) {
        return Ok(());
    }

    fs::create_parent(&link)?;
    std::os::unix::fs::symlink(dir.join(maestro_in_plugins()), &link).at("link", &link)?;
    if env.find_program("maestro").is_some() {
        tell(&format!("Linked {}.", text::path(&link)));
    } else {
        tell(&format!(
            "Linked {}. Add its folder to your PATH.",
            text::path(&link)
        ));
    }
    Ok(())
}

/// Takes the plugin out of one host, or out of all.
pub(crate) fn uninstall(only: Option<Host>) -> Result<()> {
    let env = Env::capture();
    for host in adapters() {
        if only.is_none_or(|only| only == host.host()) {
            host.unregister(&env)?;
        }
    }

    if !adapters().any(|host| host.is_registered(&env)) {
        if let Some(link) = link_path(&env)
            && std::fs::read_link(&link).is_ok_and(|target| target.ends_with(maestro_in_plugins()))
        {
            fs::remove_optional(&link)?;
        }
        layout::retire_all(&env)?;
        if let Some(folder) = env.data_dir().filter(|folder| folder.exists()) {
            say!(
                "Open sessions go on without errors: their hooks do nothing, or run from their host's \
                 own copy. Once they have ended, you can delete {}.",
                text::path(&folder)
            );
        }
    }

    say!(
        "Uninstalled. Your configuration, your workspaces and every repository's saved versions \
         are still in place."
    );
    Ok(())
}
