//! Which numbers the comparison of placers shows, and in which tables.

use super::rows::{Rows, cell_value};
use super::{Column, MISSING, Sheet, Table, gap, statuses, worst_copies};
use crate::metrics::{ColumnDetail, MetricUnit, Section};
use crate::model::Tier;
use crate::model::wording::count;
use crate::report::copies::listed_marks;
use crate::study::{Metric, Results, Summary};

/// A longer sweep is thinned out to about this many rows.
pub(super) const TERMINAL_ROWS: usize = 30;

pub(super) const LAG: &str =
    "Lag is the age of the oldest unsent message, at the source that is furthest behind.";

pub(super) const CATCH_UP: &str =
    "Catch-up is the time from the end of an outage until its backlog is gone.";

/// With more in a run, its phases are not printed.
const MOST_RESCALINGS: usize = 4;

/// What the table of phases shows after the mean latency, without intervals.
const PHASE_MEANS: [Metric; 6] = [
    Metric::P99Latency,
    Metric::AggregateLatency,
    Metric::OnTimeRatio,
    Metric::DeliveryRatio,
    Metric::Throughput,
    Metric::Wan,
];

/// The comparison, for the terminal and the HTML page.
pub fn comparison(results: &Results) -> Sheet {
    let rows = Rows::new(results, TERMINAL_ROWS);
    let span = if rows.has_final_span() { ", over the whole run" } else { "" };
    let whole = |title: &str| format!("{title}{span}");
    let tables = [
        rows.table(&whole("Latency of a message"), rows.section(Section::Latency)),
        rows.table(&whole("Delivery"), rows.section(Section::Delivery)),
        rows.table(&whole("Backpressure"), rows.section(Section::Backpressure)),
        rows.table(&whole("Latency of the paths"), rows.paths()),
        rows.table(&whole("Resources"), rows.resources()),
        rows.table("Moves and losses", rows.moves_and_losses()),
        rows.table("Recovery from failures", rows.section(Section::Recovery)),
    ];
    let (phases, phase_note) = rows.phases();
    let mut notes = statuses::reasons(results.summary.iter().map(|s| rows.status_counts(s)), "run");
    notes.extend(rows.shown.note("summary.csv").into_iter().chain(phase_note));
    notes.extend(rows.legend());
    let copies = worst_copies::table(&rows);
    notes.extend(copies.as_ref().map(worst_copies::legend));
    let tables = rows.shown.legend().into_iter().chain(rows.final_span()).chain(tables);
    let tables = tables.chain(copies).chain([phases]);
    Sheet {
        caption: caption(results),
        tables: tables.filter(|t| !t.values.is_empty()).collect(),
        notes,
    }
}

pub(super) fn caption(results: &Results) -> String {
    let instances = results.points.iter().map(|point| point.instances).max().unwrap_or(0);
    let mut parts = vec![count(results.placers.len(), "placer")];
    parts.extend((results.planners.len() > 1).then(|| count(results.planners.len(), "planner")));
    parts.extend((!results.params.is_empty()).then(|| count(results.points.len(), "sweep point")));
    parts.extend([count(instances as usize, "instance"), count(results.runs.len(), "run")]);
    format!("{}: {}", results.name, parts.join(", "))
}

