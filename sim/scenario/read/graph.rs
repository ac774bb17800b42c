//! The application's graph as written or generated: who feeds whom, and in which role.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use petgraph::algo::{astar, kosaraju_scc};
use petgraph::graph::DiGraph;
use petgraph::visit::EdgeRef;

use super::generate;
use crate::input::Diagnostic;
use crate::input::limits::MAX_STREAMS;
use crate::model::{MAX_VERTICES, Seed, depths};
use crate::scenario::tree::Value;
use crate::scenario::tree::at_most;

/// Each role, and the table that declares vertices in it.
pub const ROLES: [(&str, &str); 3] =
    [("source", "sources"), ("operator", "operators"), ("sink", "sinks")];

pub struct WrittenVertex<'a> {
    /// `source`, `operator` or `sink`.
    pub role: &'static str,
    /// Its own table.
    pub table: Option<&'a Value>,
    /// That table, or else where it is first named.
    pub place: &'a Value,
    /// False where a generator withholds the default window.
    pub windowed: bool,
    pub inputs: usize,
    /// Positions in [`WrittenGraph::streams`].
    pub outputs: Vec<usize>,
}

pub struct WrittenStream<'a> {
    pub from: usize,
    pub to: usize,
    /// The stream's table, or the generator's.
    pub place: &'a Value,
}

/// Vertices are in the order in which streams first name them.
#[derive(Default)]
pub struct WrittenGraph<'a> {
    pub vertices: IndexMap<String, WrittenVertex<'a>>,
    pub streams: Vec<WrittenStream<'a>>,
}

impl<'a> WrittenGraph<'a> {
    pub fn read(table: &'a Value, draws: Seed) -> Result<Self, Diagnostic> {
        let mut graph = Self::default();
        match (table.get("generate"), table.get("streams")) {
            (Some(generator), None) => {
                let generated = generate::draw(table, generator, draws)?;
                for [from, to] in &generated.streams {
                    graph.add_stream([(from, generator), (to, generator)], generator);
                }
                generated.unwindowed.iter().for_each(|name| graph.vertices[name].windowed = false);
            }
            (Some(generator), Some(_)) => {
                let error =
                    generator.key_error("the application has both `generate` and `streams`");
                return Err(error.help("keep one of them"));
            }
            _ => graph.add_written(table.need("streams", "[\"camera -> detect -> lights\"]")?)?,
        }
        at_most(graph.vertices.len() as f64, MAX_VERTICES as f64, "vertices", table)?;
        for vertex in graph.vertices.values_mut() {
            let position =
                if vertex.inputs == 0 { 0 } else { 1 + usize::from(vertex.outputs.is_empty()) };
            vertex.role = ROLES[position].0;
        }
        graph.refuse_cycle()?;
        graph.declare(table)?;
        Ok(graph)
    }

