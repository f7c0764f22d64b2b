//! Real git is the oracle: the same edits are committed by git in one repository, and by us in its
//! twin. All that can be seen afterwards must be equal.

use super::has_git;
use crate::support::{TestRepo, rounds, row};

/// Each kind of repository, the least version of git that has it, and how it is made.
const KINDS: [(&str, [u32; 2], &str); 9] = [
    ("plain", [2, 0], "git clone -q ../origin ."),
    (
        "reftable",
        [2, 45],
        "git clone -q --ref-format=reftable ../origin .",
    ),
    ("shallow", [2, 0], "git clone -q --depth 1 file://$ORIGIN ."),
    (
        "detached",
        [2, 0],
        "git clone -q ../origin .; git checkout -q --detach",
    ),
    (
        "linked",
        [2, 0],
        "git clone -q ../origin ../first; git -C ../first worktree add -q -b side ../app",
    ),
    (
        "partial, sparse and offline",
        [2, 0],
        "git clone -q --filter=blob:none --sparse file://$ORIGIN .
         git sparse-checkout set src; mv ../origin ../away",
    ),
    (
        "with a submodule",
        [2, 0],
        "git clone -q ../origin .; git -c protocol.file.allow=always submodule -q add $ORIGIN sub
         git config -f .gitmodules submodule.sub.url ../origin; git commit -qam sub
         git config submodule.recurse true",
    ),
    (
        "SHA-256",
        [2, 0],
        "git init -q -b main --object-format=sha256; git -C ../origin archive HEAD | tar x
         git add -A; git commit -qm first",
    ),
    (
        "hooks in the configuration",
        [2, 54],
        "git clone -q ../origin .; git config hook.mine.event pre-commit
         git config hook.mine.command 'git diff --cached --stat >> ~/seen; :'",
    ),
];

const SETTINGS: [&str; 11] = [
    "git config core.autocrlf true",
    "git config core.autocrlf input",
    "echo '* text=auto' >> $ATTRIBUTES",
    "echo '*.bat text eol=crlf' >> $ATTRIBUTES",
    "echo '*.rs filter=upper' >> $ATTRIBUTES; git config filter.upper.clean 'sed s/secret/SECRET/'
     git config filter.upper.smudge 'sed s/SECRET/secret/'",
    "git config core.fileMode false",
    "git update-index --skip-worktree skipped",
    "git update-index --assume-unchanged assumed",
    "git config commit.cleanup strip",
    "git config core.splitIndex true",
    "git config diff.noprefix true; git config color.ui always; git config status.short true",
];

const FILES: [&str; 6] = [
    "unix.txt",
    "windows.txt",
    "run.bat",
    "src/lib.rs",
    "skipped",
    "assumed",
];

const COMMANDS: [&str; 6] = [
    "chmod +x src/lib.rs; touch src/lib.rs",
    "rm -f old.txt",
    "ln -sf unix.txt link",
    "printf 'new\\r\\nfile\\r\\n' >> 'src/né w.txt'",
    "git rm -q --cached --ignore-unmatch local.cfg; echo local.cfg >> .gitignore",
    "printf '\\0%s' 1 >> src/binary",
];

const FLAGS: [&str; 9] = [
    "-m Subject -m '# Body  '",
    "-F ~/message -s",
    "-F - < ~/message",
    "-q -n -m Subject",
    "-m Subject --author 'Other <other@example.com>'",
    "-m Subject --author tes",
    "-s -m Subject --trailer 'Fixes: 12' --trailer Acked-by=Other",
    "--amend --no-edit",
    "--amend -m Better",
];

/// Writes down all that a hook can see.
const HOOK: &str = r#"{
    echo "== ${0##*/} $# $2 $3"
    env | grep -E '^GIT_(AUTHOR|COMMITTER|EDITOR|OPTIONAL|CONFIG)' | sort
    git branch --show-current; git rev-parse HEAD; git for-each-ref
    git diff --cached --raw; git config --local --get-regexp '^(remote|filter|commit)'
    ls sub 2>/dev/null; if [ -n "$1" ]; then cat "$1"; fi
} | sed "s,$HOME,~," >> ~/seen"#;

