//! A column of times: numbers, spans, times of day, or dates in their usual spellings.

use super::reader::{Parsed, TraceReader};
use crate::import::csv_table::is_missing;
use crate::import::decimal::is_number;
use crate::import::timestamp::{DAY, Timestamp, form};
use crate::import::wording::brief;
use crate::input::quantity::Dimension::Time;

/// Spreadsheets count days from 1900: these are the years 1982 to 2064.
pub const SERIAL_DAYS: std::ops::Range<f64> = 30_000.0..60_000.0;
/// Unix time from 1973 to 2286.
const UNIX: std::ops::Range<f64> = 1e8..1e10;

#[derive(Default)]
pub struct TimeColumn {
    /// For each row that has a time, the seconds from the earliest.
    pub seconds: Vec<Option<f64>>,
    /// The columns that give them together.
    pub columns: Vec<usize>,
    pub on_calendar: bool,
    /// They are bare numbers, and nothing says that these are seconds.
    pub unit_assumed: bool,
}

impl TimeColumn {
    /// Gives the time that becomes zero.
    pub fn start_at_zero(&mut self) -> f64 {
        let start = self.seconds.iter().flatten().copied().reduce(f64::min).unwrap_or(0.0);
        // Seconds since 1970 hold no more than microseconds.
        let resolution = if self.on_calendar { 1e6 } else { 1e9 };
        let shift = |time: &mut f64| *time = ((*time - start) * resolution).round() / resolution;
        self.seconds.iter_mut().flatten().for_each(shift);
        start
    }
}

