//! Makes results from an index and the finished runs. `run` and `report` both come through here,
//! which is why they give the same bytes.

use std::ops::Range;

use indexmap::IndexSet;
use rayon::prelude::*;

use super::description::Description;
use super::index::{Contender, DesignCell, Index, PointPlan};
use super::journal::Store;
use super::outcome::RunOutcome;
use super::sharding::OwnRuns;
use super::{Missing, Name, PointRecord, Results, RunRecord, Summary, warnings};

/// A cell's replications as far as the store decides them; `None` for each that it lacks.
pub fn outcomes(index: &Index, store: &Store, cell: DesignCell) -> Vec<Option<RunOutcome>> {
    let find = |replication| {
        index.run_keys(cell, replication).find_map(|key| store.runs.get(&key)).cloned()
    };
    index.points[cell.point].replications.gather(|batch| batch.map(find).collect())
}

/// The runs of one placer and planner at one point, and those of its baseline.
struct SummarySpan {
    point: usize,
    span: Range<usize>,
    baseline: Option<Range<usize>>,
}

pub fn assemble(
    index: &Index,
    description: Description,
    store: Store,
    part: &OwnRuns<'_>,
    shards: Vec<String>,
) -> Results {
    let (mut runs, mut groups) = (Vec::with_capacity(store.runs.len()), Vec::new());
    let mut missing = Missing { runs: 0, shards };
    // One baseline for all points, as tables and figures name only one. Merged folders or a swept
    // `compare` may give a point another first placer, or leave the baseline out.
    let named = |cell: DesignCell| {
        let plan = &index.points[cell.point];
        (&plan.placers[cell.placer].name, &plan.planners[cell.planner].name)
    };
    let reference = index.cells(0, 0).next().map(named);
    for (point, plan) in index.points.iter().enumerate() {
        let (mut spans, mut baseline) = (Vec::new(), 0..0);
        for first in index.cells(point, 0) {
            let start = runs.len();
            for cell in (0..plan.instances).map(|instance| DesignCell { instance, ..first }) {
                let found = (0..).zip(outcomes(index, &store, cell));
                for (replication, outcome) in found.filter(|found| part.has(cell, found.0)) {
                    missing.runs += u64::from(outcome.is_none());
                    runs.extend(outcome.map(|outcome| record(plan, cell, replication, outcome)));
                }
            }
            let is_baseline = Some(named(first)) == reference;
            if is_baseline {
                baseline = start..runs.len();
            }
            spans.push((start..runs.len(), is_baseline));
        }
        groups.extend(spans.into_iter().map(|(span, is_baseline)| SummarySpan {
            point,
            span,
            baseline: (!is_baseline).then(|| baseline.clone()),
        }));
    }
    let timed = index.problems().take_while(|_| !store.placing_times.is_empty());
    let timed = timed.flat_map(|(point, instance)| index.cells(point, instance));
    let placing_times = timed.filter_map(|cell| {
        let took = *index.placement_keys(cell).find_map(|key| store.placing_times.get(&key))?;
        Some(((cell.point, cell.instance, named(cell).0.clone()), took))
    });
    let placing_times = placing_times.collect();
    drop(store);
    let summary = groups.into_par_iter().filter_map(|SummarySpan { point, span, baseline }| {
        Summary::new(&runs, span, baseline.map(|span| &runs[span]), index.points[point].instances)
    });
    let mut results = Results {
        summary: summary.collect(),
        runs: runs.into(),
        placing_times,
        missing,
        description: description.into(),
        ..outline(index)
    };
    results.warnings.extend(warnings::of_results(&results, index));
    results
}

/// What is known of the results before any run.
pub fn outline(index: &Index) -> Results {
    let points = index.points.iter().map(|plan| PointRecord {
        params: plan.params.clone(),
        instances: plan.instances,
        graph: index.graphs.get(&plan.graph).cloned().unwrap_or_default(),
        nodes: index.nodes.get(&plan.nodes).cloned().unwrap_or_default(),
    });
    Results {
        name: index.name.clone(),
        version: index.version.clone(),
        command: index.command.clone(),
        figures: index.figures.clone(),
        templates: index.templates.clone(),
        default_prices: index.default_prices,
        params: index.swept_keys(),
        points: points.collect(),
        map: index.map.clone(),
        placers: names(index, |plan| &plan.placers),
        planners: names(index, |plan| &plan.planners),
        redraws: index.redraws(),
        warnings: index.warnings().collect(),
        notes: index.notes.len(),
        ..Results::default()
    }
}

fn record(plan: &PointPlan, cell: DesignCell, replication: u64, outcome: RunOutcome) -> RunRecord {
    let RunOutcome { status, reason, placed, measured } = outcome;
    RunRecord {
        point: cell.point,
        params: plan.params.clone(),
        instance: cell.instance,
        placer: plan.placers[cell.placer].name.clone(),
        planner: plan.planners[cell.planner].name.clone(),
        replication,
        status,
        reason,
        placed,
        measured,
    }
}

fn names(index: &Index, contenders: fn(&PointPlan) -> &[Contender]) -> Vec<Name> {
    let all = index.points.iter().flat_map(contenders).map(|contender| &contender.name);
    all.collect::<IndexSet<_>>().into_iter().cloned().collect()
}
