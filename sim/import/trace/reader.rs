//! From the text of a file to a trace, and a line that says how it was understood.

use indexmap::IndexSet;

use super::options::{Holds, TraceOptions};
use crate::import::csv_table::CsvTable;
use crate::input::Diagnostic;
use crate::input::quantity::Dimension;
use crate::model::wording::count;

pub type Parsed<T> = Result<T, Diagnostic>;

/// Times in seconds, rising from zero, each with the rate from then on. There is one at least.
pub type Steps = Vec<(f64, f64)>;

pub struct TraceFile {
    pub steps: Steps,
    /// Its rows, span and mean.
    pub summary: String,
    /// Each assumption or repair.
    pub notes: Vec<String>,
}

pub struct TraceReader<'a> {
    pub table: &'a CsvTable<'a>,
    pub options: &'a TraceOptions,
    /// It is a link's, and not a source's.
    pub of_bandwidth: bool,
    pub notes: Vec<String>,
}

/// Reads rates or bandwidths, as `of` says. `name` is the file's, for messages.
pub fn read(name: &str, text: &str, options: &TraceOptions, of: Dimension) -> Parsed<TraceFile> {
    let [time_scale, rate_scale] =
        [options.time_scale, options.rate_scale].map(|x| x.unwrap_or(1.0));
    if ![time_scale, rate_scale].iter().all(|factor| (1e-12..1e12).contains(factor)) {
        return Err(Diagnostic::new("`time_scale` and `rate_scale` must be positive factors"));
    }
    let table = &CsvTable::read(name, text, options.header, options.decimal)?;
    let (of_bandwidth, notes) = (of == Dimension::Bandwidth, table.notes());
    let mut reader = TraceReader { table, options, of_bandwidth, notes };
    let (steps, end, rows) = reader.rates()?;
    let steps = Steps::from_iter(steps.iter().map(|own| (own.0 * time_scale, own.1 * rate_scale)));
    let span = end * time_scale;
    let ends = steps.iter().skip(1).map(|step| step.0).chain([span]);
    let total: f64 = steps.iter().zip(ends).map(|(step, end)| step.1 * (end - step.0)).sum();
    let mean = of.show(if span > 0.0 { total / span } else { steps[0].1 });
    let summary = format!("{rows}, over {}, with a mean of {mean}", Dimension::Time.show(span));
    Ok(TraceFile {
        steps,
        summary,
        notes: IndexSet::<_>::from_iter(reader.notes).into_iter().collect(),
    })
}

impl TraceReader<'_> {
    /// The steps, when the rows end, and what they were taken for.
    fn rates(&mut self) -> Parsed<(Steps, f64, String)> {
        let holds = self.options.holds;
        if self.of_bandwidth && holds.is_some_and(|holds| holds != Holds::Rates) {
            refuse!(self, 0, "a link's trace can only hold bandwidths" => "remove `holds`");
        }
        let (mut taken, series) = self.series()?;
        let (rows, times) = (series.concat(), self.time_column(&taken)?);
        let Some(times) = times.map(|column| self.times(column)).transpose()? else {
            let column = self.value_column(&taken)?;
            let waits = self.values(column, &rows, false)?.1.into_iter().flatten();
            return self.binned(waits.scan(0.0, |time, wait| (*time += wait, Some(*time)).1));
        };
        if holds == Some(Holds::Messages) {
            let TraceOptions { column, unit, repeats, gaps, .. } = self.options;
            note!(self, column.is_some() || unit.is_some() || repeats.is_some() || gaps.is_some()
                => "`column`, `unit`, `repeats` and `gaps` do nothing where each row is a message");
            return self
                .binned(self.timed(&rows, &times.seconds, |_| Some(1.0))?.iter().map(|own| own.0));
        }
        note!(self, self.options.bin.is_some() => "`bin` is only for `holds = \"messages\"`");
        taken.extend(&times.columns);
        let column = self.value_column(&taken)?;
        taken.push(column);
        let (holds, values) = self.values(column, &rows, times.on_calendar)?;
        let last = times.seconds.iter().flatten().copied().fold(0.0, f64::max);
        let (mut each, mut end) = (Vec::new(), 0.0);
        for rows in &series {
            let samples =
                self.samples(self.timed(rows, &times.seconds, |row| values[row])?, &taken)?;
            self.doubt_totals(&samples, holds, column)?;
            each.push(self.steps(samples, holds, last, &mut end)?);
        }
        let nouns = ["rates", "counts", "running totals", "inter-arrival times"];
        let noun = if self.of_bandwidth { "bandwidths" } else { nouns[holds as usize] };
        let mut rows = format!("{} of {noun} in {}", count(rows.len(), "row"), self.label(column));
        rows.extend((each.len() > 1).then(|| format!(", {} series added up", each.len())));
        Ok((sum(&each), end, rows))
    }
}

fn sum(series: &[Steps]) -> Steps {
    if let [only] = series {
        return only.clone();
    }
    let halves = <[_; 2]>::from(series.split_at(series.len() / 2)).map(sum);
    let mut times = Vec::from_iter(halves.iter().flatten().map(|step| step.0));
    times.sort_by(f64::total_cmp);
    times.dedup();
    let at = |time, half: &Steps| half[half.partition_point(|step| step.0 <= time) - 1].1;
    times.into_iter().map(|time| (time, at(time, &halves[0]) + at(time, &halves[1]))).collect()
}
