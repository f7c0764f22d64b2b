//! The issues that a prompt hands out.

/// A prompt with more is a list to sort through, or pasted text.
const MAX_TICKETS: usize = 3;
const MAX_PROMPT_BYTES: usize = 4000;

const TICKET_WORDS: [&str; 5] = ["issue", "issues", "bug", "ticket", "gh"];

/// After these, a number is something else.
const OTHER_WORDS: [&str; 15] = [
    "not",
    "touch",
    "skip",
    "pr",
    "prs",
    "mr",
    "request",
    "pull",
    "color",
    "colour",
    "background",
    "image",
    "step",
    "line",
    "build",
];

/// These look like a tracker's project keys.
const STANDARDS: [&str; 22] = [
    "ADR", "AGPL", "BSD", "ES", "GPL", "LGPL", "RSA", "TLS", "AES", "BASE", "CRC", "CVE", "CWE",
    "ECMA", "GPT", "HTTP", "IEEE", "ISO", "PEP", "RFC", "SHA", "UTF",
];

/// Lists the issues that a prompt names, such as `#412` and `ENG-97`.
pub fn tickets_in(prompt: &str) -> Vec<String> {
    let mut tickets = Vec::new();
    // A backtrace numbers its frames in the same way.
    if prompt.len() > MAX_PROMPT_BYTES || prompt.contains(" 0x") {
        return tickets;
    }

    let mut previous = String::new();
    for word in prompt.split_whitespace() {
        let word = word.trim_matches(|c: char| !c.is_alphanumeric() && c != '#');
        if let Some(ticket) = read_ticket(&previous, word)
            && !tickets.contains(&ticket)
        {
            tickets.push(ticket);
        }
        previous = word.to_lowercase();
    }

    if tickets.len() > MAX_TICKETS {
        tickets.clear();
    }
    tickets
}

fn read_ticket(previous: &str, word: &str) -> Option<String> {
    let number_in = |text: &str| {
        if text.starts_with(['0', '+']) {
            return None;
        }
        text.parse::<u32>().ok()
    };

    if let Some((_, end)) = word.split_once("/issues/") {
        let number = number_in(end.split(['#', '/', '?']).next()?)?;
        return Some(format!("#{number}"));
    }

    if let Some(number) = number_in(word.trim_start_matches('#')) {
        // "Fix #2" and "issue 2" mostly mean an item of a list.
        let is_marked = word.starts_with('#');
        let is_named = TICKET_WORDS.contains(&previous);
        let is_ticket = (is_marked && is_named)
            || (number >= 10 && (is_named || (is_marked && !OTHER_WORDS.contains(&previous))));
        return if is_ticket {
            Some(format!("#{number}"))
        } else {
            None
        };
    }

    let (project, number) = word
        .rsplit_once('/')
        .map_or(word, |(_, last)| last)
        .split_once('-')?;
    number_in(number)?;
    if project.eq_ignore_ascii_case("gh") {
        return Some(format!("#{number}"));
    }
    let is_key = project.len() >= 2 && project.chars().all(|c| c.is_ascii_uppercase());
    if is_key && !STANDARDS.contains(&project) {
        return Some(format!("{project}-{number}"));
    }
    None
}

#[cfg(test)]
mod tests {
    use super::tickets_in;

    #[test]
    fn only_an_issues_number_is_a_ticket() {
        for (prompt, tickets) in [
            ("Fix issue #412, the wrong total", &["#412"][..]),
            ("Take (#412) and issue 97.", &["#412", "#97"]),
            (
                "See https://example.com/a/b/issues/7#issuecomment-1",
                &["#7"],
            ),
            ("Implement ENG-97 with SHA-256 and UTF-8", &["ENG-97"]),
            ("Do #1 and #2, then review PR #412", &[]),
            ("Make the color: #333, and the border #000", &[]),
            ("Triage #10 #11 #12 #13", &[]),
        ] {
            assert_eq!(tickets_in(prompt), tickets, "{prompt}");
        }
    }
}
