//! A column of times: numbers, spans, times of day, or dates in their usual spellings.

use super::options::DateOrder;
use crate::import::csv_table::{CsvTable, is_missing};
use crate::import::decimal::is_number;
use crate::import::timestamp::{DAY, Timestamp, form};
use crate::import::wording::brief;
use crate::input::Diagnostic;
use crate::input::quantity::Dimension;

/// Spreadsheets count days from 1900: these are the years 1982 to 2064.
pub const SERIAL_DAYS: std::ops::Range<f64> = 30_000.0..60_000.0;

pub struct TimeColumn {
    /// For each row that has a time, the seconds from some fixed moment.
    pub seconds: Vec<Option<f64>>,
    pub on_calendar: bool,
    /// They are bare numbers, and nothing says that these are seconds.
    pub unit_assumed: bool,
}

/// Reads the times that `columns` give together. `unit` is the seconds in a bare 1.
pub fn read(
    table: &CsvTable,
    columns: &[usize],
    unit: Option<f64>,
    order: Option<DateOrder>,
    notes: &mut Vec<String>,
) -> Result<TimeColumn, Diagnostic> {
    let joined =
        |row| columns.iter().map(|&column| table.cell(row, column)).collect::<Vec<_>>().join(" ");
    let cells: Vec<String> = (0..table.len()).map(joined).collect();
    let cells: Vec<&str> = cells.iter().map(|cell| cell.trim()).collect();
    let present = || cells.iter().copied().filter(|cell| !is_missing(cell));
    let first = present().next().unwrap_or_default();
    let compact = unit.is_none_or(|unit| unit >= DAY)
        && present().all(|cell| {
            cell.starts_with(['1', '2'])
                && Timestamp::parse(cell).is_some_and(|stamp| stamp.seconds()[0].is_some())
        });
    let mut times = if form(first).is_some() || compact {
        stamps(table, &cells, unit, order, notes)?
    } else if is_number(first) {
        numbers(table, &cells, unit, notes)?
    } else {
        let read = |(row, cell): (usize, &&str)| match Dimension::Time.parse(cell) {
            _ if is_missing(cell) || *cell == "0" => Ok((*cell == "0").then_some(0.0)),
            parsed => parsed.map(Some).map_err(|_| unreadable(table, row, cell)),
        };
        TimeColumn {
            seconds: cells.iter().enumerate().map(read).collect::<Result<_, _>>()?,
            on_calendar: false,
            unit_assumed: false,
        }
    };
    if let Some(row) =
        times.seconds.iter().position(|time| time.is_some_and(|time| time.abs() > 1e12))
    {
        return Err(table.error(row, format!("the time `{}` is out of range", brief(cells[row]))));
    }
    let start = times.seconds.iter().flatten().copied().reduce(f64::min).unwrap_or(0.0);
    // Seconds since 1970 hold no more than microseconds.
    let resolution = if times.on_calendar { 1e6 } else { 1e9 };
    for time in times.seconds.iter_mut().flatten() {
        *time = ((*time - start) * resolution).round() / resolution;
    }
    if start != 0.0 && !times.on_calendar && form(first).is_none() {
        notes.push(format!(
            "the first time, {}, is the start of the run",
            Dimension::Time.show(start)
        ));
    }
    Ok(times)
}

fn unreadable(table: &CsvTable, row: usize, cell: &str) -> Diagnostic {
    table.error(row, format!("cannot read `{}` as a time like the others in its column", brief(cell)))
        .help("write all times in one way, such as 90, 1.5 min, 00:01:30 or 2024-03-01 00:01:30, or name the `time_column`")
}

fn numbers(
    table: &CsvTable,
    cells: &[&str],
    unit: Option<f64>,
    notes: &mut Vec<String>,
) -> Result<TimeColumn, Diagnostic> {
    let mut seconds = table.numbers_in(cells)?;
    let values = || seconds.iter().flatten().copied();
    let least = values().reduce(f64::min).unwrap_or(0.0);
    let is_serial = values().all(|value| SERIAL_DAYS.contains(&value));
    if unit.is_none() && is_serial && values().any(|value| value.fract() != 0.0) {
        return Err(table.error(0, format!("the time `{}` is ambiguous: it could be seconds, or a spreadsheet's date in days", brief(cells[0])))
            .help("say which, with `time_unit = \"s\"` or `time_unit = \"d\"`"));
    }
    // Unix time from 1973 to 2286, in each of its units.
    let unix = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")]
        .into_iter()
        .find(|(scale, _)| (1e8..1e10).contains(&(least * scale)));
    let scale = unit.or(unix.map(|(scale, _)| scale)).unwrap_or(1.0);
    if unit.is_none() {
        notes.extend(
            unix.map(|(_, name)| format!("read the times as Unix time in {name} (`time_unit`)")),
        );
    }
    let on_calendar = (1e8..1e10).contains(&(least * scale));
    // A date in days has few decimals, which are meant as whole seconds.
    let is_date = is_serial && scale == DAY;
    for time in seconds.iter_mut().flatten() {
        *time = if is_date { (*time * scale).round() } else { *time * scale };
    }
    Ok(TimeColumn { seconds, on_calendar, unit_assumed: unit.is_none() && unix.is_none() })
}

