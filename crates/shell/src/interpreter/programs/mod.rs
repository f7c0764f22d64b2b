//! What each program does. One that is not in the table may write anything.

mod builtins;
mod copying;
mod editing;
mod filters;
mod find;
mod git;
mod git_operations;
mod git_options;
mod git_plumbing;
mod git_spelling;
mod git_submodules;
mod git_tools;
mod killing;
mod patching;
mod readers;
mod scripts;
mod wrappers;

pub use self::builtins::is_unnamed;
pub(super) use self::builtins::{evaluate_test, names_set_by_read};
pub use self::editing::sed_as_filter;
pub(super) use self::filters::Filter;
pub(super) use self::find::Search;
pub use self::git::GitCall;
use super::args::{Args, is_listed};
use super::{CommandResult, Shell, Status, Stream};
use crate::effect::Effect;
use crate::unknown::is_known;

/// Records a program's effects. It gets the whole command, with the program's base name first, and
/// the standard input.
type Handler = fn(&mut Shell, &[String], &Stream) -> CommandResult;

enum Program {
    /// Writes nothing, whatever its arguments.
    ReadOnly,
    /// Its handler takes the arguments as typed, which saves expanding globs and lists.
    AsTyped(Handler),
    /// Its handler takes the arguments fully expanded.
    Expanded(Handler),
    /// Runs the command in its operands.
    Wrapper {
        options_with_value: &'static str,
        /// How many operands come before the command.
        own_operands: usize,
    },
}

fn wrapper(options_with_value: &'static str, own_operands: usize) -> Program {
    Program::Wrapper {
        options_with_value,
        own_operands,
    }
}

fn lookup(path: &str) -> Option<Program> {
    use Program::{AsTyped, Expanded, ReadOnly};

    let program = match base_name(path) {
        "[" | "test" => AsTyped(builtins::test),
        "true" | ":" => AsTyped(|_, _, _| CommandResult::silent_with(Status::Success)),
        "false" => AsTyped(|_, _, _| CommandResult::silent_with(Status::Failure)),
        "echo" => AsTyped(builtins::echo),
        "yes" => AsTyped(builtins::yes),
        "printf" => AsTyped(builtins::printf),
        "pwd" => AsTyped(builtins::pwd),
        "exit" => AsTyped(builtins::exit),
        "return" => AsTyped(builtins::return_from_function),
        "set" => AsTyped(builtins::set),
        "read" | "mapfile" | "readarray" => AsTyped(builtins::read),
        "source" | "." => AsTyped(builtins::source),
        "cd" | "pushd" => Expanded(builtins::cd),
        "popd" => AsTyped(builtins::popd),
        "mktemp" => AsTyped(builtins::mktemp),
        "dirname" => AsTyped(builtins::dirname),
        "basename" => AsTyped(builtins::basename),
        "realpath" => AsTyped(builtins::realpath),

        "ls" => AsTyped(filters::ls),
        "cat" | "nl" | "less" | "more" | "bat" => AsTyped(filters::cat),
        "head" | "tail" => AsTyped(filters::head_or_tail),
        "grep" | "egrep" | "fgrep" => AsTyped(filters::grep),
        "rg" => AsTyped(filters::list_matching_files),
        "sort" | "uniq" => AsTyped(filters::sort),
        "cut" => AsTyped(filters::cut),
        "tr" => AsTyped(filters::tr),

        "awk" | "gawk" => Expanded(editing::awk),
        "rm" | "unlink" => Expanded(editing::rm),
        "rimraf" => Expanded(editing::rimraf),
        "shred" => Expanded(editing::shred),
        "tee" => Expanded(editing::tee),
        "sponge" => Expanded(editing::sponge),
        "sed" | "gsed" => Expanded(editing::sed),
        "perl" | "ruby" => Expanded(editing::perl),
        "node" => AsTyped(scripts::node),
        name if scripts::is_python(name) => AsTyped(scripts::python),
        "touch" => Expanded(editing::touch),
        "truncate" => Expanded(editing::truncate),
        "mkdir" => Expanded(editing::mkdir),
        "dd" => Expanded(editing::dd),
        "curl" => Expanded(editing::curl),
        "wget" => Expanded(editing::wget),
        "apply_patch" | "applypatch" => Expanded(editing::apply_patch),
        "wipefs" | "blkdiscard" | "mkswap" | "mke2fs" | "sgdisk" => Expanded(editing::format_disk),
        name if name.starts_with("mkfs") => Expanded(editing::format_disk),

        "mv" | "cp" | "install" | "ln" => Expanded(copying::copy),
        "rsync" => Expanded(copying::rsync),
        "find" => Expanded(find::find),
        "git" => Expanded(git::git),
        "patch" => AsTyped(patching::patch),
        "gh" => AsTyped(git_tools::gh),
        "jj" => Expanded(git_tools::jj),
        "maestro" | "maestro-hooks" => Expanded(maestro),

        "bash" | "sh" | "zsh" | "dash" | "ksh" => Expanded(wrappers::shell),
        "eval" => Expanded(wrappers::eval),
        "trap" => AsTyped(wrappers::trap),
        "env" => Expanded(wrappers::env),
        "xargs" => Expanded(wrappers::xargs),
        "command" | "builtin" => Expanded(wrappers::command),
        "uv" | "poetry" | "pipenv" | "bundle" | "pnpm" => Expanded(wrappers::project_runner),

        name if readers::always_reads(name) => ReadOnly,
        name => return lookup_process_tool(name).or_else(|| lookup_wrapper(name)),
    };
    Some(program)
}

