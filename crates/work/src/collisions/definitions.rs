//! Finds the names that source code defines and uses, by its words alone.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::Path;

use memchr::memmem;

const PYTHON: &str = "py pyi";
const JAVASCRIPT: &str = "js jsx mjs cjs ts tsx mts vue svelte";
const RUST: &str = "rs";

/// Languages in which one file can use another's names. Each is a list of extensions.
const LANGUAGES: [&str; 9] = [
    PYTHON,
    JAVASCRIPT,
    RUST,
    "go",
    "java kt scala",
    "rb",
    "php",
    "swift",
    "cs",
];

/// The words that come right before a name which is being defined.
const KEYWORDS: [&str; 15] = [
    "def",
    "class",
    "fn",
    "func",
    "fun",
    "function",
    "struct",
    "enum",
    "trait",
    "interface",
    "type",
    "const",
    "static",
    "module",
    "record",
];

const MIN_METHOD_CHARS: usize = 11;
const MAX_NAMES_SEARCHED: usize = 100;

/// Returns the extensions of a file's language, if we know that.
pub(super) fn language_of(path: &str) -> Option<&'static str> {
    let (_, extension) = path.rsplit_once('.')?;
    LANGUAGES
        .into_iter()
        .find(|language| language.split(' ').any(|known| known == extension))
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// Returns the name with which a text starts. This runs for every changed line, so it reads bytes.
fn leading_name(text: &str) -> &str {
    let name_bytes = text.bytes().take_while(|byte| is_name_char(*byte as char));
    &text[..name_bytes.count()]
}

/// Whether a name has several words. One word, such as `parse`, has too many other meanings.
fn is_distinctive(name: &str) -> bool {
    let bytes = name.trim_matches('_').as_bytes();
    let starts_word = |pair: &[u8]| {
        pair[0] == b'_' || (pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
    };
    bytes.len() >= 6 && !name.ends_with("__") && bytes.windows(2).any(starts_word)
}

fn is_comment(line: &str) -> bool {
    matches!(
        line.as_bytes().trim_ascii_start(),
        [b'#', ..] | [b'/', b'/' | b'*', ..] | [b'*', b' ', ..]
    )
}

/// Returns the name that a line defines for other files to use.
pub(super) fn defined_by(line: &str) -> Option<&str> {
    if is_comment(line) {
        return None;
    }

    // A Go method's receiver stands between the keyword and the name.
    if let Some(method) = line.strip_prefix("func (") {
        let name = leading_name(method.split_once(") ")?.1);
        return Some(name).filter(|name| is_distinctive(name));
    }

    // As in `MAX_SIZE = 3` at the top of a module.
    let first_name = leading_name(line);
    if line[first_name.len()..].starts_with(" = ") {
        return Some(first_name).filter(|name| is_distinctive(name));
    }

    let mut words = line.split_ascii_whitespace().take(5).peekable();
    while let Some(word) = words.next() {
        let ends_head = |byte| matches!(byte, b'=' | b'"' | b'\'' | b'{');
        if word.bytes().any(ends_head) || word == "import" || word == "private" {
            return None;
        }
        let is_local = word == "const" && line.starts_with([' ', '\t']);
        // In Java and C#, a type follows `static`.
        let is_modifier = word == "static" && !words.peek()?.ends_with(':');
        if KEYWORDS.contains(&word)
            && !is_local
            && !is_modifier
            && !KEYWORDS.contains(words.peek()?)
        {
            let name = leading_name(words.next()?);
            // A short method, such as `is_empty`, has namesakes in every library.
            let is_short_method = line.starts_with([' ', '\t']) && name.len() < MIN_METHOD_CHARS;
            return Some(name).filter(|name| is_distinctive(name) && !is_short_method);
        }
    }
    None
}

/// Lists the lines of a text that have a name as a whole word.
fn lines_with<'a>(text: &'a [u8], name: &str) -> Vec<&'a str> {
    let mut lines = Vec::new();
    for start in memmem::find_iter(text, name) {
        let line_start = memchr::memrchr(b'\n', &text[..start]).map_or(0, |end| end + 1);
        let line_end = memchr::memchr(b'\n', &text[start..]).map_or(text.len(), |end| start + end);
        if let Ok(line) = str::from_utf8(&text[line_start..line_end])
            && line.split(|c| !is_name_char(c)).any(|word| word == name)
        {
            lines.push(line);
        }
    }
    lines
}

pub(super) fn defines(text: &[u8], name: &str) -> bool {
    lines_with(text, name)
        .iter()
        .any(|line| defined_by(line) == Some(name))
}

/// Whether the code of a text has a name. Comments and plain strings do not count.
pub(super) fn mentions(text: &[u8], name: &str) -> bool {
    let is_in_code = |line: &&str| {
        let is_outside_quotes =
            |(start, _)| line[..start].matches(['"', '\'']).count().is_multiple_of(2);
        !is_comment(line) && line.match_indices(name).any(is_outside_quotes)
    };
    lines_with(text, name).iter().any(is_in_code)
}

