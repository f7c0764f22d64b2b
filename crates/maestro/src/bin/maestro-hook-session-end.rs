fn main() {
    maestro_protocol::main::<maestro_session_end::SessionEnd>();
}
