//! Reads a source's rate over time from a CSV file.

mod columns;
mod headings;
mod times;

use schemars::JsonSchema;
use serde::Deserialize;

use super::clock::{self, DateOrder, Kind};
use super::number::{Decimal, median};
use super::table::Table;
use super::wording::brief;
use crate::input::Diagnostic;
use crate::input::quantity::plain;
use crate::model::wording::count;
use crate::model::{Rate, Seconds, Trace};
use columns::split_unit;

/// How to read a trace: the keys beside `file` in `trace = { file = "load.csv", .. }`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct TraceOptions {
    /// The heading of the time column, or its number from 1.
    pub time_column: Option<Column>,
    /// The heading of the rate or count column, or its number from 1.
    pub column: Option<Column>,
    /// What the values are: `count` (messages in each row's interval), or a rate such as `/s`.
    pub unit: Option<String>,
    /// The unit of times that are bare numbers, such as `min`.
    pub time_unit: Option<String>,
    /// Multiplies every time: 0.01 plays the trace 100 times faster, at the same rates.
    pub time_scale: Option<f64>,
    /// Multiplies every rate.
    pub rate_scale: Option<f64>,
    /// Settles dates such as 01/02/2024.
    pub dates: Option<DateOrder>,
    /// The decimal mark, which settles numbers such as 1,234.
    pub decimal: Option<Decimal>,
    /// The rate where rows or values are missing.
    pub gaps: Option<Gaps>,
}

/// A column, by its heading or its number from 1.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a column's heading or its number")]
pub(crate) enum Column {
    Number(usize),
    Heading(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Gaps {
    /// The rate before the gap goes on.
    Hold,
    /// Nothing is sent.
    Zero,
}

/// Rows further apart than this many usual intervals have a gap between them.
const GAP: f64 = 1.5;

#[derive(Clone, Copy)]
enum Unit {
    /// A count, with the messages in the row's interval that 1 stands for.
    Count(f64),
    /// A rate, with the messages per second that 1 stands for.
    Rate(f64),
}

impl Unit {
    fn times(self, factor: f64) -> Self {
        match self {
            Self::Count(scale) => Self::Count(scale * factor),
            Self::Rate(scale) => Self::Rate(scale * factor),
        }
    }

    fn describe(self) -> String {
        match self {
            Self::Count(1.0) => "the count of messages in each row's interval".into(),
            Self::Count(scale) => format!("a count in units of {} messages", plain(scale)),
            Self::Rate(1.0) => "messages per second".into(),
            Self::Rate(scale) if scale < 1.0 => format!("messages per {}", Seconds(1.0 / scale)),
            Self::Rate(scale) => format!("a rate in units of {}", Rate(scale)),
        }
    }
}

/// A time in seconds, the value then, and the row that says so.
type Sample = (f64, Option<f64>, usize);

/// The trace, and a note on each assumption or repair. `name` is the file's, for messages.
pub(crate) fn read(
    name: &str,
    text: &str,
    options: &TraceOptions,
) -> Result<(Trace, Vec<String>), Diagnostic> {
    let factor = |value: Option<f64>, key: &str| match value.unwrap_or(1.0) {
        value if (1e-12..1e12).contains(&value) => Ok(value),
        value => Err(Diagnostic::new(format!(
            "a trace's `{key}` must be a positive factor, not {value}"
        ))),
    };
    let (time_scale, rate_scale) =
        (factor(options.time_scale, "time_scale")?, factor(options.rate_scale, "rate_scale")?);
    let mut table = Table::parse(name, text)?;
    table.decimal = options.decimal;
    let mut reader = Reader { notes: std::mem::take(&mut table.notes), table, name, options };
    let time_columns = reader.time_columns()?;
    let fields = reader.clock_fields(&time_columns);
    let taken: Vec<_> = fields.iter().map(|field| field.0).chain(time_columns.clone()).collect();
    let column = reader.value_column(&taken)?;
    let times = reader.times(&time_columns, &fields)?;
    let unit = reader.unit(column, times.on_calendar)?;
    let has_clock = |&column: &usize| {
        clock::kind(reader.first_value(column)).is_some_and(|kind| kind != Kind::Date)
    };
    let has_clock = time_columns.iter().any(has_clock);
    let samples = reader.samples(&times.seconds, column, has_clock)?;
    let steps = reader
        .steps(&samples, unit)?
        .into_iter()
        .map(|(time, rate)| (Seconds(time * time_scale), Rate(rate * rate_scale)));
    Ok((Trace { steps: steps.collect() }, reader.notes))
}

struct Reader<'a> {
    name: &'a str,
    table: Table<'a>,
    options: &'a TraceOptions,
    notes: Vec<String>,
}

impl Reader<'_> {
    /// The rows in order of time, each time once.
    fn samples(
        &mut self,
        times: &[Option<f64>],
        column: usize,
        has_clock: bool,
    ) -> Result<Vec<Sample>, Diagnostic> {
        let table = &self.table;
        let unit = split_unit(self.first_value(column)).1;
        let cells: Vec<&str> = (0..table.len())
            .map(|row| table.cell(row, column))
            .map(|cell| cell.strip_suffix(unit).unwrap_or(cell).trim_end())
            .collect();
        let mut samples = Vec::new();
        for (row, (time, value)) in times.iter().zip(table.numbers_in(&cells)?).enumerate() {
            match (time, value) {
                (_, Some(value)) if !(0.0..1e18).contains(&value) => {
                    return Err(table
                        .error(
                            row,
                            format!("`{}` is not a possible rate or count", brief(cells[row])),
                        )
                        .help("leave the cell empty if the value is not known"));
                }
                (Some(time), _) => samples.push((*time, value, row)),
                (None, Some(_)) => return Err(table.error(row, "this row has a value but no time")),
                (None, None) => {}
            }
        }
        if !samples.is_sorted_by(|a, b| a.0 <= b.0) {
            self.notes.push("sorted the rows by time".into());
            samples.sort_by(|a, b| a.0.total_cmp(&b.0));
        }
        if let Some([earlier, later]) =
            samples.windows(2).find(|pair| pair[0].0 == pair[1].0 && pair[0].1 != pair[1].1)
        {
            return Err(table.error(later.2, format!("this row's time is also that of line {}, with another value", table.line(earlier.2)))
                .help(match has_clock {
                    true => "keep one row for each time; if clocks went back, add the offset from UTC to the times",
                    false => "keep one row for each time; if several columns give the time, join them into one",
                }));
        }
        let rows = samples.len();
        samples.dedup_by(|a, b| a.0 == b.0);
        if samples.len() < rows {
            self.notes.push(format!("left out {}", count(rows - samples.len(), "repeated row")));
        }
        Ok(samples)
    }

