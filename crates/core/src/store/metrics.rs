//! Each hook appends one sample, with no lock. They are folded into totals away from the hot path.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Store, log};
use crate::error::Result;
use crate::named_enum::named_enum;
use crate::records::Record;
use crate::sys::fs;

const SAMPLES_FOLDER: &str = "samples";
const SAMPLE_FILE_BYTES: u64 = 1 << 20;

named_enum! {
    /// A decision's kind, or a fault in its place.
    DecisionKind {
        Pass = "pass",
        Notice = "notice",
        Modify = "modify",
        Ask = "ask",
        Deny = "deny",
        Error = "error",
    }
}

/// A hook's or a rule's name, what it decided, and in how many microseconds.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Timing(pub String, pub DecisionKind, pub u64);

impl Timing {
    pub fn new(name: &str, decision: DecisionKind, took: Duration) -> Self {
        let micros = took.as_micros().try_into().unwrap_or(u64::MAX);
        Self(name.to_owned(), decision, micros)
    }
}

/// The timings of one hook call.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Sample {
    pub hook: Timing,
    pub rules: Vec<Timing>,
    /// `hooks.timeout_ms`, in microseconds; 0 if the configuration was never read.
    pub budget: u64,
}

/// All timings of one hook or rule.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Series {
    /// Calls up to each of [`Series::BOUNDS`] and above the one before. The last has the rest.
    pub buckets: [u64; 12],
    /// The time of all calls together.
    pub micros: u64,
    /// Calls by the name of their [`DecisionKind`].
    pub rulings: BTreeMap<String, u64>,
    /// Calls that took longer than their budget.
    pub slow: u64,
}

impl Series {
    /// The buckets' upper bounds, in microseconds.
    pub const BOUNDS: [u64; 11] = [
        100, 250, 500, 1000, 2500, 5000, 10_000, 25_000, 100_000, 1_000_000, 10_000_000,
    ];

    /// Counts all calls.
    pub fn calls(&self) -> u64 {
        self.buckets.iter().sum()
    }

    /// Counts the calls with one kind of decision.
    pub fn count(&self, decision: DecisionKind) -> u64 {
        self.rulings.get(decision.as_str()).copied().unwrap_or(0)
    }

    fn add(&mut self, timing: &Timing, budget: u64) {
        let Timing(_, decision, micros) = *timing;
        let bucket = Self::BOUNDS.partition_point(|bound| *bound < micros);

        self.buckets[bucket] += 1;
        self.micros = self.micros.saturating_add(micros);
        *self.rulings.entry(decision.to_string()).or_default() += 1;
        if micros > budget && decision != DecisionKind::Error {
            self.slow += 1;
        }
    }
}

/// All samples so far.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Totals {
    /// By hook and then by rule. [`Self::series`] reads it.
    pub hooks: BTreeMap<String, BTreeMap<String, Series>>,
    /// The last file that was folded in, so that a crash counts none twice.
    folded: String,
}

impl Record for Totals {
    const FOLDER: &str = "totals";
}

impl Totals {
    const KEY: &str = "all";
    /// The rule name under which format 1 stores a hook as a whole.
    const WHOLE_HOOK: &str = "";

    /// Lists each hook's name with its own series, and then with each of its rules' names and
    /// series.
    pub fn series(&self) -> Vec<(&str, Option<&str>, &Series)> {
        let mut all = Vec::new();
        for (hook, rules) in &self.hooks {
            for (rule, series) in rules {
                let rule = if rule == Self::WHOLE_HOOK {
                    None
                } else {
                    Some(rule.as_str())
                };
                all.push((hook.as_str(), rule, series));
            }
        }
        all
    }

    fn add(&mut self, sample: &Sample) {
        let series = self.hooks.entry(sample.hook.0.clone()).or_default();
        series
            .entry(Self::WHOLE_HOOK.to_owned())
            .or_default()
            .add(&sample.hook, sample.budget);
        for rule in &sample.rules {
            series
                .entry(rule.0.clone())
                .or_default()
                .add(rule, sample.budget);
        }
    }
}

impl Store {
    /// Appends a sample. Returns whether that has filled a file, which [`Self::fold_samples`]
    /// clears.
    pub fn sample(&self, sample: &Sample) -> Result<bool> {
        let path = self.path(SAMPLES_FOLDER, log::CURRENT);
        if self.append(&path, sample)? <= SAMPLE_FILE_BYTES {
            return Ok(false);
        }
        log::rotate(&path)
    }

    /// Folds the full files of samples into the totals. Returns those, with the latest samples
    /// added.
    pub fn fold_samples(&self) -> Result<Totals> {
        let _lease = self.wait_for_lease("totals", Duration::from_secs(30))?;
        let mut totals: Totals = self.lock()?.load(Totals::KEY)?.unwrap_or_default();

        for path in fs::list(&self.dir.join(SAMPLES_FOLDER))? {
            let name = fs::base_name(&path);
            if name != totals.folded {
                for (sample, _) in log::read_from(&path, 0)? {
                    totals.add(&sample);
                }
            }
            if name != log::CURRENT {
                totals.folded = name;
                self.lock()?.save(Totals::KEY, &totals)?;
                self.remove_file(&path)?;
            }
        }
        Ok(totals)
    }
}
