fn main() {
    maestro_protocol::main::<maestro_pre_tool::PreTool>();
}
