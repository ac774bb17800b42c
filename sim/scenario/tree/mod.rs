//! A scenario as a tree of values that know where they were written.
//!
//! Files are parsed into it, overrides and sweeps edit it, named files are grafted in, and
//! [`check()`] holds it to the shapes in [`crate::input::keys`].

mod check;
mod edit;
mod equal;
mod include;
mod parse;
pub(crate) mod saved_placement;
mod scalar;
mod streams;
mod track_data;
mod track_files;
mod value;
mod write;

pub(super) use check::{check, find_placer, index_values};
pub use edit::override_text;
pub(super) use edit::{Edit, flatten, remove_rivals, rival, short_for, slot, split_path};
pub(super) use equal::{is_spelled, same};
pub(super) use include::{Files, PARTS, bundled_document, open, options_of, selects_file};
pub(super) use parse::{parse, parse_typed};
pub(super) use scalar::plain_word;
pub(super) use streams::{one_by_one, refuse_unknown_streams, stream_key, stream_name};
pub(super) use track_data::TrackData;
pub(super) use value::{Data, Document, Entries, Home, TraceData, Value, at_most};
pub(super) use write::{inline, to_toml};
