//! Commands that write no local file, and so need no sweep after them.

use crate::interpreter::args::is_listed;

/// Programs that only read, whatever their arguments.
const PROGRAMS: &str = "break cksum cmp column comm continue date df diff dig du expr file fold free \
    getconf hexdump history host hostname id join jq locale lsblk md5 md5sum netstat nm nproc nslookup \
    od paste ping printenv readlink rev rmdir seq sha1sum sha256sum shasum shellcheck shopt sleep \
    ss stat strings sw_vers tac tokei tree tty type umask uname unset uptime wait wc whereis which whoami";

/// Programs, each with those of its subcommands that only read.
const SUBCOMMANDS: [(&str, &str); 11] = [
    ("brew", "config deps info leaves list ls outdated search"),
    ("cargo", "help info search version"),
    (
        "docker",
        "diff history images info inspect logs port ps stats top version",
    ),
    ("go", "doc env help version"),
    (
        "kubectl",
        "api-resources describe explain get logs top version",
    ),
    (
        "npm",
        "explain help info ll ls list outdated prefix root search show view whoami why",
    ),
    ("pip", "check freeze index list show"),
    ("pip3", "check freeze index list show"),
    ("pnpm", "info list ls outdated root view why"),
    (
        "systemctl",
        "cat is-active is-enabled list-units show status",
    ),
    (
        "tmux",
        "capture-pane has-session list-panes list-sessions list-windows ls",
    ),
];

/// Programs that only read, unless one of these options is given.
const WRITING_OPTIONS: [(&str, &str); 4] = [
    ("base64", "-o --output"),
    ("gofmt", "-w -cpuprofile"),
    ("goimports", "-w -cpuprofile"),
    ("yq", "-i --inplace --in-place -s --split-exp"),
];

/// What `gh` does to a pull request, an issue or the like without touching this machine's files.
const REMOTE_GH_VERBS: &str =
    "cancel checks comment diff edit list ready reopen rerun review status view watch";

/// Whether a program only reads, whatever its arguments.
pub(super) fn always_reads(program: &str) -> bool {
    is_listed(program, PROGRAMS)
}

/// Whether a command only reads. It has the program's base name first.
pub(super) fn only_reads(argv: &[String]) -> bool {
    let words: Vec<&str> = argv.iter().map(String::as_str).collect();
    let Some((&program, arguments)) = words.split_first() else {
        return false;
    };

    // A script of the project may take `--help` for anything.
    if !program.contains('/') && matches!(arguments, ["--version" | "--help"]) {
        return true;
    }
    if let Some((_, options)) = WRITING_OPTIONS.iter().find(|(name, _)| *name == program) {
        return arguments
            .iter()
            .all(|word| crate::unknown::is_known(word) && !may_be_option(options, word));
    }

    match (program, arguments) {
        ("gh", ["api" | "search" | "status", ..]) => true,
        (
            "gh",
            [
                "pr" | "issue" | "run" | "repo" | "release" | "workflow" | "auth" | "label",
                verb,
                ..,
            ],
        ) => is_listed(verb, REMOTE_GH_VERBS),
        ("xxd", _) => {
            arguments
                .iter()
                .filter(|word| !word.starts_with('-') && word.parse::<u64>().is_err())
                .count()
                <= 1
        }
        (_, [subcommand, ..]) => SUBCOMMANDS
            .iter()
            .any(|(name, reading)| *name == program && is_listed(subcommand, reading)),
        _ => false,
    }
}

/// Whether a word is one of the options, also with a value or among other letters.
fn may_be_option(options: &str, word: &str) -> bool {
    let is_cluster = word.starts_with('-') && !word.starts_with("--");
    options.split(' ').any(|option| {
        let letter = option.strip_prefix('-').filter(|name| name.len() == 1);
        word.starts_with(option) || letter.is_some_and(|letter| is_cluster && word.contains(letter))
    })
}
