//! Each agent tests, branches, pulls and undoes as if the checkout were its own.

mod branch;
mod commit_lines;
mod committed_lines;
mod failures;
mod instead;
mod later_life;
mod merged_lines;
mod model;
mod pull_request;
mod submodules;
mod sync;
mod take_back;
mod trial;

use crate::support::{Session, TestRepo};

pub const LIST: &str = "list.txt";

/// A repository with twenty numbered lines in `list.txt`, all pushed to `origin`.
pub fn pushed_repo() -> TestRepo {
    let lines: Vec<String> = (0..20).map(|number| format!("line{number:02}\n")).collect();
    let repo = TestRepo::with_files(&[(LIST, &lines.concat()), ("src/lib.rs", "mod a;\n")]);
    add_origin(&repo);
    repo
}

fn add_origin(repo: &TestRepo) {
    repo.sh("git clone -q --bare . ~/origin.git; git remote add origin ~/origin.git");
    repo.sh("git fetch -q; git branch -qu origin/main");
}

/// Ada has made line 3 `ADA`, and Bo line 15 `BO`.
pub fn sharing_the_list(repo: &TestRepo) -> [Session<'_>; 2] {
    let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));
    ada.edit(LIST, "line03", "ADA").passed();
    bo.edit(LIST, "line15", "BO").passed();
    [ada, bo]
}

/// Runs a script in a fresh clone, and pushes what that has changed.
pub fn teammate_pushes(repo: &TestRepo, script: &str) {
    repo.sh(&format!(
        "cd ~; rm -rf mate; git clone -q origin.git mate; cd mate; {script}
git add -A; git diff --cached --quiet || git commit -qm mate; git push -q"
    ));
}

pub fn open_pull_request(agent: &Session, name: &str) {
    agent.output_of(&format!(
        "maestro branch {name} && maestro commit -am {name}"
    ));
    agent.output_of(&format!("git push -qu origin {name}"));
}

pub fn squash(repo: &TestRepo, name: &str) {
    teammate_pushes(
        repo,
        &format!("git merge -q --squash -X theirs origin/{name}"),
    );
}

/// Ada has changed the list and made `new.txt`, on the branch `first`.
pub fn with_pull_request(repo: &TestRepo) -> Session<'_> {
    let ada = repo.agent("ada");
    ada.edit(LIST, "line03", "ADA").passed();
    ada.write("new.txt", "new\n").passed();
    open_pull_request(&ada, "first");
    repo.wait_for_sweeps();
    ada
}

/// The lines of the list that are not as they were at first, joined by spaces.
pub fn changed(list: &str) -> String {
    let changed: Vec<&str> = list
        .lines()
        .filter(|line| !line.starts_with("line"))
        .collect();
    changed.join(" ")
}

pub fn changed_at(repo: &TestRepo, revision: &str) -> String {
    changed(&repo.git(&["show", &format!("{revision}:{LIST}")]))
}

/// The subjects of some commits, the latest first, joined by spaces.
pub fn subjects(repo: &TestRepo, range: &str) -> String {
    repo.git(&["log", "--format=%s", range])
        .trim()
        .replace('\n', " ")
}
