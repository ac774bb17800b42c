//! Reads a source's rate or a link's bandwidth over time from a CSV file. Start at `reader`.
//!
//! The options say what a file holds. Where they do not, its headings may, and what is left open
//! is a warning or an error that names the option.

/// Returns an error that shows a row, with what is wrong `=>` the fix.
macro_rules! refuse {
    ($reader:ident, $row:expr, $message:literal => $fix:literal) => {
        return Err($reader.table.error($row, format!($message)).help(format!($fix)))
    };
}

/// Tells the user of an assumption or a repair, if the condition holds.
macro_rules! note {
    ($reader:ident, $condition:expr => $($text:tt)+) => {
        $reader.notes.extend($condition.then(|| format!($($text)+)))
    };
}

mod clock;
mod columns;
mod headings;
mod options;
mod reader;
mod series;
mod steps;
mod times;
mod values;

pub(super) use headings::{names_time, of_bandwidths};
pub(super) use options::{ColumnName, DateOrder};
pub use options::{TRACE_OPTIONS, TraceOptions};
pub(super) use reader::TraceReader;
pub use reader::{TraceFile, read};
