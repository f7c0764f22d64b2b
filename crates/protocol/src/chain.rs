//! The rule chain. Rules only look and decide; what is to be held or started waits for
//! [`Handler::conclude`], which knows how the whole chain ended.

use std::cmp::Reverse;
use std::time::Instant;

use anyhow::{Result, bail};
use maestro_commands::Reply;
use maestro_core::{Agent, Config, Context, Problem, Role, UserCommand, nearest, text};
use serde_json::Value;

use crate::{Event, Hook, Invocation, user};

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
            format!(
                "\nIf it is meant, the user can let exactly this through once: maestro allow {id}"
            )
        });
        format!(
            "Maestro: {}{}",
            text::cut(&self.reason, 6000),
            way_out.unwrap_or_default()
        )
    }
}

/// How the chain ended.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    pub refusal: Option<Refusal>,
    /// The user has overruled a refusal.
    pub allowed: bool,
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
        Self {
            name,
            priority,
            standard: true,
            role: None,
            when,
            run,
        }
    }

    /// Only `disabled` switches it off, so that a list written before it existed does not.
    pub const fn always(self) -> Self {
        Self {
            standard: false,
            ..self
        }
    }

    pub const fn only_for(self, role: Role) -> Self {
        Self {
            role: Some(role),
            ..self
        }
    }

    fn is_on(&self, config: &Config, section: &str) -> bool {
        let is_disabled = || {
            config
                .rules
                .get(section)
                .is_some_and(|rules| rules.disabled.iter().any(|name| name == self.name))
        };
        if self.standard {
            config.runs_rule(section, self.name)
        } else {
            !is_disabled()
        }
    }
}

/// One hook: its rules, and the state that they share during one event.
pub trait Handler: Sized + 'static {
    const HOOK: Hook;
    const RULES: &[Rule<Self>];

    fn begin(invocation: &mut Invocation) -> Result<Self>;

    /// The user's commands, for any event, and what is wrong with those that the configuration does not hold.
    fn commands(invocation: &Invocation) -> (Vec<UserCommand>, Vec<Problem>) {
        (invocation.cx.config.commands.clone(), Vec::new())
    }

    /// Acts on the outcome. `false` means that what the rules saw has changed, and runs them again.
    fn conclude(self, _: &mut Invocation, _: &mut Outcome) -> Result<bool> {
        Ok(true)
    }
}

/// The rules that are on, in running order, each with its priority.
fn ordered<H: Handler>(config: &Config) -> Vec<(i64, &'static Rule<H>)> {
    let section = H::HOOK.section();
    let priority = |rule: &Rule<H>| {
        config
            .rules
            .get(&section)
            .and_then(|rules| rules.priority_override.get(rule.name).copied())
    };
    let on = H::RULES.iter().filter(|rule| rule.is_on(config, &section));
    let mut rules: Vec<_> = on
        .map(|rule| (priority(rule).unwrap_or(rule.priority), rule))
        .collect();
    rules.sort_by_key(|(priority, _)| Reverse(*priority));
    rules
}

/// The names and priorities of the rules that are on, in running order.
pub fn rules_of<H: Handler>(config: &Config) -> Vec<(&'static str, i64)> {
    ordered::<H>(config)
        .into_iter()
        .map(|(priority, rule)| (rule.name, priority))
        .collect()
}

/// Names in the configuration that are no rule of this hook.
pub(crate) fn unknown_rules<H: Handler>(config: &Config) -> Vec<Problem> {
    let Some(rules) = config.rules.get(&H::HOOK.section()) else {
        return Vec::new();
    };
    let known = || H::RULES.iter().map(|rule| rule.name);
    let named = rules
        .enabled
        .iter()
        .flatten()
        .chain(&rules.disabled)
        .chain(rules.priority_override.keys());
    let problem = |name: &String| Problem {
        source: format!("hooks.{}", H::HOOK.section()),
        cause: format!(
            "unknown rule `{name}`; did you mean `{}`?",
            nearest(name, known()).unwrap_or_default()
        ),
    };
    named
        .filter(|name| !known().any(|rule| rule == *name))
        .map(problem)
        .collect()
}

/// What the rules would say of an event. In a dry context this changes nothing.
pub fn rehearse<H: Handler>(cx: &'static Context, agent: Agent, event: Event) -> Result<Outcome> {
    run::<H>(&mut Invocation::new(cx, H::HOOK, event, agent))
}

enum Link<H: 'static> {
    Rule(&'static Rule<H>),
    /// With its reply: however often the chain starts over, a command runs once.
    Command(Box<UserCommand>, Option<Reply>),
}

impl<H: Handler> Link<H> {
    fn name(&self) -> String {
        match self {
            Self::Rule(rule) => rule.name.to_owned(),
            Self::Command(command, _) => command.label(),
        }
    }

