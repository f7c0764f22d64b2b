//! `maestro metrics`.

use crate::support::{TestRepo, assert_contains, find_item, row, run_with_input};

#[test]
fn calls_are_counted_by_hook_rule_and_decision_also_once_they_are_folded() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    let bo = repo.agent("bo");

    // One call that passes in time, in a full file of samples.
    repo.set_env("MAESTRO_HOOKS__TIMEOUT_MS", 600_000);
    ada.write("new.txt", "ada\n").silent();
    repo.sh("mv .git/maestro/samples/current .git/maestro/samples/0");

    // One that is slow and denied, and one that fails.
    repo.set_env("MAESTRO_HOOKS__TIMEOUT_MS", 0);
    bo.write("new.txt", "bo\n").denied(&[]);
    run_with_input(&mut bo.hook("pre-tool"), "{").success();

    for reading in ["the one that folds the full file", "a later one"] {
        let _row = row(reading);
        let metrics = repo.maestro(&["metrics", "--json"]).json();
        let hook = find_item(&metrics["hooks"], "name", "pre-tool");
        let rule = find_item(&hook["rules"], "name", "file_lock_check");

        assert_eq!(hook["calls"], 3);
        assert_eq!(hook["errors"], 1);
        assert_eq!(hook["slow"], 1);
        assert_eq!(hook["decisions"]["pass"], 1);
        assert_eq!(hook["histogram"][11]["count"], 3);
        assert_eq!(rule["decisions"]["deny"], 1);
    }

    let table = repo.maestro(&["metrics"]).success();
    assert_contains(&table, &["  file_lock_check", "1 pass, 1 deny"]);
}
