//! Tells an order to do a job on each listed file from other talk about those files.

use std::ops::Range;

use super::words::{EDITS, JOBS, Word, has_any, is_at};

const MAX_WORDS_BEFORE_LIST: usize = 24;

/// What may stand before the job's name.
const COURTESY: &str = "please pls plz can could would will you u kindly i i'd we need want like \
    to go ahead and let's lets now next also ok okay hey hi so just first mind help me us do run \
    perform give provide conduct take have look at over through read a an one-* two-* three-* \
    high-level separate individual concise proper quick quickly brief briefly short thorough \
    thoroughly careful carefully detailed deep full security code performance accessibility \
    separately independently individually in parallel for each of these the following files \
    folders file them then";

/// These make it one job on all the files together.
const TOGETHER: &str = "compar* versus vs differ* between across interact* interplay together \
    another others consisten* inconsisten* relation* relate* duplicat* overlap* share same rank* \
    cleanest whole combin* unified similar* circular coupl* architecture agree* disagree* match \
    mismatch* sync contradict* end-to-end integration among* jointly collectively redundan* \
    repeated repetition copy-pasted group unit holistic*";

/// What may stand right before the list, if not the job's name.
const INTRODUCES_LIST: &str = "in of on for at over through within inside under from what these \
    those following each all the file* folder* director* module* doc* script* page* source* three \
    four five six";

/// Before the list, these make it a question, a statement, or a job on something else.
const NO_ORDER: &str = "why how whether which if when where is are was were has have had should \
    must needs failed fails failure log logs trace traceback output said says found shows showed \
    not no except but without everything";

const STATEMENT_VERBS: &str = "is are was were has have had went looks look found showed shows \
    failed fails passed done complete completed finished pending";

/// These ask for the job to be done by the agent itself, or not now.
const NOT_BY_WORKERS: &str = "yourself myself sequential* serial* inline manually personally later \
    tomorrow yet nevermind wait unless";

/// What a negation must be about in order to rule workers out.
const NEGATED_OBJECTS: &str = "worker* parallel* agent* subagent* sub-agent* spawn* fan* run \
    delegat* split* start now review analy* audit summar* mind";

/// What may follow the list directly.
const QUALIFIERS: &str = "for in with from on to against before regarding about looking focusing \
    checking paying using according per do does contain* say says separately individually \
    independently briefly thoroughly carefully quickly closely again now please each one line as \
    so like w.r.t wrt concerning when where under at director* folder* files modules";

/// How a further clause may begin. Any other verb might order more than reading.
const REPORTING: &str = "report list tell give show flag note point suggest recommend propose \
    focus look check keep be ignore skip include highlight identify find explain describe rate let \
    pay cite call mention quote say provide return spot watch prioriti* make use don't dont do no \
    never only thanks thank i i'm i'd we we're it's these they they're one any anything each for \
    what are is in read-only especially mainly";

/// These point at one particular thing.
const DETERMINERS: &str = "the my our your this";

/// Whether the words around the list order the job, now, with nothing that speaks against workers.
pub(super) fn is_order(words: &[Word], list: &Range<usize>) -> bool {
    let head = head_of(words, list.start);
    let last_name = &words[list.end - 1];
    let tail = &words[list.end..];

    head.len() <= MAX_WORDS_BEFORE_LIST
        && has_job_as_verb(head, tail)
        && !has_any(head, NO_ORDER)
        && !is_question(head)
        && !is_speakers_own_plan(head)
        && !is_job_a_noun(head)
        && !is_list_pasted(head)
        && !is_statement(head, last_name, tail)
        && !prepares_an_edit(tail)
        && only_qualifies(last_name, tail)
        && !is_one_joint_job(words)
        && !is_about_one_change(words, list)
        && !rules_out_workers(words)
}

/// Returns the words of the order that stand before the list.
fn head_of<'a, 'p>(words: &'a [Word<'p>], list_start: usize) -> &'a [Word<'p>] {
    // The list may be a sentence of its own, after the order.
    let earlier = &words[..list_start.saturating_sub(1)];
    let start = earlier
        .iter()
        .rposition(Word::ends_sentence)
        .map_or(0, |end| end + 1);
    let head = &words[start..list_start];

    // "Before the release, review ..." is an order for now.
    if is_at(head, 0, "before ahead")
        && let Some(comma) = head.iter().position(|word| word.punctuation == Some(','))
    {
        return &head[comma + 1..];
    }
    head
}

