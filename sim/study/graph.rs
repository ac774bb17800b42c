//! An instance's graph and nodes, as far as a drawing of a placement needs them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};

use super::Name;
use crate::model::{Application, Role, Topology};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StoredGraph {
    /// In deployment order, so each comes after all that feed it.
    pub vertices: Vec<GraphVertex>,
    /// The positions in `vertices` of each stream's sender and receiver.
    pub streams: Vec<(usize, usize)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GraphVertex {
    pub name: Name,
    pub role: VertexRole,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum VertexRole {
    Source,
    Operator,
    Sink,
}

/// A node that can host a vertex.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GraphNode {
    pub name: Name,
    pub site: Option<Name>,
    /// `edge`, `fog` or `cloud`.
    pub tier: Name,
}

/// The name without the number of its replica: `count` for `count#3`.
pub fn written_name(vertex: &str) -> &str {
    let numbered = vertex.rsplit_once('#').filter(|(_, end)| end.parse::<usize>().is_ok());
    numbered.map_or(vertex, |(name, _)| name)
}

/// The position of a replica among those of its operator, from 1.
pub fn replica_number(vertex: &str) -> u64 {
    vertex.rsplit_once('#').and_then(|(_, end)| end.parse().ok()).unwrap_or(1)
}

/// The operator as written that a vertex is a replica or a standby of.
fn original(vertex: &str) -> &str {
    vertex.split('#').next().unwrap_or(vertex)
}

impl StoredGraph {
    pub(super) fn of(app: &Application) -> Self {
        let mut positions = vec![0; app.vertices().len()];
        let vertices = app.order().iter().enumerate().map(|(position, &vertex)| {
            positions[vertex.index()] = position;
            let role = match app.role(vertex) {
                Role::Source(_) => VertexRole::Source,
                Role::Operator(_) => VertexRole::Operator,
                Role::Sink(_) => VertexRole::Sink,
            };
            GraphVertex { name: app.name(vertex).into(), role }
        });
        let vertices = vertices.collect();
        let streams = app.streams().map(|stream| app.stream(stream));
        let ends = streams.map(|s| (positions[s.from.index()], positions[s.to.index()]));
        Self { vertices, streams: ends.collect() }
    }

    /// The same application with just these vertices, which may be other replicas and standbys.
    pub fn with_vertices<'a>(&self, names: impl Iterator<Item = &'a str>) -> Self {
        let names = BTreeSet::from_iter(names);
        if names == self.vertices.iter().map(|own| &*own.name).collect() {
            return self.clone();
        }
        let written = |position: usize| original(&self.vertices[position].name);
        let roles: IndexMap<_, _> =
            self.vertices.iter().map(|own| (original(&own.name), own.role)).collect();
        let is_standby = |name| written_name(name) != original(name);
        let known = names.into_iter().filter_map(|name| {
            let (rank, _, &role) = roles.get_full(original(name))?;
            Some(((rank, is_standby(name), replica_number(name)), (name, role)))
        });
        let known = Vec::from_iter(BTreeMap::from_iter(known).into_values());
        let mut copies = BTreeMap::<_, Vec<_>>::new();
        for (position, (name, _)) in known.iter().enumerate() {
            copies.entry(original(name)).or_default().push(position);
        }
        let copies = |name| copies.get(name).into_iter().flatten().copied();
        let mut streams = Vec::new();
        let ends = self.streams.iter().map(|&(from, to)| (written(from), written(to)));
        for (from, to) in IndexSet::<_>::from_iter(ends) {
            for sender in copies(from).filter(|&sender| !is_standby(known[sender].0)) {
                streams.extend(copies(to).map(|receiver| (sender, receiver)));
            }
        }
        let vertices = known.iter().map(|&(name, role)| GraphVertex { name: name.into(), role });
        Self { vertices: vertices.collect(), streams }
    }

    pub fn operators(&self) -> impl Iterator<Item = &str> {
        self.vertices.iter().filter(|own| own.role == VertexRole::Operator).map(|own| &*own.name)
    }

    pub(super) fn has_replicas(&self) -> bool {
        self.vertices.iter().any(|vertex| vertex.name.contains('#'))
    }
}

impl GraphNode {
    pub(super) fn all(topology: &Topology) -> Arc<[Self]> {
        let nodes = topology.nodes().map(|node| topology.node(node)).filter(|node| !node.gateway);
        let nodes = nodes.map(|node| Self {
            name: node.name.as_str().into(),
            site: node.site.map(|site| topology.sites()[site].name.as_str().into()),
            tier: node.tier.name().into(),
        });
        nodes.collect()
    }
}
