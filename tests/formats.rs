//! State of every released format still opens whole.

use std::path::PathBuf;

use maestro_core::Store;

use crate::support::{TestRepo, assert_contains, project_root};

fn repo_with_format_1() -> TestRepo {
    let cart = "def total(items):\n    pass\n\n\ndef discount(price):\n    pass\n";
    let repo = TestRepo::with_files(&[("cart.py", cart)]);

    repo.set_env("FIXTURE", project_root().join("tests/formats/1").display());
    repo.sh(r#"cp -R "$FIXTURE/store" .git/maestro
               cp "$FIXTURE/cart.txt" cart.py
               mkdir -p ~/.local/state/maestro
               cp -R "$FIXTURE/user-store" ~/.local/state/maestro/store"#);
    repo
}

#[test]
fn every_record_of_format_1_is_readable() {
    let repo = repo_with_format_1();

    let store = Store::dry(repo.store_dir()).unwrap();

    assert_eq!(store.damaged().unwrap(), Vec::<PathBuf>::new());
}

#[test]
fn format_1_keeps_its_authors_and_versions() {
    let repo = repo_with_format_1();

    assert_eq!(
        repo.blame("cart.py"),
        ["a1     return sum(items)", "a2     return price * 0.9"]
    );

    repo.maestro(&["restore", "lost.txt"]).success();
    assert_eq!(repo.read("lost.txt"), "lost\n");
    assert_eq!(repo.versions("cart.py").len(), 3);
}

#[test]
fn format_1_keeps_its_agents_runs_and_reports() {
    let status = repo_with_format_1().maestro(&["status", "--json"]).json();

    assert_eq!(status["agents"][0]["task"], "Add a total");
    assert_eq!(status["runs"][0]["state"], "done");
    assert_eq!(status["runs"][0]["cost_usd"], 0.5);
    assert_eq!(status["reports"][0]["waiting"], 1);
}

#[test]
fn format_1_keeps_its_messages_journal_metrics_and_workspaces() {
    let repo = repo_with_format_1();

    assert_contains(&repo.sh("maestro inbox --agent a2"), &["> hello"]);
    assert_contains(&repo.sh("maestro log"), &["[file_lock_check]"]);
    assert_contains(&repo.sh("maestro metrics"), &["1 deny"]);
    assert_contains(&repo.sh("maestro workspace list"), &["maestro/tax"]);
}
