//! Programs that end processes, and those that list them for that purpose.

use super::{Args, CommandResult, Shell, Stream};
use crate::effect::{Effect, Victim};
use crate::unknown::is_known;

/// The options of `pgrep` that choose processes, and take a value.
const PGREP_VALUES: &str = "g G P s t u U F d pgroup parent session uid euid pidfile";

const SIGNALS: &str = "ABRT ALRM CONT HUP INT KILL PIPE QUIT SEGV STOP TERM TSTP USR1 USR2 WINCH";

/// Takes the signal, as in `-9`, `-KILL` or `-s KILL`, off a command's arguments.
///
/// `options` are the ones that are followed by the signal.
fn take_signal(words: &mut Vec<String>, options: &[&str]) -> Option<String> {
    for (index, word) in words
        .iter()
        .enumerate()
        .take_while(|(_, word)| *word != "--")
    {
        if options.contains(&word.as_str()) && index + 1 < words.len() {
            return words.drain(index..=index + 1).next_back();
        }

        let Some(name) = word.strip_prefix("--signal=").or(word.strip_prefix('-')) else {
            continue;
        };
        let uppercase = name.to_uppercase();
        let is_name = super::is_listed(uppercase.trim_start_matches("SIG"), SIGNALS);
        if is_name || name.parse::<u8>().is_ok() || word.starts_with("--signal=") {
            let name = name.to_owned();
            words.remove(index);
            return Some(name);
        }
    }
    None
}

fn add_kill(shell: &mut Shell, victims: Vec<Victim>, signal: Option<String>) -> CommandResult {
    // Signal 0 only asks whether a process is there.
    if !victims.is_empty() && signal.as_deref() != Some("0") {
        shell.add_effect(Effect::Kill { victims, signal });
    }
    CommandResult::unknown()
}

/// Returns the processes that a program lists.
fn listed_by(shell: &mut Shell, command: Vec<String>) -> Vec<Victim> {
    if !command.iter().all(|word| is_known(word)) {
        shell.note_unknown_write();
    }
    let listing = output_of(shell, command);
    let pids = shell.evaluate(&listing);
    pids.split_whitespace()
        .filter_map(|pid| pid.parse().ok())
        .map(Victim::Process)
        .collect()
}

fn output_of(shell: &Shell, command: Vec<String>) -> Stream {
    if !command.iter().all(|word| is_known(word)) {
        return Stream::Unknown;
    }
    Stream::Listing(
        shell.scope.cwd.clone().unwrap_or_else(|| "/".into()),
        command,
    )
}

pub(super) fn kill(shell: &mut Shell, argv: &[String], _: &Stream) -> CommandResult {
    if argv.get(1).is_some_and(|word| word == "-l" || word == "-L") {
        return CommandResult::unknown();
    }

    // A `for` loop works out its list only if its body has needed an unknown value.
    if !argv.iter().all(|word| is_known(word)) {
        shell.note_unknown_write();
    }

    // Only the first option is a signal. A later `-123` is a group.
    let mut words = argv[1..].to_vec();
    let signal = match words.first() {
        Some(first) if first.starts_with('-') => take_signal(&mut words, &["-s", "-n", "--signal"]),
        _ => None,
    };

    let mut victims = Vec::new();
    for word in &words {
        match word.strip_prefix('-').map(str::parse) {
            Some(Ok(1)) => victims.push(Victim::Everything),
            Some(Ok(group)) => victims.push(Victim::Group(group)),
            _ => victims.extend(word.parse().map(Victim::Process)),
        }
    }
    add_kill(shell, victims, signal)
}

/// `pkill`, which ends exactly what `pgrep` lists for the same options.
pub(super) fn pkill(shell: &mut Shell, argv: &[String], _: &Stream) -> CommandResult {
    let mut words = argv[1..].to_vec();
    let signal = take_signal(&mut words, &["--signal"]);
    // `pgrep` lacks `--echo`, and would print a number for `--count`.
    words.retain(|word| word != "--echo" && word != "--count");
    for word in &mut words {
        if word.starts_with('-') && word[1..].chars().all(|c| "cefinoxv".contains(c)) {
            word.retain(|c| c != 'e' && c != 'c');
        }
    }
    words.retain(|word| word != "-");

    let victims = listed_by(shell, [vec!["pgrep".to_owned()], words].concat());
    add_kill(shell, victims, signal)
}

pub(super) fn killall(shell: &mut Shell, argv: &[String], _: &Stream) -> CommandResult {
    let mut words = argv[1..].to_vec();
    let signal = take_signal(&mut words, &["-s", "--signal"]);
    let args = Args::parse(&words, "u user o y older-than younger-than");

    let mut pgrep = vec!["pgrep".to_owned()];
    if let Some(user) = args.value("u user") {
        pgrep.extend(["-u".to_owned(), user]);
    }

    let mut victims = Vec::new();
    if args.operands.is_empty() && args.has("u user") {
        victims = listed_by(shell, pgrep.clone());
    }
    for name in &args.operands {
        let mut command = pgrep.clone();
        if args.has("I ignore-case") {
            command.push("-i".to_owned());
        }
        if args.has("r regexp m") {
            command.push(name.clone());
        } else {
            // The system keeps only the start of a program's name.
            let start: String = name.chars().take(15).collect();
            command.extend([
                "-x".to_owned(),
                regex_lite::escape(&start).replace("\\-", "-"),
            ]);
        }
        victims.extend(listed_by(shell, command));
    }
    add_kill(shell, victims, signal)
}

pub(super) fn fuser(shell: &mut Shell, argv: &[String], _: &Stream) -> CommandResult {
    let mut words = argv[1..].to_vec();
    let signal = take_signal(&mut words, &[]);
    let args = Args::parse(&words, "n namespace");

    let mut command = vec!["fuser".to_owned()];
    if let Some(space) = args.value("n namespace") {
        command.extend(["-n".to_owned(), space]);
    }
    if args.has("m c mount") {
        command.push("-m".to_owned());
    }
    command.extend(
        args.operands
            .iter()
            .filter(|word| !word.starts_with('-'))
            .cloned(),
    );

    if !args.has("k kill") {
        return CommandResult::printing(output_of(shell, command));
    }
    let victims = listed_by(shell, command);
    add_kill(shell, victims, signal.or(Some("KILL".to_owned())))
}

/// npm's `kill-port`.
pub(super) fn kill_port(shell: &mut Shell, argv: &[String], _: &Stream) -> CommandResult {
    let ports = argv[1..].iter().flat_map(|word| word.split(','));
    let victims = ports
        .filter_map(|port| port.parse().ok())
        .map(Victim::Listener)
        .collect();
    add_kill(shell, victims, Some("KILL".to_owned()))
}

/// `ps`, `pgrep`, `pidof` and `lsof`.
pub(super) fn list_processes(shell: &mut Shell, argv: &[String], _: &Stream) -> CommandResult {
    let only_lists = match argv[0].as_str() {
        // With other options it repeats for ever, or writes a cache.
        "lsof" => {
            !argv.iter().any(|word| word.starts_with('+'))
                && Args::parse(&argv[1..], "?i ?s c p u").has_only("t i s n P a c p u w")
        }
        "pgrep" => !Args::parse(&argv[1..], PGREP_VALUES).has("signal"),
        _ => true,
    };
    if !only_lists {
        return CommandResult::unknown();
    }
    CommandResult::printing(output_of(shell, argv.to_vec()))
}
