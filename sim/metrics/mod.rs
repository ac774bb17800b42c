//! What is recorded of a run, and the table of its metrics. Start at `table.rs`.

mod definition;
mod fields;
mod lag;
mod name;
mod objective;
mod optional_number;
mod reading;
mod records;
mod resource_details;
mod scaling;
mod score;
mod table;
#[cfg(test)]
mod tests;

pub(crate) use crate::model::mean::mean;
pub use definition::Level;
pub(crate) use definition::{ColumnDetail, MetricUnit, Section};
pub(crate) use lag::NOTABLE_LAG;
pub(crate) use name::{ByName, Name};
pub(crate) use objective::objective_metric;
use optional_number::OptionalNumber;
pub(crate) use records::*;
pub(crate) use resource_details::ResourceDetails;
pub(crate) use table::Metric;
