//! How each byte of a command line is quoted, for putting a path into it.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quoting {
    Bare,
    Single,
    Double,
    /// A heredoc's body or a comment.
    Data,
}

impl Quoting {
    /// Text that means `literal` at such a place.
    pub fn spell(self, literal: &str) -> String {
        let single = literal.replace('\'', r"'\''");
        match self {
            Self::Bare
                if literal
                    .chars()
                    .all(|c| c.is_alphanumeric() || "_-./".contains(c)) =>
            {
                literal.to_owned()
            }
            Self::Bare => format!("'{single}'"),
            Self::Single => single,
            Self::Double => literal
                .chars()
                .flat_map(|c| "\\\"$`".contains(c).then_some('\\').into_iter().chain([c]))
                .collect(),
            Self::Data => literal.to_owned(),
        }
    }
}

pub fn quoting(command: &str) -> Vec<Quoting> {
    let (bytes, mut marks) = (command.as_bytes(), Vec::with_capacity(command.len()));
    let (mut open, mut heredocs): (Vec<u8>, Vec<String>) = (Vec::new(), Vec::new());
    let line_from = |at: usize| {
        bytes[at.min(bytes.len())..]
            .split_inclusive(|byte| *byte == b'\n')
            .next()
            .unwrap_or_default()
    };
    while let Some(&byte) = bytes.get(marks.len()) {
        let (at, top) = (marks.len(), open.last().copied());
        let now = match top {
            Some(b'\'') => Quoting::Single,
            Some(b'"') => Quoting::Double,
            _ => Quoting::Bare,
        };
        marks.push(now);
        match (now, byte) {
            (Quoting::Single, b'\'') | (Quoting::Double, b'"') => drop(open.pop()),
            (Quoting::Single, _) => {}
            (_, b'\\') => marks.push(now),
            (Quoting::Double, b'(') if bytes[at - 1] == b'$' => open.push(byte),
            (Quoting::Bare, b'\'' | b'"' | b'(') => open.push(byte),
            (Quoting::Bare, b')') => drop(open.pop()),
            (Quoting::Bare, b'#') if at == 0 || bytes[at - 1].is_ascii_whitespace() => {
                marks.resize(at + line_from(at).trim_ascii_end().len(), Quoting::Data)
            }
            (Quoting::Bare, b'<') if bytes[at..].starts_with(b"<<<") => marks.extend([now; 2]),
            (Quoting::Bare, b'<') if bytes[at..].starts_with(b"<<") => {
                let rest = String::from_utf8_lossy(line_from(at + 2));
                let word = rest
                    .trim_start_matches(['-', ' '])
                    .split(|c: char| c.is_whitespace() || ";|&<>)".contains(c))
                    .next();
                heredocs.extend(word.map(|word| word.replace(['\'', '"', '\\'], "")));
            }
            (Quoting::Bare, b'\n') => {
                for end in heredocs.drain(..) {
                    while let line @ [_, ..] = line_from(marks.len()) {
                        marks.resize(marks.len() + line.len(), Quoting::Data);
                        if line.trim_ascii() == end.as_bytes() {
                            break;
                        }
                    }
                }
            }
            _ => {}
        }
    }
    marks
}
