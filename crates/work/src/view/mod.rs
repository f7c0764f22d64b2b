pub(crate) mod blame;
#[path = "../../../lines/src/woven.rs"]
pub(crate) mod share;