fn lookup_process_tool(name: &str) -> Option<Program> {
    let program = match name {
        "kill" => Program::Expanded(killing::kill),
        "pkill" => Program::Expanded(killing::pkill),
        "killall" => Program::Expanded(killing::killall),
        "fuser" => Program::Expanded(killing::fuser),
        "kill-port" => Program::Expanded(killing::kill_port),
        "ps" | "pgrep" | "pidof" | "lsof" => Program::AsTyped(killing::list_processes),
        _ => return None,
    };
    Some(program)
}

fn lookup_wrapper(name: &str) -> Option<Program> {
    let program = match name {
        "npx" | "bunx" => wrapper("p package", 0),
        "uvx" => wrapper("p python from with", 0),
        "sudo" | "doas" => wrapper("u g h p C D R T U user group host prompt chdir", 0),
        "timeout" => wrapper("s k signal kill-after", 1),
        "flock" => wrapper("w E timeout", 1),
        "nice" | "ionice" => wrapper("n c adjustment class", 0),
        "stdbuf" => wrapper("i o e", 0),
        "time" => wrapper("f o format output", 0),
        "exec" => wrapper("a", 0),
        "nohup" | "setsid" | "busybox" => wrapper("", 0),
        _ => return None,
    };
    Some(program)
}

/// Takes the folder off a usual program such as `/usr/bin/rm`, but not off the project's `./rm`.
fn base_name(path: &str) -> &str {
    match path.rsplit_once('/') {
        Some((folder, name)) if folder.ends_with("bin") => name,
        _ => path,
    }
}

/// Whether we know what a program does, or which command it runs.
pub fn is_known_program(name: &str) -> bool {
    lookup(name).is_some()
}

pub(super) fn needs_expanded_arguments(name: &str) -> bool {
    matches!(
        lookup(name),
        Some(Program::Expanded(_) | Program::Wrapper { .. })
    )
}

/// Whether the program's output is made of its arguments.
pub(super) fn prints_arguments(name: &str) -> bool {
    matches!(base_name(name), "echo" | "printf")
}

/// Records the effects of a program. `argv` must not be empty.
pub(super) fn run(shell: &mut Shell, mut argv: Vec<String>, input: &Stream) -> CommandResult {
    let program = lookup(&argv[0]);
    if let Some(Program::Wrapper {
        options_with_value,
        own_operands,
    }) = program
    {
        let args = Args::parse_leading(&argv[1..], options_with_value);
        return wrappers::run_wrapped(shell, args.operands_from(own_operands), input);
    }

    let name = base_name(&argv[0]).to_owned();
    shell.note_search_folder(argv[0].trim_end_matches(&name));
    argv[0] = name;
    shell.spend(argv.len());
    shell.begin_step(argv.clone());
    // The handlers of `gh` and `pnpm` cover only some subcommands.
    let has_full_handler = program.is_some() && !matches!(argv[0].as_str(), "gh" | "pnpm");
    if !has_full_handler && readers::only_reads(&argv) {
        return CommandResult::unknown();
    }

    match program {
        Some(Program::AsTyped(handler) | Program::Expanded(handler)) => {
            return handler(shell, &argv, input);
        }
        Some(Program::ReadOnly | Program::Wrapper { .. }) => {}
        None if is_known(&argv[0]) => {
            shell.mark_opaque();
            wrappers::follow_git(shell, &argv, input);
        }
        None => shell.note_unknown_write(),
    }
    CommandResult::unknown()
}

fn maestro(shell: &mut Shell, argv: &[String], input: &Stream) -> CommandResult {
    let own = Args::parse_leading(&argv[1..], "");
    let Some((subcommand, rest)) = own.operands.split_first() else {
        return CommandResult::unknown();
    };

    let args = match subcommand.as_str() {
        "try" => Args::parse_leading(rest, "agent"),
        _ => Args::parse(rest, "m message check"),
    };
    let only_lists = subcommand == "allow" && rest.is_empty();
    if only_lists || own.has("h help") || args.has("h help") {
        return CommandResult::unknown();
    }
    shell.add_effect(Effect::Maestro(subcommand.clone()));

    if subcommand == "try" {
        in_view(shell, |shell| {
            wrappers::run_wrapped(shell, &args.operands, input)
        });
    } else if subcommand == "commit"
        && let Some(check) = args.value("check")
    {
        in_view(shell, |shell| shell.run_script(&check, &Stream::Unknown));
    }
    CommandResult::unknown()
}

/// Follows a command in a view. Only what it does by absolute paths, or to a remote, is felt here.
fn in_view(shell: &mut Shell, run: impl FnOnce(&mut Shell) -> CommandResult) {
    let was_opaque = shell.analysis.opaque;
    let unknown_writes = shell.unknown_writes;
    shell.in_subshell(|shell| {
        shell.scope.viewed_folder = shell.scope.cwd.take();
        run(shell)
    });
    shell.analysis.opaque = was_opaque;
    shell.unknown_writes = unknown_writes;
}
