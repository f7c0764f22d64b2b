//! The guard: what a shell command puts at risk, and whether it may run.
//!
//! `assess` does all the looking, at the disk, at git and at the store. `decide` only reads its
//! result.

mod assess;
mod decide;
mod explain;
mod instead;
pub mod places;
mod risk;

pub use assess::{Assessment, PlannedWrite, assess, find_temporary_risk, is_temporary};
pub use decide::losses::judge_losses;
pub use decide::objections::{loss_objections, name_lines, shared_objections};
pub use decide::shared::{find_objection, notices_about_others};
pub use explain::{CommandSummary, summarise_command};
pub use instead::find_instead;
pub use risk::Risk;