    fn add_stream(&mut self, ends: [(&str, &'a Value); 2], place: &'a Value) -> [usize; 2] {
        let [from, to] = ends.map(|(name, place)| {
            let entry = self.vertices.entry(name.into());
            let index = entry.index();
            let outputs = Vec::new();
            entry.or_insert(WrittenVertex {
                role: "",
                table: None,
                place,
                windowed: true,
                inputs: 0,
                outputs,
            });
            index
        });
        self.vertices[from].outputs.push(self.streams.len());
        self.vertices[to].inputs += 1;
        self.streams.push(WrittenStream { from, to, place });
        [from, to]
    }

    fn add_written(&mut self, list: &'a Value) -> Result<(), Diagnostic> {
        at_most(list.items().len() as f64, MAX_STREAMS as f64, "streams", list)?;
        let mut seen = BTreeSet::new();
        for stream in list.items() {
            let (from, to) = (stream.need("from", "\"track\"")?, stream.need("to", "\"archive\"")?);
            if let Some(name) = [from, to].into_iter().find(|name| name.text().contains('#')) {
                return Err(name.error("a vertex's name cannot hold `#`, which marks replicas"));
            }
            if !seen.insert(self.add_stream([(from.text(), from), (to.text(), to)], stream)) {
                let error =
                    to.error(format!("the stream {} → {} is given twice", from.text(), to.text()));
                return Err(
                    error.help("name each stream once; a new chain can start at any vertex")
                );
            }
        }
        match seen.is_empty() {
            true => Err(list
                .error("the application has no streams")
                .help("add one, as in \"camera -> lights\"")),
            false => Ok(()),
        }
    }

    pub fn name(&self, vertex: usize) -> &str {
        self.vertices.get_index(vertex).map_or("", |(name, _)| name)
    }

    /// Its nodes and edges are numbered as the vertices and streams are.
    fn digraph(&self) -> DiGraph<(), ()> {
        DiGraph::from_edges(self.streams.iter().map(|edge| (edge.from as u32, edge.to as u32)))
    }

    /// The number of streams on the longest path to each vertex.
    pub fn depths(&self) -> Vec<usize> {
        let edges: Vec<_> = self.streams.iter().map(|edge| [edge.from, edge.to]).collect();
        depths(self.vertices.len(), &edges).unwrap_or_default()
    }

    /// Names a way round from the first vertex that lies on a cycle.
    fn refuse_cycle(&self) -> Result<(), Diagnostic> {
        let graph = self.digraph();
        let mut component = vec![0; self.vertices.len()];
        for (number, members) in kosaraju_scc(&graph).iter().enumerate() {
            members.iter().for_each(|member| component[member.index()] = number);
        }
        let on_cycle = graph
            .edge_references()
            .filter(|edge| component[edge.source().index()] == component[edge.target().index()]);
        let Some(closing) = on_cycle.min_by_key(|edge| edge.target()) else { return Ok(()) };
        let way = astar(&graph, closing.target(), |at| at == closing.source(), |_| 1, |_| 0);
        let ring = way.into_iter().flat_map(|(_, way)| way).chain([closing.target()]);
        let names: Vec<_> = ring.map(|vertex| self.name(vertex.index())).collect();
        let error = self.streams[closing.id().index()]
            .place
            .error(format!("the streams form a cycle: {}", names.join(" → ")));
        let name = self.name(closing.target().index());
        Err(error.help(match &names[..] {
            [_, between @ .., _] if !between.is_empty() => format!(
                "an application has no loops; split `{name}` into an operator that sends and one \
                 that receives, as in \"{name}-send -> {} -> {name}-receive\", and give both the \
                 same `on` to keep them on one node",
                between.join(" -> ")
            ),
            _ => format!(
                "an application has no loops; remove this stream, or split `{name}` into an \
                 operator that sends and one that receives"
            ),
        }))
    }

    /// Gives each vertex its table, and holds the table's role to the vertex's position.
    fn declare(&mut self, table: &'a Value) -> Result<(), Diagnostic> {
        let sizes_vary = table.get("generate").is_some_and(Value::has_draws);
        let mut unused = None;
        for (role, section) in ROLES {
            for (name, entry) in table.entries_of(section) {
                match self.vertices.get_mut(name) {
                    None if sizes_vary && generate::could_name(role, name) => {}
                    None => unused = unused.or(Some((role, name, entry))),
                    Some(vertex)
                        if vertex.table.is_some() || entry.implied && vertex.role != role =>
                    {
                        let error = entry.key_error(format!(
                            "`{name}` is among the {}s, not the {section}",
                            vertex.role
                        ));
                        return Err(error.help("each name has one role"));
                    }
                    Some(vertex) => {
                        (vertex.role, vertex.table, vertex.place) = (role, Some(entry), entry)
                    }
                }
            }
        }
        let has_defaults = |role| table.get("defaults").is_some_and(|defaults| defaults.has(role));
        let stray = self.vertices.iter().find(|(_, v)| v.table.is_none() && !has_defaults(v.role));
        if let Some((name, vertex)) = stray {
            let role = vertex.role;
            if table.has("generate") {
                let error = vertex.place.key_error(format!("the generated {role}s have no keys"));
                return Err(error.help(format!("give them under application.defaults.{role}")));
            }
            let declared = ROLES.iter().flat_map(|(_, section)| table.entries_of(section));
            let error =
                vertex.place.error(format!("no source, operator or sink is called `{name}`"));
            return Err(match crate::input::near(name, declared.map(|entry| entry.0)) {
                Some(meant) => error.help(format!("did you mean `{meant}`?")),
                None => error.help(format!("add {role}s.{name}, or application.defaults.{role}")),
            });
        }
        if let Some((role, name, entry)) = unused {
            let message = match entry.implied {
                true => format!("no {role} is called `{name}`"),
                false => format!("{role} `{name}` is in no stream"),
            };
            let peers = self.vertices.iter().filter(|(_, vertex)| vertex.role == role);
            return Err(entry
                .key_error(message)
                .suggest(name, peers.map(|(name, _)| name.as_str())));
        }
        self.vertices.iter().try_for_each(|(name, vertex)| fits_position(name, vertex))
    }
}

fn fits_position(name: &str, vertex: &WrittenVertex<'_>) -> Result<(), Diagnostic> {
    let (wrong, fix) = match (vertex.role, vertex.inputs > 0, !vertex.outputs.is_empty()) {
        ("source", true, _) => ("has an input", "a source only sends; make it an operator"),
        ("sink", _, true) => ("has an output", "a sink only receives; make it an operator"),
        ("operator", false, _) => ("has no input", "add a stream that reaches it from a source"),
        ("operator", _, false) => ("has no output", "add a stream that leads from it to a sink"),
        _ => return Ok(()),
    };
    Err(vertex.place.key_error(format!("{} `{name}` {wrong}", vertex.role)).help(fix))
}
