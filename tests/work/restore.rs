use crate::support::{Session, TestRepo, assert_has, wait_until};

const FINGERPRINT: &str = "find . -path ./.git -prune -o ! -type d -print | sort | while read -r f; do echo \"$f $(ls -l \"$f\" | cut -c1-10) $(readlink \"$f\" || cksum < \"$f\")\"; done";

#[test]
fn everything_comes_back_byte_for_byte_after_a_reset_in_a_terminal() {
    let repo = TestRepo::with(&[
        ("notes.txt", "one\r\ntwo\r\n"),
        ("old.txt", "old\n"),
        ("gone.txt", "x\n"),
        ("run", "x\n"),
        (".gitignore", ".env\nout\n"),
    ]);
    repo.put(
        "../generate",
        r"printf '\0\1\377' > data.bin; chmod 600 data.bin; chmod +x run; ln -s notes.txt link; : > empty",
    );
    let ada = repo.agent("ada");
    ada.edit("notes.txt", "two", "TWO").silent();
    ada.write(".env", "KEY=1").passed();
    ada.sh("mkdir -p deep/er; mv old.txt deep/er/new.txt; rm gone.txt")
        .silent();
    ada.sh("sh ../generate").silent();
    repo.wait_for_sweeps();
    let before = repo.sh(FINGERPRINT);
    repo.sh("git reset -q --hard; git clean -qfdx");
    let wiped = repo.sh(FINGERPRINT);
    repo.maestro(&["restore", "--agent", "ada"]).ok();
    assert_eq!(repo.sh(FINGERPRINT), before);
    assert_eq!(repo.blame("notes.txt"), ["a1 TWO"]);
    assert_has(
        &repo.maestro(&["restore", "--agent", "ada"]).ok(),
        &["nothing to bring back"],
    );
    repo.maestro(&["restore", "--undo"]).ok();
    assert_eq!(repo.sh(FINGERPRINT), wiped);
    repo.maestro(&["restore", "--agent", "ada"]).ok();
    assert_eq!(repo.sh(FINGERPRINT), before);
}

#[test]
fn a_restore_merges_with_later_work_and_reports_what_it_cannot() {
    let repo = TestRepo::new();
    let (ada, bo) = (repo.agent("ada"), repo.agent("bo"));
    ada.edit("notes.txt", "two", "ada").silent();
    ada.edit("src/lib.rs", "a", "ada").silent();
    bo.edit("notes.txt", "three", "bo").passed();
    repo.git(&["reset", "--hard"]);
    bo.edit("notes.txt", "one", "later")
        .told(&["vanished from notes.txt", "maestro restore --agent a2"]);
    bo.edit("src/lib.rs", "a", "bo").passed();
    let ran = repo.maestro(&["restore", "--agent", "ada"]);
    assert_has(
        &ran.stdout,
        &[
            "merged   notes.txt",
            "conflict src/lib.rs: lines 1 have changed",
        ],
    );
    ran.failure();
    assert_eq!(
        repo.get("notes.txt") + &repo.get("src/lib.rs"),
        "later\nada\nthree\nfour\nfive\nmod bo;\n"
    );
    repo.maestro(&["restore", "--agent", "bo"]).ok();
    assert_eq!(repo.blame("notes.txt"), ["a2 later", "a1 ada", "a2 bo"]);
}

#[test]
fn a_persons_work_is_saved_at_session_start_and_before_an_approved_discard() {
    let repo = TestRepo::new();
    repo.put("draft.txt", "mine\n");
    let ada = repo.agent("ada");
    wait_until("the sweep", || repo.logged("found").len() == 1);
    repo.put("notes.txt", "typed just now\n");
    let call = Session::shell_call("git reset --hard && git clean -fd");
    ada.pre(&call).refused("ask", &["notes.txt"]);
    repo.sh("git reset -q --hard && git clean -qfd");
    ada.post(&call);
    repo.maestro(&["restore"]).ok();
    assert_eq!(
        repo.get("draft.txt") + &repo.get("notes.txt"),
        "mine\ntyped just now\n"
    );
}

#[test]
fn any_version_can_be_listed_printed_and_restored() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    ["first\n", "second\n"]
        .iter()
        .for_each(|text| ada.write("src/lib.rs", text).silent());
    let versions = repo.versions("src/lib.rs");
    let printed: Vec<String> = versions
        .iter()
        .map(|name| repo.maestro(&["history", "--version", name]).ok())
        .collect();
    assert_eq!(printed, ["second\n", "first\n", "mod a;\n"]);
    repo.agent("bo");
    repo.maestro(&["restore", "src/lib.rs", "--version", &versions[1]])
        .ok();
    assert_eq!(repo.get("src/lib.rs"), "first\n");
    assert_has(
        &repo
            .maestro(&["restore", "notes.txt", "--version", &versions[1]])
            .failure(),
        &["no version"],
    );
}

#[test]
fn a_file_over_the_limit_is_skipped_and_the_log_says_so() {
    let repo = TestRepo::new();
    repo.configure("versions.skip_over_bytes = 10");
    repo.agent("ada")
        .write("big.txt", "more than ten bytes\n")
        .silent();
    assert_eq!(repo.logged("skip")[0]["path"], "big.txt");
    repo.maestro(&["commit", "-m", "big", "--agent", "ada"])
        .ok();
    assert_eq!(repo.git(&["show", "HEAD:big.txt"]), "more than ten bytes\n");
}

#[test]
fn pruning_by_size_or_age_spares_the_last_copy_of_uncommitted_work() {
    for (setting, is_by_hand) in [
        ("max_total_bytes = 1", true),
        ("keep_days = 0", true),
        ("max_total_bytes = 1", false),
    ] {
        let repo = TestRepo::new();
        let ada = repo.agent("ada");
        (0..5).for_each(|number| ada.write("new.txt", &format!("draft {number}\n")).silent());
        ada.end("other");
        repo.wait_for_sweeps();
        repo.git(&["clean", "-f"]);
        repo.configure(&format!("versions.{setting}"));
        if is_by_hand {
            repo.maestro(&["gc"]).ok();
        } else {
            repo.agent("bo");
            repo.wait_for_sweeps();
        }
        assert_eq!(
            repo.sh("ls .git/maestro/objects | wc -l").trim(),
            "1",
            "{setting}"
        );
        repo.maestro(&["restore", "--agent", "a1"]).ok();
        assert_eq!(repo.get("new.txt"), "draft 4\n");
    }
}

#[test]
fn a_clash_spares_the_rest_and_an_undo_is_the_callers_own() {
    let repo = TestRepo::new();
    let (ada, bo) = (repo.agent("ada"), repo.agent("bo"));
    ada.write("notes.txt", "ada\ntwo\nthree\nfour\nbig work\n")
        .silent();
    bo.write("bo.txt", "bo\n").silent();
    repo.sh("git reset -q --hard; git clean -qf");
    bo.edit("notes.txt", "one", "bo").passed();
    repo.maestro(&["restore", "--agent", "ada"]).failure();
    assert_eq!(repo.get("notes.txt"), "bo\ntwo\nthree\nfour\nbig work\n");
    bo.sh("maestro restore").silent();
    repo.maestro(&["restore", "--undo", "--agent", "ada"]).ok();
    assert_eq!(
        repo.get("notes.txt") + &repo.get("bo.txt"),
        "bo\ntwo\nthree\nfour\nfive\nbo\n"
    );
}
