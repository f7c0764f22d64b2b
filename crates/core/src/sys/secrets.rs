//! Finding and masking credentials.

use std::ops::Range;

const MASK: &str = "[masked]";

/// The form of a well-known kind of token.
struct TokenForm {
    prefix: &'static str,
    body: Body,
    description: &'static str,
}

/// What follows a token's prefix.
enum Body {
    AtLeast(usize),
    UppercaseExactly(usize),
}

const fn form(prefix: &'static str, body: Body, description: &'static str) -> TokenForm {
    TokenForm {
        prefix,
        body,
        description,
    }
}

const TOKEN_FORMS: &[TokenForm] = &[
    form("AKIA", Body::UppercaseExactly(16), "an AWS access key"),
    form("ASIA", Body::UppercaseExactly(16), "an AWS access key"),
    form("ghp_", Body::AtLeast(36), "a GitHub token"),
    form("gho_", Body::AtLeast(36), "a GitHub token"),
    form("ghu_", Body::AtLeast(36), "a GitHub token"),
    form("ghs_", Body::AtLeast(36), "a GitHub token"),
    form("ghr_", Body::AtLeast(36), "a GitHub token"),
    form("github_pat_", Body::AtLeast(50), "a GitHub token"),
    form("glpat-", Body::AtLeast(20), "a GitLab token"),
    form("sk-ant-", Body::AtLeast(32), "an Anthropic API key"),
    form("sk-", Body::AtLeast(40), "an OpenAI API key"),
    form("sk_live_", Body::AtLeast(24), "a Stripe secret key"),
    form("rk_live_", Body::AtLeast(24), "a Stripe secret key"),
    form("xoxb-", Body::AtLeast(24), "a Slack token"),
    form("xoxp-", Body::AtLeast(24), "a Slack token"),
    form("AIza", Body::AtLeast(35), "a Google API key"),
    form("npm_", Body::AtLeast(36), "an npm token"),
    form("pypi-AgE", Body::AtLeast(50), "a PyPI token"),
    form("hf_", Body::AtLeast(34), "a Hugging Face token"),
];

/// Endings of the names that credentials are stored under.
const LABELS: [&str; 7] = [
    "password", "passwd", "secret", "token", "_key", "-key", "apikey",
];

impl TokenForm {
    fn matches(&self, word: &str) -> bool {
        let Some(body) = word.strip_prefix(self.prefix) else {
            return false;
        };
        let has_length = match self.body {
            Body::AtLeast(length) => body.len() >= length,
            Body::UppercaseExactly(length) => {
                body.len() == length && !body.contains(char::is_lowercase)
            }
        };

        // An identifier such as `npm_config_...` has a token's prefix, but no long unbroken part.
        has_length && body.split(['_', '-']).any(|part| part.len() >= 12)
    }
}

/// Finds the first unmistakable live credential in `text`, and says what kind it is.
pub fn find(text: &str) -> Option<&'static str> {
    let is_base64 = |c: char| c.is_ascii_alphanumeric() || c == '+' || c == '/';
    for body in private_key_bodies(text) {
        if text[body]
            .split(|c| !is_base64(c))
            .any(|part| part.len() >= 40)
        {
            return Some("a private key");
        }
    }

    for (_, word) in words(text) {
        if let Some(form) = token_form(word)
            && !is_placeholder(&word[form.prefix.len()..])
        {
            return Some(form.description);
        }
    }
    None
}

/// Hides what is, or is labelled as, a credential. It errs toward hiding.
pub fn mask(text: &str) -> String {
    mask_with(text, |_labelled_value| true)
}

/// Hides only what is a credential by its form.
///
/// This is for text that must keep its meaning: `api_key: String` in a prompt is no secret.
pub fn mask_evident(text: &str) -> String {
    mask_with(text, looks_random)
}

/// Hides all credentials, and those values after a label that `is_secret` picks.
fn mask_with(text: &str, is_secret: fn(&str) -> bool) -> String {
    let mut secrets = private_key_bodies(text);
    for (start, word) in words(text) {
        let end = start + word.len();
        let is_jwt = word.starts_with("eyJ") && word.len() > 16;
        if token_form(word).is_some() {
            secrets.push(start..end);
        } else if is_jwt {
            secrets.push(value_at(text, start));
        } else if let Some(gap) = gap_after_label(word, &text[end..]) {
            let start = end + gap;
            let first_word = value_at(text, start);
            if is_secret(&text[first_word.clone()]) {
                secrets.push(quoted_value_at(text, start).unwrap_or(first_word));
            }
        }
    }
    for (at, separator) in text.match_indices("://") {
        secrets.extend(url_password(text, at + separator.len()));
    }

    secrets.retain(|range| !range.is_empty());
    secrets.sort_by_cached_key(|range| range.start);

    let mut masked = String::new();
    let mut copied = 0;
    for range in secrets {
        if range.start >= copied {
            masked.push_str(&text[copied..range.start]);
            masked.push_str(MASK);
        }
        copied = copied.max(range.end);
    }
    masked + &text[copied..]
}

