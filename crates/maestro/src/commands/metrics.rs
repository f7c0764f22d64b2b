//! `maestro metrics`. A hook's time runs from its payload to its answer, without the process's own start.

use anyhow::Result;
use clap::Args;
use maestro_core::{Context, Ruling, Series, Totals, text};
use serde_json::{Value, json};

use crate::cli::Format;
use crate::ui::output::{bold, dim};

#[derive(Args)]
pub(crate) struct Options {
    /// Print Prometheus's text format
    #[arg(long, conflicts_with = "json")]
    prometheus: bool,
    #[command(flatten)]
    format: Format,
}

fn calls(series: &Series) -> u64 {
    series.buckets.iter().sum()
}

fn count(series: &Series, ruling: Ruling) -> u64 {
    series.rulings.get(ruling.as_str()).copied().unwrap_or(0)
}

fn decisions() -> impl Iterator<Item = Ruling> {
    Ruling::ALL
        .iter()
        .copied()
        .filter(|ruling| *ruling != Ruling::Error)
}

/// Each bucket's upper bound in seconds (`None` is infinity), with the calls up to it.
fn cumulative(series: &Series) -> impl Iterator<Item = (Option<f64>, u64)> {
    (0..series.buckets.len()).map(|index| {
        (
            Series::BOUNDS.get(index).map(|bound| *bound as f64 / 1e6),
            series.buckets[..=index].iter().sum(),
        )
    })
}

pub(crate) fn show(cx: &Context, options: &Options) -> Result<()> {
    let totals = cx.store.totals()?;
    match (options.prometheus, options.format.json) {
        (true, _) => say!("{}", prometheus(&totals).join("\n")),
        (_, true) => say!("{}", to_json(&totals)),
        _ if totals.hooks.is_empty() => say!("No hook has run here yet."),
        _ => say!("{}", table(&totals).join("\n")),
    }
    Ok(())
}

fn table(totals: &Totals) -> Vec<String> {
    let mut lines = vec![dim(format!(
        "{:<24}{:>7}{:>8}{:>8}  {:<12} {:>4} {:>4}  decisions",
        "", "calls", "p50", "p99", "0.1ms .. 10s", "slow", "errs"
    ))];
    for (hook, rule, series) in totals
        .hooks
        .iter()
        .flat_map(|(hook, rules)| rules.iter().map(move |(rule, series)| (hook, rule, series)))
    {
        let name = if rule.is_empty() {
            bold(format!("{:<24}", text::plain(hook)))
        } else {
            format!("  {:<22}", text::cut(&text::plain(rule), 22))
        };
        let within = |percent: u64| {
            let bound = cumulative(series)
                .find(|(_, count)| count * 100 >= calls(series) * percent)
                .and_then(|(bound, _)| bound);
            bound.map_or(">10s".to_owned(), |seconds| {
                if seconds < 1.0 {
                    format!("≤{}ms", seconds * 1000.0)
                } else {
                    format!("≤{seconds}s")
                }
            })
        };
        let most = series.buckets.iter().copied().max().unwrap_or(0).max(1);
        let histogram: String = series
            .buckets
            .iter()
            .map(|count| {
                [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'][(count * 8).div_ceil(most) as usize]
            })
            .collect();
        let decided = decisions()
            .filter(|ruling| count(series, *ruling) > 0)
            .map(|ruling| format!("{} {ruling}", count(series, ruling)));
        lines.push(format!(
            "{name}{:>7}{:>8}{:>8}  {histogram} {:>4} {:>4}  {}",
            calls(series),
            within(50),
            within(99),
            series.slow,
            count(series, Ruling::Error),
            text::list(decided, 5)
        ));
    }
    lines
}

fn to_json(totals: &Totals) -> Value {
    let facts = |name: &String, series: &Series| {
        let decided: serde_json::Map<_, _> = decisions()
            .map(|ruling| (ruling.to_string(), count(series, ruling).into()))
            .collect();
        let histogram: Vec<Value> = cumulative(series)
            .map(|(bound, count)| json!({ "le": bound, "count": count }))
            .collect();
        json!({ "name": name, "calls": calls(series), "seconds": series.micros as f64 / 1e6, "histogram": histogram, "decisions": decided, "errors": count(series, Ruling::Error), "slow": series.slow })
    };
    let hooks = totals.hooks.iter().map(|(hook, rules)| {
        let mut whole = facts(hook, &rules.get("").cloned().unwrap_or_default());
        whole["rules"] = rules
            .iter()
            .filter(|(rule, _)| !rule.is_empty())
            .map(|(rule, series)| facts(rule, series))
            .collect();
        whole
    });
    json!({ "hooks": hooks.collect::<Vec<_>>() })
}

fn prometheus(totals: &Totals) -> Vec<String> {
    let label = |value: &str| {
        value
            .replace('\\', "\\\\")
            .replace('"', "\\\"")
            .replace('\n', "\\n")
    };
    let mut lines = Vec::new();
    for kind in ["hook", "rule"] {
        let all = totals
            .hooks
            .iter()
            .flat_map(|(hook, rules)| rules.iter().map(move |(rule, series)| (hook, rule, series)));
        let labelled = all
            .filter(|(_, rule, _)| rule.is_empty() == (kind == "hook"))
            .map(|(hook, rule, series)| {
                (
                    format!(
                        "hook=\"{}\"{}",
                        label(hook),
                        if rule.is_empty() {
                            String::new()
                        } else {
                            format!(",rule=\"{}\"", label(rule))
                        }
                    ),
                    series,
                )
            });
        let labelled: Vec<(String, &Series)> = labelled.collect();
        let mut family = |name: &str,
                          type_: &str,
                          help: &str,
                          samples: &dyn Fn(&str, &Series) -> Vec<String>| {
            lines.extend([
                format!("# HELP maestro_{kind}_{name} {help}"),
                format!("# TYPE maestro_{kind}_{name} {type_}"),
            ]);
            lines.extend(
                labelled
                    .iter()
                    .flat_map(|(labels, series)| samples(labels, series))
                    .map(|sample| format!("maestro_{kind}_{name}{sample}")),
            );
        };
        family(
            "duration_seconds",
            "histogram",
            "Time taken for one event.",
            &|labels, series| {
                let buckets = cumulative(series).map(|(bound, count)| {
                    format!(
                        "_bucket{{{labels},le=\"{}\"}} {count}",
                        bound.map_or("+Inf".to_owned(), |bound| bound.to_string())
                    )
                });
                buckets
                    .chain([
                        format!("_sum{{{labels}}} {}", series.micros as f64 / 1e6),
                        format!("_count{{{labels}}} {}", calls(series)),
                    ])
                    .collect()
            },
        );
        family(
            "decisions_total",
            "counter",
            "Decisions, by kind.",
            &|labels, series| {
                decisions()
                    .map(|ruling| {
                        format!(
                            "{{{labels},decision=\"{ruling}\"}} {}",
                            count(series, ruling)
                        )
                    })
                    .collect()
            },
        );
        family(
            "errors_total",
            "counter",
            "Faults that let a call through unjudged.",
            &|labels, series| vec![format!("{{{labels}}} {}", count(series, Ruling::Error))],
        );
        family(
            "slow_total",
            "counter",
            "Calls over the configured time budget.",
            &|labels, series| vec![format!("{{{labels}}} {}", series.slow)],
        );
    }
    lines
}
