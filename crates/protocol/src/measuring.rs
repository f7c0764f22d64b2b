//! Timing a hook and its rules, for `MAESTRO_DEBUG` and `maestro metrics`.

use std::time::Duration;

use anyhow::Result;
use maestro_core::{Logged, Ruling, Sample, Timing, Var, process};

use crate::{Invocation, Outcome, Verdict, faults};

impl Invocation {
    pub(crate) fn trace(&mut self, rule: &str, verdict: &Verdict, took: Duration) {
        let ruling = match verdict {
            _ if self.faulted.last().is_some_and(|place| place == rule) => Ruling::Error,
            Verdict::Pass => Ruling::Pass,
            Verdict::Modify(_) => Ruling::Modify,
            Verdict::Ask(_) => Ruling::Ask,
            Verdict::Deny(_) => Ruling::Deny,
        };
        if self.cx.env.is_on(Var::Debug) {
            faults::say(
                self.hook,
                &format!("{rule}: {ruling} in {:.3} ms", took.as_secs_f64() * 1000.0),
            );
        }
        self.timings.push(Timing::new(rule, ruling, took));
    }

    pub(crate) fn measure(&mut self, outcome: &Outcome, has_notices: bool) -> Result<()> {
        let (cx, took) = (self.cx, self.started.elapsed());
        let ruling = match &outcome.refusal {
            Some(refusal) if refusal.asks => Ruling::Ask,
            Some(_) => Ruling::Deny,
            None if !self.faulted.is_empty() => Ruling::Error,
            None if outcome.modified => Ruling::Modify,
            None if has_notices => Ruling::Notice,
            None => Ruling::Pass,
        };
        let budget = cx.config.settings.timeout_ms.saturating_mul(1000);
        let sample = Sample {
            hook: Timing::new(self.hook.binary(), ruling, took),
            rules: std::mem::take(&mut self.timings),
            budget,
        };
        if sample.hook.2 > budget {
            cx.store.record(&self.entry(Logged::Slow).detail(&format!(
                "{} took {} ms",
                self.hook.binary(),
                took.as_millis()
            )))?;
        }
        if cx.store.sample(&sample)? {
            process::detach(&cx.checkout.root, &["tidy"], &[])?;
        }
        Ok(())
    }
}
