//! What we print for other programs, judged by those programs.

use crate::support::{TestRepo, assert_has};

#[test]
fn the_metrics_pass_promtool() {
    let repo = TestRepo::new();
    super::connect(&repo);
    repo.configure("[[on.pre_tool]]\nname = 'a \"quoted\\ name'\ncommand = 'true'");
    repo.agent("ada").write("new.txt", "x").silent();
    assert_has(
        &repo.sh(
            "maestro metrics --prometheus > metrics; promtool check metrics < metrics; cat metrics",
        ),
        &["maestro_hook_duration_seconds_count{hook=\"pre-tool\"} 1"],
    );
}

#[test]
fn each_shell_completes_a_command() {
    let repo = TestRepo::new();
    let bash = "source <(maestro completions bash); COMP_WORDS=(maestro run la); COMP_CWORD=2; _maestro maestro la run || true; echo ${COMPREPLY[@]}";
    assert_eq!(repo.sh(bash), "land\n");
    assert_has(
        &repo.sh("fish -c 'maestro completions fish | source; complete -C \"maestro run la\"'"),
        &["land\t"],
    );
    assert_eq!(repo.sh("zsh -fc 'autoload compinit; compinit -u; source <(maestro completions zsh); echo $_comps[maestro]'"), "_maestro\n");
}