/// Each sequence of the characters that tokens are made of, with its offset.
fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let is_in_token = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    text.split(move |c| !is_in_token(c))
        .filter(|word| !word.is_empty())
        .map(move |word| (word.as_ptr().addr() - text.as_ptr().addr(), word))
}

fn token_form(word: &str) -> Option<&'static TokenForm> {
    TOKEN_FORMS.iter().find(|form| form.matches(word))
}

fn is_placeholder(body: &str) -> bool {
    let lowercase = body.to_ascii_lowercase();
    let says_so = ["example", "xxxxxx", "your", "redacted", "placeholder"]
        .iter()
        .any(|word| lowercase.contains(word));
    let distinct_bytes = (0..=u8::MAX).filter(|byte| body.as_bytes().contains(byte));
    says_so || distinct_bytes.count() < 4
}

/// The text after each private key's header, up to its footer or the end.
fn private_key_bodies(text: &str) -> Vec<Range<usize>> {
    const DASHES: &str = "-----";

    let mut bodies = Vec::new();
    for (start, opening) in text.match_indices("-----BEGIN ") {
        if let Some((label, rest)) = text[start + opening.len()..].split_once(DASHES)
            && label.contains("PRIVATE KEY")
        {
            let body = text.len() - rest.len();
            bodies.push(body..body + rest.find(DASHES).unwrap_or(rest.len()));
        }
    }
    bodies
}

fn looks_random(value: &str) -> bool {
    value.len() >= 7
        && value.contains(|c: char| c.is_ascii_digit())
        && !value.contains(['(', '<', '[', '{', '$'])
}

/// If `word` labels a credential, finds how far into `rest` its value starts.
fn gap_after_label(word: &str, rest: &str) -> Option<usize> {
    let ends_with = |label: &&str| {
        word.len() >= label.len() && word[word.len() - label.len()..].eq_ignore_ascii_case(label)
    };
    let is_label = LABELS.iter().any(ends_with);

    let gap = rest.len() - rest.trim_start_matches([' ', '=', ':', '"', '\'']).len();
    let is_assigned = rest[..gap].contains(['=', ':']) || word.starts_with("--");

    if word == "Bearer" || (is_label && is_assigned) {
        Some(gap)
    } else {
        None
    }
}

/// The value that begins at `start`, if that is right after a quote which is closed in the line.
fn quoted_value_at(text: &str, start: usize) -> Option<Range<usize>> {
    let quote = text[..start].chars().next_back()?;
    if quote != '"' && quote != '\'' {
        return None;
    }
    let length = text[start..].lines().next()?.find(quote)?;
    Some(start..start + length)
}

fn value_at(text: &str, start: usize) -> Range<usize> {
    match text[start..].find(|c: char| c.is_whitespace() || "\"'&;".contains(c)) {
        Some(length) => start..start + length,
        None => start..text.len(),
    }
}

/// The password in a URL whose `user:password@host` begins at `start`.
fn url_password(text: &str, start: usize) -> Option<Range<usize>> {
    let authority = text[start..]
        .split(|c: char| c == '/' || c.is_whitespace())
        .next()?;
    let (credentials, _host) = authority.rsplit_once('@')?;
    let colon = credentials.find(':')?;
    Some(start + colon + 1..start + credentials.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn github_token() -> String {
        format!("ghp_{}", "a1B2c3D4e5F6".repeat(3))
    }

    #[test]
    fn live_credentials_are_found() {
        let key = format!(
            "-----BEGIN RSA PRIVATE KEY-----\n{}\n",
            "MIIEow1B".repeat(8)
        );

        assert_eq!(
            find(&format!("use {} now", github_token())),
            Some("a GitHub token")
        );
        assert_eq!(find(&key), Some("a private key"));
    }

    #[test]
    fn look_alikes_are_not_credentials() {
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
    fn a_quoted_value_is_masked_whole() {
        let text = "DB_PASSWORD=\"correct horse\" PASSWORD='a&b;c' make";

        assert_eq!(
            mask(text),
            "DB_PASSWORD=\"[masked]\" PASSWORD='[masked]' make"
        );
    }

    #[test]
    fn masking_keeps_the_text_around_a_credential() {
        let text = format!(
            "é {} DB_PASSWORD=\"hunter2\" https://me:pw@host/x Bearer abc, the token is",
            github_token()
        );
        let expected = "é [masked] DB_PASSWORD=\"[masked]\" https://me:[masked]@host/x \
                        Bearer [masked] the token is";

        assert_eq!(mask(&text), expected);
    }
}
