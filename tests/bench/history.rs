//! The same calls in a fresh repository and in one with a long past, interleaved.

use maestro_core::{Agent, AgentId, Entry, Logged, State, Store};

use crate::calls::{event, per_call, team};
use crate::measure::{Case, case, medians, verdict};
use crate::support::{Session, TestRepo};

/// 50,000 files, 5,000 claims, 1,000 ended agents and 100,000 journal entries.
fn age(repo: &TestRepo) {
    let name = |number: usize| format!("tree/{}/{number}.txt", number / 100);
    (0..50_000).for_each(|number| repo.put(name(number), format!("{number}\n")));
    repo.git(&["config", "gc.auto", "0"]);
    repo.commit_all();
    let writer = repo.agent("writer");
    (0..5000)
        .for_each(|number| drop(writer.write(&name(number * 10), &format!("{number}\nclaimed\n"))));
    let store = Store::at(repo.store()).unwrap();
    for number in 0..1000 {
        let (locked, mut agent) = (
            store.lock().unwrap(),
            Agent {
                id: AgentId::new(format!("ended-{number}")),
                checkout: repo.root.clone(),
                ..Agent::default()
            },
        );
        locked
            .enrol(&mut agent)
            .and_then(|()| locked.retire(&mut agent, State::Ended))
            .unwrap();
    }
    (0..100_000).for_each(|_| {
        store
            .record(
                &Entry::new(Logged::Tool, Some(&AgentId::new("writer"))).detail("Bash cargo test"),
            )
            .unwrap()
    });
}

pub fn run() {
    let (fresh, aged) = (TestRepo::new(), TestRepo::new());
    let teams = [team(&fresh), team(&aged)];
    age(&aged);
    aged.sh("maestro status; git status");
    aged.wait_for_sweeps();
    let mut cases = per_call(&fresh, &teams[0]);
    let names: Vec<String> = cases.iter().map(|case| case.name.clone()).collect();
    cases.extend(per_call(&aged, &teams[1]));
    for program in ["git", "maestro"] {
        let aged = &aged;
        cases.push(Case {
            every: 20,
            ..case(program, None, move |_| {
                let mut command = aged.command(program);
                command.arg("status");
                (command, String::new())
            })
        });
    }
    let times = medians(200, &mut cases);
    println!("| Case | Fresh ms | Aged ms | Ratio | Target |\n|---|---|---|---|---|");
    for (index, name) in names.iter().enumerate() {
        let (fresh, aged) = (times[index], times[index + names.len()]);
        println!(
            "| {name} | {fresh:.2} | {aged:.2} | {:.2} | {} |",
            aged / fresh,
            verdict(aged / fresh, 1.2)
        );
    }
    let [.., git, ours] = times[..] else { return };
    println!(
        "\n`maestro status` takes {ours:.0} ms, {:.2} times `git status` (target {}).",
        ours / git,
        verdict(ours / git, 2.0)
    );
    // Last, because the sweeps that it causes would disturb the others.
    let mut sweeping = vec![case("", None, |_| {
        let call = Session::shell_call("make");
        teams[1][7].pre(&call);
        event(&teams[1][7], "post-tool", call)
    })];
    println!(
        "There, `post-tool` takes {:.2} ms after a command that causes a sweep.",
        medians(200, &mut sweeping)[0]
    );
    aged.wait_for_sweeps();
}
