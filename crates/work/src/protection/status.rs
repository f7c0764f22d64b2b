//! Decides what another agent's claim means for one change.

use maestro_core::State;

/// What another agent's claim means for one change, the most restrictive first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ClaimStatus {
    /// The change touches protected lines.
    Protected,
    /// The change would drop a living agent's lines, which its author has not read.
    Unread,
    /// The change touches lines whose protection has ended, and their holder is still there.
    HandedOver,
    /// The holder has gone, or has released the file.
    Unprotected,
    /// The change keeps clear of the holder's lines.
    Shared,
}

/// What is known of a claim, and of a change to its file.
#[derive(Clone, Copy, Debug)]
pub(super) struct Facts {
    pub(super) holder_state: State,
    pub(super) is_released: bool,
    pub(super) is_inferred: bool,
    /// The holder changed the file within `lock_timeout_seconds`.
    pub(super) is_recent: bool,
    /// The change touches the claim, at the configured granularity.
    pub(super) touches_claim: bool,
    /// The change replaces or removes the whole file.
    pub(super) replaces_file: bool,
    /// The change drops lines that its author has not read.
    pub(super) drops_unread_lines: bool,
}

pub(super) fn decide(facts: Facts) -> ClaimStatus {
    if facts.is_released || facts.holder_state.is_finished() {
        return ClaimStatus::Unprotected;
    }
    if !facts.touches_claim {
        return ClaimStatus::Shared;
    }

    // Only an edit takes over from an idle holder: it is deliberate about which lines it changes.
    let may_take_over = facts.holder_state != State::Working && !facts.replaces_file;
    if facts.is_recent && !facts.is_inferred && !may_take_over {
        return ClaimStatus::Protected;
    }

    if facts.replaces_file && facts.drops_unread_lines {
        return ClaimStatus::Unread;
    }
    ClaimStatus::HandedOver
}

#[cfg(test)]
mod tests {
    use super::ClaimStatus::{HandedOver, Protected, Shared, Unprotected, Unread};
    use super::*;

    #[test]
    fn each_fact_moves_the_status_as_documented() {
        let edit = Facts {
            holder_state: State::Working,
            is_released: false,
            is_inferred: false,
            is_recent: true,
            touches_claim: true,
            replaces_file: false,
            drops_unread_lines: true,
        };
        let write = Facts {
            replaces_file: true,
            ..edit
        };
        let rows = [
            (edit, Protected),
            (
                Facts {
                    touches_claim: false,
                    ..write
                },
                Shared,
            ),
            (
                Facts {
                    holder_state: State::Idle,
                    ..edit
                },
                HandedOver,
            ),
            (
                Facts {
                    holder_state: State::Idle,
                    drops_unread_lines: false,
                    ..write
                },
                Protected,
            ),
            (
                Facts {
                    is_recent: false,
                    ..edit
                },
                HandedOver,
            ),
            (
                Facts {
                    is_recent: false,
                    ..write
                },
                Unread,
            ),
            (
                Facts {
                    is_recent: false,
                    drops_unread_lines: false,
                    ..write
                },
                HandedOver,
            ),
            (
                Facts {
                    is_inferred: true,
                    ..edit
                },
                HandedOver,
            ),
            (
                Facts {
                    is_inferred: true,
                    ..write
                },
                Unread,
            ),
            (
                Facts {
                    holder_state: State::Dead,
                    ..write
                },
                Unprotected,
            ),
            (
                Facts {
                    is_released: true,
                    ..write
                },
                Unprotected,
            ),
        ];
        for (facts, expected) in rows {
            assert_eq!(decide(facts), expected, "{facts:?}");
        }
    }
}
