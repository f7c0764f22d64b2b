//! `maestro install` and `maestro uninstall`.

#[path = "../../../hosts/src/claude/install.rs"]
mod claude;
#[path = "../../../hosts/src/codex/install.rs"]
mod codex;
mod layout;
#[path = "../../../hosts/src/install.rs"]
mod settings;

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use maestro_core::process::{self, Limits};
use maestro_core::{Context, Env, Error, Host, IoContext, Role, fs, text};
use maestro_protocol::{MARKETPLACE, MARKETPLACE_FILE, marketplace, plugin_name};

pub(crate) use self::claude::{hindrance, is_registered as is_in_claude};
pub(crate) use self::codex::{TRUST_STEP, is_registered as is_in_codex};
pub(crate) use self::layout::hook_binary;
use self::settings::Receipt;
use crate::caller;
use crate::ui::output::{caution, confirm, shown};

#[derive(Args)]
pub(crate) struct Options {
    /// Register with this host [default: claude; codex if only that is installed]
    #[arg(long, value_parser = host_parser())]
    host: Option<Host>,
    /// Put the plugins in DIR/maestro-worker and DIR/maestro-orchestrator; without --host, do nothing else
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
    /// Add the allow rules for our harmless commands to Claude Code's settings, without asking
    #[arg(long)]
    allow_rules: bool,
}

/// Knows its values, for the shells' completion.
pub(crate) fn host_parser() -> impl TypedValueParser<Value = Host> {
    PossibleValuesParser::new(Host::ALL.iter().map(|host| host.as_str()))
        .try_map(|word| word.parse::<Host>())
}

/// How the hosts name the plugin that is installed.
pub(crate) fn plugin_id() -> String {
    format!("{}@{MARKETPLACE}", plugin_name(Role::Worker))
}

fn copies_dir(env: &Env) -> Result<PathBuf> {
    Ok(env.data_dir().ok_or(Error::NoHome)?.join("copies"))
}

fn own_dir(env: &Env) -> Result<PathBuf> {
    Ok(env.data_dir().ok_or(Error::NoHome)?.join("plugins"))
}

/// The plugin beside the one that this program is in; else a copy for this release, which `lay_out`
/// makes. The installed plugins are left to `maestro install`.
pub(crate) fn plugin_dir(env: &Env, role: Role, lay_out: bool) -> Result<PathBuf> {
    let beside = process::maestro_path()?
        .ancestors()
        .nth(3)
        .map(|dir| dir.join(plugin_name(role)));
    if let Some(plugin) = beside.filter(|plugin| plugin.join("bin/pre-tool").exists()) {
        return Ok(plugin);
    }
    let dir = copies_dir(env)?.join(env!("CARGO_PKG_VERSION"));
    if lay_out {
        layout::lay_out(&dir)?;
    }
    Ok(dir.join(plugin_name(role)))
}

/// Runs one of a host's own `plugin` commands, away from any project's settings.
fn manage(env: &Env, host: Host, args: &[&str]) -> Result<()> {
    let mut command = Command::new(env.host_program(host)?);
    let output = process::run(
        command.arg("plugin").args(args).current_dir("/"),
        &[],
        Limits {
            timeout: Some(Duration::from_secs(120)),
            output: 1 << 16,
        },
    )?;
    ensure!(
        output.success(),
        "`{host} plugin {}` failed: {}",
        args.join(" "),
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).trim()
    );
    Ok(())
}

fn link_path(env: &Env) -> Option<PathBuf> {
    env.path(maestro_core::Var::Home)
        .map(|home| home.join(".local/bin/maestro"))
}

/// Puts `maestro` where shells look, unless a `maestro` is there.
fn link(env: &Env, dir: &Path) -> Result<()> {
    let Some(link) = link_path(env).filter(|link| link.symlink_metadata().is_err()) else {
        return Ok(());
    };
    let folder = link.parent().unwrap_or(&link);
    std::fs::create_dir_all(folder).at("create", folder)?;
    std::os::unix::fs::symlink(
        dir.join(plugin_name(Role::Worker)).join("bin/maestro"),
        &link,
    )
    .at("link", &link)?;
    say!(
        "Linked {}.{}",
        shown(&link),
        if env.find_program("maestro").is_some() {
            ""
        } else {
            " Add its folder to your PATH."
        }
    );
    Ok(())
}

pub(crate) fn install(options: &Options) -> Result<()> {
    let env = Env::capture();
    let dir = options
        .dir
        .as_deref()
        .map_or_else(|| own_dir(&env), caller::resolve)?;
    let only_codex =
        env.host_program(Host::Claude).is_err() && env.host_program(Host::Codex).is_ok();
    let host = options
        .host
        .or(options.dir.is_none().then_some(if only_codex {
            Host::Codex
        } else {
            Host::Claude
        }));
    host.map(|host| env.host_program(host)).transpose()?;
    let changed = layout::lay_out(&dir)?;
    say!(
        "{} {}.",
        if changed {
            "Laid out both plugins in"
        } else {
            "Both plugins are up to date in"
        },
        shown(&dir)
    );
    let Some(host) = host else { return Ok(()) };
    layout::put(
        &dir.join(MARKETPLACE_FILE),
        marketplace(".").as_bytes(),
        0o644,
    )?;
    link(&env, &dir)?;
    let cx = Context::dry(env, &caller::folder()?)?;
    // Codex runs a copy, which an upgrade must reach too.
    if host == Host::Codex
        || is_in_codex(&cx.env)
            && cx.env.host_program(Host::Codex).is_ok()
            && !codex::is_current(&cx.env, &dir)
    {
        codex::register(&cx, &dir)?;
    }
    if host == Host::Claude {
        claude::register(&cx.env, &dir)?;
        hindrance(&cx)
            .iter()
            .for_each(|hindrance| caution(&format!("no hook will run here while {hindrance}")));
        offer_rules(&cx.env, options.allow_rules)?;
    } else if options.allow_rules {
        caution(
            "--allow-rules is for Claude Code; Codex runs those commands in its sandbox without asking",
        );
    }
    Ok(())
}

fn offer_rules(env: &Env, is_wanted: bool) -> Result<()> {
    let rules = claude::missing_rules(env)?;
    if rules.is_empty() {
        return Ok(());
    }
    say!(
        "These allow rules let agents run Maestro's harmless commands without asking you:\n  {}",
        text::list(&rules, 30)
    );
    if is_wanted
        || std::io::stdin().is_terminal() && confirm("Add them to Claude Code's settings?")?
    {
        claude::add_rules(env, &rules)?;
        say!("Added.");
    } else {
        say!("To add them: maestro install --allow-rules");
    }
    Ok(())
}

pub(crate) fn uninstall(host: Option<Host>) -> Result<()> {
    let env = Env::capture();
    if host != Some(Host::Codex) {
        claude::unregister(&env)?;
    }
    if host != Some(Host::Claude) {
        codex::unregister(&env)?;
    }
    if !is_in_claude(&env) && !is_in_codex(&env) {
        let is_ours = |link: &PathBuf| {
            std::fs::read_link(link).is_ok_and(|target| {
                target.ends_with(Path::new(&plugin_name(Role::Worker)).join("bin/maestro"))
            })
        };
        link_path(&env)
            .filter(is_ours)
            .map_or(Ok(()), |link| fs::remove_optional(&link))?;
        for dir in [own_dir(&env)?, copies_dir(&env)?] {
            fs::optional(std::fs::remove_dir_all(&dir)).at("remove", &dir)?;
        }
    }
    say!(
        "Uninstalled. Your configuration, your workspaces and every repository's saved versions are still in place."
    );
    Ok(())
}
