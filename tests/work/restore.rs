//! Saved versions, and `maestro restore`.

use crate::support::{Session, TestRepo, assert_contains, row, shell_call, wait_until};

/// Each file's name, mode, and content or link target.
fn fingerprint(repo: &TestRepo) -> String {
    repo.sh(
        r#"find . -path ./.git -prune -o ! -type d -print | sort | while read -r f; do
                   echo "$f $(ls -l "$f" | cut -c1-10) $(readlink "$f" || cksum < "$f")"
               done"#,
    )
}

#[test]
fn everything_comes_back_byte_for_byte_after_a_reset_in_a_terminal() {
    let repo = TestRepo::with_files(&[
        ("notes.txt", "one\r\ntwo\r\n"),
        ("old.txt", "old\n"),
        ("gone.txt", "x\n"),
        ("run", "x\n"),
        (".gitignore", ".env\nout\n"),
    ]);
    let generate = r"printf '\0\1\377' > data.bin; chmod 600 data.bin
                     chmod +x run; ln -s notes.txt link; : > empty";
    repo.write("../generate", generate);

    let ada = repo.agent("ada");
    ada.edit("notes.txt", "two", "TWO").silent();
    ada.write(".env", "KEY=1").passed();
    ada.sh("mkdir -p deep/er; mv old.txt deep/er/new.txt; rm gone.txt")
        .silent();
    ada.sh("sh ../generate").silent();
    repo.wait_for_sweeps();

    let with_work = fingerprint(&repo);
    repo.sh("git reset -q --hard; git clean -qfdx");
    let wiped = fingerprint(&repo);
    let restore = || repo.maestro(&["restore", "--agent", "ada"]).success();

    restore();
    assert_eq!(fingerprint(&repo), with_work);
    assert_eq!(repo.blame("notes.txt"), ["a1 TWO"]);
    assert_contains(&restore(), &["nothing to bring back"]);

    repo.maestro(&["restore", "--undo"]).success();
    assert_eq!(fingerprint(&repo), wiped);

    restore();
    assert_eq!(fingerprint(&repo), with_work);
}

#[test]
fn a_restore_merges_with_later_work_and_reports_what_it_cannot() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    let bo = repo.agent("bo");
    ada.edit("notes.txt", "two", "ada").silent();
    ada.edit("src/lib.rs", "a", "ada").silent();
    bo.edit("notes.txt", "three", "bo").passed();

    repo.git(&["reset", "--hard"]);
    bo.edit("notes.txt", "one", "later").notified(&[
        "vanished from notes.txt",
        "maestro restore --last --agent a2",
    ]);
    bo.edit("src/lib.rs", "a", "bo").passed();

    let output = repo.maestro(&["restore", "--agent", "ada"]);
    assert_contains(
        &output.stdout,
        &[
            "merged   notes.txt",
            "conflict src/lib.rs: lines 1 have changed",
        ],
    );
    output.failure();
    assert_eq!(repo.read("notes.txt"), "later\nada\nthree\nfour\nfive\n");
    assert_eq!(repo.read("src/lib.rs"), "mod bo;\n");

    repo.maestro(&["restore", "--agent", "bo"]).success();
    assert_eq!(repo.blame("notes.txt"), ["a2 later", "a1 ada", "a2 bo"]);
}

#[test]
fn a_persons_work_is_saved_at_session_start_and_before_an_approved_discard() {
    let repo = TestRepo::new();
    repo.write("draft.txt", "mine\n");
    let ada = repo.agent("ada");
    wait_until("the sweep", || repo.journal("found").len() == 1);
    repo.write("notes.txt", "typed just now\n");

    let discard = "git reset --hard && git clean -fd";
    let call = shell_call(discard);
    ada.pre_tool(&call).asked(&["notes.txt"]);
    repo.sh(discard);
    ada.post_tool(&call);

    repo.maestro(&["restore"]).success();
    assert_eq!(repo.read("draft.txt"), "mine\n");
    assert_eq!(repo.read("notes.txt"), "typed just now\n");
}

/// An agent that has written src/lib.rs twice.
fn write_two_versions(repo: &TestRepo) -> Session<'_> {
    let ada = repo.agent("ada");
    ada.write("src/lib.rs", "first\n").silent();
    ada.write("src/lib.rs", "second\n").silent();
    ada
}

#[test]
fn every_version_can_be_listed_and_printed() {
    let repo = TestRepo::new();
    let _ada = write_two_versions(&repo);

    let mut printed = Vec::new();
    for name in repo.versions("src/lib.rs") {
        printed.push(repo.maestro(&["history", "--version", &name]).success());
    }

    assert_eq!(printed, ["second\n", "first\n", "mod a;\n"]);
}

