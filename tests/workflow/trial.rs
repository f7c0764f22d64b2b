//! `maestro try`, and the check of a commit.

use super::{LIST, changed, pushed_repo, sharing_the_list, subjects};
use crate::support::{TestRepo, assert_contains, assert_lacks, in_parallel, wait_until};

#[test]
fn a_command_sees_its_callers_lines_in_the_same_folder_and_its_writes_stay_there() {
    let repo = pushed_repo();
    let [ada, bo] = sharing_the_list(&repo);
    repo.write("person.txt", "x\n");

    assert_eq!(
        changed(&ada.output_of("cd src && maestro try -- cat ../list.txt")),
        "ADA"
    );
    assert_eq!(
        changed(&bo.output_of("maestro try -- cat \"$PWD/list.txt\"")),
        "BO"
    );
    assert_eq!(
        changed(&bo.output_of("maestro try --baseline -- cat list.txt")),
        ""
    );
    assert_eq!(
        repo.sh("echo in | maestro try --agent outside -- cat - person.txt"),
        "in\nx\n"
    );

    let (_, output) = ada.attempt(
        "maestro try -- sh -c 'echo x > list.txt; echo y > junk; git rm -q src/lib.rs; exit 7'",
    );
    assert_eq!(output.code, Some(7));
    assert_eq!(repo.git_status(), " M list.txt\n?? person.txt\n");
    assert_eq!(
        ada.output_of("maestro try -- sh -c 'ls . src; grep -v line list.txt'"),
        ".:\nlist.txt\nsrc\n\nsrc:\nlib.rs\nADA\n"
    );
    assert_eq!(
        ada.attempt("maestro try -- no-such-program").1.code,
        Some(127)
    );
}

#[test]
fn only_what_differs_is_written_again_and_build_output_is_kept_apart() {
    let repo = TestRepo::with_files(&[
        (".gitignore", "target/\n.env\ndata/\n"),
        ("a", "a\n"),
        ("b", "b\n"),
    ]);
    repo.sh("mkdir target data; echo shared > target/out; echo key > .env; echo rows > data/db");
    let ada = repo.agent("ada");
    ada.edit("a", "a", "A").passed();
    let build = "maestro try -- sh -c 'test ! -e target/out; mkdir target; echo own > \
        target/out; echo more >> data/db; stat -c %i.%z a'";
    let stamp = ada.output_of(build);

    ada.edit("b", "b", "B").passed();
    repo.write(".env", "new key\n");

    let again =
        ada.output_of("maestro try -- sh -c 'stat -c %i.%z a; cat b target/out .env data/db'");
    assert_eq!(again, format!("{stamp}B\nown\nnew key\nrows\n"));
    assert_eq!(repo.sh("cat target/out data/db"), "shared\nrows\n");
}

#[test]
fn commands_of_several_agents_and_of_one_run_at_once() {
    let repo = pushed_repo();
    let _agents = sharing_the_list(&repo);

    let outputs = in_parallel(&[("a1", 1), ("a1", 2), ("a2", 3)], |(agent, number)| {
        let meet = format!(
            "touch ~/{number}; until [ -e ~/1 -a -e ~/2 -a -e ~/3 ]; do sleep 0.02; done; cat \
             list.txt"
        );
        changed(
            &repo
                .maestro(&["try", "--agent", agent, "--", "sh", "-c", &meet])
                .success(),
        )
    });

    assert_eq!(outputs, ["ADA", "ADA", "BO"]);
}

#[test]
fn a_view_has_the_lines_that_the_callers_stand_on_and_says_so() {
    let repo = TestRepo::with_files(&[("a.py", "top\n")]);
    let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));
    ada.edit("a.py", "top\n", "top\nif a:\n    a1\n").passed();
    bo.edit("a.py", "a1\n", "a1\n    b1\n").passed();

    let (_, output) = bo.attempt("maestro try -- cat a.py");

    assert_eq!(output.stdout, repo.read("a.py"));
    assert_contains(&output.stderr, &["also has the lines of a1 in a.py"]);
}

#[test]
fn a_subagent_tries_its_parents_lines_too() {
    let repo = pushed_repo();
    let [ada, _bo] = sharing_the_list(&repo);
    let helper = ada.subagent("helper");
    helper.edit(LIST, "line09", "HELPER").passed();

    assert_eq!(
        changed(&helper.output_of("maestro try -- cat list.txt")),
        "ADA HELPER"
    );
}

#[test]
fn node_finds_the_views_own_packages_and_the_shared_dependencies() {
    let repo = TestRepo::with_files(&[
        (".gitignore", "node_modules/\n"),
        ("packages/lib/index.js", "exports.word = 'old';\n"),
        (
            "main.js",
            "console.log(require('@app/lib').word, require('dep'));\n",
        ),
    ]);
    repo.sh(
        "mkdir -p node_modules/@app node_modules/dep; ln -s ../../packages/lib \
        node_modules/@app/lib; echo 'module.exports = 1' > \
        node_modules/dep/index.js",
    );
    let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));
    ada.edit("packages/lib/index.js", "old", "new").passed();

    assert_eq!(ada.output_of("maestro try -- node main.js"), "new 1\n");
    assert_eq!(bo.output_of("maestro try -- node main.js"), "old 1\n");
}

