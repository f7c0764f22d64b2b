//! What we print for other programs, judged by those programs.

use crate::support::{Lab, assert_has};

#[test]
fn the_metrics_pass_promtool() {
    let lab = Lab::new();
    super::connect(&lab);
    lab.configure("[[on.pre_tool]]\nname = 'a \"quoted\\ name'\ncommand = 'true'");
    lab.agent("ada").write("new.txt", "x").silent();
    assert_has(
        &lab.sh(
            "maestro metrics --prometheus > metrics; promtool check metrics < metrics; cat metrics",
        ),
        &["maestro_hook_duration_seconds_count{hook=\"pre-tool\"} 1"],
    );
}

#[test]
fn each_shell_completes_a_command() {
    let lab = Lab::new();
    let bash = "source <(maestro completions bash); COMP_WORDS=(maestro run la); COMP_CWORD=2; _maestro maestro la run || true; echo ${COMPREPLY[@]}";
    assert_eq!(lab.sh(bash), "land\n");
    assert_has(
        &lab.sh("fish -c 'maestro completions fish | source; complete -C \"maestro run la\"'"),
        &["land\t"],
    );
    assert_eq!(lab.sh("zsh -fc 'autoload compinit; compinit -u; source <(maestro completions zsh); echo $_comps[maestro]'"), "_maestro\n");
}
