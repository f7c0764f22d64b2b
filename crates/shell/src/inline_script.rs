//! Finds the files that a short Python or JavaScript program writes by a literal name.
//!
//! A name that is computed in any way is left out. A sweep finds those changes.

use std::collections::BTreeMap;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Language {
    Python,
    JavaScript,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Token<'a> {
    Name(&'a str),
    /// What stands between a string's quotes.
    Text(&'a str),
    /// Any other character but a blank. A line end is one.
    Sign(char),
}

use Token::{Name, Sign, Text};

/// The literal path that each variable holds at some point of the script.
type Paths<'a> = BTreeMap<&'a str, &'a str>;

pub(crate) fn written_files(script: &str, language: Language) -> Vec<String> {
    let tokens = split_tokens(script, language);
    if tokens.contains(&Name("chdir")) {
        return Vec::new();
    }

    let mut variables = Paths::new();
    let mut files = Vec::new();
    for start in 0..tokens.len() {
        let rest = &tokens[start..];
        let previous = start.checked_sub(1).map(|index| tokens[index]);

        // After these, a name is an attribute, or only a part of a path.
        if !matches!(previous, Some(Sign('.' | '/' | '+'))) {
            files.extend(written_by_method(rest, &variables));
            follow_assignment(rest, &mut variables);
        }
        files.extend(written_by_function(rest, &variables));
    }

    files.sort_unstable();
    files.dedup();
    files.into_iter().map(str::to_owned).collect()
}

fn follow_assignment<'a>(tokens: &[Token<'a>], variables: &mut Paths<'a>) {
    match tokens {
        [Name(_), Sign('='), Sign('='), ..] => {}
        [Name(variable), Sign('='), value @ ..] => match read_path(value, variables) {
            Some((path, [] | [Sign('\n' | ';' | ','), ..])) => {
                variables.insert(variable, path);
            }
            _ => {
                variables.remove(variable);
            }
        },
        [Name(variable), Sign('+' | '/'), Sign('='), ..] | [Name("as"), Name(variable), ..] => {
            variables.remove(variable);
        }
        // A loop or a function gives its own values to the names in its head.
        [Name("for" | "def" | "function" | "lambda"), head @ ..] => {
            for token in head
                .iter()
                .take_while(|token| !matches!(token, Name("in" | "of") | Sign('\n' | ':' | '{')))
            {
                if let Name(variable) = token {
                    variables.remove(variable);
                }
            }
        }
        _ => {}
    }
}

/// Reads a path at the start of the tokens, and returns it with the tokens that follow.
fn read_path<'a, 'b>(
    tokens: &'b [Token<'a>],
    variables: &Paths<'a>,
) -> Option<(&'a str, &'b [Token<'a>])> {
    match tokens {
        [Name("pathlib"), Sign('.'), rest @ ..] => read_path(rest, variables),
        [Name("Path"), Sign('('), inner @ ..] => match read_path(inner, variables)? {
            (path, [Sign(')'), rest @ ..]) => Some((path, rest)),
            _ => None,
        },
        [Text(path), rest @ ..] if !path.contains(['\\', '$', '\n']) => Some((path, rest)),
        [Name(variable), rest @ ..] => Some((variables.get(variable)?, rest)),
        _ => None,
    }
}

/// Matches `open(PATH, "w")` and `writeFileSync(PATH, ...)`.
fn written_by_function<'a>(tokens: &[Token<'a>], variables: &Paths<'a>) -> Option<&'a str> {
    let [Name(function), Sign('('), arguments @ ..] = tokens else {
        return None;
    };
    let (path, [Sign(','), rest @ ..]) = read_path(arguments, variables)? else {
        return None;
    };

    match *function {
        "writeFileSync" | "writeFile" | "appendFileSync" | "appendFile" => Some(path),
        "open" if starts_with_write_mode(rest) => Some(path),
        _ => None,
    }
}

/// Matches `PATH.write_text(...)` and `PATH.open("w")`.
fn written_by_method<'a>(tokens: &[Token<'a>], variables: &Paths<'a>) -> Option<&'a str> {
    match read_path(tokens, variables)? {
        (path, [Sign('.'), Name("write_text" | "write_bytes"), ..]) => Some(path),
        (path, [Sign('.'), Name("open"), Sign('('), rest @ ..]) if starts_with_write_mode(rest) => {
            Some(path)
        }
        _ => None,
    }
}

