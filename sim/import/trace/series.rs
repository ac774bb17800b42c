//! Chooses the rows of each series, and gives it one value at each time.

use indexmap::{IndexMap, IndexSet};

use super::options::{ColumnName, Repeats};
use super::reader::{Parsed, TraceReader};
use crate::import::csv_table::{is_missing, plain_id};
use crate::import::decimal::{is_number, split_unit};
use crate::import::wording::{brief, composed, has_word, some_of};
use crate::model::wording::count;

/// A time in seconds, the value then, and the row that says so.
pub type TraceRow = (f64, Option<f64>, usize);

impl TraceReader<'_> {
    fn series_of(&self, row: usize, column: usize) -> String {
        plain_id(self.table.cell(row, column)).to_lowercase()
    }

    /// The columns that `series` names, and the rows of each series that it chooses.
    pub(super) fn series(&self) -> Parsed<(Vec<usize>, Vec<Vec<usize>>)> {
        let (rows, mut wanted) = (0..self.table.len(), IndexMap::<_, Vec<_>>::new());
        for choice in &self.options.series.0 {
            let Some((heading, label)) = choice.split_once('=') else {
                refuse!(self, 0, "`series` names no column" => "write it as in \"site={choice}\"");
            };
            let column = self.named(
                &heading.parse().map_or(ColumnName::Heading(heading.into()), ColumnName::Number),
            )?;
            let label = composed(plain_id(label.trim())).to_lowercase();
            if label != "*" && !rows.clone().any(|row| self.series_of(row, column) == label) {
                let fix = self.choose_series(column);
                refuse!(self, 0, "no row has `{choice}`" => "{fix}");
            }
            wanted.entry(column).or_default().push(label);
        }
        let mut series = IndexMap::<Vec<_>, Vec<_>>::new();
        for row in rows {
            let key = wanted.keys().map(|&column| self.series_of(row, column));
            series.entry(key.collect()).or_default().push(row);
        }
        let fits =
            |(any, own): (&Vec<String>, &String)| any.iter().any(|it| it == own || it == "*");
        series.retain(|key, _| wanted.values().zip(key).all(fits));
        if series.is_empty() {
            refuse!(self, 0, "no row is of this series" => "check the rows, and `series`");
        }
        Ok((wanted.into_keys().collect(), series.into_values().collect()))
    }

    /// Those of `rows` that have a time. The others may have no value.
    pub(super) fn timed(
        &self,
        rows: &[usize],
        times: &[Option<f64>],
        value: impl Fn(usize) -> Option<f64>,
    ) -> Parsed<Vec<TraceRow>> {
        if let Some(&row) = rows.iter().find(|&&row| times[row].is_none() && value(row).is_some()) {
            refuse!(self, row, "this row has no time" => "add its time or remove the row, or name the `header`");
        }
        Ok(rows.iter().filter_map(|&row| Some((times[row]?, value(row), row))).collect())
    }

    /// In order of time, each time once. The columns not `taken` may tell series apart.
    pub(super) fn samples(
        &mut self,
        mut rows: Vec<TraceRow>,
        taken: &[usize],
    ) -> Parsed<Vec<TraceRow>> {
        let in_file = Vec::from_iter(rows.iter().map(|own| own.2));
        rows.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut labelled = self.free_columns(taken);
        labelled.retain(|&own| {
            !is_number(split_unit(self.table.first_value(own)).0)
                || has_word(&self.table.headings()[own], "id series site node host sensor device")
        });
        let merged = rows.chunk_by(|a, b| a.0 == b.0).map(|same| self.merged(same, &labelled));
        let samples = merged.collect::<Result<Vec<_>, _>>()?;
        labelled.retain(|&own| self.takes_turns(&samples, own));
        for column in labelled {
            // Labels that take turns may as well be phases, unless the file has a block of each.
            let mut blocks = Vec::from_iter(in_file.iter().map(|&own| self.series_of(own, column)));
            blocks.dedup();
            let fix = self.choose_series(column);
            if IndexSet::<_>::from_iter(&blocks).len() == blocks.len() {
                refuse!(self, 0, "the rows are of several series" => "{fix}; if not, sort them by time");
            }
            self.notes
                .push(format!("read the rows as one series, but they may be several ({fix})"));
        }
        note!(self, !rows.is_sorted_by_key(|own| own.2) => "sorted the rows by time");
        note!(self, samples.len() < rows.len() && self.options.repeats.is_none()
            => "left out {} (`repeats = \"sum\"` to add them, `series`, `holds = \"messages\"`)", count(rows.len() - samples.len(), "repeated row"));
        Ok(samples)
    }

    fn merged(&self, same: &[TraceRow], labelled: &[usize]) -> Parsed<TraceRow> {
        let ((time, first, row), mut values) = (same[0], same.iter().filter_map(|own| own.1));
        let sum = values.clone().reduce(|a, b| a + b);
        let value = match (self.options.repeats, same.iter().find(|own| own.1 != first)) {
            (Some(Repeats::Sum), _) => sum,
            (Some(Repeats::Mean), _) => sum.map(|sum| sum / values.count() as f64),
            (Some(Repeats::Last), _) => values.next_back(),
            (Some(Repeats::First), _) | (None, None) => values.next(),
            (None, Some(&(.., later))) => {
                let apart = labelled
                    .iter()
                    .find(|&&own| self.series_of(row, own) != self.series_of(later, own));
                let or = apart.map_or("if clocks went back, add the offset from UTC; if several columns give the time, join them".into(), |&own| self.choose_series(own));
                let line = self.table.line(row);
                refuse!(self, later, "this row's time is also that of line {line}, with another value"
                    => "{or}; or merge them with `repeats = \"sum\"`, \"mean\", \"first\" or \"last\"");
            }
        };
        Ok((time, value, row))
    }

    /// Whether a column's labels each recur, and give way to each other all the time.
    fn takes_turns(&self, samples: &[TraceRow], column: usize) -> bool {
        let labels = Vec::from_iter(samples.iter().map(|own| self.series_of(own.2, column)));
        let mut rows = IndexMap::<_, usize>::new();
        labels.iter().for_each(|label| *rows.entry(label).or_default() += 1);
        let changes = labels.windows(2).filter(|pair| pair[0] != pair[1]).count();
        rows.iter().all(|(label, &rows)| rows > 1 && !is_missing(label))
            && rows.values().any(|rows| changes > (labels.len() - rows).max(1))
    }

    fn choose_series(&self, column: usize) -> String {
        let heading = Some(brief(&self.table.headings()[column])).filter(|own| !own.is_empty());
        let heading = heading.unwrap_or((column + 1).to_string());
        let labels = Vec::from_iter(IndexSet::<_>::from_iter(self.table.sample(column)));
        let Some(&first) = labels.first() else { return format!("fill in `{heading}`") };
        let [one, all] = [first, "*"].map(|own| format!("{heading}={own}"));
        format!(
            "choose one of {} as in `series = {one:?}`, or add them up with `series = {all:?}`",
            some_of(&labels, 8)
        )
    }
}
