//! Edit tools that take the nearest text when the old text is not in the file.
//!
//! We cannot know the result of such an inexact edit. We can know which lines are at stake, by
//! looking for matches a little more widely than the host does.

use std::ops::Range;

use super::change::Replacement;

/// Gemini CLI gives up at a difference of a tenth.
const MAX_DIFFERENCE: f64 = 0.12;
/// It does not match shorter texts by their similarity.
const MIN_SIMILAR_BYTES: usize = 10;
/// Nor does it match texts for which the file's lines times the square of the text's length is more.
const MAX_SIMILARITY_WORK: usize = 400_000_000;
/// A block's inner lines must be so similar, on average. OpenCode asks for a half, or more.
const MIN_INNER_SIMILARITY: f64 = 0.45;

/// What an edit tool forgives.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tolerance {
    /// Spaces, escapes, and the shapes of quotes and dashes.
    Spelling,
    /// Also other lines inside a block, if its first and its last line fit.
    InnerLines,
    /// Also a few characters anywhere.
    FewCharacters,
}

/// Replacements that are each looked for in the file as it is now.
#[derive(Clone, Debug, PartialEq)]
pub struct LooseEdit {
    pub replacements: Vec<Replacement>,
    pub tolerance: Tolerance,
}

/// Puts a text in the place of these bytes.
type Splice = (Range<usize>, String);

impl LooseEdit {
    /// The result, if every old text is in the file just as it was given.
    pub(super) fn exact_result(&self, text: &str, max_bytes: u64) -> Option<String> {
        let mut splices = Vec::new();
        let mut added_bytes = 0;
        for replacement in &self.replacements {
            let (spans, new) = find_exact(text, replacement);
            if spans.is_empty() || (spans.len() > 1 && !replacement.all) {
                return None;
            }

            added_bytes += (spans.len() * new.len()) as u64;
            if added_bytes > max_bytes {
                return None;
            }
            splices.extend(spans.into_iter().map(|span| (span, new.clone())));
        }
        Some(apply(text, splices))
    }

    /// The size of the result, if the old texts are taken just as they were given.
    pub(super) fn exact_size(&self, text: &str) -> u64 {
        let mut size = text.len() as u64;
        for replacement in self
            .replacements
            .iter()
            .filter(|replacement| replacement.all)
        {
            let (spans, new) = find_exact(text, replacement);
            let growth = new.len().saturating_sub(replacement.old.len());
            size += spans.len() as u64 * growth as u64;
        }
        size
    }

    /// The result if the tool takes every text that comes near. `None` if that is too large.
    pub(super) fn widest_result(&self, text: &str, max_bytes: u64) -> Option<String> {
        let mut splices = Vec::new();
        let mut added_bytes = 0;
        for replacement in &self.replacements {
            let (exact_spans, new) = find_exact(text, replacement);
            let is_exact = !exact_spans.is_empty();
            let spans = if is_exact {
                exact_spans
            } else {
                find_near(text, &replacement.old, self.tolerance)
            };

            // The tool refuses an old text that is there twice.
            if is_exact && spans.len() > 1 && !replacement.all {
                continue;
            }
            added_bytes += (spans.len() * new.len()) as u64;
            if added_bytes > max_bytes {
                return None;
            }

            for span in spans {
                if is_exact {
                    splices.push((span, new.clone()));
                } else {
                    splices.push(replace_near(text, span, &new));
                }
            }
        }
        Some(apply(text, splices))
    }
}

/// Finds the old text, and returns its places and the new text with the file's line ends.
fn find_exact(text: &str, replacement: &Replacement) -> (Vec<Range<usize>>, String) {
    let has_crlf = text.contains("\r\n");
    let with_line_ends = |piece: &str| {
        let piece = piece.replace("\r\n", "\n");
        if has_crlf {
            piece.replace('\n', "\r\n")
        } else {
            piece
        }
    };

    // An empty old text fills an empty file, and is found in no other.
    let old = with_line_ends(&replacement.old);
    let mut spans = Vec::new();
    if !old.is_empty() || text.is_empty() {
        for (start, _) in text.match_indices(&old) {
            spans.push(start..start + old.len());
        }
    }
    (spans, with_line_ends(&replacement.new))
}

fn find_near(text: &str, old: &str, tolerance: Tolerance) -> Vec<Range<usize>> {
    // The tools look for whole lines first.
    let mut spans = find_any_spelling(text, old);
    if spans.iter().any(|span| covers_lines(text, span)) {
        spans.retain(|span| covers_lines(text, span));
    }
    if !spans.is_empty() {
        return spans;
    }

    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let blocks = match tolerance {
        Tolerance::Spelling => Vec::new(),
        Tolerance::InnerLines => find_by_first_and_last_line(&lines, old),
        Tolerance::FewCharacters => find_by_similarity(&lines, old),
    };

    let mut line_starts = vec![0];
    for line in &lines {
        line_starts.push(line_starts[line_starts.len() - 1] + line.len());
    }
    let without_last_line_end = |block: Range<usize>| {
        let start = line_starts[block.start];
        start..start + text[start..line_starts[block.end]].trim_end().len()
    };
    blocks.into_iter().map(without_last_line_end).collect()
}

