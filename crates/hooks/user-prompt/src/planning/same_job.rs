//! A prompt that asks for one read-only job on each of three or more files or folders.

use std::ops::Range;

use maestro_core::Task;

use super::words::{ABBREVIATIONS, EDITS, JOBS, Word, orders_an_edit, words};

/// Longer prompts hold more than one request, or pasted text.
const LONGEST: usize = 2000;
/// What may stand before the job's name.
const COURTESY: &str = "please pls plz can could would will you u kindly i i'd we need want like to go ahead and let's lets now next also ok okay hey hi so just first mind help me us \
    do run perform give provide conduct take have look at over through go read a an one-* two-* three-* high-level separate individual concise proper quick quickly brief briefly short thorough thoroughly careful carefully detailed deep full security code performance accessibility \
    separately independently individually in parallel for each of these the following files folders file them then";
/// They make it one job on all the files together.
const TOGETHER: &str = "compar* versus vs differ* between across interact* interplay together another others consisten* inconsisten* relation* relate* duplicat* overlap* share same \
    rank* cleanest whole combin* unified similar* circular coupl* architecture agree* disagree* match mismatch* sync contradict* end-to-end integration among* jointly collectively redundan* repeated repetition copy-pasted group unit holistic*";
/// What may stand right before the list, if not the job's name.
const INTRODUCES: &str = "in of on for at over through within inside under from what these those following each all the file* folder* director* module* doc* script* page* source* three four five six";
/// Before the list, they make the job a question, a statement, or one about something else.
const NO_ORDER: &str = "why how whether which if when where is are was were has have had should must needs failed fails failure log logs trace traceback output said says found shows showed not no except but without everything";
const STATEMENT: &str = "is are was were has have had went looks look found showed shows failed fails passed done complete completed finished pending";
const BY_HAND: &str = "yourself myself sequential* serial* inline manually personally later tomorrow yet nevermind wait unless";

/// What may follow the list directly.
const QUALIFIES: &str = "for in with from on to against before regarding about looking focusing checking paying using according per do does contain* say says separately individually independently \
    briefly thoroughly carefully quickly closely again now please each one line as so like w.r.t wrt concerning when where under at director* folder* files modules";
/// How a further clause may begin. Any other verb might order more than reading.
const REPORTS: &str = "report list tell give show flag note point suggest recommend propose focus look check keep be ignore skip include highlight identify find explain describe rate let pay cite \
    call mention quote say provide return spot watch prioriti* make use don't dont do no never only thanks thank i i'm i'd we we're it's these they they're one any anything each for what are is in read-only especially mainly";

/// Whether all that follows the list only narrows the job, or says how to report on it.
fn only_qualifies(last: &Word, tail: &[Word]) -> bool {
    let is_link = |word: &Word| word.is("and but then also please just");
    let opens_report = |at: usize| {
        tail[at..]
            .iter()
            .find(|word| !is_link(word))
            .is_none_or(|word| word.is(REPORTS) || word.is(JOBS))
    };
    tail.iter().enumerate().all(|(at, word)| {
        let before = at.checked_sub(1).map_or(last, |at| &tail[at]);
        let next =
            |ahead: usize, list: &str| tail.get(at + ahead).is_some_and(|word| word.is(list));
        let picks_a_file = word.is("which")
            && before.is("me and say decide pick see out")
            && !tail.get(at + 1).is_some_and(|noun| {
                noun.is("line* function* part* test* method* section* issue* problem* import*")
            });
        let starts_clause = ".!?;".contains(before.mark)
            || word.starts_line
            || word.is("then")
            || is_link(word) && next(2, "them it those these");
        !picks_a_file
            && (at > 0 && !starts_clause || at == 0 && word.is(QUALIFIES) || opens_report(at))
    })
}

fn looks_like_path(word: &Word) -> bool {
    word.text.contains('/')
        || word.text.rsplit_once('.').is_some_and(|(_, end)| {
            (1..=5).contains(&end.len())
                && end.starts_with(char::is_alphabetic)
                && !ABBREVIATIONS.contains(&word.text)
        })
}

/// The longest stretch of words that are only names and what joins them.
fn list(words: &[Word], exists: &dyn Fn(&str) -> bool) -> Range<usize> {
    let is_name = |word: &Word| looks_like_path(word) || !word.is(JOBS) && exists(word.text);
    let (mut best, mut start) = (0..0, None);
    for (index, word) in words.iter().enumerate() {
        if is_name(word) {
            let first = *start.get_or_insert(index);
            best = if index + 1 - first > best.len() {
                first..index + 1
            } else {
                best
            };
            start = start.filter(|_| !".!?".contains(word.mark));
        } else if !word.is("and & + plus also the as well") {
            start = None;
        }
    }
    best
}

