//! Finding `{{W1}}` and `workers/W1/out` in a tool's input, and putting the real paths there.

use std::ops::Range;
use std::path::{Path, PathBuf};

use maestro_core::{Run, Worker};
use maestro_protocol::Field;
use maestro_shell::Quoting;

/// The worker that a reference is to; `None` is all of the run's.
pub(super) type Need<'a> = (&'a Run, Option<&'a Worker>);

struct Reference<'a> {
    need: Need<'a>,
    /// The text to replace, unless it is the real path already.
    rewrite: Option<(Range<usize>, PathBuf)>,
}

fn in_name(c: char) -> bool {
    c.is_alphanumeric() || "_-.".contains(c)
}

/// Where the path starts whose last parts begin at `at`, if it is relative to the working folder.
fn start_of(text: &str, at: usize, cwd: &Path) -> Option<usize> {
    let before = &text[..at];
    let before = [format!("{}/", cwd.display()), "./".to_owned()]
        .iter()
        .find_map(|prefix| before.strip_suffix(prefix.as_str()))
        .unwrap_or(before);
    (!before.ends_with(|c| in_name(c) || c == '/')).then_some(before.len())
}

fn placeholder<'a>(text: &str, at: usize, runs: &'a [Run], cwd: &Path) -> Option<Reference<'a>> {
    let (id, rest) = text[at + 2..].split_once("}}")?;
    let (run, worker) = runs
        .iter()
        .find_map(|run| Some((run, run.worker(id.trim())?)))?;
    let range = start_of(text, at, cwd).unwrap_or(at)..text.len() - rest.len();
    Some(Reference {
        need: (run, Some(worker)),
        rewrite: Some((range, run.result(&worker.id))),
    })
}

fn folder<'a>(text: &str, at: usize, runs: &'a [Run], cwd: &Path) -> Option<Reference<'a>> {
    let end = at + "workers".len();
    let rest = text[end..].strip_prefix('/');
    let part = rest
        .unwrap_or_default()
        .split(|c: char| c.is_whitespace() || "/'\";|&)".contains(c))
        .next()
        .unwrap_or_default();
    if let Some(run) = runs
        .iter()
        .find(|run| text[..at].ends_with(&format!("{}/{}/", Run::HOME, run.id)))
    {
        return Some(Reference {
            need: (run, run.worker(part)),
            rewrite: None,
        });
    }
    let (start, below) = (start_of(text, at, cwd)?, rest?.strip_prefix(part)?);
    let need = match runs.iter().find_map(|run| Some((run, run.worker(part)?))) {
        Some((run, worker)) if !cwd.join("workers").join(part).exists() => (run, Some(worker)),
        // The project may have a folder of that name itself.
        None if (part.is_empty() || part.contains(['*', '?', '[', '{', '$']))
            && (below.starts_with("/out") || !cwd.join("workers").exists()) =>
        {
            (runs.first()?, None)
        }
        _ => return None,
    };
    Some(Reference {
        need,
        rewrite: Some((start..end, need.0.dir().join("workers"))),
    })
}

/// Whether the place is in a heredoc or a comment, or in a quoted text that is echoed into a file.
fn is_content(command: &str, marks: &[Quoting], at: usize) -> bool {
    let is_bare = |index: usize, signs: &[u8]| {
        marks[index] == Quoting::Bare && signs.contains(&command.as_bytes()[index])
    };
    let start = (0..at)
        .rfind(|index| is_bare(*index, b";|&\n("))
        .map_or(0, |index| index + 1);
    let is_echoed = matches!(
        command[start..].split_whitespace().next(),
        Some("echo" | "printf")
    );
    let is_redirected = || {
        (at..command.len())
            .find(|index| is_bare(*index, b";|&\n>"))
            .is_some_and(|index| is_bare(index, b">"))
    };
    marks[at] == Quoting::Data || marks[at] != Quoting::Bare && is_echoed && is_redirected()
}

/// `runs` has the latest first. What the text refers to is added to `needs`.
pub(super) fn rewrite<'a>(
    text: &str,
    field: Field,
    runs: &'a [Run],
    cwd: &Path,
    needs: &mut Vec<Need<'a>>,
) -> String {
    let quoting = (field == Field::Command).then(|| maestro_shell::quoting(text));
    let mut places: Vec<(usize, &str)> = text
        .match_indices("{{")
        .chain(text.match_indices("workers"))
        .take(1000)
        .collect();
    places.sort_unstable();
    let (mut result, mut done) = (String::new(), 0);
    for (at, sign) in places.into_iter().filter(|(at, _)| {
        quoting
            .as_ref()
            .is_none_or(|marks| !is_content(text, marks, *at))
    }) {
        let Some(reference) =
            (if sign == "{{" { placeholder } else { folder })(text, at, runs, cwd)
        else {
            continue;
        };
        needs.push(reference.need);
        if let Some((range, path)) = reference.rewrite.filter(|(range, _)| range.start >= done) {
            let spelled = quoting
                .as_ref()
                .map_or(Quoting::Data, |marks| marks[at])
                .spell(&path.to_string_lossy());
            result.extend([&text[done..range.start], &spelled]);
            done = range.end;
        }
    }
    result + &text[done..]
}
