//! The view in which the repository's git hooks run.

use super::{commit, committed};
use crate::support::{TestRepo, assert_contains, row};

#[test]
fn nothing_that_a_hook_does_to_its_repository_reaches_the_real_one() {
    let repo = TestRepo::new();
    repo.write_script(
        ".git/hooks/pre-commit",
        "set -e
(cd \"$(mktemp -d -p ~)\" && git init -q)
git config hook.was here
git tag by-hook
git stash -q && git stash apply -q --index
rm .git/hooks/pre-commit",
    );
    let state = || repo.sh("cat .git/config; git tag; git stash list; ls .git/hooks");
    let before = state();
    repo.agent("ada").edit("notes.txt", "two", "TWO").silent();

    commit(&repo, "ada", &[]).success();

    assert_eq!(state(), before);
    assert_contains(&committed(&repo, "notes.txt"), &["TWO"]);
}

#[test]
fn a_hook_that_is_not_committed_runs_all_the_same() {
    for setup in [
        "git config core.hooksPath tools",
        "ln -s ../../tools/pre-commit .git/hooks",
    ] {
        let _row = row(setup);
        let repo = TestRepo::new();
        repo.write_script("tools/pre-commit", "echo objection; exit 1");
        repo.sh(setup);
        repo.agent("ada").edit("notes.txt", "two", "TWO").silent();

        assert_contains(&commit(&repo, "ada", &[]).failure(), &["objection"]);
    }
}

#[test]
fn a_hook_gets_the_users_settings_for_the_real_folder() {
    let repo = TestRepo::new();
    repo.write_home(
        ".gitconfig",
        "[includeIf \"gitdir:~/projects/\"]\npath = ~/work\n",
    );
    repo.write_home(
        "work",
        "[team \"a.b\"]\nname = \"say \\\"hi\\\" # there\"\n",
    );
    repo.write_script(".git/hooks/pre-commit", "git config team.a.b.name > ~/seen");
    repo.agent("ada").edit("notes.txt", "two", "TWO").silent();

    commit(&repo, "ada", &[]).success();

    assert_eq!(repo.read_home("seen"), "say \"hi\" # there\n");
}

/// Commits as one agent while another has broken `source`, with a hook that runs `check`.
fn assert_hook_is_spared_anothers_breakage(repo: &TestRepo, source: &str, check: &str) {
    repo.write_script(".git/hooks/pre-commit", check);
    repo.agent("ada")
        .edit(source, "= 1", "= unfinished(")
        .silent();
    repo.agent("bo").write("bo.txt", "bo\n").passed();

    commit(repo, "bo", &[]).success();
    assert_contains(&commit(repo, "ada", &[]).failure(), &["SyntaxError"]);
}

#[test]
fn nodes_workspace_links_lead_into_the_view() {
    let repo = TestRepo::with_files(&[
        (".gitignore", "node_modules/\n"),
        ("packages/core/index.js", "exports.one = 1\n"),
    ]);
    repo.write("node_modules/installed/index.js", "");
    repo.sh("mkdir node_modules/@app; ln -s ../../packages/core node_modules/@app/core");

    let check = "node -e \"require('installed'); require('@app/core')\"";
    assert_hook_is_spared_anothers_breakage(&repo, "packages/core/index.js", check);
}

#[test]
#[ignore = "needs python3: run by `make test-tools`"]
fn pythons_editable_installs_lead_into_the_view() {
    let repo = TestRepo::with_files(&[
        (".gitignore", ".venv/\n__pycache__/\n"),
        ("src/app.py", "one = 1\n"),
    ]);
    repo.sh("python3 -m venv --without-pip .venv
        cd .venv/lib/*/site-packages; echo \"$OLDPWD/src\" > app.pth");

    assert_hook_is_spared_anothers_breakage(
        &repo,
        "src/app.py",
        ".venv/bin/python -c 'import app'",
    );
}

/// A repository whose pre-commit hook refuses "bo", and tidies with a tool that git ignores.
fn repo_with_git_hooks() -> TestRepo {
    let repo = TestRepo::with_files(&[
        ("notes.txt", "one\ntwo\nthree\n"),
        (".gitignore", "deps/\n"),
    ]);
    repo.write(
        "deps/tool",
        "sed -i.bak s/ugly/neat/ notes.txt; rm notes.txt.bak",
    );

    let pre_commit = "set -e\n! grep -q bo notes.txt || exit 1\nsh deps/tool\ngit add -A";
    repo.write_script(".git/hooks/pre-commit", pre_commit);
    repo.write_script(".git/hooks/commit-msg", "echo 'Checked: yes' >> \"$1\"");
    repo.write_script(
        ".git/hooks/post-commit",
        "git log -1 --format=%B > ~/announced",
    );
    repo
}

#[test]
fn git_hooks_see_only_the_callers_lines_and_their_fixes_come_back() {
    let repo = repo_with_git_hooks();
    let ada = repo.agent("ada");
    let bo = repo.agent("bo");
    ada.edit("notes.txt", "one", "ugly").silent();
    bo.edit("notes.txt", "two", "bo").passed();

    commit(&repo, "ada", &[]).success();

    assert_eq!(repo.git(&["show", "HEAD:notes.txt"]), "neat\ntwo\nthree\n");
    assert_eq!(repo.git(&["ls-files"]), ".gitignore\nnotes.txt\n");
    assert_eq!(repo.read("notes.txt"), "neat\nbo\nthree\n");
    assert_eq!(repo.blame("notes.txt"), ["a2 bo"]);
    assert_eq!(repo.read_home("announced"), "ada\nChecked: yes\n\n");
    assert!(repo.root.join("deps/tool").exists());
}

#[test]
fn a_git_hook_can_refuse_a_commit_unless_it_is_skipped() {
    let repo = repo_with_git_hooks();
    let bo = repo.agent("bo");
    bo.edit("notes.txt", "two", "bo").silent();

    let refusal = commit(&repo, "bo", &[]).failure();
    assert_contains(&refusal, &["pre-commit hook refused"]);

    commit(&repo, "bo", &["--no-verify"]).success();
    assert!(repo.root.join("deps/tool").exists());
}

#[test]
fn a_hooks_fix_on_a_shared_line_leaves_the_other_authors_words_theirs() {
    let repo = TestRepo::with_files(&[("a.py", "f(a)\n")]);
    repo.write_script(
        ".git/hooks/pre-commit",
        "sed 's/ugly/neat/' a.py > ../fixed; cat ../fixed > a.py; git add a.py",
    );
    let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));
    ada.edit("a.py", "f(a", "ugly(a, ada").silent();
    ada.stop();
    bo.edit("a.py", "ada", "ada, bo").passed();

    commit(&repo, "ada", &[]).success();

    assert_eq!(committed(&repo, "a.py"), "neat(a, ada)\n");
    assert_eq!(repo.blame("a.py"), ["a2 neat(a, ada, bo)"]);
}
