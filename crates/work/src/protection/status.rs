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

    /// An edit of the recent lines of a working agent, which the editor has not read.
    const EDIT: Facts = Facts {
        holder_state: State::Working,
        is_released: false,
        is_inferred: false,
        is_recent: true,
        touches_claim: true,
        replaces_file: false,
        drops_unread_lines: true,
    };
    const WRITE: Facts = Facts {
        replaces_file: true,
        ..EDIT
    };

    /// Decides on `facts` after `change` has altered them.
    fn decide_with(mut facts: Facts, change: impl Fn(&mut Facts)) -> ClaimStatus {
        change(&mut facts);
        decide(facts)
    }

    #[test]
    fn a_working_agents_recent_lines_are_protected() {
        assert_eq!(decide(EDIT), Protected);
        assert_eq!(decide(WRITE), Protected);
    }

    #[test]
    fn a_change_that_keeps_clear_of_the_claim_shares_the_file() {
        let keeps_clear = |facts: &mut Facts| facts.touches_claim = false;

        assert_eq!(decide_with(WRITE, keeps_clear), Shared);
    }

    #[test]
    fn only_an_edit_takes_over_from_an_idle_holder() {
        let idle = |facts: &mut Facts| {
            facts.holder_state = State::Idle;
            facts.drops_unread_lines = false;
        };

        assert_eq!(decide_with(EDIT, idle), HandedOver);
        assert_eq!(decide_with(WRITE, idle), Protected);
    }

    #[test]
    fn old_lines_are_handed_over_unless_a_write_drops_them_unread() {
        let old = |facts: &mut Facts| facts.is_recent = false;
        let informed_write = Facts {
            drops_unread_lines: false,
            ..WRITE
        };

        assert_eq!(decide_with(EDIT, old), HandedOver);
        assert_eq!(decide_with(WRITE, old), Unread);
        assert_eq!(decide_with(informed_write, old), HandedOver);
    }

    #[test]
    fn inferred_lines_count_as_old_ones() {
        let inferred = |facts: &mut Facts| facts.is_inferred = true;

        assert_eq!(decide_with(EDIT, inferred), HandedOver);
        assert_eq!(decide_with(WRITE, inferred), Unread);
    }

    #[test]
    fn a_released_claim_or_a_dead_holders_protects_nothing() {
        let dead = |facts: &mut Facts| facts.holder_state = State::Dead;
        let released = |facts: &mut Facts| facts.is_released = true;

        assert_eq!(decide_with(WRITE, dead), Unprotected);
        assert_eq!(decide_with(WRITE, released), Unprotected);
    }
}
