fn main() {
    maestro_protocol::main::<maestro_session_start::SessionStart>();
}
