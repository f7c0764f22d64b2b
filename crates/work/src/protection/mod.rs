//! Whether an agent may change a file, given what others have in it.

pub(crate) mod holdings;

use std::time::Duration;

use anyhow::Result;
use maestro_core::{Agent, Claim, Context, Granularity, Readers, State, Timestamp, Wait, text};

use crate::Change;
use crate::agents::calls::is_running;
use crate::diff::{is_binary, lines};
use crate::tracking::content::bytes;
use crate::tracking::tracked::Tracked;
use crate::weave::{Placed, owner, remover};

/// What another agent's claim means for one change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stance {
    /// The change touches protected lines.
    Protected,
    /// The change would drop a living agent's lines unseen.
    Unread,
    /// The change touches lines whose protection has ended, and their owner is still there.
    HandedOver,
    /// The owner has gone, or has released the file.
    Unprotected,
    /// The change keeps clear of the owner's lines.
    Shared,
}

/// Another agent's claim on the file.
#[derive(Clone, Debug)]
pub struct Obstacle {
    pub holder: Agent,
    pub claim: Claim,
    pub stance: Stance,
    /// The holder's lines that the change touches, ready to show.
    pub lines: Vec<String>,
}

#[derive(Debug)]
pub enum Passage {
    /// Another agent's call is writing the file, since this time.
    Locked(Box<Agent>, Timestamp),
    /// The others' claims, the most restrictive first.
    Claimed(Vec<Obstacle>),
}

/// The facts that a stance follows from.
#[derive(Clone, Copy, Debug)]
struct Encounter {
    state: State,
    released: bool,
    inferred: bool,
    /// Touched within `lock_timeout_seconds`.
    fresh: bool,
    /// The change touches the claim, at the granularity in force.
    touches: bool,
    wholesale: bool,
    /// The change drops lines that its author has not read.
    unread: bool,
}

fn stance(facts: Encounter) -> Stance {
    if facts.released || matches!(facts.state, State::Ended | State::Dead) {
        return Stance::Unprotected;
    }
    if !facts.touches {
        return Stance::Shared;
    }
    // Only an edit takes over from an idle owner: it is deliberate about which lines it changes.
    if facts.fresh && !facts.inferred && (facts.state == State::Working || facts.wholesale) {
        return Stance::Protected;
    }
    if facts.wholesale && facts.unread {
        Stance::Unread
    } else {
        Stance::HandedOver
    }
}

fn presence(holder: &Agent) -> State {
    match holder.true_state() {
        State::Working if holder.needs_user.is_some() => State::Idle,
        state => state,
    }
}

