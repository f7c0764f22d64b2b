//! Who holds what, across all files. This lists a folder, so it is not for the hot path.

use std::collections::HashMap;

use anyhow::Result;
use maestro_core::{
    AgentId, Author, Claim, Context, Entry, FileRecord, Logged, RepoFile, Timestamp,
};

use crate::tracking::claims;
use crate::tracking::survey::is_up_to_date;
use crate::tracking::tracked::{Tracked, file_of};

/// An agent's claim on a file, or its lock.
#[derive(Clone, Debug)]
pub struct Holding {
    pub file: RepoFile,
    pub author: Author,
    pub ignored: bool,
}

impl Holding {
    pub fn is_of(&self, agent: &AgentId) -> bool {
        self.author.agents().contains(agent)
    }
}

/// The records that `wanted` picks, with their files.
pub(crate) fn records(
    cx: &Context,
    wanted: impl Fn(&FileRecord) -> bool,
) -> Result<Vec<(RepoFile, FileRecord)>> {
    let mut checkouts = HashMap::new();
    let mut found = Vec::new();
    for record in cx
        .store
        .load_all::<FileRecord>()?
        .into_iter()
        .filter(wanted)
    {
        let known = checkouts.entry((record.checkout.clone(), record.root.clone()));
        let checkout =
            known.or_insert_with(|| file_of(&record, &cx.checkout).map(|file| file.checkout));
        found.extend(
            checkout
                .as_ref()
                .map(|checkout| checkout.file(&record.path))
                .map(|file| (file, record)),
        );
    }
    found.sort_by(|a, b| a.1.path.cmp(&b.1.path));
    Ok(found)
}

/// Every agent's holdings, checked against the files and HEAD as they are now.
pub fn holdings(cx: &Context) -> Result<Vec<Holding>> {
    let by_agent = |claim: &Claim| claim.author != Author::Outside;
    let mut found = Vec::new();
    let mut heads = HashMap::new();
    for (file, record) in records(cx, |record| {
        record.lock.is_some() || record.work.claims.iter().any(by_agent)
    })? {
        if file.is_run_output() {
            continue;
        }
        let head = heads
            .entry(record.checkout.clone())
            .or_insert_with(|| file.checkout.head());
        let (work, holder) = match is_up_to_date(&record, &file, head.as_deref()) {
            true => (record.work, None),
            false => Tracked::update(cx, &file, |tracked| {
                tracked.refresh()?;
                Ok((tracked.record.work.clone(), tracked.lock_holder(None)?))
            })?,
        };
        let mut authors: Vec<Author> = work
            .claims
            .into_iter()
            .filter(by_agent)
            .map(|claim| claim.author)
            .collect();
        let writer = holder.map(|(holder, _)| Author::Agent(holder.id));
        authors.extend(writer.filter(|writer| !authors.contains(writer)));
        found.extend(authors.into_iter().map(|author| Holding {
            file: file.clone(),
            author,
            ignored: work.ignored,
        }));
    }
    Ok(found)
}

/// Changes every record in which `agent` has a part and that `wanted` picks, and lists those files.
fn rewrite(
    cx: &Context,
    agent: &AgentId,
    wanted: impl Fn(&RepoFile) -> bool,
    change: impl Fn(&mut FileRecord),
) -> Result<Vec<RepoFile>> {
    let holds = |record: &FileRecord| {
        record
            .lock
            .as_ref()
            .is_some_and(|lock| lock.agent == *agent)
            || record
                .work
                .claims
                .iter()
                .any(|claim| claim.author.agents().contains(agent))
    };

    let mut files = Vec::new();
    for (file, record) in records(cx, |record| holds(record) || record.has_lost(agent))?
        .into_iter()
        .filter(|(file, _)| wanted(file))
    {
        cx.store.update(file.key().as_str(), &change)?;
        files.extend(holds(&record).then_some(file));
    }
    Ok(files)
}

/// Gives up protection of the files that `wanted` picks. The lines stay the agent's.
pub fn release(
    cx: &Context,
    agent: &AgentId,
    wanted: impl Fn(&RepoFile) -> bool,
) -> Result<Vec<RepoFile>> {
    let files = rewrite(cx, agent, wanted, |record| {
        record
            .lock
            .iter_mut()
            .filter(|lock| lock.agent == *agent)
            .for_each(|lock| lock.asking = true);
        record
            .work
            .claims
            .iter_mut()
            .filter(|claim| claim.author.agents().contains(agent))
            .for_each(|claim| claim.released = true);
    })?;
    files.iter().try_for_each(|file| {
        cx.store
            .record(&Entry::new(Logged::Release, Some(agent)).file(file))
    })?;
    Ok(files)
}

/// Makes all of one agent's work another's, lost work included.
pub fn transfer(cx: &Context, from: &AgentId, to: &AgentId) -> Result<Vec<RepoFile>> {
    let rename = |author: &mut Author| match author {
        Author::Agent(agent) if agent == from => *agent = to.clone(),
        Author::Inferred(agents) if agents.contains(from) => {
            agents.retain(|agent| agent != from && agent != to);
            agents.push(to.clone());
            agents.sort();
        }
        _ => {}
    };
    let files = rewrite(
        cx,
        from,
        |_| true,
        |record| {
            record
                .lost
                .iter_mut()
                .flat_map(|lost| &mut lost.authors)
                .for_each(rename);
            for work in record
                .lost
                .iter_mut()
                .map(|lost| &mut lost.work)
                .chain([&mut record.work])
            {
                for claim in work
                    .claims
                    .iter_mut()
                    .filter(|claim| claim.author.agents().contains(from))
                {
                    rename(&mut claim.author);
                    (claim.touched, claim.released) = (Timestamp::now(), false);
                }
                claims::tidy(work);
            }
        },
    )?;
    if !files.is_empty() {
        let detail = format!(
            "{} from {}",
            maestro_core::text::count(files.len(), "file"),
            cx.store.name_of(from)
        );
        cx.store
            .record(&Entry::new(Logged::Adopt, Some(to)).detail(&detail))?;
    }
    Ok(files)
}