fn starts_with_write_mode(tokens: &[Token]) -> bool {
    match tokens {
        [Text(mode), ..] | [Name("mode"), Sign('='), Text(mode), ..] => {
            mode.contains(['w', 'a', 'x', '+'])
        }
        _ => false,
    }
}

fn split_tokens(script: &str, language: Language) -> Vec<Token<'_>> {
    let (comment, quotes): (&str, &[&str]) = match language {
        Language::Python => ("#", &["\"\"\"", "'''", "\"", "'"]),
        Language::JavaScript => ("//", &["`", "\"", "'"]),
    };
    let is_of_name = |c: char| c.is_alphanumeric() || c == '_';

    let mut tokens = Vec::new();
    let mut rest = script;
    while let Some(first) = rest.chars().next() {
        let mut length = first.len_utf8();
        if rest.starts_with(comment) {
            length = rest.find('\n').unwrap_or(rest.len());
        } else if let Some(quote) = quotes.iter().find(|quote| rest.starts_with(**quote)) {
            let Some(text) = string_content(&rest[quote.len()..], quote) else {
                break;
            };
            tokens.push(Text(text));
            length = text.len() + 2 * quote.len();
        } else if is_of_name(first) {
            length = rest.find(|c| !is_of_name(c)).unwrap_or(rest.len());
            tokens.push(Name(&rest[..length]));
        } else if first == '\n' || !first.is_whitespace() {
            tokens.push(Sign(first));
        }
        rest = &rest[length..];
    }
    tokens
}

/// Returns the text up to the closing quote, if there is one.
fn string_content<'a>(text: &'a str, quote: &str) -> Option<&'a str> {
    let mut characters = text.char_indices();
    while let Some((offset, character)) = characters.next() {
        if character == '\\' {
            characters.next();
        } else if text[offset..].starts_with(quote) {
            return Some(&text[..offset]);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn python_writes_are_found_only_by_a_literal_name() {
        let rows = [
            ("open('a', 'w').write(open('b').read())", "a"),
            ("p = 'a'\nwith open(p, mode='a') as f: pass", "a"),
            (
                "p = Path('a'); p.write_text(''); p = pathlib.Path('b'); p.open('w')",
                "a b",
            ),
            ("pathlib.Path('a').write_bytes(b'')", "a"),
            ("p = 'a'\np = p + '.bak'\nopen(p, 'w')", ""),
            ("p = 'a'\nfor p in names:\n  open(p, 'w')", ""),
            (
                "open(f'{x}', 'w'); open('a' + x, 'w'); (root / Path('a')).write_text('')",
                "",
            ),
            ("s = '''open('a', 'w')''' # open('b', 'w')", ""),
            ("os.chdir('x'); open('a', 'w')", ""),
        ];
        for (script, expected) in rows {
            assert_eq!(
                written_files(script, Language::Python).join(" "),
                expected,
                "{script}"
            );
        }
    }

    #[test]
    fn javascript_writes_are_found_only_by_a_literal_name() {
        let rows = [
            (
                "const p = 'a'; fs.writeFileSync(p, fs.readFileSync('b'))",
                "a",
            ),
            ("require('fs').appendFileSync(\"a\", 'x')", "a"),
            (
                "fs.writeFileSync(`${dir}/a`, '') // fs.writeFileSync('b', '')",
                "",
            ),
        ];
        for (script, expected) in rows {
            assert_eq!(
                written_files(script, Language::JavaScript).join(" "),
                expected,
                "{script}"
            );
        }
    }

    #[test]
    fn any_text_is_read_without_a_panic() {
        let pieces = [
            "'", "\"\"\"", "\\", "é", "open(", ",", "p", "=", "#", "\n", "Path(", ")", "`",
        ];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let script: String = (0..12)
                .map(|_| pieces[random.usize(..pieces.len())])
                .collect();
            for name in written_files(&script, Language::Python) {
                assert!(script.contains(&name));
            }
        }
    }
}
