//! Lays text out by the terminal columns that it takes. A character can take none, one or two.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Adds spaces after the text until it fills `columns`.
pub(crate) fn pad(text: &str, columns: usize) -> String {
    let missing = columns.saturating_sub(text.width());
    format!("{text}{}", " ".repeat(missing))
}

/// Shortens text to `columns`, with an ellipsis where the rest was.
pub(crate) fn truncate(text: &str, columns: usize) -> String {
    if text.width() <= columns {
        return text.to_owned();
    }
    let Some(mut room) = columns.checked_sub(1) else {
        return String::new();
    };

    let mut start = String::new();
    for c in text.chars() {
        let Some(room_left) = room.checked_sub(c.width().unwrap_or(0)) else {
            break;
        };
        room = room_left;
        start.push(c);
    }
    start + "…"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn padding_counts_columns() {
        for (text, padded) in [
            ("ab", "ab    "),
            ("日本", "日本  "),
            ("e\u{301}", "e\u{301}     "),
            ("too long", "too long"),
        ] {
            assert_eq!(pad(text, 6), padded, "{text}");
        }
    }

    #[test]
    fn truncating_counts_columns() {
        for (text, columns, cut) in [
            ("abcd", 4, "abcd"),
            ("abcde", 4, "abc…"),
            ("日本語", 4, "日…"),
            ("a", 0, ""),
        ] {
            assert_eq!(truncate(text, columns), cut, "{text} in {columns}");
        }
    }
}
