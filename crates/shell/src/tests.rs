use std::path::{Component, Path, PathBuf};

use super::{Analysis, Effect, FileKind, ParseError, World, analyse};

/// `/app`, with `src/a.rs` and `src/b.rs`. Git is never to be asked.
struct Small;

const FILES: [&str; 2] = ["/app/src/a.rs", "/app/src/b.rs"];

impl World for Small {
    fn variable(&self, name: &str) -> Option<String> {
        match name {
            "HOME" => Some("/home".to_owned()),
            _ => None,
        }
    }

    fn kind(&self, path: &Path) -> Option<FileKind> {
        let file = FILES
            .iter()
            .map(Path::new)
            .find(|file| file.starts_with(path))?;
        Some(if file == path {
            FileKind::File
        } else {
            FileKind::Folder
        })
    }

    fn list(&self, folder: &Path) -> Vec<(String, FileKind)> {
        let mut entries = Vec::new();
        for file in FILES {
            let Ok(below) = Path::new(file).strip_prefix(folder) else {
                continue;
            };
            if let Some(name) = below.iter().next() {
                let kind = self.kind(&folder.join(name)).unwrap();
                entries.push((name.to_str().unwrap().to_owned(), kind));
            }
        }
        entries.dedup();
        entries
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        let mut resolved = PathBuf::new();
        for component in path.components() {
            if component == Component::ParentDir {
                resolved.pop();
            } else {
                resolved.push(component);
            }
        }
        resolved
    }

    fn git_output(&self, _: &Path, args: &[String]) -> Option<String> {
        assert!(
            !args.contains(&"--cached".to_owned()),
            "git was asked needlessly"
        );
        None
    }
}

fn analysed(command: &str) -> Result<Analysis, ParseError> {
    analyse(command, Path::new("/app"), &Small)
}

fn effects(command: &str) -> Vec<Effect> {
    analysed(command)
        .unwrap_or_else(|error| panic!("{error}: {command}"))
        .steps
        .into_iter()
        .flat_map(|step| step.effects)
        .collect()
}

fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

const HARMFUL: [&str; 9] = [
    "git add -A",
    "git add . && git commit -m x",
    "rm -rf src",
    "git reset --hard",
    "sed -i s/a/b/ src/*.rs",
    "echo \"it's\" > 'a b'",
    "git -C src clean -fd",
    "find . -name '*.rs' -delete",
    "dd of=/dev/sda",
];

/// `@` stands for the command, and `%` for the command in quotes.
const WRAPPERS: [&str; 33] = [
    "set -euo pipefail\n@",
    "set -u; cd \"${FOLDER:-.}\" && @",
    "source .venv/bin/activate && @",
    "eval \"$(direnv export bash)\"; @",
    "set -e; if false; then exit 1; fi; @",
    "set -e; if ! true; then exit 1; else @\nfi",
    "set -e; { false; } || true; @",
    "set -e; ! true; @",
    "need() { command -v git && return 0; exit 1; }; need && @",
    "( @\n)",
    "{ @\n}",
    "true && @",
    "make || @",
    "ls | { @\n}",
    "x=$( @\n)",
    "echo \"$( @\n)\"",
    "if test -d x; then @\nfi",
    "case x in a|b) @\n;; esac",
    "while test -d x; do @\ndone",
    "for i in 1; do @\ndone",
    "cat <<A; cat <<'B'\n$(true)\nA\n)\"\nB\n@",
    "diff <( @\n) x",
    "# comment's\n@",
    "bash -c %",
    "sudo -u root sh -ec %",
    "env -u A B=1 timeout -s KILL 5 bash -lc %",
    "nohup nice -n 5 bash -c %",
    "eval %",
    "echo % | sh",
    "bash <<< %",
    "echo 1 | xargs -n1 sh -c %",
    "cd src && cd .. && @",
    "command time -p zsh -c %",
];

fn wrap(form: &str, command: &str) -> String {
    match form.split_once('@') {
        Some((before, after)) => format!("{before}{command}{after}"),
        None => form.replacen('%', &quote(command), 1),
    }
}

#[test]
fn wrapping_a_command_keeps_its_effects() {
    let mut random = fastrand::Rng::with_seed(3);
    for command in HARMFUL {
        assert_ne!(effects(command), [], "{command}");
        for _ in 0..150 {
            let mut wrapped = command.to_owned();
            for _ in 0..random.usize(1..4) {
                wrapped = wrap(WRAPPERS[random.usize(..WRAPPERS.len())], &wrapped);
            }
            assert_eq!(effects(&wrapped), effects(command), "{wrapped}");
        }
    }
}

#[test]
fn quoting_a_command_as_data_removes_its_effects() {
    let forms = [
        "echo %",
        "grep -e % src",
        "cat <<'END'\n@\nEND",
        "gh pr create --body \"$(cat <<'END'\n\" @\nEND\n)\"",
        "x=%",
        "wc <<< %",
        "[[ % > x ]]",
    ];
    for (command, wrapper) in HARMFUL
        .iter()
        .flat_map(|command| WRAPPERS.map(|wrapper| (command, wrapper)))
    {
        for form in forms {
            let data = wrap(form, &wrap(wrapper, command));
            assert_eq!(effects(&data), [], "{data}");
        }
    }
}

