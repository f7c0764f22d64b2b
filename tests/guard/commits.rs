//! Commands among other agents' commits.

use crate::support::{Session, TestRepo, assert_contains, assert_lacks, row};
use crate::workflow::{pushed_repo, subjects};

fn commit_file(agent: &Session, name: &str) {
    agent.write(name, "x\n").passed();
    agent.output_of(&format!("git add {name} && git commit -qm {name}"));
}

/// An agent in a linked checkout, on a branch of its name.
fn apart<'a>(repo: &'a TestRepo, name: &str) -> Session<'a> {
    repo.sh(&format!("git worktree add -q ~/{name} -b {name}"));
    let agent = Session::new(repo, name).within(repo.home.join(name));
    agent.start("startup");
    agent
}

#[test]
fn a_living_agents_commit_is_not_rewritten() {
    let repo = pushed_repo();
    let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));
    commit_file(&ada, "a");
    commit_file(&bo, "b");
    repo.sh("git init -q ~/other");

    for command in [
        "git commit --amend -m better",
        "git commit --amen --no-edit",
        "git checkout -- list.txt && git commit --amend --no-edit",
        "git reset -- gone.txt && git commit --amend --no-edit",
        "git commit -m x; git commit --amend -m y",
        "git commit -m x | tail -1 && git commit --amend -m y",
        "git commit -m x || git commit -n --amend -m y",
        "git diff --cached --quiet || git commit -m x && git reset --soft HEAD~1",
        "git pull --rebase && git commit --amend --no-edit",
        "git pull --rebase && git reset --soft HEAD~1",
        "git -C ~/other commit --allow-empty -m x && git commit --amend --no-edit",
        "git reset --soft HEAD~1",
        "git reset HEAD~2",
        "git reset --merge HEAD^",
        "git reset --soft $(git merge-base HEAD origin/main)",
        "git commit --allow-empty -m x && git reset --hard HEAD~2",
        "git update-ref refs/heads/main HEAD~1",
        "git rebase --onto HEAD~1 HEAD main",
        "git revert -n HEAD~1 && git commit --amend -m x",
        "GIT_EDITOR='sed -i 2d' git rebase -i HEAD~2",
        "GIT_SEQUENCE_EDITOR='sed -i 2s/pick/fixup/' git rebase -i HEAD~2",
        "git reset --hard origin/main",
        "git checkout -B main HEAD~1",
        "git branch backup && git reset --keep HEAD~1",
    ] {
        let _row = row(command);
        ada.propose(command).denied(&["(\"b\") of a2"]);
    }
    for command in [
        "git commit --amend -m better",
        "git reset --soft HEAD~1",
        "git reset list.txt",
        "git reset HEAD~2 -- list.txt",
    ] {
        let _row = row(command);
        bo.propose(command).silent();
    }
    ada.propose("git commit --allow-empty -m x && git commit --amend -m y")
        .silent();

    for rest in [
        "&& git log | head -1 && git commit --amend -m y",
        "|| exit 1; git commit --amend -m y",
        "|| { echo failed; exit 1; }; git commit --amend -m y",
        "&& git commit --amend -m \"$(echo y | cat)\"",
    ] {
        ada.propose(&format!("git commit --allow-empty -m x {rest}"))
            .silent();
    }
    ada.propose(
        "set -e\ngit commit --allow-empty -m x\ngit log | head -1\ngit commit --amend -m y",
    )
    .silent();
    ada.propose("git commit --allow-empty -m x && git reset --hard HEAD~1")
        .silent();
    bo.propose("git reset --soft HEAD~1 && git commit --amend -m y")
        .denied(&["(\"a\") of a1"]);

    bo.end("other");
    ada.propose("git reset --soft HEAD~1").silent();
    ada.propose("git commit --allow-empty -m x && git reset --hard origin/main")
        .asked(&["2 commits"]);
}

#[test]
fn a_commit_that_lives_on_elsewhere_may_be_left_behind() {
    let repo = pushed_repo();
    let bo = repo.agent("bo");
    commit_file(&bo, "b");
    let ada = apart(&repo, "ada");

    ada.propose("git reset --hard origin/main").silent();
}

#[test]
fn a_forced_push_keeps_anothers_commit_or_a_copy_of_it() {
    let repo = pushed_repo();
    let [ada, bo] = ["ada", "bo"].map(|name| apart(&repo, name));
    commit_file(&ada, "a");
    ada.output_of("git push -q origin HEAD:refs/heads/topic");
    commit_file(&bo, "b");

    for command in [
        "git push --force-with-lease origin HEAD:topic",
        "git push origin +bo:refs/heads/topic",
        "git push origin --delete topic",
        "git push --mirror origin",
    ] {
        let _row = row(command);
        bo.propose(command)
            .denied(&["(\"a\") of a1", "off the remote"]);
    }
    bo.propose("git push -f origin bo").silent();
    bo.propose("git branch -D ada").silent();

    bo.output_of("git cherry-pick origin/topic");
    bo.propose("git push -f origin HEAD:topic").silent();
}

