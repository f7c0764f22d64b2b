//! `maestro metrics`. A hook's time runs from its payload to its answer, without the process's own
//! start.

use anyhow::Result;
use clap::Args;
use maestro_core::{Context, DecisionKind, Series, Totals, text};
use serde_json::{Map, Value, json};

use crate::ui::Format;
use crate::ui::columns::{pad, truncate};
use crate::ui::style::{bold, dim};

const BARS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

#[derive(Args)]
pub(crate) struct Options {
    /// Print Prometheus's text format
    #[arg(long, conflicts_with = "json")]
    prometheus: bool,
    #[command(flatten)]
    format: Format,
}

pub(crate) fn show(cx: &Context, options: &Options) -> Result<()> {
    let totals = cx.store.fold_samples()?;
    if options.prometheus {
        say!("{}", to_prometheus(&totals).join("\n"));
    } else if options.format.json {
        say!("{}", to_json(&totals));
    } else if totals.hooks.is_empty() {
        say!("No hook has run here yet.");
    } else {
        say!("{}", to_table(&totals).join("\n"));
    }
    Ok(())
}

/// Lists the kinds of decision. Errors are shown apart from them.
fn decision_kinds() -> impl Iterator<Item = DecisionKind> {
    DecisionKind::ALL
        .iter()
        .copied()
        .filter(|kind| *kind != DecisionKind::Error)
}

fn seconds(micros: u64) -> f64 {
    micros as f64 / 1e6
}

/// One step of a cumulative histogram.
struct Bucket {
    /// In seconds. `None` is infinity.
    upper_bound: Option<f64>,
    /// The calls that took at most that long.
    calls: u64,
}

fn buckets(series: &Series) -> Vec<Bucket> {
    let mut buckets = Vec::new();
    let mut calls = 0;
    for (index, count) in series.buckets.iter().enumerate() {
        calls += count;
        buckets.push(Bucket {
            upper_bound: Series::BOUNDS.get(index).copied().map(seconds),
            calls,
        });
    }
    buckets
}

fn to_table(totals: &Totals) -> Vec<String> {
    let header = format!(
        "{:<24}{:>7}{:>8}{:>8}  0.1ms .. 10s slow errs  decisions",
        "", "calls", "p50", "p99"
    );
    let mut lines = vec![dim(header)];

    for (hook, rule, series) in totals.series() {
        let name = match rule {
            Some(rule) => format!("  {}", pad(&truncate(&text::plain(rule), 22), 22)),
            None => bold(pad(&text::plain(hook), 24)),
        };
        let mut decisions = Vec::new();
        for kind in decision_kinds().filter(|kind| series.count(*kind) > 0) {
            decisions.push(format!("{} {kind}", series.count(kind)));
        }
        lines.push(format!(
            "{name}{:>7}{:>8}{:>8}  {} {:>4} {:>4}  {}",
            series.calls(),
            percentile(series, 50),
            percentile(series, 99),
            sparkline(series),
            series.slow,
            series.count(DecisionKind::Error),
            text::list(decisions, 5)
        ));
    }
    lines
}

/// Says within what time this share of the calls ended.
fn percentile(series: &Series, percent: u64) -> String {
    let bucket = buckets(series)
        .into_iter()
        .find(|bucket| bucket.calls * 100 >= series.calls() * percent);
    match bucket.and_then(|bucket| bucket.upper_bound) {
        Some(seconds) if seconds < 1.0 => format!("≤{}ms", seconds * 1000.0),
        Some(seconds) => format!("≤{seconds}s"),
        None => ">10s".to_owned(),
    }
}

fn sparkline(series: &Series) -> String {
    let tallest = series.buckets.iter().copied().max().unwrap_or(0).max(1);
    let bar = |count: &u64| BARS[(count * 8).div_ceil(tallest) as usize];
    series.buckets.iter().map(bar).collect()
}

