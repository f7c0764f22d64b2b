//! The repository's own shape.

mod generated;
mod structure;
