fn main() {
    maestro_protocol::main::<maestro_user_prompt::UserPrompt>();
}
