//! Text from outside, made fit for a terminal, a command line or an agent's context.

use std::borrow::Cow;
use std::time::Duration;

/// One line with no control characters: they are shown as escapes.
pub fn plain(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            line.extend(c.escape_default());
        } else {
            line.push(c);
        }
    }
    line
}

/// A path, safe to show.
pub fn path(path: &std::path::Path) -> String {
    plain(&path.to_string_lossy())
}

/// Like [`plain`], but keeps line breaks and tabs.
pub fn plain_lines(text: &str) -> String {
    let line = |line: &str| line.split('\t').map(plain).collect::<Vec<_>>().join("\t");
    text.lines().map(line).collect::<Vec<_>>().join("\n")
}

/// At most `limit` characters, with an ellipsis where the rest was.
pub fn cut(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    text.chars()
        .take(limit.saturating_sub(1))
        .chain(['…'])
        .collect()
}

/// The start of a text on one plain line, with credentials masked.
pub fn excerpt(text: &str, limit: usize) -> String {
    // Masking comes before the final cut, which could leave half a credential unrecognised.
    let masked = crate::secrets::mask(&cut(text.trim_start(), limit + 400));
    cut(
        &plain(&masked.split_whitespace().collect::<Vec<_>>().join(" ")),
        limit,
    )
}

pub fn last_lines(text: &str, count: usize) -> &str {
    let text = text.trim_end();
    text.rmatch_indices('\n')
        .nth(count.saturating_sub(1))
        .map_or(text, |(at, _)| &text[at + 1..])
}

/// `a, b, c and 4 more`.
pub fn list<T: AsRef<str>>(items: impl IntoIterator<Item = T>, limit: usize) -> String {
    let mut items = items.into_iter();
    let shown: Vec<String> = items
        .by_ref()
        .take(limit)
        .map(|item| cut(&plain(item.as_ref()), 200))
        .collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// `1 file`, `2 files`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `3-5, 9` for the ascending numbers 3, 4, 5 and 9.
pub fn ranges(numbers: &[usize]) -> String {
    let range = |run: &[usize]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    list(numbers.chunk_by(|a, b| a + 1 == *b).map(range), 5)
}

pub fn span(duration: Duration) -> String {
    match duration.as_secs() {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m", seconds / 60),
        seconds @ ..86_400 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}

/// Whether all of `text` fits a pattern in which `*` stands for anything.
pub fn fits(pattern: &str, text: &str) -> bool {
    let Some((first, more)) = pattern.split_once('*') else {
        return pattern == text;
    };
    let (middle, last) = more.rsplit_once('*').unwrap_or(("", more));
    let skip = |rest: &'_ str, part: &str| rest.find(part).map(|at| at + part.len());
    let between = text
        .strip_prefix(first)
        .and_then(|rest| rest.strip_suffix(last));
    between
        .and_then(|rest| {
            middle
                .split('*')
                .try_fold(rest, |rest, part| Some(&rest[skip(rest, part)?..]))
        })
        .is_some()
}

/// One word for a POSIX shell.
pub fn quote(word: &str) -> Cow<'_, str> {
    if !word.is_empty()
        && word
            .chars()
            .all(|c| c.is_alphanumeric() || "_-./:@%+,=".contains(c))
    {
        return word.into();
    }
    format!("'{}'", word.replace('\'', r"'\''")).into()
}

/// A file as editors save it: UTF-8 or UTF-16, with or without a byte order mark, with any line ends.
pub fn decode(bytes: &[u8]) -> Result<String, String> {
    let wide = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = rest.as_chunks().0.iter().copied().map(unit).collect();
        String::from_utf16(&units)
            .map_err(|_| "it is not valid UTF-16; save it as UTF-8".to_owned())
    };
    let text = match bytes {
        [0xff, 0xfe, rest @ ..] => wide(rest, u16::from_le_bytes)?,
        [0xfe, 0xff, rest @ ..] => wide(rest, u16::from_be_bytes)?,
        _ => String::from_utf8(bytes.to_vec()).map_err(|error| {
            let line = line_at(bytes, error.utf8_error().valid_up_to());
            format!("line {line} is not valid UTF-8; save the file as UTF-8")
        })?,
    };
    Ok(text
        .trim_start_matches('\u{feff}')
        .replace("\r\n", "\n")
        .replace('\r', "\n"))
}

/// The number, from 1, of the line that holds the byte at `offset`.
pub(crate) fn line_at(bytes: &[u8], offset: usize) -> usize {
    1 + memchr::memchr_iter(b'\n', &bytes[..offset.min(bytes.len())]).count()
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
        let wide: Vec<u8> = "\u{feff}é\r\nb"
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        for bytes in ["\u{feff}é\r\nb".as_bytes(), "é\rb".as_bytes(), &wide] {
            assert_eq!(decode(bytes).unwrap(), "é\nb");
        }
        assert_eq!(
            decode(b"a\n\xe9").unwrap_err(),
            "line 2 is not valid UTF-8; save the file as UTF-8"
        );
    }
}
