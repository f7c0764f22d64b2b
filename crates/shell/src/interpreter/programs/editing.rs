//! Programs that write, change or remove the files that they name.

use super::filters::{Filter, filter_input, note_reads};
use super::{Args, CommandResult, Shell, Stream};
use crate::effect::{Effect, WriteKind};
use crate::interpreter::files::Folders;
use crate::patch::parse_patch;
use crate::unknown::is_known;
use crate::world::FileKind;

fn write_all(shell: &mut Shell, names: &[String], kind: &WriteKind) {
    for name in names {
        if name != "-" {
            shell.write(name, kind.clone());
        }
    }
}

/// Records an edit in place, which cannot create its file.
fn edit_in_place(
    shell: &mut Shell,
    names: &[String],
    backup_suffix: Option<&str>,
) -> CommandResult {
    for name in names {
        let is_missing = shell
            .resolve_target(name)
            .is_some_and(|path| shell.kind_at(&path).is_none());
        if is_missing && !shell.analysis.opaque {
            continue;
        }
        shell.write(name, WriteKind::InPlace);

        let backup = match backup_suffix {
            None | Some("") => continue,
            // A star stands for the file's name.
            Some(suffix) if suffix.contains('*') => suffix.replace('*', name),
            Some(suffix) => format!("{name}{suffix}"),
        };
        shell.write(&backup, WriteKind::Overwrite);
    }
    CommandResult::silent()
}

fn remove_operands(shell: &mut Shell, args: &Args, folders: Folders) -> CommandResult {
    if !args.has("help version") {
        for name in &args.operands {
            shell.remove(name, folders);
        }
    }
    CommandResult::silent()
}

pub(super) fn rm(shell: &mut Shell, argv: &[String], _: &Stream) -> CommandResult {
    let args = Args::parse(&argv[1..], "");
    let folders = if args.has("r R recursive") {
        Folders::Remove
    } else {
        Folders::Keep
    };
    remove_operands(shell, &args, folders)
}

pub(super) fn rimraf(shell: &mut Shell, argv: &[String], _: &Stream) -> CommandResult {
    remove_operands(shell, &Args::parse(&argv[1..], ""), Folders::Remove)
}

pub(super) fn shred(shell: &mut Shell, argv: &[String], _: &Stream) -> CommandResult {
    let args = Args::parse(&argv[1..], "n s iterations size");
    write_all(shell, &args.operands, &WriteKind::Overwrite);
    if args.has("u remove") {
        for name in &args.operands {
            shell.remove(name, Folders::Keep);
        }
    }
    CommandResult::silent()
}

pub(super) fn tee(shell: &mut Shell, argv: &[String], input: &Stream) -> CommandResult {
    let args = Args::parse(&argv[1..], "");
    let kind = if args.has("a append") {
        WriteKind::Append
    } else {
        shell.replacement_by(input)
    };
    write_all(shell, &args.operands, &kind);
    CommandResult::printing(input.clone())
}

pub(super) fn sponge(shell: &mut Shell, argv: &[String], _: &Stream) -> CommandResult {
    let args = Args::parse(&argv[1..], "");
    write_all(shell, &args.operands, &WriteKind::InPlace);
    CommandResult::silent()
}

/// Returns the operands after the script, which is the first unless an option gave it.
fn files_after_script<'a>(args: &'a Args, script_options: &str) -> &'a [String] {
    if args.has(script_options) {
        &args.operands
    } else {
        args.operands_from(1)
    }
}

fn parse_sed(argv: &[String]) -> Args {
    let mut args = Args::parse(&argv[1..], "e f l ?i expression file");
    // BSD's form, `-i ''`, leaves an empty operand.
    args.operands.retain(|operand| !operand.is_empty());
    args
}

