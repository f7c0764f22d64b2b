//! Unusual calls, each beside what git takes for the like.

use std::process::Command;
use std::time::Instant;

use crate::calls::{next_edit, source};
use crate::measure::{Sample, compile, median, verdict};
use crate::support::{Session, TestRepo, run as run_command, shell_call};

const ROUNDS: usize = 5;

pub fn run() {
    println!("| Case | Ours | Beside | Ratio | Target |\n|---|---|---|---|---|");
    scattered_change();
    codemod();
    many_checkouts();
    large_shared_file();
    huge_tracked_file();
    many_versions();
    untracked_data();
}

fn print_row(case: &str, ours_ms: f64, beside: &str, beside_ms: f64, target: f64) {
    let ratio = ours_ms / beside_ms;
    let target = verdict(ratio, target);
    println!("| {case} | {ours_ms:.0} ms | {beside}: {beside_ms:.1} ms | {ratio:.1} | {target} |");
}

fn time<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1000.0
}

fn time_command(mut command: Command, args: &[&str]) -> f64 {
    command.args(args);
    Sample {
        command,
        input: String::new(),
    }
    .time()
}

fn time_git(repo: &TestRepo, args: &[&str]) -> f64 {
    time_command(repo.command("git"), args)
}

fn median_of(measure: impl FnMut(usize) -> f64) -> f64 {
    median(&Vec::from_iter((0..ROUNDS).map(measure)))
}

/// The time of the hooks before and after a call, without that of the call itself.
fn time_hooks(agent: &Session, call: &serde_json::Value, act: impl FnOnce()) -> f64 {
    let before = Sample::hook(agent, "pre-tool", call.clone()).time();
    act();
    before + Sample::hook(agent, "post-tool", call.clone()).time()
}

fn scattered_change() {
    let measure = |lines: usize| {
        let repo = TestRepo::new();
        let agent = repo.agent("ada");
        let mut git_times = Vec::new();
        let ours = median_of(|round| {
            repo.write(format!("{round}.rs"), source(lines));
            repo.commit_all();
            let sed = format!("sed -i '0~2s/u32/u64/' {round}.rs");
            let ours = time_hooks(&agent, &shell_call(&sed), || drop(repo.sh(&sed)));
            git_times.push(time_git(&repo, &["diff"]));
            ours
        });
        (ours, median(&git_times))
    };

    let (small, _) = measure(10_000);
    let (large, git) = measure(100_000);
    let case = "`sed` on every other line of 100,000";
    print_row(case, large, "10,000 lines", small, 15.0);
    print_row(case, large, "`git diff`", git, 3.0);
}

/// The milliseconds of one codemod's steps.
struct CodemodTimes {
    git: f64,
    guard: f64,
    restore: f64,
    commit: f64,
}

fn codemod() {
    let rounds: Vec<CodemodTimes> = (0..ROUNDS).map(|_| time_codemod()).collect();
    let git = median_of(|round| rounds[round].git);

    for (case, ours) in [
        ("Guard", median_of(|round| rounds[round].guard)),
        ("Restore", median_of(|round| rounds[round].restore)),
        ("Commit", median_of(|round| rounds[round].commit)),
    ] {
        let case = format!("{case} after a codemod of 2,000 files");
        print_row(&case, ours, "`git add` and `commit`", git, 5.0);
    }
}

fn time_codemod() -> CodemodTimes {
    let repo = TestRepo::new();
    for number in 0..2000 {
        repo.write(
            format!("m/{number}.py"),
            format!("import old\nx = {number}\n"),
        );
    }
    repo.write("mod.sh", "sed -i s/old/new/ m/*.py\n");
    repo.commit_all();

    repo.sh("sed -i s/x/y/ m/*.py");
    let git = time_git(&repo, &["add", "-A"]) + time_git(&repo, &["commit", "-qm", "y"]);

    let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));
    repo.wait_for_sweeps();
    ada.call_tool(&shell_call("sh mod.sh"), || drop(repo.sh("sh mod.sh")));
    let guard = Sample::hook(&bo, "pre-tool", shell_call("git add -A")).time();
    repo.wait_for_sweeps();

    repo.git(&["reset", "-q", "--hard"]);
    let restore = time(|| repo.maestro(&["restore", "--agent", "a1"]).success());
    let commit = time(|| {
        repo.maestro(&["commit", "--agent", "a1", "-m", "new", "m"])
            .success()
    });
    assert_eq!(repo.git(&["status", "--short"]), "");

    CodemodTimes {
        git,
        guard,
        restore,
        commit,
    }
}

