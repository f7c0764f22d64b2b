//! The main `--help`, with the commands grouped by purpose.

use clap::Command;
use clap::builder::Styles;

const GROUPS: [(&str, &[&str]); 7] = [
    (
        "See who does what",
        &["status", "statusline", "diff", "blame", "log"],
    ),
    (
        "Work as if alone",
        &["try", "commit", "branch", "sync", "workspace"],
    ),
    (
        "Take work back, or bring it back",
        &["undo", "discard", "restore", "history"],
    ),
    (
        "Get along with others",
        &["send", "inbox", "release", "adopt", "explain", "allow"],
    ),
    ("Run workers in parallel", &["run", "progress"]),
    (
        "Use a Maestro server",
        &["worker", "orchestrator", "session", "track-file", "hook"],
    ),
    (
        "Set up and maintain",
        &[
            "install",
            "uninstall",
            "doctor",
            "config",
            "trust",
            "hooks",
            "metrics",
            "gc",
            "completions",
        ],
    ),
];

/// Replaces the one long list of commands. Clap has no groups for those.
pub(crate) fn with_groups(command: Command) -> Command {
    let styles = Styles::default();
    let (heading, literal) = (styles.get_header(), styles.get_literal());

    let mut template = "{about-with-newline}\n{usage-heading} {usage}\n\n".to_owned();
    for (title, names) in GROUPS {
        template += &format!("{heading}{title}:{heading:#}\n");
        for subcommand in names
            .iter()
            .filter_map(|name| command.find_subcommand(name))
        {
            let name = subcommand.get_name();
            let about = subcommand.get_about().cloned().unwrap_or_default();
            template += &format!("  {literal}{name:13}{literal:#} {about}\n");
        }
        template.push('\n');
    }

    template += &format!("{heading}Options:{heading:#}\n{{options}}{{after-help}}");
    command.help_template(template)
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::GROUPS;

    #[test]
    fn every_command_is_in_exactly_one_group() {
        let cli = crate::cli::Cli::command();
        let mut commands: Vec<&str> = cli.get_subcommands().map(clap::Command::get_name).collect();
        let mut grouped = GROUPS.map(|(_, names)| names).concat();

        commands.sort_unstable();
        grouped.sort_unstable();
        assert_eq!(grouped, commands);
    }
}