impl TraceReader<'_> {
    /// Reads the times that `columns` give together. `unit` is the seconds in a bare 1.
    pub(super) fn clock(&mut self, columns: Vec<usize>, unit: Option<f64>) -> Parsed<TimeColumn> {
        let joined =
            |row| Vec::from_iter(columns.iter().map(|&c| self.table.cell(row, c))).join(" ");
        let cells = Vec::from_iter((0..self.table.len()).map(joined));
        let cells = Vec::from_iter(cells.iter().map(|cell| cell.trim()));
        let mut present = cells.iter().copied().filter(|cell| !is_missing(cell));
        let first = present.clone().next().unwrap_or_default();
        let is_date = |cell| Timestamp::parse(cell).is_some_and(|own| own.seconds()[0].is_some());
        let is_compact = |cell| is_date(cell) && cell.starts_with(['1', '2']);
        let mut times = if form(first).is_some()
            || unit.is_none_or(|unit| unit >= DAY) && present.all(is_compact)
        {
            self.stamps(&cells, unit)?
        } else if is_number(first) {
            self.bare_times(&cells, unit)?
        } else {
            let seconds =
                self.each(&cells, |own| Time.parse(own).ok().or((own == "0").then_some(0.0)))?;
            TimeColumn { seconds, ..TimeColumn::default() }
        };
        if let Some(row) = times.seconds.iter().position(|own| own.is_some_and(|t| t.abs() > 1e12))
        {
            refuse!(self, row, "this time is out of range" => "check it, and `time_unit`");
        }
        let start = times.start_at_zero();
        note!(self, start != 0.0 && !times.on_calendar && form(first).is_none()
            => "the first time, {}, is the start of the run", Time.show(start));
        Ok(TimeColumn { columns, ..times })
    }

    fn each<T>(&self, cells: &[&str], read: impl Fn(&str) -> Option<T>) -> Parsed<Vec<Option<T>>> {
        let all = Vec::from_iter(cells.iter().map(|cell| read(cell)));
        if let Some(row) = (0..all.len()).find(|&row| all[row].is_none() && !is_missing(cells[row]))
        {
            let cell = brief(cells[row]);
            refuse!(self, row, "cannot read `{cell}` as a time like the others in its column"
                => "write all times in one way, such as 90, 1.5 min, 00:01:30 or 2024-03-01 00:01:30, or name the `time_column` or the `header`");
        }
        Ok(all)
    }

    fn bare_times(&mut self, cells: &[&str], unit: Option<f64>) -> Parsed<TimeColumn> {
        let numbers = self.table.numbers_in(cells)?;
        let least = numbers.iter().flatten().copied().reduce(f64::min).unwrap_or(0.0);
        let is_serial = numbers.iter().flatten().all(|value| SERIAL_DAYS.contains(value));
        if unit.is_none() && is_serial && numbers.iter().flatten().any(|own| own.fract() != 0.0) {
            refuse!(self, 0, "the times could be seconds, or a spreadsheet's dates in days"
                => "say which, with `time_unit = \"s\"` or `time_unit = \"d\"`");
        }
        let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")];
        let unix = units.into_iter().find(|own| unit.is_none() && UNIX.contains(&(least * own.0)));
        let (scale, name) = unix.unwrap_or((unit.unwrap_or(1.0), ""));
        note!(self, unix.is_some() => "read the times as Unix time in {name} (`time_unit`)");
        // A date in days has few decimals, which are meant as whole seconds.
        let scaled =
            |own: f64| if is_serial && scale == DAY { (own * DAY).round() } else { own * scale };
        let seconds = numbers.into_iter().map(|number| number.map(scaled)).collect();
        let (on_calendar, unit_assumed) =
            (UNIX.contains(&(least * scale)), unit.is_none() && unix.is_none());
        Ok(TimeColumn { seconds, on_calendar, unit_assumed, columns: Vec::new() })
    }

    fn stamps(&mut self, cells: &[&str], unit: Option<f64>) -> Parsed<TimeColumn> {
        let first = cells.iter().find_map(|cell| Timestamp::parse(cell)).unwrap_or_default();
        let on_calendar = first.dates.is_some();
        let is_alike = |stamp: &Timestamp| stamp.dates.is_some() == on_calendar;
        let stamps = self.each(cells, |cell| Timestamp::parse(cell).filter(is_alike))?;
        let find =
            |test: &dyn Fn(Timestamp) -> bool| stamps.iter().position(|s| s.is_some_and(test));
        if let Some(row) = find(&|stamp| stamp.offset.is_some() != first.offset.is_some()) {
            refuse!(self, row, "some times name their time zone and others do not" => "give all one, or none");
        }
        // Only the time between rows matters, so one day's rows are never ambiguous.
        let shift = |stamp: Timestamp| {
            stamp.dates.and_then(|[one, other]| Some(one?.duration_since(other?)))
        };
        let breaks = [0, 1].map(|order| find(&|own| own.seconds()[order].is_none()));
        if let (None, [None, None], Some(row)) =
            (self.options.dates, breaks, find(&|own| shift(own) != shift(first)))
        {
            refuse!(self, row, "in this date, the day or the month could come first"
                => "say which, with `dates = \"day-first\"` or `dates = \"month-first\"`");
        }
        // The order that holds for more of the rows.
        let [days, months] = breaks.map(|row| row.unwrap_or(usize::MAX));
        let order = self.options.dates.map_or(usize::from(months > days), |told| told as usize);
        if let Some(row) = breaks[order] {
            refuse!(self, row, "this is not a date" => "put day and month in the order of the other rows");
        }
        let mut seconds =
            Vec::from_iter(stamps.iter().map(|own| own.and_then(|s| s.seconds()[order])));
        if !on_calendar {
            self.times_of_day(&mut seconds, find(&|own| !own.two_fields).is_none(), unit);
        }
        Ok(TimeColumn { seconds, on_calendar, ..TimeColumn::default() })
    }

    /// Settles what `12:30` means, and lets a clock run on past midnight.
    fn times_of_day(&mut self, seconds: &mut [Option<f64>], two_fields: bool, unit: Option<f64>) {
        let times = Vec::from_iter(seconds.iter().flatten().copied());
        let as_minutes = two_fields && unit.is_some_and(|unit| unit <= 1.0);
        note!(self, two_fields && unit.is_none()
            => "read the times as hours:minutes (`time_unit = \"s\"` for minutes:seconds)");
        // Unsorted rows fall back by any amount; midnight falls from the day's end to its start.
        let mut falls = times.windows(2).filter(|pair| pair[1] < pair[0]).peekable();
        let at_midnight = |pair: &[f64]| pair[0] < DAY && pair[1] + DAY - pair[0] <= DAY / 4.0;
        let wraps = !as_minutes && falls.peek().is_some() && falls.all(at_midnight);
        note!(self, wraps => "took the times that fall back at midnight as the next day's");
        let (mut previous, mut days) = (f64::MIN, 0.0);
        for time in seconds.iter_mut().flatten() {
            days += f64::from(wraps && *time < previous);
            previous = *time;
            *time = if as_minutes { *time / 60.0 } else { *time + days * DAY };
        }
    }
}
