//! Commits that move, add or remove a submodule.

use super::{LIST, pushed_repo, sharing_the_list};
use crate::support::{TestRepo, assert_contains, row};

/// A repository with the submodule `sub`, which has the same list.
fn with_submodule() -> TestRepo {
    let repo = pushed_repo();
    repo.sh(
        "git -c protocol.file.allow=always submodule -q add ~/origin.git sub
             git commit -qm sub",
    );
    repo
}

#[test]
fn a_branch_in_a_submodule_counts_when_a_line_goes_there() {
    let repo = with_submodule();
    let [ada, _bo] = sharing_the_list(&repo);
    ada.output_of("cd sub && maestro branch inner");
    ada.edit("sub/list.txt", "line01", "ADA").passed();

    ada.follow(
        "cd sub && git commit -am inside",
        "cd sub && maestro commit -am inside",
    );
    ada.output_of("maestro commit -m bump");

    assert_eq!(
        repo.sh("git -C sub log --format=%s main..inner"),
        "inside\n"
    );
    assert_eq!(
        repo.git(&["rev-parse", "HEAD:sub"]),
        repo.sh("git -C sub rev-parse inner")
    );
}

#[test]
fn a_submodule_that_has_moved_is_committed_by_its_mover_or_by_name() {
    let repo = with_submodule();
    let [ada, bo] = sharing_the_list(&repo);
    ada.edit("sub/list.txt", "line01", "ADA").passed();
    ada.output_of("cd sub && git commit -qam inside");

    bo.output_of("maestro commit -am bo");
    assert_eq!(last_files(&repo), "list.txt\n");
    ada.output_of("git add sub && maestro commit -m ada");
    assert_eq!(last_files(&repo), "list.txt\nsub\n");

    repo.sh("git -C sub commit -q --allow-empty -m persons");
    assert_contains(
        &ada.error_of("maestro commit -am again"),
        &["to move the submodule"],
    );
    ada.output_of("maestro commit -m bump sub");
    assert_eq!(last_files(&repo), "sub\n");
    assert_eq!(repo.git_status(), "");
}

#[test]
fn naming_a_file_takes_no_submodule() {
    for change in [
        "git -C sub commit -q --allow-empty -m persons",
        "git rm -q --cached sub",
    ] {
        let repo = with_submodule();
        let [ada, _bo] = sharing_the_list(&repo);
        repo.sh(change);

        ada.output_of("maestro commit -m list list.txt");

        assert_eq!(last_files(&repo), "list.txt\n", "{change}");
    }
}

fn last_files(repo: &TestRepo) -> String {
    repo.git(&["show", "--name-only", "--no-renames", "--format="])
}

#[test]
fn an_unrelated_commit_does_not_move_a_submodule_back_or_again() {
    for later in [
        "git revert --no-edit HEAD",
        "git update-index --cacheinfo 160000,$(git -C sub commit-tree -p HEAD -m on HEAD^{tree}),sub
         git commit -qm further",
    ] {
        let repo = with_submodule();
        let ada = repo.agent("ada");
        ada.edit("sub/list.txt", "line01", "ADA").passed();
        ada.output_of("cd sub && git commit -qam inside");
        ada.output_of("maestro commit -m bump");
        repo.sh(later);
        ada.edit(LIST, "line01", "ADA").passed();

        ada.output_of("maestro commit -m unrelated");

        assert_eq!(last_files(&repo), "list.txt\n", "{later}");
    }
}

#[test]
fn a_submodule_comes_and_goes_with_its_lines_in_gitmodules() {
    for (command, files) in [
        ("git rm -q sub", ".gitmodules\nsub\n"),
        ("git mv sub other", ".gitmodules\nother\nsub\n"),
        (
            "git -c protocol.file.allow=always submodule -q add ~/origin.git new",
            ".gitmodules\nnew\n",
        ),
    ] {
        let repo = with_submodule();
        let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));
        bo.edit(LIST, "line01", "BO").passed();
        ada.output_of(command);

        ada.output_of("maestro commit -am change");

        assert_eq!(last_files(&repo), files, "{command}");
        assert_eq!(repo.git_status(), " M list.txt\n", "{command}");
    }
}

#[test]
fn plain_git_does_not_record_anothers_commit_in_a_submodule() {
    for (staging, line) in [
        ("true", "git commit -am x"),
        ("true", "git add -A && git commit -m x"),
        ("git add sub", "git add list.txt && git commit -m x"),
    ] {
        let _row = row(line);
        let repo = with_submodule();
        let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));
        bo.edit("sub/list.txt", "line01", "BO").passed();
        bo.output_of("cd sub && git commit -qam inside");
        bo.output_of(staging);
        ada.edit(LIST, "line01", "ADA").passed();

        ada.propose("git commit -m x -- . ':!sub'").passed();
        ada.propose("git add -A && git reset -q sub && git commit -m x")
            .passed();
        ada.output_of(ada.propose(line).instead().unwrap());

        assert_eq!(last_files(&repo), "list.txt\n");
    }
}
