//! Makes an application of a directed graph whose attributes are our own keys.

pub(super) mod defaults;
mod homonyms;
pub(super) mod keys;
mod naming;
pub(super) mod paths;
mod unread;
pub(super) mod writing;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use petgraph::graph::{DiGraph, NodeIndex};

use super::converted::{Converted, Destination, ScenarioPart};
use super::graph::Graph;
use super::names::Naming;
use super::notes::{Note, Notes, Override};
use super::options::{ImportOptions, NameSource};
use super::wording::{brief, fold, some_of};
use crate::input::keys::Key;
use crate::input::keys::application::CARRIED_KEYS;
use crate::input::{Diagnostic, quantity};
use crate::model::MAX_VERTICES;
use crate::model::wording::count;
use defaults::RoleDefaults;
use homonyms::Homonyms;
use keys::{ImportedRole, TomlKeys, inline, value};
use writing::{ImportedStream, ImportedVertex};

pub fn convert(
    graph: &Graph,
    options: &ImportOptions,
    destination: Destination,
) -> Result<Converted, Diagnostic> {
    if options.has_topology_options() {
        return Err(Diagnostic::new(format!("`{}` is an application, but options for a topology were given", graph.file.name))
            .help("an application takes `default`, `names` and `rename`; a topology in DOT is a `graph` with `--`"));
    }
    graph.within(graph.nodes.len(), MAX_VERTICES, "vertices", None)?;
    let by_labels = options.names == Some(NameSource::Labels);
    unread::refuse_long(graph, by_labels)?;
    let mut naming = naming::name_vertices(graph, by_labels, &options.rename.0)?;
    let mut notes = graph.notes.clone();
    notes.extend(naming.note());
    let homonyms = Homonyms::find(graph);
    notes.extend(&homonyms.notes);
    let mut streams = streams(graph, &homonyms, &mut notes)?;
    refuse_cycles(graph, &streams, &naming)?;
    let mut vertices =
        vertices(graph, by_labels, &homonyms, &mut streams, &mut naming, &mut notes)?;
    let mut defaults = all_defaults(&vertices, options, &mut notes)?;
    let (here, home) =
        (Path::new(""), Path::new(graph.file.name).parent().unwrap_or(Path::new("")));
    let has_paths = || vertices.iter().any(|vertex| paths::has_relative_trace(&vertex.keys));
    match destination {
        Destination::File(out) => {
            let folder = out.parent().unwrap_or(here);
            vertices.iter_mut().for_each(|vertex| paths::rebase(&mut vertex.keys, home, folder));
            defaults.values_mut().for_each(|keys| paths::rebase(keys, here, folder));
        }
        Destination::Text if home != here && has_paths() => notes.push(format!(
            "the paths of traces hold only for a file in `{}` (--out)",
            brief(&home.to_string_lossy())
        )),
        _ => {}
    }

    let lines = defaults.iter().map(|(&role, keys)| writing::defaults(role, keys) + "\n");
    let toml = writing::streams(&vertices, &streams)
        + &lines.collect::<String>()
        + &writing::vertices(&vertices);
    let summary = format!("{}: {}", graph.format.name(), writing::counts(&vertices, &streams));
    Ok(Converted { section: ScenarioPart::Application, toml, summary, notes })
}

fn streams(
    graph: &Graph,
    homonyms: &Homonyms,
    notes: &mut Notes,
) -> Result<Vec<ImportedStream>, Diagnostic> {
    let (mut streams, mut first) = (Vec::<ImportedStream>::new(), BTreeMap::new());
    let keys = CARRIED_KEYS.iter().filter(|key| !homonyms.of_edges.contains(&fold(key.name)));
    let keys = Vec::from_iter(keys);
    for edge in &graph.edges {
        let at = *first.entry(edge.ends).or_insert(streams.len());
        if at == streams.len() {
            streams.push((edge.ends[0], edge.ends[1], TomlKeys::new()));
        }
        for &&Key { name, shape, .. } in &keys {
            let Some(text) = edge.attributes.get(&[&fold(name)]) else { continue };
            let read = match quantity::number(text) {
                Ok(number) if name == "probability" && number > 1.0 => {
                    Err(Diagnostic::new(format!("a probability cannot be {}", brief(text))))
                }
                _ => value(text, shape),
            };
            let keys = &mut streams[at].2;
            keys.retain(|(earlier, _)| *earlier != name);
            keys.push((name, read.map_err(|error| graph.blame_edge(edge, &fold(name), error))?));
        }
    }
    if streams.len() < graph.edges.len() {
        notes.push(format!(
            "merged {} into the first",
            count(graph.edges.len() - streams.len(), "repeated edge")
        ));
    }
    Ok(streams)
}

fn refuse_cycles(
    graph: &Graph,
    streams: &[ImportedStream],
    naming: &Naming,
) -> Result<(), Diagnostic> {
    let edges = streams.iter().map(|&(from, to, _)| (from as u32, to as u32));
    let flow = DiGraph::<(), ()>::from_edges(edges);
    let is_cycle = |part: &Vec<NodeIndex>| part.len() > 1 || flow.contains_edge(part[0], part[0]);
    let Some(cycle) = petgraph::algo::kosaraju_scc(&flow).into_iter().find(is_cycle) else {
        return Ok(());
    };
    let members: BTreeSet<usize> = cycle.into_iter().map(NodeIndex::index).collect();
    let closing =
        graph.edges.iter().rfind(|edge| edge.ends.iter().all(|end| members.contains(end)));
    let name = naming.list(closing.map(|edge| edge.ends[1]));
    let message = format!("the streams form a cycle through {}", naming.list(members));
    Err(graph.error(closing.and_then(|edge| edge.offset), message).help(format!(
        "an application has no loops; split {name} into an operator that sends and one that receives"
    )))
}

