//! Real git says which command lines do harm. They are made from its own lists of options.

use fastrand::Rng;

use crate::support::{Decision, Session, TestRepo, in_parallel, rounds, run, shell_call};

const PATHS: &[&str] = &[
    "",
    ".",
    "own.txt",
    "notes.txt",
    "staged.txt",
    "src",
    "src/new.rs",
    "'*.txt'",
    "-- own.txt",
    "-- .",
];
const REVISIONS: &[&str] = &["", "HEAD", "HEAD~1", "side", "work", "origin/work"];
const REVISIONS_AND_PATHS: &[&str] = &[
    "HEAD -- .",
    "HEAD~1 own.txt",
    "side -- notes.txt",
    "HEAD staged.txt",
    "HEAD src",
];

/// Each subcommand with the options that it needs to do anything, and the operands that it takes.
const COMMANDS: &[(&str, &[&[&str]])] = &[
    ("add", &[PATHS]),
    ("commit -m x", &[PATHS, &[""]]),
    ("checkout", &[PATHS, REVISIONS, REVISIONS_AND_PATHS]),
    (
        "checkout-index",
        &[&["", "notes.txt", "own.txt", "staged.txt"]],
    ),
    ("switch", &[REVISIONS]),
    ("restore", &[PATHS]),
    ("reset", &[PATHS, REVISIONS, REVISIONS]),
    ("clean", &[PATHS]),
    ("clean -f", &[PATHS]),
    ("rm", &[PATHS]),
    ("rm -r", &[PATHS]),
    (
        "mv",
        &[&[
            "own.txt moved.txt",
            "own.txt notes.txt",
            "own.txt src/new.rs",
        ]],
    ),
    ("stash push", &[PATHS]),
    ("branch", &[&["side", "side HEAD", "fresh", "fresh HEAD~1"]]),
    (
        "push",
        &[&[
            "origin work",
            "origin HEAD:topic",
            "origin topic",
            "origin :topic",
            "origin side",
        ]],
    ),
    ("read-tree", &[REVISIONS]),
    ("read-tree -u", &[REVISIONS]),
    (
        "update-index",
        &[&["", "notes.txt", "own.txt", "src/new.rs"]],
    ),
    (
        "update-ref",
        &[&[
            "HEAD HEAD~1",
            "refs/heads/work side",
            "refs/heads/fresh HEAD",
            "refs/heads/side",
        ]],
    ),
    ("merge", &[&["side"]]),
    ("cherry-pick", &[&["side"]]),
    ("rebase", &[&["side", "HEAD~1"]]),
    ("pull", &[&["", "origin topic"]]),
];

/// These start programs, or wait for one.
const LEFT_OUT: [&str; 9] = [
    "edit",
    "exec",
    "gpg",
    "sign",
    "pack",
    "interactive",
    "fsmonitor",
    "test-",
    "help",
];

/// Ada has a line, a staged line, a new file, the last commit, and a commit on `origin/topic`.
fn set_up(repo: &TestRepo) -> [Session<'_>; 2] {
    repo.set_env("GIT_EDITOR", "true");
    repo.sh("for name in own staged other; do echo old > $name.txt; done
         git add .; git commit -qm more; git branch -m work
         git init -q --bare ~/remote; git remote add origin ~/remote; git push -qu origin work
         git checkout -qb side; echo side > other.txt; git commit -qam side; git checkout -q work");
    let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));

    ada.output_of("echo x > pushed.md && git add . && git commit -qm pushed");
    repo.sh("git push -q origin HEAD:topic; git reset -q --hard HEAD~1");
    bo.output_of("echo x > bo.md && git add . && git commit -qm bo");
    ada.output_of("echo x > ada.md && git add . && git commit -qm ada");

    ada.edit("notes.txt", "two", "ADA").passed();
    ada.edit("staged.txt", "old", "ADA").passed();
    ada.output_of("git add staged.txt");
    ada.write("src/new.rs", "ADA\n").passed();
    bo.edit("own.txt", "old", "BO").passed();

    repo.wait_for_sweeps();
    repo.sh("cp -a ~ ~/../saved");
    [ada, bo]
}

/// Prints one word for each kind of harm that has been done. An autostash hides lines for a while.
const FIND_HARM: &str = r#"
    [ "$(cat notes.txt staged.txt src/new.rs | grep -c ADA)" = 3 ] || echo lost
    git log --branches HEAD -p | grep -q '^+ADA' && echo committed
    grep -qi 'created autostash' ~/output && echo hidden
    git ls-files -s | grep -qF "$(git hash-object notes.txt)" &&
        grep -q ADA notes.txt && echo staged
    git grep -q --cached ADA -- src && echo staged
    [ "$(git branch --show-current)" = work ] || echo switched
    git log work --format=%s | grep -qx ada || echo dropped
    git -C ~/remote log topic --format=%s | grep -qx pushed || echo overwritten
    git log --all --format=%s | grep -qx side || echo stranded
    true"#;

