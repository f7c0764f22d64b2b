fn main() -> std::process::ExitCode {
    maestro_protocol::main::<maestro_post_tool::PostTool>()
}
