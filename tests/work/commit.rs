use crate::support::{Ran, TestRepo, assert_has};

fn commit(repo: &TestRepo, agent: &str, more: &[&str]) -> Ran {
    repo.maestro(&[&["commit", "-m", agent, "--agent", agent], more].concat())
}

#[test]
fn each_agent_commits_only_its_own_lines_and_files() {
    let repo = TestRepo::new();
    let (ada, bo) = (repo.agent("ada"), repo.agent("bo"));
    ada.edit("notes.txt", "two", "TWO").silent();
    bo.edit("notes.txt", "three", "THREE").passed();
    bo.write("bo.txt", "bo\n").passed();
    ada.sh("rm src/lib.rs; echo ada > 'né w.txt'").passed();
    repo.git(&["add", "notes.txt", "bo.txt"]);
    commit(&repo, "ada", &[]).ok();
    assert_eq!(
        repo.git(&["show", "HEAD:notes.txt"]),
        "one\nTWO\nthree\nfour\nfive\n"
    );
    assert_eq!(
        repo.git(&["ls-tree", "-rz", "--name-only", "HEAD"]),
        "notes.txt\0né w.txt\0"
    );
    assert_eq!(repo.get("notes.txt"), "one\nTWO\nTHREE\nfour\nfive\n");
    assert_eq!(
        repo.git(&["status", "--short"]),
        "A  bo.txt\nM  notes.txt\n"
    );
    assert_eq!(repo.blame("notes.txt"), ["a2 THREE"]);
    assert_has(
        &commit(&repo, "ada", &[]).failure(),
        &["no uncommitted lines"],
    );
}

#[test]
fn what_another_had_staged_stays_staged_beside_the_commit() {
    let repo = TestRepo::new();
    let (ada, bo) = (repo.agent("ada"), repo.agent("bo"));
    bo.edit("notes.txt", "three", "THREE").silent();
    repo.git(&["add", "notes.txt"]);
    bo.edit("notes.txt", "five", "FIVE").silent();
    ada.edit("notes.txt", "two", "TWO").passed();
    commit(&repo, "ada", &[]).ok();
    assert_eq!(
        repo.git(&["show", ":notes.txt"]),
        "one\nTWO\nTHREE\nfour\nfive\n"
    );
}

#[test]
fn the_first_commit_of_a_repository_is_signed_if_git_would_sign_it() {
    let repo = TestRepo::with(&[]);
    repo.sh("ssh-keygen -qt ed25519 -N '' -f ~/key; git config gpg.format ssh; git config user.signingkey ~/key; git config commit.gpgsign true");
    repo.agent("ada").write("a.txt", "a\n").silent();
    commit(&repo, "ada", &[]).ok();
    assert_has(
        &repo.git(&["cat-file", "commit", "HEAD"]),
        &["BEGIN SSH SIGNATURE"],
    );
    assert_eq!(repo.git(&["status", "--short"]), "");
}

#[test]
fn inferred_changes_are_listed_and_taken_only_when_named() {
    let repo = TestRepo::new();
    repo.put("../generate", "echo new > made.txt");
    let ada = repo.agent("ada");
    ada.write("a.txt", "a\n").silent();
    ada.sh("sh ../generate").silent();
    assert_has(
        &commit(&repo, "ada", &[]).ok(),
        &["only inferred", "made.txt"],
    );
    assert_eq!(repo.git(&["status", "--short"]), "?? made.txt\n");
    commit(&repo, "ada", &["made.txt"]).ok();
    assert_eq!(repo.git(&["status", "--short"]), "");
}

#[test]
fn lines_inside_anothers_are_refused_until_those_are_committed() {
    let repo = TestRepo::new();
    let (ada, bo) = (repo.agent("ada"), repo.agent("bo"));
    ada.edit("notes.txt", "five\n", "five\nopen\nclose\n")
        .silent();
    bo.edit("notes.txt", "open\n", "open\nbody\n").passed();
    let before = repo.sh("git rev-parse HEAD; git ls-files -s");
    assert_has(
        &commit(&repo, "bo", &[]).failure(),
        &["cannot be separated", "notes.txt", "Let a1 commit first"],
    );
    assert_eq!(repo.sh("git rev-parse HEAD; git ls-files -s"), before);
    commit(&repo, "ada", &[]).ok();
    commit(&repo, "bo", &[]).ok();
    assert_eq!(repo.git(&["status", "--short"]), "");
}

