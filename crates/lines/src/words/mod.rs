//! Making one author's change without the words that others had put on the same lines.
//!
//! In doubt this gives up: a refused commit can be made later, but a wrong one stays.

mod junction;
mod tokens;

use std::collections::HashSet;

use self::junction::{Splice, are_independent, enclosing_bracket, is_closer, is_opener};

use self::tokens::{Tokens, diff_tokens, is_blank, is_line_end, is_word};
use crate::diff::{Hunk, slides};
use crate::nesting::parents;
use crate::text::Lines;

/// What a change may do to others' words that it replaces entirely.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Replacing {
    /// It waits for them, unless it only removes a block that they are in.
    Waits,
    /// It takes their place, because nobody will commit them.
    Supersedes,
}

/// Counts the bytes that have to be removed or added to turn one text into another.
pub(crate) fn distance(old: &[u8], new: &[u8]) -> usize {
    let old = Tokens::of(old);
    let new = Tokens::of(new);

    let mut bytes = 0;
    for hunk in diff_tokens(&old, &new) {
        let changed = old.all[hunk.old].iter().chain(&new.all[hunk.new]);
        bytes += changed.map(|token| token.len()).sum::<usize>();
    }
    bytes
}

/// Merges two changes to `base` word by word. Returns `None` unless they stand apart.
pub fn merge_words(base: &[u8], ours: &[u8], theirs: &[u8]) -> Option<Vec<u8>> {
    reapply(base, theirs, ours, Replacing::Waits)
}

/// Makes the change from `before` to `after` in `target`, which is `before` without some of others'
/// changes. Returns `None` if the change needs those.
pub(crate) fn reapply(
    before: &[u8],
    after: &[u8],
    target: &[u8],
    replacing: Replacing,
) -> Option<Vec<u8>> {
    if target == before || target == after {
        return Some(after.to_vec());
    }

    let before = Tokens::of(before);
    let after = Tokens::of(after);
    let target = Tokens::of(target);
    let mut undos = placements(&before, &target);
    let changes = placements(&before, &after);

    let mut splices = Vec::new();
    for change in &changes {
        if undos
            .iter()
            .any(|undo| change.iter().any(|place| undo.contains(place)))
        {
            continue;
        }

        if let Some(place) = place_apart(&before.all, change, &mut undos) {
            splices.push(place);
        } else {
            splices.push(supersede(&before, &after, change, &mut undos, replacing)?);
        }
    }

    if undos.iter().any(|undo| is_ambiguous(undo, &splices)) {
        return None;
    }
    let undos: Vec<Splice> = undos.into_iter().map(|places| places[0].clone()).collect();
    if loses_its_context(&before, &after, &splices, &undos) {
        return None;
    }

    let mut merged = apply(&before.all, [undos, splices].concat())?;
    let known_pairs = neighbouring_pairs(&[&before.all, &after.all, &target.all]);
    drop_stray_commas(&mut merged, &known_pairs);

    // Tokens that are neighbours in none of the three texts, such as `(` and `=`, are a bad join.
    if !neighbouring_pairs(&[&merged]).is_subset(&known_pairs) {
        return None;
    }
    Some(merged.concat())
}

/// The equivalent places of one hunk, the likeliest first. Repeated tokens let it slide.
type Placements<'a> = Vec<Splice<'a>>;

fn placements<'a>(old: &Tokens, new: &'a Tokens<'a>) -> Vec<Placements<'a>> {
    let hunks = diff_tokens(old, new);
    let to_splice = |hunk: Hunk| Splice {
        old: hunk.old,
        new: &new.all[hunk.new],
    };

    let mut all = Vec::new();
    for index in 0..hunks.len() {
        let mut shifts: Vec<isize> = slides(&old.all, &new.all, &hunks, index).collect();
        shifts.sort_by_cached_key(|by| by.unsigned_abs());

        let mut places: Placements = shifts
            .iter()
            .map(|by| to_splice(hunks[index].shifted(*by)))
            .collect();
        // Whole lines stay whole: cut elsewhere, they would seem to be parts of their neighbours.
        let is_whole_lines = |place: &Splice| {
            old.line_starting_at(place.old.start).is_some()
                && old.line_starting_at(place.old.end).is_some()
                && place.new.last().is_none_or(|token| is_line_end(token))
        };
        if places.iter().any(is_whole_lines) {
            places.retain(is_whole_lines);
        }
        all.push(places);
    }
    all
}