/// The columns of each table, and the notes on them.
impl Rows<'_> {
    pub(super) fn has_final_span(&self) -> bool {
        // Where replicas follow a trace it is the whole run, and its table would repeat the others.
        let runs = || self.summaries.iter().flat_map(|row| self.results.measured(row));
        let is_whole = || runs().all(|run| run.is_elastic() && run.last.is_none());
        self.has_planners()
            && self.values(Metric::FinalWan).any(|cell| cell.is_some())
            && !is_whole()
    }

    /// What the plans achieved, which a mean over the whole run dilutes with the time before them.
    pub(super) fn final_span(&self) -> Option<Table> {
        let table = || self.table("Over the final span", self.section(Section::FinalSpan));
        self.has_final_span().then(table)
    }

    /// What the final span is, if it appears.
    pub(super) fn spans(&self) -> Option<String> {
        self.has_final_span().then(|| {
            "The final span runs to the end from the last event, failure or return; when load and \
             network never change, from a run's last reconfiguration."
                .into()
        })
    }

    /// With the objective, where no other column shows it.
    fn paths(&self) -> Vec<Column> {
        let objective = self.results.objective_of(&self.results.summary);
        let own = objective
            .definition()
            .column
            .is_none()
            .then(|| self.columns(objective, ColumnDetail::WithChange));
        [own.unwrap_or_default(), self.section(Section::Paths)].concat()
    }

    fn resources(&self) -> Vec<Column> {
        let busiest = self.summaries.iter().map(|row| row.busiest.as_ref());
        let names = busiest
            .map(|top| top.map_or(MISSING.into(), |top| format!("{} {}", top.kind, top.name)));
        let mut columns = self.section(Section::Resources);
        columns.extend(self.columns(Metric::Utilisation, ColumnDetail::MeanOnly));
        columns.push(Column::text("busiest", names));
        columns
    }

    fn moves_and_losses(&self) -> Vec<Column> {
        // A program that steps its simulations moves operators without a planner.
        let moved = self.values(Metric::Reconfigurations).flatten().any(|plans| plans.value > 0.0);
        let moves =
            if moved || self.has_planners() { self.section(Section::Moves) } else { Vec::new() };
        [moves, self.section(Section::Losses)].concat()
    }

    /// The phases of the first rows, and a note if some are left out.
    fn phases(&self) -> (Table, Option<String>) {
        // Each step of an autoscaler opens a phase, and the figures over time say more than those.
        let is_calm = |row: &&&Summary| {
            self.results.measured(row).all(|run| run.rescalings() <= MOST_RESCALINGS)
        };
        let all = self
            .summaries
            .iter()
            .filter(is_calm)
            .flat_map(|&row| row.phases.iter().map(move |phase| (row, phase)));
        let (rows, phases): (Vec<_>, Vec<_>) = all.take(2 * TERMINAL_ROWS).unzip();
        let mut labels = self.labels(&rows);
        let name = |name: &str| listed_marks(&self.results.templates, name.split(", ")).join(", ");
        labels.push(Column::text("phase", phases.iter().map(|phase| name(&phase.name))));
        let cells = |metric| phases.iter().map(move |phase| cell_value(&phase.metrics, metric));
        let means = |metric| cells(metric).map(|cell| Some(cell?.value));
        let starts = phases.iter().map(|phase| Some(phase.start_s));
        let mut values = vec![
            Column { unit: "s".into(), ..Column::numbers("from", MetricUnit::Count, starts) },
            Column::of_metric(Metric::MeanLatency, cells(Metric::MeanLatency)),
        ];
        for metric in PHASE_MEANS {
            values.push(Column::of_metric(metric, means(metric)).with_short_heading());
        }
        values.retain(Column::is_filled);
        let (shown, of) =
            (rows.len(), self.results.summary.iter().map(|row| row.phases.len()).sum::<usize>());
        let note = (shown < of)
            .then(|| format!("Shown are {shown} of {of} phases; phases.csv has them all."));
        (Table { title: "Phases, by the birth of a message".into(), labels, values }, note)
    }

    /// What `±` means, if it appears.
    pub(super) fn intervals(&self) -> Option<String> {
        self.values(Metric::MeanLatency).flatten().find(|cell| cell.margin.is_some())?;
        let many = self.results.points.iter().any(|point| point.instances > 1);
        Some(format!(
            "± is the 95% interval over {}.",
            if many { "instances" } else { "replications" }
        ))
    }

    /// Whose prices the cost has, if the scenario did not choose them and they may have counted.
    pub(super) fn default_prices(&self) -> Option<&'static str> {
        let mut nodes =
            self.summaries.iter().flat_map(|row| &*self.results.points[row.point].nodes);
        let applies = self.results.default_prices
            && self.has_nonzero(Metric::Cost)
            && nodes.any(|node| &*node.tier == Tier::Cloud.name());
        applies.then_some("Cost counts the cloud's messages at Azure IoT Hub's prices")
    }

    /// The same, with the remedy.
    pub(super) fn prices_note(&self) -> Option<String> {
        self.default_prices().map(|prices| format!("{prices}; `pricing` sets others."))
    }

    /// Explains the headings that a newcomer would wonder at.
    fn legend(&self) -> Vec<String> {
        if self.values(Metric::MeanLatency).all(|cell| cell.is_none()) {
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
        notes.extend(self.prices_note());
        notes.extend(self.has_nonzero(Metric::Lag).then(|| LAG.into()));
        notes.extend(self.has_nonzero(Metric::BlockedShare).then(|| {
            "Blocked is the largest share of the time in which an operator could not send.".into()
        }));
        notes.extend(self.has_nonzero(Metric::CatchUp).then(|| CATCH_UP.into()));
        let estimates = self.results.runs.iter().filter_map(|run| run.placed.estimate.as_ref());
        notes.extend(gap::legend(estimates));
        notes.extend(
            self.has_planners()
                .then(|| "Estimate, gap and nodes are those of the first placement.".into()),
        );
        notes
    }
}
