//! State of every released format still opens whole.

use serde_json::json;

use crate::support::{TestRepo, assert_has, project_root};

#[test]
fn a_store_of_format_1_opens_whole() {
    let repo = TestRepo::with(&[(
        "cart.py",
        "def total(items):\n    pass\n\n\ndef discount(price):\n    pass\n",
    )]);
    repo.set("FIXTURE", project_root().join("tests/formats/1").display());
    repo.sh("cp -R \"$FIXTURE/store\" .git/maestro; cp \"$FIXTURE/cart.txt\" cart.py; mkdir -p ~/.local/state/maestro; cp -R \"$FIXTURE/user-store\" ~/.local/state/maestro/store");
    assert_eq!(
        maestro_core::Store::dry(repo.store())
            .unwrap()
            .damaged()
            .unwrap(),
        Vec::<std::path::PathBuf>::new()
    );
    assert_eq!(
        repo.blame("cart.py"),
        ["a1     return sum(items)", "a2     return price * 0.9"]
    );
    let status = repo.maestro(&["status", "--json"]).json();
    assert_eq!(
        json!([
            status["agents"][0]["task"],
            status["runs"][0]["state"],
            status["runs"][0]["cost_usd"],
            status["reports"][0]["waiting"]
        ]),
        json!(["Add a total", "done", 0.5, 1])
    );
    let said = repo.sh("maestro inbox --agent a2; maestro log; maestro metrics; maestro workspace list; maestro restore lost.txt");
    assert_has(
        &said,
        &["> hello", "[file_lock_check]", "1 deny", "maestro/tax"],
    );
    assert_eq!(
        (
            repo.get("lost.txt").as_str(),
            repo.versions("cart.py").len()
        ),
        ("lost\n", 3)
    );
}
