//! Finding and masking credentials.

use std::ops::Range;

/// A token's prefix, the least number of characters after it, and its kind.
const TOKENS: &[(&str, usize, &str)] = &[
    ("AKIA", 16, "an AWS access key"),
    ("ASIA", 16, "an AWS access key"),
    ("ghp_", 36, "a GitHub token"),
    ("gho_", 36, "a GitHub token"),
    ("ghu_", 36, "a GitHub token"),
    ("ghs_", 36, "a GitHub token"),
    ("ghr_", 36, "a GitHub token"),
    ("github_pat_", 50, "a GitHub token"),
    ("glpat-", 20, "a GitLab token"),
    ("sk-ant-", 32, "an Anthropic API key"),
    ("sk-", 40, "an OpenAI API key"),
    ("sk_live_", 24, "a Stripe secret key"),
    ("rk_live_", 24, "a Stripe secret key"),
    ("xoxb-", 24, "a Slack token"),
    ("xoxp-", 24, "a Slack token"),
    ("AIza", 35, "a Google API key"),
    ("npm_", 36, "an npm token"),
    ("pypi-AgE", 50, "a PyPI token"),
    ("hf_", 34, "a Hugging Face token"),
];

const MASK: &str = "[masked]";

fn is_token_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

/// Each run of token characters, with its offset.
fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let words = text
        .split(|c| !is_token_char(c))
        .filter(|word| !word.is_empty());
    words.map(move |word| (word.as_ptr().addr() - text.as_ptr().addr(), word))
}

/// The kind of a well-known token, and what follows its prefix.
fn token(word: &str) -> Option<(&'static str, &str)> {
    TOKENS.iter().find_map(|(prefix, least, kind)| {
        let body = word
            .strip_prefix(prefix)
            .filter(|body| body.len() >= *least)?;
        // An identifier such as `npm_config_...` has a token's prefix, but no long unbroken run.
        let random = body.split(['_', '-']).any(|run| run.len() >= 12);
        let fits = !kind.contains("AWS") || body.len() == 16 && !body.contains(char::is_lowercase);
        (random && fits).then_some((*kind, body))
    })
}

fn is_placeholder(body: &str) -> bool {
    let lower = body.to_ascii_lowercase();
    ["example", "xxxxxx", "your", "redacted", "placeholder"]
        .iter()
        .any(|word| lower.contains(word))
        || body
            .bytes()
            .collect::<std::collections::BTreeSet<u8>>()
            .len()
            < 4
}

/// The text after each private key's header, to its footer or the end.
fn private_keys(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices("-----BEGIN ").filter_map(|(start, _)| {
        let label = start + "-----BEGIN ".len();
        let length = text[label..].find("-----")?;
        let body = label + length + 5;
        let end = || {
            text[body..]
                .find("-----")
                .map_or(text.len(), |at| body + at)
        };
        text[label..label + length]
            .contains("PRIVATE KEY")
            .then(|| body..end())
    })
}

/// The kind of the first unmistakable live credential in `text`.
pub fn find(text: &str) -> Option<&'static str> {
    let is_base64 = |c: char| c.is_ascii_alphanumeric() || c == '+' || c == '/';
    if private_keys(text).any(|body| {
        text[body]
            .split(|c| !is_base64(c))
            .any(|run| run.len() >= 40)
    }) {
        return Some("a private key");
    }
    words(text)
        .filter_map(|(_, word)| token(word))
        .find(|(_, body)| !is_placeholder(body))
        .map(|(kind, _)| kind)
}

/// Hides what is, or is labelled as, a credential. It errs toward hiding.
pub fn mask(text: &str) -> String {
    hide(text, true)
}

/// Hides only what is a credential by its form, for text that must keep its meaning: `api_key: String`
/// in a prompt or a message is no secret.
pub fn mask_evident(text: &str) -> String {
    hide(text, false)
}

fn hide(text: &str, by_label: bool) -> String {
    let mut hidden: Vec<Range<usize>> = private_keys(text).collect();
    for (start, word) in words(text) {
        let end = start + word.len();
        if token(word).is_some() {
            hidden.push(start..end);
        } else if word.starts_with("eyJ") && word.len() > 16 {
            hidden.push(value_at(text, start));
        } else if let Some(gap) = label_gap(word, &text[end..])
            .filter(|gap| by_label || looks_random(&text[value_at(text, end + gap)]))
        {
            hidden.push(value_at(text, end + gap));
        }
    }
    hidden.extend(
        text.match_indices("://")
            .filter_map(|(at, _)| url_password(text, at + 3)),
    );
    hidden.sort_by_key(|range| range.start);
    let (mut masked, mut done) = (String::new(), 0);
    for range in hidden.into_iter().filter(|range| !range.is_empty()) {
        if range.start >= done {
            masked.extend([&text[done..range.start], MASK]);
        }
        done = done.max(range.end);
    }
    masked + &text[done..]
}

fn looks_random(value: &str) -> bool {
    value.len() >= 7
        && value.contains(|c: char| c.is_ascii_digit())
        && !value.contains(['(', '<', '[', '{', '$'])
}

/// If `word` labels a credential, how far into `rest` its value starts.
fn label_gap(word: &str, rest: &str) -> Option<usize> {
    let ends_with = |suffix: &&str| {
        word.len() >= suffix.len() && word[word.len() - suffix.len()..].eq_ignore_ascii_case(suffix)
    };
    let labels = [
        "password", "passwd", "secret", "token", "_key", "-key", "apikey",
    ]
    .iter()
    .any(ends_with);
    let gap = rest.len() - rest.trim_start_matches([' ', '=', ':', '"', '\'']).len();
    let assigns = rest[..gap].contains(['=', ':']) || word.starts_with("--");
    (word == "Bearer" || labels && assigns).then_some(gap)
}

fn value_at(text: &str, start: usize) -> Range<usize> {
    let length = text[start..].find(|c: char| c.is_whitespace() || "\"'&;".contains(c));
    start..length.map_or(text.len(), |length| start + length)
}

fn url_password(text: &str, start: usize) -> Option<Range<usize>> {
    let authority = text[start..]
        .split(|c: char| c == '/' || c.is_whitespace())
        .next()?;
    let user = &authority[..authority.rfind('@')?];
    Some(start + user.find(':')? + 1..start + user.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn github() -> String {
        format!("ghp_{}", "a1B2c3D4e5F6".repeat(3))
    }

    #[test]
    fn live_credentials_are_found_and_look_alikes_are_not() {
        let key = format!(
            "-----BEGIN RSA PRIVATE KEY-----\n{}\n",
            "MIIEow1B".repeat(8)
        );
        assert_eq!(
            find(&format!("use {} now", github())),
            Some("a GitHub token")
        );
        assert_eq!(find(&key), Some("a private key"));
        for harmless in [
            "AKIAIOSFODNN7EXAMPLE",
            "ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
            "files start with -----BEGIN RSA PRIVATE KEY----- and so on",
            "npm_config_the_name_of_a_very_long_setting_here",
        ] {
            assert_eq!(find(harmless), None, "{harmless}");
        }
    }

    #[test]
    fn masking_keeps_the_text_around_a_credential() {
        let text = format!(
            "é {} DB_PASSWORD=\"hunter2\" https://me:pw@host/x Bearer abc, the token is",
            github()
        );
        let expected = "é [masked] DB_PASSWORD=\"[masked]\" https://me:[masked]@host/x Bearer [masked] the token is";
        assert_eq!(mask(&text), expected);
    }
}
