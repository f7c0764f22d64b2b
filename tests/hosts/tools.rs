//! What we print for other programs, judged by those programs.

use crate::support::hosts::connect;
use crate::support::{TestRepo, assert_contains};

#[test]
#[ignore = "needs promtool: run by `make test-tools`"]
fn the_metrics_pass_promtool() {
    let repo = TestRepo::new();
    connect(&repo);
    repo.configure("[[on.pre_tool]]\nname = 'a \"quoted\\ name'\ncommand = 'true'");
    repo.agent("ada").write("new.txt", "x").silent();

    repo.sh("maestro metrics --prometheus > metrics; promtool check metrics < metrics");

    let count = "maestro_hook_duration_seconds_count{hook=\"pre-tool\"} 1";
    assert_contains(&repo.read("metrics"), &[count]);
}

#[test]
fn bash_completes_a_command() {
    let script = "source <(maestro completions bash)
                  COMP_WORDS=(maestro run la); COMP_CWORD=2
                  _maestro maestro la run || true
                  echo ${COMPREPLY[@]}";

    assert_eq!(TestRepo::new().sh(script), "land\n");
}

#[test]
#[ignore = "needs fish: run by `make test-tools`"]
fn fish_completes_a_command() {
    let script = "fish -c 'maestro completions fish | source; complete -C \"maestro run la\"'";

    assert_contains(&TestRepo::new().sh(script), &["land\t"]);
}

#[test]
#[ignore = "needs zsh: run by `make test-tools`"]
fn zsh_loads_the_completions() {
    let script = "zsh -fc 'autoload compinit; compinit -u
                           source <(maestro completions zsh)
                           echo $_comps[maestro]'";

    assert_eq!(TestRepo::new().sh(script), "_maestro\n");
}
