//! Three-way merges of lines. Unlike a library's, this one says which lines conflict, and can take
//! changes to neighbouring lines.

use crate::diff::{Hunk, hunks, lines};

/// How near two changes may come.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Apart {
    /// As git wants it: an unchanged line lies between them.
    ByOneLine,
    NoOverlap,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Clash {
    /// The numbers, from 1, of our lines that conflict.
    pub(crate) lines: Vec<usize>,
    /// Where in the base their conflicting changes start.
    pub(crate) spots: Vec<usize>,
    /// The merge without those changes.
    pub(crate) rest: Vec<u8>,
}

/// Both sides' changes to `base`.
pub(crate) fn merge(
    base: &[u8],
    ours: &[u8],
    theirs: &[u8],
    apart: Apart,
) -> Result<Vec<u8>, Clash> {
    let (base, ours, theirs) = (lines(base), lines(ours), lines(theirs));
    let (left, right) = (hunks(&base, &ours), hunks(&base, &theirs));
    let collide = |a: &Hunk, b: &Hunk| match apart {
        Apart::ByOneLine => a.old.start <= b.old.end && b.old.start <= a.old.end,
        Apart::NoOverlap => a.old == b.old || a.old.start < b.old.end && b.old.start < a.old.end,
    };
    let mut changes: Vec<(&Hunk, &[&[u8]])> = left
        .iter()
        .map(|hunk| (hunk, &ours[hunk.new.clone()]))
        .collect();
    let (mut conflicts, mut spots) = (Vec::new(), Vec::new());
    for hunk in &right {
        let near = left[left.partition_point(|ours| ours.old.end < hunk.old.start)..].iter();
        let near = near.take_while(|ours| ours.old.start <= hunk.old.end);
        let met: Vec<&Hunk> = near.filter(|ours| collide(ours, hunk)).collect();
        match met[..] {
            [] => changes.push((hunk, &theirs[hunk.new.clone()])),
            [same]
                if same.old == hunk.old && ours[same.new.clone()] == theirs[hunk.new.clone()] => {}
            _ => {
                conflicts
                    .extend(met.iter().flat_map(|ours| {
                        ours.new.start + 1..=ours.new.end.max(ours.new.start + 1)
                    }));
                spots.push(hunk.old.start);
            }
        }
    }
    conflicts.sort_unstable();
    conflicts.dedup();
    changes.sort_by_key(|(hunk, _)| (hunk.old.start, hunk.old.end));
    let (mut merged, mut done) = (Vec::new(), 0);
    for (hunk, new) in changes {
        merged.extend([&base[done..hunk.old.start], new].concat());
        done = hunk.old.end;
    }
    let text = join(merged.into_iter().chain(base[done..].iter().copied()));
    if spots.is_empty() {
        Ok(text)
    } else {
        Err(Clash {
            lines: conflicts,
            spots,
            rest: text,
        })
    }
}

/// A line that was the last one gains its line end when another follows it.
pub(crate) fn join<'a>(lines: impl IntoIterator<Item = &'a [u8]>) -> Vec<u8> {
    let mut text = Vec::new();
    for line in lines {
        if text.last().is_some_and(|last| *last != b'\n') {
            text.push(b'\n');
        }
        text.extend_from_slice(line);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Git;

    #[test]
    fn it_agrees_with_git_on_random_edits() {
        let (mut random, folder) = (fastrand::Rng::with_seed(4), tempfile::tempdir().unwrap());
        let base: Vec<String> = (0..14).map(|number| format!("line {number}\n")).collect();
        for _ in 0..200 {
            let mut edited = |side: &str| {
                let mut lines = base.clone();
                for edit in 0..random.usize(1..3) {
                    let at = random.usize(..lines.len());
                    let new =
                        (0..random.usize(..3)).map(|number| format!("{side} {edit} {number}\n"));
                    lines.splice(at..at + random.usize(..2), new);
                }
                lines.concat()
            };
            let texts = [
                ("ours", edited("ours")),
                ("base", base.concat()),
                ("theirs", edited("theirs")),
            ];
            texts
                .iter()
                .for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
            let git = Git::new(
                folder.path(),
                ["merge-file", "-p", "ours", "base", "theirs"],
            )
            .bytes()
            .ok();
            let [ours, base, theirs] = texts.each_ref().map(|(_, text)| text.as_bytes());
            assert_eq!(
                merge(base, ours, theirs, Apart::ByOneLine).ok(),
                git,
                "{texts:?}"
            );
        }
    }

    #[test]
    fn neighbouring_lines_merge_only_if_that_is_asked_for() {
        let merged =
            |apart| merge(b"a\nb\n", b"A\nb\n", b"a\nB\n", apart).map_err(|clash| clash.lines);
        assert_eq!(
            (merged(Apart::NoOverlap), merged(Apart::ByOneLine)),
            (Ok(b"A\nB\n".to_vec()), Err(vec![1]))
        );
    }
}
