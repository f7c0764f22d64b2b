//! Whether a prompt gives an agent a new task, or only answers or steers it.

/// Words that say nothing of what a task is about.
const FILLERS: &str = "a about again ahead all alright also an and any anyway are as at awesome be both \
    but by can carry commit continue cool correct could d did do does doing don done else everything \
    excellent fine first for from go going good got great hello hey hi i in is it just keep last let \
    lets lgtm like ll look looks lot m me more much my next nice no nope not now of ok okay on one option \
    or our perfect please pls pr proceed push re ready rest resume retry right s same second seems ship \
    should so sound sounds stop sure t thank thanks that the them then there these they third this those \
    thx to too try up us ve very wait was way we well what will with work worked works would y yeah yep \
    yes you your yup";

/// Words of the chores that go with any task.
const CHORES: &str = "address branch build change changed changes check ci comments conflict conflicts \
    diff error errors explain fail failed failing fails feedback fix format latest left lint main master \
    merge mind never off open pass pull rebase request resolve review run status still summarize summary \
    test tests undo where";

/// First words of a prompt that goes on from what was said before.
const FOLLOW_UP_OPENERS: &str = "actually also and but did does good great hmm is lgtm looks nice no nope \
    oh ok okay oops perfect sorry sounds still sure thank thanks that wait what why yeah yep yes \
    da ja nein non oui sí vale";

/// Words that point at something that was said before.
const BACK_REFERENCES: &str = "again instead it that them those too";

/// Words with which a user moves on.
const NEW_TOPIC_WORDS: &str = "new next now";

/// A prompt with so many words about its subject is a task, however it starts.
const WORDS_OF_A_CLEAR_TASK: usize = 7;

fn has(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

/// Whether a prompt should take the place of an agent's label. Anything is better than "hi".
pub(crate) fn replaces_label(prompt: &str, label: &str) -> bool {
    let has_content = |text: &str| {
        words_of(&text.to_lowercase())
            .iter()
            .any(|word| !has(FILLERS, word))
    };
    label.is_empty() || is_new_task(prompt) || (has_content(prompt) && !has_content(label))
}

fn words_of(text: &str) -> Vec<&str> {
    text.split(|character: char| !character.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .take(40)
        .collect()
}

fn is_new_task(prompt: &str) -> bool {
    let prompt = prompt.to_lowercase();
    let words = words_of(&prompt);
    let Some(first) = words.first() else {
        return false;
    };
    let is_pasted_error = first.ends_with("error") && prompt.starts_with(&format!("{first}:"));
    if is_pasted_error || *first == "traceback" {
        return false;
    }

    let mut subject_words = 0;
    for word in words
        .iter()
        .filter(|word| !has(FILLERS, word) && !has(CHORES, word))
    {
        // Chinese and Japanese have no spaces, and about three characters to a word.
        let wide_characters = word
            .chars()
            .filter(|character| *character >= '\u{3040}')
            .count();
        subject_words += (wide_characters / 3).max(1);
    }

    let moves_on = words.iter().take(4).any(|word| has(NEW_TOPIC_WORDS, word));
    let opens_as_follow_up =
        has(FOLLOW_UP_OPENERS, first) && !moves_on && !prompt.starts_with("no longer");
    let points_back = words.iter().take(4).any(|word| has(BACK_REFERENCES, word)) && !moves_on;
    if opens_as_follow_up || points_back {
        subject_words >= WORDS_OF_A_CLEAR_TASK
    } else {
        // A chore's verb counts once there is a subject, as in "fix login".
        let has_chore = words.iter().any(|word| has(CHORES, word));
        subject_words >= 2 || (subject_words == 1 && has_chore && words.len() <= 4)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_or_a_correction_is_no_task() {
        for prompt in [
            "yes",
            "Looks good!",
            "ok, go ahead",
            "2",
            "option 2 please",
            "yes please, and add a test too",
            "thanks, now commit it and push",
            "no, use a map instead",
            "why did the build fail?",
            "make it a bit shorter",
            "that works",
            "run the tests",
            "Tests are still failing",
            "can you explain what you changed?",
            "continue where you left off",
            "rebase on main and resolve the conflicts",
            "oui, vas-y",
            "TypeError: argv.slice is not a function",
            "/compact",
            "👍",
            "好的继续",
        ] {
            assert!(!is_new_task(prompt), "{prompt}");
        }
    }

    #[test]
    fn a_chore_replaces_a_greeting_but_no_task() {
        assert!(replaces_label("fix the tests", "hi"));
        assert!(!replaces_label("run the tests", "fix the tests"));
        assert!(!replaces_label("yes", "hi"));
    }

    #[test]
    fn a_prompt_with_a_subject_of_its_own_is_a_task() {
        for prompt in [
            "fix the parser",
            "No longer support Node 10",
            "Add a total to the cart",
            "ok, now add discounts",
            "Looks good. Next: the login page",
            "/review src/cart.py",
            "rename parse_args so that it reads well",
            "thanks! Write a migration that splits users into accounts, profiles and sessions",
            "给购物车加上总价",
        ] {
            assert!(is_new_task(prompt), "{prompt}");
        }
    }
}
