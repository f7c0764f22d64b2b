//! A temporary file that an agent has just written is its own.

use super::{apart, judge};
use crate::support::{Session, TestRepo, row};

#[test]
fn it_is_not_replaced_or_removed_while_its_writer_lives() {
    let repo = TestRepo::new();
    let [ada, bo] = apart(&repo);
    let folder = tempfile::tempdir_in("/tmp").unwrap();
    let folder = folder.path().display();
    ada.output_of(&format!("echo words of ada > {folder}/message.txt"));
    ada.write(&format!("{folder}/written.txt"), "ada's\n")
        .passed();

    for command in [
        format!("echo bo > {folder}/message.txt"),
        format!("cp notes.txt {folder}/written.txt"),
        format!("rm -rf {folder}"),
    ] {
        let _row = row(&command);
        judge(&bo, &command).denied(&["a1 has just written"]);
    }
    bo.write(&format!("{folder}/message.txt"), "bo's\n")
        .denied(&["a1 has just written"]);
    bo.sh(&format!(
        "echo bo > {folder}/other.txt; cat {folder}/message.txt"
    ))
    .silent();

    let line = format!("echo bo > {folder}/message.txt && cat {folder}/message.txt");
    let refusal = judge(&bo, &line);
    assert_eq!(
        refusal.instead(),
        Some(line.replace("message", "a2-message").as_str())
    );
    assert_eq!(bo.output_of(refusal.instead().unwrap()), "bo\n");

    ada.end("other");
    bo.sh(&line).silent();
}

#[test]
fn agents_of_two_repositories_see_each_others() {
    let repo = TestRepo::new();
    repo.sh("git clone -q . ../other");
    let ada = repo.agent("ada");
    let bo = Session::new(&repo, "bo").within("../other");
    let file = tempfile::NamedTempFile::new_in("/tmp").unwrap();
    let write = format!("echo x > {}", file.path().display());

    ada.sh(&write).silent();
    ada.sh(&write).silent();

    judge(&bo, &write).denied(&["has just written"]);
}
