//! A prompt that begins `parallel:`, with a list.

use maestro_core::Task;

use super::words::{JOBS, Word, orders_an_edit, words};

/// What follows a bullet or a number.
fn item(line: &str) -> Option<&str> {
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let marks: &[char] = if rest.len() < line.len() {
        &['.', ')', ':']
    } else {
        &['-', '*', '•', '+']
    };
    rest.strip_prefix(marks)?
        .strip_prefix(char::is_whitespace)
        .map(str::trim)
}

/// A list on one line: `1. a 2. b`, or `a; b`.
fn inline_items(text: &str) -> Vec<String> {
    let mut items: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match (
            word.trim_start_matches('(').strip_suffix(['.', ')'])
                == Some(&(items.len() + 1).to_string()),
            items.last_mut(),
        ) {
            (true, _) => items.push(String::new()),
            (false, Some(last)) => last.extend([" ", word]),
            (false, None) => return text.split([';', '\n']).map(str::to_owned).collect(),
        }
    }
    items
}

/// `None` unless the prompt begins so. With no list there is no task, and that plan is refused.
pub(super) fn tasks(prompt: &str) -> Option<Vec<Task>> {
    let (head, body) = prompt.split_once(':')?;
    if !head.trim().eq_ignore_ascii_case("parallel") {
        return None;
    }
    let (mut items, mut shared, mut depth): (Vec<String>, String, _) =
        (Vec::new(), String::new(), usize::MAX);
    for line in body.lines().filter(|line| !line.trim().is_empty()) {
        let indent = line.len() - line.trim_start().len();
        match (
            item(line.trim_start()).filter(|_| indent <= depth.saturating_add(1)),
            items.last_mut(),
        ) {
            (Some(text), _) => {
                items.push(text.to_owned());
                depth = depth.min(indent);
            }
            (None, Some(last)) if indent > depth => last.extend(["\n", line.trim()]),
            (None, _) => shared.extend(["\n", line.trim()]),
        }
    }
    if items.len() < 2 {
        (items, shared) = (inline_items(body), String::new());
        items.retain(|item| !item.trim().is_empty());
    }
    let task = |item: &String| {
        let (item, words) = (item.trim().trim_end_matches([',', ';']), words(item));
        let reads = words
            .iter()
            .find(|word| word.text.starts_with(char::is_alphabetic) && !word.is("after and please"))
            .is_some_and(|verb| {
                verb.is(JOBS) || verb.is("explain inspect investigate examine read list compare")
            });
        Task {
            prompt: format!("{item}{shared}"),
            needs: needs(&words),
            writes: !reads || orders_an_edit(&words),
            ..Task::default()
        }
    };
    Some(items.iter().filter(|_| items.len() > 1).map(task).collect())
}

/// The tasks in "after 1 and 2", but none in "after 3 retries".
fn needs(words: &[Word]) -> Vec<String> {
    let number = |word: &Word| {
        word.lower
            .trim_start_matches(['#', 'w'])
            .parse::<u32>()
            .ok()
    };
    let mut needs = Vec::new();
    for (index, _) in words
        .iter()
        .enumerate()
        .filter(|(_, word)| word.is("after"))
    {
        let named: Vec<&Word> = words[index + 1..]
            .iter()
            .take_while(|word| number(word).is_some() || word.is("and & both task* step* item*"))
            .collect();
        let next = words.get(index + 1 + named.len());
        let is_complete = index == 0
            || named
                .last()
                .is_some_and(|last| last.mark != ' ' || number(last).is_none())
            || next.is_none_or(|next| {
                next.starts_line || next.is("is are has have finish* complete* land*")
            });
        needs.extend(
            named
                .into_iter()
                .filter(|_| is_complete)
                .filter_map(number)
                .map(|number| format!("W{number}")),
        );
    }
    needs
}
