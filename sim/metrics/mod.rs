//! What is recorded of a run, and the table of the metrics in that record.

mod mean;
mod name;
mod records;
mod table;

pub(crate) use mean::mean;
pub(crate) use name::{ByName, Name};
pub(crate) use records::*;
pub(crate) use table::Metric;