    /// When each rate starts.
    fn steps(&mut self, samples: &[Sample], unit: Unit) -> Result<Vec<(f64, f64)>, Diagnostic> {
        let intervals: Vec<f64> = samples.windows(2).map(|pair| pair[1].0 - pair[0].0).collect();
        let usual = median(intervals.iter().copied());
        if samples.iter().all(|sample| sample.1.is_none()) {
            return Err(Diagnostic::new(format!("`{}` has no rates or counts", self.name)));
        }
        let start = samples[0].0;
        if let (Unit::Count(_), None) = (unit, usual) {
            return Err(self
                .table
                .error(0, "a count needs a second row, to tell how long its interval is")
                .help("if the value is a rate, say so: `unit = \"/s\"`"));
        }
        let usual = usual.unwrap_or(1.0);
        let sampling = self.sampling(&intervals, usual, unit);
        let (has_gaps, usual) = (sampling.is_some(), sampling.unwrap_or(usual));
        let zero = self.options.gaps == Some(Gaps::Zero);
        let (mut steps, mut gaps) = (Vec::new(), 0);
        for (index, &(time, value, row)) in samples.iter().enumerate() {
            let interval = intervals.get(index).copied().unwrap_or(usual);
            let before_gap = has_gaps && interval > GAP * usual;
            let rate = value.map(|value| match unit {
                Unit::Count(scale) => value * scale / if before_gap { usual } else { interval },
                Unit::Rate(scale) => value * scale,
            });
            if rate.is_some_and(|rate| rate >= 1e18) {
                return Err(self
                    .table
                    .error(row, "the rate that this row gives is impossibly high"));
            }
            gaps += usize::from(before_gap || rate.is_none());
            steps.extend(rate.or(zero.then_some(0.0)).map(|rate| (time - start, rate)));
            steps.extend((before_gap && zero).then_some((time - start + usual, 0.0)));
        }
        // A gap at the start has no rate before it, and takes the one after.
        if let Some(first) = steps.first_mut() {
            first.0 = 0.0;
        }
        if gaps > 0 && self.options.gaps.is_none() {
            let (gaps, usual) = (count(gaps, "gap"), Seconds(usual));
            self.notes.push(format!("the rows come every {usual}, with {gaps}, over which the rate before holds (`gaps = \"zero\"` to send nothing)"));
        }
        Ok(steps)
    }

    /// How often rows are meant to come, if a longer interval is to be taken for a gap.
    fn sampling(&mut self, intervals: &[f64], median: f64, unit: Unit) -> Option<f64> {
        let is_count = matches!(unit, Unit::Count(_));
        let steady =
            intervals.iter().filter(|&&interval| (interval - median).abs() < 0.1 * median).count();
        if steady * 3 >= intervals.len() * 2 {
            // A rate may change whenever it likes; only a steady sampling can have gaps.
            return (is_count || self.options.gaps.is_some() || steady >= 10).then_some(median);
        }
        // An export that leaves out its idle intervals still has every row on their grid.
        let least = intervals.iter().copied().fold(median, f64::min);
        let on_grid = intervals
            .iter()
            .all(|interval| (interval / least - (interval / least).round()).abs() < 0.1);
        let shown = Seconds(least);
        self.notes.extend(match (self.options.gaps, on_grid) {
            (Some(_), true) => Some(format!("took the shortest interval, {shown}, for that of every row, and the rest for gaps")),
            (Some(_), false) => Some("the rows keep to no interval, so `gaps` applies only to empty cells".into()),
            (None, true) if is_count => Some(format!("the rows come unevenly, and each count is spread up to the next row (`gaps = \"zero\"` if each is for {shown})")),
            (None, _) => None,
        });
        (on_grid && self.options.gaps.is_some()).then_some(least)
    }
}
