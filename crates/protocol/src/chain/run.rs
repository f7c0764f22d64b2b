//! Runs a hook's rules and the user's commands, in order of priority.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::time::Instant;

use anyhow::{Result, bail};
use maestro_core::{Agent, Context};
use maestro_hosts::{Adapter, Decision, Event, EventKind, Hook};
use serde_json::Value;

use super::allowance::{TakenAllowance, refusal_id};
use super::host_limits::{fit_to_host, is_corrected_call};
use super::outcome::Followup;
use super::trace::Trace;
use super::user_commands::{AwaitedCommand, LaterCommands, UserCommands};
use super::{ChainResult, Conclusion, Handler, Outcome, Refusal, Request, Rule, active_rules};

/// How often the chain may start again for one event.
const MAX_PASSES: usize = 100;

enum Link<H> {
    Rule(Rule<H>),
    Command(Box<AwaitedCommand>),
}

impl<H> Link<H> {
    fn name(&self) -> String {
        match self {
            Self::Rule(rule) => rule.name.to_owned(),
            Self::Command(awaited) => awaited.command.label(),
        }
    }

    fn priority(&self) -> i64 {
        match self {
            Self::Rule(rule) => rule.priority,
            Self::Command(awaited) => awaited.command.priority,
        }
    }
}

/// Returns what the rules would decide for an event. On a dry context this changes nothing.
pub fn dry_run<H: Handler>(
    cx: &'static Context,
    agent: Agent,
    event: Event,
) -> Result<ChainResult> {
    let mut request = Request::new(cx, event, agent);
    let (result, _) = run::<H>(&mut request, &mut Trace::new(H::HOOK))?;
    Ok(result)
}

/// Runs the chain and concludes it. Returns its result, and the rules' outcomes merged.
///
/// `request` is left with the tool's final input and the agent as it was last saved.
pub(crate) fn run<H: Handler>(
    request: &mut Request,
    trace: &mut Trace,
) -> Result<(ChainResult, Outcome)> {
    let mut commands = UserCommands::for_event::<H>(request);
    let mut links: Vec<Link<H>> = active_rules(&request.cx.config)
        .into_iter()
        .map(Link::Rule)
        .collect();
    for awaited in commands.take_awaited(request) {
        links.push(Link::Command(Box::new(awaited)));
    }
    links.sort_by_cached_key(|link| Reverse(link.priority()));

    let mut chain = Chain {
        request,
        trace,
        links,
        result: ChainResult::default(),
        outcome: Outcome::pass(),
        followups_of_removed_links: Vec::new(),
        allowance: TakenAllowance::default(),
    };
    chain.run_until_concluded()?;
    if chain.result.is_denied() {
        chain.allowance.give_back(chain.request)?;
    }
    chain.run_followups();

    // A call that has run cannot be refused, so its commands start all the same.
    let goes_ahead = !chain.result.is_denied() || H::HOOK == Hook::PostTool;
    let mut last_outcome = commands.report_problems();
    if goes_ahead {
        match commands.start_detached(chain.request) {
            Ok(outcome) => last_outcome.merge(outcome),
            Err(error) => last_outcome.add_fault("commands", error),
        }
    }
    chain.absorb(last_outcome);
    Ok((chain.result, chain.outcome))
}

struct Chain<'a, H> {
    request: &'a mut Request,
    trace: &'a mut Trace,
    links: Vec<Link<H>>,
    result: ChainResult,
    /// The outcomes of the current pass, merged.
    outcome: Outcome,
    /// The followups of links that rewrote the input, and so are left out of later passes.
    followups_of_removed_links: Vec<Followup>,
    allowance: TakenAllowance,
}

