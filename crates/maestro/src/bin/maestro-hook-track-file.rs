fn main() {
    maestro_protocol::main::<maestro_track_file::TrackFile>();
}