/// Whether a file may get a name from another: it is the same one, or names that one or its folder.
/// In most languages, the files of one folder need not name each other.
pub(super) fn may_use_from(user: &str, text: &[u8], defining: &str) -> bool {
    let (user, defining_path) = (Path::new(user), Path::new(defining));
    let needs_import = matches!(language_of(defining), Some(PYTHON | JAVASCRIPT | RUST));
    if user == defining_path || (!needs_import && user.parent() == defining_path.parent()) {
        return true;
    }

    let module = defining_path.with_extension("");
    let text = text.to_ascii_lowercase();
    let is_named = |part: &str| {
        !lines_with(&text, &part.to_lowercase().replace('-', "_")).is_empty()
            || (part.contains(['-', '.']) && memmem::find(&text, part.as_bytes()).is_some())
    };
    module
        .iter()
        .filter_map(OsStr::to_str)
        .chain(["crate", "super"])
        .any(is_named)
}

/// Lists the names that `before` defines, and that are gone from the code of `after`.
pub(super) fn removed_names<'a>(before: &'a [u8], after: &[u8]) -> Vec<&'a str> {
    // Most edits are small, so only the lines of the changed middle are read.
    let (prefix, suffix) = maestro_lines::common_ends(before, after);
    let end = before.len() - suffix;
    let start = memchr::memrchr(b'\n', &before[..prefix]).map_or(0, |end| end + 1);
    let end = memchr::memchr(b'\n', &before[end..]).map_or(before.len(), |rest| end + rest);

    let lines = str::from_utf8(&before[start..end])
        .unwrap_or_default()
        .lines();

    // Each name costs a search of the whole file, so those that plainly stay are left out first.
    let new_end = (after.len() + end).saturating_sub(before.len()).max(start);
    let new_lines = str::from_utf8(&after[start..new_end])
        .unwrap_or_default()
        .lines();
    let mut seen: HashSet<&str> = new_lines.filter_map(defined_by).collect();

    let mut names = Vec::new();
    for name in lines.filter_map(defined_by) {
        if seen.insert(name) {
            names.push(name);
        }
    }

    names.truncate(MAX_NAMES_SEARCHED);
    names.retain(|name| !is_still_offered(after, name));
    names
}

/// Whether a file defines a name, or passes it on from another.
fn is_still_offered(text: &[u8], name: &str) -> bool {
    let is_import = |line: &str| {
        let first_word = line.split_whitespace().next().unwrap_or_default();
        ["import", "from", "export", "pub"].contains(&first_word)
            || line.trim().trim_end_matches(',') == name
    };
    lines_with(text, name).iter().any(|line| {
        defined_by(line) == Some(name) || (is_import(line) && defined_by(line).is_none())
    })
}

#[cfg(test)]
mod tests {
    use super::{defined_by, removed_names};

    #[test]
    fn a_definition_is_found_by_its_keyword() {
        for (line, name) in [
            ("    async def order_total(self):", Some("order_total")),
            (
                "pub(crate) const fn order_total<T>() {",
                Some("order_total"),
            ),
            (
                "export default class OrderTotal extends Sum {",
                Some("OrderTotal"),
            ),
            ("export const orderTotal = () => 1;", Some("orderTotal")),
            ("func (c *Cart) OrderTotal() int {", Some("OrderTotal")),
            ("ORDER_LIMIT = 3", Some("ORDER_LIMIT")),
            ("  const orderTotal = 1;", None),
            ("def parse(text):", None),
            ("    pub fn is_empty(&self) {", None),
            ("public static StringBuilder render() {", None),
            ("# def order_total():", None),
            ("x = type order_total", None),
            ("import type OrderTotal from 'x';", None),
        ] {
            assert_eq!(defined_by(line), name, "{line}");
        }
    }

    #[test]
    fn a_name_is_removed_unless_the_file_still_offers_it() {
        let before = b"import os\ndef order_total():\n    pass\n";
        for (after, names) in [
            (
                "import os\ndef order_totals():\n    pass\n",
                &["order_total"][..],
            ),
            ("", &["order_total"]),
            ("import os\ndef order_total(items):\n    pass\n", &[]),
            ("import os\nfrom sums import order_total\n", &[]),
        ] {
            assert_eq!(removed_names(before, after.as_bytes()), names, "{after}");
        }
    }

    #[test]
    fn a_name_that_is_reported_was_defined_and_is_not_any_more() {
        let pieces = ["def ", "a_name", "b_name", "\n", "\n", " ", "é", "(", " = "];
        let mut random = fastrand::Rng::with_seed(3);
        let mut text = || -> String { (0..8).map(|_| random.choice(pieces).unwrap()).collect() };

        for _ in 0..20_000 {
            let (before, after) = (text(), text());
            for name in removed_names(before.as_bytes(), after.as_bytes()) {
                assert!(super::defines(before.as_bytes(), name), "{before:?}");
                assert!(!super::defines(after.as_bytes(), name), "{after:?}");
            }
        }
    }
}
