//! Edits by `sed -i` and by inline scripts.

use super::{commit, committed};
use crate::support::{TestRepo, assert_contains, row, shell_call};

#[test]
#[ignore = "needs python3: run by `make test-tools`"]
fn shell_edits_beside_anothers_lines_pass_and_are_firmly_their_authors() {
    for command in [
        "sed -i s/five/bo/ notes.txt",
        "sed -E -i -e 's/fi(ve)/\\1/' notes.txt && sed -i s/^ve/bo/ notes.txt",
        "python3 - <<'EOF'\np = 'notes.txt'\ns = open(p).read()\nopen(p, \
         'w').write(s.replace('five', 'bo'))\nEOF",
        "node -e \"fs.writeFileSync('notes.txt', fs.readFileSync('notes.txt', \
         'utf8').replace('five', 'bo'))\"",
    ] {
        let _row = row(command);
        let repo = TestRepo::new();
        let ada = repo.agent("ada");
        ada.edit("notes.txt", "one", "ada").silent();

        repo.agent("bo").sh(command).passed();

        assert_eq!(repo.blame("notes.txt"), ["a1 ada", "a2 bo"]);
    }
}

#[test]
fn a_sed_script_that_would_run_write_or_loop_is_not_foreseen() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    ada.edit("notes.txt", "one", "ada").silent();
    let bo = repo.agent("bo");

    for script in ["e touch ran", "w written", "s/five/touch ran/e", ":a;ba"] {
        let _row = row(script);
        bo.propose(&format!("sed -i '{script}' notes.txt"))
            .denied(&["cannot be foreseen"]);
        assert_eq!(repo.git_status(), " M notes.txt\n");
    }
}

#[test]
fn a_persons_save_later_in_the_command_is_not_the_agents() {
    let repo = TestRepo::new();
    let call = shell_call("sed -i s/one/ada/ notes.txt && sleep 60");
    repo.agent("ada")
        .call_tool(&call, || {
            repo.write("notes.txt", "ada\ntwo\nthree\nfour\nperson\n");
        })
        .passed();

    commit(&repo, "ada", &["-a"]).success();

    assert_eq!(
        committed(&repo, "notes.txt"),
        "ada\ntwo\nthree\nfour\nfive\n"
    );
    assert_eq!(repo.blame("notes.txt"), ["outside person"]);
}

#[test]
#[ignore = "needs python3: run by `make test-tools`"]
fn an_inline_script_locks_the_file_that_it_writes() {
    let repo = TestRepo::new();
    let call = shell_call("python3 -c \"open('notes.txt', 'a').write('x')\"");
    let ada = repo.agent("ada");
    ada.pre_tool(&call).passed();

    repo.agent("bo")
        .edit("notes.txt", "one", "bo")
        .denied(&["being written by a1"]);
}

#[test]
#[ignore = "needs python3: run by `make test-tools`"]
fn lines_that_an_inline_script_overwrites_are_put_back_and_still_committed_by_their_author() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    ada.edit("notes.txt", "one", "ada").silent();

    repo.agent("bo")
        .sh("python3 -c \"open('notes.txt', 'w').write('bo')\"")
        .passed();
    repo.wait_for_sweeps();

    ada.poll().silent();
    commit(&repo, "ada", &[]).success();
    assert_contains(&committed(&repo, "notes.txt"), &["ada\ntwo"]);
}

#[test]
fn a_script_that_commits_takes_what_its_command_line_wrote_before_it() {
    let repo = TestRepo::new();
    repo.write_script(repo.home.join("save"), "maestro commit -m saved");

    repo.agent("ada")
        .sh("sed -i s/one/ada/ notes.txt && ~/save")
        .passed();

    assert_eq!(repo.git_status(), "");
}
