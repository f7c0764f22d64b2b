use crate::support::{Lab, Ran, assert_has};

fn commit(lab: &Lab, agent: &str, more: &[&str]) -> Ran {
    lab.maestro(&[&["commit", "-m", agent, "--agent", agent], more].concat())
}

#[test]
fn each_agent_commits_only_its_own_lines_and_files() {
    let lab = Lab::new();
    let (ada, bo) = (lab.agent("ada"), lab.agent("bo"));
    ada.edit("notes.txt", "two", "TWO").silent();
    bo.edit("notes.txt", "three", "THREE").passed();
    bo.write("bo.txt", "bo\n").passed();
    ada.sh("rm src/lib.rs; echo ada > 'né w.txt'").passed();
    lab.git(&["add", "notes.txt", "bo.txt"]);
    commit(&lab, "ada", &[]).ok();
    assert_eq!(
        lab.git(&["show", "HEAD:notes.txt"]),
        "one\nTWO\nthree\nfour\nfive\n"
    );
    assert_eq!(
        lab.git(&["ls-tree", "-rz", "--name-only", "HEAD"]),
        "notes.txt\0né w.txt\0"
    );
    assert_eq!(lab.get("notes.txt"), "one\nTWO\nTHREE\nfour\nfive\n");
    assert_eq!(lab.git(&["status", "--short"]), "A  bo.txt\nM  notes.txt\n");
    assert_eq!(lab.blame("notes.txt"), ["a2 THREE"]);
    assert_has(
        &commit(&lab, "ada", &[]).failure(),
        &["no uncommitted lines"],
    );
}

#[test]
fn what_another_had_staged_stays_staged_beside_the_commit() {
    let lab = Lab::new();
    let (ada, bo) = (lab.agent("ada"), lab.agent("bo"));
    bo.edit("notes.txt", "three", "THREE").silent();
    lab.git(&["add", "notes.txt"]);
    bo.edit("notes.txt", "five", "FIVE").silent();
    ada.edit("notes.txt", "two", "TWO").passed();
    commit(&lab, "ada", &[]).ok();
    assert_eq!(
        lab.git(&["show", ":notes.txt"]),
        "one\nTWO\nTHREE\nfour\nfive\n"
    );
}

#[test]
fn the_first_commit_of_a_repository_is_signed_if_git_would_sign_it() {
    let lab = Lab::with(&[]);
    lab.sh("ssh-keygen -qt ed25519 -N '' -f ~/key; git config gpg.format ssh; git config user.signingkey ~/key; git config commit.gpgsign true");
    lab.agent("ada").write("a.txt", "a\n").silent();
    commit(&lab, "ada", &[]).ok();
    assert_has(
        &lab.git(&["cat-file", "commit", "HEAD"]),
        &["BEGIN SSH SIGNATURE"],
    );
    assert_eq!(lab.git(&["status", "--short"]), "");
}

#[test]
fn inferred_changes_are_listed_and_taken_only_when_named() {
    let lab = Lab::new();
    lab.put("../generate", "echo new > made.txt");
    let ada = lab.agent("ada");
    ada.write("a.txt", "a\n").silent();
    ada.sh("sh ../generate").silent();
    assert_has(
        &commit(&lab, "ada", &[]).ok(),
        &["only inferred", "made.txt"],
    );
    assert_eq!(lab.git(&["status", "--short"]), "?? made.txt\n");
    commit(&lab, "ada", &["made.txt"]).ok();
    assert_eq!(lab.git(&["status", "--short"]), "");
}

#[test]
fn lines_inside_anothers_are_refused_until_those_are_committed() {
    let lab = Lab::new();
    let (ada, bo) = (lab.agent("ada"), lab.agent("bo"));
    ada.edit("notes.txt", "five\n", "five\nopen\nclose\n")
        .silent();
    bo.edit("notes.txt", "open\n", "open\nbody\n").passed();
    let before = lab.sh("git rev-parse HEAD; git ls-files -s");
    assert_has(
        &commit(&lab, "bo", &[]).failure(),
        &["cannot be separated", "notes.txt", "Let a1 commit first"],
    );
    assert_eq!(lab.sh("git rev-parse HEAD; git ls-files -s"), before);
    commit(&lab, "ada", &[]).ok();
    commit(&lab, "bo", &[]).ok();
    assert_eq!(lab.git(&["status", "--short"]), "");
}

