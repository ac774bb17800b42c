//! A scenario as a tree of values that know where they were written.
//!
//! Files are parsed into it, overrides and sweeps edit it, named files are grafted in, and
//! [`check()`] holds it to the shapes in [`mod@format`]. The schema comes from those same shapes.

mod check;
mod edit;
pub(super) mod format;
mod include;
mod parse;
pub(super) mod shape;
mod streams;
mod value;
mod write;

pub(super) use check::{check, find_placer, plain_word};
pub(super) use edit::{Edit, flatten, slot, split_path};
pub(super) use include::{Files, PARTS, open, selects_file};
pub(super) use parse::parse;
pub(super) use value::{Data, Document, Home, Table, Value, at_most};
pub(super) use write::{inline, to_toml};
