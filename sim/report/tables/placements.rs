//! What `edgeplace place` prints: the estimates, where each vertex went, and why.

use indexmap::{IndexMap, IndexSet};

use super::statuses::{self, StatusCounts};
use super::sweep::{ShownPoints, describe};
use super::terminal::{headline, paragraph};
use super::{CellValue, Column, MISSING, Sheet, Table, gap};
use crate::model::wording::count;
use crate::study::{
    Estimated, Mean, Metric, PlacementRecord, Placements, Status, replica_number, written_name,
};

/// A longer sweep is thinned out to about this many rows.
const MAX_ROWS: usize = 30;

const MAX_VERTICES: usize = 100;

/// One placer's instances at one point; never empty.
type PlacerEntries<'a> = Vec<&'a PlacementRecord>;

pub fn placements(placements: &Placements) -> Sheet {
    let mut rows: IndexMap<_, PlacerEntries<'_>> = IndexMap::new();
    for entry in &placements.entries {
        rows.entry((entry.point, &entry.placer)).or_default().push(entry);
    }
    let mut rows: Vec<_> = rows.into_values().collect();
    let mut notes =
        statuses::reasons(rows.iter().map(|row| status_counts(placements, row)), "instance");
    let mut points: Vec<_> = rows.iter().map(|row| (row[0].point, &row[0].params)).collect();
    points.dedup_by_key(|(point, _)| *point);
    let placers = first_instance(placements).len();
    let shown = ShownPoints::new(&placements.params, &points, MAX_ROWS / placers.max(1));
    rows.retain(|row| shown.has(row[0].point));

    let mut labels = shown.labels(&rows.iter().map(|row| row[0].point).collect::<Vec<_>>());
    labels.push(Column::text("placer", rows.iter().map(|row| &*row[0].placer)));
    labels.extend(statuses::columns(
        &rows.iter().map(|row| status_counts(placements, row)).collect::<Vec<_>>(),
    ));
    let estimates = Table { title: "Estimates".into(), labels, values: estimates(&rows) };
    let (nodes, left_out) = nodes(placements);
    notes.extend(shown.note("--json").into_iter().chain(left_out));
    let all = placements.entries.iter().filter_map(|entry| entry.placed.estimate.as_ref());
    notes.push("These are estimates; `edgeplace run` simulates.".into());
    notes.extend(gap::legend(all));

    let mut parts = vec![count(placers, "placer")];
    parts.extend((!placements.params.is_empty()).then(|| count(points.len(), "sweep point")));
    parts.push(count(rows.iter().map(Vec::len).max().unwrap_or(0), "instance"));
    let tables = shown.legend().into_iter().chain([estimates, nodes]);
    Sheet {
        caption: format!("{}: {}", placements.name, parts.join(", ")),
        tables: tables.filter(|table| !table.values.is_empty()).collect(),
        notes,
    }
}

/// Each placer's answer for the first instance of the first point.
pub fn first_instance(placements: &Placements) -> &[PlacementRecord] {
    let same =
        |a: &PlacementRecord, b: &PlacementRecord| (a.point, a.instance) == (b.point, b.instance);
    placements.entries.chunk_by(same).next().unwrap_or_default()
}

/// Says which instance that is, if there are others.
fn which(placements: &Placements) -> String {
    match first_instance(placements) {
        first @ [entry, ..] if first.len() < placements.entries.len() => {
            let point = describe(&placements.params, &entry.params);
            format!(
                " of instance {}{}{point}",
                entry.instance,
                if point.is_empty() { "" } else { " at " }
            )
        }
        _ => String::new(),
    }
}

fn status_counts<'a>(placements: &Placements, row: &PlacerEntries<'a>) -> StatusCounts<'a> {
    let with = |status| row.iter().copied().filter(move |entry| entry.placed.status == status);
    let example = with(Status::Failed).chain(with(Status::Infeasible)).next();
    StatusCounts {
        subject: row[0].placer.to_string(),
        point: example.map(|entry| describe(&placements.params, &entry.params)).unwrap_or_default(),
        runs: row.len(),
        infeasible: with(Status::Infeasible).count(),
        failed: with(Status::Failed).count(),
        reason: example.and_then(|entry| entry.placed.reason.as_deref()),
    }
}

