//! Every key of a scenario file, in one row each.
//!
//! A row has the key's name, shape, meaning and default. From it come the check, the suggestion for
//! a misspelt key, the JSON Schema, the entry in `docs/scenarios.md`, and the attribute in DOT and
//! node-link JSON. The row of a vertex, node or link is also a [`Binding`] to its place in the
//! model.

pub mod application;
mod binding;
pub mod common;
mod figure_names;
pub mod figures;
pub mod mobility;
#[cfg(test)]
mod reference;
pub mod runtime;
mod shape;
pub mod si;
pub mod study;
mod top;
pub mod topology;

pub use binding::Binding;
pub use figure_names::FIGURES;
pub use shape::{Bounds, Fallback, FileType, Key, Numeric, Shape};
pub use top::{CHANGES, SCENARIO, SECTIONS};
