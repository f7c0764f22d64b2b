//! `maestro doctor`.

mod rehearsal;
mod state;

use anyhow::{Result, ensure};
use clap::Args;
use maestro_core::{Checkout, Config, Context, Env, Host, Var, text};
use maestro_hosts::{Adapter, Finding, Severity, adapters};
use serde_json::json;

use crate::caller;
use crate::ui::Format;
use crate::ui::columns::pad;
use crate::ui::style::{bad, dim, good, warning};

#[derive(Args)]
pub(crate) struct Options {
    /// Set damaged state aside, and clear up after dead agents
    #[arg(long)]
    fix: bool,
    #[command(flatten)]
    format: Format,
}

struct Check {
    /// What was checked.
    name: &'static str,
    finding: Finding,
}

impl Check {
    fn new(name: &'static str, finding: Finding) -> Self {
        Self { name, finding }
    }
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let env = Env::capture();
    let checkout = Checkout::discover(&caller::current_folder()?);

    let mut checks = vec![Check::new("hooks", rehearsal::check(&env))];
    for finding in check_config(&checkout, &env) {
        checks.push(Check::new("config", finding));
    }
    if let Some(finding) = crate::other_program::describe(&env) {
        checks.push(Check::new("path", finding));
    }

    // A store that cannot be opened is the next check's to report.
    if let Ok(cx) = Context::dry(env, &checkout.root) {
        checks.extend(check_hosts(&cx));
    }
    checks.extend(state::check(options));

    if options.format.json {
        print_json(&checks)?;
    } else {
        print_table(&checks)?;
    }
    let failed = checks
        .iter()
        .filter(|check| check.finding.severity == Severity::Fail)
        .count();
    ensure!(failed == 0, "{} failed", text::count(failed, "check"));
    Ok(())
}

fn print_json(checks: &[Check]) -> Result<()> {
    let mut rows = Vec::new();
    for Check { name, finding } in checks {
        rows.push(json!({
            "name": name,
            "level": finding.severity,
            "finding": finding.text,
            "remedy": finding.remedy,
        }));
    }
    say!("{}", json!({ "checks": rows }));
    Ok(())
}

fn print_table(checks: &[Check]) -> Result<()> {
    for Check { name, finding } in checks {
        let mark = match finding.severity {
            Severity::Ok => good("ok  "),
            Severity::Warn => warning("warn"),
            Severity::Fail => bad("FAIL"),
        };
        say!("{mark} {} {}", pad(name, 8), text::plain(&finding.text));
        if let Some(remedy) = &finding.remedy {
            say!("{}{}", pad("", 14), dim(text::plain(remedy)));
        }
    }
    Ok(())
}

fn check_config(checkout: &Checkout, env: &Env) -> Vec<Finding> {
    let config = Config::load(checkout, env, None);

    let mut findings = Vec::new();
    for problem in &config.problems {
        let remedy = "Until then, defaults apply. `maestro config` shows what is in force.";
        findings.push(Finding::fail(problem.to_string(), remedy));
    }
    if env.is_on(Var::Disable) {
        findings.push(Finding::fail(
            "MAESTRO_DISABLE turns every hook off",
            "Unset it.",
        ));
    }
    if !config.settings.enabled
        && let Some(source) = config.sources.get("hooks.enabled")
    {
        findings.push(Finding::fail(
            format!("{source} turns every hook off"),
            "Remove `hooks.enabled = false`.",
        ));
    }

    if findings.is_empty() {
        findings.push(Finding::ok(format!(
            "{} set",
            text::count(config.sources.len(), "key")
        )));
    }
    findings
}

/// Checks whether the hosts will call our hooks at all.
fn check_hosts(cx: &Context) -> Vec<Check> {
    let mut checks = Vec::new();
    for host in adapters() {
        if let Some(finding) = host.check(cx) {
            checks.push(Check::new(host.host().as_str(), finding));
        }
    }

    if checks.is_empty() {
        let programs: Vec<String> = Host::ALL.iter().map(|host| format!("`{host}`")).collect();
        let text = format!("none of {} is on PATH", programs.join(", "));
        let remedy = format!("npm install -g {}", Host::default().package());
        checks.push(Check::new("hosts", Finding::warn(text, remedy)));
    }

    // A roster that cannot be read is the store's check to report.
    let roster = cx.store.roster().unwrap_or_default();
    for host in roster
        .unprotected_hosts
        .iter()
        .filter(|host| host.is_current())
    {
        let remedy = "We do not support that host. Give its agents a checkout of their own: \
                      `maestro workspace create NAME`.";
        checks.push(Check::new("hosts", Finding::warn(host.to_string(), remedy)));
    }
    checks
}
