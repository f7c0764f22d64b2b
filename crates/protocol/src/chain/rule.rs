//! A rule, and how the configuration picks and orders rules.

use std::cmp::Reverse;

use anyhow::Result;
use maestro_core::{Config, Problem, Role, nearest};

use super::{Handler, Outcome, Request};

type Condition = Box<dyn Fn(&Request) -> bool>;
type Body<H> = Box<dyn Fn(&mut H, &Request) -> Result<Outcome>>;

pub struct Rule<H> {
    /// Its name in the configuration, the journal and the metrics.
    pub name: &'static str,
    /// Higher ones run first.
    pub priority: i64,
    ignores_enabled_list: bool,
    role: Option<Role>,
    condition: Condition,
    body: Body<H>,
}

/// The condition of a rule that applies to every event of its hook.
pub fn always(_: &Request) -> bool {
    true
}

impl<H> Rule<H> {
    /// Makes a rule that runs `body` on the requests for which `condition` holds.
    pub fn new(
        name: &'static str,
        priority: i64,
        condition: impl Fn(&Request) -> bool + 'static,
        body: impl Fn(&Request) -> Result<Outcome> + 'static,
    ) -> Self {
        Self::with_state(name, priority, condition, move |_, request| body(request))
    }

    /// Like [`Self::new`], for a rule that uses what its hook has worked out for this event.
    pub fn with_state(
        name: &'static str,
        priority: i64,
        condition: impl Fn(&Request) -> bool + 'static,
        body: impl Fn(&mut H, &Request) -> Result<Outcome> + 'static,
    ) -> Self {
        Self {
            name,
            priority,
            ignores_enabled_list: false,
            role: None,
            condition: Box::new(condition),
            body: Box::new(body),
        }
    }

    /// Lets only `disabled` switch the rule off. An `enabled` list that was written before the
    /// rule existed then does not.
    pub fn on_unless_disabled(self) -> Self {
        Self {
            ignores_enabled_list: true,
            ..self
        }
    }

    pub fn only_for(self, role: Role) -> Self {
        Self {
            role: Some(role),
            ..self
        }
    }

    pub(crate) fn applies_to(&self, request: &Request) -> bool {
        let is_for_this_hook = match self.role {
            Some(role) => role == request.agent.role,
            None => !request.is_repeat,
        };
        is_for_this_hook && (self.condition)(request)
    }

    pub(crate) fn run(&self, state: &mut H, request: &Request) -> Result<Outcome> {
        (self.body)(state, request)
    }
}

/// Returns the hook's rules that are on, in running order, with their configured priorities.
pub fn active_rules<H: Handler>(config: &Config) -> Vec<Rule<H>> {
    let section = H::HOOK.section();
    let mut rules = H::rules();

    if let Some(settings) = config.rules.get(&section) {
        rules.retain(|rule| {
            if rule.ignores_enabled_list {
                !settings.disables(rule.name)
            } else {
                config.runs_rule(&section, rule.name)
            }
        });
        for rule in &mut rules {
            if let Some(priority) = settings.priority_override.get(rule.name) {
                rule.priority = *priority;
            }
        }
    }

    rules.sort_by_cached_key(|rule| Reverse(rule.priority));
    rules
}

/// Returns a problem for each name in the configuration that is no rule of this hook.
pub(crate) fn unknown_rules<H: Handler>(config: &Config) -> Vec<Problem> {
    let section = H::HOOK.section();
    let Some(settings) = config.rules.get(&section) else {
        return Vec::new();
    };
    let known: Vec<&str> = H::rules().iter().map(|rule| rule.name).collect();

    let enabled = settings.enabled.iter().flatten();
    let mut problems = Vec::new();
    for name in enabled
        .chain(&settings.disabled)
        .chain(settings.priority_override.keys())
    {
        if !known.contains(&name.as_str()) {
            let suggestion = nearest(name, known.iter().copied()).unwrap_or_default();
            problems.push(Problem {
                source: format!("hooks.{section}"),
                cause: format!("unknown rule `{name}`; did you mean `{suggestion}`?"),
            });
        }
    }
    problems
}
