//! Reads a git subcommand's options as git does: shortened, negated and repeated ones too.

use super::Args;

/// The options that take a value, or that decide what a subcommand can harm.
///
/// `f/force` gives both names. One that ends in `=` takes a value, and `?S` may have one attached.
fn option_table(subcommand: &str) -> &'static str {
    match subcommand {
        "add" | "stage" => {
            "A/all u/update n/dry-run N/intent-to-add p/patch i/interactive refresh renormalize \
             ignore-removal chmod= pathspec-from-file="
        }
        "am" | "cherry-pick" | "revert" => {
            "abort continue quit skip m/mainline= strategy= X/strategy-option= cleanup= ?S"
        }
        "apply" => {
            "R/reverse cached check stat numstat summary apply 3/3way reject p= C= directory= \
             exclude= include= whitespace="
        }
        "branch" => {
            "d/delete f/force r/remotes m/move c/copy l/list a/all show-current points-at= \
             u/set-upstream-to= unset-upstream sort= format="
        }
        "checkout" => {
            "b= B= f/force m/merge d/detach orphan= 2/ours 3/theirs p/patch recurse-submodules \
             conflict= pathspec-from-file="
        }
        "checkout-index" => "a/all f/force temp prefix= stage= stdin",
        "clean" => "n/dry-run e/exclude= f/force i/interactive",
        "commit" => {
            "a/all amend dry-run short porcelain long z/null F/file= i/include o/only m/message= \
             n/no-verify p/patch interactive C/reuse-message= c/reedit-message= t/template= \
             author= date= fixup= squash= trailer= cleanup= pathspec-from-file= ?S ?u"
        }
        "config" => "f/file= t/type= default= comment=",
        "merge" => {
            "abort autostash continue quit m/message= F/file= s/strategy= X/strategy-option= \
             cleanup= ?S"
        }
        "mv" => "n/dry-run f/force",
        "pull" => "autostash dry-run r/rebase s/strategy= X/strategy-option= cleanup= depth= ?S",
        "push" => {
            "all branches d/delete n/dry-run f/force force-with-lease mirror tags prune repo= \
             o/push-option="
        }
        "read-tree" => "n/dry-run reset empty prefix= index-output= recurse-submodules",
        "rebase" => {
            "abort autostash continue quit skip onto= root i/interactive x/exec= s/strategy= \
             X/strategy-option= whitespace= empty= ?S"
        }
        "reset" => "hard keep merge mixed p/patch soft recurse-submodules pathspec-from-file=",
        "restore" => {
            "p/patch s/source= S/staged W/worktree recurse-submodules conflict= \
             pathspec-from-file="
        }
        "rm" => "cached n/dry-run f/force pathspec-from-file=",
        "stash" => "a/all u/include-untracked S/staged m/message= p/patch pathspec-from-file=",
        "submodule" => "f/force all recursive j/jobs= depth= reference=",
        "switch" => {
            "c/create= C/force-create= discard-changes f/force d/detach orphan= \
             recurse-submodules conflict="
        }
        "update-index" => {
            "add g/again assume-unchanged skip-worktree force-remove unresolve cacheinfo= chmod= \
             index-version="
        }
        "update-ref" | "symbolic-ref" => "m=",
        "tag" => "a/annotate s/sign f/force m/message= F/file=",
        "worktree" => "f/force",
        _ => "",
    }
}

/// Of these options of `git reset`, the last one counts.
const RESET_MODES: &str = "hard keep merge mixed soft";

struct GitOption {
    short: Option<&'static str>,
    name: &'static str,
    takes_value: bool,
}

fn options_of(subcommand: &str) -> Vec<GitOption> {
    let mut options = Vec::new();
    for entry in option_table(subcommand).split_whitespace() {
        let names = entry.trim_end_matches('=');
        let (short, name) = match names.split_once('/') {
            Some((short, name)) => (Some(short), name),
            None => (None, names),
        };
        options.push(GitOption {
            short,
            name,
            takes_value: entry.ends_with('=') || entry.starts_with('?'),
        });
    }
    options
}

/// Reads the words after a subcommand. An option that a later one has cancelled is left out.
pub(super) fn read_options(subcommand: &str, words: &[String]) -> Args {
    let options = options_of(subcommand);

    let mut with_value = Vec::new();
    for option in options.iter().filter(|option| option.takes_value) {
        with_value.extend(option.short);
        with_value.push(option.name);
    }
    let mut args = Args::parse(&spell_out(subcommand, words), &with_value.join(" "));

    for option in &options {
        let names = format!("{} {}", option.name, option.short.unwrap_or(option.name));
        let opposite = opposite_of(option.name);
        args.cancel(&names, &opposite);
        args.cancel(&opposite, &names);
    }
    if subcommand == "commit" {
        args.cancel("short porcelain long", "no-short no-porcelain no-long");
    }
    if subcommand == "reset" {
        args.cancel(RESET_MODES, RESET_MODES);
    }
    args
}

fn opposite_of(name: &str) -> String {
    match name.strip_prefix("no-") {
        Some(positive) => positive.to_owned(),
        None => format!("no-{name}"),
    }
}

/// Spells out shortened options, such as `--har`. Git takes any start of a name that is unique.
pub(super) fn spell_out(subcommand: &str, words: &[String]) -> Vec<String> {
    let mut long_names = Vec::new();
    for option in options_of(subcommand) {
        if option.name.len() > 2 {
            long_names.push(option.name.to_owned());
            long_names.push(opposite_of(option.name));
        }
    }

    let mut words = words.to_vec();
    for word in words.iter_mut().take_while(|word| *word != "--") {
        let Some(option) = word.strip_prefix("--") else {
            continue;
        };
        let (start, value) = option.split_at(option.find('=').unwrap_or(option.len()));
        let mut matches = long_names.iter().filter(|name| name.starts_with(start));
        if let Some(name) = matches.next()
            && matches.next().is_none()
        {
            *word = format!("--{name}{value}");
        }
    }
    words
}
