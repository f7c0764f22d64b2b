//! Names that only programs written against an earlier release use.

use crate::Change;

impl Change {
    #[deprecated = "use `replaces_file`"]
    pub fn is_wholesale(&self) -> bool {
        self.replaces_file()
    }
}
