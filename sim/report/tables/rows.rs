//! The rows of the comparison: their labels, and a column for any metric.

use super::statuses::{self, StatusCounts};
use super::sweep::{ShownPoints, describe};
use super::{CellValue, Column, Table};
use crate::metrics::{ColumnDetail, Section};
use crate::report::replicas;
use crate::scenario::NO_PLANNER;
use crate::study::{Mean, Metric, MetricStatistics, Results, Summary};

/// The summaries that get a row.
pub struct Rows<'a> {
    pub results: &'a Results,
    pub shown: ShownPoints<'a>,
    pub summaries: Vec<&'a Summary>,
}

pub fn cell_value(metrics: &MetricStatistics, metric: Metric) -> Option<CellValue> {
    metrics.get(metric).map(|s| Mean { mean: s.mean, ci95: s.ci95(), n: s.n }.into())
}

/// What tells a row from the others: its placer, its planner or both.
pub fn subject(results: &Results, row: &Summary) -> String {
    match results.shown(&row.placer) {
        placer if !results.has_planners() => placer.into(),
        _ if results.placers.len() == 1 => format!("planner {}", results.shown(&row.planner)),
        placer if &*row.planner == NO_PLANNER => format!("{placer} without a planner"),
        placer => format!("{placer} with planner {}", results.shown(&row.planner)),
    }
}

impl<'a> Rows<'a> {
    pub fn new(results: &'a Results, most: usize) -> Self {
        let points = results.by_point();
        let each = points.clone().map(<[_]>::len).max().unwrap_or(1);
        let points: Vec<_> = points.map(|rows| (rows[0].point, &rows[0].params)).collect();
        let shown = ShownPoints::new(&results.params, &points, most / each);
        let summaries = results.summary.iter().filter(|row| shown.has(row.point)).collect();
        Self { results, shown, summaries }
    }

    fn name(&self, name: &str) -> String {
        self.results.shown(name).into()
    }

    pub fn has_planners(&self) -> bool {
        self.results.has_planners()
    }

    pub fn subject(&self, row: &Summary) -> String {
        subject(self.results, row)
    }

    /// Whether any row has delivered less than it should have.
    pub fn lacks_deliveries(&self) -> bool {
        self.values(Metric::DeliveryRatio).flatten().any(|cell| cell.value < 1.0)
    }

    /// Whether a source's lag keeps growing in any row.
    pub fn falls_behind(&self) -> bool {
        self.summaries.iter().any(|row| self.results.falling_behind(row).is_some())
    }

    /// Whether a source has a notable lag in any row, if only for a time.
    pub fn lags(&self) -> bool {
        let mut runs = self.summaries.iter().flat_map(|row| self.results.measured(row));
        runs.any(|run| run.peak_lag().is_some())
    }

    pub fn status_counts(&self, row: &'a Summary) -> StatusCounts<'a> {
        let Summary { runs, infeasible, failed, .. } = *row;
        let reason = row.reason.as_deref();
        let point = reason.map(|_| describe(&self.results.params, &row.params)).unwrap_or_default();
        StatusCounts { subject: self.subject(row), point, runs, infeasible, failed, reason }
    }

    pub fn labels(&self, rows: &[&Summary]) -> Vec<Column> {
        let mut labels = self.shown.labels(&rows.iter().map(|row| row.point).collect::<Vec<_>>());
        // The phases of one summary are labelled once.
        let names = |heading, name: fn(&Summary) -> &str| {
            let repeats = |at: usize| at > 0 && std::ptr::eq(rows[at - 1], rows[at]);
            let cell = |at| if repeats(at) { String::new() } else { self.name(name(rows[at])) };
            Column::text(heading, (0..rows.len()).map(cell))
        };
        labels.push(names("placer", |row| &row.placer));
        labels.extend(self.has_planners().then(|| names("planner", |row| &row.planner)));
        labels
    }

    /// Columns without any value are left out.
    pub fn table(&self, title: &str, mut values: Vec<Column>) -> Table {
        values.retain(Column::is_filled);
        let counts: Vec<_> = self.summaries.iter().map(|row| self.status_counts(row)).collect();
        let labels = [self.labels(&self.summaries), statuses::columns(&counts)].concat();
        Table { title: title.into(), labels, values }
    }

    pub fn values(&self, metric: Metric) -> impl Iterator<Item = Option<CellValue>> {
        // A sweep may have points that scale or recover beside points whose summaries leave that out.
        let is_left_out = metric.definition().of_scaling_or_recovery
            && self.summaries.iter().any(|row| row.mean(metric).is_some());
        self.summaries.iter().map(move |row| match is_left_out {
            true => self.results.mean_of(row, |run| metric.of(run)).map(CellValue::from),
            false => cell_value(&row.metrics, metric),
        })
    }

    /// Replica-hours, or the mean number of replicas where runs are short.
    pub fn replica_measure(&self) -> Metric {
        replicas::measure(self.summaries.iter().copied())
    }

    fn says_nothing(&self, metric: Metric) -> bool {
        match metric {
            Metric::ReplicaHours if self.replica_measure() != metric => true,
            Metric::Replicas | Metric::ReplicaHours => {
                !replicas::vary(self.results, self.summaries.iter().copied())
            }
            _ => metric.definition().hide_zeros && !self.has_nonzero(metric),
        }
    }

    /// Whether any row has a value other than zero.
    pub fn has_nonzero(&self, metric: Metric) -> bool {
        self.values(metric).flatten().any(|cell| cell.value != 0.0)
    }

    /// The columns that the table of metrics puts in a section.
    pub fn section(&self, section: Section) -> Vec<Column> {
        let placed = Metric::ALL.iter().filter_map(|&metric| {
            let (own, rank, detail) = metric.definition().column?;
            (own == section).then_some((rank, metric, detail))
        });
        let mut placed: Vec<_> = placed.collect();
        placed.sort_by_key(|&(rank, ..)| rank);
        placed.into_iter().flat_map(|(_, metric, detail)| self.columns(metric, detail)).collect()
    }

    pub fn columns(&self, metric: Metric, detail: ColumnDetail) -> Vec<Column> {
        let values = self.values(metric);
        match detail {
            _ if self.says_nothing(metric) => Vec::new(),
            ColumnDetail::MeanOnly => {
                vec![Column::of_metric(metric, values.map(|cell| Some(cell?.value)))]
            }
            ColumnDetail::WithInterval => vec![Column::of_metric(metric, values)],
            ColumnDetail::WithChange => {
                vec![Column::of_metric(metric, values), self.change(metric)]
            }
        }
    }

    pub fn change(&self, metric: Metric) -> Column {
        let change = |row: &&Summary| row.metrics.get(metric)?.change.as_ref()?.relative;
        let mut column = Column::changes(&self.versus(), self.summaries.iter().map(change));
        for (cell, row) in column.cells.iter_mut().zip(&self.summaries) {
            if row.baseline {
                cell.text.clear();
            }
        }
        Column { attached: true, ..column }
    }

    pub fn baseline(&self) -> Option<&Summary> {
        self.summaries.iter().copied().find(|row| row.baseline)
    }

    pub fn versus(&self) -> String {
        let name = self.baseline().map(|row| match self.results.placers.len() {
            1 if self.has_planners() => self.name(&row.planner),
            _ => self.subject(row),
        });
        let name = name.filter(|name| name.len() <= 10);
        format!("vs {}", name.as_deref().unwrap_or("first"))
    }
}
