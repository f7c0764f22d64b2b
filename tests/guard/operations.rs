//! A merge, rebase or cherry-pick under way belongs to its starter.

use crate::support::{TestRepo, assert_contains, assert_lacks, row};

/// `topic` and `main` have each changed the same line.
fn diverged() -> TestRepo {
    let repo = TestRepo::new();
    repo.sh(
        "git checkout -qb topic; sed -i s/two/topic/ notes.txt; git commit -qam topic
        git checkout -q main; sed -i s/two/main/ notes.txt; git commit -qam main",
    );
    repo
}

#[test]
fn only_its_starter_ends_it() {
    for operation in ["merge", "rebase", "cherry-pick"] {
        let _row = row(operation);
        let repo = diverged();
        let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));
        ada.error_of(&format!("git {operation} topic"));
        // A failed attempt to start another one changes nothing.
        assert_ne!(
            bo.attempt(&format!("git {operation} topic")).1.code,
            Some(0)
        );
        bo.write("b.txt", "b\n").passed();
        let abort = format!("git {operation} --abort");

        for command in [&abort, "git add b.txt && git commit -m mine", "git reset"] {
            bo.propose(command)
                .denied(&["a1 (task", "in the middle of"]);
        }
        bo.propose("git reset b.txt").silent();

        ada.output_of(&abort);
        bo.output_of("git add b.txt && git commit -qm mine");
    }
}

#[test]
fn a_persons_merge_is_not_taken_for_an_earlier_one_of_an_agent() {
    let repo = diverged();
    let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));
    ada.error_of("git merge topic");

    repo.sh("git merge --abort; git merge topic || true");

    bo.propose("git merge --abort").silent();
}

#[test]
fn an_abort_spares_what_others_have_written_meanwhile() {
    for operation in ["merge", "rebase", "cherry-pick"] {
        for way_out in [
            format!("git {operation} --abort"),
            "git reset -q --hard".to_owned(),
        ] {
            let _row = row((operation, &way_out));
            let repo = diverged();
            repo.sh("echo old > persons.txt; git add .; git commit -qm persons");
            let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));

            ada.error_of(&format!("git {operation} topic"));
            bo.edit("src/lib.rs", "mod a;", "mod b;").passed();
            bo.write("new.txt", "bo's\n").passed();
            bo.output_of("git add new.txt");
            ada.output_of(&way_out);

            assert_eq!(repo.read("src/lib.rs"), "mod b;\n");
            assert_eq!(repo.read("new.txt"), "bo's\n");
            assert_eq!(repo.blame("src/lib.rs"), ["a2 mod b;"]);
            assert_lacks(&repo.read("notes.txt"), &["<<<<<<<"]);
            assert_lacks(&bo.poll().context, &["vanished"]);
        }
    }
}

#[test]
fn an_aborted_rebase_spares_a_persons_edit() {
    let repo = diverged();
    let ada = repo.agent("ada");

    ada.error_of("git rebase topic");
    repo.wait_for_sweeps();
    repo.write("src/lib.rs", "by hand\n");
    ada.sh("git rebase --abort").silent();

    assert_eq!(repo.read("src/lib.rs"), "by hand\n");
    assert_eq!(repo.git_status().trim(), "M src/lib.rs");
}

/// Like [`diverged`], and `topic` has also changed `list.txt`, without a conflict.
fn diverged_widely() -> TestRepo {
    let repo = TestRepo::new();
    repo.sh("seq 9 > list.txt; git add .; git commit -qm list
         git checkout -qb topic; sed -i 's/two/topic/; s/^1$/first/' notes.txt list.txt
         git commit -qam topic
         git checkout -q main; sed -i s/two/main/ notes.txt; git commit -qam main");
    repo.set_env("GIT_EDITOR", "true");
    repo
}

#[test]
fn a_merge_is_aborted_although_another_has_changed_one_of_its_files() {
    let repo = diverged_widely();
    let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));
    ada.error_of("git merge topic");
    bo.edit("list.txt", "9", "last").passed();

    ada.pre_tool(&crate::support::shell_call(
        "git add -A && git commit -m x || git merge --abort",
    ))
    .denied(&["stage", "list.txt"]);
    ada.follow(
        "git merge --abort",
        "git add -- list.txt && git merge --abort",
    );

    assert_eq!(repo.read("list.txt"), "1\n2\n3\n4\n5\n6\n7\n8\nlast\n");
    assert_eq!(repo.git_status().trim(), "M list.txt");
}

#[test]
fn its_starter_concludes_it_without_others_lines() {
    for (start, end) in [
        ("merge", "git add -A && git commit --no-edit"),
        ("merge", "git commit -am merged"),
        ("merge", "git add notes.txt && git merge --continue"),
        ("cherry-pick", "git add . && git cherry-pick --continue"),
        ("rebase", "git add notes.txt && git rebase --continue"),
        ("rebase", "git add -A && git rebase --continue"),
    ] {
        let _row = row(end);
        let repo = diverged_widely();
        let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));
        ada.error_of(&format!("git {start} topic"));
        ada.write("notes.txt", "one\nresolved\nthree\nfour\nfive\n")
            .passed();
        bo.edit("list.txt", "9", "BO").passed();
        bo.edit("notes.txt", "five", "BO").passed();
        bo.write("new.txt", "BO\n").passed();
        bo.output_of("git add new.txt");

        // A rehearsal would copy the repository, and a copy's rebase is nobody's.
        let answer = ada.call_tool(&crate::support::shell_call(end), || ());
        ada.output_of(answer.instead().unwrap_or_else(|| panic!("{answer:?}")));

        let committed = repo.sh("git show main:notes.txt main:list.txt; git ls-tree main");
        assert_contains(&committed, &["resolved\n", "five\n", "first\n"]);
        assert_lacks(&committed, &["BO", "new.txt"]);
        assert_eq!(
            repo.sh("cat notes.txt list.txt new.txt | grep -c BO"),
            "3\n"
        );
        assert_eq!(repo.sh("git branch --show-current"), "main\n");
    }
}
