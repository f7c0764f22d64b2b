//! What each program does. One that is not in the table may write anything.

mod builtins;
mod copying;
mod editing;
mod filters;
mod find;
mod git;
mod wrappers;

pub(crate) use self::builtins::{read_args, verdict};
pub(crate) use self::filters::Filter;
pub(crate) use self::find::Search;
use crate::Effect;
use crate::interpreter::args::Args;
use crate::interpreter::stream::{Stream, is_known};
use crate::interpreter::{Ran, Shell};

type Handler = fn(&mut Shell, &[String], &Stream) -> Ran;

enum Program {
    /// Writes nothing, whatever its arguments.
    ReadOnly,
    /// Writes nothing, and needs its arguments only as typed: no glob is expanded for it.
    Light(Handler),
    Full(Handler),
    /// Runs the command in its operands: its options that take a value, and the operands before the command.
    Wrapper(&'static str, usize),
}

fn lookup(path: &str) -> Option<Program> {
    use Program::*;
    Some(match base_name(path) {
        "[" | "test" => Light(builtins::test),
        "date" | "df" | "diff" | "cmp" | "comm" | "du" | "file" | "free" | "id" | "jq"
        | "lsblk" | "md5sum" | "nproc" | "od" | "printenv" | "ps" | "readlink" | "rg" | "seq"
        | "sha256sum" | "sleep" | "stat" | "tree" | "type" | "uname" | "wc" | "which"
        | "whoami" | "history" | "column" | "hostname" | "pgrep" | "rmdir" | "wait" | "unset"
        | "shopt" | "umask" | "break" | "continue" | "return" => ReadOnly,

        "true" | ":" => Light(|_, _, _| Ran::silent(Some(true))),
        "false" => Light(|_, _, _| Ran::silent(Some(false))),
        "echo" => Light(builtins::echo),
        "printf" => Light(builtins::printf),
        "pwd" => Light(builtins::pwd),
        "exit" => Light(builtins::exit),
        "set" => Light(builtins::set),
        "read" | "mapfile" | "readarray" => Light(builtins::read),
        "source" | "." => Light(builtins::source),
        "cd" | "pushd" => Full(builtins::cd),
        "popd" => Light(builtins::popd),
        "mktemp" => Light(builtins::mktemp),
        "dirname" => Light(builtins::dirname),
        "basename" => Light(builtins::basename),
        "realpath" => Light(builtins::realpath),
        "ls" => Light(filters::ls),

        "cat" | "nl" | "less" | "more" | "bat" => Light(filters::cat),
        "head" | "tail" => Light(filters::head),
        "grep" | "egrep" | "fgrep" => Light(filters::grep),
        "sort" | "uniq" => Light(filters::sort),
        "cut" => Light(filters::cut),
        "tr" => Light(filters::tr),
        "awk" | "gawk" => Full(editing::awk),

        "rm" => Full(editing::rm),
        "unlink" => Full(editing::rm),
        "shred" => Full(editing::shred),
        "tee" => Full(editing::tee),
        "sponge" => Full(editing::sponge),
        "sed" | "gsed" => Full(editing::sed),
        "perl" | "ruby" => Full(editing::perl),
        "touch" => Full(editing::touch),
        "truncate" => Full(editing::truncate),
        "mkdir" => Full(editing::mkdir),
        "dd" => Full(editing::dd),
        "curl" | "wget" => Full(editing::download),
        "mv" | "cp" | "install" | "ln" => Full(copying::copy),
        "rsync" => Full(copying::rsync),
        "find" => Full(find::find),
        "git" => Full(git::git),
        "patch" => Light(git::patch),
        "apply_patch" | "applypatch" => Full(editing::apply_patch),
        "gh" => Light(git::gh),
        "rimraf" => Full(|shell, argv, input| {
            editing::rm(
                shell,
                &[&["rm".to_owned(), "-rf".to_owned()], &argv[1..]].concat(),
                input,
            )
        }),
        "npx" | "bunx" => Wrapper("p package", 0),
        "uv" | "poetry" | "pipenv" | "bundle" | "pnpm" => Full(wrappers::project_runner),
        "wipefs" | "blkdiscard" | "mkswap" | "mke2fs" | "sgdisk" => Full(editing::format),
        name if name.starts_with("mkfs") => Full(editing::format),
        "maestro" => Light(maestro),

        "bash" | "sh" | "zsh" | "dash" | "ksh" => Full(wrappers::shell),
        "eval" => Full(wrappers::eval),
        "trap" => Light(wrappers::trap),
        "env" => Full(wrappers::env),
        "xargs" => Full(wrappers::xargs),
        "command" => Full(wrappers::command),
        "sudo" | "doas" => Wrapper("u g h p C D R T U user group host prompt chdir", 0),
        "timeout" => Wrapper("s k signal kill-after", 1),
        "flock" => Wrapper("w E timeout", 1),
        "nice" | "ionice" => Wrapper("n c adjustment class", 0),
        "stdbuf" => Wrapper("i o e", 0),
        "time" => Wrapper("f o format output", 0),
        "exec" => Wrapper("a", 0),
        "nohup" | "setsid" | "builtin" | "busybox" => Wrapper("", 0),
        _ => return None,
    })
}

fn base_name(path: &str) -> &str {
    // `./rm` is the project's own script, but `/usr/bin/rm` is the usual program.
    path.rsplit_once('/')
        .filter(|(folder, _)| folder.ends_with("bin"))
        .map_or(path, |(_, name)| name)
}

pub(crate) fn needs_arguments(name: &str) -> bool {
    matches!(lookup(name), Some(Program::Full(_) | Program::Wrapper(..)))
}

/// Its output is made of its arguments, so it is known only if they are.
pub(crate) fn prints_arguments(name: &str) -> bool {
    matches!(base_name(name), "echo" | "printf")
}

/// `argv` is not empty. Handlers get it whole, with the program's base name first.
pub(crate) fn run(shell: &mut Shell, mut argv: Vec<String>, input: &Stream) -> Ran {
    let program = lookup(&argv[0]);
    if let Some(Program::Wrapper(valued, skipped)) = program {
        let operands = Args::leading(&argv[1..], valued).operands;
        return wrappers::inner(shell, operands.get(skipped..).unwrap_or_default(), input);
    }
    argv[0] = base_name(&argv[0]).to_owned();
    shell.spend(argv.len());
    shell.begin_step(argv.clone());
    match program {
        Some(Program::Light(handler) | Program::Full(handler)) => {
            return handler(shell, &argv, input);
        }
        Some(_) => {}
        None if is_known(&argv[0]) => shell.analysis.opaque = true,
        None => shell.miss(),
    }
    Ran::default()
}

fn maestro(shell: &mut Shell, argv: &[String], _: &Stream) -> Ran {
    let args = Args::parse(&argv[1..], "");
    if let Some(subcommand) = args.operands.first().filter(|_| !args.has("h help")) {
        shell.effect(Effect::Maestro(subcommand.clone()));
    }
    Ran::default()
}
