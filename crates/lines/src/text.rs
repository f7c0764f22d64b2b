//! Splitting bytes into lines, and joining them again.

/// A text's lines, each with its line end.
pub type Lines<'a> = [&'a [u8]];

/// Whether the content is binary, by git's test: a NUL in the first 8,000 bytes.
pub fn is_binary(bytes: &[u8]) -> bool {
    let start = &bytes[..bytes.len().min(8000)];
    memchr::memchr(0, start).is_some()
}

/// Splits content into lines. Binary content is one line, so that it has one author.
pub fn split_lines(bytes: &[u8]) -> Vec<&[u8]> {
    if is_binary(bytes) {
        return vec![bytes];
    }

    // Sized first: growing would touch twice the memory, and page faults are most of a hook's time.
    let mut lines = Vec::with_capacity(count_lines(bytes));
    let mut start = 0;
    for newline in memchr::memchr_iter(b'\n', bytes) {
        lines.push(&bytes[start..=newline]);
        start = newline + 1;
    }
    if start < bytes.len() {
        lines.push(&bytes[start..]);
    }
    lines
}

/// Counts the lines that [`split_lines`] would give.
pub fn count_lines(bytes: &[u8]) -> usize {
    if is_binary(bytes) {
        return 1;
    }

    let newlines = memchr::memchr_iter(b'\n', bytes).count();
    if lacks_final_newline(bytes) {
        newlines + 1
    } else {
        newlines
    }
}

/// Counts the bytes that two texts have in common at their start, and after that at their end.
pub fn common_ends(left: &[u8], right: &[u8]) -> (usize, usize) {
    // Whole blocks are compared many times faster than single bytes.
    const BLOCK: usize = 256;

    let blocks = left.chunks_exact(BLOCK).zip(right.chunks_exact(BLOCK));
    let mut start = BLOCK * blocks.take_while(|(a, b)| a == b).count();
    let bytes = left[start..].iter().zip(&right[start..]);
    start += bytes.take_while(|(a, b)| a == b).count();

    let (left, right) = (&left[start..], &right[start..]);
    let blocks = left.rchunks_exact(BLOCK).zip(right.rchunks_exact(BLOCK));
    let mut end = BLOCK * blocks.take_while(|(a, b)| a == b).count();
    let bytes = left.iter().rev().zip(right.iter().rev()).skip(end);
    end += bytes.take_while(|(a, b)| a == b).count();
    (start, end)
}

/// How all of a text's lines end.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LineEnds {
    Lf,
    Crlf,
}

impl LineEnds {
    /// Returns `None` for a text with both kinds or with neither, and for binary content.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        let all = memchr::memchr_iter(b'\n', bytes).count();
        let with_return = memchr::memmem::find_iter(bytes, b"\r\n").count();
        if all == 0 || is_binary(bytes) {
            None
        } else if with_return == 0 {
            Some(Self::Lf)
        } else if with_return == all {
            Some(Self::Crlf)
        } else {
            None
        }
    }

    /// Returns the text with line ends of this kind.
    pub fn convert(self, bytes: &[u8]) -> Vec<u8> {
        let mut converted = Vec::with_capacity(bytes.len());
        for line in bytes.split_inclusive(|byte| *byte == b'\n') {
            let Some(content) = line.strip_suffix(b"\n") else {
                converted.extend(line);
                continue;
            };
            converted.extend(content.strip_suffix(b"\r").unwrap_or(content));
            if self == Self::Crlf {
                converted.push(b'\r');
            }
            converted.push(b'\n');
        }
        converted
    }
}

/// Whether a byte is part of a name or a number.
pub(crate) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// Appends a line to a text. A former last line gains the line end that it lacked.
pub(crate) fn push_line(text: &mut Vec<u8>, line: &[u8]) {
    if lacks_final_newline(text) && !line.is_empty() {
        text.push(b'\n');
    }
    text.extend_from_slice(line);
}

fn lacks_final_newline(bytes: &[u8]) -> bool {
    !bytes.is_empty() && !bytes.ends_with(b"\n")
}

/// Whether git has marked a conflict in the text.
pub fn has_conflict_markers(text: &[u8]) -> bool {
    split_lines(text)
        .iter()
        .any(|line| line.starts_with(b"<<<<<<< "))
}

#[cfg(test)]
mod tests {
    use super::common_ends;

    #[test]
    fn common_ends_stop_at_the_changed_bytes() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let (start, end) = (random.usize(..900), random.usize(..900));
            let left = "s".repeat(start) + &"l".repeat(random.usize(..300)) + &"e".repeat(end);
            let right = "s".repeat(start) + &"r".repeat(random.usize(1..300)) + &"e".repeat(end);

            assert_eq!(common_ends(left.as_bytes(), right.as_bytes()), (start, end));
        }
    }
}