impl Tracked<'_> {
    /// The agent whose call holds the file's lock, and since when.
    pub(crate) fn lock_holder(&self, except: Option<&Agent>) -> Result<Option<(Agent, Timestamp)>> {
        let lock = self
            .record
            .lock
            .as_ref()
            .filter(|lock| except.is_none_or(|me| !lock.asking && lock.agent != me.id));
        let Some(lock) = lock else { return Ok(None) };
        let holds = |holder: &Agent| {
            let running = |call: &maestro_core::Call| {
                call.id == lock.call && is_running(holder, call, &self.cx.config.settings)
            };
            !except.is_some_and(|me| me.is_kin(holder))
                && holder.calls.iter().any(running)
                && holder.is_alive()
        };
        Ok(self
            .cx
            .store
            .load(&lock.agent)?
            .filter(holds)
            .map(|holder| (holder, lock.since)))
    }

    fn foreign_claims(&self, me: &Agent) -> Result<Vec<(usize, Agent)>> {
        Ok(crate::tracking::claims::foreign(
            self.cx,
            &self.record.work.claims,
            me,
        )?)
    }

    /// What stands between `me` and this change, which leaves `result` if that is known.
    /// Git is asked only if somebody else has work here, or work has disappeared.
    pub fn passage(
        &mut self,
        me: &Agent,
        change: &Change,
        result: Option<&[u8]>,
    ) -> Result<Passage> {
        if let Some((holder, since)) = self.lock_holder(Some(me))? {
            return Ok(Passage::Locked(Box::new(holder), since));
        }
        self.reconcile()?;
        if self.foreign_claims(me)?.is_empty() && self.record.lost.iter().all(|lost| lost.confirmed)
        {
            return Ok(Passage::Claimed(Vec::new()));
        }
        self.settle()?;
        let Some(texts) = self.texts()? else {
            return Ok(Passage::Claimed(Vec::new()));
        };
        let (base, now) = (lines(bytes(texts.base.as_ref())), lines(self.bytes()));
        let touched: Vec<Placed> =
            match result {
                _ if *change == Change::Append => Vec::new(),
                Some(result) => {
                    let mine =
                        self.record.work.claims.iter().position(|claim| {
                            claim.author.agents() == std::slice::from_ref(&me.id)
                        });
                    let edited =
                        texts
                            .weave
                            .edit(&base, &now, &lines(result), mine.unwrap_or(usize::MAX));
                    [edited.dropped, edited.reformatted].concat()
                }
                None => texts.weave.placed().collect(),
            };
        let settings = &self.cx.config.settings;
        let whole_file = settings.granularity == Granularity::File
            || is_binary(self.bytes())
            || result.is_none() && *change != Change::Append;
        let readers: Readers = self
            .cx
            .store
            .load(self.file.key().as_str())?
            .unwrap_or_default();
        let reader = readers
            .readers
            .into_iter()
            .find(|reader| reader.agent == me.id);
        let show = |placed: &Placed| {
            let (label, line) = match remover(placed.line) {
                Some(_) => ("removed".to_owned(), base[placed.base]),
                None => ((placed.now + 1).to_string(), now[placed.now]),
            };
            format!(
                "{label}: {}",
                if is_binary(line) {
                    "(binary)".to_owned()
                } else {
                    text::excerpt(&String::from_utf8_lossy(line), 120)
                }
            )
        };
        let mut obstacles = Vec::new();
        for (index, holder) in self.foreign_claims(me)? {
            let claim = self.record.work.claims[index].clone();
            let mut theirs: Vec<&Placed> = touched
                .iter()
                .filter(|placed| owner(placed.line) == Some(index))
                .collect();
            theirs.sort_by_key(|placed| (remover(placed.line).is_some(), placed.now));
            let has_read = |placed: &&Placed| {
                let covers =
                    |(first, last): (usize, usize)| (first..=last).contains(&(placed.now + 1));
                *change != Change::Remove
                    && reader.as_ref().is_some_and(|reader| {
                        reader.time >= claim.touched && reader.lines.is_none_or(covers)
                    })
            };
            let stance = stance(Encounter {
                state: presence(&holder),
                released: claim.released,
                inferred: claim.author.is_inferred(),
                fresh: is_fresh(&claim, settings.lock_timeout()),
                touches: whole_file || !theirs.is_empty(),
                wholesale: change.is_wholesale(),
                unread: !theirs.iter().all(has_read),
            });
            obstacles.push(Obstacle {
                lines: theirs.into_iter().take(200).map(show).collect(),
                holder,
                claim,
                stance,
            });
        }
        obstacles.sort_by_key(|obstacle| obstacle.stance);
        Ok(Passage::Claimed(obstacles))
    }
}

pub(crate) fn is_fresh(claim: &Claim, timeout: Duration) -> bool {
    claim.touched.is_within(timeout, Timestamp::now())
}

/// Whether the holder that `me` was denied by has got out of the way.
pub fn freed(cx: &Context, me: &Agent, wait: &Wait) -> Result<bool> {
    let Some(file) = cx.checkout.locate(&wait.file) else {
        return Ok(true);
    };
    let change = if wait.wholesale {
        Change::Overwrite
    } else {
        Change::InPlace
    };
    Tracked::update(cx, &file, |tracked| {
        Ok(match tracked.passage(me, &change, None)? {
            Passage::Locked(..) => false,
            Passage::Claimed(obstacles) => obstacles
                .iter()
                .all(|obstacle| obstacle.stance != Stance::Protected),
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_fact_moves_the_stance_as_documented() {
        let edit = Encounter {
            state: State::Working,
            released: false,
            inferred: false,
            fresh: true,
            touches: true,
            wholesale: false,
            unread: true,
        };
        let write = Encounter {
            wholesale: true,
            ..edit
        };
        for (facts, expected) in [
            (edit, Stance::Protected),
            (
                Encounter {
                    touches: false,
                    ..write
                },
                Stance::Shared,
            ),
            (
                Encounter {
                    state: State::Idle,
                    ..edit
                },
                Stance::HandedOver,
            ),
            (
                Encounter {
                    state: State::Idle,
                    unread: false,
                    ..write
                },
                Stance::Protected,
            ),
            (
                Encounter {
                    fresh: false,
                    ..edit
                },
                Stance::HandedOver,
            ),
            (
                Encounter {
                    fresh: false,
                    ..write
                },
                Stance::Unread,
            ),
            (
                Encounter {
                    fresh: false,
                    unread: false,
                    ..write
                },
                Stance::HandedOver,
            ),
            (
                Encounter {
                    inferred: true,
                    ..edit
                },
                Stance::HandedOver,
            ),
            (
                Encounter {
                    inferred: true,
                    ..write
                },
                Stance::Unread,
            ),
            (
                Encounter {
                    state: State::Dead,
                    ..write
                },
                Stance::Unprotected,
            ),
            (
                Encounter {
                    released: true,
                    ..write
                },
                Stance::Unprotected,
            ),
        ] {
            assert_eq!(stance(facts), expected, "{facts:?}");
        }
    }
}
