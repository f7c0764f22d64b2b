//! What the store holds. A field that is added must have a default, so that older state still opens.

pub(crate) mod agent;
pub(crate) mod entry;
pub(crate) mod file;
pub(crate) mod notice;
pub(crate) mod report;
pub(crate) mod repository;
pub(crate) mod run;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