/// Gives each node a role, and an operator at either end of the graph the source or sink it needs.
fn vertices(
    graph: &Graph,
    by_labels: bool,
    homonyms: &Homonyms,
    streams: &mut Vec<ImportedStream>,
    naming: &mut Naming,
    notes: &mut Notes,
) -> Result<Vec<ImportedVertex>, Diagnostic> {
    let receivers: BTreeSet<usize> = streams.iter().map(|stream| stream.1).collect();
    let senders: BTreeSet<usize> = streams.iter().map(|stream| stream.0).collect();
    let (mut vertices, mut added, mut sought) = (Vec::new(), Vec::new(), Vec::new());
    for (index, node) in graph.nodes.iter().enumerate() {
        let blame = |name: &str, error| graph.blame_node(index, name, error);
        let (receives, sends) = (receivers.contains(&index), senders.contains(&index));
        // `node [cpu=5]` covers sources and sinks too, so only a vertex's own cost counts here.
        let given = |name: &str| {
            node.attributes.whole(name).filter(|_| !homonyms.of_vertices.contains(name))
        };
        let is_own = |name: &str| given(name).is_some() && !graph.inherits(index, name);
        let works = ["cpu", "time", "wait"].into_iter().any(is_own);
        let role = match given("role") {
            Some(name) => ImportedRole::named(name).map_err(|error| blame("role", error))?,
            None if works || receives == sends => ImportedRole::Operator,
            None if sends => ImportedRole::Source,
            None => ImportedRole::Sink,
        };
        if (role == ImportedRole::Source && receives) || (role == ImportedRole::Sink && sends) {
            let side = if role == ImportedRole::Source { "into" } else { "out of" };
            return Err(blame(
                "role",
                Diagnostic::new(format!("an edge leads {side} this {}", role.name())),
            ));
        }
        let mut looked_for = homonyms.of_vertices.clone();
        looked_for.extend(naming::LABELS.iter().filter(|_| by_labels).map(|name| name.to_string()));
        let mut read = |role: ImportedRole, is_added: bool| {
            // An added source or sink leaves the operator the keys that both could have.
            let keys = role
                .keys()
                .iter()
                .filter(|key| !is_added || !["on", "routing"].contains(&key.name));
            looked_for.extend(keys.clone().map(|key| fold(key.name)));
            let stated =
                keys.filter_map(|key| Some((key.name, key.shape, given(&fold(key.name))?)));
            let overruled = |key: &str| {
                let other = match key {
                    "cpu" => "time",
                    "time" => "cpu",
                    _ => return false,
                };
                graph.inherits(index, key) && is_own(other)
            };
            stated
                .filter(|(key, ..)| !overruled(key))
                .map(|(key, shape, text)| {
                    Ok((key, value(text, shape).map_err(|error| blame(key, error))?))
                })
                .collect::<Result<TomlKeys, Diagnostic>>()
        };
        let name = naming.names[index].clone();
        for (lacking, end) in [
            (!receives && role != ImportedRole::Source, ImportedRole::Source),
            (!sends && role != ImportedRole::Sink, ImportedRole::Sink),
        ] {
            if lacking {
                let new = graph.nodes.len() + added.len();
                streams.push(if end == ImportedRole::Source {
                    (new, index, TomlKeys::new())
                } else {
                    (index, new, TomlKeys::new())
                });
                added.push(ImportedVertex {
                    name: naming.namer.claim(&format!("{name}-{}", end.name())),
                    role: end,
                    keys: read(end, true)?,
                    comments: Vec::new(),
                });
            }
        }
        vertices.push(ImportedVertex {
            name,
            role,
            keys: read(role, false)?,
            comments: Vec::new(),
        });
        sought.push((role, looked_for));
    }
    if !added.is_empty() {
        let names: Vec<_> = added.iter().map(|vertex| &vertex.name).collect();
        notes.push(format!("added the sources and sinks that vertices at the graph's ends lack: {} (role=source, role=sink)", some_of(&names, 4)));
    }
    notes.extend(unread::notes(graph, &sought));
    vertices.append(&mut added);
    Ok(vertices)
}

/// The user's defaults, and assumed ones for what a vertex still lacks.
fn all_defaults(
    vertices: &[ImportedVertex],
    options: &ImportOptions,
    notes: &mut Notes,
) -> Result<RoleDefaults, Diagnostic> {
    let mut all = defaults::given(options)?;
    for role in ImportedRole::ALL {
        let mut assumed = defaults::assumed(role, role.needs(), &all, vertices);
        if let Some((first, _)) = assumed.first() {
            let text =
                format!("assumed for {}s that do not say: {}", role.name(), inline(&assumed));
            notes.push(Note(text, vec![Override::Default(role.name(), first)]));
            all.entry(role).or_default().append(&mut assumed);
        }
    }
    Ok(all)
}