/// Whether a change lies between equal lines, of which it is not known which one is the other's.
fn is_ambiguous(undo: &Placements, changes: &[Splice]) -> bool {
    let is_repeated = |place: &Splice| {
        place.new.is_empty() && undo.iter().any(|other| other.old.start == place.old.end)
    };
    let lies_between = |place: &Splice| {
        changes
            .iter()
            .any(|change| change.old.start == place.old.end && !change.new.is_empty())
    };
    undo.iter()
        .any(|place| is_repeated(place) && lies_between(place))
}

/// Finds a place for the change at which it needs none of the tokens that are undone. The undos
/// keep only the places that go with it.
fn place_apart<'a>(
    text: &Lines,
    change: &Placements<'a>,
    undos: &mut [Placements],
) -> Option<Splice<'a>> {
    let fits = |place: &&Splice| {
        undos
            .iter()
            .all(|undo| undo.iter().any(|undo| are_independent(text, undo, place)))
    };
    let place = change.iter().find(fits)?;

    for undo in undos {
        undo.retain(|undo| are_independent(text, undo, place));
    }
    Some(place.clone())
}

/// Lets a change take the place of the undos that lie wholly inside it, where that is allowed.
fn supersede<'a>(
    before: &Tokens,
    after: &Tokens,
    change: &Placements<'a>,
    undos: &mut Vec<Placements>,
    replacing: Replacing,
) -> Option<Splice<'a>> {
    for place in change {
        let is_covered =
            |undo: &Splice| place.old.start <= undo.old.start && undo.old.end <= place.old.end;
        let mut covered = Vec::new();
        let mut others = Vec::new();
        for undo in undos.iter() {
            match undo.iter().find(|undo| is_covered(undo)) {
                Some(undo) => covered.push(undo),
                None => others.push(undo.clone()),
            }
        }

        let is_allowed = replacing == Replacing::Supersedes
            || removes_block_around(before, after, place, &covered);
        if is_allowed
            && let Some(place) = place_apart(&before.all, &vec![place.clone()], &mut others)
        {
            *undos = others;
            return Some(place);
        }
    }
    None
}

/// Whether the change removes lines that have others' words in them, and does not move them.
fn removes_block_around(
    before: &Tokens,
    after: &Tokens,
    change: &Splice,
    covered: &[&Splice],
) -> bool {
    let Some(first) = before.line_starting_at(change.old.start) else {
        return false;
    };
    let Some(end) = before.line_starting_at(change.old.end) else {
        return false;
    };

    let others_tokens: usize = covered.iter().map(|undo| undo.old.len()).sum();
    if !change.new.is_empty() || others_tokens == change.old.len() {
        return false;
    }

    for line in first..end {
        let span = before.span(line..line + 1);
        let is_others = covered
            .iter()
            .any(|undo| undo.old.start < span.end && span.start < undo.old.end);
        let has_words = before.all[span].iter().any(|token| is_word(token));
        if is_others && has_words && after.lines.contains(&before.lines[line]) {
            return false;
        }
    }
    true
}

