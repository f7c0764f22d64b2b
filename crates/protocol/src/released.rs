//! Names that only programs written against an earlier release use.
//!
//! Their hooks implement [`Handler`], whose rules change an [`Invocation`]. `Adapted` runs such a
//! hook on today's chain, and today's hooks pass for a [`Handler`] too.
#![expect(deprecated, reason = "the old names stand on each other")]

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use maestro_commands::CommandList;
use maestro_core::{
    Agent, AgentId, Call, CallId, Config, Context, Entry, EntryKind, Locked, Problem, RepoFile,
    ReportKind, Reporter, Role, UserCommand,
};
pub use maestro_hosts::{
    Action, Decision as Verdict, Field, FileEdit, Hook, MARKETPLACE, MARKETPLACE_FILE, Pause,
    Source, marketplace, plugin_name,
};
use maestro_hosts::{Adapter, EventKind, adapter};
use maestro_work::CallEnd;
use serde_json::Value;

use crate::chain::{self, ChainResult, Conclusion, Request};
pub use crate::chain::{Refusal, is_detached};
use crate::{calls, context_use, reports, runner};

#[deprecated = "use `hook_binary!`"]
#[macro_export]
macro_rules! hook_main {
    ($handler:ty) => {
        $crate::hook_binary!($crate::main::<$handler>);
    };
}

#[deprecated = "use `runner::main`"]
pub fn main<H: Handler>() -> u8 {
    H::run_main()
}

#[deprecated = "use `chain::dry_run`"]
pub fn rehearse<H: Handler>(cx: &'static Context, agent: Agent, event: Event) -> Result<Outcome> {
    Ok(Outcome::of(&H::run_dry(cx, agent, event.into_current())?))
}

#[deprecated = "use `chain::active_rules`"]
pub fn rules_of<H: Handler>(config: &Config) -> Vec<(&'static str, i64)> {
    H::list_rules(config)
}

#[deprecated = "use `maestro_hosts::plugin_files`"]
pub fn generated_files(role: Role) -> Vec<(&'static str, String)> {
    maestro_hosts::plugin_files(role)
        .into_iter()
        .map(|file| (file.path, file.content))
        .collect()
}

#[deprecated = "use `context_use::rule`"]
pub const fn context_warning<H: Handler>() -> Rule<H> {
    let applies = |invocation: &Invocation| context_use::applies(&invocation.request());
    let warn = |_: &mut H, invocation: &mut Invocation| {
        invocation
            .outcome
            .merge(context_use::warn(&invocation.request())?);
        Ok(Verdict::Pass)
    };
    Rule::standard("context_warning", 40, applies, warn).always()
}

#[deprecated = "use `chain::Handler`"]
pub trait Handler: Sized + 'static {
    const HOOK: Hook;
    const RULES: &[Rule<Self>];

    fn begin(invocation: &mut Invocation) -> Result<Self>;

    fn commands(invocation: &Invocation) -> (Vec<UserCommand>, Vec<Problem>) {
        (invocation.cx.config.commands.clone(), Vec::new())
    }

    fn conclude(self, _: &mut Invocation, _: &mut Outcome) -> Result<bool> {
        Ok(true)
    }

    #[doc(hidden)]
    fn run_main() -> u8 {
        runner::main::<Adapted<Self>>()
    }

    #[doc(hidden)]
    fn run_dry(
        cx: &'static Context,
        agent: Agent,
        event: maestro_hosts::Event,
    ) -> Result<ChainResult> {
        chain::dry_run::<Adapted<Self>>(cx, agent, event)
    }

    #[doc(hidden)]
    fn list_rules(config: &Config) -> Vec<(&'static str, i64)> {
        names_and_priorities::<Adapted<Self>>(config)
    }
}

fn names_and_priorities<H: chain::Handler>(config: &Config) -> Vec<(&'static str, i64)> {
    chain::active_rules::<H>(config)
        .iter()
        .map(|rule| (rule.name, rule.priority))
        .collect()
}

impl<H: chain::Handler> Handler for H {
    const HOOK: Hook = <H as chain::Handler>::HOOK;
    const RULES: &[Rule<Self>] = &[];

