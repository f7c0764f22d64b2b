//! State of every released format still opens whole.

use std::path::PathBuf;

use maestro_core::{FORMAT, Store};

use crate::support::{TestRepo, assert_contains, project_root, row};
use crate::work::store_size::{assert_versions_are, write_versions};

fn repo_with_format(format: u32) -> TestRepo {
    let mut cart = "def total(items):\n    pass\n\n\ndef discount(price):\n    pass\n".to_owned();
    if format > 1 {
        cart += "\n\ndef tax(price):\n    pass\n";
    }
    let repo = TestRepo::with_files(&[("cart.py", &cart)]);

    repo.set_env(
        "FIXTURE",
        project_root()
            .join(format!("tests/formats/{format}"))
            .display(),
    );
    repo.sh(r#"cp -R "$FIXTURE/store" .git/maestro
               cp "$FIXTURE/cart.txt" cart.py
               mkdir -p ~/.local/state/maestro
               cp -R "$FIXTURE/user-store" ~/.local/state/maestro/store"#);
    repo
}

#[test]
fn every_record_of_each_format_is_readable() {
    for format in 1..=FORMAT {
        let _row = row(format);
        let repo = repo_with_format(format);

        let store = Store::dry(repo.store_dir()).unwrap();

        assert_eq!(store.damaged().unwrap(), Vec::<PathBuf>::new());
    }
}

#[test]
fn each_format_keeps_its_authors_and_versions() {
    for format in 1..=FORMAT {
        let _row = row(format);
        let repo = repo_with_format(format);

        assert_eq!(
            repo.blame("cart.py"),
            ["a1     return sum(items)", "a2     return price * 0.9"]
        );

        repo.maestro(&["restore", "lost.txt"]).success();
        assert_eq!(repo.read("lost.txt"), "lost\n");
        assert_eq!(repo.versions("cart.py").len(), 3);
    }
}

#[test]
fn each_format_keeps_its_agents_runs_and_reports() {
    for format in 1..=FORMAT {
        let _row = row(format);
        let status = repo_with_format(format)
            .maestro(&["status", "--json"])
            .json();

        assert_eq!(status["agents"][0]["task"], "Add a total");
        assert_eq!(status["runs"][0]["state"], "done");
        assert_eq!(status["runs"][0]["cost_usd"], 0.5);
        assert_eq!(status["reports"][0]["waiting"], 1);
    }
}

#[test]
fn each_format_keeps_its_messages_journal_metrics_and_workspaces() {
    for format in 1..=FORMAT {
        let _row = row(format);
        let repo = repo_with_format(format);

        assert_contains(&repo.sh("maestro inbox --agent a2"), &["> hello"]);
        assert_contains(&repo.sh("maestro log"), &["[file_lock_check]"]);
        assert_contains(&repo.sh("maestro metrics"), &["1 deny"]);
        assert_contains(&repo.sh("maestro workspace list"), &["maestro/tax"]);
    }
}

#[test]
fn format_2_keeps_its_packed_versions() {
    let repo = repo_with_format(2);
    let first = repo.versions("prices.txt").pop().unwrap();

    let content = repo.maestro(&["history", "--version", &first]).success();

    assert_eq!(content, "1\n".repeat(200_000));
}

#[test]
fn format_1_stays_as_it_is_until_something_is_packed() {
    let repo = repo_with_format(1);
    repo.maestro(&["status"]).success();
    assert_eq!(repo.read(".git/maestro/format"), "1\n");

    let ada = repo.agent("ada");
    let contents = write_versions(&ada, 7);
    ada.stop();
    repo.wait_for_sweeps();

    assert_eq!(repo.read(".git/maestro/format"), "2\n");
    assert_versions_are(&repo, &contents);
    repo.maestro(&["restore", "lost.txt"]).success();
    assert_eq!(repo.read("lost.txt"), "lost\n");
}
