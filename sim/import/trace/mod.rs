//! Reads a source's rate or a link's bandwidth over time from a CSV file.

mod bandwidths;
mod clock;
mod columns;
mod headings;
mod options;
mod reader;
mod row_times;
mod steps;
mod times;

pub use options::TRACE_OPTIONS;
pub(super) use options::{ColumnName, DateOrder, TraceOptions};
pub(super) use row_times::{RowTimes, row_times};
pub use steps::{read, read_bandwidth};
