//! Which line opens the block that another line is in.
//!
//! This goes by layout, which every language has and which needs no parser.

use std::ops::Range;

use crate::text::Lines;

/// The first words of lines that go on with the statement above them.
const CONTINUATIONS: [&[u8]; 8] = [
    b"else", b"elif", b"elsif", b"except", b"catch", b"finally", b"rescue", b"end",
];

/// Returns the width of a line's indentation. A blank line has none.
pub(crate) fn indentation(line: &[u8]) -> Option<usize> {
    line.iter().position(|byte| !byte.is_ascii_whitespace())
}

/// For each line, finds the line that opens its block, its statement or its `[section]`.
pub(crate) fn parents(lines: &Lines) -> Vec<Option<usize>> {
    let mut parents = Vec::with_capacity(lines.len());
    // The index and indentation of each line whose block is still open, the innermost last.
    let mut open: Vec<(usize, usize)> = Vec::new();
    let mut section = None;

    for (index, line) in lines.iter().enumerate() {
        let Some(depth) = indentation(line) else {
            parents.push(None);
            continue;
        };
        let code = line.trim_ascii();

        // A comment may stand at any depth, so it opens and closes nothing.
        if is_comment(code) {
            let outer = open.iter().rfind(|(_, outer_depth)| *outer_depth < depth);
            parents.push(outer.map(|(outer, _)| *outer));
            continue;
        }

        // In YAML, a list may stand at the depth of its key.
        let is_under_key = |(key, key_depth): &(usize, usize)| {
            *key_depth == depth && lines[*key].trim_ascii().ends_with(b":")
        };
        let depth = depth + usize::from(code.starts_with(b"- ") && open.iter().any(is_under_key));

        let mut sibling = None;
        while let Some((above, above_depth)) = open.pop_if(|(_, above_depth)| *above_depth >= depth)
        {
            if above_depth == depth {
                sibling = Some(above);
            }
        }

        if depth == 0 && is_section_header(code) {
            section = Some(index);
            parents.push(None);
        } else if sibling.is_some() && is_continuation(code) {
            parents.push(sibling);
        } else {
            parents.push(open.last().map(|(outer, _)| *outer).or(section));
        }
        open.push((index, depth));
    }
    parents
}

/// Whether some lines are set off by blank ones and have an indented body, as a function has.
pub(crate) fn is_whole_definition(text: &Lines, range: &Range<usize>) -> bool {
    let is_blank = |index: usize| {
        text.get(index)
            .is_none_or(|line| indentation(line).is_none())
    };
    let starts_apart = range.start == 0 || is_blank(range.start - 1) || is_blank(range.start);
    let ends_apart = is_blank(range.end) || is_blank(range.end.saturating_sub(1));

    let depths = || {
        text[range.clone()]
            .iter()
            .filter_map(|line| indentation(line))
    };
    let Some(first) = depths().next() else {
        return false;
    };
    let next = text[range.end..].iter().find_map(|line| indentation(line));
    let is_complete =
        depths().all(|depth| depth >= first) && next.is_none_or(|depth| depth <= first);

    starts_apart && ends_apart && is_complete && depths().any(|depth| depth > first)
}

/// Whether a line says something about the one below it: a decorator, an attribute or a comment.
pub(crate) fn is_annotation(line: &[u8]) -> bool {
    let code = line.trim_ascii();
    is_comment(code)
        || [b"@".as_slice(), b"/*", b"* ", b"*/"]
            .iter()
            .any(|start| code.starts_with(start))
}

fn is_comment(code: &[u8]) -> bool {
    code.starts_with(b"#") || code.starts_with(b"//")
}

fn is_section_header(code: &[u8]) -> bool {
    code.starts_with(b"[") && code.ends_with(b"]") && !code.contains(&b',')
}

fn is_continuation(code: &[u8]) -> bool {
    let mut words = code.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
    b"})]".contains(&code[0])
        || words
            .next()
            .is_some_and(|word| CONTINUATIONS.contains(&word))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::split_lines;

    #[test]
    fn the_last_lines_parent_is_the_line_that_opens_its_block() {
        for (text, expected) in [
            (
                "class A:\n    def a():\n        pass\n\n    def b():\n",
                Some(0),
            ),
            ("def a():\n    pass\ndef b():\n", None),
            ("if a:\n    pass\nelse:\n", Some(0)),
            ("if a:\n    pass\nelsewhere()\n", None),
            ("fn a() {\n    1\n}\n", Some(0)),
            ("def a():\n# a note\n    pass\n", Some(0)),
            ("[a]\nx = 1\n[b]\ny = 2\nz = 3\n", Some(2)),
            ("[a]\nx = 1\n[b]\n", None),
            ("allow:\n- x\ndeny:\n- y\n- z\n", Some(2)),
            ("Some prose.\n- y\n", None),
        ] {
            let parents = parents(&split_lines(text.as_bytes()));
            assert_eq!(parents[parents.len() - 1], expected, "{text}");
        }
    }
}
