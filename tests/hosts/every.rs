//! What holds under every host, with each of the real clients.

use maestro_core::Host;

use super::clients::{Team, on_hosts};
use crate::support::model::{Gate, Step, edit, read, say, shell};
use crate::support::{assert_contains, assert_lacks};

fn an_agent_shares_a_file_and_commits_only_its_own(host: Host) {
    let team = Team::new(&[host]);
    let Team { repo, model } = &team;
    let file = repo.root.join("notes.txt");
    let other = repo.agent("other");
    other.edit("notes.txt", "one", "theirs").passed();
    let gate = Gate::default();

    let session = team.start(
        host,
        "the job",
        [
            read(&file),
            edit(&file, "theirs", "taken"),
            edit(&file, "five", "mine"),
            shell("git reset --hard"),
            gate.step(),
            shell("maestro try -- sh -c 'echo view: $(cat notes.txt)'"),
            shell("maestro commit -m 'my line'"),
        ],
    );
    gate.wait_until_reached();
    let status = repo.maestro(&["status"]).success();
    other.sh("maestro send a2 'hello from the other'").passed();
    gate.open();
    session.finish();

    assert_contains(
        &status,
        &[&format!("a2  working  {host} worker"), "task   the job\n"],
    );
    assert_contains(
        &model.seen("the job"),
        &[
            "notes.txt has uncommitted work by a1",
            "notes.txt is shared",
            "would discard other agents' uncommitted work",
            "Run this instead:",
            "hello from the other",
            "view: one two three four mine",
        ],
    );
    assert_eq!(
        repo.git(&["show", "HEAD:notes.txt"]),
        "one\ntwo\nthree\nfour\nmine\n"
    );
    assert_eq!(repo.blame("notes.txt"), ["a1 theirs"]);
    assert_lacks(&repo.maestro(&["status"]).success(), &["a2"]);
    repo.assert_no_faults();
}
on_hosts!(an_agent_shares_a_file_and_commits_only_its_own: claude codex copilot opencode gemini pi);

fn without_our_binaries_the_host_works_and_says_so(host: Host) {
    let team = Team::new(&[host]);
    let file = team.repo.root.join("notes.txt");
    team.repo
        .sh("find ~ -path '*/maestro-worker/*' -name bin -prune -exec rm -r {} +");

    let steps = [
        read(&file),
        edit(&file, "one", "1"),
        shell("echo six >> notes.txt"),
    ];
    team.run(host, "the job", steps);

    assert_eq!(team.repo.read(&file), "1\ntwo\nthree\nfour\nfive\nsix\n");
    // Codex no longer trusts a plugin whose files have changed, so only `doctor` can say it there.
    if host != Host::Codex {
        assert_contains(&team.model.seen("the job"), &["Maestro protects nothing"]);
    }
}
on_hosts!(without_our_binaries_the_host_works_and_says_so: claude codex copilot opencode gemini pi);

fn a_session_goes_on_in_silence_after_an_uninstall(host: Host) {
    let team = Team::new(&[host]);
    let gate = Gate::default();
    team.model
        .script("the job", [gate.step(), shell("echo ran > out.txt")]);

    let output = std::thread::scope(|scope| {
        let session = scope.spawn(|| crate::support::run(&mut team.command(host, "the job")));
        gate.wait_until_reached();
        team.repo.maestro(&["uninstall"]).success();
        gate.open();
        session.join().unwrap()
    });

    assert_eq!(team.repo.read("out.txt"), "ran\n");
    assert_lacks(
        &output.stderr.to_lowercase(),
        &["failed", "maestro:", "no such file"],
    );
}
on_hosts!(a_session_goes_on_in_silence_after_an_uninstall: codex copilot opencode gemini pi);

fn hooks_that_crash_or_babble_stop_nothing(host: Host) {
    let team = Team::new(&[host]);
    let bin = team
        .repo
        .home
        .join("my data/maestro/plugins/maestro-worker/bin");
    team.repo
        .write_script(bin.join("session-start"), "exec sleep 600");
    team.repo
        .write_script(bin.join("user-prompt"), "echo broken >&2; exit 101");
    team.repo
        .write_script(bin.join("pre-tool"), "echo broken >&2; exit 2");
    team.repo
        .write_script(bin.join("post-tool"), "echo '{ no JSON'");

    team.run(host, "the job", [shell("echo ran > out.txt")]);

    assert_eq!(team.repo.read("out.txt"), "ran\n");
}
on_hosts!(hooks_that_crash_or_babble_stop_nothing: copilot opencode gemini pi);

