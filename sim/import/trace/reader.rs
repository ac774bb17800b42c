//! What the steps from a table to a trace share.

use super::options::TraceOptions;
use crate::import::csv_table::CsvTable;

pub struct TraceReader<'a> {
    pub name: &'a str,
    pub table: CsvTable<'a>,
    pub options: &'a TraceOptions,
    pub notes: Vec<String>,
}
