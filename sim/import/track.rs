//! Reads where devices go from a CSV file.

use std::sync::LazyLock;

use indexmap::{IndexMap, IndexSet};
use schemars::JsonSchema;
use serde::Deserialize;

use super::coordinates::{PositionColumns, columns_key, rounded};
use super::csv_layout::Header;
use super::csv_table::{CsvTable, is_missing, plain_id};
use super::decimal::Decimal;
use super::options::{NameList, NameOrId, OptionSchemas, schemas};
use super::trace::{ColumnName, DateOrder, TraceOptions};
use super::track_times::{RowTimes, row_times};
use super::wording::{brief, fold, is_in, some_of};
use crate::input::Diagnostic;
use crate::input::quantity::Dimension;
use crate::model::wording::count;
use crate::model::{Coordinates, Time};

/// Headings, which may also end in `id`, of a column that says whose row it is.
const OWNERS: &str = "user device vehicle taxi car bus node ue u track trip trajectory name";

pub static TRACK_OPTIONS: LazyLock<OptionSchemas> = LazyLock::new(schemas::<TrackOptions>);

/// How to read a track: the keys beside `file` in `mobility = { file = "user.csv", .. }`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TrackOptions {
    /// The time between rows, such as `1 s`, for a file without times.
    pub every: Option<String>,
    /// The device whose rows to take, in a file of several.
    pub id: Option<NameOrId>,
    /// Headings for the columns in order, in place of the file's; `-` skips one.
    pub columns: NameList,
    /// The number of the header's line; `true` for the first, `false` for none.
    pub header: Option<Header>,
    /// The heading of the time column, or its number from 1.
    pub time_column: Option<ColumnName>,
    /// The unit of times that are bare numbers, such as `ms`.
    pub time_unit: Option<String>,
    /// Settles dates such as 01/02/2024.
    pub dates: Option<DateOrder>,
    /// The decimal mark, which settles numbers such as 1,234.
    pub decimal: Option<Decimal>,
}

impl TrackOptions {
    /// Equal for all options that [`read`] gives the same for.
    pub fn reading(&self) -> String {
        format!("{} {:?}", self.id.is_some(), Self { every: None, id: None, ..self.clone() })
    }
}

/// The tracks in one file.
#[derive(Debug)]
pub struct TrackFile {
    /// Otherwise a point's time is the number of its row among the device's, from 0.
    pub has_times: bool,
    /// By id, or all under an empty one if the options give none. Each has a point, and rising times.
    pub tracks: IndexMap<String, Vec<(f64, Coordinates)>>,
}

/// A time, the position then, and the row that says so.
type TrackRow = (f64, Coordinates, usize);

/// The tracks, and a note on each assumption or repair. `name` is the file's, for messages.
pub fn read(
    name: &str,
    text: &str,
    options: &TrackOptions,
) -> Result<(TrackFile, Vec<String>), Diagnostic> {
    let mut table = CsvTable::read(name, text, options.header, options.decimal)?;
    table.rename(&options.columns.0)?;
    let columns = PositionColumns::find(&table, columns_key)?;
    let positions = columns.read(&table)?;
    let TrackOptions { time_column, time_unit, dates, .. } = options.clone();
    let of_times = TraceOptions { time_column, time_unit, dates, ..TraceOptions::default() };
    let RowTimes { seconds, columns: of_time, mut notes } =
        row_times(&table, &of_times, &columns.columns)?;
    let owner = owner_column(name, &table, options.id.is_some())?;
    notes.extend(table.ignored(&[&columns.columns, &of_time[..], owner.as_slice()].concat()));

    let mut devices = IndexMap::<&str, (usize, Vec<TrackRow>)>::new();
    let owner = owner.filter(|_| options.id.is_some());
    for (row, position) in positions.iter().enumerate() {
        let id = owner.map_or("", |column| plain_id(table.cell(row, column)));
        let (rows, track) = devices.entry(id).or_default();
        let time = seconds.as_ref().map_or(Some(*rows as f64), |seconds| seconds[row]);
        *rows += 1;
        match (time, *position) {
            (_, None) => {}
            (_, Some(_)) if owner.is_some() && is_missing(id) => {
                return Err(table.error(row, "this row has a position but no id"));
            }
            (Some(time), Some(position)) => track.push((rounded(time, 1e6), position, row)),
            (None, Some(_)) => {
                let error = table.error(row, "this row has a position but no time");
                return Err(error.help("add its time, or remove the row"));
            }
        }
    }
    if positions.contains(&None) {
        notes.push("left out the rows without a position".into());
    }
    devices.retain(|_, (_, track)| !track.is_empty());
    if devices.is_empty() {
        return Err(table.error(0, "no row has a position"));
    }
    if !devices.values().all(|(_, track)| track.is_sorted_by(|a, b| a.0 <= b.0)) {
        notes.push("sorted the rows by time".into());
    }
    let track = |(id, (_, rows)): (&str, (usize, _))| Ok((id.to_string(), in_order(&table, rows)?));
    let tracks = devices.into_iter().map(track).collect::<Result<_, Diagnostic>>()?;
    Ok((TrackFile { has_times: seconds.is_some(), tracks }, notes))
}