impl<H: Handler> Chain<'_, H> {
    fn run_until_concluded(&mut self) -> Result<()> {
        for _ in 0..MAX_PASSES {
            if let Conclusion::Done = self.run_pass()? {
                return Ok(());
            }
        }
        bail!("the state kept changing while the rules ran")
    }

    fn run_followups(&mut self) {
        let mut followups = std::mem::take(&mut self.followups_of_removed_links);
        followups.append(&mut self.outcome.followups);

        for followup in followups {
            if let Err(error) = followup(self.request, &self.result) {
                self.trace.record_fault(self.request, "conclude", &error);
            }
        }
    }

    fn run_pass(&mut self) -> Result<Conclusion> {
        self.outcome = Outcome::pass();
        self.result.refusal = None;
        let (mut state, first_outcome) = H::begin(self.request)?;
        self.absorb(first_outcome);

        let mut later_commands = LaterCommands::Run;
        for index in 0..self.links.len() {
            let start = Instant::now();
            let Some(outcome) = self.run_link(index, &mut state, &mut later_commands) else {
                continue;
            };
            let name = self.links[index].name();
            let earlier_followups = self.outcome.followups.len();
            let decision = self.absorb(outcome);
            self.trace
                .add_timing(self.request, &name, &decision, start.elapsed());

            match decision {
                Decision::Pass => {}
                // The chain starts again without this link, so that no guard misses the new input.
                Decision::Modify(input) => {
                    if self.is_new_input(&input) {
                        self.replace_input(input)?;
                        self.links.remove(index);
                        let followups = self.outcome.followups.drain(earlier_followups..);
                        self.followups_of_removed_links.extend(followups);
                        return Ok(Conclusion::RunAgain);
                    }
                }
                Decision::Ask(reason) => self.refuse(Refusal {
                    asks: true,
                    ..self.denial(name, reason)
                })?,
                Decision::Deny(reason) => self.refuse(self.denial(name, reason))?,
            }

            // After a call has run, what it wrote must still be saved.
            if self.result.is_denied() && H::HOOK != Hook::PostTool {
                break;
            }
        }

        fit_to_host(self.request, &mut self.result);
        Ok(self.conclude(state))
    }

    /// Returns `None` if the link does not apply to this event.
    fn run_link(
        &mut self,
        index: usize,
        state: &mut H,
        later_commands: &mut LaterCommands,
    ) -> Option<Outcome> {
        match &mut self.links[index] {
            Link::Command(awaited) => awaited.run(self.request, later_commands),
            Link::Rule(rule) if !rule.applies_to(self.request) => None,
            Link::Rule(rule) => Some(rule.run(state, self.request).unwrap_or_else(|error| {
                let mut outcome = Outcome::pass();
                outcome.add_fault(rule.name, error);
                outcome
            })),
        }
    }

    fn conclude(&mut self, state: H) -> Conclusion {
        let conclusion = state.conclude(self.request, &mut self.result, &mut self.outcome);

        // What the rules decided holds, even if it could not be recorded.
        let mut last_outcome = Outcome::pass();
        let conclusion = conclusion.unwrap_or_else(|error| {
            last_outcome.add_fault("conclude", error);
            Conclusion::Done
        });
        self.absorb(last_outcome);
        conclusion
    }

    /// Merges an outcome into the pass, acts on what cannot wait, and returns its decision.
    fn absorb(&mut self, outcome: Outcome) -> Decision {
        self.outcome.merge(outcome);
        if let Some(agent) = self.outcome.saved_agent.take() {
            self.request.agent = agent;
        }
        for (place, error) in self.outcome.faults.drain(..) {
            self.trace.record_fault(self.request, &place, &error);
        }
        std::mem::take(&mut self.outcome.decision)
    }

    /// Describes the refusal of the link that has just run.
    fn denial(&self, rule: String, reason: String) -> Refusal {
        let objections = self.outcome.objections.clone();
        Refusal {
            objections: objections.unwrap_or_else(|| BTreeSet::from([rule.clone()])),
            rule,
            reason,
            instead: self.outcome.instead.clone(),
            asks: false,
            id: None,
        }
    }

    /// Makes this the chain's refusal, unless the user has allowed the call.
    fn refuse(&mut self, mut refusal: Refusal) -> Result<()> {
        if self.allowance.covers(self.request, &refusal.objections)? {
            self.result.is_overruled = true;
            return Ok(());
        }

        // Several questions become one.
        if refusal.asks
            && let Some(earlier) = &mut self.result.refusal
        {
            earlier.instead = None;
            earlier.reason.push('\n');
            earlier.reason.push_str(&refusal.reason);
            earlier.objections.append(&mut refusal.objections);
            earlier.id = refusal_id(self.request, &earlier.objections);
            return Ok(());
        }

        refusal.id = refusal_id(self.request, &refusal.objections);
        self.result.refusal = Some(refusal);
        Ok(())
    }

    fn is_new_input(&self, input: &Value) -> bool {
        if self
            .request
            .event
            .call()
            .is_some_and(|call| call.input == *input)
        {
            return false;
        }
        // A call that the agent was told to make is not rewritten a second time.
        self.result.is_modified || !is_corrected_call(self.request)
    }

    fn replace_input(&mut self, input: Value) -> Result<()> {
        let host = self.request.host();
        let event = &mut self.request.event;
        if let EventKind::PreTool(call) = &mut event.kind {
            call.action = host.parse_action(&call.name, &input, &event.cwd)?;
            call.input = input;
            // The event after the call will have the new input.
            if !host.abilities().gives_call_ids {
                call.derive_id();
            }
        }
        self.result.is_modified = true;
        Ok(())
    }
}
