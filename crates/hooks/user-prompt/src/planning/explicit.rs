//! A prompt that begins `parallel:`, with a list.

use maestro_core::Task;

use super::words::{JOBS, Word, orders_an_edit, split_words};

/// Verbs that order only reading, beside [`JOBS`].
const READING_VERBS: &str = "explain inspect investigate examine read list compare";

#[derive(Default)]
struct List {
    items: Vec<String>,
    /// The lines outside the list, which every task gets.
    shared_text: String,
}

/// Returns `None` unless the prompt begins so. Without a list there is no task, and that plan is
/// refused later.
pub(super) fn tasks(prompt: &str) -> Option<Vec<Task>> {
    let (head, body) = prompt.split_once(':')?;
    if !head.trim().eq_ignore_ascii_case("parallel") {
        return None;
    }

    let mut list = parse_bulleted_list(body);
    if list.items.len() < 2 {
        list = List {
            items: parse_inline_list(body),
            ..List::default()
        };
    }
    if list.items.len() < 2 {
        return Some(Vec::new());
    }
    Some(
        list.items
            .iter()
            .map(|item| to_task(item, &list.shared_text))
            .collect(),
    )
}

fn parse_bulleted_list(body: &str) -> List {
    let mut list = List::default();
    let mut item_indent = usize::MAX;
    for line in body.lines().filter(|line| !line.trim().is_empty()) {
        let indent = line.len() - line.trim_start().len();
        // A bullet that is indented further belongs to the item above it.
        let is_top_level = indent <= item_indent.saturating_add(1);

        if is_top_level && let Some(text) = strip_bullet(line.trim_start()) {
            list.items.push(text.to_owned());
            item_indent = item_indent.min(indent);
        } else if indent > item_indent
            && let Some(item) = list.items.last_mut()
        {
            item.extend(["\n", line.trim()]);
        } else {
            list.shared_text.extend(["\n", line.trim()]);
        }
    }
    list
}

/// Returns what follows a bullet or a number.
fn strip_bullet(line: &str) -> Option<&str> {
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let after_bullet = if after_number.len() < line.len() {
        after_number.strip_prefix(['.', ')', ':'])?
    } else {
        line.strip_prefix(['-', '*', '•', '+'])?
    };
    Some(after_bullet.strip_prefix(char::is_whitespace)?.trim())
}

/// Parses a list on one line: `1. a 2. b`, or `a; b`.
fn parse_inline_list(body: &str) -> Vec<String> {
    let mut items: Vec<String> = Vec::new();
    for word in body.split_whitespace() {
        let next_number = (items.len() + 1).to_string();
        if word.trim_start_matches('(').strip_suffix(['.', ')']) == Some(&next_number) {
            items.push(String::new());
        } else if let Some(item) = items.last_mut() {
            item.extend([" ", word]);
        } else {
            items = body.split([';', '\n']).map(str::to_owned).collect();
            break;
        }
    }
    items.retain(|item| !item.trim().is_empty());
    items
}

fn to_task(item: &str, shared_text: &str) -> Task {
    let words = split_words(item);
    let is_verb =
        |word: &&Word| word.text.starts_with(char::is_alphabetic) && !word.is("after and please");
    let first_verb = words.iter().find(is_verb);
    let only_reads = first_verb.is_some_and(|verb| verb.is(JOBS) || verb.is(READING_VERBS))
        && !orders_an_edit(&words);

    let text = item.trim().trim_end_matches([',', ';']);
    Task {
        prompt: format!("{text}{shared_text}"),
        needs: needed_tasks(&words),
        writes: !only_reads,
        ..Task::default()
    }
}

/// Finds the tasks in "after 1 and 2", but none in "after 3 retries".
fn needed_tasks(words: &[Word]) -> Vec<String> {
    let number_in = |word: &Word| {
        word.lowercase
            .trim_start_matches(['#', 'w'])
            .parse::<u32>()
            .ok()
    };
    let names_task =
        |word: &&Word| number_in(word).is_some() || word.is("and & both task* step* item*");

    let mut needs = Vec::new();
    for (index, word) in words.iter().enumerate() {
        if !word.is("after") {
            continue;
        }
        let following = &words[index + 1..];
        let (named, rest) = following.split_at(following.iter().take_while(names_task).count());

        // The numbers are tasks unless they count the noun that follows.
        let ends_phrase = named
            .last()
            .is_some_and(|last| last.punctuation.is_some() || number_in(last).is_none());
        let has_no_noun = rest.first().is_none_or(|next| {
            next.starts_line || next.is("is are has have finish* complete* land*")
        });
        if index == 0 || ends_phrase || has_no_noun {
            needs.extend(
                named
                    .iter()
                    .filter_map(number_in)
                    .map(|number| format!("W{number}")),
            );
        }
    }
    needs
}