#[test]
fn a_squash_goes_back_to_where_the_branch_began() {
    let repo = pushed_repo();
    let start = repo.git(&["rev-parse", "HEAD"]);
    let ada = apart(&repo, "ada");
    commit_file(&ada, "a1");
    commit_file(&ada, "a2");
    let bo = repo.agent("bo");
    commit_file(&bo, "b");

    ada.follow(
        "git reset --soft main && git commit -qm squashed",
        &format!(
            "git reset --soft {} && git commit -qm squashed",
            &start[..8]
        ),
    );

    assert_eq!(subjects(&repo, "main..ada"), "squashed");
    assert_eq!(repo.git(&["diff", "--name-only", "main...ada"]), "a1\na2\n");
}

#[test]
fn a_push_says_whose_commit_it_takes_along() {
    let repo = pushed_repo();
    let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));
    commit_file(&ada, "a");
    ada.propose("git push").silent();
    commit_file(&bo, "b");

    ada.propose("git push")
        .notified(&["also publishes", "(\"b\") of a2"]);
}

#[test]
fn a_branch_may_go_once_the_same_line_has_made_a_backup() {
    let repo = pushed_repo();
    repo.sh(
        "git checkout -qb topic; echo x > x; git add x; git commit -qm x; git checkout -q main",
    );
    let ada = repo.agent("ada");

    ada.propose("git branch backup topic && git branch -D topic")
        .silent();
    ada.propose("git tag backup topic && git branch -D topic")
        .silent();
    ada.propose("git branch backup main && git branch -D topic")
        .asked(&["1 commit of topic"]);
}

#[test]
fn the_log_can_show_one_agents_entries() {
    let repo = pushed_repo();
    let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));
    ada.write("of-ada", "x\n").passed();
    ada.output_of("maestro commit -m first");
    commit_file(&bo, "of-bo");

    let log = repo.maestro(&["log", "--agent", "a1"]).success();

    assert_contains(&log, &["of-ada", " commit "]);
    assert_lacks(&log, &["of-bo"]);
}

#[test]
fn a_rebase_keeps_the_makers_and_the_log_lists_their_commits() {
    let repo = pushed_repo();
    repo.sh("git checkout -qb base; git commit -q --allow-empty -m base; git checkout -q main");
    let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));
    commit_file(&bo, "b");

    ada.output_of("git rebase -q base");

    ada.propose("git commit --amend -m mine")
        .denied(&["(\"b\") of a2"]);
    assert_contains(
        &repo.maestro(&["log", "--agent", "a2"]).success(),
        &["commit", " b\n"],
    );
    assert_lacks(
        &repo.maestro(&["log", "--agent", "a1"]).success(),
        &[" b\n"],
    );
}

#[test]
fn an_amend_over_anothers_commit_becomes_a_commit_of_its_own() {
    let repo = pushed_repo();
    let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));
    commit_file(&ada, "a");
    commit_file(&bo, "b");

    ada.edit("a", "x", "y").passed();
    ada.follow(
        "git commit -a --amend --no-edit",
        "git commit -a -m 'fixup! a' --no-edit",
    );

    assert_eq!(repo.sh("git log -3 --format=%s"), "fixup! a\nb\na\n");
}

#[test]
fn the_trailer_names_the_host_and_the_model_of_an_agent() {
    let repo = TestRepo::new();
    repo.configure("commit.trailer = 'Assisted-by: {host}:{model}'");
    let ada = repo
        .agent("ada")
        .with(serde_json::json!({ "model": "opus" }));
    let last_message = || repo.sh("git log -1 --format=%B").trim().to_owned();

    ada.write("a", "x\n").passed();
    ada.output_of("maestro commit -m one && maestro commit --amend --no-edit");
    assert_eq!(last_message(), "one\n\nAssisted-by: claude:opus");

    repo.wait_for_sweeps();
    repo.sh("echo x > b; maestro commit --agent outside -m two");
    assert_eq!(last_message(), "two");
}

#[test]
fn the_lines_of_commits_that_are_reset_away_are_their_makers_again() {
    let repo = pushed_repo();
    let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));
    for word in ["first", "second"] {
        ada.output_of(&format!(
            "echo {word} >> list.txt && git commit -qam {word}"
        ));
        repo.wait_for_sweeps();
    }

    ada.output_of("git reset -q HEAD~2");

    assert_eq!(repo.blame("list.txt"), ["a1? first", "a1? second"]);
    bo.propose("git commit -am mine")
        .denied(&["list.txt by a1"]);
}
