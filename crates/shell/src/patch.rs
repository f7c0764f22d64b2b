//! Parses and applies patches in the format of Codex's `apply_patch`.

use std::borrow::Cow;

#[derive(Clone, Debug, PartialEq)]
pub enum FilePatch {
    /// The path, and the content.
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
    new: Vec<NewLine>,
    is_at_end: bool,
}

#[derive(Clone, Debug, PartialEq)]
enum NewLine {
    /// The line at this index of the old ones, which stays as the file has it.
    Context(usize),
    Added(String),
}

/// Returns the patch's files, or `None` if the text is no patch.
pub fn parse_patch(text: &str) -> Option<Vec<FilePatch>> {
    let mut lines = text
        .lines()
        .skip_while(|line| line.trim() != "*** Begin Patch");
    lines.next()?;

    let mut files = Vec::new();
    for line in lines.take_while(|line| line.trim() != "*** End Patch") {
        // Inside an update, a line that starts with a space is context, whatever it looks like.
        if let Some(FilePatch::Update { chunks, .. }) = files.last_mut()
            && !chunks.is_empty()
            && line.starts_with(' ')
        {
            add_chunk_line(chunks, line);
        } else if let Some(path) = header_path(line, "*** Add File:") {
            files.push(FilePatch::Add(path, String::new()));
        } else if let Some(path) = header_path(line, "*** Delete File:") {
            files.push(FilePatch::Delete(path));
        } else if let Some(path) = header_path(line, "*** Update File:") {
            files.push(FilePatch::Update {
                path,
                to: None,
                chunks: Vec::new(),
            });
        } else if let Some(file) = files.last_mut() {
            add_body_line(file, line);
        }
    }
    Some(files)
}

fn header_path(line: &str, header: &str) -> Option<String> {
    Some(line.trim().strip_prefix(header)?.trim().to_owned())
}

fn add_body_line(file: &mut FilePatch, line: &str) {
    match file {
        FilePatch::Update { to, chunks, .. } => match header_path(line, "*** Move to:") {
            Some(path) => *to = Some(path),
            None => add_chunk_line(chunks, line),
        },
        FilePatch::Add(_, content) => {
            if let Some(added) = line.strip_prefix('+') {
                content.push_str(added);
                content.push('\n');
            }
        }
        FilePatch::Delete(_) => {}
    }
}

fn add_chunk_line(chunks: &mut Vec<Chunk>, line: &str) {
    let anchor = line.strip_prefix("@@");
    let has_lines = |chunk: &Chunk| !chunk.old.is_empty() || !chunk.new.is_empty();
    if chunks
        .last()
        .is_none_or(|last| anchor.is_some() && has_lines(last))
    {
        chunks.push(Chunk::default());
    }
    let Some(chunk) = chunks.last_mut() else {
        return;
    };

    if let Some(anchor) = anchor {
        if !anchor.trim().is_empty() {
            chunk.anchors.push(anchor.trim().to_owned());
        }
        return;
    }

    // A line without a prefix, such as an empty one, is context.
    match line.split_at_checked(1).unwrap_or((" ", line)) {
        ("+", text) => chunk.new.push(NewLine::Added(text.to_owned())),
        ("-", text) => chunk.old.push(text.to_owned()),
        (" ", text) => {
            chunk.new.push(NewLine::Context(chunk.old.len()));
            chunk.old.push(text.to_owned());
        }
        _ => chunk.is_at_end |= line.trim() == "*** End of File",
    }
}

/// Makes typographic dashes, quotes and spaces into those of ASCII.
fn to_ascii_punctuation(line: &str) -> Cow<'_, str> {
    let to_ascii = |c| match c {
        '\u{2010}'..='\u{2015}' | '\u{2212}' => '-',
        '\u{2018}'..='\u{201b}' => '\'',
        '\u{201c}'..='\u{201f}' => '"',
        '\u{a0}' | '\u{2002}'..='\u{200a}' | '\u{202f}' | '\u{205f}' | '\u{3000}' => ' ',
        other => other,
    };
    line.trim().chars().map(to_ascii).collect()
}

/// Finds `wanted` in `lines`, from `from` on: exactly if it can, and else ever more loosely.
fn find_lines(lines: &[&str], wanted: &[String], from: usize) -> Option<usize> {
    let last_start = lines.len().checked_sub(wanted.len())?;
    let normalisers: [fn(&str) -> Cow<str>; 4] = [
        |line| line.trim_end_matches(['\r', '\n']).into(),
        |line| line.trim_end().into(),
        |line| line.trim().into(),
        to_ascii_punctuation,
    ];

    for normalise in normalisers {
        for start in from..=last_start {
            let mut pairs = wanted.iter().zip(&lines[start..]);
            if pairs.all(|(wanted, line)| normalise(wanted) == normalise(line)) {
                return Some(start);
            }
        }
    }
    None
}