    fn begin(invocation: &mut Invocation) -> Result<Self> {
        let (state, outcome) = <H as chain::Handler>::begin(&invocation.request())?;
        invocation.outcome.merge(outcome);
        Ok(state)
    }

    fn run_main() -> u8 {
        runner::main::<H>()
    }

    fn run_dry(
        cx: &'static Context,
        agent: Agent,
        event: maestro_hosts::Event,
    ) -> Result<ChainResult> {
        chain::dry_run::<H>(cx, agent, event)
    }

    fn list_rules(config: &Config) -> Vec<(&'static str, i64)> {
        names_and_priorities::<H>(config)
    }
}

struct Adapted<H>(H);

impl<H: Handler> chain::Handler for Adapted<H> {
    const HOOK: Hook = H::HOOK;

    fn rules() -> Vec<chain::Rule<Self>> {
        H::RULES.iter().map(Rule::to_current).collect()
    }

    fn begin(request: &Request) -> Result<(Self, chain::Outcome)> {
        let mut invocation = Invocation::of(request);
        Ok((Self(H::begin(&mut invocation)?), invocation.outcome))
    }

    fn commands(request: &Request) -> CommandList {
        let (commands, problems) = H::commands(&Invocation::of(request));
        CommandList { commands, problems }
    }

    fn conclude(
        self,
        request: &Request,
        result: &mut ChainResult,
        outcome: &mut chain::Outcome,
    ) -> Result<Conclusion> {
        let mut invocation = Invocation {
            outcome: std::mem::take(outcome),
            ..Invocation::of(request)
        };
        let mut old_result = Outcome::of(result);
        let is_done = self.0.conclude(&mut invocation, &mut old_result);

        *outcome = invocation.outcome;
        result.refusal = old_result.refusal;
        result.is_overruled = old_result.allowed;
        Ok(if is_done? {
            Conclusion::Done
        } else {
            Conclusion::RunAgain
        })
    }
}

pub struct Rule<H> {
    name: &'static str,
    priority: i64,
    is_always_on: bool,
    role: Option<Role>,
    when: fn(&Invocation) -> bool,
    run: fn(&mut H, &mut Invocation) -> Result<Verdict>,
}

impl<H> Rule<H> {
    pub const fn standard(
        name: &'static str,
        priority: i64,
        when: fn(&Invocation) -> bool,
        run: fn(&mut H, &mut Invocation) -> Result<Verdict>,
    ) -> Self {
        Self {
            name,
            priority,
            is_always_on: false,
            role: None,
            when,
            run,
        }
    }

    pub const fn always(self) -> Self {
        Self {
            is_always_on: true,
            ..self
        }
    }

    pub const fn only_for(self, role: Role) -> Self {
        Self {
            role: Some(role),
            ..self
        }
    }

    fn to_current(&'static self) -> chain::Rule<Adapted<H>> {
        let condition = |request: &Request| (self.when)(&Invocation::of(request));
        let body = |state: &mut Adapted<H>, request: &Request| {
            let mut invocation = Invocation::of(request);
            match (self.run)(&mut state.0, &mut invocation) {
                Ok(decision) => invocation.outcome.decision = decision,
                Err(error) => invocation.outcome.add_fault(self.name, error),
            }
            Ok(invocation.outcome)
        };

        let mut rule = chain::Rule::with_state(self.name, self.priority, condition, body);
        if self.is_always_on {
            rule = rule.on_unless_disabled();
        }
        if let Some(role) = self.role {
            rule = rule.only_for(role);
        }
        rule
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    pub refusal: Option<Refusal>,
    pub allowed: bool,
}

impl Outcome {
    fn of(result: &ChainResult) -> Self {
        Self {
            refusal: result.refusal.clone(),
            allowed: result.is_overruled,
        }
    }

    pub fn is_denied(&self) -> bool {
        self.refusal.as_ref().is_some_and(|refusal| !refusal.asks)
    }
}

pub struct Invocation {
    pub cx: &'static Context,
    pub event: Event,
    pub agent: Agent,
    is_repeat: bool,
    outcome: chain::Outcome,
}

impl Invocation {
    fn of(request: &Request) -> Self {
        Self {
            cx: request.cx,
            event: Event::of(&request.event),
            agent: request.agent.clone(),
            is_repeat: request.is_repeat,
            outcome: chain::Outcome::pass(),
        }
    }

