//! Each hook appends one sample, with no lock. They are folded into totals away from the hot path.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::log;
use crate::records::agent::words;
use crate::{IoContext, Record, Result, Store, Timestamp, fs};

const SAMPLES: u64 = 1 << 20;
const CURRENT: &str = "current";

words!(
    /// A decision's kind, or a fault in its place.
    Ruling { Pass = "pass", Notice = "notice", Modify = "modify", Ask = "ask", Deny = "deny", Error = "error" }
);

/// A hook's or a rule's name, what it decided, and in how many microseconds.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Timing(pub String, pub Ruling, pub u64);

impl Timing {
    pub fn new(name: &str, ruling: Ruling, took: Duration) -> Self {
        Self(
            name.to_owned(),
            ruling,
            took.as_micros().try_into().unwrap_or(u64::MAX),
        )
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Sample {
    pub hook: Timing,
    pub rules: Vec<Timing>,
    /// `hooks.timeout_ms`, in microseconds; 0 if the configuration was never read.
    pub budget: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Series {
    /// Calls up to each of [`Series::BOUNDS`] and above the one before; the last has the rest.
    pub buckets: [u64; 12],
    pub micros: u64,
    pub rulings: BTreeMap<String, u64>,
    pub slow: u64,
}

impl Series {
    /// In microseconds.
    pub const BOUNDS: [u64; 11] = [
        100, 250, 500, 1000, 2500, 5000, 10_000, 25_000, 100_000, 1_000_000, 10_000_000,
    ];

    fn add(&mut self, Timing(_, ruling, micros): &Timing, budget: u64) {
        self.buckets[Self::BOUNDS.partition_point(|bound| bound < micros)] += 1;
        self.micros = self.micros.saturating_add(*micros);
        *self.rulings.entry(ruling.to_string()).or_default() += 1;
        self.slow += u64::from(*micros > budget && *ruling != Ruling::Error);
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Totals {
    /// By hook and then by rule; the hook as a whole is under the empty name.
    pub hooks: BTreeMap<String, BTreeMap<String, Series>>,
    /// The last file that was folded in, so that a crash counts none twice.
    folded: String,
}

impl Record for Totals {
    const FOLDER: &str = "totals";
}

impl Totals {
    fn add(&mut self, samples: Vec<(Sample, u64)>) {
        for (
            Sample {
                hook,
                rules,
                budget,
            },
            _,
        ) in samples
        {
            let series = self.hooks.entry(hook.0.clone()).or_default();
            series.entry(String::new()).or_default().add(&hook, budget);
            rules
                .iter()
                .for_each(|rule| series.entry(rule.0.clone()).or_default().add(rule, budget));
        }
    }
}

impl Store {
    /// Whether a file of samples is now full, and wants folding.
    pub fn sample(&self, sample: &Sample) -> Result<bool> {
        let path = self.path("samples", CURRENT);
        if self.write(|| log::append(&path, sample))? <= SAMPLES {
            return Ok(false);
        }
        let full =
            path.with_file_name(format!("{:015}-{}", Timestamp::now().0, std::process::id()));
        Ok(fs::optional(std::fs::rename(&path, full))
            .at("rename", &path)?
            .is_some())
    }

    /// Folds the full files of samples into the totals, and returns those with the latest samples added.
    pub fn totals(&self) -> Result<Totals> {
        let _turn = self.await_duty("totals", Duration::from_secs(30))?;
        let mut totals: Totals = self.lock()?.load("all")?.unwrap_or_default();
        for path in fs::list(&self.dir.join("samples"))? {
            let name = path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned();
            if name != totals.folded {
                totals.add(log::read_from(&path, 0)?);
            }
            if name != CURRENT {
                totals.folded = name;
                self.lock()?.save("all", &totals)?;
                self.write(|| fs::remove_optional(&path))?;
            }
        }
        Ok(totals)
    }
}