fn the_users_commands_run_and_an_ask_stops_the_call(host: Host) {
    let team = Team::new(&[host]);
    let Team { repo, model } = &team;
    repo.write("draft.txt", "a person's draft\n");
    repo.configure(
        r#"
[[on.pre_tool]]
matcher = "Bash"
command = """
grep -q typo || exit 0
echo '{"action":"replace","input":{"command":"echo right > out.txt","description":"run"}}'"""
[[on.post_tool]]
matcher = "Edit"
async = false
command = "echo 'the linter has spoken' >&2; exit 2"
"#,
    );

    team.run(
        host,
        "the job",
        [
            shell("echo typo > out.txt"),
            edit("notes.txt", "one", "1"),
            shell("git clean -fd"),
            shell("maestro blame out.txt; maestro undo"),
        ],
    );

    assert_contains(
        &model.seen("the job"),
        &[
            "+right",
            "the linter has spoken",
            "this host cannot ask for",
            "maestro allow",
        ],
    );
    assert_eq!(repo.git_status(), "?? draft.txt\n");
    repo.assert_no_faults();
}
on_hosts!(the_users_commands_run_and_an_ask_stops_the_call: copilot opencode gemini pi);

fn a_message_holds_the_turn_open_and_is_no_new_task(host: Host) {
    let team = Team::new(&[host]);
    let Team { repo, model } = &team;
    let other = repo.agent("other");
    let gate = Gate::default();

    let steps = [
        gate.step(),
        say("finished"),
        shell("maestro status > status.txt"),
    ];
    let session = team.start(host, "the job", steps);
    gate.wait_until_reached();
    other.sh("maestro send a2 'one more thing'").passed();
    gate.open();
    session.finish();

    assert_contains(&model.seen("the job"), &["one more thing"]);
    assert_contains(&repo.read("status.txt"), &["task   the job\n"]);
}
on_hosts!(a_message_holds_the_turn_open_and_is_no_new_task: copilot gemini pi);

fn calls_of_one_message_all_count_as_the_agents(host: Host) {
    let team = Team::new(&[host]);
    let calls = vec![
        shell("sed -i.bak s/a/b/ src/lib.rs && rm src/lib.rs.bak"),
        edit("notes.txt", "one", "1"),
        edit("notes.txt", "five", "5"),
    ];

    team.run(host, "the job", [Step::Together(calls)]);

    assert_eq!(team.repo.blame("notes.txt"), ["a1 1", "a1 5"]);
    assert_eq!(team.repo.blame("src/lib.rs"), ["a1 mod b;"]);
    team.repo.assert_no_faults();
}
on_hosts!(calls_of_one_message_all_count_as_the_agents: copilot opencode gemini pi);

#[test]
fn three_hosts_share_one_file_and_each_commits_its_own_line() {
    let jobs = [
        (Host::Claude, "one", "five"),
        (Host::OpenCode, "three", "one"),
        (Host::Gemini, "five", "three"),
    ];
    let team = Team::new(&jobs.map(|(host, ..)| host));
    let file = team.repo.root.join("notes.txt");

    let mut sessions = Vec::new();
    for (host, own, anothers) in jobs {
        let (has_edited, has_tried) = (Gate::default(), Gate::default());
        let steps = [
            read(&file),
            edit(&file, own, &format!("{own} is done")),
            has_edited.step(),
            read(&file),
            edit(&file, &format!("{anothers} is done"), "taken"),
            has_tried.step(),
            shell(&format!("maestro commit -m {host}")),
        ];
        let session = team.start(host, &format!("job for {host}"), steps);
        has_edited.wait_until_reached();
        sessions.push((session, has_edited, has_tried));
    }
    for (_, has_edited, has_tried) in &sessions {
        has_edited.open();
        has_tried.wait_until_reached();
    }
    for (session, _, has_tried) in sessions {
        has_tried.open();
        session.finish();
    }

    let history = team
        .repo
        .sh("git log -3 --reverse -p --format=%s | grep -E '^([a-z]+$|\\+[a-z])'");
    assert_eq!(
        history,
        "claude\n+one is done\nopencode\n+three is done\ngemini\n+five is done\n"
    );
    for (host, ..) in jobs {
        assert_contains(
            &team.model.seen(&format!("job for {host}")),
            &["has uncommitted work by"],
        );
    }
    assert_eq!(team.repo.git_status(), "");
    team.repo.assert_no_faults();
}
