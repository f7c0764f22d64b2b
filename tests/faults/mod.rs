//! Things that go wrong. Each test is seeded: quick here, and long under `make soak`.

mod damage;
mod kills;
mod workflow;
