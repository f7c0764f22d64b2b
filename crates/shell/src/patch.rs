//! The patches that Codex's `apply_patch` takes, and what they leave.

#[derive(Clone, Debug, PartialEq)]
pub enum FilePatch {
    Add(String, String),
    Delete(String),
    Update {
        path: String,
        to: Option<String>,
        chunks: Vec<Chunk>,
    },
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Chunk {
    /// Lines to find first, such as a function's head.
    anchors: Vec<String>,
    old: Vec<String>,
    new: Vec<String>,
    at_end: bool,
}

/// `None` if the text is no patch.
pub fn parse_patch(text: &str) -> Option<Vec<FilePatch>> {
    let mut lines = text
        .lines()
        .skip_while(|line| line.trim() != "*** Begin Patch");
    lines.next()?;
    let mut files = Vec::new();
    for line in lines.take_while(|line| line.trim_end() != "*** End Patch") {
        // Inside an update, a line that starts with a space is context, whatever it looks like.
        let is_context = line.starts_with(' ')
            && matches!(files.last(), Some(FilePatch::Update { chunks, .. }) if !chunks.is_empty());
        let header = |name: &str| {
            line.trim()
                .strip_prefix(name)
                .filter(|_| !is_context)
                .map(|path| path.trim().to_owned())
        };
        if let Some(path) = header("*** Add File:") {
            files.push(FilePatch::Add(path, String::new()));
        } else if let Some(path) = header("*** Delete File:") {
            files.push(FilePatch::Delete(path));
        } else if let Some(path) = header("*** Update File:") {
            files.push(FilePatch::Update {
                path,
                to: None,
                chunks: Vec::new(),
            });
        } else {
            match (files.last_mut(), header("*** Move to:")) {
                (Some(FilePatch::Update { to, .. }), Some(path)) => *to = Some(path),
                (Some(FilePatch::Update { chunks, .. }), None) => extend(chunks, line),
                (Some(FilePatch::Add(_, content)), _) => content.extend(
                    line.strip_prefix('+')
                        .into_iter()
                        .flat_map(|line| [line, "\n"]),
                ),
                _ => {}
            }
        }
    }
    Some(files)
}

fn extend(chunks: &mut Vec<Chunk>, line: &str) {
    let anchor = line.strip_prefix("@@");
    if chunks
        .last()
        .is_none_or(|last| anchor.is_some() && !(last.old.is_empty() && last.new.is_empty()))
    {
        chunks.push(Chunk::default());
    }
    let Some(chunk) = chunks.last_mut() else {
        return;
    };
    match (anchor, line.split_at_checked(1).unwrap_or((" ", line))) {
        (Some(anchor), _) => chunk
            .anchors
            .extend(Some(anchor.trim().to_owned()).filter(|anchor| !anchor.is_empty())),
        (_, ("+", text)) => chunk.new.push(text.to_owned()),
        (_, ("-", text)) => chunk.old.push(text.to_owned()),
        (_, (" ", text)) => [&mut chunk.old, &mut chunk.new]
            .into_iter()
            .for_each(|side| side.push(text.to_owned())),
        _ => chunk.at_end |= line.trim() == "*** End of File",
    }
}

/// Where `wanted` is, from `from` on: exactly if it can be, else apart from blanks at the lines' ends.
fn seek(lines: &[&str], wanted: &[String], from: usize, at_end: bool) -> Option<usize> {
    let last = lines.len().checked_sub(wanted.len())?;
    let views: [fn(&str) -> &str; 3] = [|line| line, str::trim_end, str::trim];
    let fits = |at: &usize, view: fn(&str) -> &str| {
        wanted
            .iter()
            .zip(&lines[*at..])
            .all(|(wanted, line)| view(wanted) == view(line))
    };
    views.into_iter().find_map(|view| {
        (if at_end { last.max(from) } else { from }..=last).find(|at| fits(at, view))
    })
}

/// The text that the chunks leave; `None` if one of them does not fit.
pub fn apply_chunks(chunks: &[Chunk], text: &str) -> Option<String> {
    let lines: Vec<&str> = text.split_terminator('\n').collect();
    let (mut result, mut appended, mut done, mut from): (Vec<&str>, Vec<&str>, _, _) =
        (Vec::new(), Vec::new(), 0, 0);
    for chunk in chunks {
        for anchor in chunk.anchors.chunks(1) {
            from = seek(&lines, anchor, from, false)? + 1;
        }
        let (mut old, mut new) = (&chunk.old[..], &chunk.new[..]);
        if old.is_empty() {
            appended.extend(new.iter().map(String::as_str));
            continue;
        }
        // An empty last line may stand only for the end of the file.
        if seek(&lines, old, from, chunk.at_end).is_none() {
            (old, new) = (
                old.strip_suffix(&[String::new()])?,
                new.strip_suffix(&[String::new()]).unwrap_or(new),
            );
        }
        let at = seek(&lines, old, from, chunk.at_end)?;
        result.extend(
            lines[done..at]
                .iter()
                .copied()
                .chain(new.iter().map(String::as_str)),
        );
        (done, from) = (at + old.len(), at + old.len());
    }
    Some(
        result
            .iter()
            .chain(&lines[done..])
            .chain(&appended)
            .flat_map(|line| [*line, "\n"])
            .collect(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn apply(body: &str, text: &str) -> Option<String> {
        match &parse_patch(&format!(
            "*** Begin Patch\n*** Update File: f\n{body}*** End Patch"
        ))?[..]
        {
            [FilePatch::Update { chunks, .. }] => apply_chunks(chunks, text),
            _ => None,
        }
    }

    #[test]
    fn anchors_the_end_and_loose_blanks_pick_the_place() {
        let text = "a\nx\nb\n  x\nx";
        assert_eq!(apply("@@ b\n-x\n+y\n", text).unwrap(), "a\nx\nb\n  x\ny\n");
        assert_eq!(apply("@@\n b\n-x\n+y\n", text).unwrap(), "a\nx\nb\ny\nx\n");
        assert_eq!(
            apply("-x\n*** End of File\n", text).unwrap(),
            "a\nx\nb\n  x\n"
        );
        assert_eq!(apply("@@\n+z\n", "a\n").unwrap(), "a\nz\n");
        assert_eq!(apply("@@\n-absent\n", text), None);
    }

    #[test]
    fn a_random_edit_written_as_a_patch_gives_the_edited_text() {
        let mut random = fastrand::Rng::with_seed(8);
        for _ in 0..500 {
            let (mut text, mut body, mut edited) = (String::new(), String::new(), String::new());
            for number in 0..random.usize(1..20) {
                let line = format!("line {number}\n");
                text += &line;
                let (part, result) = match random.usize(..4) {
                    0 => (format!("@@\n-{line}"), String::new()),
                    1 => (format!("@@\n {line}+é\n"), format!("{line}é\n")),
                    _ => (String::new(), line),
                };
                (body, edited) = (body + &part, edited + &result);
            }
            assert_eq!(apply(&body, &text), Some(edited), "{body}");
        }
    }
}
