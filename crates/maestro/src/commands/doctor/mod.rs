//! `maestro doctor`.

mod hosts;
mod rehearsal;
mod state;

use anyhow::{Result, ensure};
use clap::Args;
use maestro_core::{Checkout, Config, Env, Var, text};
use serde::Serialize;

use crate::caller;
use crate::cli::Format;
use crate::ui::output::{bad, dim, good, warn};

#[derive(Args)]
pub(crate) struct Options {
    /// Set damaged state aside, and clear up after dead agents
    #[arg(long)]
    fix: bool,
    #[command(flatten)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    Ok,
    Warn,
    Fail,
}

#[derive(Serialize)]
struct Check {
    name: &'static str,
    level: Level,
    finding: String,
    remedy: Option<String>,
}

impl Check {
    fn ok(name: &'static str, finding: impl Into<String>) -> Self {
        Self {
            name,
            level: Level::Ok,
            finding: finding.into(),
            remedy: None,
        }
    }

    fn warn(name: &'static str, finding: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self {
            level: Level::Warn,
            remedy: Some(remedy.into()),
            ..Self::ok(name, finding)
        }
    }

    fn fail(name: &'static str, finding: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self {
            level: Level::Fail,
            ..Self::warn(name, finding, remedy)
        }
    }
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let (env, checkout) = (Env::capture(), Checkout::discover(&caller::folder()?));
    let mut checks = vec![rehearsal::check(&env)];
    checks.extend(configuration(&checkout, &env));
    // A store that cannot be opened is the next check's to report.
    checks.extend(
        maestro_core::Context::dry(env, &checkout.root)
            .iter()
            .flat_map(hosts::check),
    );
    checks.extend(state::check(options.fix));
    if options.format.json {
        say!("{}", serde_json::json!({ "checks": checks }));
    } else {
        for check in &checks {
            let mark = match check.level {
                Level::Ok => good("ok  "),
                Level::Warn => warn("warn"),
                Level::Fail => bad("FAIL"),
            };
            say!("{mark} {:<8} {}", check.name, text::plain(&check.finding));
            if let Some(remedy) = &check.remedy {
                say!("{:14}{}", "", dim(text::plain(remedy)));
            }
        }
    }
    let failed = checks
        .iter()
        .filter(|check| check.level == Level::Fail)
        .count();
    ensure!(failed == 0, "{} failed", text::count(failed, "check"));
    Ok(())
}

fn configuration(checkout: &Checkout, env: &Env) -> Vec<Check> {
    let config = Config::load(checkout, env, None);
    let problem = |problem| {
        Check::fail(
            "config",
            format!("{problem}"),
            "Until then, defaults apply. `maestro config` shows what is in force.",
        )
    };
    let mut checks: Vec<Check> = config.problems.iter().map(problem).collect();
    if env.is_on(Var::Disable) {
        checks.push(Check::fail(
            "config",
            "MAESTRO_DISABLE turns every hook off",
            "Unset it.",
        ));
    }
    if let Some(source) = config
        .sources
        .get("hooks.enabled")
        .filter(|_| !config.settings.enabled)
    {
        checks.push(Check::fail(
            "config",
            format!("{source} turns every hook off"),
            "Remove `hooks.enabled = false`.",
        ));
    }
    if checks.is_empty() {
        checks.push(Check::ok(
            "config",
            format!("{} set", text::count(config.sources.len(), "key")),
        ));
    }
    checks
}