fn many_checkouts() {
    let repo = TestRepo::new();
    repo.write("f.rs", source(2000));
    repo.commit_all();
    let agent = repo.agent("ada");
    let measure = |first_round: usize| {
        let edit = median_of(|round| {
            repo.git(&["commit", "-qam", "edit", "--allow-empty"]);
            let (call, content) = next_edit(&repo, "f.rs", first_round + round);
            time_hooks(&agent, &call, || repo.write("f.rs", content))
        });
        (
            edit,
            median_of(|_| time_command(repo.command("maestro"), &["status"])),
        )
    };

    let (edit_alone, status_alone) = measure(0);
    for number in 0..24 {
        let line = 1000 + 9 * number;
        repo.sh(&format!(
            "git worktree add -q ../w{number} && cd ../w{number} && sed -i {line}s/0/1/ f.rs && \
             git commit -qam w"
        ));
    }
    let (edit, status) = measure(ROUNDS);

    print_row(
        "First edit after a commit, with 24 diverged checkouts",
        edit,
        "one checkout",
        edit_alone,
        8.0,
    );
    print_row(
        "`maestro status` there",
        status,
        "one checkout",
        status_alone,
        60.0,
    );
}

fn large_shared_file() {
    let repo = TestRepo::new();
    repo.write("f.rs", source(100_000));
    repo.commit_all();
    let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));
    bo.edit("f.rs", "_90000", "_THEIRS");

    let mut times = [Vec::new(), Vec::new(), Vec::new()];
    for round in 0..2 * ROUNDS {
        let (call, content) = next_edit(&repo, "f.rs", round);
        times[0].push(Sample::hook(&ada, "pre-tool", call.clone()).time());
        repo.write("f.rs", content);
        times[1].push(Sample::hook(&ada, "post-tool", call).time());
        repo.wait_for_sweeps();
        times[2].push(time_git(&repo, &["diff"]));
    }

    for (hook, ours) in [("Before", &times[0]), ("After", &times[1])] {
        let case = format!("{hook} an edit in a shared file of 100,000 lines");
        print_row(&case, median(ours), "`git diff`", median(&times[2]), 2.0);
    }
}

fn huge_tracked_file() {
    let repo = TestRepo::new();
    let [ada, _bo] = ["ada", "bo"].map(|name| repo.agent(name));
    repo.wait_for_sweeps();
    repo.sh("truncate -s 600M data.bin && git add -A && git commit -qm big && echo x >>data.bin");

    let guard = Sample::hook(&ada, "pre-tool", shell_call("git add -A"));
    let memory = guard.peak_memory(&repo, &compile(&repo, "peak"));
    let stored = store_megabytes(&repo);
    let target = verdict(memory, 64.0);
    println!(
        "| Guard beside a changed tracked file of 600 MB | {memory:.0} MiB, {stored:.1} MB stored \
         | | | {target} |"
    );
}

fn many_versions() {
    let repo = TestRepo::new();
    repo.write("f.rs", source(5400));
    repo.commit_all();
    let agent = repo.agent("ada");
    for line in 0..1000 {
        agent.edit(
            "f.rs",
            &format!("NUMBER_{line:05}"),
            &format!("EDITED_{line:05}"),
        );
    }
    agent.stop();
    repo.wait_for_sweeps();

    assert_eq!(repo.versions("f.rs").len(), 1001);
    let stored = store_megabytes(&repo);
    println!(
        "| 1,000 one-line edits of a 210 kB file | {stored:.1} MB stored | | | {} |",
        verdict(stored, 5.0)
    );
}

fn untracked_data() {
    let repo = TestRepo::new();
    for number in 0..30_000 {
        repo.write(
            format!("data/{}/{number}.txt", number / 100),
            format!("{number}\n"),
        );
    }
    let [ada, _bo] = ["ada", "bo"].map(|name| repo.agent(name));
    repo.wait_for_sweeps();

    let ours = median_of(|_| Sample::hook(&ada, "pre-tool", shell_call("git add -A")).time());
    let git = median_of(|_| time_git(&repo, &["status", "-uall"]));
    print_row(
        "Guard of `git add -A` beside 30,000 unignored files",
        ours,
        "`git status -uall`",
        git,
        3.0,
    );
}

fn store_megabytes(repo: &TestRepo) -> f64 {
    let usage = run_command(repo.command("du").arg("-sk").arg(repo.store_dir())).success();
    let kibibytes: f64 = usage.split_whitespace().next().unwrap().parse().unwrap();
    kibibytes * 1024.0 / 1e6
}
