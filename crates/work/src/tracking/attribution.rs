//! Works out who made a change that no tool call announced.

use std::time::Duration;

use anyhow::Result;
use maestro_core::{
    Agent, AgentId, Author, Call, Checkout, CommandWindow, Context, Mark, Sweeps, Timestamp,
};

use super::content::changed_at;
use super::file::TrackedFile;

/// File times come from a coarser clock than ours.
const CLOCK_SLACK: Duration = Duration::from_millis(10);

/// Returns the lock's holder, if the file is exactly as that agent's call was going to leave it.
pub(crate) fn proven_author(tracked: &TrackedFile) -> Option<Author> {
    let lock = tracked.record.lock.as_ref()?;
    let content = tracked.content.as_ref()?;
    if lock.expects.as_ref() != Some(&content.blob.object) {
        return None;
    }
    Some(Author::Agent(lock.agent.clone()))
}

pub(super) fn likely_author(tracked: &TrackedFile) -> Result<Author> {
    if let Some(author) = proven_author(tracked) {
        return Ok(author);
    }

    // A call locked the file for a result that we could not foresee, and never reported back.
    let lock_timeout = tracked.cx.config.settings.lock_timeout();
    if let Some(lock) = &tracked.record.lock
        && lock.expects.is_none()
        && tracked
            .changed_at
            .is_none_or(|time| time.is_within(lock_timeout, lock.since))
    {
        return Ok(Author::Inferred(vec![lock.agent.clone()]));
    }

    let time = time_of_change(tracked);
    author_by_time(tracked.cx, &tracked.file.checkout, time.unwrap_or_default())
}

/// Returns when a file last changed. A removal shows on the nearest folder that is left.
pub(super) fn time_of_change(tracked: &TrackedFile) -> Option<Timestamp> {
    if tracked.changed_at.is_some() {
        return tracked.changed_at;
    }
    let path = tracked.file.absolute();
    let metadata = path.ancestors().find_map(|folder| folder.metadata().ok())?;
    Some(changed_at(&metadata))
}

/// Returns the time for which a call has run until now.
pub(super) fn window_of(agent: &Agent, call: &Call) -> CommandWindow {
    CommandWindow {
        agent: agent.id.clone(),
        start: call.started,
        end: Timestamp::now(),
    }
}

/// Returns the agents whose commands may have changed a file of the checkout at `time`.
fn author_by_time(cx: &Context, checkout: &Checkout, time: Timestamp) -> Result<Author> {
    // The agents come first: a call that ends meanwhile has left its window by then.
    let mut agents = cx.store.present()?;
    agents.retain(|agent| {
        checkout.root.starts_with(&agent.checkout) && !agent.calls.is_empty() && agent.is_alive()
    });
    // A command in a project can change its submodules too.
    let mut foreground = Vec::new();
    let mut around = Some(checkout.clone());
    while let Some(checkout) = around {
        let sweeps: Sweeps = cx.store.load(checkout.checkout_id())?.unwrap_or_default();
        foreground.extend(sweeps.windows);
        around = superproject_of(&checkout);
    }
    let mut background = Vec::new();
    for agent in &agents {
        for call in agent
            .calls
            .iter()
            .filter(|call| call.marks.contains(&Mark::Opaque))
        {
            if call.is_background() {
                background.push(window_of(agent, call));
            } else {
                foreground.push(window_of(agent, call));
            }
        }
    }
    Ok(running_at(time, &foreground, &background))
}

/// Finds the checkout that has this one as a submodule.
fn superproject_of(checkout: &Checkout) -> Option<Checkout> {
    let is_submodule = checkout.common_dir()? != checkout.project();
    if !is_submodule {
        return None;
    }

    Checkout::around(checkout.root.parent()?).filter(|outer| {
        outer.shares_store_with(checkout) && outer.common_dir() != checkout.common_dir()
    })
}

/// Returns whose commands were running at `time`. One in the foreground is likelier than one in
/// the background.
fn running_at(
    time: Timestamp,
    foreground: &[CommandWindow],
    background: &[CommandWindow],
) -> Author {
    let likeliest_first = [
        (foreground, Duration::ZERO),
        (foreground, CLOCK_SLACK),
        (background, CLOCK_SLACK),
    ];
    for (windows, slack) in likeliest_first {
        let open = windows
            .iter()
            .filter(|window| window.start <= time.plus(slack) && time <= window.end);
        let mut agents: Vec<AgentId> = open.map(|window| window.agent.clone()).collect();
        if !agents.is_empty() {
            agents.sort_unstable();
            agents.dedup();
            return Author::Inferred(agents);
        }
    }
    Author::Outside
}

#[cfg(test)]
mod tests {
    use super::*;

    fn window(agent: &str, start: u64, end: u64) -> CommandWindow {
        CommandWindow {
            agent: AgentId::new(agent),
            start: Timestamp(start),
            end: Timestamp(end),
        }
    }

    fn inferred(agents: &[&str]) -> Author {
        Author::Inferred(agents.iter().map(|agent| AgentId::new(*agent)).collect())
    }

    #[test]
    fn a_change_goes_to_the_likeliest_commands_that_ran_then() {
        let foreground = [
            window("a", 100, 200),
            window("b", 150, 300),
            window("c", 305, 400),
        ];
        let background = [window("server", 50, 900)];
        let rows = [
            ("one command", 120, inferred(&["a"])),
            ("two at once", 160, inferred(&["a", "b"])),
            (
                "a running command before one about to start",
                299,
                inferred(&["b"]),
            ),
            ("just before a start", 302, inferred(&["c"])),
            ("only the background", 500, inferred(&["server"])),
            ("nothing", 1000, Author::Outside),
        ];
        for (row, time, expected) in rows {
            assert_eq!(
                running_at(Timestamp(time), &foreground, &background),
                expected,
                "{row}"
            );
        }
    }
}
