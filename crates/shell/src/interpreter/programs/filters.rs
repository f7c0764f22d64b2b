//! Programs that pass lists of names along a pipe.

use std::rc::Rc;

use regex_lite::RegexBuilder;

use super::{Args, CommandResult, Search, Shell, Stream};
use crate::effect::{Effect, WriteKind};
use crate::interpreter::patterns::QuotedText;
use crate::unknown::is_known;
use crate::world::FileKind;

/// The most reads that one command is credited with.
const MAX_READS: usize = 20;

/// What a program does to the text that passes through it. Numbers count from 1.
#[derive(Clone)]
pub(in crate::interpreter) enum Filter {
    Unknown,
    /// Takes the newlines off the end, as a command substitution does.
    TrimNewlines,
    Grep {
        pattern: String,
        inverts: bool,
        ignores_case: bool,
    },
    /// Sorts by bytes, which is what most locales do to most names.
    Sort {
        reverses: bool,
    },
    Head(usize),
    Tail(usize),
    FromLine(usize),
    FromColumn(usize),
    /// Keeps this word of each line.
    Field(usize),
    DeleteChars(String),
}

impl Filter {
    /// Returns the filtered text, or `None` if it cannot be known.
    pub(in crate::interpreter) fn apply(&self, text: &str) -> Option<String> {
        let terminator = if text.contains('\0') { '\0' } else { '\n' };
        let lines = text.split_terminator(terminator);

        let kept: Vec<&str> = match self {
            Self::Unknown => return None,
            Self::TrimNewlines => return Some(text.trim_end_matches('\n').to_owned()),
            Self::DeleteChars(chars) => return Some(text.replace(|c| chars.contains(c), "")),
            Self::Grep {
                pattern,
                inverts,
                ignores_case,
            } => {
                let regex = RegexBuilder::new(pattern)
                    .case_insensitive(*ignores_case)
                    .size_limit(1 << 16)
                    .build()
                    .ok()?;
                lines
                    .filter(|line| regex.is_match(line) != *inverts)
                    .collect()
            }
            Self::Sort { reverses } => {
                let mut sorted: Vec<&str> = lines.collect();
                sorted.sort_unstable();
                if *reverses {
                    sorted.reverse();
                }
                sorted
            }
            Self::Head(count) => lines.take(*count).collect(),
            Self::Tail(count) => {
                let skipped = lines.clone().count().saturating_sub(*count);
                lines.skip(skipped).collect()
            }
            Self::FromLine(number) => lines.skip(number.saturating_sub(1)).collect(),
            Self::FromColumn(number) => {
                let start = number.saturating_sub(1);
                lines
                    .map(|line| line.get(start..).unwrap_or_default())
                    .collect()
            }
            Self::Field(number) => {
                let index = number.saturating_sub(1);
                lines
                    .map(|line| line.split_whitespace().nth(index).unwrap_or_default())
                    .collect()
            }
        };

        let mut output = String::new();
        for line in kept {
            output.push_str(line);
            output.push(terminator);
        }
        Some(output)
    }
}

/// Prints the filtered input. If the program reads files instead, its output is unknown.
pub(super) fn filter_input(input: &Stream, files: &[String], filter: Filter) -> CommandResult {
    if !files.is_empty() {
        return CommandResult::unknown();
    }
    CommandResult::printing(input.clone().filtered(filter))
}

pub(super) fn note_reads(shell: &mut Shell, files: &[String]) {
    for name in files.iter().take(MAX_READS) {
        if let Some(path) = shell.resolve_target(name)
            && shell.kind_at(&path) == Some(FileKind::File)
        {
            shell.add_effect(Effect::Read(path));
        }
    }
}

/// `cat`, and the pagers.
pub(super) fn cat(shell: &mut Shell, argv: &[String], input: &Stream) -> CommandResult {
    note_reads(shell, &Args::parse(&argv[1..], "b w").operands);
    if let [program, name] = argv
        && program == "cat"
        && !name.starts_with('-')
    {
        return CommandResult::printing(shell.content_of(name));
    }

    let copies_input = argv[0] == "cat" && argv[1..].iter().all(|word| word == "-");
    if copies_input {
        CommandResult::printing(input.clone())
    } else {
        CommandResult::unknown()
    }
}

pub(super) fn head_or_tail(_: &mut Shell, argv: &[String], input: &Stream) -> CommandResult {
    let args = Args::parse(&argv[1..], "n c lines bytes");
    let count_option = args.value("n lines");
    // The short form is `head -5`.
    let short_form = argv.get(1).and_then(|word| word.strip_prefix('-'));
    let count_text = count_option.as_deref().or(short_form).unwrap_or("10");
    let Ok(count) = count_text.parse() else {
        return CommandResult::unknown();
    };

    let filter = if count_text.starts_with('+') {
        Filter::FromLine(count)
    } else if argv[0] == "head" {
        Filter::Head(count)
    } else {
        Filter::Tail(count)
    };
    filter_input(input, &args.operands, filter)
}

/// The options of `grep` and `rg` with which they start no program, and only list files.
const LISTING_OPTIONS: &str = "l L files-with-matches files-without-match files r R \
    recursive e regexp E F P G i S w x v I s n Z 0 null include exclude exclude-dir g glob t \
    type T type-not hidden no-ignore fixed-strings ignore-case word-regexp";

