fn main() -> std::process::ExitCode {
    maestro_protocol::main::<maestro_user_prompt::UserPrompt>()
}
