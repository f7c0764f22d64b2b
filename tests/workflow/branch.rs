//! A branch for each agent.

use super::{LIST, changed, changed_at, pushed_repo, sharing_the_list, subjects, teammate_pushes};
use crate::support::assert_contains;

#[test]
fn each_commit_adds_only_what_is_new_and_the_checkout_stays() {
    let repo = pushed_repo();
    let [ada, bo] = sharing_the_list(&repo);
    ada.output_of("maestro branch feat-a && maestro commit -m a1");
    bo.output_of("maestro branch feat-b && maestro commit -m b1");
    assert_contains(
        &ada.error_of("maestro commit -m again"),
        &["no uncommitted lines"],
    );

    ada.edit(LIST, "ADA", "ADA2").passed();
    ada.write("new.txt", "new\n").passed();
    ada.output_of("maestro commit -m a2");
    ada.sh("rm new.txt").passed();
    ada.output_of("maestro commit --amend -m a3");

    assert_eq!(subjects(&repo, "main..feat-a"), "a3 a1");
    assert_eq!(
        repo.git(&["diff", "--name-only", "main", "feat-a"]),
        "list.txt\n"
    );
    assert_eq!(
        [changed_at(&repo, "feat-a"), changed_at(&repo, "feat-b")],
        ["ADA2", "BO"]
    );
    assert_eq!(
        repo.git(&["status", "-sb"]),
        "## main...origin/main\n M list.txt\n"
    );
    assert_eq!(ada.output_of("maestro branch"), "feat-a\n");
}

#[test]
fn committed_lines_stay_protected_and_show_as_committed() {
    let repo = pushed_repo();
    let [ada, bo] = sharing_the_list(&repo);
    ada.output_of("maestro branch feat-a && maestro commit -m a1");

    bo.edit(LIST, "ADA", "x").denied(&["a1"]);
    assert_contains(
        &repo.sh("maestro diff"),
        &["# by a1 (committed on feat-a)\n", "# by a2\n"],
    );
    assert_contains(
        &repo.sh("maestro status"),
        &["feat-a, with committed lines of list.txt"],
    );
    assert_contains(&bo.error_of("maestro branch feat-a"), &["the branch of a1"]);
}

#[test]
fn a_branch_starts_before_anothers_unpushed_commits_and_keeps_the_callers() {
    let repo = pushed_repo();
    let [ada, bo] = sharing_the_list(&repo);
    repo.sh("git commit -q --allow-empty -m person");
    bo.sh("echo b > b.txt").passed();
    bo.sh("git add b.txt && git commit -qm bo-by-git").passed();
    ada.output_of("maestro commit -m ada");
    bo.output_of("maestro commit -m bo");

    ada.output_of("maestro branch feat-a");

    assert_eq!(subjects(&repo, "origin/main..feat-a"), "ada person");
    assert_eq!(changed_at(&repo, "feat-a"), "ADA");
}

#[test]
fn commits_go_on_top_of_what_others_have_pushed_to_the_branch() {
    let repo = pushed_repo();
    let [ada, _bo] = sharing_the_list(&repo);
    ada.output_of("maestro branch feat-a && maestro commit -m a1 && git push -qu origin feat-a");
    teammate_pushes(
        &repo,
        "git switch -q feat-a; sed -i s/line08/MATE/ list.txt",
    );
    ada.edit(LIST, "line05", "A2").passed();
    ada.output_of("git fetch -q && maestro commit -m a2 && git push -q origin feat-a");

    teammate_pushes(
        &repo,
        "git switch -q feat-a; sed -i s/line10/MATE2/ list.txt",
    );
    ada.edit(LIST, "line01", "A3").passed();
    ada.output_of("maestro commit -m a3 && maestro sync && git push -q origin feat-a");

    assert_eq!(subjects(&repo, "main..origin/feat-a"), "a3 mate a2 mate a1");
    assert_eq!(
        changed(&ada.output_of("maestro try -- cat list.txt")),
        "A3 ADA A2 MATE MATE2"
    );
    assert_eq!(changed(&repo.read(LIST)), "A3 ADA A2 BO");
}

