//! The shell guard. The commands that these tests propose are only ever text to judge.

mod commits;
mod corpus;
mod ignored;
mod limits;
mod losses;
mod net;
mod operations;
mod oracle;
mod repositories;
mod sharing;
mod spelling;

use crate::support::{TestRepo, project_root, run};

/// The repository that `make-fixture` builds, with a person's uncommitted work in it.
pub fn fixture() -> TestRepo {
    let repo = TestRepo::without_git();
    std::fs::remove_dir_all(&repo.home).unwrap();

    let mut command = repo.command(project_root().join("tests/guard/make-fixture"));
    run(command.current_dir("/").arg(&repo.home)).success();
    repo
}