/// For `sed -i`, returns a command that makes the same change from stdin to stdout.
///
/// It cannot run, read or write anything. Any script but a plain substitution gets `--sandbox`: a sed
/// without that option refuses the command, and one with it refuses such a script.
pub fn sed_as_filter(argv: &[String]) -> Option<Vec<String>> {
    let program = argv
        .first()
        .filter(|program| *program == "sed" || *program == "gsed")?;
    let args = parse_sed(argv);
    let is_plain =
        args.has_only("i in-place e expression n quiet silent E r regexp-extended z null-data s");
    if !is_plain || !argv.iter().all(|word| is_known(word)) {
        return None;
    }

    let mut command = vec![program.clone()];
    for (names, option) in [
        ("n quiet silent", "-n"),
        ("E r regexp-extended", "-E"),
        ("z null-data", "-z"),
    ] {
        if args.has(names) {
            command.push(option.to_owned());
        }
    }

    let mut scripts = args.values("e expression");
    if scripts.is_empty() {
        scripts.push(args.operands.first()?.clone());
    }
    if !scripts.iter().all(|script| is_plain_substitution(script)) {
        command.insert(1, "--sandbox".to_owned());
    }
    for script in scripts {
        command.extend(["-e".to_owned(), script]);
    }
    Some(command)
}

/// Whether a script is one `s` command, perhaps for some line numbers, whose flags only say what to
/// replace.
fn is_plain_substitution(script: &str) -> bool {
    let command = script.trim_start_matches(|c: char| c.is_ascii_digit() || c == ',');
    let mut characters = command.chars();
    let (Some('s'), Some(delimiter @ ('/' | '|' | '#' | '@' | ':'))) =
        (characters.next(), characters.next())
    else {
        return false;
    };

    let mut parts_left = 2;
    while parts_left > 0 {
        match characters.next() {
            None => return false,
            Some('\\') => {
                // An escaped delimiter ends nothing.
                characters.next();
            }
            Some(character) if character == delimiter => parts_left -= 1,
            Some(_) => {}
        }
    }
    !script.contains('\n') && characters.all(|flag| flag.is_ascii_digit() || "gI".contains(flag))
}

pub(super) fn sed(shell: &mut Shell, argv: &[String], _: &Stream) -> CommandResult {
    let args = parse_sed(argv);
    let files = files_after_script(&args, "e f expression file");
    if args.has("i in-place") {
        return edit_in_place(shell, files, args.value("i in-place").as_deref());
    }
    note_reads(shell, files);
    CommandResult::unknown()
}

/// `perl` and `ruby`.
pub(super) fn perl(shell: &mut Shell, argv: &[String], _: &Stream) -> CommandResult {
    let args = Args::parse_leading(&argv[1..], "e E I r ?i ?M ?m ?F");
    if !args.has("i") {
        shell.mark_opaque();
        return CommandResult::unknown();
    }
    edit_in_place(
        shell,
        files_after_script(&args, "e E"),
        args.value("i").as_deref(),
    )
}

pub(super) fn awk(shell: &mut Shell, argv: &[String], input: &Stream) -> CommandResult {
    let args = Args::parse_leading(&argv[1..], "F v f i");
    let Some((script, files)) = args.operands.split_first() else {
        return CommandResult::unknown();
    };
    if args.value("i").as_deref() == Some("inplace") {
        return edit_in_place(shell, files, None);
    }
    if args.has("f") || script.contains('>') || script.contains("system") {
        shell.mark_opaque();
    }

    match printed_field(script) {
        Some(field) if field > 0 && !args.has("F") => {
            filter_input(input, files, Filter::Field(field))
        }
        _ => CommandResult::unknown(),
    }
}

/// Returns the number in an awk script such as `{print $2}`.
fn printed_field(script: &str) -> Option<usize> {
    let compact = script.replace(' ', "");
    compact
        .strip_prefix("{print$")?
        .strip_suffix('}')?
        .parse()
        .ok()
}

pub(super) fn touch(shell: &mut Shell, argv: &[String], _: &Stream) -> CommandResult {
    let args = Args::parse(&argv[1..], "d r t date reference");
    write_all(shell, &args.operands, &WriteKind::Append);
    CommandResult::silent()
}

