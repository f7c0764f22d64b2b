//! A prompt that asks for one read-only job on each of three or more files or folders.

use std::ops::Range;

use maestro_core::Task;

use super::order::{is_order, names_a_revision};
use super::words::{ABBREVIATIONS, JOBS, Word, has_any, orders_an_edit, split_words};

/// Longer prompts hold more than one request, or pasted text.
const MAX_PROMPT_LENGTH: usize = 2000;
const MIN_FILES: usize = 3;

/// Returns one task for each file in the prompt's list.
pub(super) fn tasks(
    prompt: &str,
    exists: &dyn Fn(&str) -> bool,
    is_revision: &dyn Fn(&str) -> bool,
) -> Option<Vec<Task>> {
    let prompt = prompt.trim();
    let is_command_or_quote = prompt.starts_with(['/', '<', '!', '#', '>', '"', '$']);
    if prompt.len() > MAX_PROMPT_LENGTH || is_command_or_quote || prompt.contains("```") {
        return None;
    }
    let words = split_words(prompt);
    if !has_any(&words, JOBS) {
        return None;
    }

    let list = find_list(&words, exists);
    let names = distinct_names(&words[list.clone()], exists);
    let mut outside_list = words[..list.start].iter().chain(&words[list.end..]);
    let names_other_files = outside_list.any(|word| looks_like_path(word) && exists(word.text));
    if names.len() < MIN_FILES
        || names_other_files
        || orders_an_edit(&words)
        || !is_order(&words, &list)
        || names_a_revision(&words, is_revision)
    {
        return None;
    }

    let before = &prompt[..words[list.start].range.start];
    let after = &prompt[words[list.end - 1].range.end..];
    let to_task = |name: &str| Task {
        prompt: format!("{before}{name}{after}"),
        ..Task::default()
    };
    Some(names.into_iter().map(to_task).collect())
}

fn looks_like_path(word: &Word) -> bool {
    if word.text.contains('/') {
        return true;
    }
    let Some((_, extension)) = word.text.rsplit_once('.') else {
        return false;
    };
    extension.len() <= 5
        && extension.starts_with(char::is_alphabetic)
        && !ABBREVIATIONS.contains(&word.text)
}

/// Finds the longest stretch of words that are only names and what joins them.
fn find_list(words: &[Word], exists: &dyn Fn(&str) -> bool) -> Range<usize> {
    let mut longest = 0..0;
    let mut start = None;
    for (index, word) in words.iter().enumerate() {
        let is_name = looks_like_path(word) || (!word.is(JOBS) && exists(word.text));
        if !is_name {
            if !word.is("and & + plus also the as well") {
                start = None;
            }
            continue;
        }

        let stretch = *start.get_or_insert(index)..index + 1;
        if stretch.len() > longest.len() {
            longest = stretch;
        }
        if word.ends_sentence() {
            start = None;
        }
    }
    longest
}

/// Returns each file or folder of the list once.
fn distinct_names<'a>(list: &[Word<'a>], exists: &dyn Fn(&str) -> bool) -> Vec<&'a str> {
    let mut names: Vec<&str> = Vec::new();
    for word in list {
        let name = word.text.trim_start_matches("./");
        let is_whole_folder = name.trim_matches(['.', '/']).is_empty();
        let is_repeat = names
            .iter()
            .any(|known| known.trim_end_matches('/') == name.trim_end_matches('/'));
        if !is_whole_folder && !is_repeat && exists(name) {
            names.push(name);
        }
    }
    names
}
