//! What the crates exported in a release. That these modules compile is the test.

mod methods;
mod names;
