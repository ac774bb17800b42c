//! What `edgeplace place` prints: the estimates, where each vertex went, and why.

use std::collections::BTreeMap;

use indexmap::{IndexMap, IndexSet};

use super::statuses::{self, StatusCounts};
use super::sweep::{ShownPoints, describe};
use super::terminal::{headline, paragraph};
use super::{CellValue, Column, MISSING, Sheet, Table, gap};
use crate::model::wording::count;
use crate::report::copies::{MOST_NAMED, PlacedAlike, by_place, by_template, label};
use crate::scenario::NameSpace;
use crate::study::{
    Estimated, Mean, Metric, PlacementRecord, Placements, Status, replica_number, written_name,
};

/// A longer sweep is thinned out to about this many rows.
const MAX_ROWS: usize = 30;

const MAX_VERTICES: usize = 100;

/// So many copies of a template get a row of their own.
const MAX_EXCEPTIONS: usize = 6;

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
    let columns = Vec::from_iter(placed.map(|(placer, nodes)| {
        let nodes = nodes.iter().map(|(vertex, node)| (&**vertex, &**node));
        (placer, by_place(&placements.templates, nodes))
    }));
    let named = all.into_iter().map(|vertex| (vertex, vertex));
    let mut rows = Vec::new();
    for (template, copies) in by_template(&placements.templates, NameSpace::Vertices, named) {
        let places = columns.iter().map(|(_, places)| places.get(&template).map_or(&[][..], |p| p));
        rows.extend(template_rows(&template, &copies, &Vec::from_iter(places)));
    }
    let shown = || rows.iter().take(MAX_VERTICES);
    let values = columns
        .iter()
        .enumerate()
        .map(|(at, (placer, _))| Column::text(placer, shown().map(|(_, cells)| &*cells[at])));
    let table = Table {
        title: format!("Placements{}", which(placements)),
        labels: vec![Column::text("vertex", shown().map(|(label, _)| label))],
        values: values.collect(),
    };
    let what = if placements.templates.is_empty() { "vertices" } else { "rows" };
    let note = format!("Shown are {MAX_VERTICES} of {} {what}; --json has them all.", rows.len());
    (table, (rows.len() > MAX_VERTICES).then_some(note))
}

/// A row for all copies, and one for each of the first that some placer treats unlike the most.
/// `places` has an item for each placer.
fn template_rows(
    template: &str,
    copies: &[&str],
    places: &[&[PlacedAlike<'_>]],
) -> Vec<(String, Vec<String>)> {
    let row = |vertex: &str| {
        let node = |places: &&[PlacedAlike<'_>]| {
            let mut all = places.iter().flat_map(|alike| &alike.vertices);
            all.find(|own| own.0 == vertex).map_or(MISSING, |own| own.1).to_string()
        };
        (vertex.to_string(), places.iter().map(node).collect())
    };
    if copies.len() <= MOST_NAMED {
        return copies.iter().map(|vertex| row(vertex)).collect();
    }
    let cell = |places: &&[PlacedAlike<'_>]| match places {
        [] => MISSING.into(),
        [all] => all.place.clone(),
        _ => {
            let counted =
                |alike: &PlacedAlike<'_>| format!("{} on {}", alike.vertices.len(), alike.place);
            Vec::from_iter(places.iter().map(counted)).join(", ")
        }
    };
    let few = places.iter().flat_map(|places| places.iter().skip(1));
    let few =
        few.filter(|alike| alike.vertices.len() <= MAX_EXCEPTIONS).flat_map(PlacedAlike::names);
    let mut exceptions = Vec::from_iter(IndexSet::<_>::from_iter(few));
    exceptions.sort_by_key(|name| (name.len(), *name));
    let exceptions = exceptions.into_iter().take(MAX_EXCEPTIONS).map(row);
    let whole = (label(template, copies), places.iter().map(cell).collect());
    let below = |(vertex, cells)| (format!("of which {vertex}"), cells);
    [whole].into_iter().chain(exceptions.map(below)).collect()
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
        // Of many copies that are placed alike, the first speaks for the others.
        let placed = entry.explanations.iter().map(|why| (&*why.operator, &*why.node));
        let places = by_place(&placements.templates, placed);
        let mut others = BTreeMap::new();
        for alike in places.values().flatten() {
            let names = alike.names();
            match names.len() > MOST_NAMED {
                true => others.extend([(names[0], Some((names.len() - 1, &alike.place)))]),
                false => others.extend(names.into_iter().map(|name| (name, None))),
            }
        }
        for why in &entry.explanations {
            let Some(others) = others.get(&*why.operator) else { continue };
            text += &paragraph(
                &format!("{} on {}: {}", why.operator, why.node, why.reason),
                "  ",
                "    ",
            );
            for (node, obstacle) in why.turned_down.iter() {
                text += &paragraph(&format!("not {node}: {obstacle}"), "      ", "        ");
            }
            if let Some((more, place)) = others {
                let rest = format!("{more} more copies are on {place}; --json has their reasons");
                text += &paragraph(&rest, "      ", "        ");
            }
        }
    }
    text
}
