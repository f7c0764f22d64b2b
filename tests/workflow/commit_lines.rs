//! Real git is the oracle: a line that commits, or its `instead`, must commit in the shared checkout
//! what that line commits in a checkout of the agent's own.

use crate::support::{Decision, Session, TestRepo, row};

/// Lines that must pass or have an `instead`.
const LINES: &[&str] = &[
    "git rm -q docs/index && git add shared && git commit -m x",
    "echo index > .gitignore && git rm -q --cached docs/index && git add .gitignore shared && git commit -m x",
    "git mv docs/index docs/contents && git add shared && git commit -m x",
    "git mv docs/index src/ && git commit -am x",
    "git mv docs manual && git add -u && git commit -m x",
    "F=shared; git add $F; F=README; git add $F; git commit -m x",
    "(F=shared; git add $F); git commit -m x",
    "git add shared && git commit -m one && git add src && git commit -m two",
    "git add shared && git commit -m x && git commit --amend -m y",
    "git add -A && git diff --cached --check && git commit -m x",
    "echo 'blank ' >> README; git add -A && git diff --cached --check && git commit -m x; true",
    "git add shared || exit 1; git commit -m x",
    "git add -A\n# staging done\ngit commit -m x",
    "git add shared && echo more >> README && git add README && git commit -m x",
    "git add -A && git status --short | head && git commit -m x",
    "echo more >> 'docs/[id]' && git add shared 'docs/[id]' && git commit -m x",
    "cd src && git add . ../shared; git commit -m x",
    "git add -A && git commit -m x",
    "git commit -am x",
    "git add -u && git commit -m x",
    "git add shared src && git commit -m x",
    "set -u; git add -A; git commit -m x",
    "set -euo pipefail\ngit add .\ngit commit -m x",
    "set -euo pipefail\ngit add \"${FILE:-shared}\"\ngit commit -m x",
    ". /dev/null && git add -A && git commit -m x",
    "git add -A && git reset -q HEAD README && git commit -m x",
    "git add -A && git reset -q -- src new && git commit -m x",
    "git add -A && git restore --staged README && git commit -m x",
    "git add -A && git reset -q && git add shared && git commit -m x",
    "git add -A && git reset -q src && git add src/a && git commit -m x",
    "git reset -q && git add shared README && git commit -m x",
    "git add -A -- . ':!README' && git commit -m x",
    "git add . ':(exclude)src' && git commit -m x",
    "git add shared 'src/*' && git commit -m x",
    "cd src && git add -A && git reset -q a && git commit -m x",
    "cd src && git add . ../shared && git commit -m x",
    "(cd docs && echo more >> index && git add index)\ngit add shared\ngit commit -m x",
    "echo more >> docs/index && git -C docs add index && git add shared && git commit -m x",
    "echo more >> docs/index && git commit -am x",
    "echo more >> docs/index && git add -u && git commit -m x",
    "git add -A; git diff --cached --quiet || git commit -m x",
    "git add -A\nif git diff --cached --quiet; then echo nothing; else git commit -m x; fi",
    "git add shared; if ! git diff --staged --quiet; then git commit -m x; fi",
    "git add -A && git diff --cached --stat && git status -s && git commit -m x",
];

/// Lines that may be refused without one.
const HARD_LINES: &[&str] = &[
    "git add -N new && git commit -am x",
    "git add shared; git diff --quiet && git add -A; git commit -m x",
    "git add shared; date | grep -q nope && (git add -A); git commit -m x",
    "git add shared\nif grep -q nope README; then\ngit add -A # only if asked\nfi\ngit commit -m x",
    "git add shared; case $(date) in nope) git add -A;; esac; git commit -m x",
    "git add -A && git commit -m one shared && git add README && git commit -m two",
    "git add README && echo late >> README && git add shared && git commit -m x",
    "git add -A && git status --porcelain | grep -q '^M' && git commit -m x",
    "git add -A && git diff --cached > ~/patch && test -s ~/patch && git commit -m x",
    "git add -A && git reset -q -- 'src/[ab]' && git commit -m x",
    "git add --chmod=+x README && git add -A && git commit -m x",
    "f(){ cat README; }; git stash -q; f && git stash pop -q && git commit -am x",
    "git add shared; [ -f nope ] && git add README; git commit -m x",
    "git add shared; grep -q nope README && git add README; git commit -m x",
    "git add shared; if grep -q nope README; then git add README; fi; git commit -m x",
    "git add shared || git add -A; git commit -m x",
    "git add shared; git add nope 2>/dev/null || true; git commit -m x",
    "git add -A && git commit -m one src && git commit -m two",
    "git add shared && git commit -m '' || git commit -m x",
    "git add -A; git diff --cached | grep -q ada || git commit -m x",
    "git add README shared && git restore . && git commit -m x",
    "git add new && git clean -fdq && git commit -m x",
    "git add shared && git stash -q --keep-index && git commit -m x && git stash pop -q",
    "git stash -q && git checkout -- . && git stash pop -q && git commit -am x",
    "git stash -q && git checkout HEAD -- README; git stash pop -q; git commit -am x",
    "git stash -q; false; RC=$?; git stash pop -q; git commit -am \"x$RC\"",
    "git stash -q && git switch -qc hot && echo z >> docs/index && git commit -am x; git stash pop",
    "git add -A && git reset -q -- 'src/*' && git commit -m x",
    "git add -A && git rm -q --cached new && git commit -m x",
    "git add -A && git rm -q --cached README && git commit -m x",
    "git add -A && git reset -q README && git commit -am x",
    "echo more >> docs/index && git add -A && git reset -q README && git commit -m x",
    "echo more >> docs/index && git add shared 'docs/*' && git commit -m x",
    "git add -A; test -z \"$(git diff --cached --name-only)\" || git commit -m x",
    "git add -A; git diff --cached --quiet -- docs || git commit -m x",
    "git add -A && echo later >> README && git commit -m x",
];

fn project() -> TestRepo {
    TestRepo::with_files(&[
        ("shared", "one\ntwo\nthree\nfour\nfive\n"),
        ("README", "read\n"),
        ("docs/index", "index\n"),
        ("docs/[id]", "id\n"),
        ("src/a", "a\n"),
        ("src/b", "b\n"),
    ])
}

fn work(ada: &Session) {
    ada.edit("shared", "one", "ada").passed();
    for path in ["README", "src/a", "src/b", "new"] {
        ada.write(path, "ada\n").passed();
    }
}

/// Returns `false` if the line is refused with no `instead`.
fn commits_as_alone(line: &str) -> bool {
    let own = project();
    work(&own.agent("ada"));
    own.sh(&format!("set +e; {line}"));

    let shared = project();
    let [ada, bo] = ["ada", "bo"].map(|name| shared.agent(name));
    work(&ada);
    bo.edit("shared", "five", "bo").passed();
    bo.write("bos", "bo\n").passed();

    let answer = ada.propose(line);
    match answer.instead() {
        Some(instead) => ada.output_of(instead),
        None if answer.decision == Decision::Pass => ada.output_of(line),
        None => return false,
    };

    let last_commit = ["show", "--format=%s"];
    assert_eq!(
        shared.git(&last_commit),
        own.git(&last_commit),
        "{answer:?}"
    );
    true
}

#[test]
fn a_line_or_its_instead_commits_what_it_would_in_a_checkout_of_its_own() {
    for line in LINES {
        let _row = row(line);
        assert!(commits_as_alone(line));
    }
}

#[test]
fn a_line_that_cannot_be_foreseen_gets_no_wrong_instead() {
    for line in HARD_LINES {
        let _row = row(line);
        commits_as_alone(line);
    }
}
