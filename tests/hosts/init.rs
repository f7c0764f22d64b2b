//! `maestro worker init` with the real Claude Code.

use crate::support::hosts::connect;
use crate::support::model::write;
use crate::support::server::{Server, manifest};
use crate::support::{TestRepo, assert_contains, row};

#[test]
fn the_server_sees_the_start_the_file_and_how_the_session_ended() {
    for (max_turns, exit_code, end) in [("9", 0, "completed"), ("1", 1, "failed")] {
        let _row = row(end);
        let repo = TestRepo::new();
        let model = connect(&repo);
        let server = Server::start(&repo);
        model.script(
            "Write the menu",
            [write(repo.root.join("menu.txt"), "soup\n")],
        );
        repo.write("../task.json", manifest().to_string());
        repo.set_env("MAESTRO_MANIFEST_PATH", "../task.json");

        let output = repo.maestro(&["worker", "init", "--", "-p", "--max-turns", max_turns]);

        assert_eq!(output.code, Some(exit_code));
        server.expect_requests(&format!("running menu.txt {end}"));
        assert_eq!(server.accepted()[2].body["exitCode"], exit_code);
        assert_contains(
            &model.seen("Write the menu"),
            &["You are a Maestro worker", "crème brûlée"],
        );
    }
}