fn stamps(
    table: &CsvTable,
    cells: &[&str],
    unit: Option<f64>,
    order: Option<DateOrder>,
    notes: &mut Vec<String>,
) -> Result<TimeColumn, Diagnostic> {
    let parse = |(row, cell): (usize, &&str)| match is_missing(cell) {
        true => Ok(None),
        false => Timestamp::parse(cell).map(Some).ok_or_else(|| unreadable(table, row, cell)),
    };
    let stamps = cells.iter().enumerate().map(parse).collect::<Result<Vec<_>, _>>()?;
    let first = stamps.iter().flatten().next().copied().unwrap_or_default();
    let differs = |test: fn(&Timestamp) -> bool| {
        stamps.iter().position(|stamp| stamp.is_some_and(|stamp| test(&stamp) != test(&first)))
    };
    if let Some(row) = differs(|stamp| stamp.dates.is_some()) {
        return Err(unreadable(table, row, cells[row]));
    }
    if let Some(row) = differs(|stamp| stamp.offset.is_some()) {
        return Err(table
            .error(row, "some times name their time zone and others do not")
            .help("give all of them one, or none"));
    }
    // Each row's seconds, or the first row that is no date in this order.
    let in_order = |order: DateOrder| {
        let read = |(row, stamp): (usize, &Option<Timestamp>)| {
            stamp.map(|stamp| stamp.seconds()[order as usize].ok_or(row)).transpose()
        };
        stamps.iter().enumerate().map(read).collect::<Result<Vec<_>, usize>>()
    };
    let no_date = |row: usize| {
        let message = "is not a date, with day and month in the order of the other rows";
        table.error(row, format!("`{}` {message}", brief(cells[row])))
    };
    let mut seconds = match (order, in_order(DateOrder::DayFirst), in_order(DateOrder::MonthFirst))
    {
        (Some(DateOrder::DayFirst), chosen, _) | (Some(DateOrder::MonthFirst), _, chosen) => {
            chosen.map_err(no_date)?
        }
        (None, Ok(only), Err(_)) | (None, Err(_), Ok(only)) => only,
        (None, Err(one), Err(other)) => return Err(no_date(one.max(other))),
        (None, Ok(one), Ok(other)) => {
            // Only the time between rows matters, so one day's rows are never ambiguous.
            let shift = |row: usize| Some(one[row]? - other[row]?);
            let first = (0..one.len()).find_map(shift).unwrap_or(0.0);
            if let Some(row) = (0..one.len())
                .find(|&row| shift(row).is_some_and(|shift| (shift - first).abs() > 1.0))
            {
                let (date, why) = (brief(cells[row]), "the day or the month could come first");
                let error = table.error(row, format!("the date `{date}` is ambiguous: {why}"));
                return Err(error
                    .help("say which, with `dates = \"day-first\"` or `dates = \"month-first\"`"));
            }
            one
        }
    };
    if first.dates.is_none() {
        times_of_day(
            &mut seconds,
            stamps.iter().flatten().all(|stamp| stamp.two_fields),
            unit,
            notes,
        );
    }
    Ok(TimeColumn { seconds, on_calendar: first.dates.is_some(), unit_assumed: false })
}

/// Settles what `12:30` means, and lets a clock run on past midnight.
fn times_of_day(
    seconds: &mut [Option<f64>],
    two_fields: bool,
    unit: Option<f64>,
    notes: &mut Vec<String>,
) {
    let times: Vec<f64> = seconds.iter().flatten().copied().collect();
    let as_minutes = two_fields && unit.is_some_and(|unit| unit <= 1.0);
    if two_fields && unit.is_none() {
        notes.push(
            "read the times as hours:minutes (`time_unit = \"s\"` for minutes:seconds)".into(),
        );
    }
    // Unsorted rows fall back by any amount; midnight falls from the day's end to its start.
    let falls = || times.windows(2).filter(|pair| pair[1] < pair[0]);
    let at_midnight = |pair: &[f64]| pair[0] < DAY && pair[1] + DAY - pair[0] <= DAY / 4.0;
    let wraps = !as_minutes && falls().next().is_some() && falls().all(at_midnight);
    if wraps {
        notes.push("took the times that fall back at midnight as the next day's".into());
    }
    let (mut previous, mut days) = (f64::MIN, 0.0);
    for time in seconds.iter_mut().flatten() {
        days += f64::from(wraps && *time < previous);
        previous = *time;
        *time = if as_minutes { *time / 60.0 } else { *time + days * DAY };
    }
}
