//! Who has read a file, so that they can be told when what they know goes stale.

use maestro_core::{
    Agent, AgentId, Author, Locked, Notice, Reader, Readers, RepoFile, Result, Timestamp, text,
};

const READERS_KEPT: usize = 64;

pub fn note_read(
    locked: &Locked,
    file: &RepoFile,
    agent: &AgentId,
    lines: Option<(usize, usize)>,
) -> Result<()> {
    locked.update(file.key().as_str(), |Readers { readers }| {
        let earlier = readers
            .iter()
            .position(|reader| reader.agent == *agent)
            .map(|index| readers.remove(index));
        // A file that is read in parts, with no change in between, is known as far as they reach.
        let lines = match earlier.filter(|earlier| !earlier.stale) {
            Some(earlier) => earlier.lines.zip(lines).map(|(a, b)| {
                if a.0 <= b.1 + 1 && b.0 <= a.1 + 1 {
                    (a.0.min(b.0), a.1.max(b.1))
                } else {
                    b
                }
            }),
            None => lines,
        };
        readers.push(Reader {
            agent: agent.clone(),
            time: Timestamp::now(),
            lines,
            stale: false,
        });
        readers.drain(..readers.len().saturating_sub(READERS_KEPT));
    })
}

pub(crate) fn tell_of_change(
    locked: &Locked,
    file: &RepoFile,
    author: &Author,
    changed: &[usize],
) -> Result<()> {
    let authors = author.agents();
    let stale = locked.update(file.key().as_str(), |Readers { readers }| {
        let unaware = readers.iter_mut().filter(|reader| {
            !reader.stale && !authors.is_empty() && !authors.contains(&reader.agent)
        });
        let mark = |reader: &mut Reader| {
            reader.stale = true;
            reader.agent.clone()
        };
        unaware.map(mark).collect::<Vec<_>>()
    })?;
    for id in stale {
        let Some(reader) = locked
            .load::<Agent>(&id)?
            .filter(|reader| !reader.has_finished())
        else {
            continue;
        };
        let writers: Vec<Agent> = authors
            .iter()
            .filter_map(|id| locked.load(id).transpose())
            .collect::<Result<_>>()?;
        // A parent hears from its subagent what that did.
        if !writers.iter().all(|writer| writer.is_kin(&reader)) {
            let by = writers
                .iter()
                .map(|writer| writer.name.as_str())
                .collect::<Vec<_>>()
                .join(" or ");
            locked.notify(
                &id,
                &Notice::Stale {
                    path: file.name_from(&reader.checkout),
                    by,
                    lines: text::ranges(changed),
                },
            )?;
        }
    }
    Ok(())
}
