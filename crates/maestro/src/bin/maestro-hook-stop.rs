fn main() {
    maestro_protocol::main::<maestro_stop::Stop>();
}
