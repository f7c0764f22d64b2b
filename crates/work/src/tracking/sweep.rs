//! Sweeps: looks at a checkout for changes that no tool call announced. They run in a process of
//! their own, so that no call waits for one.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use anyhow::Result;
use maestro_core::{
    Agent, Author, Call, CallKind, Checkout, Context, Entry, FileRecord, Logged, Mark, ProcessId,
    Sweeps, Timestamp, Window, process, text,
};

use crate::protection::holdings::records;
use crate::tracking::settle::head;
use crate::tracking::survey::{is_up_to_date, survey};
use crate::tracking::tracked::Tracked;

/// File times come from a coarser clock than ours.
const SLACK: Duration = Duration::from_millis(10);
const WINDOWS_KEPT: usize = 16;
/// The least pause between two sweeps, in which requests pile up and become one.
const PAUSE: Duration = Duration::from_millis(400);

/// Whose commands were running at `time`. One in the foreground is likelier than one that goes on behind.
fn running_at(time: Timestamp, foreground: &[Window], background: &[Window]) -> Author {
    let within = |windows: &[Window], slack: Duration| {
        let open = windows
            .iter()
            .filter(|window| window.start <= time.plus(slack) && time <= window.end);
        open.map(|window| window.agent.clone()).collect::<Vec<_>>()
    };
    let guesses = [
        within(foreground, Duration::ZERO),
        within(foreground, SLACK),
        within(background, SLACK),
    ];
    let Some(mut agents) = guesses.into_iter().find(|agents| !agents.is_empty()) else {
        return Author::Outside;
    };
    agents.sort();
    agents.dedup();
    Author::Inferred(agents)
}

/// Who may have changed a file of the checkout at `time`.
pub(crate) fn suspects(cx: &Context, checkout: &Checkout, time: Timestamp) -> Result<Author> {
    // The agents first: a call that ends meanwhile has left its window by then.
    let mut agents = cx.store.present()?;
    agents.retain(|agent| {
        checkout.root.starts_with(&agent.checkout) && !agent.calls.is_empty() && agent.is_alive()
    });
    let mut foreground = cx
        .store
        .load::<Sweeps>(checkout.id())?
        .unwrap_or_default()
        .windows;
    let mut background = Vec::new();
    for agent in &agents {
        for call in agent
            .calls
            .iter()
            .filter(|call| call.marks.contains(&Mark::Opaque))
        {
            let window = Window {
                agent: agent.id.clone(),
                start: call.started,
                end: Timestamp::now(),
            };
            if call.kind == CallKind::Background {
                background.push(window)
            } else {
                foreground.push(window)
            }
        }
    }
    Ok(running_at(time, &foreground, &background))
}

/// Notes when these calls ran, and asks for a sweep.
pub(crate) fn after(cx: &Context, agent: &Agent, calls: &[&Call]) -> Result<()> {
    let window = |call: &&Call| Window {
        agent: agent.id.clone(),
        start: call.started,
        end: Timestamp::now(),
    };
    let windows: Vec<Window> = calls.iter().map(window).collect();
    // A command may have left the agent's own checkout, or started outside it.
    if agent.checkout != cx.checkout.root {
        ask(cx, &Checkout::discover(&agent.checkout), &windows)?;
    }
    ask(cx, &cx.checkout, &windows)
}

/// Asks for a sweep of this checkout, and does not wait for it.
pub fn request_sweep(cx: &Context) -> Result<()> {
    ask(cx, &cx.checkout, &[])
}

/// Like [`request_sweep`], but gives the sweep a moment's start, in which a small checkout is done.
pub fn sweep_soon(cx: &Context) -> Result<()> {
    let sweeps = || {
        cx.store
            .load::<Sweeps>(cx.checkout.id())
            .ok()
            .flatten()
            .unwrap_or_default()
    };
    let (asked, is_busy) = (
        Timestamp::now(),
        sweeps().sweeper.is_some_and(ProcessId::is_seen_running),
    );
    request_sweep(cx)?;
    if !is_busy {
        process::poll_until(Duration::from_millis(200), Duration::from_millis(5), || {
            (sweeps().swept >= asked).then_some(())
        });
    }
    Ok(())
}

