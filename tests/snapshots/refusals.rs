//! The hooks' refusals and notices.

use super::Transcript;
use crate::support::{Session, TestRepo};

/// Records what `pre-tool` says of each command. None is run.
fn propose_all(transcript: &mut Transcript, agent: &Session, commands: &[&str]) {
    for command in commands {
        transcript.answer(command, agent.propose(command));
    }
}

#[test]
fn edits_of_anothers_work() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    let bo = repo.agent("bo");
    ada.edit("notes.txt", "two", "TWO").silent();
    let mut transcript = Transcript::new(&repo);

    transcript.answer("edit its line", bo.edit("notes.txt", "TWO", "2"));
    transcript.answer("overwrite the file", bo.write("notes.txt", "mine\n"));
    transcript.answer("edit another line", bo.edit("notes.txt", "five", "5"));

    ada.pre_tool(&ada.write_call("new.txt", "ada\n")).passed();
    transcript.answer("write during its write", bo.write("new.txt", "bo\n"));

    ada.kill();
    transcript.answer(
        "edit its line, now that it has gone",
        bo.edit("notes.txt", "TWO", "2"),
    );

    transcript.assert_snapshot("edits_of_anothers_work");
}

#[test]
fn commands_that_take_anothers_work() {
    let repo = TestRepo::new();
    repo.sh("git branch other; git branch -qu other");
    let ada = repo.agent("ada");
    let bo = repo.agent("bo");
    ada.edit("notes.txt", "two", "TWO").silent();
    ada.write("ada.txt", "ada\n").silent();
    bo.edit("src/lib.rs", "a", "b").silent();
    let mut transcript = Transcript::new(&repo);

    propose_all(
        &mut transcript,
        &bo,
        &[
            "git reset --hard",
            "git clean -fd",
            "git stash",
            "git pull --rebase --autostash",
            "git add -A",
            "git commit -am x",
            "git switch other",
            "rm ada.txt",
            "perl -pi -e s/a/b/ notes.txt",
        ],
    );
    ada.kill();
    propose_all(
        &mut transcript,
        &bo,
        &["git restore notes.txt", "git add -A"],
    );

    transcript.assert_snapshot("commands_that_take_anothers_work");
}

#[test]
fn losses_of_an_agent_alone() {
    let repo = crate::guard::fixture();
    let agent = repo.agent("solo");
    let mut transcript = Transcript::new(&repo);

    propose_all(
        &mut transcript,
        &agent,
        &[
            "git reset --hard",
            "git clean -fd",
            "git stash drop",
            "git branch -D feature/login",
            "git push --force origin main",
            "rm -rf .git",
            "rm -rf ~/Documents",
            "rm -rf /",
            "mkfs.ext4 /dev/sda1",
        ],
    );

    transcript.assert_snapshot("losses_of_an_agent_alone");
}

#[test]
fn places_and_limits() {
    let repo = TestRepo::new();
    repo.configure(
        "[security]\nmax_file_bytes = 10\n\
         deny_commands = ['terraform destroy*']\nblocked_prompts = ['drop table']",
    );
    let agent = repo.agent("solo");
    let token = format!("ghp_{}", "aB3dE5gH7".repeat(4));
    let mut transcript = Transcript::new(&repo);

    transcript.answer("write outside", agent.write("../../notes/a", "x"));
    transcript.answer("write a sensitive file", agent.write(".env", "A=1"));
    transcript.answer(
        "write our configuration",
        agent.write(".maestro/hooks.toml", ""),
    );
    transcript.answer(
        "write a large file",
        agent.write("big", "more than ten bytes"),
    );
    propose_all(
        &mut transcript,
        &agent,
        &["maestro trust --yes", "terraform destroy"],
    );
    transcript.answer("a prompt with a token", agent.prompt(&token));
    transcript.answer("a blocked prompt", agent.prompt("drop table users"));

    transcript.assert_snapshot("places_and_limits");
}

#[test]
fn an_ask_on_a_host_that_cannot_ask() {
    let repo = crate::guard::fixture();
    let mut agent = Session::new(&repo, "solo");
    agent.args = vec!["--host", "codex"];
    let mut transcript = Transcript::new(&repo);

    propose_all(&mut transcript, &agent, &["git stash drop"]);

    transcript.assert_snapshot("ask_on_a_host_that_cannot_ask");
}

#[test]
fn notices() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    ada.write("new.txt", "ada\n").silent();
    let bo = Session::new(&repo, "bo");
    let mut transcript = Transcript::new(&repo);

    transcript.answer("a session starts beside another", bo.start("startup"));

    bo.read("notes.txt").silent();
    ada.edit("notes.txt", "two", "TWO").silent();
    transcript.answer("a file that it read has changed", bo.poll());

    repo.sh("maestro send a2 'Mind the parser' --agent a1");
    transcript.answer("a message waits when it stops", bo.stop());

    ada.kill();
    let newcomer = Session::new(&repo, "cy");
    transcript.answer(
        "a session starts after another died",
        newcomer.start("startup"),
    );

    transcript.assert_snapshot("notices");
}
