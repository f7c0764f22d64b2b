//! A workspace is ready to run, and leaves nothing behind in silence.

use std::path::Path;

use super::processes::Server;
use crate::support::{TestRepo, assert_contains};

#[test]
fn it_gets_the_ignored_files_that_worktreeinclude_names() {
    let repo = TestRepo::with_files(&[
        (".gitignore", ".env\nbig.log\nlocal/\n"),
        (
            ".worktreeinclude",
            "# copied\r\n.env\r\n**/key.json\r\ndraft.md\r\n",
        ),
    ]);
    for name in [
        ".env",
        "big.log",
        "local/deep/key.json",
        "local/other.json",
        "draft.md",
    ] {
        repo.write(name, "x\n");
    }

    let files = repo.sh("cd \"$(maestro workspace create x)\"; git ls-files -o");

    assert_eq!(files, ".env\nlocal/deep/key.json\n");
    assert_eq!(repo.sh("maestro workspace remove x"), "Removed x.\n");
}

#[test]
fn it_gets_its_submodules_without_a_network() {
    let repo = TestRepo::new();
    repo.sh("git clone -q . ~/library
         git -c protocol.file.allow=always submodule -q add ~/library sub
         git commit -qm sub; rm -rf ~/library");

    let created = repo.maestro(&["workspace", "create", "x"]);
    assert!(!created.stderr.contains("warning"), "{}", created.stderr);
    let look = "git status -s; cat sub/src/lib.rs
                git -C sub remote get-url origin; git submodule status | cut -c1";
    let seen = repo.sh(&format!("cd '{}'; {look}", created.success().trim()));

    assert_eq!(seen, repo.sh(look));
    assert_eq!(repo.sh("maestro workspace remove x"), "Removed x.\n");
}

#[test]
fn each_has_ten_ports_of_its_own() {
    let repo = TestRepo::new();
    repo.configure("[[on.workspace_create]]\ncommand = 'echo $MAESTRO_PORT >> ~/ports'");

    repo.sh("maestro workspace create x; maestro workspace create y");

    let ports: Vec<u16> = repo
        .read_home("ports")
        .lines()
        .map(|port| port.parse().unwrap())
        .collect();
    assert!(ports[0].abs_diff(ports[1]) >= 10);
    assert_eq!(
        repo.maestro(&["workspace", "list", "--json"]).json()["workspaces"][0]["port"],
        ports[0]
    );
}

#[test]
fn removing_it_names_what_still_runs_there() {
    let repo = TestRepo::new();
    let folder = repo.sh("maestro workspace create x");
    let server = Server::start(&repo, "", Path::new(folder.trim()), "x");

    let removal = repo.maestro(&["workspace", "remove", "x"]);

    assert_contains(
        &removal.stderr,
        &["still running", &format!("`kill {}`", server.pid)],
    );
    removal.success();
}
