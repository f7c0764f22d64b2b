pub(crate) mod claims;
pub(crate) mod content;
pub(crate) mod readers;
pub(crate) mod rewrite;
pub(crate) mod settle;
pub(crate) mod survey;
pub(crate) mod sweep;
pub(crate) mod tracked;