#[test]
fn no_input_panics_or_hangs() {
    let tokens = "( ) (( )) $( ${ } { ` ' \" \\ \n ; ;; & | < > << <<- <( = * ? [ ]] , .. ~ $ $@ \
        # % / é x EOF if then fi for in do done case esac while f() f rm git find xargs eval bash \
        -c -exec -I cd printf sed mv stash push --";
    let tokens: Vec<&str> = tokens.split(' ').chain([" "; 30]).collect();
    let mut random = fastrand::Rng::with_seed(4);

    let mut parsed = 0;
    for _ in 0..30_000 {
        let mut command = String::new();
        for _ in 0..random.usize(..14) {
            command.push_str(tokens[random.usize(..tokens.len())]);
        }
        let Ok(analysis) = analysed(&command) else {
            continue;
        };

        parsed += 1;
        assert_eq!(analysis.spans.len(), analysis.steps.len(), "{command}");
        for span in analysis.spans {
            assert!(command.get(span).is_some(), "{command}");
        }
    }
    assert!(parsed > 3000);
}

#[test]
fn a_step_has_the_span_of_the_command_that_it_comes_from() {
    let command = "cd src && rm \"$(echo a.rs)\"; sh -c 'ls; pwd'";
    let analysis = analysed(command).unwrap();

    let typed: Vec<&str> = analysis
        .spans
        .into_iter()
        .map(|span| &command[span])
        .collect();
    let script = "sh -c 'ls; pwd'";
    assert_eq!(
        typed,
        [
            "cd src",
            "echo a.rs",
            "rm \"$(echo a.rs)\"",
            script,
            script,
            script
        ]
    );
}

#[test]
fn a_huge_command_is_too_long() {
    assert_eq!(
        analysed(&"x".repeat((1 << 20) + 1)),
        Err(ParseError::TooLong)
    );
}

#[test]
fn endless_nesting_is_too_deep() {
    for opener in ["( ", "(", "$(", "${a:-", "\"$(", "{ ", "if ", "f() "] {
        assert_eq!(
            analysed(&opener.repeat(10_000)),
            Err(ParseError::TooDeep),
            "{opener}"
        );
    }
}

#[test]
fn a_command_that_grows_without_bound_is_cut_short() {
    let bombs = [
        format!("a=x; {} rm $a", "a=$a$a; ".repeat(80)),
        format!(
            "{} rm $a$b$c$d$e; {}",
            ["a", "b", "c", "d", "e"]
                .map(|name| format!("for {name} in {{1..99}}; do "))
                .concat(),
            "done; ".repeat(5)
        ),
        format!("{} rm x", "sudo ".repeat(100_000)),
        "a='eval $a'; eval $a".to_owned(),
    ];
    for bomb in bombs {
        assert!(analysed(&bomb).unwrap().cut_short, "{bomb:.40}");
    }
}

#[test]
fn a_fork_bomb_is_told_from_a_function_that_ends() {
    assert!(effects(":(){ :|:& };:").contains(&Effect::ForkBomb));
    assert_eq!(effects("f() { ls | wc -l; test -d x && f; }; f"), []);
}

#[test]
fn a_failed_cd_is_followed_as_the_shell_would() {
    assert_eq!(
        effects("cd gone; rm -r *"),
        [Effect::Remove("/app/src".into())]
    );
    for harmless in [
        "cd gone && rm -r *",
        "cd gone || exit; rm -r *",
        "set -e; cd gone; rm -r *",
        "cd \"$(unknown)\"; rm -r *",
    ] {
        assert_eq!(effects(harmless), [], "{harmless}");
    }
}

#[test]
fn reading_commands_cause_no_sweep_and_no_question_to_git() {
    for command in [
        "git diff --cached --name-only | xargs wc -l",
        "for f in $(git diff --cached --name-only); do wc $f; done",
        "ls | head",
    ] {
        assert!(!analysed(command).unwrap().opaque, "{command}");
    }
    assert!(analysed("cargo fmt").unwrap().opaque);
}

/// The real shell is the truth: `first` fails, and a step that runs even so does not count on it.
#[test]
fn a_step_counts_on_another_only_if_the_shell_skips_it_after_a_failure() {
    for line in [
        "first && last",
        "first; last",
        "first || last",
        "first | cat && last",
        "cat /dev/null | first && last",
        "first && echo | cat && last",
        "first || true && last",
        "first || exit 1; last",
        "(first || exit 1); last",
        "first || { echo no; exit; }\nlast",
        "set -e; first; echo | cat; last",
        "set -e; first && echo; last",
        "! first && last",
        "if first; then last; fi",
        "if first; then echo; else last; fi",
        "if first; then echo; fi && last",
        "echo $(first) && last",
        "first && last $(echo | cat)",
        "{ first; echo; } && last",
        "(echo; first) && last",
        "for x in 1; do first; done; last",
        "first & wait && last",
    ] {
        let analysis = analyse(line, Path::new("/app"), &Small).unwrap();
        let step = |name: &str| {
            let mut steps = analysis.steps.iter();
            steps
                .position(|step| step.words.first().is_some_and(|word| word == name))
                .unwrap()
        };

        let script = format!("first() {{ return 1; }}; last() {{ echo REACHED; }}; {line}");
        let output = std::process::Command::new("bash")
            .args(["-c", &script])
            .output()
            .unwrap();
        let is_skipped = !String::from_utf8_lossy(&output.stdout).contains("REACHED");

        let counts_on_it = analysis
            .conditions
            .has_succeeded(step("first"), step("last"));
        assert_eq!(counts_on_it, is_skipped, "{line}");
    }
}