#[test]
fn a_version_can_be_restored_to_its_own_file_only() {
    let repo = TestRepo::new();
    let _ada = write_two_versions(&repo);
    repo.agent("bo");
    let first = &repo.versions("src/lib.rs")[1];
    let restore = |path: &str| repo.maestro(&["restore", path, "--version", first]);

    restore("src/lib.rs").success();

    assert_eq!(repo.read("src/lib.rs"), "first\n");
    assert_contains(&restore("notes.txt").failure(), &["no version"]);
}

#[test]
fn a_file_over_the_limit_is_not_saved_but_can_be_committed() {
    let repo = TestRepo::new();
    repo.configure("versions.skip_over_bytes = 10");
    let content = "more than ten bytes\n";

    repo.agent("ada").write("big.txt", content).silent();
    assert_eq!(repo.journal("skip")[0]["path"], "big.txt");

    repo.maestro(&["commit", "-m", "big", "--agent", "ada"])
        .success();
    assert_eq!(repo.git(&["show", "HEAD:big.txt"]), content);
}

#[derive(Clone, Copy, Debug)]
enum Pruner {
    GcCommand,
    Sweeper,
}

#[test]
fn pruning_by_size_or_age_spares_the_last_copy_of_uncommitted_work() {
    for (setting, pruner) in [
        ("max_total_bytes = 1", Pruner::GcCommand),
        ("keep_days = 0", Pruner::GcCommand),
        ("max_total_bytes = 1", Pruner::Sweeper),
    ] {
        let _row = row((setting, pruner));
        let repo = TestRepo::new();
        let ada = repo.agent("ada");
        for number in 0..5 {
            ada.write("new.txt", &format!("draft {number}\n")).silent();
        }
        ada.end("other");
        repo.wait_for_sweeps();
        repo.git(&["clean", "-f"]);

        repo.configure(&format!("versions.{setting}"));
        match pruner {
            Pruner::GcCommand => {
                repo.maestro(&["gc"]).success();
            }
            Pruner::Sweeper => {
                repo.agent("bo");
                repo.wait_for_sweeps();
            }
        }

        let objects = repo.store_dir().join("objects").read_dir().unwrap();
        assert_eq!(objects.count(), 1);
        repo.maestro(&["restore", "--agent", "a1"]).success();
        assert_eq!(repo.read("new.txt"), "draft 4\n");
    }
}

#[test]
fn a_conflict_spares_the_rest_and_an_undo_is_the_callers_own() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    let bo = repo.agent("bo");
    ada.write("notes.txt", "ada\ntwo\nthree\nfour\nbig work\n")
        .silent();
    bo.write("bo.txt", "bo\n").silent();
    repo.sh("git reset -q --hard; git clean -qf");
    bo.edit("notes.txt", "one", "bo").passed();

    repo.maestro(&["restore", "--agent", "ada"]).failure();
    assert_eq!(repo.read("notes.txt"), "bo\ntwo\nthree\nfour\nbig work\n");

    bo.sh("maestro restore").silent();
    repo.maestro(&["restore", "--undo", "--agent", "ada"])
        .success();
    assert_eq!(repo.read("notes.txt"), "bo\ntwo\nthree\nfour\nfive\n");
    assert_eq!(repo.read("bo.txt"), "bo\n");
}

#[test]
fn after_an_undone_restore_the_lines_are_their_authors_and_come_back_after_a_reset() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    for number in 1..=3 {
        ada.write("notes.txt", &format!("edit {number}\n")).passed();
    }
    let first = &repo.versions("notes.txt")[2];
    ada.sh(&format!("maestro restore notes.txt --version {first}"))
        .passed();
    ada.sh("maestro restore --undo").passed();
    assert_eq!(repo.blame("notes.txt"), ["a1 edit 3"]);

    repo.git(&["reset", "-q", "--hard"]);
    ada.sh("maestro restore").passed();

    assert_eq!(repo.read("notes.txt"), "edit 3\n");
}

#[test]
fn a_scattered_change_among_repeated_lines_comes_back_exactly() {
    let mut random = fastrand::Rng::with_seed(1);
    let lines = [
        "\n",
        "    @property\n",
        "    def a(self):\n",
        "        return self.a\n",
        "        pass\n",
    ];
    let source: String = (0..600)
        .map(|_| lines[random.usize(..lines.len())])
        .collect();
    let repo = TestRepo::with_files(&[("a.py", &source)]);
    let ada = repo.agent("ada");
    ada.sh("sed -i s/self/this/ a.py").passed();

    repo.git(&["reset", "-q", "--hard"]);
    ada.sh("maestro restore").passed();

    assert_eq!(repo.read("a.py"), source.replace("self", "this"));
}