#[test]
fn git_hooks_see_only_the_callers_lines_and_their_fixes_come_back() {
    let repo = TestRepo::with(&[
        ("notes.txt", "one\ntwo\nthree\n"),
        (".gitignore", "deps/\n"),
    ]);
    repo.put(
        "deps/tool",
        "sed -i.bak s/ugly/neat/ notes.txt; rm notes.txt.bak",
    );
    repo.put(
        ".git/hooks/pre-commit",
        "#!/bin/sh\nset -e\n! grep -q bo notes.txt || exit 1\nsh deps/tool\ngit add -A\n",
    );
    repo.put(
        ".git/hooks/commit-msg",
        "#!/bin/sh\necho 'Checked: yes' >> \"$1\"\n",
    );
    repo.put(
        ".git/hooks/post-commit",
        "#!/bin/sh\ngit log -1 --format=%B > ~/announced\n",
    );
    repo.sh("chmod +x .git/hooks/*");
    let (ada, bo) = (repo.agent("ada"), repo.agent("bo"));
    ada.edit("notes.txt", "one", "ugly").silent();
    bo.edit("notes.txt", "two", "bo").passed();
    commit(&repo, "ada", &[]).ok();
    assert_eq!(
        repo.sh("git show HEAD:notes.txt; git ls-files"),
        "neat\ntwo\nthree\n.gitignore\nnotes.txt\n"
    );
    assert_eq!(repo.get("notes.txt"), "neat\nbo\nthree\n");
    assert_eq!(repo.blame("notes.txt"), ["a2 bo"]);
    assert_eq!(
        repo.get(repo.home.join("announced")),
        "ada\nChecked: yes\n\n"
    );
    assert_has(
        &commit(&repo, "bo", &[]).failure(),
        &["pre-commit hook refused"],
    );
    commit(&repo, "bo", &["--no-verify"]).ok();
    assert!(repo.root.join("deps/tool").exists());
}

#[test]
fn eight_agents_committing_beside_plain_commits_lose_nothing() {
    let base: String = (0..8).map(|number| format!("slot {number}\n")).collect();
    let repo = TestRepo::with(&[("shared.txt", &base)]);
    let agents: Vec<_> = (0..8)
        .map(|number| repo.agent(&format!("agent-{number}")))
        .collect();
    for (number, agent) in agents.iter().enumerate() {
        agent
            .edit(
                "shared.txt",
                &format!("slot {number}"),
                &format!("by {number}"),
            )
            .passed();
    }
    std::thread::scope(|scope| {
        let repo = &repo;
        (0..8).for_each(|number| {
            drop(scope.spawn(move || commit(repo, &format!("agent-{number}"), &[]).ok()))
        });
        repo.sh("for n in 1 2 3 4 5 6; do echo $n > plain$n; until git add plain$n && git commit -qm plain; do :; done; done");
    });
    assert_eq!(
        repo.sh("git status --short; git rev-list --count HEAD"),
        "15\n"
    );
    assert_eq!(
        repo.sh("git log --format=%s -- shared.txt | sort -u | wc -l")
            .trim(),
        "9"
    );
    assert_eq!(
        repo.sh("git log --format=%s -- shared.txt | grep -c plain || true"),
        "0\n"
    );
}

const CODE: &str = "fn one() {\n    1\n}\n\nfn two() {\n    let a = 2;\n    let b = 2;\n    let c = 2;\n    a + b + c\n}\n";

#[test]
fn removing_or_moving_a_block_with_anothers_line_never_commits_half_of_it() {
    let (one, two) = CODE.split_at(CODE.find("fn two").unwrap());
    let one = one.replace('1', "100");
    for (result, committed) in [(two.to_owned(), Some(two)), (format!("{two}{one}"), None)] {
        let repo = TestRepo::with(&[("a.rs", CODE)]);
        let (ada, bo) = (repo.agent("ada"), repo.agent("bo"));
        ada.edit("a.rs", "1", "100").silent();
        ada.stop().silent();
        bo.edit("a.rs", &repo.get("a.rs"), &result).passed();
        assert_eq!(
            commit(&repo, "bo", &[]).code == Some(0),
            committed.is_some()
        );
        commit(&repo, "ada", &[]).failure();
        assert_eq!(repo.git(&["show", "HEAD:a.rs"]), committed.unwrap_or(CODE));
    }
}

#[test]
fn a_rename_is_committed_without_the_lines_that_others_had_added() {
    let repo = TestRepo::new();
    repo.put("src/lib.rs", "mod a;\n// a person's\n");
    repo.agent("ada")
        .sh("git mv src/lib.rs src/core.rs")
        .passed();
    commit(&repo, "ada", &[]).ok();
    assert_eq!(
        repo.sh("git ls-tree -r --name-only HEAD src; git show HEAD:src/core.rs"),
        "src/core.rs\nmod a;\n"
    );
    assert_eq!(repo.blame("src/core.rs"), ["outside // a person's"]);
}

#[test]
fn a_commit_takes_what_its_own_command_line_wrote_and_can_be_redone() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    ada.sh("echo six >> notes.txt && rm src/lib.rs && maestro commit -m all")
        .silent();
    assert_eq!(repo.git(&["status", "--short"]), "");
    ada.sh("git reset -q HEAD~1").silent();
    assert_eq!(repo.blame("notes.txt"), ["a1 six"]);
    commit(&repo, "ada", &[]).ok();
    assert_eq!(repo.git(&["status", "--short"]), "");
}
