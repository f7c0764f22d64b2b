//! `maestro metrics`.

use serde_json::json;

use crate::support::{Ran, TestRepo, assert_has};

#[test]
fn calls_are_counted_by_hook_rule_and_decision_also_once_they_are_folded() {
    let repo = TestRepo::new();
    let (ada, bo) = (repo.agent("ada"), repo.agent("bo"));
    repo.set("MAESTRO_HOOKS__TIMEOUT_MS", 600_000);
    ada.write("new.txt", "ada\n").silent();
    repo.sh("mv .git/maestro/samples/current .git/maestro/samples/0");
    repo.set("MAESTRO_HOOKS__TIMEOUT_MS", 0);
    bo.write("new.txt", "bo\n").denied(&[]);
    Ran::of(&mut bo.hook("pre-tool"), b"{").ok();
    for _ in 0..2 {
        let metrics = repo.maestro(&["metrics", "--json"]).json();
        let hook = metrics["hooks"]
            .as_array()
            .unwrap()
            .iter()
            .find(|hook| hook["name"] == "pre-tool")
            .unwrap();
        let rule = hook["rules"]
            .as_array()
            .unwrap()
            .iter()
            .find(|rule| rule["name"] == "file_lock_check")
            .unwrap();
        assert_eq!(
            json!([
                hook["calls"],
                hook["errors"],
                hook["slow"],
                hook["decisions"]["pass"],
                rule["decisions"]["deny"],
                hook["histogram"][11]["count"]
            ]),
            json!([3, 1, 1, 1, 1, 3])
        );
    }
    assert_has(
        &repo.maestro(&["metrics"]).ok(),
        &["  file_lock_check", "1 pass, 1 deny"],
    );
}
