//! The lines that refusals give. Each is run, and must leave others' lines alone.

use super::{LIST, changed, changed_at, pushed_repo, sharing_the_list, subjects, teammate_pushes};
use crate::support::{assert_contains, row};

#[test]
fn a_commit_keeps_its_message_its_quoting_and_the_commands_around_it() {
    let heredoc = "\"$(cat <<'EOF'\nA\n\nIt's \"needed\" (1); git add -A\nEOF\n)\"";
    for (command, instead, files) in [
        (
            format!("git add -A && git commit -m {heredoc} && git push -q"),
            format!("maestro commit -a -m {heredoc} && git push -q"),
            "list.txt own.txt src/lib.rs",
        ),
        (
            "git add 'list.txt' own.txt; git commit -qs -m A 2>&1 | tail -1".into(),
            "maestro commit -qs -m A 'list.txt' own.txt 2>&1 | tail -1".into(),
            "list.txt own.txt",
        ),
        (
            "git commit -am A".into(),
            "maestro commit -am A list.txt src/lib.rs".into(),
            "list.txt src/lib.rs",
        ),
        (
            "git add . && cd src && git commit -F - <<E\nA\nE".into(),
            "cd src && maestro commit -a -F - <<E\nA\nE".into(),
            "list.txt own.txt src/lib.rs",
        ),
        (
            "git add '*.txt' && cd src && git commit -m A".into(),
            "cd src && maestro commit -m A ../list.txt ../own.txt".into(),
            "list.txt own.txt",
        ),
        (
            "git commit -m A -- list.txt".into(),
            "maestro commit -m A -- list.txt".into(),
            "list.txt",
        ),
        (
            "bash -c 'git add list.txt && git commit -m \"A\"'".into(),
            "bash -c 'maestro commit -m \"A\" list.txt'".into(),
            "list.txt",
        ),
    ] {
        let _row = row(&command);
        let repo = pushed_repo();
        let [ada, _bo] = sharing_the_list(&repo);
        ada.write("own.txt", "x\n").passed();
        ada.edit("src/lib.rs", "a", "b").passed();

        ada.follow(&command, &instead);

        assert_eq!(
            [changed_at(&repo, "HEAD"), subjects(&repo, "HEAD^!")],
            ["ADA", "A"]
        );
        assert_eq!(
            repo.sh("echo $(git diff --name-only HEAD^ HEAD)").trim(),
            files
        );
    }
}

#[test]
fn a_new_branch_and_what_follows_it_are_steered() {
    let repo = pushed_repo();
    repo.fake_program("gh", "echo \"$@\"");
    let [ada, _bo] = sharing_the_list(&repo);

    ada.follow(
        "git checkout -b feat-a && git add list.txt && git commit -m a1 && git push -q",
        "maestro branch feat-a && maestro commit -m a1 list.txt && git push -q -u origin feat-a",
    );
    ada.write("own.txt", "x\n").passed();
    ada.sh("git add own.txt").passed();
    ada.follow("git commit -m a2", "maestro commit -m a2 own.txt");
    ada.follow("git push -q origin HEAD", "git push -q origin feat-a");
    ada.follow(
        "git push -q origin \"$(git branch --show-current)\"",
        "git push -q origin feat-a",
    );
    assert_eq!(
        ada.follow("gh pr create --fill", "gh pr create --head feat-a --fill"),
        "pr create --head feat-a --fill\n"
    );
    assert_eq!(
        [subjects(&repo, "main..origin/feat-a"), repo.git_status()],
        ["a2 a1", " M list.txt\n?? own.txt\n"]
    );

    teammate_pushes(&repo, "echo m > mate.txt");
    ada.follow(
        "git pull --rebase origin main",
        "git fetch origin && maestro branch feat-a --base origin/main",
    );
    assert_eq!(subjects(&repo, "main..feat-a"), "a2 a1 mate");

    ada.propose("git merge origin/main")
        .denied(&["Your commits go to feat-a"]);
    ada.propose("git checkout own.txt list.txt")
        .denied(&["committed to feat-a"]);
    ada.follow("git checkout main", "maestro branch main");
    ada.propose("git push").silent();
}

#[test]
fn a_stash_around_a_command_becomes_a_view() {
    let repo = pushed_repo();
    let [ada, _bo] = sharing_the_list(&repo);
    ada.edit("src/lib.rs", "a", "b").passed();

    for (command, instead, output) in [
        (
            "git stash && cat src/lib.rs 2>&1 | tail -1; git stash pop",
            "maestro try --baseline -- cat src/lib.rs 2>&1 | tail -1",
            "mod a;\n",
        ),
        (
            "cd src; git stash -q\ntrue && cat lib.rs\ngit stash pop -q && echo done",
            "cd src; maestro try --baseline -- bash -c 'true && cat lib.rs' && echo done",
            "mod a;\ndone\n",
        ),
        (
            "git stash push -q list.txt && cat src/lib.rs && grep -c line list.txt; git stash pop",
            "maestro try -- bash -c 'git stash push -q list.txt && cat src/lib.rs && grep -c \
             line list.txt'",
            "mod b;\n20\n",
        ),
    ] {
        assert_eq!(ada.follow(command, instead), output);
    }
}

#[test]
fn every_way_to_pull_becomes_a_sync() {
    for (command, instead) in [
        ("git pull --rebase", "maestro sync --rebase"),
        (
            "git pull --autostash origin main",
            "maestro sync origin/main",
        ),
        ("git stash && git pull && git stash pop", "maestro sync"),
        (
            "git fetch -q; git rebase origin/main",
            "git fetch -q; maestro sync origin/main --rebase",
        ),
        (
            "git fetch -q && git merge --autostash origin/main",
            "git fetch -q && maestro sync origin/main --merge",
        ),
    ] {
        let _row = row(command);
        let repo = pushed_repo();
        teammate_pushes(&repo, "sed -i s/line10/MATE/ list.txt");
        let [ada, _bo] = sharing_the_list(&repo);

        ada.follow(command, instead);

        assert_eq!(
            [changed_at(&repo, "HEAD"), changed(&repo.read(LIST))],
            ["MATE", "ADA MATE BO"]
        );
    }
}

#[test]
fn a_discard_takes_no_more_than_git_would_have() {
    for (command, instead, left) in [
        (
            "git checkout -- list.txt",
            "maestro discard list.txt",
            "BO own",
        ),
        (
            "cd src && git reset --hard",
            "cd src && maestro discard ../list.txt",
            "BO own",
        ),
        ("git clean -fd", "maestro discard own", "ADA BO"),
    ] {
        let _row = row(command);
        let repo = pushed_repo();
        let [ada, bo] = sharing_the_list(&repo);
        ada.write("own", "own\n").passed();
        bo.write("theirs", "x\n").passed();

        ada.follow(command, instead);

        assert_eq!(changed(&repo.sh("cat list.txt own || true")), left);
    }
}

#[test]
fn where_no_line_can_do_it_the_refusal_says_what_to_do() {
    let repo = pushed_repo();
    let [ada, _bo] = sharing_the_list(&repo);

    for (command, advice) in [
        ("git add list.txt", "needs no staging"),
        ("git stash", "maestro restore --undo"),
        ("git checkout --detach HEAD~0", "git show REV:PATH"),
        ("git commit -a --fixup HEAD", "maestro commit"),
        (
            "git add -A && git commit -m x && git push -f origin main",
            "maestro commit",
        ),
    ] {
        let _row = row(command);
        let answer = ada.propose(command);

        assert_eq!(answer.instead(), None);
        assert_contains(&answer.denied(&[]), &[advice]);
    }
}