    /// `None` if its condition does not hold. A command may clear `commands_run`, for those after it.
    fn judge(
        &mut self,
        handler: &mut H,
        invocation: &mut Invocation,
        commands_run: &mut bool,
    ) -> Option<Verdict> {
        match self {
            Self::Rule(rule) => (invocation.runs_rules_of(rule.role) && (rule.when)(invocation))
                .then(|| {
                    (rule.run)(handler, invocation).unwrap_or_else(|error| {
                        invocation.fault(rule.name, &error);
                        Verdict::Pass
                    })
                }),
            Self::Command(..) if !*commands_run => None,
            Self::Command(command, reply) => {
                if reply.is_none() {
                    let occasion = Some(invocation.occasion(command.event))
                        .filter(|occasion| occasion.calls_for(command))?;
                    *reply = Some(
                        maestro_commands::execute(invocation.cx, command, &occasion, &|| false).1,
                    );
                }
                let verdict;
                (verdict, *commands_run) = invocation.heed(command.event, reply.clone()?);
                Some(verdict)
            }
        }
    }
}

/// Runs the chain and concludes it.
pub(crate) fn run<H: Handler>(invocation: &mut Invocation) -> Result<Outcome> {
    let config = &invocation.cx.config;
    let takes_commands =
        invocation.is_first() && !invocation.cx.store.is_dry() && H::HOOK != Hook::TrackFile;
    let event = user::event_of(&invocation.event.kind).filter(|_| takes_commands);
    let (mut commands, problems) = event.map(|_| H::commands(invocation)).unwrap_or_default();
    commands.retain(|command| Some(command.event) == event);
    commands.sort_by_key(|command| Reverse(command.priority));
    let (detached, awaited): (Vec<_>, Vec<_>) = commands
        .into_iter()
        .partition(|command| user::is_detached(config, command));
    let rules = ordered::<H>(config)
        .into_iter()
        .map(|(priority, rule)| (priority, Link::Rule(rule)));
    let mut links: Vec<_> = rules
        .chain(
            awaited
                .into_iter()
                .map(|command| (command.priority, Link::Command(command.into(), None))),
        )
        .collect();
    links.sort_by_key(|(priority, _)| Reverse(*priority));
    let outcome = run_links(
        invocation,
        links.into_iter().map(|(_, link)| link).collect(),
    )?;
    problems
        .iter()
        .for_each(|problem| invocation.tell_user(problem.to_string()));
    if let Some(event) = event.filter(|_| !outcome.is_denied() || H::HOOK == Hook::PostTool)
        && let Err(error) = invocation.start_commands(event, detached)
    {
        invocation.fault("commands", &error);
    }
    Ok(outcome)
}

fn run_links<H: Handler>(invocation: &mut Invocation, mut links: Vec<Link<H>>) -> Result<Outcome> {
    let (mut modified, mut allowed) = (false, false);
    'chain: for _ in 0..100 {
        invocation.start_over();
        let mut handler = H::begin(invocation)?;
        let (mut outcome, mut commands_run) = (
            Outcome {
                refusal: None,
                allowed,
                modified,
            },
            true,
        );
        for index in 0..links.len() {
            let start = Instant::now();
            let Some(verdict) = links[index].judge(&mut handler, invocation, &mut commands_run)
            else {
                continue;
            };
            let rule = links[index].name();
            invocation.trace(&rule, &verdict, start.elapsed());
            if matches!(verdict, Verdict::Ask(_) | Verdict::Deny(_)) {
                allowed = allowed || invocation.take_allowance()?;
                if allowed {
                    continue;
                }
            }
            let refusal = |reason: String, asks: bool| {
                Some(Refusal {
                    rule,
                    reason,
                    asks,
                    id: invocation.refusal_id(),
                })
            };
            match (verdict, &mut outcome.refusal) {
                (Verdict::Pass, _) => {}
                (Verdict::Modify(input), _)
                    if invocation
                        .event
                        .call()
                        .is_some_and(|call| call.input == input)
                        || !modified && invocation.is_corrected() => {}
                // The chain starts over without this link, so that no guard misses the new input.
                (Verdict::Modify(input), _) => {
                    invocation.replace_input(input)?;
                    links.remove(index);
                    modified = true;
                    continue 'chain;
                }
                (Verdict::Ask(reason), Some(earlier)) => earlier.reason.extend(["\n", &reason]),
                (Verdict::Ask(reason), slot) => *slot = refusal(reason, true),
                (Verdict::Deny(reason), slot) => *slot = refusal(reason, false),
            }
            // A call that has run cannot be refused, and what it wrote must still be saved.
            if outcome.is_denied() && H::HOOK != Hook::PostTool {
                break;
            }
        }
        outcome.allowed = allowed;
        invocation.fit_to_host(&mut outcome);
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
