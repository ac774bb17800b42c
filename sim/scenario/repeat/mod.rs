//! `repeat`: an entry or a stream whose name holds `{shop}` stands for a copy for each shop.
//!
//! Copies are made in the tree before it is checked, so that readers, draws and results cannot tell
//! them from entries that were written out.

mod change;
mod doubts;
mod expand;
mod indices;
mod removed;
mod size;
mod templates;

pub(super) use doubts::{doubts, refuse_unknown_override};
pub(super) use expand::{expand, expand_assignments};
pub(super) use indices::Indices;
pub(super) use removed::drop_changes;
pub(crate) use templates::{NameSpace, TemplateCopy, Templates};
