//! Curly quotes, which a model cannot type. An edit tool lets straight ones stand for them.

const CURLY_SINGLE: [char; 2] = ['‘', '’'];
const CURLY_DOUBLE: [char; 2] = ['“', '”'];

fn straighten(text: &str) -> String {
    text.replace(CURLY_SINGLE, "'").replace(CURLY_DOUBLE, "\"")
}

/// Finds the first part of `text` that differs from `wanted` at most in the shape of its quotes.
pub(super) fn find_with_any_quotes<'a>(text: &'a str, wanted: &str) -> Option<&'a str> {
    let straight = straighten(text);
    let skipped = straight[..straight.find(&straighten(wanted))?]
        .chars()
        .count();

    let (start, _) = text.char_indices().nth(skipped)?;
    let found = text[start..].chars().take(wanted.chars().count());
    Some(&text[start..start + found.map(char::len_utf8).sum::<usize>()])
}

/// Curls those kinds of quote in `text` that are curly in `example`.
pub(super) fn curl_like(text: &str, example: &str) -> String {
    let curls_single = example.contains(CURLY_SINGLE);
    let curls_double = example.contains(CURLY_DOUBLE);

    let mut curled = String::with_capacity(text.len());
    let mut opens = true;
    for c in text.chars() {
        let side = usize::from(!opens);
        curled.push(match c {
            '\'' if curls_single => CURLY_SINGLE[side],
            '"' if curls_double => CURLY_DOUBLE[side],
            other => other,
        });
        opens = " \t\r\n([{—–".contains(c);
    }
    curled
}
