//! Reads a source's rate over time from a CSV file.

mod clock;
mod columns;
mod headings;
mod options;
mod reader;
mod steps;
mod times;

pub use options::TRACE_OPTIONS;
pub use steps::read;
