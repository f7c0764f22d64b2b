//! Reads and applies diffs in the format of `diff -u` and `git diff`.

/// The changes to one file.
#[derive(Debug, Default)]
pub(crate) struct FileDiff {
    /// `None` if the diff creates the file.
    pub(crate) old_name: Option<String>,
    /// `None` if it deletes the file.
    pub(crate) new_name: Option<String>,
    hunks: Vec<Hunk>,
}

#[derive(Debug, Default)]
struct Hunk {
    old: Side,
    new: Side,
}

/// A hunk's lines before or after the change.
#[derive(Debug, Default)]
struct Side {
    /// From 1, as its header says.
    first_line: usize,
    length: usize,
    /// Each with its line end, if it has one.
    lines: Vec<String>,
}

impl Side {
    /// Reads a range such as `12,3`.
    fn parse(range: &str) -> Option<Self> {
        let (first_line, length) = range.split_once(',').unwrap_or((range, "1"));
        Some(Self {
            first_line: first_line.parse().ok()?,
            length: length.parse().ok()?,
            lines: Vec::new(),
        })
    }

    /// Whether it has the length that its header says, and a line end after all but the last line.
    fn is_sound(&self) -> bool {
        self.lines.len() == self.length
            && self
                .lines
                .iter()
                .rev()
                .skip(1)
                .all(|line| line.ends_with('\n'))
    }

    fn is_complete(&self) -> bool {
        self.lines.len() >= self.length
    }
}

impl Hunk {
    fn parse_header(line: &str) -> Option<Self> {
        let (old, rest) = line.strip_prefix("@@ -")?.split_once(" +")?;
        let (new, _) = rest.split_once(" @@")?;
        Some(Self {
            old: Side::parse(old)?,
            new: Side::parse(new)?,
        })
    }

    fn add_line(&mut self, line: &str) {
        // Editors take the blank off an empty line of context.
        let (marker, text) = match line.split_at_checked(1) {
            Some((marker @ ("+" | "-" | " "), text)) => (marker, text),
            _ => (" ", line),
        };
        if marker != "+" {
            self.old.lines.push(text.to_owned());
        }
        if marker != "-" {
            self.new.lines.push(text.to_owned());
        }
    }
}

/// Reads a diff's files. `stripped_folders` is the number that `-p` takes.
pub(crate) fn parse_diff(text: &str, stripped_folders: usize) -> Vec<FileDiff> {
    let name_in = |header: &str| {
        let name = header.trim_end_matches(['\r', '\n']).split('\t').next()?;
        if name == "/dev/null" {
            return None;
        }
        let name = name
            .splitn(stripped_folders.saturating_add(1), '/')
            .last()?;
        Some(name.to_owned())
    };

    let mut files: Vec<FileDiff> = Vec::new();
    let mut lines = text.split_inclusive('\n').peekable();
    while let Some(line) = lines.next() {
        if let Some(old) = line.strip_prefix("--- ")
            && let Some(new) = lines.peek().and_then(|next| next.strip_prefix("+++ "))
        {
            files.push(FileDiff {
                old_name: name_in(old),
                new_name: name_in(new),
                hunks: Vec::new(),
            });
        } else if let Some(mut hunk) = Hunk::parse_header(line)
            && let Some(file) = files.last_mut()
        {
            while !(hunk.old.is_complete() && hunk.new.is_complete())
                && let Some(line) = lines.next()
            {
                let lacks_line_end = lines.next_if(|next| next.starts_with('\\')).is_some();
                if lacks_line_end {
                    hunk.add_line(line.trim_end_matches('\n'));
                } else {
                    hunk.add_line(line);
                }
            }
            file.hunks.push(hunk);
        }
    }
    files
}

impl FileDiff {
    pub(crate) fn reverse(&mut self) {
        std::mem::swap(&mut self.old_name, &mut self.new_name);
        for hunk in &mut self.hunks {
            std::mem::swap(&mut hunk.old, &mut hunk.new);
        }
    }

    /// Returns the text after the change. Each hunk goes to the nearest place where it fits
    /// exactly, and without one the result is `None`.
    pub(crate) fn apply(&self, text: &str) -> Option<String> {
        let lines: Vec<&str> = text.split_inclusive('\n').collect();
        let mut result = String::new();
        let mut copied_until = 0;

        for Hunk { old, new } in &self.hunks {
            if !old.is_sound() || !new.is_sound() {
                return None;
            }

            // A range without lines names the line before it.
            let expected = old.first_line.saturating_sub(usize::from(old.length > 0));
            let start = (copied_until..=lines.len().checked_sub(old.lines.len())?)
                .filter(|start| lines[*start..start + old.lines.len()] == old.lines)
                .min_by_key(|start| start.abs_diff(expected))?;

            result += &lines[copied_until..start].concat();
            result += &new.lines.concat();
            copied_until = start + old.lines.len();
        }

        Some(result + &lines[copied_until..].concat())
    }
}

#[cfg(test)]
mod tests {
    use super::parse_diff;

    const DIFF: &str =
        "--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n a\n-b\n\\ No newline at end of file\n+é\n";

    #[test]
    fn a_hunk_applies_at_the_nearest_place_and_in_reverse() {
        let mut diff = parse_diff(DIFF, 1).remove(0);

        assert_eq!(diff.new_name.as_deref(), Some("f"));
        assert_eq!(diff.apply("x\na\nb").as_deref(), Some("x\na\né\n"));
        assert_eq!(diff.apply("a\nc\n"), None);

        diff.reverse();
        assert_eq!(diff.apply("a\né\n").as_deref(), Some("a\nb"));
    }

    #[test]
    fn a_damaged_diff_that_applies_can_be_reversed() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..5000 {
            let mut chars: Vec<char> = DIFF.chars().collect();
            let index = random.usize(..chars.len());
            chars[index] = random
                .choice(['0', '9', ' ', '\n', '-', '+', '\\', 'é'])
                .unwrap();

            for mut diff in parse_diff(&String::from_iter(chars), random.usize(..3)) {
                if let Some(changed) = diff.apply("a\nb") {
                    diff.reverse();
                    assert!(diff.apply(&changed).is_some(), "{diff:?}");
                }
            }
        }
    }
}