/// Whether the words around the list order the job, now, with nothing that speaks against workers.
fn is_order(words: &[Word], list: &Range<usize>) -> bool {
    let ends_sentence = |index: &usize| ".!?".contains(words[*index].mark);
    // The list may be a sentence of its own, after the order.
    let start = (0..list.start.saturating_sub(1))
        .rfind(ends_sentence)
        .map_or(0, |end| end + 1);
    // "Before the release, review ..." is an order for now.
    let lead_in = words[start..list.start]
        .iter()
        .position(|word| word.mark == ',')
        .filter(|_| words[start].is("before ahead"));
    let (head, tail) = (
        &words[start + lead_in.map_or(0, |comma| comma + 1)..list.start],
        &words[list.end..],
    );
    // In "Audit passed for ..." and "Review notes on ...", the job's name is a noun.
    let is_noun = head.windows(3).any(|three| {
        let is_about = three[1].lower.ends_with("ed")
            || three[1].is(STATEMENT)
            || three[1].is("results findings notes status ready due");
        three[0].is(JOBS) && is_about && three[2].is("for on of")
    });
    let Some(verb) = head
        .iter()
        .chain(tail)
        .find(|word| !word.is(COURTESY))
        .filter(|word| word.is(JOBS))
    else {
        return false;
    };
    let is_question = head.first().is_some_and(|first| first.is("do"))
        && head.get(1).is_some_and(|second| second.is("you i we"))
        || head
            .first()
            .is_some_and(|first| first.is("can could would will"))
            && !head.get(1).is_some_and(|second| second.is("you u we"));
    let is_own_plan = head.windows(2).any(|pair| {
        pair[0].is("i we") && pair[1].is("will can could just do also")
            || pair[0].is("can could") && pair[1].is("i")
    });
    let is_bare_gerund = verb.lower.ends_with("ing") && !head.iter().any(|word| word.is("mind"));
    let is_statement = tail.first().is_some_and(|next| {
        next.is(STATEMENT) && !next.starts_line && !".!?;".contains(words[list.end - 1].mark)
    }) && !head.iter().any(|word| word.is("what"));
    // A colon before the list's own introduces pasted text.
    let is_introduced = head.last().is_none_or(|last| {
        last.is(JOBS)
            || last.is(INTRODUCES)
            || last.mark != ' ' && !head.iter().any(|word| word.is("this"))
    });
    let is_pasted = head.iter().rev().skip(1).any(|word| word.mark == ':') || !is_introduced;
    let is_for_an_edit =
        matches!(tail, [to, verb, ..] if to.is("to") && verb.is(EDITS) && !verb.is("make get"));
    let has = |list: &str| words.iter().any(|word| word.is(list));
    let has_phrase = |first: &str, second: &str, reach: usize| {
        (0..words.len()).any(|index| {
            words[index].is(first)
                && words[index + 1..]
                    .iter()
                    .take(reach)
                    .any(|word| word.is(second))
        })
    };
    let is_joint = has(TOGETHER) && !has("separately individually independently")
        || has_phrase("each", "other other's", 1)
        || has_phrase("best worst most least", "one file", 2)
        || has_phrase("in by", "common side", 1)
        || has_phrase("common shared", "code pattern* theme* logic helper*", 1)
        || has_phrase("flow flows", "through from", 2)
        || has_phrase("which", "one file is of has", 1)
        || has_phrase("how", "they", 1)
        || has_phrase("in into as a", "one single", 1) && !has("each");
    let declines = has(BY_HAND)
        || has_phrase(
            "no not don't dont never without avoid",
            "worker* parallel* agent* subagent* sub-agent* spawn* fan* run delegat* split* start now review analy* audit summar* mind",
            3,
        )
        || has_phrase("on by", "own hand", 2)
        || has_phrase("do", "it this", 1)
        || has_phrase("one", "time one", 3)
        || has_phrase("after once when if", "i i'm i've we you you're you've", 1);
    !(head.len() > 24
        || head.iter().any(|word| word.is(NO_ORDER))
        || is_question
        || is_own_plan
        || is_bare_gerund
        || is_statement
        || !only_qualifies(&words[list.end - 1], tail)
        || is_noun
        || is_pasted
        || is_for_an_edit
        || is_joint
        || declines)
}

pub(super) fn tasks(prompt: &str, exists: &dyn Fn(&str) -> bool) -> Option<Vec<Task>> {
    let prompt = prompt.trim();
    if prompt.len() > LONGEST
        || prompt.starts_with(['/', '<', '!', '#', '>', '"', '$'])
        || prompt.contains("```")
    {
        return None;
    }
    let words = words(prompt);
    if !words.iter().any(|word| word.is(JOBS)) {
        return None;
    }
    let list = list(&words, exists);
    let mut names: Vec<&str> = Vec::new();
    for name in words[list.clone()]
        .iter()
        .map(|word| word.text.trim_start_matches("./"))
        .filter(|name| !name.trim_matches(['.', '/']).is_empty() && exists(name))
    {
        names.extend(
            (!names
                .iter()
                .any(|known| known.trim_end_matches('/') == name.trim_end_matches('/')))
            .then_some(name),
        );
    }
    let names_more = words[..list.start]
        .iter()
        .chain(&words[list.end..])
        .any(|word| looks_like_path(word) && exists(word.text));
    if names.len() < 3 || names_more || orders_an_edit(&words) || !is_order(&words, &list) {
        return None;
    }
    let (before, after) = (
        &prompt[..words[list.start].range.start],
        &prompt[words[list.end - 1].range.end..],
    );
    Some(
        names
            .into_iter()
            .map(|name| Task {
                prompt: format!("{before}{name}{after}"),
                ..Task::default()
            })
            .collect(),
    )
}