pub(super) fn truncate(shell: &mut Shell, argv: &[String], _: &Stream) -> CommandResult {
    let args = Args::parse(&argv[1..], "s r size reference");
    let kind = match args.value("s size").as_deref() {
        Some("0") => WriteKind::Content(String::new()),
        _ => WriteKind::Overwrite,
    };
    write_all(shell, &args.operands, &kind);
    CommandResult::silent()
}

pub(super) fn mkdir(shell: &mut Shell, argv: &[String], _: &Stream) -> CommandResult {
    for name in Args::parse(&argv[1..], "m mode").operands {
        let Some(path) = shell.resolve_target(&name) else {
            continue;
        };
        for folder in path.ancestors() {
            if shell.kind_at(folder).is_some() {
                break;
            }
            shell.note_created(folder, FileKind::Folder);
        }
    }
    CommandResult::silent()
}

pub(super) fn dd(shell: &mut Shell, argv: &[String], _: &Stream) -> CommandResult {
    let keeps_the_rest = argv
        .iter()
        .any(|word| word.starts_with("conv=") && word.contains("notrunc"));
    let kind = if keeps_the_rest {
        WriteKind::InPlace
    } else {
        WriteKind::Output
    };
    if let Some(name) = argv.iter().find_map(|word| word.strip_prefix("of=")) {
        shell.write(name, kind);
    }
    CommandResult::unknown()
}

pub(super) fn curl(shell: &mut Shell, argv: &[String], _: &Stream) -> CommandResult {
    let args = Args::parse(&argv[1..], "o H d X u A F w m output");
    if args.has("O remote-name") {
        shell.mark_opaque();
    }
    write_all(shell, &args.values("o output"), &WriteKind::Output);
    CommandResult::unknown()
}

pub(super) fn wget(shell: &mut Shell, argv: &[String], _: &Stream) -> CommandResult {
    let args = Args::parse(&argv[1..], "O o output-document");
    if !args.has("O output-document") {
        shell.mark_opaque();
    }
    write_all(shell, &args.values("O output-document"), &WriteKind::Output);
    CommandResult::unknown()
}

/// `mkfs` and similar programs. Formatting an image file is harmless, and so is a dry run.
pub(super) fn format_disk(shell: &mut Shell, argv: &[String], _: &Stream) -> CommandResult {
    let args = Args::parse(&argv[1..], "t L");
    let erases = match argv[0].as_str() {
        "wipefs" => args.has("a o all offset") && !args.has("n no-act"),
        "sgdisk" => args.has("Z z o zap zap-all clear"),
        "mke2fs" | "mkfs.ext2" | "mkfs.ext3" | "mkfs.ext4" => !args.has("n"),
        _ => true,
    };

    for name in &args.operands {
        if erases && name.starts_with("/dev/") && !name.starts_with("/dev/shm/") {
            shell.add_effect(Effect::Device(name.into()));
        }
    }
    shell.mark_opaque();
    CommandResult::unknown()
}

pub(super) fn apply_patch(shell: &mut Shell, argv: &[String], input: &Stream) -> CommandResult {
    let text = match argv.get(1) {
        Some(text) => text.clone(),
        None => shell.evaluate_cheaply(input),
    };

    if let Some(folder) = shell.scope.cwd.clone()
        && let Some(files) = parse_patch(&text)
    {
        shell.add_effect(Effect::Patch(folder, files));
    } else {
        shell.note_unknown_write();
    }
    CommandResult::unknown()
}

#[cfg(test)]
mod tests {
    use super::is_plain_substitution;

    #[test]
    fn only_a_lone_substitution_runs_without_the_sandbox() {
        for script in ["s/a/b/", r"3,5s|a\|b|c/d|2g", "s/w e/w file/g"] {
            assert!(is_plain_substitution(script), "{script}");
        }
        for script in [
            "s/a/b/w out",
            "s/a/b/e",
            "s/a/b/;w out",
            "s/[/]/g;s/w a/b/",
            "s/a/b\nw out/",
            "w out",
            "s/a",
        ] {
            assert!(!is_plain_substitution(script), "{script}");
        }
    }
}
