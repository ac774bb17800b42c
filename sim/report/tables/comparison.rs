//! Which numbers the comparison of placers shows, and in which tables.

use super::rows::{Rows, figure_of};
use super::{Column, MISSING, Measure, Sheet, Table, gap, latex, statuses};
use crate::model::wording::count;
use crate::study::{Metric, Results};

/// A longer sweep is thinned out to about this many rows.
const TERMINAL_ROWS: usize = 30;

/// The most that could fit a page.
const LATEX_ROWS: usize = 40;

/// The comparison, for the terminal and the HTML page.
pub fn comparison(results: &Results) -> Sheet {
    let rows = Rows::new(results, TERMINAL_ROWS);
    let span = if rows.has_final_span() { ", over the whole run" } else { "" };
    let whole = |title: &str| format!("{title}{span}");
    let tables = [
        rows.table(&whole("Latency of a message"), rows.latency()),
        rows.table(&whole("Latency of the paths"), rows.paths()),
        rows.table(&whole("Resources"), rows.resources()),
        rows.table("Moves and losses", rows.changes()),
    ];
    let (phases, phase_note) = rows.phases();
    let mut notes = statuses::reasons(results.summary.iter().map(|s| rows.status_counts(s)), "run");
    notes.extend(rows.shown.note("summary.csv").into_iter().chain(phase_note));
    notes.extend(rows.legend());
    let tables =
        rows.shown.legend().into_iter().chain(rows.final_span()).chain(tables).chain([phases]);
    Sheet {
        caption: caption(results),
        tables: tables.filter(|t| !t.values.is_empty()).collect(),
        notes,
    }
}

/// `summary.tex`: the columns that a paper is likeliest to want.
pub fn summary_tex(results: &Results) -> String {
    let tables_of = |rows: &Rows<'_>| -> Vec<_> {
        let tables = rows.shown.legend().into_iter().chain(rows.final_span());
        tables.chain([paper_table(rows)]).flat_map(|table| latex::split(&table)).collect()
    };
    let mut thinner = (2..=LATEX_ROWS).rev().step_by(4).map(|most| Rows::new(results, most));
    let rows = thinner.find(|rows| latex::fit_a_page(&tables_of(rows)));
    let rows = rows.unwrap_or_else(|| Rows::new(results, 1));
    let notes = [rows.intervals(), rows.spans(), rows.shown.note("summary.csv")];
    let notes: Vec<_> = notes.into_iter().flatten().collect();
    latex::document(&tables_of(&rows), &notes)
}

fn paper_table(rows: &Rows<'_>) -> Table {
    // What describes only the first placement gives its space to the final span.
    let placed = |heading, metric, measure| {
        (!rows.has_final_span()).then(|| rows.bare(heading, metric, measure))
    };
    let mut values = vec![
        rows.metric("mean", Metric::MeanLatency, Measure::Time),
        rows.metric("p99", Metric::P99Latency, Measure::Time),
        rows.metric("aggregate", Metric::AggregateLatency, Measure::Time),
        rows.change(Metric::AggregateLatency),
    ];
    values.extend(placed("estimate", Metric::EstimatedLatency, Measure::Time));
    values.extend(placed("gap", Metric::Gap, Measure::Share));
    values.push(rows.metric("makespan", Metric::Makespan, Measure::Time));
    values.push(rows.metric("WAN", Metric::Wan, Measure::Traffic));
    values.extend(placed("nodes", Metric::NodesUsed, Measure::Count));
    values.extend(rows.unless_zero("cost", Metric::Cost, Measure::Money));
    values.extend(rows.unless_zero("power", Metric::Power, Measure::Power));
    values.extend(rows.unless_zero("downtime", Metric::Downtime, Measure::Time));
    values.extend(rows.unless_zero("lost", Metric::Lost, Measure::Count));
    values.extend(rows.unless_zero("dropped", Metric::Dropped, Measure::Count));
    rows.table(if rows.has_final_span() { "Over the whole run" } else { "" }, values)
}

fn caption(results: &Results) -> String {
    let instances = results.points.iter().map(|point| point.instances).max().unwrap_or(0);
    let mut parts = vec![count(results.placers.len(), "placer")];
    parts.extend((results.planners.len() > 1).then(|| count(results.planners.len(), "planner")));
    parts.extend((!results.params.is_empty()).then(|| count(results.points.len(), "sweep point")));
    parts.extend([count(instances as usize, "instance"), count(results.runs.len(), "run")]);
    format!("{}: {}", results.name, parts.join(", "))
}

