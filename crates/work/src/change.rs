//! What a tool call is about to do to one file.

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// Replaces the file with this text.
    Write(String),
    Replace(Vec<Replacement>),
    /// Changes it in a way that cannot be foreseen, but starts from what is there.
    InPlace,
    /// Keeps every line: appends, or changes only the mode or the time.
    Append,
    /// Replaces it with a program's output.
    Output,
    /// Replaces it with something else that cannot be foreseen.
    Overwrite,
    Remove,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Replacement {
    pub old: String,
    pub new: String,
    pub all: bool,
}

impl Change {
    /// Whether it disregards what is in the file, and so can drop lines that its author never saw.
    pub fn is_wholesale(&self) -> bool {
        matches!(self, Self::Write(_) | Self::Output | Self::Overwrite | Self::Remove)
    }

    /// The content that it will leave, if that can be known.
    pub fn result(&self, current: &[u8]) -> Option<Vec<u8>> {
        match self {
            Self::Write(text) => Some(text.clone().into_bytes()),
            Self::Replace(replacements) => {
                let start = String::from_utf8(current.to_vec()).ok()?;
                replacements.iter().try_fold(start, |text, one| one.apply(&text)).map(String::into_bytes)
            }
            Self::InPlace | Self::Append | Self::Output | Self::Overwrite | Self::Remove => None,
        }
    }
}

impl Replacement {
    fn apply(&self, text: &str) -> Option<String> {
        if self.old.is_empty() {
            return text.trim().is_empty().then(|| self.new.clone());
        }
        let replace = |old: &str, new: &str| {
            text.contains(old).then(|| text.replacen(old, new, if self.all { usize::MAX } else { 1 }))
        };
        // The edit tool shows a CRLF file with plain newlines, and converts back.
        let crlf = |part: &str| part.replace("\r\n", "\n").replace('\n', "\r\n");
        let converted = text.contains("\r\n").then(|| replace(&crlf(&self.old), &crlf(&self.new)));
        converted.flatten().or_else(|| replace(&self.old, &self.new))
    }
}
