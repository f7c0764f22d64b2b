fn main() -> std::process::ExitCode {
    maestro_protocol::main::<maestro_pre_tool::PreTool>()
}
