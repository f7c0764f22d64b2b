//! Programs that pass lists of names along a pipe.

use std::rc::Rc;

use regex_lite::RegexBuilder;

use super::Search;
use crate::Effect;
use crate::interpreter::args::Args;
use crate::interpreter::stream::Stream;
use crate::interpreter::{Ran, Shell};

#[derive(Clone)]
pub(crate) enum Filter {
    Unknown,
    /// What a command substitution does.
    TrimEnd,
    Grep {
        pattern: String,
        invert: bool,
        any_case: bool,
    },
    Head(usize),
    /// From this line on, counted from 1.
    From(usize),
    Tail(usize),
    /// From this character of each line on, counted from 1.
    Columns(usize),
    /// This word of each line, counted from 1.
    Field(usize),
    Delete(String),
}

impl Filter {
    pub(crate) fn apply(&self, text: &str) -> Option<String> {
        let end = if text.contains('\0') { "\0" } else { "\n" };
        let lines: Vec<&str> = text.split_terminator(end).collect();
        let kept: Vec<&str> = match self {
            Self::Unknown => return None,
            Self::TrimEnd => return Some(text.trim_end_matches('\n').to_owned()),
            Self::Delete(characters) => return Some(text.replace(|c| characters.contains(c), "")),
            Self::Grep {
                pattern,
                invert,
                any_case,
            } => {
                let regex = RegexBuilder::new(pattern)
                    .case_insensitive(*any_case)
                    .size_limit(1 << 16)
                    .build()
                    .ok()?;
                lines
                    .into_iter()
                    .filter(|line| regex.is_match(line) != *invert)
                    .collect()
            }
            Self::Head(count) => lines.into_iter().take(*count).collect(),
            Self::From(first) => lines.into_iter().skip(first.saturating_sub(1)).collect(),
            Self::Tail(count) => lines[lines.len().saturating_sub(*count)..].to_vec(),
            Self::Columns(first) => lines
                .into_iter()
                .map(|line| line.get(first.saturating_sub(1)..).unwrap_or_default())
                .collect(),
            Self::Field(number) => lines
                .into_iter()
                .map(|line| {
                    line.split_whitespace()
                        .nth(number.saturating_sub(1))
                        .unwrap_or_default()
                })
                .collect(),
        };
        Some(kept.into_iter().flat_map(|line| [line, end]).collect())
    }
}

/// The filtered input, if the program reads its input and no file.
pub(super) fn through(input: &Stream, files: &[String], filter: Option<Filter>) -> Ran {
    Ran::printing(
        filter
            .filter(|_| files.is_empty())
            .map_or(Stream::Unknown, |filter| input.clone().filtered(filter)),
    )
}

pub(super) fn note_reads(shell: &mut Shell, files: &[String]) {
    for name in files.iter().take(20) {
        if let Some(path) = shell
            .target(name)
            .filter(|path| shell.kind(path) == Some(crate::FileKind::File))
        {
            shell.effect(Effect::Read(path));
        }
    }
}

pub(super) fn cat(shell: &mut Shell, argv: &[String], input: &Stream) -> Ran {
    note_reads(shell, &Args::parse(&argv[1..], "b w").operands);
    Ran::printing(
        if argv[0] == "cat" && argv[1..].iter().all(|word| word == "-") {
            input.clone()
        } else {
            Stream::Unknown
        },
    )
}

pub(super) fn head(_: &mut Shell, argv: &[String], input: &Stream) -> Ran {
    let args = Args::parse(&argv[1..], "n c lines bytes");
    let count = args
        .value("n lines")
        .or_else(|| Some(argv.get(1)?.strip_prefix('-')?.to_owned()))
        .unwrap_or_else(|| "10".into());
    let kind = if count.starts_with('+') {
        Filter::From
    } else if argv[0] == "head" {
        Filter::Head
    } else {
        Filter::Tail
    };
    through(input, &args.operands, count.parse().ok().map(kind))
}

pub(super) fn grep(_: &mut Shell, argv: &[String], input: &Stream) -> Ran {
    let mut args = Args::parse(&argv[1..], "e f m A B C regexp");
    let mut patterns = args.values("e regexp");
    if patterns.is_empty() && !args.operands.is_empty() {
        patterns.push(args.operands.remove(0));
    }
    let translate = |pattern: &String| match argv[0].as_str() {
        name if name == "fgrep" || args.has("F") => regex_lite::escape(pattern),
        name if name == "egrep" || args.has("E P") => pattern.clone(),
        // In a basic expression these are special only after a backslash.
        _ => "|()+?{}".chars().fold(pattern.clone(), |text, c| {
            text.split(&format!("\\{c}"))
                .map(|part| part.replace(c, &format!("\\{c}")))
                .collect::<Vec<_>>()
                .join(&c.to_string())
        }),
    };
    let either = patterns.iter().map(translate).collect::<Vec<_>>().join("|");
    let pattern = if args.has("x") {
        format!("^(?:{either})$")
    } else if args.has("w") {
        format!("\\b(?:{either})\\b")
    } else {
        either
    };
    let filter = Filter::Grep {
        pattern,
        invert: args.has("v invert-match"),
        any_case: args.has("i"),
    };
    through(
        input,
        &args.operands,
        args.has_only("e regexp v invert-match i E F P w x z")
            .then_some(filter),
    )
}

pub(super) fn sort(shell: &mut Shell, argv: &[String], input: &Stream) -> Ran {
    let args = Args::parse(&argv[1..], "o k t S T output");
    args.value("o output")
        .into_iter()
        .for_each(|file| shell.write(&file, crate::How::InPlace));
    // The order does not matter to a list of files, but it does to a file's content.
    Ran::printing(
        if args.operands.is_empty()
            && matches!(
                input,
                Stream::Git(..) | Stream::Find(_) | Stream::Filtered(..)
            )
        {
            input.clone()
        } else {
            Stream::Unknown
        },
    )
}

pub(super) fn cut(_: &mut Shell, argv: &[String], input: &Stream) -> Ran {
    let args = Args::parse(&argv[1..], "b c d f");
    through(
        input,
        &args.operands,
        args.value("b c")
            .and_then(|range| range.strip_suffix('-')?.parse().ok())
            .map(Filter::Columns),
    )
}

pub(super) fn tr(_: &mut Shell, argv: &[String], input: &Stream) -> Ran {
    let args = Args::parse(&argv[1..], "d");
    through(
        input,
        &args.operands,
        args.value("d")
            .filter(|set| !set.contains(['\\', '[', '-']))
            .map(Filter::Delete),
    )
}

pub(super) fn ls(shell: &mut Shell, argv: &[String], _: &Stream) -> Ran {
    let args = Args::parse(&argv[1..], "");
    let search = Search::listing(shell, &args.operands, args.has("A"), args.has("d"))
        .filter(|_| args.has_only("1 A d"));
    Ran::printing(search.map_or(Stream::Unknown, |search| Stream::Find(Rc::new(search))))
}
