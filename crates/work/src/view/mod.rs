pub(crate) mod blame;
pub(crate) mod share;
