//! Lists of nodes that are made once for all operators with the same `on`.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::{Instance, NodeId, VertexId};

#[derive(Default)]
pub struct ByLimit(BTreeMap<Option<*const NodeId>, Vec<NodeId>>);

impl ByLimit {
    /// What `make` gave for the first operator with this one's `on`.
    pub fn nodes(
        &mut self,
        instance: &Instance,
        operator: VertexId,
        make: impl FnOnce() -> Vec<NodeId>,
    ) -> &mut [NodeId] {
        self.0.entry(instance.candidates_key(operator)).or_insert_with(make)
    }
}

/// An operator for each different `on`, and one without.
pub fn one_per_limit(instance: &Instance) -> Vec<VertexId> {
    let operators = instance.application.operators().iter().copied();
    let mut seen = BTreeSet::new();
    operators.filter(|&operator| seen.insert(instance.candidates_key(operator))).collect()
}