/// Whether its first and its last line have only spaces outside it.
fn covers_lines(text: &str, span: &Range<usize>) -> bool {
    let before = text[..span.start].rsplit('\n').next().unwrap_or_default();
    let after = text[span.end..].lines().next().unwrap_or_default();
    before.trim().is_empty() && after.trim().is_empty()
}

/// The characters of a text that count, in their plain shapes, each with its bytes in the text.
fn significant_characters(text: &str) -> impl Iterator<Item = (char, Range<usize>)> {
    let mut is_escaped = false;
    text.char_indices().filter_map(move |(start, character)| {
        let is_escaped_space = is_escaped && matches!(character, 'n' | 'r' | 't');
        is_escaped = character == '\\';

        let plain = match character {
            _ if character.is_whitespace() || is_escaped || is_escaped_space => return None,
            '\u{2018}'..='\u{201b}' => '\'',
            '\u{201c}'..='\u{201f}' => '"',
            '\u{2010}'..='\u{2015}' | '\u{2212}' => '-',
            other => other,
        };
        Some((plain, start..start + character.len_utf8()))
    })
}

fn squeeze(text: &str) -> String {
    significant_characters(text)
        .map(|(character, _)| character)
        .collect()
}

fn find_any_spelling(text: &str, old: &str) -> Vec<Range<usize>> {
    let wanted = squeeze(old);
    if wanted.is_empty() {
        return Vec::new();
    }

    // For each byte of `squeezed`, the bytes of `text` that its character came from.
    let mut squeezed = String::new();
    let mut origins = Vec::new();
    for (character, origin) in significant_characters(text) {
        squeezed.push(character);
        origins.resize(squeezed.len(), origin);
    }

    squeezed
        .match_indices(&wanted)
        .map(|(at, _)| origins[at].start..origins[at + wanted.len() - 1].end)
        .collect()
}

/// Finds the blocks that start and end as `old` does, and have about its length and content.
fn find_by_first_and_last_line(lines: &[&str], old: &str) -> Vec<Range<usize>> {
    let wanted: Vec<&str> = old.lines().map(str::trim).collect();
    let [first, inner @ .., last] = &wanted[..] else {
        return Vec::new();
    };
    let slack = (wanted.len() / 4).max(1);

    let mut blocks = Vec::new();
    for start in (0..lines.len()).filter(|start| lines[*start].trim() == *first) {
        let mut ends = start + 2..lines.len().min(start + wanted.len() + slack);
        let Some(end) = ends.find(|end| lines[*end].trim() == *last) else {
            continue;
        };

        let found = &lines[start + 1..end];
        let mut similarity = 0.0;
        for (line, wanted_line) in found.iter().zip(inner) {
            similarity += strsim::normalized_levenshtein(line.trim(), wanted_line);
        }
        let compared = found.len().min(inner.len()) as f64;
        if found.len().abs_diff(inner.len()) <= slack
            && similarity >= MIN_INNER_SIMILARITY * compared
        {
            blocks.push((similarity / compared.max(1.0), start..end + 1));
        }
    }
    keep_best(blocks)
}

/// Finds the blocks with as many lines as `old` that differ from it in few characters.
fn find_by_similarity(lines: &[&str], old: &str) -> Vec<Range<usize>> {
    let work = lines.len().saturating_mul(old.chars().count().pow(2));
    if old.len() < MIN_SIMILAR_BYTES || work > MAX_SIMILARITY_WORK {
        return Vec::new();
    }
    let wanted = squeeze(old);
    let line_count = old.lines().count();
    let max_distance = (old.len() as f64 * MAX_DIFFERENCE) as usize;
    let squeezed: Vec<String> = lines.iter().map(|line| squeeze(line)).collect();

    let mut blocks = Vec::new();
    for (start, window) in squeezed.windows(line_count).enumerate() {
        let found = window.concat();
        if least_distance(&found, &wanted) > max_distance {
            continue;
        }
        let distance = strsim::levenshtein(&found, &wanted);
        if distance <= max_distance {
            blocks.push((-(distance as f64), start..start + line_count));
        }
    }
    keep_best(blocks)
}