/// Splits text into lines with their ends, of which a lone CR is one.
fn split_lines(text: &str) -> Vec<&str> {
    let mut lines = Vec::new();
    let mut start = 0;
    for (index, end) in text.match_indices(['\r', '\n']) {
        if end == "\n" || !text[index + 1..].starts_with('\n') {
            lines.push(&text[start..=index]);
            start = index + 1;
        }
    }
    if start < text.len() {
        lines.push(&text[start..]);
    }
    lines
}

/// The line end of the first line.
fn line_end_of(lines: &[&str]) -> &'static str {
    let first = lines.first().copied().unwrap_or_default();
    ["\r\n", "\r"]
        .into_iter()
        .find(|end| first.ends_with(end))
        .unwrap_or("\n")
}

impl Chunk {
    /// The lines that take the place of `found`.
    fn replacement<'a>(&'a self, found: &[&'a str]) -> Vec<&'a str> {
        let mut lines = Vec::new();
        for line in &self.new {
            match line {
                NewLine::Context(index) => lines.extend(found.get(*index)),
                NewLine::Added(text) => lines.push(text.as_str()),
            }
        }
        lines
    }
    /// Finds the lines `old`, where this chunk may apply.
    fn locate(&self, lines: &[&str], old: &[String], from: usize) -> Option<usize> {
        if self.is_at_end {
            let last_start = lines.len().saturating_sub(old.len());
            return find_lines(lines, old, from.max(last_start));
        }
        find_lines(lines, old, from)
    }
}

/// Returns the text after the chunks, or `None` if one of them does not fit.
pub fn apply_chunks(chunks: &[Chunk], text: &str) -> Option<String> {
    let lines = split_lines(text);
    let mut result: Vec<&str> = Vec::new();
    let mut appended: Vec<&str> = Vec::new();
    let mut copied_until = 0;
    let mut search_from = 0;

    for chunk in chunks {
        for anchor in &chunk.anchors {
            search_from = find_lines(&lines, std::slice::from_ref(anchor), search_from)? + 1;
        }

        let mut old = chunk.old.as_slice();

        if old.is_empty() {
            appended.extend(chunk.replacement(&[]));
            continue;
        }
        // An empty last line may stand only for the end of the file.
        if chunk.locate(&lines, old, search_from).is_none() {
            old = old.strip_suffix(&[String::new()])?;
        }

        let start = chunk.locate(&lines, old, search_from)?;
        result.extend(&lines[copied_until..start]);
        result.extend(chunk.replacement(&lines[start..start + old.len()]));
        copied_until = start + old.len();
        search_from = copied_until;
    }

    result.extend(&lines[copied_until..]);
    result.extend(appended);
    let mut patched = String::with_capacity(text.len());
    for line in result {
        patched += line;
        if !line.ends_with(['\r', '\n']) {
            patched += line_end_of(&lines);
        }
    }
    Some(patched)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn apply(body: &str, text: &str) -> Option<String> {
        let patch = format!("*** Begin Patch\n*** Update File: f\n{body}*** End Patch");
        match &parse_patch(&patch)?[..] {
            [FilePatch::Update { chunks, .. }] => apply_chunks(chunks, text),
            _ => None,
        }
    }

    #[test]
    fn a_chunk_applies_where_its_markers_say() {
        let text = "a\nx\nb\n  x\nx";
        let rows = [
            (
                "an exact match after an anchor",
                "@@ b\n-x\n+y\n",
                text,
                "a\nx\nb\n  x\ny\n",
            ),
            (
                "other indentation",
                "@@\n b\n-x\n+y\n",
                text,
                "a\nx\nb\ny\nx\n",
            ),
            (
                "the end of the file",
                "-x\n*** End of File\n",
                text,
                "a\nx\nb\n  x\n",
            ),
            ("no context", "@@\n+z\n", "a\n", "a\nz\n"),
        ];
        for (row, body, before, after) in rows {
            assert_eq!(apply(body, before).as_deref(), Some(after), "{row}");
        }
    }

    #[test]
    fn a_chunk_whose_lines_are_absent_does_not_apply() {
        assert_eq!(apply("@@\n-absent\n", "a\nx\n"), None);
    }

    #[test]
    fn a_random_edit_written_as_a_patch_gives_the_edited_text() {
        let mut random = fastrand::Rng::with_seed(8);
        for _ in 0..500 {
            let mut text = String::new();
            let mut body = String::new();
            let mut edited = String::new();
            for number in 0..random.usize(1..20) {
                let line = format!("line {number}\n");
                text += &line;
                match random.usize(..4) {
                    0 => body += &format!("@@\n-{line}"),
                    1 => {
                        body += &format!("@@\n {line}+é\n");
                        edited += &format!("{line}é\n");
                    }
                    _ => edited += &line,
                }
            }
            assert_eq!(apply(&body, &text), Some(edited), "{body}");
        }
    }
}