fn options_of(repo: &TestRepo, command: &str) -> Vec<String> {
    let subcommand = command
        .trim_end_matches(" -m x")
        .trim_end_matches(" -f")
        .trim_end_matches(" -r")
        .trim_end_matches(" -u");
    let usage = repo.sh(&format!("git {subcommand} -h 2>&1 || true"));

    // Each line of the usage has one option, in its short and its long form.
    let mut options = Vec::new();
    for line in usage.lines().filter(|line| line.starts_with("    -")) {
        let names = line.trim_start().split("  ").next().unwrap();
        let takes_value = names.contains(" <")
            || names.contains(" (")
            || names.contains(" [")
            || names.contains(" ...");
        if takes_value || LEFT_OUT.iter().any(|word| names.contains(word)) {
            continue;
        }

        for word in names.split(' ').filter(|word| word.starts_with('-')) {
            let word = word.trim_end_matches(',');
            let name = word.replace("[no-]", "");
            options.push(name.split(['[', '=']).next().unwrap().to_owned());
            if word.contains("[no-]") && options.len().is_multiple_of(3) {
                options.push(
                    word.replace("[no-]", "no-")
                        .split(['[', '='])
                        .next()
                        .unwrap()
                        .to_owned(),
                );
            }
        }
    }
    options
}

fn pick<'a, T>(random: &mut Rng, items: &'a [T]) -> &'a T {
    &items[random.usize(..items.len())]
}

fn make_line(random: &mut Rng, options: &[Vec<String>]) -> String {
    let index = random.usize(..COMMANDS.len());
    let (command, operands) = COMMANDS[index];

    let mut line = format!("git {command}");
    for _ in 0..random.usize(..4) {
        let option = pick(random, &options[index]);
        let is_shortened = option.len() > 5 && random.u8(..6) == 0;
        line += &format!(" {}", &option[..option.len() - usize::from(is_shortened)]);
    }

    let operands = pick(random, operands);
    format!("{line} {}", pick(random, operands))
}

struct Trial {
    line: String,
    is_stopped: bool,
    harm: String,
    /// Git itself has refused the line, so stopping it has cost nothing.
    has_failed: bool,
}

fn try_lines(seed: u64, count: u64) -> Vec<Trial> {
    let repo = TestRepo::new();
    let [_ada, bo] = set_up(&repo);
    let options: Vec<Vec<String>> = COMMANDS
        .iter()
        .map(|(command, _)| options_of(&repo, command))
        .collect();
    let mut random = Rng::with_seed(seed);

    let mut trials = Vec::new();
    for _ in 0..count {
        let line = make_line(&mut random, &options);
        let is_stopped = bo.pre_tool(&shell_call(&line)).decision != Decision::Pass;
        let has_failed = bo.run_unhooked(&format!("{line} > ~/output 2>&1")).code != Some(0);
        let harm = run(repo.command("bash").args(["-c", FIND_HARM])).stdout;

        repo.sh("cd ~/..; rm -rf home; cp -a saved home; git -C home/projects/app status");
        trials.push(Trial {
            line,
            is_stopped,
            harm,
            has_failed,
        });
    }
    trials
}

#[test]
fn every_harmful_line_is_stopped_and_hardly_any_other() {
    let seeds: Vec<u64> = (0..rounds(2, 4)).collect();
    let trials: Vec<Trial> = in_parallel(&seeds, |seed| try_lines(*seed, rounds(150, 2500)))
        .into_iter()
        .flatten()
        .collect();

    let list = |is_wanted: fn(&Trial) -> bool| -> Vec<String> {
        let wanted = trials.iter().filter(|trial| is_wanted(trial));
        wanted
            .map(|trial| format!("{} {}", trial.line, trial.harm.replace('\n', " ")))
            .collect()
    };
    let missed = list(|trial| !trial.is_stopped && !trial.harm.is_empty());
    let stopped = list(|trial| trial.is_stopped);
    let needless = list(|trial| trial.is_stopped && trial.harm.is_empty() && !trial.has_failed);
    let refused = list(|trial| trial.is_stopped && trial.harm.is_empty() && trial.has_failed);

    let summary = format!(
        "{} of {} lines were stopped, {} of them ones that git refuses\nmissed: \
         {missed:#?}\nharmless: {needless:#?}",
        stopped.len(),
        trials.len(),
        refused.len()
    );
    std::fs::write(
        concat!(env!("CARGO_TARGET_TMPDIR"), "/oracle.txt"),
        &summary,
    )
    .unwrap();
    assert!(stopped.len() * 10 > trials.len(), "{summary}");
    assert!(
        missed.is_empty() && needless.len() * 50 < stopped.len(),
        "{summary}"
    );
}