fn ask(cx: &Context, checkout: &Checkout, windows: &[Window]) -> Result<()> {
    if cx.store.is_dry() || !checkout.shares_store_with(&cx.checkout) {
        return Ok(());
    }
    let sweeper = cx.store.update(checkout.id(), |sweeps: &mut Sweeps| {
        sweeps.windows.extend_from_slice(windows);
        sweeps
            .windows
            .drain(..sweeps.windows.len().saturating_sub(WINDOWS_KEPT));
        sweeps.due = true;
        sweeps.sweeper
    })?;
    if !sweeper.is_some_and(ProcessId::is_seen_running) && checkout.root.exists() {
        process::detach(&checkout.root, &["sweep"], &[])?;
    }
    Ok(())
}

/// Sweeps for as long as sweeps are due, unless another process is doing that.
pub fn serve_sweeps(cx: &Context) -> Result<()> {
    let (me, mut has_pruned) = (ProcessId::current(), false);
    let take_turn = |sweeps: &mut Sweeps| {
        if sweeps
            .sweeper
            .is_some_and(|other| other != me && other.is_seen_running())
        {
            return false;
        }
        sweeps.sweeper = sweeps.due.then_some(me);
        std::mem::take(&mut sweeps.due)
    };
    while cx.store.dir().exists() && cx.store.update(cx.checkout.id(), take_turn)? {
        let start = Instant::now();
        let dirty = sweep(cx)?;
        let detail = format!(
            "{} in {} ms",
            text::count(dirty, "uncommitted file"),
            start.elapsed().as_millis()
        );
        cx.store
            .record(&Entry::new(Logged::Sweep, None).detail(&detail))?;
        if !std::mem::replace(&mut has_pruned, true) {
            crate::prune_if_due(cx)?;
        }
        // In a large repository, sweeping takes a quarter of one core at most.
        std::thread::sleep(PAUSE.max(3 * start.elapsed()));
    }
    Ok(())
}

/// Brings the whole checkout up to date, and counts its uncommitted files.
pub fn sweep(cx: &Context) -> Result<usize> {
    let (checkout, start) = (&cx.checkout, Timestamp::now());
    let dirty = survey(cx, &checkout.root, &[])?;
    let seen: HashSet<&str> = dirty.iter().map(|dirty| dirty.file.path.as_str()).collect();
    let commit = checkout
        .is_repository()
        .then(|| head(checkout))
        .transpose()?;
    // Git no longer lists a file whose work has vanished.
    let has_work = |record: &FileRecord| {
        !record.work.claims.is_empty() || record.lost.iter().any(|lost| !lost.confirmed)
    };
    for (file, record) in records(cx, |record| {
        record.checkout == checkout.id() && !seen.contains(record.path.as_str()) && has_work(record)
    })? {
        if !is_up_to_date(&record, &file, commit.as_deref()) {
            Tracked::update(cx, &file, Tracked::refresh)?;
        }
    }
    cx.store.update(checkout.id(), |sweeps: &mut Sweeps| {
        sweeps.swept = start;
        // Ignored files are not swept, so their authors may be wanted a little later.
        sweeps
            .windows
            .retain(|window| window.end.is_within(Duration::from_secs(60), start));
    })?;
    Ok(dirty.len())
}

impl Tracked<'_> {
    /// Whether the call that holds the lock is a line such as `sed -i ... && maestro commit`.
    pub(crate) fn runs_our_command(&self, holder: &Agent) -> bool {
        let calls = holder.calls.iter().filter(|call| {
            self.record
                .lock
                .as_ref()
                .is_some_and(|lock| lock.call == call.id)
        });
        calls
            .flat_map(|call| &call.marks)
            .any(|mark| matches!(mark, Mark::Runs(_)))
    }

    /// Brings the record up to date with the file and with HEAD. A call that is writing the file
    /// reports the change itself, unless it goes on to run a command of ours.
    pub(crate) fn refresh(&mut self) -> Result<()> {
        match self.lock_holder(None)? {
            None => self.reconcile()?,
            Some((holder, _)) if self.runs_our_command(&holder) => {
                self.observe(&Author::Agent(holder.id))?
            }
            Some(_) => {}
        }
        self.settle()
    }
}