#[test]
fn a_change_to_a_line_that_the_branch_lacks_gets_advice_that_works() {
    let repo = pushed_repo();
    let [ada, bo] = sharing_the_list(&repo);
    ada.output_of("maestro branch feat-a && maestro commit -m a1");
    bo.output_of("maestro commit -m bo");
    ada.edit(LIST, "BO", "ADA_TOO").passed();

    assert_contains(
        &ada.error_of("maestro commit -m a2"),
        &["`maestro branch feat-a --base HEAD`"],
    );
    ada.output_of("maestro branch feat-a --base HEAD && maestro commit -m a2");

    assert_eq!(subjects(&repo, "origin/main..feat-a"), "a2 a1 bo");
}

#[test]
fn lines_on_one_branch_reach_no_other() {
    let repo = pushed_repo();
    let [ada, _bo] = sharing_the_list(&repo);
    ada.output_of("maestro branch first && maestro commit -m a1 && maestro branch --leave");
    ada.edit(LIST, "line07", "MAIN").passed();
    ada.output_of("maestro commit -m main && maestro branch second");
    ada.edit(LIST, "line09", "SECOND").passed();
    ada.output_of("maestro commit -m second");

    assert_eq!(
        ["first", "main", "second"].map(|name| changed_at(&repo, name)),
        ["ADA", "MAIN", "MAIN SECOND"]
    );
    ada.edit(LIST, "ADA", "ADA2").passed();
    assert_contains(
        &ada.error_of("maestro commit -m x"),
        &["`maestro branch first`"],
    );
    ada.output_of("maestro branch first && maestro commit -m a2");
    assert_eq!(changed_at(&repo, "first"), "ADA2");
}

#[test]
fn lines_that_are_lost_or_discarded_stay_on_the_branch() {
    let repo = pushed_repo();
    let [ada, _bo] = sharing_the_list(&repo);
    ada.output_of("maestro branch feat-a && maestro commit -m a1");

    repo.sh("git checkout -q list.txt");
    ada.edit(LIST, "line05", "A2").passed();
    ada.output_of("maestro commit -m a2 && maestro discard");
    ada.edit(LIST, "line07", "A3").passed();
    ada.output_of("maestro commit -m a3");

    assert_eq!(changed_at(&repo, "feat-a"), "ADA A2 A3");
}

#[test]
fn a_subagent_and_a_successor_commit_to_the_same_branch() {
    let repo = pushed_repo();
    let [ada, bo] = sharing_the_list(&repo);
    ada.output_of("maestro branch feat-a && maestro commit -m a1");
    let helper = ada.subagent("helper");
    helper.edit(LIST, "line07", "HELPER").passed();
    helper.output_of("maestro commit -m helper");
    helper.stop();
    ada.end("other");

    let cy = repo.agent("cy");
    cy.output_of("maestro adopt a1");
    cy.edit(LIST, "HELPER", "CY").passed();
    cy.output_of("maestro commit -m cy");

    assert_eq!(subjects(&repo, "main..feat-a"), "cy helper a1");
    assert_eq!(changed_at(&repo, "feat-a"), "ADA CY");
    assert_eq!(bo.output_of("maestro branch"), "main\n");
}

#[test]
fn git_hooks_see_the_agents_branch() {
    let repo = pushed_repo();
    let [ada, _bo] = sharing_the_list(&repo);
    repo.write_script(
        ".git/hooks/pre-commit",
        "git branch --show-current; git diff --cached --numstat",
    );
    ada.output_of("maestro branch feat-a && maestro commit -m a1");
    ada.edit(LIST, "line05", "A2").passed();

    assert_eq!(
        ada.output_of("maestro commit -qm a2"),
        "feat-a\n1\t1\tlist.txt\n"
    );
}

