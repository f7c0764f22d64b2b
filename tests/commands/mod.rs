//! The user's own commands.

mod amux;
mod answers;
mod events;
mod lists;

/// The configuration of one command. `options` are further lines of its table.
fn on(event: &str, command: &str, options: &str) -> String {
    format!("[[on.{event}]]\ncommand = '''{command}'''\n{options}\n")
}
