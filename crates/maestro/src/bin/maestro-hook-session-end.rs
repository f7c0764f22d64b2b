fn main() -> std::process::ExitCode {
    maestro_protocol::main::<maestro_session_end::SessionEnd>()
}
