//! The Maestro server's client. It runs only in the detached sender, so no hook waits for a network.

mod client;
mod contract;
mod resolver;
mod sender;

pub use sender::serve;
