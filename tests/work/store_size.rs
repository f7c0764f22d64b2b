//! The store stays small, and keeps every version that it promises.

use maestro_core::Store;
use maestro_work::StoreSize;

use crate::support::{Session, TestRepo, assert_contains, assert_lacks, wait_until};

/// About 200 kB that do not compress on their own.
fn noise(seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let line = |_| {
        (0..99)
            .map(|_| random.alphanumeric())
            .chain(['\n'])
            .collect::<String>()
    };
    (0..2000).map(line).collect()
}

/// Writes so many versions of `big.txt`, and returns them.
pub fn write_versions(agent: &Session, count: usize) -> Vec<String> {
    let contents: Vec<String> = (0..count)
        .map(|number| format!("{number}\n{}", noise(0)))
        .collect();
    for content in &contents {
        agent.write("big.txt", content).passed();
    }
    contents
}

#[track_caller]
pub fn assert_versions_are(repo: &TestRepo, contents: &[String]) {
    let mut names = repo.versions("big.txt");
    names.reverse();
    assert_eq!(names.len(), contents.len());
    for (name, content) in names.iter().zip(contents) {
        assert!(
            repo.maestro(&["history", "--version", name]).success() == *content,
            "{name}"
        );
    }
}

fn size_of_store(repo: &TestRepo) -> u64 {
    StoreSize::of(&Store::dry(repo.store_dir()).unwrap())
        .unwrap()
        .total()
}

#[test]
fn many_versions_take_little_room_and_all_come_back() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");

    let contents = write_versions(&ada, 40);
    ada.stop();
    repo.wait_for_sweeps();

    assert!(size_of_store(&repo) < 1_500_000, "{}", size_of_store(&repo));
    assert_versions_are(&repo, &contents);
    let first = repo.versions("big.txt").pop().unwrap();
    repo.maestro(&["restore", "big.txt", "--version", &first])
        .success();
    assert!(repo.read("big.txt") == contents[0]);
    assert_contains(
        &repo.maestro(&["doctor"]).stdout,
        &["0.2 MB of packed versions"],
    );
}

#[test]
fn plain_edits_alone_lead_to_pruning_and_the_newest_stay() {
    let repo = TestRepo::new();
    repo.configure("versions.max_total_bytes = 2000000");
    let ada = repo.agent("ada");
    repo.wait_for_sweeps();

    for seed in 0..30 {
        ada.write("big.txt", &noise(seed)).passed();
    }

    wait_until("the pruning", || size_of_store(&repo) <= 2_000_000);
    repo.wait_for_sweeps();
    let versions = repo.versions("big.txt");
    assert!(
        repo.maestro(&["history", "--version", &versions[3]])
            .success()
            == noise(26)
    );
}

#[test]
fn a_damaged_pack_is_reported_and_what_is_sound_in_it_is_kept() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    for seed in 0..8 {
        ada.write("big.txt", &noise(seed)).passed();
    }
    repo.wait_for_sweeps();
    repo.sh("maestro gc; truncate -s -1000 .git/maestro/packs/*");

    assert_contains(&repo.maestro(&["doctor"]).stdout, &["1 damaged record"]);
    repo.maestro(&["doctor", "--fix"]);

    assert_lacks(&repo.maestro(&["doctor"]).stdout, &["damaged record"]);
    let first = repo.versions("big.txt").pop().unwrap();
    assert!(repo.maestro(&["history", "--version", &first]).success() == noise(0));
}

#[test]
fn bulk_data_is_not_saved_and_the_user_hears_of_it_once() {
    let repo = TestRepo::new();
    repo.configure("versions.max_total_bytes = 2000000");
    for seed in 0..20 {
        repo.write(format!("data/{seed}.txt"), noise(seed));
    }
    repo.write("data/README", "by hand\n");
    let ada = Session::new(&repo, "ada");
    ada.start("startup");
    repo.wait_for_sweeps();

    ada.prompt("Go").warned_user(&["data/", ".gitignore"]);
    repo.wait_for_sweeps();
    ada.prompt("Go on").silent();

    assert!(size_of_store(&repo) < 500_000);
    assert_eq!(repo.versions("data/README").len(), 1);
    assert_contains(&repo.maestro(&["doctor"]).stdout, &["Not all of data/"]);
    ada.propose("git clean -fd")
        .asked(&["too much untracked data to save"]);

    ada.write("data/new.txt", "named by a call\n").passed();
    assert_contains(
        &ada.output_of("maestro commit -m data 2>&1"),
        &["too much untracked data"],
    );
    assert_eq!(
        repo.git(&["show", "--name-only", "--format="]),
        "data/new.txt\n"
    );
}

#[test]
fn a_large_tracked_file_is_not_stored_and_can_be_committed() {
    let repo = TestRepo::with_files(&[("big.txt", &noise(0))]);
    repo.configure("versions.skip_over_bytes = 100000");
    let ada = repo.agent("ada");

    ada.sh("echo more >>big.txt").passed();
    ada.sh("maestro commit -m more").passed();

    assert!(repo.git(&["show", "HEAD:big.txt"]) == noise(0) + "more\n");
    assert_lacks(&repo.git_status(), &["big.txt"]);
    assert!(size_of_store(&repo) < 50_000);

    ada.sh("rm big.txt").passed();
    assert_contains(&ada.error_of("maestro discard"), &["too large"]);
    assert!(!repo.root.join("big.txt").exists());
}

#[test]
fn many_files_are_committed_as_git_would_convert_them() {
    let attributes = "*.crlf eol=crlf\n*.up filter=up\n*.id ident\n*.auto text=auto\n";
    let names = ["a.crlf", "a.up", "a.id", "a.auto", "a.txt", "a b\n\"c"];

    for autocrlf in ["false", "true", "input"] {
        let repo = TestRepo::with_files(&[(".gitattributes", attributes)]);
        repo.git(&["config", "core.autocrlf", autocrlf]);
        repo.git(&["config", "filter.up.clean", "tr a-z A-Z"]);
        repo.git(&["config", "filter.up.smudge", "tr A-Z a-z"]);
        for name in names {
            repo.write(name, "$Id$\nold\n");
        }
        repo.sh("git add -A 2>/dev/null; git commit -qm files; rm a*; git checkout -q .");
        repo.write_home("mod.sh", "sed -i s/old/new/ a*");
        let ada = repo.agent("ada");
        repo.wait_for_sweeps();

        ada.sh("sh ~/mod.sh").passed();
        repo.wait_for_sweeps();
        for name in names {
            assert_eq!(repo.blame(name).len(), 1, "{name} with autocrlf {autocrlf}");
        }
        ada.sh("maestro commit -am new").passed();

        let committed = repo.git(&["rev-parse", "HEAD^{tree}"]);
        assert_eq!(
            repo.sh("git add --renormalize . 2>/dev/null; git write-tree"),
            committed
        );
    }
}

#[test]
fn lines_in_what_was_a_large_file_are_not_taken_apart() {
    let repo = TestRepo::with_files(&[("big.txt", &noise(0))]);
    repo.configure("versions.skip_over_bytes = 100000");
    let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));
    ada.sh("printf 'one\\ntwo\\n' >big.txt").passed();
    bo.sh("echo three >>big.txt").passed();

    assert_contains(
        &bo.error_of("maestro commit -m three"),
        &["cannot be separated"],
    );
    ada.error_of("maestro discard");

    assert_eq!(repo.read("big.txt"), "one\ntwo\nthree\n");
    assert!(repo.git(&["show", "HEAD:big.txt"]) == noise(0));
}