/// Whether the first word that is no courtesy names a job, and not as in "Reviewing ...".
fn has_job_as_verb(head: &[Word], tail: &[Word]) -> bool {
    let Some(verb) = head.iter().chain(tail).find(|word| !word.is(COURTESY)) else {
        return false;
    };
    let is_bare_gerund = verb.lowercase.ends_with("ing") && !has_any(head, "mind");
    verb.is(JOBS) && !is_bare_gerund
}

/// "Do you review ...?" is a question, but "Can you review ...?" is an order.
fn is_question(head: &[Word]) -> bool {
    let asks_about_habit = is_at(head, 0, "do") && is_at(head, 1, "you i we");
    let asks_about_others = is_at(head, 0, "can could would will") && !is_at(head, 1, "you u we");
    asks_about_habit || asks_about_others
}

/// As in "I will review ...".
fn is_speakers_own_plan(head: &[Word]) -> bool {
    has_phrase(head, "i we", "will can could just do also", 1)
        || has_phrase(head, "can could", "i", 1)
}

/// As in "Audit passed for ..." and "Review notes on ...".
fn is_job_a_noun(head: &[Word]) -> bool {
    head.windows(3).any(|three| {
        let is_about_job = three[1].lowercase.ends_with("ed")
            || three[1].is(STATEMENT_VERBS)
            || three[1].is("results findings notes status ready due");
        three[0].is(JOBS) && is_about_job && three[2].is("for on of")
    })
}

/// Whether the list is part of pasted text, and not the object of the order.
fn is_list_pasted(head: &[Word]) -> bool {
    let Some((last, earlier)) = head.split_last() else {
        return false;
    };
    // A colon before the list's own introduces pasted text.
    let has_earlier_colon = earlier.iter().any(|word| word.punctuation == Some(':'));
    let is_introduced = last.is(JOBS)
        || last.is(INTRODUCES_LIST)
        || (last.punctuation.is_some() && !has_any(head, "this"));
    has_earlier_colon || !is_introduced
}

/// As in "Review of a, b and c is done".
fn is_statement(head: &[Word], last_name: &Word, tail: &[Word]) -> bool {
    let Some(next) = tail.first() else {
        return false;
    };
    let continues_sentence = !next.starts_line && !last_name.ends_main_clause();
    continues_sentence && next.is(STATEMENT_VERBS) && !has_any(head, "what")
}

/// As in "Review a, b and c to fix the crash".
fn prepares_an_edit(tail: &[Word]) -> bool {
    is_at(tail, 0, "to") && is_at(tail, 1, EDITS) && !is_at(tail, 1, "make get")
}

/// Whether all that follows the list only narrows the job, or says how to report on it.
fn only_qualifies(last_name: &Word, tail: &[Word]) -> bool {
    let is_link = |word: &Word| word.is("and but then also please just");

    for (index, word) in tail.iter().enumerate() {
        let previous = if index == 0 {
            last_name
        } else {
            &tail[index - 1]
        };

        // "Tell me which is best" compares the files, but "tell me which lines" does not.
        let asks_for_part = is_at(
            tail,
            index + 1,
            "line* function* part* test* method* section* issue* problem* import*",
        );
        if word.is("which") && previous.is("me and say decide pick see out") && !asks_for_part {
            return false;
        }

        let starts_clause = if index == 0 {
            !word.is(QUALIFIERS)
        } else {
            previous.ends_main_clause()
                || word.starts_line
                || word.is("then")
                || (is_link(word) && is_at(tail, index + 2, "them it those these"))
        };
        let verb = tail[index..].iter().find(|word| !is_link(word));
        if starts_clause && verb.is_some_and(|verb| !verb.is(REPORTING) && !verb.is(JOBS)) {
            return false;
        }
    }
    true
}

