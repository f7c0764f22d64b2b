//! Where each two of several commits have parted, from one walk through their history.

use std::collections::HashMap;

use anyhow::Result;
use maestro_core::{Checkout, CommitId};

use crate::command::Git;

/// Commits, each with the indexes of the heads that have it. No commit comes after its ancestor, so
/// the first that two heads have is their merge base.
pub type Forks = Vec<(CommitId, Vec<usize>)>;

/// Finds the forks among `heads`.
pub fn find(checkout: &Checkout, heads: &[CommitId]) -> Result<Forks> {
    let names = || heads.iter().map(CommitId::as_str);
    let common = Git::new(&checkout.root, ["merge-base", "--octopus"])
        .args(names())
        .none_on_exit_1()?;

    let listing = Git::new(&checkout.root, ["rev-list", "--topo-order", "--parents"])
        .args(names())
        .args(common.iter().map(|common| format!("^{common}")))
        .args(["--"])
        .text()?;

    let mut forks = forks_in(&listing, heads);
    if let Some(common) = common {
        forks.push((CommitId::new(common), (0..heads.len()).collect()));
    }
    Ok(forks)
}

/// Returns the last commit that two of the heads both have.
pub fn between(forks: &Forks, left: usize, right: usize) -> Option<&CommitId> {
    let (commit, _) = forks
        .iter()
        .find(|(_, heads)| heads.contains(&left) && heads.contains(&right))?;
    Some(commit)
}

/// Hands each commit's heads on to its parents, and keeps the first commit of each set of heads.
fn forks_in(listing: &str, heads: &[CommitId]) -> Forks {
    let mut heads_by_commit: HashMap<&str, Vec<usize>> = HashMap::new();
    for (index, head) in heads.iter().enumerate() {
        heads_by_commit
            .entry(head.as_str())
            .or_default()
            .push(index);
    }

    let mut forks = Forks::new();
    for line in listing.lines() {
        let mut words = line.split(' ');
        let commit = words.next().unwrap_or_default();
        let mut having = heads_by_commit.remove(commit).unwrap_or_default();
        having.sort_unstable();
        having.dedup();

        for parent in words {
            heads_by_commit.entry(parent).or_default().extend(&having);
        }
        if having.len() > 1 && forks.iter().all(|(_, known)| *known != having) {
            forks.push((CommitId::new(commit), having));
        }
    }
    forks
}
