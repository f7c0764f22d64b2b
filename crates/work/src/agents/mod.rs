pub(crate) mod calls;
pub(crate) mod lifecycle;
pub(crate) mod marks;
pub(crate) mod messages;
pub(crate) mod renames;