    fn request(&self) -> Request {
        let request = Request::new(
            self.cx,
            self.event.clone().into_current(),
            self.agent.clone(),
        );
        Request {
            is_repeat: self.is_repeat,
            ..request
        }
    }

    pub fn tell(&mut self, text: String) {
        self.outcome.tell(text);
    }

    pub fn tell_once(&mut self, topic: String, text: String) {
        self.outcome.tell_once(topic, text);
    }

    pub fn tell_user(&mut self, text: String) {
        self.outcome.tell_user(text);
    }

    pub fn update(&mut self, change: impl FnOnce(&mut Agent) + 'static) {
        self.outcome.update_agent(change);
    }

    pub fn take_back_notices(&mut self) {
        self.outcome.withdraw_notices();
    }

    pub fn forget_wait(&mut self, file: PathBuf) {
        self.outcome.stop_waiting_for(&self.agent, &file);
    }

    pub fn end_calls(&mut self, is_over: impl Fn(&Call) -> bool, ending: CallEnd) -> Result<()> {
        self.outcome
            .merge(calls::end_calls_where(&self.request(), is_over, ending));
        Ok(())
    }

    pub fn sweep_behind(&self) -> Result<()> {
        calls::sweep_after_background_calls(&self.request())
    }

    pub fn may_hold_turn(&self) -> bool {
        self.request().may_hold_turn()
    }

    pub fn say_where_maestro_is(&mut self) {
        self.outcome.tell_maestro_path(&self.request());
    }

    pub fn resume(&mut self) {
        self.outcome.mark_working(&self.agent);
    }

    pub fn save(&mut self, locked: &Locked) -> Result<()> {
        self.outcome.save_agent(&self.request(), locked)?;
        if let Some(agent) = &self.outcome.saved_agent {
            self.agent = agent.clone();
        }
        Ok(())
    }

    pub fn entry(&self, event: EntryKind) -> Entry {
        Entry::new(event, self.agent.known_id())
    }

    pub fn is_first(&self) -> bool {
        !self.is_repeat
    }

    pub fn fault(&mut self, place: &str, error: &anyhow::Error) {
        self.outcome.add_fault(place, anyhow::anyhow!("{error:#}"));
    }

    pub fn report(
        &self,
        news: impl FnOnce(&Reporter) -> ReportKind,
        patience: Duration,
    ) -> Result<()> {
        reports::report(&self.request(), news, patience)
    }