/// Prints all that is compared.
const STATE: &str = "git cat-file commit HEAD; git ls-files -sv; git reflog -1 --format=%gs
    git status --porcelain; cat ~/seen";

fn make_repository(kind: &str, settings: &[&str]) -> TestRepo {
    let repo = TestRepo::without_git();
    repo.set_env("GIT_AUTHOR_DATE", "@1700000000 +0200");
    repo.set_env("GIT_COMMITTER_DATE", "@1700000000 +0200");
    repo.set_env("ORIGIN", repo.home.join("projects/origin").display());
    repo.write_home("message", "\nSubject \n\n\nBody\n");

    for path in FILES
        .iter()
        .chain(&["old.txt", "local.cfg", "elsewhere/far"])
    {
        let line_end = if *path == "windows.txt" { "\r\n" } else { "\n" };
        repo.write(
            format!("../origin/{path}"),
            [path, "one", "two", "three", ""].join(line_end),
        );
    }
    repo.sh(
        "cd ../origin; git init -q -b main; git config uploadpack.allowFilter true
        git add -A; git commit -qm first; git tag v1; git commit -q --allow-empty -m second",
    );
    repo.sh(kind);

    let prepare =
        "ATTRIBUTES=$(git rev-parse --git-path info/attributes); mkdir -p ${ATTRIBUTES%/*}";
    repo.sh(&format!("{prepare}\n{}", settings.join("\n")));
    let hooks = repo.git(&["rev-parse", "--git-path", "hooks"]);
    for name in [
        "pre-commit",
        "prepare-commit-msg",
        "commit-msg",
        "post-commit",
    ] {
        repo.write_script(format!("{}/{name}", hooks.trim()), HOOK);
    }
    repo
}

#[track_caller]
fn assert_same_lines(ours: &str, gits: &str) {
    for (our_line, gits_line) in ours.lines().zip(gits.lines()).skip(1) {
        assert_eq!(our_line, gits_line);
    }
    assert_eq!(ours, gits);
}

fn compare_with_git(kind: &str, random: &mut fastrand::Rng) {
    let settings: Vec<&str> = SETTINGS
        .into_iter()
        .filter(|_| random.u8(..3) == 0)
        .collect();
    let _row = row(&settings);
    let by_git = make_repository(kind, &settings);
    let by_us = make_repository(kind, &settings);
    let agent = by_us.agent("ada");

    for word in ["one", "two", "three"] {
        let mut changed = vec!["src/lib.rs"];
        changed.extend(
            FILES
                .into_iter()
                .filter(|path| *path != "src/lib.rs" && random.bool()),
        );
        for path in &changed {
            agent.edit(path, word, &format!("secret {word}")).passed();
            by_git.write(path, by_us.read(path));
        }

        let command = COMMANDS[random.usize(..COMMANDS.len())];
        agent.sh(command).passed();
        by_git.sh(command);

        let flags = FLAGS[random.usize(..FLAGS.len())];
        let _row = row((changed, command, flags));
        by_git.sh(&format!("git add -A; git commit {flags}"));
        agent.sh(&format!("maestro commit -a {flags}")).passed();

        assert_same_lines(&by_us.sh(STATE), &by_git.sh(STATE));
    }
    by_us.assert_no_faults();
}

#[test]
fn a_commit_leaves_all_that_git_commit_would() {
    for (index, (name, least_version, kind)) in (0..).zip(KINDS) {
        if !has_git(&TestRepo::without_git(), least_version) {
            continue;
        }
        for round in 0..rounds(2, 20) {
            let _row = row((name, round));
            compare_with_git(kind, &mut fastrand::Rng::with_seed(index * 1000 + round));
        }
    }
}