/// Whether the job is on one change, of which the files are only parts. Grammar shows that.
fn is_about_one_change(words: &[Word], list: &Range<usize>) -> bool {
    let head = head_of(words, list.start);
    let object: Vec<&Word> = head
        .iter()
        .skip_while(|word| !word.is(JOBS))
        .skip(1)
        .collect();

    // As in "my work in" and "this PR", but not in "my files".
    let has_owner = object
        .iter()
        .any(|word| word.is(DETERMINERS) && !word.is("the"));
    let is_only_files = object
        .iter()
        .all(|word| word.is(DETERMINERS) || word.is(INTRODUCES_LIST));
    let names_pull_request = object
        .iter()
        .any(|word| word.text == "PR" || word.text.starts_with('#'));
    let is_for_each = object.iter().any(|word| word.is("each"));
    if (has_owner && !is_only_files && !is_for_each) || names_pull_request {
        return true;
    }

    (0..words.len()).any(|index| !list.contains(&index) && speaks_of_edit(words, index, list))
}

/// Whether the files are to be seen as a change, as in "against main" and "on fix-login".
pub(super) fn names_a_revision(words: &[Word], is_revision: &dyn Fn(&str) -> bool) -> bool {
    for (index, word) in words.iter().enumerate() {
        let mut objects = words[index + 1..]
            .iter()
            .filter(|word| !word.is(DETERMINERS));
        if word.is(QUALIFIERS)
            && let Some(object) = objects.next()
            && is_revision(object.text)
        {
            return true;
        }
    }
    false
}

/// Whether a word names an edit that has been made: "the fix", "uncommitted edits", "I changed".
fn speaks_of_edit(words: &[Word], index: usize, list: &Range<usize>) -> bool {
    let word = &words[index];
    let is_edit = |stem: &str| stem == "diff" || EDITS.split(' ').any(|verb| verb == stem);
    let is_inflected = ["s", "es", "d", "ed"]
        .iter()
        .any(|ending| word.lowercase.strip_suffix(ending).is_some_and(is_edit))
        || word
            .lowercase
            .strip_suffix("ion")
            .is_some_and(|stem| is_edit(&format!("{stem}e")));
    if !is_inflected && !is_edit(&word.lowercase) {
        return false;
    }

    let before = &words[index.saturating_sub(3)..index];
    let is_noun =
        has_any(before, DETERMINERS) && !before.last().is_some_and(|last| last.is("to and"));
    let is_reported = index <= list.end || has_any(before, "i we you i've we've");
    let is_speakers_plan = before.last().is_some_and(|last| last.is("i we"));
    is_noun || (is_inflected && is_reported) || is_speakers_plan
}

fn is_one_joint_job(words: &[Word]) -> bool {
    (has_any(words, TOGETHER) && !has_any(words, "separately individually independently"))
        || has_phrase(words, "each", "other other's", 1)
        || has_phrase(words, "best worst most least", "one file", 2)
        || has_phrase(words, "in by", "common side", 1)
        || has_phrase(
            words,
            "common shared",
            "code pattern* theme* logic helper*",
            1,
        )
        || has_phrase(words, "flow flows", "through from", 2)
        || has_phrase(words, "which", "one file is of has", 1)
        || has_phrase(words, "how", "they", 1)
        || (has_phrase(words, "in into as a", "one single", 1) && !has_any(words, "each"))
}

fn rules_out_workers(words: &[Word]) -> bool {
    has_any(words, NOT_BY_WORKERS)
        || has_phrase(
            words,
            "no not don't dont never without avoid",
            NEGATED_OBJECTS,
            3,
        )
        || has_phrase(words, "on by", "own hand", 2)
        || has_phrase(words, "do", "it this", 1)
        || has_phrase(words, "one", "time one", 3)
        || has_phrase(
            words,
            "after once when if",
            "i i'm i've we you you're you've",
            1,
        )
}

/// Whether a word of `second` follows a word of `first`, within `reach` words.
fn has_phrase(words: &[Word], first: &str, second: &str, reach: usize) -> bool {
    words.iter().enumerate().any(|(index, word)| {
        word.is(first)
            && words[index + 1..]
                .iter()
                .take(reach)
                .any(|later| later.is(second))
    })
}
