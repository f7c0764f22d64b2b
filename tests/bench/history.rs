//! The same calls in a fresh repository and in one with a long past, interleaved.

use maestro_core::{Agent, AgentId, Entry, EntryKind, State, Store};

use crate::calls::{per_call_cases, start_team};
use crate::measure::{Case, Sample, median, time_cases, verdict};
use crate::support::{TestRepo, shell_call};

/// Gives a repository 50,000 files, 5,000 claims, 1,000 ended agents and 100,000 journal entries.
fn age(repo: &TestRepo) {
    let path = |number: usize| format!("tree/{}/{number}.txt", number / 100);
    for number in 0..50_000 {
        repo.write(path(number), format!("{number}\n"));
    }
    repo.git(&["config", "gc.auto", "0"]);
    repo.commit_all();

    let writer = repo.agent("writer");
    for number in 0..5000 {
        writer.write(&path(number * 10), &format!("{number}\nclaimed\n"));
    }

    let store = Store::at(repo.store_dir()).unwrap();
    for number in 0..1000 {
        let mut agent = Agent {
            id: AgentId::new(format!("ended-{number}")),
            checkout: repo.root.clone(),
            ..Agent::default()
        };
        let locked = store.lock().unwrap();
        locked.enrol(&mut agent).unwrap();
        locked.retire(&mut agent, State::Ended).unwrap();
    }

    let writer_id = AgentId::new("writer");
    for _ in 0..100_000 {
        let entry = Entry::new(EntryKind::Tool, Some(&writer_id)).detail("Bash cargo test");
        store.record(&entry).unwrap();
    }
}

/// `git status` or `maestro status`.
fn status_case<'a>(repo: &'a TestRepo, program: &'a str) -> Case<'a> {
    let prepare = move |_| {
        let mut command = repo.command(program);
        command.arg("status");
        Sample {
            command,
            input: String::new(),
        }
    };
    Case::new(program, prepare).every(20)
}

pub fn run() {
    let fresh = TestRepo::new();
    let aged = TestRepo::new();
    let fresh_team = start_team(&fresh);
    let aged_team = start_team(&aged);
    age(&aged);
    aged.sh("maestro status; git status");
    aged.wait_for_sweeps();

    let mut cases = per_call_cases(&fresh, &fresh_team);
    let count = cases.len();
    cases.extend(per_call_cases(&aged, &aged_team));
    cases.push(status_case(&aged, "git"));
    cases.push(status_case(&aged, "maestro"));
    let times = time_cases(200, &mut cases);

    println!("| Case | Fresh ms | Aged ms | Ratio | Target |\n|---|---|---|---|---|");
    for index in 0..count {
        let name = &cases[index].name;
        let fresh_ms = median(&times[index]);
        let aged_ms = median(&times[count + index]);
        let ratio = aged_ms / fresh_ms;
        let target = verdict(ratio, 1.2);
        println!("| {name} | {fresh_ms:.2} | {aged_ms:.2} | {ratio:.2} | {target} |");
    }

    let git_ms = median(&times[2 * count]);
    let our_ms = median(&times[2 * count + 1]);
    let ratio = our_ms / git_ms;
    let target = verdict(ratio, 2.0);
    println!(
        "\n`maestro status` takes {our_ms:.0} ms, {ratio:.2} times `git status` (target {target})."
    );

    // Last, because the sweeps that it causes would disturb the others.
    let mut sweeping_times = Vec::new();
    for _ in 0..200 {
        let call = shell_call("make");
        aged_team[7].pre_tool(&call);
        sweeping_times.push(Sample::hook(&aged_team[7], "post-tool", call).time());
    }
    let sweeping_ms = median(&sweeping_times);
    println!("There, `post-tool` takes {sweeping_ms:.2} ms after a command that causes a sweep.");
    aged.wait_for_sweeps();
}
