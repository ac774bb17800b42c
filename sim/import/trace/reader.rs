//! What the steps from a table to a trace share.

use super::options::TraceOptions;
use crate::import::csv_table::CsvTable;

pub struct TraceReader<'a> {
    pub name: &'a str,
    pub table: &'a CsvTable<'a>,
    pub options: &'a TraceOptions,
    /// It is a link's, and not a source's.
    pub of_bandwidth: bool,
    pub notes: Vec<String>,
}

impl TraceReader<'_> {
    /// What messages call one of its values.
    pub fn value(&self) -> &'static str {
        if self.of_bandwidth { "bandwidth" } else { "rate" }
    }

    /// Likewise all of them.
    pub fn values(&self) -> &'static str {
        if self.of_bandwidth { "bandwidths" } else { "rates or counts" }
    }
}