fn to_json(totals: &Totals) -> Value {
    let all_series = totals.series();
    let mut hooks = Vec::new();
    for group in all_series.chunk_by(|(a, ..), (b, ..)| a == b) {
        let (hook, ..) = group[0];
        let mut object = series_to_json(hook, &Series::default());
        let mut rules = Vec::new();
        for (_, rule, series) in group {
            match rule {
                Some(rule) => rules.push(series_to_json(rule, series)),
                None => object = series_to_json(hook, series),
            }
        }
        object["rules"] = json!(rules);
        hooks.push(object);
    }
    json!({ "hooks": hooks })
}

fn series_to_json(name: &str, series: &Series) -> Value {
    let mut decisions = Map::new();
    for kind in decision_kinds() {
        decisions.insert(kind.to_string(), json!(series.count(kind)));
    }
    let mut histogram = Vec::new();
    for bucket in buckets(series) {
        histogram.push(json!({ "le": bucket.upper_bound, "count": bucket.calls }));
    }

    json!({
        "name": name,
        "calls": series.calls(),
        "seconds": seconds(series.micros),
        "histogram": histogram,
        "decisions": decisions,
        "errors": series.count(DecisionKind::Error),
        "slow": series.slow,
    })
}

fn to_prometheus(totals: &Totals) -> Vec<String> {
    let escape = |value: &str| {
        value
            .replace('\\', "\\\\")
            .replace('"', "\\\"")
            .replace('\n', "\\n")
    };

    let mut of_hooks = Vec::new();
    let mut of_rules = Vec::new();
    for (hook, rule, series) in totals.series() {
        let hook_label = format!("hook=\"{}\"", escape(hook));
        match rule {
            Some(rule) => {
                of_rules.push((format!("{hook_label},rule=\"{}\"", escape(rule)), series));
            }
            None => of_hooks.push((hook_label, series)),
        }
    }
    [
        prometheus_families("maestro_hook", &of_hooks),
        prometheus_families("maestro_rule", &of_rules),
    ]
    .concat()
}

/// Writes the four metric families under `prefix`, for series that are each given with its labels.
fn prometheus_families(prefix: &str, labelled: &[(String, &Series)]) -> Vec<String> {
    let mut lines = Vec::new();
    let header = |name: &str, kind: &str, help: &str| {
        [
            format!("# HELP {name} {help}"),
            format!("# TYPE {name} {kind}"),
        ]
    };

    let name = format!("{prefix}_duration_seconds");
    lines.extend(header(&name, "histogram", "Time taken for one event."));
    for (labels, series) in labelled {
        for Bucket { upper_bound, calls } in buckets(series) {
            let bound = upper_bound.map_or("+Inf".to_owned(), |bound| bound.to_string());
            lines.push(format!("{name}_bucket{{{labels},le=\"{bound}\"}} {calls}"));
        }
        lines.push(format!("{name}_sum{{{labels}}} {}", seconds(series.micros)));
        lines.push(format!("{name}_count{{{labels}}} {}", series.calls()));
    }

    let name = format!("{prefix}_decisions_total");
    lines.extend(header(&name, "counter", "Decisions, by kind."));
    for (labels, series) in labelled {
        for kind in decision_kinds() {
            lines.push(format!(
                "{name}{{{labels},decision=\"{kind}\"}} {}",
                series.count(kind)
            ));
        }
    }

    let name = format!("{prefix}_errors_total");
    lines.extend(header(
        &name,
        "counter",
        "Faults that let a call through unjudged.",
    ));
    for (labels, series) in labelled {
        lines.push(format!(
            "{name}{{{labels}}} {}",
            series.count(DecisionKind::Error)
        ));
    }

    let name = format!("{prefix}_slow_total");
    lines.extend(header(
        &name,
        "counter",
        "Calls over the configured time budget.",
    ));
    for (labels, series) in labelled {
        lines.push(format!("{name}{{{labels}}} {}", series.slow));
    }
    lines
}