#[test]
fn a_branch_in_another_checkout_leaves_this_ones_alone() {
    let repo = pushed_repo();
    let [ada, _bo] = sharing_the_list(&repo);
    repo.sh("git worktree add -q ~/side -b side");
    ada.output_of("maestro branch here && maestro commit -m first");

    repo.sh("cd ~/side; maestro branch there --agent a1");
    ada.edit(LIST, "ADA", "ADA2").passed();
    ada.output_of("maestro commit -m second");

    assert_eq!(subjects(&repo, "origin/main..here"), "second first");
    assert_eq!(subjects(&repo, "origin/main..main"), "");
}

#[test]
fn a_branch_can_be_left_while_the_checkout_is_on_it() {
    let repo = pushed_repo();
    let ada = repo.agent("ada");
    ada.output_of("maestro branch feat");
    repo.git(&["switch", "-q", "feat"]);

    ada.output_of("maestro branch --leave");
    repo.git(&["switch", "-q", "main"]);
    ada.edit(LIST, "line03", "ADA").passed();
    ada.output_of("maestro commit -m ada");

    assert_eq!(subjects(&repo, "feat..main"), "ada");
}

#[test]
fn a_commit_that_fails_takes_no_companions_lines() {
    let repo = pushed_repo();
    let [ada, bo] = sharing_the_list(&repo);
    bo.stop();
    ada.output_of("maestro branch feat");
    repo.write(".git/refs/heads/feat.lock", "");

    let error = ada.error_of("maestro commit --with a2 -m both");

    assert_contains(&error, &["nothing was committed"]);
    assert_eq!(repo.blame(LIST), ["a1 ADA", "a2 BO"]);
}

#[test]
fn a_new_branch_from_main_does_not_start_on_the_callers_last() {
    let repo = pushed_repo();
    let [ada, _bo] = sharing_the_list(&repo);
    ada.output_of("maestro branch first && maestro commit -m first");

    ada.follow(
        "git checkout -b second main",
        "maestro branch second --base main",
    );

    assert_eq!(subjects(&repo, "main..second"), "");
}

#[test]
fn a_companions_lines_that_are_on_its_branch_stay_out() {
    let repo = pushed_repo();
    let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));
    ada.edit(LIST, "line03", "ADA").passed();
    ada.output_of("maestro branch feat && maestro commit -m ada");
    ada.write("new.txt", "ada\n").passed();
    ada.stop();
    bo.edit("new.txt", "ada\n", "ada\nbo\n").passed();
    assert_contains(&bo.error_of("maestro commit -m both"), &["`--with a1`"]);

    let output = bo.output_of("maestro commit -m both --with a1");

    assert_contains(&output, &["a branch of its own: changes in list.txt"]);

    assert_eq!(repo.git(&["show", "--name-only", "--format="]), "new.txt\n");
}

#[test]
fn what_goes_by_head_is_steered_to_the_callers_branch() {
    let repo = pushed_repo();
    let [ada, _bo] = sharing_the_list(&repo);
    ada.write("new.txt", "new\n").passed();
    ada.output_of("maestro branch feat && maestro commit -m ada");
    ada.write("scratch.txt", "x\n").passed();

    for push in [
        "git push -u origin $(git symbolic-ref --short HEAD)",
        "B=$(git branch --show-current); git push origin \"$B:$B\"",
        "git push origin $(git rev-parse --abbrev-ref HEAD | tr -d '\\n')",
        "git push origin $(git rev-parse HEAD):refs/heads/feat",
    ] {
        ada.propose(push).denied(&["Your commits go to feat"]);
    }
    ada.follow("git tag -a v1 -m one", "git tag -a v1 -m one feat");
    ada.follow("git branch backup", "git branch backup feat");
    ada.follow("git tag v2 HEAD~1", "git tag v2 'feat~1'");
    ada.propose("git tag -l 'v*'; git tag v0 main").passed();
    for line in [
        "git checkout -b other @~1",
        "git rev-parse HEAD && git push origin \"build-$(date +%s)\"",
    ] {
        assert_eq!(ada.propose(line).instead(), None, "{line}");
    }

    ada.follow("git clean -fd", "maestro discard scratch.txt");
}
