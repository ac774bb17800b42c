//! Turns a trace's rows into steps, each a time and the rate from then on.

use super::columns::split_unit;
use super::headings::ValueUnit;
use super::options::{Gaps, TraceOptions};
use super::reader::TraceReader;
use crate::import::csv_table::CsvTable;
use crate::import::decimal::median;
use crate::import::timestamp::{self, TimeForm};
use crate::import::wording::brief;
use crate::input::Diagnostic;
use crate::model::wording::count;
use crate::model::{Bandwidth, Rate, Seconds, Trace};

/// Rows further apart than this many usual intervals have a gap between them.
const GAP: f64 = 1.5;

/// A time in seconds, the value then, and the row that says so.
type TraceRow = (f64, Option<f64>, usize);

/// The trace, and a note on each assumption or repair. `name` is the file's, for messages.
pub fn read(
    name: &str,
    text: &str,
    options: &TraceOptions,
) -> Result<(Trace, Vec<String>), Diagnostic> {
    read_as(name, text, options, false, Rate)
}

/// As [`read`], for a link.
pub fn read_bandwidth(
    name: &str,
    text: &str,
    options: &TraceOptions,
) -> Result<(Trace<Bandwidth>, Vec<String>), Diagnostic> {
    read_as(name, text, options, true, Bandwidth)
}

fn read_as<T>(
    name: &str,
    text: &str,
    options: &TraceOptions,
    of_bandwidth: bool,
    quantity: fn(f64) -> T,
) -> Result<(Trace<T>, Vec<String>), Diagnostic> {
    let factor = |value: Option<f64>, key: &str| match value.unwrap_or(1.0) {
        value if (1e-12..1e12).contains(&value) => Ok(value),
        value => Err(Diagnostic::new(format!(
            "a trace's `{key}` must be a positive factor, not {value}"
        ))),
    };
    let (time_scale, rate_scale) =
        (factor(options.time_scale, "time_scale")?, factor(options.rate_scale, "rate_scale")?);
    let mut table = CsvTable::parse(name, text)?;
    table.decimal = options.decimal;
    let notes = std::mem::take(&mut table.notes);
    let mut reader = TraceReader { notes, table: &table, name, options, of_bandwidth };
    let time_columns = reader.time_columns()?;
    let fields = reader.clock_fields(&time_columns);
    let taken: Vec<_> = fields.iter().map(|field| field.0).chain(time_columns.clone()).collect();
    let column = reader.value_column(&taken)?;
    let times = reader.times(&time_columns, &fields)?;
    let (unit, values) = match of_bandwidth {
        true => (ValueUnit::Rate(1.0), reader.bandwidths(column)?),
        false => (reader.unit(column, times.on_calendar)?, reader.numbers(column)?),
    };
    let has_clock = |&column: &usize| {
        timestamp::form(reader.first_value(column)).is_some_and(|kind| kind != TimeForm::Date)
    };
    let has_clock = time_columns.iter().any(has_clock);
    let samples = reader.samples(&times.seconds, values, column, has_clock)?;
    let steps = reader
        .steps(&samples, unit)?
        .into_iter()
        .map(|(time, rate)| (Seconds(time * time_scale), quantity(rate * rate_scale)));
    Ok((Trace { steps: steps.collect() }, reader.notes))
}

impl TraceReader<'_> {
    /// A column's values, without the unit that its first has.
    fn numbers(&self, column: usize) -> Result<Vec<Option<f64>>, Diagnostic> {
        let table = self.table;
        let unit = split_unit(self.first_value(column)).1;
        let cells: Vec<&str> = (0..table.len())
            .map(|row| table.cell(row, column))
            .map(|cell| cell.strip_suffix(unit).unwrap_or(cell).trim_end())
            .collect();
        table.numbers_in(&cells)
    }

    /// The rows in order of time, each time once.
    fn samples(
        &mut self,
        times: &[Option<f64>],
        values: Vec<Option<f64>>,
        column: usize,
        has_clock: bool,
    ) -> Result<Vec<TraceRow>, Diagnostic> {
        let table = self.table;
        let mut samples = Vec::new();
        for (row, (time, value)) in times.iter().zip(values).enumerate() {
            match (time, value) {
                (_, Some(value)) if !(0.0..1e18).contains(&value) => {
                    let what = if self.of_bandwidth { "bandwidth" } else { "rate or count" };
                    return Err(table
                        .error(
                            row,
                            format!(
                                "`{}` is not a possible {what}",
                                brief(table.cell(row, column))
                            ),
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
    fn steps(
        &mut self,
        samples: &[TraceRow],
        unit: ValueUnit,
    ) -> Result<Vec<(f64, f64)>, Diagnostic> {
        let intervals: Vec<f64> = samples.windows(2).map(|pair| pair[1].0 - pair[0].0).collect();
        let usual = median(intervals.iter().copied());
        if samples.iter().all(|sample| sample.1.is_none()) {
            return Err(Diagnostic::new(format!("`{}` has no {}", self.name, self.values())));
        }
        let start = samples[0].0;
        if let (ValueUnit::Count(_), None) = (unit, usual) {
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
                ValueUnit::Count(scale) => {
                    value * scale / if before_gap { usual } else { interval }
                }
                ValueUnit::Rate(scale) => value * scale,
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
            let (gaps, usual, value) = (count(gaps, "gap"), Seconds(usual), self.value());
            self.notes.push(format!("the rows come every {usual}, with {gaps}, over which the {value} before holds (`gaps = \"zero\"` to send nothing)"));
        }
        Ok(steps)
    }

    /// How often rows are meant to come, if a longer interval is to be taken for a gap.
    fn sampling(&mut self, intervals: &[f64], median: f64, unit: ValueUnit) -> Option<f64> {
        let is_count = matches!(unit, ValueUnit::Count(_));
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
