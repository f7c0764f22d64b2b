//! The subject of a worker's commit.

use maestro_core::text;

const MAX_CHARS: usize = 72;

/// What a worker is asked to begin a line of its answer with.
pub(super) const MARKER: &str = "Commit subject:";

/// Returns the subject that the worker has given, or else the start of its task.
pub(super) fn subject_for(answer: &str, task: &str) -> String {
    let given = answer
        .lines()
        .rev()
        .find_map(|line| Some(line.split_once(MARKER)?.1));
    let mut given = given.unwrap_or_default().trim_matches(['*', ' ']);
    for quote in ['`', '"'] {
        if let Some(inner) = given
            .strip_prefix(quote)
            .and_then(|rest| rest.strip_suffix(quote))
            && !inner.contains(quote)
        {
            given = inner;
        }
    }
    let sentence = if given.is_empty() {
        first_sentence(task)
    } else {
        given
    };

    let mut subject = String::new();
    for word in text::excerpt(sentence, 2 * MAX_CHARS).split(' ') {
        if !subject.is_empty() && subject.chars().count() + word.chars().count() >= MAX_CHARS {
            break;
        }
        if !subject.is_empty() {
            subject.push(' ');
        }
        subject += word;
    }
    text::cut(subject.trim_end_matches(['.', ',', ':', ';']), MAX_CHARS)
}

/// Returns a task's first sentence, without a prefix such as "after 1 and 2:".
fn first_sentence(task: &str) -> &str {
    let mut line = text::first_line(task.trim_start()).trim_start_matches(['#', ' ']);
    if let Some(rest) = line.strip_prefix("after ").or(line.strip_prefix("After "))
        && rest.starts_with(|c: char| c.is_ascii_digit() || c == 'W')
        && let Some((_, order)) = rest.split_once([':', ','])
    {
        line = order;
    }
    line.split(". ").next().unwrap_or(line)
}

#[cfg(test)]
mod tests {
    use super::subject_for;

    #[test]
    fn a_subject_is_the_workers_own_or_whole_words_of_its_task() {
        let long = "word ".repeat(30);
        for (answer, task, subject) in [
            (
                "Done.\n**Commit subject:** `Add a cache`",
                "speed it up",
                "Add a cache",
            ),
            (
                "Done.",
                "after 1 and 2: Fix the parser. It fails on tabs.",
                "Fix the parser",
            ),
            ("Commit subject: `a` for `b`", "x", "`a` for `b`"),
            ("Commit subject:", &long, &long[..69]),
        ] {
            assert_eq!(subject_for(answer, task), subject);
        }
    }
}
