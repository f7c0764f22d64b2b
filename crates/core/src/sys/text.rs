//! Text from outside, made fit for a terminal, a command line or an agent's context.

use std::borrow::Cow;
use std::path::Path;
use std::time::Duration;

use super::{names, secrets};

/// Makes text into one line that is safe to show: control characters become escapes.
pub fn plain(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for c in text.chars() {
        let changes_layout = matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if c.is_control() || changes_layout {
            line.extend(c.escape_default());
        } else if let Some(byte) = names::byte_of(c) {
            line += &byte.escape_ascii().to_string();
        } else {
            line.push(c);
        }
    }
    line
}

/// Makes a path safe to show.
pub fn path(path: &Path) -> String {
    plain(&path.to_string_lossy())
}

/// Like [`plain`], but keeps line breaks and tabs.
pub fn plain_lines(text: &str) -> String {
    let mut lines = Vec::new();
    for line in text.lines() {
        let cells: Vec<String> = line.split('\t').map(plain).collect();
        lines.push(cells.join("\t"));
    }
    lines.join("\n")
}

/// Shortens text to `limit` characters, with an ellipsis where the rest was.
pub fn cut(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }

    let mut start: String = text.chars().take(limit.saturating_sub(1)).collect();
    start.push('…');
    start
}

/// Puts the start of a text on one plain line, with credentials masked.
pub fn excerpt(text: &str, limit: usize) -> String {
    // Masking comes before the final cut, which could leave half a credential unrecognised.
    let masked = secrets::mask(&cut(text.trim_start(), limit + 400));
    let words: Vec<&str> = masked.split_whitespace().collect();
    cut(&plain(&words.join(" ")), limit)
}

/// The first line of a text.
pub fn first_line(text: &str) -> &str {
    text.lines().next().unwrap_or_default()
}

/// The last `count` lines of a text.
pub fn last_lines(text: &str, count: usize) -> &str {
    let text = text.trim_end();
    match text.rmatch_indices('\n').nth(count.saturating_sub(1)) {
        Some((newline, _)) => &text[newline + 1..],
        None => text,
    }
}

/// Lists up to `limit` items, as in `a, b, c and 4 more`.
pub fn list<T: AsRef<str>>(items: impl IntoIterator<Item = T>, limit: usize) -> String {
    let mut items = items.into_iter();
    let mut shown = Vec::new();
    for item in items.by_ref().take(limit) {
        shown.push(cut(&plain(item.as_ref()), 200));
    }

    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// Counts a noun, as in `1 file` and `2 files`.
pub fn count(number: usize, noun: &str) -> String {
    if number == 1 {
        format!("1 {noun}")
    } else {
        format!("{number} {noun}s")
    }
}

/// Lists ascending numbers as ranges, as in `3-5, 9`.
pub fn ranges(numbers: &[usize]) -> String {
    let mut ranges = Vec::new();
    for consecutive in numbers.chunk_by(|previous, next| previous + 1 == *next) {
        ranges.push(match consecutive {
            [first, .., last] => format!("{first}-{last}"),
            _ => consecutive[0].to_string(),
        });
    }
    list(ranges, 5)
}

/// Formats a duration in its largest whole unit, as in `5m`.
pub fn span(duration: Duration) -> String {
    let seconds = duration.as_secs();
    match seconds {
        0..60 => format!("{seconds}s"),
        60..3600 => format!("{}m", seconds / 60),
        3600..86_400 => format!("{}h", seconds / 3600),
        86_400.. => format!("{}d", seconds / 86_400),
    }
}

/// Quotes text as one word for a POSIX shell.
pub fn quote(word: &str) -> Cow<'_, str> {
    let is_safe = |c: char| c.is_alphanumeric() || "_-./:@%+,=".contains(c);
    if !word.is_empty() && word.chars().all(is_safe) {
        return Cow::Borrowed(word);
    }
    Cow::Owned(format!("'{}'", word.replace('\'', r"'\''")))
}

/// Turns bytes into text: UTF-8, or whatever a byte order mark says. The mark is dropped.
///
/// The error names the first line that is not valid.
pub fn from_bytes(bytes: &[u8]) -> Result<Cow<'_, str>, String> {
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed {
        let offset = text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
        let line = line_at(&text, offset);
        return Err(format!(
            "line {line} is not valid {}; save the file as UTF-8",
            encoding.name()
        ));
    }
    Ok(text)
}

/// Like [`from_bytes`], and makes every kind of line end a newline.
pub fn decode(bytes: &[u8]) -> Result<String, String> {
    Ok(from_bytes(bytes)?.replace("\r\n", "\n").replace('\r', "\n"))
}

/// The number, from 1, of the line that holds the byte at `offset`.
pub(crate) fn line_at(text: &str, offset: usize) -> usize {
    let before = &text.as_bytes()[..offset.min(text.len())];
    1 + memchr::memchr_iter(b'\n', before).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_become_visible() {
        assert_eq!(plain("a\nb\x1b[2J\u{202e}é"), "a\\nb\\u{1b}[2J\\u{202e}é");
    }

    #[test]
    fn consecutive_numbers_form_ranges() {
        assert_eq!(ranges(&[3, 4, 5, 9]), "3-5, 9");
    }

    #[test]
    fn every_way_of_saving_decodes_alike() {
        let marked = "\u{feff}é\r\nb";
        let ways = [
            ("UTF-8 with a mark", marked.as_bytes().to_vec()),
            ("old Mac line ends", "é\rb".as_bytes().to_vec()),
            (
                "UTF-16LE",
                marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            ),
            (
                "UTF-16BE",
                marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            ),
        ];
        for (way, bytes) in ways {
            assert_eq!(decode(&bytes).unwrap(), "é\nb", "{way}");
        }
    }

    #[test]
    fn another_encoding_is_refused_with_its_line() {
        assert_eq!(
            decode(b"a\n\xe9").unwrap_err(),
            "line 2 is not valid UTF-8; save the file as UTF-8"
        );
    }
}
