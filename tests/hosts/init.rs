//! `maestro worker init` with the real Claude Code.

use super::connect;
use super::model::write;
use crate::support::server::{Server, manifest};
use crate::support::{TestRepo, assert_has};

#[test]
fn the_server_sees_the_start_the_file_and_how_the_session_ended() {
    for (turns, code, end) in [("9", 0, "completed"), ("1", 1, "failed")] {
        let repo = TestRepo::new();
        let (model, server) = (connect(&repo), Server::start(&repo, false, "s1"));
        model.script(
            "Write the menu",
            [write(repo.root.join("menu.txt"), "soup\n")],
        );
        repo.put("../task.json", manifest().to_string());
        repo.set("MAESTRO_MANIFEST_PATH", "../task.json");
        assert_eq!(
            repo.maestro(&["worker", "init", "--", "-p", "--max-turns", turns])
                .code,
            Some(code)
        );
        server.has_seen(&format!("running menu.txt {end}"));
        assert_eq!(server.request(2).body["exitCode"], code);
        assert_has(
            &model.seen("Write the menu"),
            &["You are a Maestro worker", "crème brûlée"],
        );
    }
}
