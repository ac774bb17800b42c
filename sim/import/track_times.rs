//! The times of a track's rows, which need not have any.

use super::csv_table::CsvTable;
use super::timestamp::{DATE, TIME_OF_DAY, form};
use super::trace::{TraceOptions, TraceReader, names_time};
use super::wording::{has_word, some_of, words};
use crate::input::Diagnostic;

/// A heading with one of these words is that of the times, whatever else it says.
const TIME: &str = "time timestamp datetime t ts at elapsed epoch zeit";

pub struct RowTimes {
    /// For each row, from the earliest. `None` if no column holds times.
    pub seconds: Option<Vec<Option<f64>>>,
    pub columns: Vec<usize>,
    /// The table's too.
    pub notes: Vec<String>,
}

/// Reads the times as a trace's are read, from any column but those `taken`.
pub fn row_times(
    table: &CsvTable,
    options: &TraceOptions,
    taken: &[usize],
) -> Result<RowTimes, Diagnostic> {
    let mut reader = TraceReader { table, options, of_bandwidth: false, notes: table.notes() };
    let column = match &options.time_column {
        Some(given) => Some(reader.named(given)?),
        None => time_column(&reader, taken)?,
    };
    let times = column.map(|column| reader.times(column)).transpose()?;
    let (seconds, columns) = times.map(|times| (times.seconds, times.columns)).unzip();
    Ok(RowTimes { seconds, columns: columns.unwrap_or_default(), notes: reader.notes })
}

/// A trace has times somewhere, and takes the first likely column. A track may have none.
fn time_column(reader: &TraceReader, taken: &[usize]) -> Result<Option<usize>, Diagnostic> {
    let (table, headings) = (reader.table, reader.table.headings());
    let used = |&column: &usize| {
        !(taken.contains(&column) || table.first_value(column).is_empty() || reader.is_span(column))
    };
    let free = || (0..headings.len()).take(1000).filter(used);
    let form = |column: usize| form(table.first_value(column));
    let says_so = |column: usize| has_word(&headings[column], TIME);
    let is_skipped = |column: usize| headings[column] == "-";
    let mut found = Vec::from_iter(free().filter(|&own| form(own).is_some() || says_so(own)));
    // A date is read together with a time of day.
    let has_clock = found.iter().any(|&column| form(column) == TIME_OF_DAY);
    found.retain(|&own| !(is_skipped(own) || has_clock && form(own) == DATE));
    // In `speed_ms`, the unit is not one of time.
    let is_unit =
        |&column: &usize| words(&headings[column]).first().is_some_and(|word| names_time(word));
    match found[..] {
        [] => Ok(free().find(is_unit)),
        [only] => Ok(Some(only)),
        _ => {
            let label = |&column: &usize| format!("{} ({})", column + 1, headings[column]);
            let labels = some_of(&Vec::from_iter(found.iter().map(label)), 8);
            Err(table
                .error(0, format!("the time could be in any of the columns {labels}"))
                .help(format!("name one, as in `time_column = {}` beside `file`", found[0] + 1)))
        }
    }
}