/// Whether an undo takes away the bracket or the block that one of the changes is in.
fn loses_its_context(
    before: &Tokens,
    after: &Tokens,
    changes: &[Splice],
    undos: &[Splice],
) -> bool {
    let is_undone = |token: usize| {
        let is_removed =
            |undo: &Splice| undo.old.contains(&token) && !undo.new.contains(&before.all[token]);
        undos.iter().any(is_removed)
    };

    for change in changes {
        if enclosing_bracket(&before.all[..change.old.start]).is_some_and(is_undone) {
            return true;
        }

        for parent in parents_of_new_lines(before, after, change) {
            let span = before.span(parent..parent + 1);
            let is_whole_line =
                |undo: &Splice| undo.old.start <= span.start && span.end <= undo.old.end;
            if undos.iter().any(is_whole_line) {
                return true;
            }
        }
    }
    false
}

/// If the change adds whole lines, returns the lines above it whose blocks those are in.
fn parents_of_new_lines(before: &Tokens, after: &Tokens, change: &Splice) -> Vec<usize> {
    let Some(position) = before.line_starting_at(change.old.start) else {
        return Vec::new();
    };
    let added = change.new.concat();
    let added = crate::text::split_lines(&added);
    if !added.iter().all(|line| after.lines.contains(line)) {
        return Vec::new();
    }

    let lines = [&before.lines[..position], &added].concat();
    let mut found: Vec<usize> = parents(&lines)[position..]
        .iter()
        .flatten()
        .copied()
        .collect();
    found.retain(|parent| *parent < position);
    found
}

/// Makes all the splices. Returns `None` if two overlap.
fn apply<'a>(text: &Lines<'a>, mut splices: Vec<Splice<'a>>) -> Option<Vec<&'a [u8]>> {
    splices.sort_by_cached_key(|splice| (splice.old.start, splice.old.end));

    let mut merged = Vec::new();
    let mut next = 0;
    for splice in splices {
        merged.extend(text.get(next..splice.old.start)?);
        merged.extend(splice.new);
        next = splice.old.end;
    }
    merged.extend(&text[next..]);
    Some(merged)
}

/// Two tokens that follow each other on a line, blanks aside. All words count as the same.
type Pair<'a> = [&'a [u8]; 2];

fn kind_of(token: &[u8]) -> &[u8] {
    if is_word(token) || matches!(token, b"\"" | b"'") {
        b"word"
    } else {
        token
    }
}

/// Lists the pairs of punctuation. A word may follow or precede anything, as it does in some
/// language.
fn neighbouring_pairs<'a>(texts: &[&Lines<'a>]) -> HashSet<Pair<'a>> {
    let mut pairs = HashSet::new();
    for text in texts {
        let mut kinds: Vec<&[u8]> = text.iter().map(|token| kind_of(token)).collect();
        kinds.retain(|kind| !is_blank(kind));

        for pair in kinds.windows(2) {
            let is_separator = |kind: &[u8]| is_opener(kind) || kind == b",";
            let is_suspect =
                is_separator(pair[0]) && (pair[1] == b"," || is_closer(pair[1]) || pair[1] == b"=");
            if is_suspect {
                pairs.insert([pair[0], pair[1]]);
            }
        }
    }
    pairs
}

/// Drops the comma that is left when a list's only other item is taken out, as in `f(, b)`.
fn drop_stray_commas(tokens: &mut Vec<&[u8]>, known_pairs: &HashSet<Pair>) {
    let mut index = 1;
    while index < tokens.len() {
        if tokens[index] != b"," {
            index += 1;
            continue;
        }

        let has_blank = tokens.get(index + 1).is_some_and(|token| is_blank(token));
        let end = index + 1 + usize::from(has_blank);
        let previous = tokens[index - 1];
        let is_first = is_opener(previous) && !known_pairs.contains(&[previous, b","]);
        let is_last = tokens
            .get(end)
            .is_some_and(|next| is_closer(next) && !known_pairs.contains(&[b",".as_slice(), next]));
        if is_first || is_last {
            tokens.drain(index..end);
        } else {
            index += 1;
        }
    }
}

#[cfg(test)]
mod tests;