#[test]
fn views_go_with_their_agent_their_workspace_or_their_age() {
    let repo = pushed_repo();
    let [ada, bo] = sharing_the_list(&repo);
    let count = || {
        repo.sh("ls ~/.local/state/maestro/views | wc -l")
            .trim()
            .to_owned()
    };
    ada.output_of("maestro try -- true");
    bo.output_of("maestro try -- true");
    repo.sh("cd \"$(maestro workspace create side)\"; maestro try --baseline -- true");
    assert_eq!(count(), "3");

    repo.sh("maestro workspace remove side");
    assert_eq!(count(), "2");
    ada.end("other");
    wait_until("the view to go", || count() == "1");
    repo.sh("maestro gc");
    assert_eq!(count(), "1");
    repo.sh("sed -i 's/\"used\":[0-9]*/\"used\":1/' \
        ~/.local/state/maestro/views/*/state.json; maestro gc");
    assert_eq!(count(), "0");
}

#[test]
fn the_guard_judges_the_command_for_what_it_does_outside_the_view() {
    let repo = pushed_repo();
    repo.configure("security.deny_commands = ['curl *']");
    let [ada, _bo] = sharing_the_list(&repo);

    ada.propose("maestro try -- git reset --hard").silent();
    ada.propose("maestro try -- curl x")
        .denied(&["deny_commands"]);
    ada.propose("maestro commit -m x --check 'curl x'")
        .denied(&["deny_commands"]);
    ada.propose("maestro try -- git push -f origin main")
        .asked(&["overwrite main"]);
    ada.propose(&format!(
        "maestro try -- sh -c 'rm {}/list.txt'",
        repo.root.display()
    ))
    .denied(&["a2"]);
}

#[test]
fn a_check_must_pass_with_the_committers_lines_alone() {
    let repo = pushed_repo();
    let [ada, bo] = sharing_the_list(&repo);
    repo.configure("commit.check = 'grep -q ADA list.txt || { echo it needs ADA; false; }'");

    assert_contains(
        &bo.error_of("maestro commit -m bo"),
        &["nothing was committed", "\nit needs ADA"],
    );
    assert_lacks(
        &ada.output_of("maestro commit -m ada"),
        &["not what was committed"],
    );
    bo.error_of("maestro commit -m bo --check false");
    bo.output_of("maestro commit -m bo");

    assert_eq!(subjects(&repo, "origin/main..main"), "bo ada");
}

#[test]
fn a_commit_from_a_shared_file_says_that_it_was_not_tested_so() {
    let repo = pushed_repo();
    let [ada, bo] = sharing_the_list(&repo);

    assert_contains(
        &ada.output_of("maestro commit -m ada"),
        &["list.txt, so what was tested there is not what was committed"],
    );
    assert_lacks(&bo.output_of("maestro commit -m bo"), &["tested"]);
}

#[test]
#[ignore = "needs python3: run by `make test-tools`"]
fn python_finds_no_module_of_anothers_through_an_editable_install() {
    let repo =
        TestRepo::with_files(&[(".gitignore", ".venv/\n__pycache__/\n"), ("src/app.py", "")]);
    repo.sh("python3 -m venv --without-pip .venv
        cd .venv/lib/*/site-packages; echo \"$OLDPWD/src\" > app.pth; touch dependency.py");
    let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));
    ada.write("src/helper.py", "x = 1\n").passed();
    let script = "maestro try -- .venv/bin/python -c 'import dependency, app, helper'";

    ada.output_of(script);

    assert_contains(&bo.error_of(script), &["No module named 'helper'"]);
}

#[test]
fn the_baseline_has_nothing_that_was_built_from_the_callers_lines() {
    let repo = TestRepo::with_files(&[(".gitignore", "dist/\n"), ("a", "a\n")]);
    let ada = repo.agent("ada");
    ada.edit("a", "a", "A").passed();
    let build = "sh -c 'mkdir -p dist; test -e dist/a || cp a dist; cat dist/a'";

    assert_eq!(ada.output_of(&format!("maestro try -- {build}")), "A\n");
    assert_eq!(
        ada.output_of(&format!("maestro try --baseline -- {build}")),
        "a\n"
    );
}

#[test]
fn an_install_that_would_write_through_to_the_checkout_is_refused() {
    let repo = pushed_repo();

    assert_contains(
        &repo
            .agent("ada")
            .error_of("maestro try -- npm install --offline"),
        &["run this in the checkout"],
    );
}

#[test]
fn an_install_is_not_tried_however_it_is_spelled() {
    let repo = crate::support::TestRepo::new();
    let ada = repo.agent("ada");

    for command in ["yarn", "npm rm x", "pnpm up", "npm --silent install"] {
        let error = ada.error_of(&format!("maestro try -- {command}"));
        assert_contains(&error, &["share the checkout's node_modules"]);
    }
}