/// The columns of each table, and the notes on them.
impl Rows<'_> {
    fn has_final_span(&self) -> bool {
        self.has_planners() && self.figures(Metric::FinalWan).any(|figure| figure.is_some())
    }

    /// What the plans achieved, which a mean over the whole run dilutes with the time before them.
    fn final_span(&self) -> Option<Table> {
        if !self.has_final_span() {
            return None;
        }
        let mut values = vec![
            self.metric("mean", Metric::FinalMeanLatency, Measure::Time),
            self.change(Metric::FinalMeanLatency),
            self.metric("aggregate", Metric::FinalAggregateLatency, Measure::Time),
            self.change(Metric::FinalAggregateLatency),
            self.metric("WAN", Metric::FinalWan, Measure::Traffic),
            self.change(Metric::FinalWan),
        ];
        if let Some(cost) = self.unless_zero("cost", Metric::FinalCost, Measure::Money) {
            values.extend([cost, self.change(Metric::FinalCost)]);
        }
        Some(self.table("Over the final span", values))
    }

    /// What the final span is, if it appears.
    fn spans(&self) -> Option<String> {
        self.has_final_span().then(|| {
            "The final span runs to the end from the last event, failure or return; when load and \
             network never change, from a run's last reconfiguration."
                .into()
        })
    }

    fn latency(&self) -> Vec<Column> {
        vec![
            self.metric("mean", Metric::MeanLatency, Measure::Time),
            self.change(Metric::MeanLatency),
            self.metric("p90", Metric::P90Latency, Measure::Time),
            self.metric("p99", Metric::P99Latency, Measure::Time),
        ]
    }

    fn paths(&self) -> Vec<Column> {
        vec![
            self.metric("aggregate", Metric::AggregateLatency, Measure::Time),
            self.change(Metric::AggregateLatency),
            self.bare("estimate", Metric::EstimatedLatency, Measure::Time),
            self.bare("gap", Metric::Gap, Measure::Share),
            self.metric("makespan", Metric::Makespan, Measure::Time),
            self.bare("predicted", Metric::PredictedMakespan, Measure::Time),
        ]
    }

    fn resources(&self) -> Vec<Column> {
        let busiest = || self.summaries.iter().map(|row| row.busiest.as_ref());
        let names = busiest()
            .map(|top| top.map_or(MISSING.into(), |top| format!("{} {}", top.kind, top.name)));
        let mut columns = vec![
            self.metric("WAN traffic", Metric::Wan, Measure::Traffic),
            self.change(Metric::Wan),
        ];
        columns.extend(self.unless_zero("cost", Metric::Cost, Measure::Money));
        columns.extend(self.unless_zero("power", Metric::Power, Measure::Power));
        columns.extend([
            self.bare("nodes", Metric::NodesUsed, Measure::Count),
            Column::numbers(
                "load",
                Measure::Share,
                busiest().map(|top| top.map(|top| top.utilisation)),
            ),
            Column::text("busiest", names),
        ]);
        columns
    }

    fn changes(&self) -> Vec<Column> {
        let mut columns = Vec::new();
        if self.has_planners() {
            columns.extend([
                self.bare("plans", Metric::Reconfigurations, Measure::Count),
                self.bare("moves", Metric::Moves, Measure::Count),
                self.metric("downtime", Metric::Downtime, Measure::Time),
            ]);
        }
        columns.extend(self.unless_zero("lost", Metric::Lost, Measure::Count));
        columns.extend(self.unless_zero("dropped", Metric::Dropped, Measure::Count));
        columns.push(self.metric("recovery", Metric::Recovery, Measure::Time));
        columns.extend(self.unless_zero("unrecovered", Metric::Unrecovered, Measure::Count));
        columns
    }

    /// The phases of the first rows, and a note if some are left out.
    fn phases(&self) -> (Table, Option<String>) {
        let all =
            self.summaries.iter().flat_map(|&row| row.phases.iter().map(move |phase| (row, phase)));
        let (rows, phases): (Vec<_>, Vec<_>) = all.take(2 * TERMINAL_ROWS).unzip();
        let mut labels = self.labels(&rows);
        labels.push(Column::text("phase", phases.iter().map(|phase| &*phase.name)));
        let figures = |metric| phases.iter().map(move |phase| figure_of(&phase.metrics, metric));
        let bare = |metric| figures(metric).map(|figure| figure.map(|figure| figure.value));
        let mut values = vec![
            Column {
                unit: "s".into(),
                ..Column::numbers("from", Measure::Count, phases.iter().map(|p| Some(p.start_s)))
            },
            Column::numbers("mean", Measure::Time, figures(Metric::MeanLatency)),
            Column::numbers("p99", Measure::Time, bare(Metric::P99Latency)),
            Column::numbers("aggregate", Measure::Time, bare(Metric::AggregateLatency)),
            Column::numbers("WAN", Measure::Traffic, bare(Metric::Wan)),
        ];
        for (heading, metric) in [("lost", Metric::Lost), ("dropped", Metric::Dropped)] {
            if bare(metric).flatten().any(|messages| messages > 0.0) {
                values.push(Column::numbers(heading, Measure::Count, bare(metric)));
            }
        }
        values.retain(Column::is_filled);
        let (shown, of) =
            (rows.len(), self.results.summary.iter().map(|row| row.phases.len()).sum::<usize>());
        let note = (shown < of)
            .then(|| format!("Shown are {shown} of {of} phases; phases.csv has them all."));
        (Table { title: "Phases, by the birth of a message".into(), labels, values }, note)
    }

    /// What `±` means, if it appears.
    fn intervals(&self) -> Option<String> {
        self.figures(Metric::MeanLatency).flatten().find(|figure| figure.margin.is_some())?;
        let many = self.results.points.iter().any(|point| point.instances > 1);
        Some(format!(
            "± is the 95% interval over {}.",
            if many { "instances" } else { "replications" }
        ))
    }

    /// Explains the headings that a newcomer would wonder at.
    fn legend(&self) -> Vec<String> {
        if self.figures(Metric::MeanLatency).all(|figure| figure.is_none()) {
            return Vec::new();
        }
        let mut notes = vec![
            self.intervals().unwrap_or("Set run.replications to 2 or more for intervals.".into()),
        ];
        if let Some(baseline) =
            self.baseline().filter(|_| self.change(Metric::MeanLatency).is_filled())
        {
            let (versus, baseline) = (self.versus(), self.subject(baseline));
            notes.push(format!(
                "\"{versus}\" is the paired change from {baseline} in the column before it."
            ));
        }
        notes.extend(self.spans());
        notes.push("Aggregate is the sum of the paths' mean latencies; makespan is the largest p90 of a path.".into());
        let estimates = self.results.runs.iter().filter_map(|run| run.placed.estimate.as_ref());
        notes.extend(gap::legend(estimates));
        notes.extend(
            self.has_planners()
                .then(|| "Estimate, gap and nodes are those of the first placement.".into()),
        );
        notes
    }
}