/// A quick lower bound of the edit distance: it disregards the order of the characters.
fn least_distance(one: &str, other: &str) -> usize {
    let mut surplus = [0_isize; 128];
    for character in one.chars() {
        surplus[character as usize % 128] += 1;
    }
    for character in other.chars() {
        surplus[character as usize % 128] -= 1;
    }
    surplus
        .iter()
        .map(|count| count.unsigned_abs())
        .sum::<usize>()
        / 2
}

/// Keeps the blocks with the highest score. A tool takes the best match, or refuses to choose.
fn keep_best(mut blocks: Vec<(f64, Range<usize>)>) -> Vec<Range<usize>> {
    let best = blocks
        .iter()
        .map(|(score, _)| *score)
        .fold(f64::MIN, f64::max);
    blocks.retain(|(score, _)| *score == best);
    blocks.into_iter().map(|(_, block)| block).collect()
}

/// Replaces an inexact match. A line that the new text repeats keeps the spelling that it has.
fn replace_near(text: &str, span: Range<usize>, new: &str) -> Splice {
    let start = text[..span.start].rfind('\n').map_or(0, |at| at + 1);
    let end = text[span.end..]
        .find('\n')
        .map_or(text.len(), |at| span.end + at + 1);
    let replaced = [&text[start..span.start], new.trim(), &text[span.end..end]].concat();

    let mut old_lines: Vec<(String, &str)> = text[start..end]
        .split_inclusive('\n')
        .map(|line| (squeeze(line), line))
        .collect();
    let mut result = String::new();
    for line in replaced.split_inclusive('\n') {
        let squeezed = squeeze(line);
        match old_lines.iter().position(|(old, _)| *old == squeezed) {
            Some(index) => result += old_lines.remove(index).1,
            None => result += line,
        }
    }
    (start..end, result)
}

/// Makes the splices. Of two that overlap, the second only removes its text.
fn apply(text: &str, mut splices: Vec<Splice>) -> String {
    splices.sort_by_cached_key(|(span, _)| span.start);

    let mut result = String::with_capacity(text.len());
    let mut copied = 0;
    for (span, new) in splices {
        if span.start >= copied {
            result += &text[copied..span.start];
            result += &new;
        }
        copied = copied.max(span.end);
    }
    result + &text[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &str = "def f():\n    a = 1\n    b = 22\n    return a\n\nprint(‘é’)\n";

    fn edit(tolerance: Tolerance, old: &str, new: &str) -> LooseEdit {
        let replacement = Replacement {
            old: old.to_owned(),
            new: new.to_owned(),
            all: false,
        };
        LooseEdit {
            replacements: vec![replacement],
            tolerance,
        }
    }

    #[test]
    fn a_stale_block_is_found_only_by_a_tool_that_forgives_it() {
        let stale = "def f():\n    a = 1\n    b = 2\n    return a";
        for (tolerance, expected) in [
            (Tolerance::Spelling, FILE),
            (Tolerance::InnerLines, "gone\n\nprint(‘é’)\n"),
            (Tolerance::FewCharacters, "gone\n\nprint(‘é’)\n"),
        ] {
            let edit = edit(tolerance, stale, "gone");

            assert_eq!(edit.exact_result(FILE, 1000), None);
            assert_eq!(edit.widest_result(FILE, 1000).unwrap(), expected);
        }
    }

    #[test]
    fn a_line_that_is_only_repeated_stays_as_it_is() {
        let edit = edit(Tolerance::Spelling, "a = 1\nb = 22", "a = 5\nb = 22");

        assert_eq!(
            edit.widest_result(FILE, 1000).unwrap(),
            FILE.replace('1', "5")
        );
    }

    #[test]
    fn a_whole_line_is_preferred_to_a_part_of_another() {
        let edit = edit(Tolerance::Spelling, "\tcount = 1", "count = 2");

        let result = edit.widest_result("  max_count = 10\n  count = 1\n", 1000);

        assert_eq!(result.unwrap(), "  max_count = 10\n  count = 2\n");
    }

    #[test]
    fn any_piece_of_a_file_is_found_with_its_spaces_and_quotes_changed() {
        let mut random = fastrand::Rng::with_seed(1);
        let characters: Vec<char> = FILE.chars().collect();
        for _ in 0..500 {
            let start = random.usize(..characters.len());
            let end = random.usize(start..=characters.len());
            let before: String = characters[..start].iter().collect();
            let piece: String = characters[start..end].iter().collect();
            let typed = piece
                .replace(' ', "\t")
                .replace('\n', "\\n")
                .replace('‘', "'");

            let spans = find_any_spelling(FILE, &typed);

            let place = before.len()..before.len() + piece.len();
            let overlaps = |span: &Range<usize>| span.start < place.end && place.start < span.end;
            assert_eq!(
                spans.iter().any(overlaps),
                !piece.trim().is_empty(),
                "{typed:?}"
            );
        }
    }
}