/// A metric, and what a placement's estimate expects of it.
type Expectation = (Metric, fn(&Estimated) -> Option<f64>);

const EXPECTED: [Expectation; 11] = [
    (Metric::AggregateLatency, |estimate| Some(estimate.aggregate_latency_s)),
    (Metric::DeadlinesMissed, |estimate| estimate.deadlines_missed.map(|sinks| sinks as f64)),
    (Metric::ObjectiveLatency, |estimate| {
        estimate.objective_latency_s.filter(|&latency| latency != estimate.aggregate_latency_s)
    }),
    (Metric::LowerBound, |estimate| estimate.lower_bound_s),
    (Metric::AvoidableGap, |estimate| estimate.avoidable_gap),
    (Metric::MeanLatency, |estimate| Some(estimate.mean_latency_s)),
    (Metric::Makespan, |estimate| estimate.predicted_makespan_s),
    (Metric::Wan, |estimate| Some(estimate.wan_bytes_per_s)),
    (Metric::NodesUsed, |estimate| Some(estimate.nodes_used as f64)),
    (Metric::Cost, |estimate| Some(estimate.cost_usd_per_month)),
    (Metric::Power, |estimate| Some(estimate.power_w)),
];

fn estimates(rows: &[PlacerEntries<'_>]) -> Vec<Column> {
    let column = |(metric, expected): Expectation| {
        let cells = rows.iter().map(|row| {
            let values = row.iter().filter_map(|entry| expected(entry.placed.estimate.as_ref()?));
            let mean = Mean::of(&values.collect::<Vec<_>>())?;
            // Only what placers optimise gets its interval.
            let interval = metric == Metric::AggregateLatency;
            Some(if interval { CellValue::from(mean) } else { mean.mean.into() })
        });
        let cells: Vec<_> = cells.collect();
        let zeros = cells.iter().flatten().all(|cell| cell.value == 0.0);
        (!(zeros && metric.definition().hide_zeros)).then(|| Column::of_metric(metric, cells))
    };
    EXPECTED.into_iter().filter_map(column).filter(Column::is_filled).collect()
}

/// A row for each vertex and a column for each placer, and a note if vertices are left out.
fn nodes(placements: &Placements) -> (Table, Option<String>) {
    let first = first_instance(placements).iter();
    let placed = first.filter_map(|entry| Some((&entry.placer, entry.placed.placement.as_ref()?)));
    let mut all: IndexSet<&str> =
        placed.clone().flat_map(|(_, nodes)| nodes.iter().map(|(vertex, _)| &**vertex)).collect();
    // A replica that only a later placer runs belongs with the others of its operator.
    let written = IndexSet::<_>::from_iter(all.iter().map(|vertex| written_name(vertex)));
    all.sort_by_cached_key(|vertex| {
        (written.get_index_of(written_name(vertex)), replica_number(vertex))
    });
    let vertices = || all.iter().copied().take(MAX_VERTICES);
    let values = placed.map(|(placer, nodes)| {
        Column::text(
            placer,
            vertices().map(|vertex| nodes.get(vertex).map_or(MISSING, |node| node)),
        )
    });
    let table = Table {
        title: format!("Placements{}", which(placements)),
        labels: vec![Column::text("vertex", vertices())],
        values: values.collect(),
    };
    let note = format!("Shown are {MAX_VERTICES} of {} vertices; --json has them all.", all.len());
    (table, (all.len() > MAX_VERTICES).then_some(note))
}

/// For a terminal: why each operator of the first instance went where it did.
pub fn explanations(placements: &Placements) -> String {
    let mut text = String::new();
    for entry in first_instance(placements).iter().filter(|entry| !entry.explanations.is_empty()) {
        text += "\n";
        text += &headline(&format!(
            "{}: the reasons for its placement{}",
            entry.placer,
            which(placements)
        ));
        for why in &entry.explanations {
            text += &paragraph(
                &format!("{} on {}: {}", why.operator, why.node, why.reason),
                "  ",
                "    ",
            );
            for (node, obstacle) in why.turned_down.iter() {
                text += &paragraph(&format!("not {node}: {obstacle}"), "      ", "        ");
            }
        }
    }
    text
}
