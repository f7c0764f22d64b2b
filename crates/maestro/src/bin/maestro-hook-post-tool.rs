fn main() {
    maestro_protocol::main::<maestro_post_tool::PostTool>();
}