/// Follows `grep -l` and `rg -l`.
pub(super) fn list_matching_files(shell: &mut Shell, argv: &[String], _: &Stream) -> CommandResult {
    let args = Args::parse(
        &argv[1..],
        "e regexp g glob t type T type-not include exclude exclude-dir",
    );
    let only_lists = args.has("l L files-with-matches files-without-match files")
        && args.has_only(LISTING_OPTIONS)
        && argv.iter().all(|word| is_known(word));
    if !only_lists {
        return CommandResult::unknown();
    }
    let Some(folder) = shell.scope.cwd.clone() else {
        return CommandResult::unknown();
    };

    // The operands are as typed, so a glob among them has not been expanded yet.
    let files = args.operands_from(usize::from(!args.has("e regexp files")));
    let mut command = Vec::new();
    for word in argv {
        if files.contains(word) && word.contains(['*', '?']) {
            let mut glob = QuotedText::default();
            glob.push_unquoted(word);
            command.extend(shell.expand_glob(&glob));
        } else {
            command.push(word.clone());
        }
    }
    if files.is_empty() && argv[0] == "rg" {
        command.push(".".to_owned());
    }
    CommandResult::printing(Stream::Listing(folder, command))
}

pub(super) fn grep(shell: &mut Shell, argv: &[String], input: &Stream) -> CommandResult {
    let mut args = Args::parse(&argv[1..], "e f m A B C regexp");
    if args.has("l L files-with-matches files-without-match") {
        return list_matching_files(shell, argv, input);
    }
    if !args.has_only("e regexp v invert-match i E F P w x z") {
        return CommandResult::unknown();
    }
    let mut patterns = args.values("e regexp");
    if patterns.is_empty() && !args.operands.is_empty() {
        patterns.push(args.operands.remove(0));
    }

    for pattern in &mut patterns {
        if argv[0] == "fgrep" || args.has("F") {
            *pattern = regex_lite::escape(pattern);
        } else if argv[0] != "egrep" && !args.has("E P") {
            *pattern = basic_to_extended_regex(pattern);
        }
    }

    let mut pattern = patterns.join("|");
    if args.has("x") {
        pattern = format!("^(?:{pattern})$");
    } else if args.has("w") {
        pattern = format!("\\b(?:{pattern})\\b");
    }
    let filter = Filter::Grep {
        pattern,
        inverts: args.has("v invert-match"),
        ignores_case: args.has("i"),
    };
    filter_input(input, &args.operands, filter)
}

/// In a basic expression `|()+?{}` are special only after a backslash; in an extended one, only
/// without it.
fn basic_to_extended_regex(pattern: &str) -> String {
    let mut text = pattern.to_owned();
    for c in "|()+?{}".chars() {
        let escaped = format!("\\{c}");
        let parts: Vec<String> = text
            .split(&escaped)
            .map(|part| part.replace(c, &escaped))
            .collect();
        text = parts.join(&c.to_string());
    }
    text
}

/// `sort` and `uniq`.
pub(super) fn sort(shell: &mut Shell, argv: &[String], input: &Stream) -> CommandResult {
    let args = Args::parse(&argv[1..], "o k t S T output");
    if let Some(file) = args.value("o output") {
        shell.write(&file, WriteKind::InPlace);
    }

    // A list of files has the same names in any order, but a file's content must be exact.
    let is_list = matches!(
        input,
        Stream::Git(..) | Stream::Listing(..) | Stream::Find(_) | Stream::Filtered(..)
    );
    if !is_list || !args.operands.is_empty() {
        return CommandResult::unknown();
    }

    match argv[0].as_str() {
        "sort" => {
            let reverses = args.has("r reverse");
            CommandResult::printing(input.clone().filtered(Filter::Sort { reverses }))
        }
        _ if args.has_only("z") => CommandResult::printing(input.clone()),
        _ => CommandResult::unknown(),
    }
}

/// Follows `cut -c N-`.
pub(super) fn cut(_: &mut Shell, argv: &[String], input: &Stream) -> CommandResult {
    let args = Args::parse(&argv[1..], "b c d f");
    let first_column = args
        .value("b c")
        .and_then(|range| range.strip_suffix('-')?.parse().ok());
    match first_column {
        Some(column) => filter_input(input, &args.operands, Filter::FromColumn(column)),
        None => CommandResult::unknown(),
    }
}

/// Follows `tr -d` with plain characters.
pub(super) fn tr(_: &mut Shell, argv: &[String], input: &Stream) -> CommandResult {
    let args = Args::parse(&argv[1..], "d");
    match args.value("d") {
        Some(chars) if !chars.contains(['\\', '[', '-']) => {
            filter_input(input, &args.operands, Filter::DeleteChars(chars))
        }
        _ => CommandResult::unknown(),
    }
}

pub(super) fn ls(shell: &mut Shell, argv: &[String], _: &Stream) -> CommandResult {
    let args = Args::parse(&argv[1..], "");
    match Search::for_ls(shell, &args) {
        Some(search) => CommandResult::printing(Stream::Find(Rc::new(search))),
        None => CommandResult::unknown(),
    }
}
