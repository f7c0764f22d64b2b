//! Who has read a file, so that they can be told when what they know goes stale.

use maestro_core::{
    Agent, AgentId, Author, Context, Locked, Notice, Reader, Readers, RepoFile, Result, Timestamp,
    text,
};
use maestro_git::TreeChange;
use maestro_lines::{diff, split_lines};

use super::committed::version_of_entry;
use super::content::bytes_of;

const READERS_KEPT: usize = 64;

/// The first and the last line that were read. `None` is the whole file.
type LinesRead = Option<(usize, usize)>;

/// Records that an agent has read a file, or the `lines` from a first to a last.
pub fn note_read(
    locked: &Locked,
    file: &RepoFile,
    agent: &AgentId,
    lines: Option<(usize, usize)>,
) -> Result<()> {
    locked.update(file.key(), |Readers { readers }| {
        let mut lines = lines;
        if let Some(index) = readers.iter().position(|reader| reader.agent == *agent) {
            let earlier = readers.remove(index);
            if !earlier.stale {
                lines = combine_reads(earlier.lines, lines);
            }
        }

        readers.push(Reader {
            agent: agent.clone(),
            time: Timestamp::now(),
            lines,
            stale: false,
        });
        let excess = readers.len().saturating_sub(READERS_KEPT);
        readers.drain(..excess);
    })
}

/// Joins two reads of an unchanged file if they touch. Otherwise only the later one is kept.
fn combine_reads(earlier: LinesRead, later: LinesRead) -> LinesRead {
    let (earlier_first, earlier_last) = earlier?;
    let (later_first, later_last) = later?;
    if earlier_first <= later_last + 1 && later_first <= earlier_last + 1 {
        return Some((earlier_first.min(later_first), earlier_last.max(later_last)));
    }
    later
}

/// Marks the file as stale for all readers but `author`, and returns those for whom that is new.
fn mark_stale(locked: &Locked, file: &RepoFile, author: &Author) -> Result<Vec<AgentId>> {
    locked.update(file.key(), |Readers { readers }| {
        let mut newly_stale = Vec::new();
        for reader in readers {
            if !reader.stale && !author.includes(&reader.agent) {
                reader.stale = true;
                newly_stale.push(reader.agent.clone());
            }
        }
        newly_stale
    })
}

/// Tells each reader, once, that new commits have changed the file.
pub(crate) fn notify_of_pull(
    cx: &Context,
    file: &RepoFile,
    change: &TreeChange,
) -> anyhow::Result<()> {
    if cx.store.load::<Readers>(file.key())?.is_none() {
        return Ok(());
    }

    let old = version_of_entry(cx, file, change.old.as_ref(), None)?;
    let new = version_of_entry(cx, file, change.new.as_ref(), None)?;
    let mut lines = Vec::new();
    for hunk in diff(
        &split_lines(bytes_of(old.as_ref())),
        &split_lines(bytes_of(new.as_ref())),
    ) {
        lines.extend(hunk.new_line_numbers());
    }

    let locked = cx.store.lock()?;
    for reader in locked.load_many::<Agent>(mark_stale(&locked, file, &Author::Outside)?)? {
        let notice = Notice::Stale {
            path: file.name_from(&reader.checkout),
            by: "`maestro sync`".to_owned(),
            lines: text::ranges(&lines),
        };
        locked.notify(&reader.id, &notice)?;
    }
    Ok(())
}

/// Tells each reader, once, that another agent has changed these lines.
pub(super) fn notify_of_change(
    locked: &Locked,
    file: &RepoFile,
    author: &Author,
    changed_lines: &[usize],
) -> Result<()> {
    if *author == Author::Outside {
        return Ok(());
    }
    let newly_stale = mark_stale(locked, file, author)?;
    if newly_stale.is_empty() {
        return Ok(());
    }

    let writers: Vec<Agent> = locked.load_many(author.agents())?;
    let writer_names: Vec<&str> = writers.iter().map(|writer| writer.name.as_str()).collect();
    for reader in locked.load_many::<Agent>(&newly_stale)? {
        // A parent hears from its subagent what that did.
        if reader.has_finished()
            || writers
                .iter()
                .all(|writer| writer.is_self_parent_or_child(&reader))
        {
            continue;
        }
        let notice = Notice::Stale {
            path: file.name_from(&reader.checkout),
            by: writer_names.join(" or "),
            lines: text::ranges(changed_lines),
        };
        locked.notify(&reader.id, &notice)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_add_up_only_where_they_touch() {
        let rows = [
            ("adjacent", Some((1, 10)), Some((11, 20)), Some((1, 20))),
            ("apart", Some((1, 10)), Some((12, 20)), Some((12, 20))),
            ("whole, then a part", None, Some((5, 6)), None),
            ("a part, then whole", Some((5, 6)), None, None),
        ];
        for (row, earlier, later, expected) in rows {
            assert_eq!(combine_reads(earlier, later), expected, "{row}");
        }
    }
}
