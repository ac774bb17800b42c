//! The times in a table that need not have any, such as a track's.

use super::headings;
use super::options::{ColumnName, TraceOptions};
use super::reader::TraceReader;
use crate::import::csv_table::CsvTable;
use crate::import::timestamp::{self, TimeForm};
use crate::import::wording::{is_in, some_of, words};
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
    name: &str,
    table: &CsvTable,
    options: &TraceOptions,
    taken: &[usize],
) -> Result<RowTimes, Diagnostic> {
    let notes = table.notes.clone();
    let time_column = match &options.time_column {
        Some(given) => Some(given.clone()),
        None => time_column(table, taken)?.map(|column| ColumnName::Number(column + 1)),
    };
    if time_column.is_none() {
        return Ok(RowTimes { seconds: None, columns: Vec::new(), notes });
    }
    let options = TraceOptions { time_column, ..options.clone() };
    let mut reader = TraceReader { notes, table, name, options: &options, of_bandwidth: false };
    let mut columns = reader.time_columns()?;
    let fields = reader.clock_fields(&columns);
    let seconds = Some(reader.times(&columns, &fields)?.seconds);
    columns.extend(fields.iter().map(|field| field.0));
    Ok(RowTimes { seconds, columns, notes: reader.notes })
}

fn time_column(table: &CsvTable, taken: &[usize]) -> Result<Option<usize>, Diagnostic> {
    let headings = table.headings();
    let used = |column: &usize| !taken.contains(column) && !table.first_value(*column).is_empty();
    let free = || (0..headings.len()).take(1000).filter(used);
    let form = |column: usize| timestamp::form(table.first_value(column));
    let says_so = |column: usize| words(&headings[column]).iter().any(|word| is_in(TIME, word));
    let is_skipped = |column: usize| headings[column] == "-";
    let mut found = Vec::from_iter(free().filter(|&own| form(own).is_some() || says_so(own)));
    // A date is read together with a time of day.
    let has_clock = found.iter().any(|&column| form(column) == Some(TimeForm::TimeOfDay));
    found.retain(|&own| !(is_skipped(own) || has_clock && form(own) == Some(TimeForm::Date)));
    // In `speed_ms`, the unit is not one of time.
    let is_unit = |&column: &usize| {
        words(&headings[column]).first().is_some_and(|word| headings::names_time(word))
    };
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