#[test]
fn git_hooks_see_only_the_callers_lines_and_their_fixes_come_back() {
    let lab = Lab::with(&[
        ("notes.txt", "one\ntwo\nthree\n"),
        (".gitignore", "deps/\n"),
    ]);
    lab.put(
        "deps/tool",
        "sed -i.bak s/ugly/neat/ notes.txt; rm notes.txt.bak",
    );
    lab.put(
        ".git/hooks/pre-commit",
        "#!/bin/sh\nset -e\n! grep -q bo notes.txt || exit 1\nsh deps/tool\ngit add -A\n",
    );
    lab.put(
        ".git/hooks/commit-msg",
        "#!/bin/sh\necho 'Checked: yes' >> \"$1\"\n",
    );
    lab.put(
        ".git/hooks/post-commit",
        "#!/bin/sh\ngit log -1 --format=%B > ~/announced\n",
    );
    lab.sh("chmod +x .git/hooks/*");
    let (ada, bo) = (lab.agent("ada"), lab.agent("bo"));
    ada.edit("notes.txt", "one", "ugly").silent();
    bo.edit("notes.txt", "two", "bo").passed();
    commit(&lab, "ada", &[]).ok();
    assert_eq!(
        lab.sh("git show HEAD:notes.txt; git ls-files"),
        "neat\ntwo\nthree\n.gitignore\nnotes.txt\n"
    );
    assert_eq!(lab.get("notes.txt"), "neat\nbo\nthree\n");
    assert_eq!(lab.blame("notes.txt"), ["a2 bo"]);
    assert_eq!(lab.get(lab.home.join("announced")), "ada\nChecked: yes\n\n");
    assert_has(
        &commit(&lab, "bo", &[]).failure(),
        &["pre-commit hook refused"],
    );
    commit(&lab, "bo", &["--no-verify"]).ok();
    assert!(lab.repo.join("deps/tool").exists());
}

#[test]
fn eight_agents_committing_beside_plain_commits_lose_nothing() {
    let base: String = (0..8).map(|number| format!("slot {number}\n")).collect();
    let lab = Lab::with(&[("shared.txt", &base)]);
    let agents: Vec<_> = (0..8)
        .map(|number| lab.agent(&format!("agent-{number}")))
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
        let lab = &lab;
        (0..8).for_each(|number| {
            drop(scope.spawn(move || commit(lab, &format!("agent-{number}"), &[]).ok()))
        });
        lab.sh("for n in 1 2 3 4 5 6; do echo $n > plain$n; until git add plain$n && git commit -qm plain; do :; done; done");
    });
    assert_eq!(
        lab.sh("git status --short; git rev-list --count HEAD"),
        "15\n"
    );
    assert_eq!(
        lab.sh("git log --format=%s -- shared.txt | sort -u | wc -l")
            .trim(),
        "9"
    );
    assert_eq!(
        lab.sh("git log --format=%s -- shared.txt | grep -c plain || true"),
        "0\n"
    );
}

const CODE: &str = "fn one() {\n    1\n}\n\nfn two() {\n    let a = 2;\n    let b = 2;\n    let c = 2;\n    a + b + c\n}\n";

#[test]
fn removing_or_moving_a_block_with_anothers_line_never_commits_half_of_it() {
    let (one, two) = CODE.split_at(CODE.find("fn two").unwrap());
    let one = one.replace('1', "100");
    for (result, committed) in [(two.to_owned(), Some(two)), (format!("{two}{one}"), None)] {
        let lab = Lab::with(&[("a.rs", CODE)]);
        let (ada, bo) = (lab.agent("ada"), lab.agent("bo"));
        ada.edit("a.rs", "1", "100").silent();
        ada.stop().silent();
        bo.edit("a.rs", &lab.get("a.rs"), &result).passed();
        assert_eq!(commit(&lab, "bo", &[]).code == Some(0), committed.is_some());
        commit(&lab, "ada", &[]).failure();
        assert_eq!(lab.git(&["show", "HEAD:a.rs"]), committed.unwrap_or(CODE));
    }
}

#[test]
fn a_rename_is_committed_without_the_lines_that_others_had_added() {
    let lab = Lab::new();
    lab.put("src/lib.rs", "mod a;\n// a person's\n");
    lab.agent("ada")
        .sh("git mv src/lib.rs src/core.rs")
        .passed();
    commit(&lab, "ada", &[]).ok();
    assert_eq!(
        lab.sh("git ls-tree -r --name-only HEAD src; git show HEAD:src/core.rs"),
        "src/core.rs\nmod a;\n"
    );
    assert_eq!(lab.blame("src/core.rs"), ["outside // a person's"]);
}

#[test]
fn a_commit_takes_what_its_own_command_line_wrote_and_can_be_redone() {
    let lab = Lab::new();
    let ada = lab.agent("ada");
    ada.sh("echo six >> notes.txt && rm src/lib.rs && maestro commit -m all")
        .silent();
    assert_eq!(lab.git(&["status", "--short"]), "");
    ada.sh("git reset -q HEAD~1").silent();
    assert_eq!(lab.blame("notes.txt"), ["a1 six"]);
    commit(&lab, "ada", &[]).ok();
    assert_eq!(lab.git(&["status", "--short"]), "");
}
