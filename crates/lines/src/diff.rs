//! Lines, and the differences between two lists of them.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

pub(crate) type Lines<'a> = [&'a [u8]];

pub(crate) fn is_binary(bytes: &[u8]) -> bool {
    memchr::memchr(0, &bytes[..bytes.len().min(8000)]).is_some()
}

/// Lines with their ends. Binary content is one line, so that it has one author.
pub(crate) fn lines(bytes: &[u8]) -> Vec<&[u8]> {
    if is_binary(bytes) {
        return vec![bytes];
    }
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\n', bytes)
        .map(|at| at + 1)
        .chain([bytes.len()]);
    // Sized first: growing would touch twice the memory, and page faults are most of a hook's time.
    let mut lines = Vec::with_capacity(count_lines(bytes));
    lines.extend(
        ends.map(|end| &bytes[std::mem::replace(&mut start, end)..end])
            .filter(|line| !line.is_empty()),
    );
    lines
}

/// As many as [`lines`] gives.
pub(crate) fn count_lines(bytes: &[u8]) -> usize {
    if is_binary(bytes) {
        1
    } else {
        memchr::memchr_iter(b'\n', bytes).count()
            + usize::from(bytes.last().is_some_and(|last| *last != b'\n'))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Hunk {
    pub(crate) old: Range<usize>,
    pub(crate) new: Range<usize>,
}

impl Hunk {
    fn shifted(&self, by: isize) -> Self {
        let shift = |range: &Range<usize>| {
            range.start.wrapping_add_signed(by)..range.end.wrapping_add_signed(by)
        };
        Self {
            old: shift(&self.old),
            new: shift(&self.new),
        }
    }
}

pub(crate) fn hunks(old: &Lines, new: &Lines) -> Vec<Hunk> {
    // Most edits are small: only the changed middle, and room to slide in, is worth interning.
    const MARGIN: usize = 40;
    let head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let tail = old[head..]
        .iter()
        .rev()
        .zip(new[head..].iter().rev())
        .take_while(|(a, b)| a == b)
        .count();
    // A few lines replaced by wholly different ones are one hunk, which spares the differ's tables.
    let (before, after) = (&old[head..old.len() - tail], &new[head..new.len() - tail]);
    if (1..=MARGIN * MARGIN).contains(&before.len().saturating_mul(after.len()))
        && !before.iter().any(|line| after.contains(line))
    {
        return vec![Hunk {
            old: head..head + before.len(),
            new: head..head + after.len(),
        }];
    }
    let (head, tail) = (head.saturating_sub(MARGIN), tail.saturating_sub(MARGIN));
    let mut input = InternedInput::default();
    input.update_before(old[head..old.len() - tail].iter().copied());
    input.update_after(new[head..new.len() - tail].iter().copied());
    let mut diff = Diff::compute(Algorithm::Histogram, &input);
    diff.postprocess_lines(&input);
    let place = |range: Range<u32>| head + range.start as usize..head + range.end as usize;
    diff.hunks()
        .map(|hunk| Hunk {
            old: place(hunk.before),
            new: place(hunk.after),
        })
        .collect()
}

/// Like [`hunks`], but where repeated lines let an insertion or a removal sit in several places,
/// it takes the cheapest. That keeps a `}` with the author of the block that it closes.
pub(crate) fn cheapest_hunks(old: &Lines, new: &Lines, cost: impl Fn(&Hunk) -> usize) -> Vec<Hunk> {
    const REACH: usize = 100;
    let mut all = hunks(old, new);
    for index in 0..all.len() {
        let hunk = all[index].clone();
        let (lines, range) = match (hunk.old.is_empty(), hunk.new.is_empty()) {
            (true, _) => (new, &hunk.new),
            (_, true) => (old, &hunk.old),
            _ => continue,
        };
        let above = hunk.old.start - index.checked_sub(1).map_or(0, |before| all[before].old.end);
        let below = all.get(index + 1).map_or(old.len(), |next| next.old.start) - hunk.old.end;
        let up = (1..=above.min(REACH))
            .take_while(|by| lines[range.start - by] == lines[range.end - by])
            .count();
        let down = (0..below.min(REACH))
            .take_while(|by| lines[range.start + by] == lines[range.end + by])
            .count();
        if up + down > 0 {
            let best = (-(up as isize)..=down as isize)
                .min_by_key(|by| (cost(&hunk.shifted(*by)), by.abs()));
            all[index] = hunk.shifted(best.unwrap_or(0));
        }
    }
    all
}

/// For each old line, where it is among the new ones.
pub(crate) fn survivors(old: &Lines, new: &Lines) -> Vec<Option<usize>> {
    let mut places = Vec::with_capacity(old.len());
    let mut next = 0;
    for hunk in hunks(old, new) {
        places.extend((next..hunk.new.start).map(Some));
        places.resize(hunk.old.end, None);
        next = hunk.new.end;
    }
    places.extend((next..new.len()).map(Some));
    places
}
