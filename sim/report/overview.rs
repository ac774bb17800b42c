//! The table and the notes of `edgeplace check`.

use std::collections::BTreeMap;
use std::time::Duration;

use indicatif::{HumanCount, HumanDuration};

use super::copies;
use super::tables::{Column, Sheet, Table};
use crate::metrics::MetricUnit;
use crate::model::wording::{count, listed};
use crate::model::{Bytes, Instance, NodeId, Rate, Role, Tier, VertexId};
use crate::study::{OperatorLoad, Overview};

const MAX_VERTICES: usize = 100;
const MAX_TRACES: usize = 20;

pub fn sheet(overview: &Overview) -> Sheet {
    let mut notes = vec![application(&overview.instance), topology(&overview.instance)];
    notes.extend(overview.traces.iter().take(MAX_TRACES).map(|trace| format!("Trace {trace}.")));
    let more = overview.traces.len().saturating_sub(MAX_TRACES);
    notes.extend((more > 0).then(|| format!("And {}.", count(more, "more trace"))));
    notes.extend(mobility(&overview.instance));
    notes.extend(scaling(&overview.instance).into_iter().chain(recovery(&overview.instance)));
    notes.extend(tenants(&overview.instance));
    notes.extend(overview.redraws.as_ref().map(|redraws| {
        format!("Redraws: {} rejected, until {} was feasible.", redraws.rejected, redraws.placer)
    }));
    notes.extend([runs(overview), cost(overview)]);
    let app = &overview.instance.application;
    let named = app.order().iter().map(|&vertex| (app.name(vertex), vertex));
    let rows = copies::unless_few(&overview.templates, named);
    let mut title = String::from("Rates, and each operator's load on one core");
    if overview.varies {
        title += ", in the first instance";
    }
    if rows.len() > MAX_VERTICES {
        let what = if overview.templates.is_empty() { "vertices" } else { "rows" };
        title += &format!(" ({MAX_VERTICES} of {} {what})", rows.len());
    }
    let tables = vec![Table { title, ..flows(overview, &rows[..rows.len().min(MAX_VERTICES)]) }];
    Sheet { caption: format!("{} is valid", overview.name), tables, notes }
}

/// Each row has its label, and a vertex or the copies of one.
fn flows(overview: &Overview, rows: &[(String, Vec<VertexId>)]) -> Table {
    let app = &overview.instance.application;
    let groups = || rows.iter().map(|(_, vertices)| &vertices[..]);
    let role = |vertex| match app.role(vertex) {
        Role::Source(_) => "source",
        Role::Operator(_) if app.logical().is_standby(vertex) => "standby",
        Role::Operator(_) => "operator",
        Role::Sink(_) => "sink",
    };
    let loads = BTreeMap::from_iter(overview.loads.iter().map(|load| (load.operator, load)));
    let name = |node| overview.instance.topology.node(node).name.as_str();
    let extreme = |heading, sign: f64, pick: fn(&OperatorLoad) -> (NodeId, f64)| {
        let picks = Vec::from_iter(groups().map(|vertices| {
            let each = vertices.iter().filter_map(|vertex| Some(pick(loads.get(vertex)?)));
            each.min_by(|a, b| (sign * a.1).total_cmp(&(sign * b.1)))
        }));
        [
            Column::numbers(heading, MetricUnit::Share, picks.iter().map(|pick| pick.map(|p| p.1))),
            Column::text("on", picks.iter().map(|pick| pick.map_or("", |(node, _)| name(node)))),
        ]
    };
    let rates = groups().map(|all| range(all.iter().map(|&v| app.flow(v).rate.0), Rate));
    let sizes = groups().map(|all| range(all.iter().map(|&v| app.flow(v).size.0), Bytes));
    let mut values = vec![
        Column::text("role", groups().map(|vertices| role(vertices[0]))),
        Column::numeric("rate", rates),
        Column::numeric("size", sizes),
    ];
    values.extend(extreme("least load", 1.0, |load| load.lowest));
    values.extend(extreme("most load", -1.0, |load| load.highest));
    let labels = vec![Column::text("vertex", rows.iter().map(|(label, _)| label))];
    Table { labels, values, ..Table::default() }
}

/// `10/s`, or `8/s to 12/s`.
fn range<T: ToString>(values: impl Iterator<Item = f64> + Clone, unit: fn(f64) -> T) -> String {
    let ends = [f64::min, f64::max].map(|end| values.clone().reduce(end).unwrap_or_default());
    let [least, most] = ends.map(|end| unit(end).to_string());
    if least == most { least } else { format!("{least} to {most}") }
}

fn application(instance: &Instance) -> String {
    let app = &instance.application;
    let (logical, sources, sinks) = (app.logical(), app.sources().count(), app.sinks().count());
    let replicas = || app.operators().iter().filter(|&&vertex| !logical.is_standby(vertex));
    let written = replicas().filter(|&&vertex| logical.is_first(vertex)).count();
    let mut operators = count(written, "operator");
    if replicas().count() > written {
        operators += &format!(" with {} in all", count(replicas().count(), "replica"));
    }
    let is_written = |&&[_, to]: &&[usize; 2]| !logical.at(to).any(|own| logical.is_standby(own));
    let parts = [
        count(sources, "source"),
        operators,
        count(sinks, "sink"),
        count(logical.streams().iter().filter(is_written).count(), "stream"),
        match app.path_count() {
            paths @ ..1e9 => count(paths as usize, "path"),
            paths => format!("{paths:.1e} paths"),
        },
    ];
    format!("Application: {}.", parts.join(", "))
}

