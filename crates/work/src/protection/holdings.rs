//! Who holds what across all files, and how holdings are given up or passed on.

use std::collections::HashMap;

use anyhow::Result;
use maestro_core::{
    AgentId, Author, Context, Entry, EntryKind, FileRecord, RepoFile, Timestamp, Work, text,
};

use crate::tracking::file::TrackedFile;
use crate::tracking::locks::active_lock;
use crate::tracking::records::{find_records, is_up_to_date_if_known};
use crate::tracking::{claims, sync};

/// An agent's claim on a file, or its lock.
#[derive(Clone, Debug)]
pub struct Holding {
    pub file: RepoFile,
    pub author: Author,
    /// Git ignores the file.
    pub ignored: bool,
}

impl Holding {
    pub fn is_of(&self, agent: &AgentId) -> bool {
        self.author.includes(agent)
    }
}

/// Syncs the records of the files that agents hold, and returns every holding.
///
/// On a dry context this only reads.
pub fn sync_holdings(cx: &Context) -> Result<Vec<Holding>> {
    let is_held = |record: &FileRecord| record.lock.is_some() || record.work.has_agent_claim();

    let mut heads = HashMap::new();
    let mut holdings = Vec::new();
    for (file, record) in find_records(cx, is_held)? {
        if file.is_run_output() {
            continue;
        }
        let head = heads
            .entry(record.checkout())
            .or_insert_with(|| file.checkout.read_head());
        if is_up_to_date_if_known(&record, &file, head.as_ref()) {
            holdings.extend(holdings_of_file(&file, &record.work, None));
            continue;
        }

        holdings.extend(TrackedFile::update(cx, &file, |tracked| {
            sync(tracked)?;
            let writer = active_lock(tracked)?.map(|lock| lock.holder.id);
            Ok(holdings_of_file(&file, &tracked.record.work, writer))
        })?);
    }
    Ok(holdings)
}

/// Returns a holding for each author of the file, and for the `writer` whose call has it locked.
fn holdings_of_file(file: &RepoFile, work: &Work, writer: Option<AgentId>) -> Vec<Holding> {
    let mut authors: Vec<Author> = work
        .claims
        .iter()
        .map(|claim| claim.author.clone())
        .collect();
    authors.retain(|author| *author != Author::Outside);
    if let Some(writer) = writer.map(Author::Agent)
        && !authors.contains(&writer)
    {
        authors.push(writer);
    }

    let to_holding = |author: Author| Holding {
        file: file.clone(),
        author,
        ignored: work.ignored,
    };
    authors.into_iter().map(to_holding).collect()
}

/// Changes the wanted records in which `agent` has a lock, a claim or lost work. Returns the files
/// in which it had a lock or a claim.
fn update_records_of(
    cx: &Context,
    agent: &AgentId,
    is_wanted: impl Fn(&RepoFile) -> bool,
    change: impl Fn(&mut FileRecord),
) -> Result<Vec<RepoFile>> {
    let is_held =
        |record: &FileRecord| record.is_locked_by(agent) || record.work.has_claim_by(agent);

    let mut held_files = Vec::new();
    for (file, record) in find_records(cx, |record| is_held(record) || record.has_lost(agent))? {
        if !is_wanted(&file) {
            continue;
        }
        cx.store.update(file.key(), &change)?;
        if is_held(&record) {
            held_files.push(file);
        }
    }
    Ok(held_files)
}

/// Gives up protection of the files that `wanted` picks. The lines stay the agent's.
pub fn release(
    cx: &Context,
    agent: &AgentId,
    wanted: impl Fn(&RepoFile) -> bool,
) -> Result<Vec<RepoFile>> {
    let files = update_records_of(cx, agent, wanted, |record| {
        // The lock stays as proof of authorship, but keeps nobody out.
        if let Some(lock) = &mut record.lock
            && lock.agent == *agent
        {
            lock.make_non_exclusive();
        }
        for claim in &mut record.work.claims {
            if claim.author.includes(agent) {
                claim.released = true;
            }
        }
    })?;

    for file in &files {
        cx.store
            .record(&Entry::new(EntryKind::Release, Some(agent)).file(file))?;
    }
    Ok(files)
}

/// Makes all of one agent's lines another's, lost ones included.
pub(crate) fn transfer_lines(cx: &Context, from: &AgentId, to: &AgentId) -> Result<Vec<RepoFile>> {
    let transfer_record = |record: &mut FileRecord| {
        transfer_claims(&mut record.work, from, to);
        for lost in &mut record.lost {
            transfer_claims(&mut lost.work, from, to);
            for author in &mut lost.authors {
                replace_agent(author, from, to);
            }
        }
    };
    let files = update_records_of(cx, from, |_| true, transfer_record)?;

    if !files.is_empty() {
        let detail = format!(
            "{} from {}",
            text::count(files.len(), "file"),
            cx.store.name_of(from)
        );
        cx.store
            .record(&Entry::new(EntryKind::Adopt, Some(to)).detail(&detail))?;
    }
    Ok(files)
}

fn transfer_claims(work: &mut Work, from: &AgentId, to: &AgentId) {
    for claim in &mut work.claims {
        if claim.author.includes(from) {
            replace_agent(&mut claim.author, from, to);
            claim.touched = Timestamp::now();
            claim.released = false;
        }
    }
    claims::compact(work);
}

fn replace_agent(author: &mut Author, from: &AgentId, to: &AgentId) {
    match author {
        Author::Agent(agent) if agent == from => *agent = to.clone(),
        Author::Inferred(agents) if agents.contains(from) => {
            agents.retain(|agent| agent != from && agent != to);
            agents.push(to.clone());
            agents.sort_unstable();
        }
        _ => {}
    }
}