/// The column that says whose row it is. Several devices in it are an error unless one is `chosen`.
fn owner_column(name: &str, table: &CsvTable, chosen: bool) -> Result<Option<usize>, Diagnostic> {
    let headings = table.headings();
    let is_owner = |&column: &usize| {
        let heading = fold(&headings[column]);
        heading == "id" || is_in(OWNERS, heading.strip_suffix("id").unwrap_or(&heading))
    };
    let with_ids = |column| {
        let ids = (0..table.len()).map(|row| plain_id(table.cell(row, column)));
        (column, IndexSet::<_>::from_iter(ids.filter(|id| !is_missing(id))))
    };
    let all = Vec::from_iter((0..headings.len()).filter(is_owner).take(20).map(with_ids));
    // A column that differs in every row only numbers them.
    let several = Vec::from_iter(all.iter().filter(|own| (2..table.len()).contains(&own.1.len())));
    match several[..] {
        [] if chosen && all.is_empty() => Err(Diagnostic::new(format!(
            "`id` chooses a device, but `{name}` has no column of ids"
        ))
        .note(table.describe_columns())
        .help(format!("head it `id`, or say {}", columns_key(&["id", "time", "x", "y"])))),
        [] => {
            let is_one = |own: &&(usize, IndexSet<&str>)| own.1.len() == 1;
            Ok(all.iter().find(is_one).or(all.first().filter(|_| chosen)).map(|own| own.0))
        }
        [(column, _)] if chosen => Ok(Some(*column)),
        [(column, ids)] => {
            let other = (0..table.len()).find(|&row| plain_id(table.cell(row, *column)) == ids[1]);
            let (devices, heading) = (count(ids.len(), "device"), brief(&headings[*column]));
            let message = format!("the file has the rows of {devices}, told apart by `{heading}`");
            Err(table.error(other.unwrap_or(0), message).help(format!(
                "choose one with `id = \"{}\"` beside `file`, or one for each copy with `id = \"{{user}}\"`",
                brief(ids[0])
            )))
        }
        _ => {
            let labels = Vec::from_iter(several.iter().map(|own| &headings[own.0]));
            let message = format!("devices could be told apart by any of {}", some_of(&labels, 8));
            Err(table.error(0, message).help(format!(
                "name the columns in order, with `-` for those to skip, as in {}",
                columns_key(&["id", "-", "time", "x", "y"])
            )))
        }
    }
}

/// By rising time, each time once.
fn in_order(
    table: &CsvTable,
    mut rows: Vec<TrackRow>,
) -> Result<Vec<(f64, Coordinates)>, Diagnostic> {
    rows.sort_by(|a, b| a.0.total_cmp(&b.0));
    rows.dedup_by_key(|row| (row.0, row.1));
    if let Some([earlier, later]) = rows.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        let line = table.line(earlier.2);
        return Err(table
            .error(later.2, format!("this row's time is also that of line {line}, in another place"))
            .help("keep one row for each time; if the file has several devices, head their column `id`"));
    }
    if let Some(&(time, _, row)) = rows.iter().find(|row| row.0 > Time::LIMIT.0) {
        let [time, limit] = [time, Time::LIMIT.0].map(|span| Dimension::Time.show(span));
        return Err(table
            .error(row, format!("this row is {time} after the first, above the limit of {limit}"))
            .help("keep the rows that the run covers, or give the `time_unit`"));
    }
    Ok(rows.into_iter().map(|(time, position, _)| (time, position)).collect())
}
