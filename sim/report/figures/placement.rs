//! Where each contender put the operators of the first instance.

use std::collections::BTreeMap;

use indexmap::{IndexMap, IndexSet};

use super::series::{ContenderSeries, SeriesSet};
use crate::model::depths;
use crate::report::chart::{
    Axis, Colour, Diagram, DiagramGrouping, DiagramVertex, Figure, Plot, Style,
};
use crate::report::copies::{by_place, label};
use crate::scenario::{NameSpace, Templates};
use crate::study::{Metric, RunRecord, Status, VertexRole, replica_number, written_name};

const TENANTS: &str = "Applications that come and go are where they last ran, and were not all there at once. Those that were rejected are left out.";

/// A contender's first run, if that is of the instance whose graph the results hold.
pub fn first_run<'a>(
    set: &SeriesSet<'a>,
    contender: &ContenderSeries<'_>,
) -> Option<&'a RunRecord> {
    set.results.runs_of(contender.at(set.first)?).first().filter(|run| run.instance == 0)
}

/// The node of each vertex when the run ends, or when it left. `None` if nothing ever ran.
fn nodes(run: &RunRecord) -> Option<BTreeMap<&str, &str>> {
    let first = run.placed.placement.as_ref()?.iter();
    let mut nodes = BTreeMap::from_iter(first.map(|(vertex, node)| (&**vertex, &**node)));
    let mut marks = run.measured.iter().flat_map(|run| &run.marks).peekable();
    let mut arrive_by = |time: f64, nodes: &mut BTreeMap<_, _>| {
        while let Some(mark) = marks.next_if(|mark| mark.at_s <= time) {
            nodes.extend(mark.started.iter().map(|(vertex, node)| (&**vertex, &**node)));
        }
    };
    for plan in run.measured.iter().flat_map(|run| &run.reconfigurations) {
        arrive_by(plan.at_s, &mut nodes);
        let changed = plan.moved.iter().chain(plan.started.iter());
        nodes.extend(changed.map(|(vertex, node)| (&**vertex, &**node)));
        nodes.retain(|vertex, _| {
            plan.scaled.get(written_name(vertex)).is_none_or(|&left| replica_number(vertex) <= left)
        });
    }
    arrive_by(f64::INFINITY, &mut nodes);
    Some(nodes).filter(|nodes| !nodes.is_empty())
}

/// The stem of each contender's files, in characters that any file system and LaTeX take.
pub fn stems(set: &SeriesSet<'_>) -> Vec<String> {
    let mut stems: Vec<String> = Vec::new();
    for contender in &set.contenders {
        let name = format!(
            "{} {}",
            contender.placer,
            if contender.plans() { contender.planner } else { "" }
        );
        let words =
            name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let mut stem =
            ["placement"].into_iter().chain(words).collect::<Vec<_>>().join("-").to_lowercase();
        stem.truncate(80);
        while stems.contains(&stem) {
            stem += &format!("-{}", stems.len() + 1);
        }
        stems.push(stem);
    }
    stems
}

/// A box for the copies of each template that are placed alike.
fn grouping(
    templates: &Templates,
    vertices: &[DiagramVertex],
    streams: &[(usize, usize)],
) -> Option<DiagramGrouping> {
    if templates.is_empty() {
        return None;
    }
    let depths = depths(vertices.len(), &Vec::from_iter(streams.iter().map(|&ends| ends.into())))?;
    let positions: BTreeMap<_, _> = vertices.iter().map(|own| &*own.name).zip(0..).collect();
    let (mut boxes, mut box_of) = (Vec::new(), vec![0; vertices.len()]);
    let placed = vertices.iter().map(|vertex| (&*vertex.name, &*vertex.node));
    for (template, places) in by_place(templates, placed) {
        for alike in places {
            let mut by_depth = IndexMap::<_, Vec<_>>::new();
            for name in alike.names() {
                by_depth.entry(depths[positions[name]]).or_default().push(name);
            }
            for names in by_depth.values() {
                names.iter().for_each(|name| box_of[positions[name]] = boxes.len());
                let site =
                    |name| templates.group(NameSpace::Nodes, &vertices[positions[name]].site);
                let first = &vertices[positions[names[0]]];
                let (site, colour) = match names.iter().all(|name| site(name) == site(&names[0])) {
                    true => (site(&names[0]), first.colour),
                    false => ("several sites".into(), Colour::hex(0x999999)),
                };
                let (name, node) = (label(&template, names), alike.place.clone());
                boxes.push(DiagramVertex { name, node, site, colour, ..*first });
            }
        }
    }
    Some(DiagramGrouping { boxes, box_of })
}

pub fn figures(set: &SeriesSet<'_>) -> Vec<Figure> {
    let Some(point) = set.results.points.get(set.first) else { return Vec::new() };
    // A node outside any site is a site of its own.
    let homes =
        point.nodes.iter().map(|node| (&*node.name, &**node.site.as_ref().unwrap_or(&node.name)));
    let homes: BTreeMap<_, _> = homes.collect();
    let runs = set.contenders.iter().map(|contender| first_run(set, contender));
    let placements: Vec<_> = runs.map(|run| Some((run?, nodes(run?)?))).collect();
    // Numbered over all placements, so that a site has one colour in all of them. Copies share one.
    let templates = &set.results.templates;
    let used = placements.iter().flatten().flat_map(|(_, nodes)| nodes.values());
    let used: IndexSet<_> = used.filter_map(|node| homes.get(node).copied()).collect();
    let mut sites: IndexSet<_> =
        used.iter().map(|site| templates.group(NameSpace::Nodes, site)).collect();
    sites.sort();
    let figure = |(run, nodes): &(&RunRecord, BTreeMap<&str, &str>), stem: String| {
        let graph = point.graph.with_vertices(nodes.keys().copied());
        let vertices = graph.vertices.iter().map(|vertex| {
            let node = *nodes.get(&*vertex.name)?;
            let site = *homes.get(node)?;
            let number = sites.get_index_of(&templates.group(NameSpace::Nodes, site))?;
            Some(DiagramVertex {
                name: vertex.name.to_string(),
                is_operator: vertex.role == VertexRole::Operator,
                node: node.into(),
                site: site.into(),
                colour: Style::site_colour(number),
            })
        });
        let vertices: Vec<_> = vertices.collect::<Option<_>>()?;
        let grouping = grouping(templates, &vertices, &graph.streams);
        let graph = Diagram { vertices, edges: graph.streams, grouping };
        let mut figure = Figure::along(stem, Axis::default(), Plot::Graph(graph));
        figure.notes.extend(set.first_point_note());
        let reason = run.reason.as_ref().filter(|_| run.status == Status::Infeasible);
        figure.notes.extend(reason.map(|reason| format!("Infeasible: {reason}.")));
        let has_tenants = Metric::Rejected.of(run).is_some();
        figure.notes.extend(has_tenants.then(|| TENANTS.into()));
        Some(figure)
    };
    placements
        .iter()
        .zip(stems(set))
        .filter_map(|(placement, stem)| figure(placement.as_ref()?, stem))
        .collect()
}