fn scaling(instance: &Instance) -> Option<String> {
    let app = &instance.application;
    let elastic = app.scalable().filter(|&first| app.logical().is_elastic(first));
    let each = Vec::from_iter(elastic.map(|first| {
        let (now, most) = (app.logical().siblings(first).len(), app.max_replicas(first));
        format!("{} starts with {now} of up to {most} replicas", app.logical_name(first))
    }));
    (!each.is_empty()).then(|| format!("Scaling: {}.", listed(&each, 4)))
}

fn tenants(instance: &Instance) -> Option<String> {
    let all = Some(&instance.timeline.tenancies).filter(|all| !all.is_empty())?;
    let late = all.iter().filter(|own| own.is_ever_live() && !own.is_live_at_start()).count();
    let leaving = all.iter().filter(|own| own.is_ever_live() && own.until.0.is_finite()).count();
    let never = match all.iter().filter(|own| !own.is_ever_live()).count() {
        0 => String::new(),
        never => {
            format!(", and {never} whose `until` is drawn before their `from`, and that never run")
        }
    };
    let late = count(late, "source");
    Some(format!(
        "Arrivals: {late} with a `from`, {leaving} with an end{never}. The table has all at once."
    ))
}

fn recovery(instance: &Instance) -> Option<String> {
    let (app, recovery) = (&instance.application, instance.recovery);
    let protected = app.operators().iter().copied().filter(|&vertex| {
        app.logical().is_first(vertex) && app.operator(vertex).is_some_and(|own| own.standby)
    });
    let protected = Vec::from_iter(protected.map(|first| app.logical_name(first)));
    let parts = [
        (recovery.detect_after.0 > 0.0)
            .then(|| format!("a failure is detected after {}", recovery.detect_after)),
        recovery.checkpoints.map(|own| {
            let store = &instance.topology.node(own.store).name;
            format!("checkpoints go to {store} every {}", own.every)
        }),
        (!protected.is_empty()).then(|| format!("a standby protects {}", listed(&protected, 4))),
    ];
    let parts = Vec::from_iter(parts.into_iter().flatten());
    (!parts.is_empty()).then(|| format!("Recovery: {}.", parts.join("; ")))
}

fn topology(instance: &Instance) -> String {
    let topology = &instance.topology;
    let nodes = || topology.nodes().map(|node| topology.node(node));
    let tiers = [Tier::Edge, Tier::Fog, Tier::Cloud].map(|tier| {
        (
            nodes().filter(|node| !node.gateway && node.tier == tier).count(),
            format!("{} node", tier.name()),
        )
    });
    let gateways = nodes().filter(|node| node.gateway).count();
    let parts = tiers
        .into_iter()
        .chain([(gateways, "gateway".into()), (topology.links().len(), "link".into())]);
    let parts: Vec<_> =
        parts.filter(|part| part.0 > 0).map(|(number, noun)| count(number, &noun)).collect();
    format!("Topology: {}.", parts.join(", "))
}

fn mobility(Instance { topology, .. }: &Instance) -> Option<String> {
    let (cells, devices) = (&topology.coverage().cells, &topology.coverage().devices);
    let starts = match devices.iter().filter(|device| topology.is_offline(device.node)).count() {
        _ if devices.is_empty() => String::new(),
        0 => ", of which none starts out of range".into(),
        1 => ", of which 1 starts out of range".into(),
        outside => format!(", of which {outside} start out of range"),
    };
    let [cell_count, devices] = [count(cells.len(), "cell"), count(devices.len(), "device")];
    (!cells.is_empty()).then(|| format!("Mobility: {cell_count} and {devices}{starts}."))
}

fn runs(overview: &Overview) -> String {
    let factors = overview.factors;
    let mut text = format!("Study: {}", count(overview.runs as usize, "run"));
    // A sweep over these very numbers makes them no factors.
    if overview.runs > 1
        && factors.iter().map(|(number, _)| *number as f64).product::<f64>() == overview.runs as f64
    {
        let factors = factors.iter().filter(|(number, _)| *number > 1);
        let factors: Vec<_> = factors.map(|(number, noun)| count(*number, noun)).collect();
        text += &format!(" ({})", factors.join(" × "));
    }
    if overview.most_runs > overview.runs {
        text += &format!(", or up to {} to reach run.precision", overview.most_runs);
    }
    text + "."
}

fn cost(overview: &Overview) -> String {
    let time = match overview.cpu_time.0 {
        ..1.0 => "under a second".into(),
        seconds => {
            format!("roughly {}", HumanDuration(Duration::from_secs(seconds.min(1e15) as u64)))
        }
    };
    let visits = HumanCount(format!("{:.1e}", overview.visits).parse().unwrap_or(0.0) as u64);
    format!("Cost: about {visits} visits, which take {time} on one core, placing aside.")
}