    pub fn track(&self, file: &RepoFile) -> Result<()> {
        reports::track_file(&self.request(), file)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub session: AgentId,
    pub subagent: Option<(AgentId, String)>,
    pub cwd: PathBuf,
    pub transcript: Option<PathBuf>,
    pub kind: Kind,
    current: Box<maestro_hosts::Event>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    SessionStart(Source),
    SubagentStart,
    Prompt {
        text: String,
        from_user: bool,
    },
    PreTool(ToolCall),
    PostTool {
        call: ToolCall,
        failed: bool,
        outlives: bool,
    },
    Batch(Vec<String>),
    Stop {
        running: Option<Vec<String>>,
    },
    SubagentStop,
    Pause(Pause),
    PreCompact,
    SessionEnd {
        cleared: bool,
        goes_on: bool,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    pub input: Value,
    pub action: Action,
}

impl Event {
    fn of(event: &maestro_hosts::Event) -> Self {
        let kind = match event.kind.clone() {
            EventKind::SessionStart(source) => Kind::SessionStart(source),
            EventKind::SubagentStart => Kind::SubagentStart,
            EventKind::Prompt { text, from_user } => Kind::Prompt { text, from_user },
            EventKind::PreTool(call) => Kind::PreTool(ToolCall::of(call)),
            EventKind::PostTool {
                call,
                failed,
                outlives,
            } => Kind::PostTool {
                call: ToolCall::of(call),
                failed,
                outlives,
            },
            EventKind::Batch(ids) => Kind::Batch(ids.into_iter().map(String::from).collect()),
            EventKind::Stop { running } => Kind::Stop { running },
            EventKind::SubagentStop => Kind::SubagentStop,
            EventKind::Pause(pause) => Kind::Pause(pause),
            EventKind::PreCompact => Kind::PreCompact,
            EventKind::SessionEnd { cleared, goes_on } => Kind::SessionEnd { cleared, goes_on },
        };
        Self {
            session: event.session.clone().unwrap_or_default(),
            subagent: event
                .subagent
                .clone()
                .map(|subagent| (subagent.id, subagent.kind.unwrap_or_default())),
            cwd: event.cwd.clone(),
            transcript: event.transcript.clone(),
            kind,
            current: Box::new(event.clone()),
        }
    }

    /// Converts it back, with any change that the program has made to its public fields.
    fn into_current(self) -> maestro_hosts::Event {
        let kind = match self.kind {
            Kind::SessionStart(source) => EventKind::SessionStart(source),
            Kind::SubagentStart => EventKind::SubagentStart,
            Kind::Prompt { text, from_user } => EventKind::Prompt { text, from_user },
            Kind::PreTool(call) => EventKind::PreTool(call.to_current()),
            Kind::PostTool {
                call,
                failed,
                outlives,
            } => EventKind::PostTool {
                call: call.to_current(),
                failed,
                outlives,
            },
            Kind::Batch(ids) => EventKind::Batch(ids.into_iter().map(CallId::new).collect()),
            Kind::Stop { running } => EventKind::Stop { running },
            Kind::SubagentStop => EventKind::SubagentStop,
            Kind::Pause(pause) => EventKind::Pause(pause),
            Kind::PreCompact => EventKind::PreCompact,
            Kind::SessionEnd { cleared, goes_on } => EventKind::SessionEnd { cleared, goes_on },
        };
        let subagent = self.subagent.map(|(id, kind)| maestro_hosts::Subagent {
            id,
            kind: Some(kind),
        });
        maestro_hosts::Event {
            session: Some(self.session),
            subagent,
            cwd: self.cwd,
            transcript: self.transcript,
            kind,
            ..*self.current
        }
    }

    pub fn before_command(agent: &AgentId, cwd: PathBuf, command: &str) -> Self {
        Self::of(&maestro_hosts::Event::before_command(
            Some(agent),
            cwd,
            command,
        ))
    }

    pub fn with_time_limit(&self, limit: Duration) -> Option<Value> {
        self.command()?;
        adapter(self.current.host).with_time_limit(self.current.call()?, limit)
    }

    pub fn stop_commands(&self, cx: &Context) -> (Vec<UserCommand>, Vec<Problem>) {
        let list = CommandList::with_host_files(cx, &[self.current.host]);
        (list.commands, list.problems)
    }

    pub fn agent(&self) -> &AgentId {
        self.subagent.as_ref().map_or(&self.session, |(id, _)| id)
    }

    pub fn call(&self) -> Option<&ToolCall> {
        match &self.kind {
            Kind::PreTool(call) | Kind::PostTool { call, .. } => Some(call),
            _ => None,
        }
    }

    pub fn action(&self) -> Option<&Action> {
        Some(&self.call()?.action)
    }

    pub fn edits(&self) -> &[FileEdit] {
        match self.action() {
            Some(Action::Edit(edits)) => edits,
            _ => &[],
        }
    }

    pub fn command(&self) -> Option<&str> {
        match self.action()? {
            Action::Shell(command) => Some(command),
            _ => None,
        }
    }
}

impl ToolCall {
    fn of(call: maestro_hosts::ToolCall) -> Self {
        Self {
            id: call.id.map(String::from).unwrap_or_default(),
            name: call.name,
            input: call.input,
            action: call.action,
        }
    }

    fn to_current(&self) -> maestro_hosts::ToolCall {
        maestro_hosts::ToolCall {
            id: if self.id.is_empty() {
                None
            } else {
                Some(CallId::new(&self.id))
            },
            name: self.name.clone(),
            input: self.input.clone(),
            action: self.action.clone(),
        }
    }

    pub fn is_read_only(&self) -> bool {
        self.to_current().is_read_only()
    }

    pub fn summary(&self, root: &Path) -> String {
        self.to_current().summary(root)
    }

    pub fn map_input(&self, change: impl FnMut(&str, Field) -> String) -> Value {
        let call = self.to_current();
        call.map_texts(
            |name| adapter(maestro_core::Host::default()).classify_field(&call, name),
            change,
        )
    }
}
