//! A warm `maestro try` beside `git status`, with 50,000 files.

use crate::measure::{Case, Sample, median, time_cases, verdict};
use crate::support::TestRepo;

fn case<'a>(repo: &'a TestRepo, program: &'a str, args: &'a [&str]) -> Case<'a> {
    Case::new(program, move |_| {
        let mut command = repo.command(program);
        command.args(args);
        Sample {
            command,
            input: String::new(),
        }
    })
}

pub fn run() {
    let repo = TestRepo::new();
    let path = |number: usize| format!("tree/{}/{number}.txt", number / 100);
    for number in 0..50_000 {
        repo.write(path(number), format!("{number}\n"));
    }
    repo.git(&["config", "gc.auto", "0"]);
    repo.commit_all();

    let agents = ["ada", "bo"].map(|name| repo.agent(name));
    for number in 0..20 {
        agents[number % 2].write(&path(number * 1000), "changed\n");
    }
    repo.sh("maestro try --agent a1 -- true; git status");
    repo.wait_for_sweeps();

    let mut cases = [
        case(&repo, "git", &["status"]),
        case(&repo, "maestro", &["try", "--agent", "a1", "--", "true"]),
    ];
    let times = time_cases(30, &mut cases);

    let git_ms = median(&times[0]);
    let our_ms = median(&times[1]);
    let ratio = our_ms / git_ms;
    println!(
        "A warm `maestro try -- true` takes {our_ms:.0} ms, {ratio:.2} times `git status` \
         (target {}).",
        verdict(ratio, 3.0)
    );
}
