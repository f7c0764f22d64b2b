//! The rule chain. Rules only look and decide; what is to be held or started waits for
//! [`Handler::conclude`], which knows how the whole chain ended.

use std::time::Instant;

use anyhow::{Result, bail};
use maestro_core::{Agent, Config, Context, Problem, Role, nearest, text};
use serde_json::Value;

use crate::{Event, Hook, Invocation};

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Pass,
    /// The tool's new input, which all the rules then judge.
    Modify(Value),
    /// The first line of a reason goes to the journal, so file contents belong on later ones.
    Ask(String),
    /// Refuses a call, holds back a prompt, or holds a turn open.
    Deny(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    pub rule: String,
    pub reason: String,
    /// The user may still approve it.
    pub asks: bool,
    /// For `maestro allow`. A turn that is held open has none.
    pub(crate) id: Option<String>,
}

impl Refusal {
    pub(crate) fn message(&self) -> String {
        let way_out = self.id.as_ref().map(|id| {
            format!("\nIf it is meant, the user can let exactly this through once: maestro allow {id}")
        });
        format!("Maestro: {}{}", text::cut(&self.reason, 6000), way_out.unwrap_or_default())
    }
}

/// How the chain ended.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    pub refusal: Option<Refusal>,
    pub(crate) modified: bool,
}

impl Outcome {
    pub fn is_denied(&self) -> bool {
        self.refusal.as_ref().is_some_and(|refusal| !refusal.asks)
    }
}

pub struct Rule<H> {
    name: &'static str,
    priority: i64,
    standard: bool,
    role: Option<Role>,
    when: fn(&Invocation) -> bool,
    run: fn(&mut H, &mut Invocation) -> Result<Verdict>,
}

impl<H> Rule<H> {
    /// One of the rules that `enabled` picks among.
    pub const fn standard(
        name: &'static str,
        priority: i64,
        when: fn(&Invocation) -> bool,
        run: fn(&mut H, &mut Invocation) -> Result<Verdict>,
    ) -> Self {
        Self { name, priority, standard: true, role: None, when, run }
    }

    /// Only `disabled` switches it off, so that a list written before it existed does not.
    pub const fn always(self) -> Self {
        Self { standard: false, ..self }
    }

    pub const fn only_for(self, role: Role) -> Self {
        Self { role: Some(role), ..self }
    }

    fn is_on(&self, config: &Config, section: &str) -> bool {
        let is_disabled = || {
            config.rules.get(section).is_some_and(|rules| rules.disabled.iter().any(|name| name == self.name))
        };
        if self.standard { config.runs_rule(section, self.name) } else { !is_disabled() }
    }
}

/// One hook: its rules, and the state that they share during one event.
pub trait Handler: Sized + 'static {
    const HOOK: Hook;
    const RULES: &[Rule<Self>];

    fn begin(invocation: &mut Invocation) -> Result<Self>;

    /// Acts on the outcome. `false` means that what the rules saw has changed, and runs them again.
    fn conclude(self, _: &mut Invocation, _: &mut Outcome) -> Result<bool> {
        Ok(true)
    }
}

/// The rules that are on, in running order, each with its priority.
fn ordered<H: Handler>(config: &Config) -> Vec<(i64, &'static Rule<H>)> {
    let section = H::HOOK.section();
    let priority = |rule: &Rule<H>| {
        config.rules.get(&section).and_then(|rules| rules.priority_override.get(rule.name).copied())
    };
    let on = H::RULES.iter().filter(|rule| rule.is_on(config, &section));
    let mut rules: Vec<_> = on.map(|rule| (priority(rule).unwrap_or(rule.priority), rule)).collect();
    rules.sort_by_key(|(priority, _)| std::cmp::Reverse(*priority));
    rules
}

/// Names in the configuration that are no rule of this hook.
pub(crate) fn unknown_rules<H: Handler>(config: &Config) -> Vec<Problem> {
    let Some(rules) = config.rules.get(&H::HOOK.section()) else { return Vec::new() };
    let known = || H::RULES.iter().map(|rule| rule.name);
    let named = rules.enabled.iter().flatten().chain(&rules.disabled).chain(rules.priority_override.keys());
    let problem = |name: &String| Problem {
        source: format!("hooks.{}", H::HOOK.section()),
        cause: format!(
            "unknown rule `{name}`; did you mean `{}`?",
            nearest(name, known()).unwrap_or_default()
        ),
    };
    named.filter(|name| !known().any(|rule| rule == *name)).map(problem).collect()
}

/// What the rules would say of an event. In a dry context this changes nothing.
pub fn rehearse<H: Handler>(cx: &'static Context, agent: Agent, event: Event) -> Result<Outcome> {
    run::<H>(&mut Invocation::new(cx, H::HOOK, event, agent))
}

/// Runs the chain and concludes it.
pub(crate) fn run<H: Handler>(invocation: &mut Invocation) -> Result<Outcome> {
    let rules = ordered::<H>(&invocation.cx.config);
    // A rule modifies once; then the chain starts over without it, so that no guard misses the new input.
    let mut spent: Vec<&str> = Vec::new();
    let mut allowed = false;
    'chain: for _ in 0..100 {
        invocation.start_over();
        let mut handler = H::begin(invocation)?;
        let mut outcome = Outcome { refusal: None, modified: !spent.is_empty() };
        for (_, rule) in &rules {
            if spent.contains(&rule.name) || !invocation.runs_rules_of(rule.role) || !(rule.when)(invocation)
            {
                continue;
            }
            let start = Instant::now();
            let verdict = (rule.run)(&mut handler, invocation).unwrap_or_else(|error| {
                invocation.fault(rule.name, &error);
                Verdict::Pass
            });
            invocation.trace(rule.name, &verdict, start.elapsed());
            if matches!(verdict, Verdict::Ask(_) | Verdict::Deny(_)) {
                allowed = allowed || invocation.take_allowance()?;
                if allowed {
                    continue;
                }
            }
            let refusal = |reason: String, asks: bool| Refusal {
                rule: rule.name.to_owned(),
                reason,
                asks,
                id: invocation.refusal_id(),
            };
            match verdict {
                Verdict::Pass => {}
                Verdict::Modify(input) => {
                    invocation.replace_input(input)?;
                    spent.push(rule.name);
                    continue 'chain;
                }
                Verdict::Ask(reason) => match &mut outcome.refusal {
                    Some(earlier) => earlier.reason.extend(["\n", &reason]),
                    None => outcome.refusal = Some(refusal(reason, true)),
                },
                Verdict::Deny(reason) => {
                    outcome.refusal = Some(refusal(reason, false));
                    break;
                }
            }
        }
        match handler.conclude(invocation, &mut outcome) {
            Ok(false) => continue,
            Ok(true) => {}
            // What the rules decided holds, even if it could not be recorded.
            Err(error) => invocation.fault("conclude", &error),
        }
        return Ok(outcome);
    }
    bail!("the state kept changing while the rules ran")
}
