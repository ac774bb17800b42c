//! The placement that the scenario spells out.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::draft::Draft;
use super::{
    Entry, Explanation, OptionKind, OptionSpec, PlaceError, Placer, Problem, Proposal, explain,
};
use crate::model::{Instance, NodeId, VertexId};

pub const FIXED: &str = "fixed";

pub(super) const ENTRIES: &[Entry] = &[Entry {
    name: FIXED,
    summary: "The nodes that you name",
    options: &[
        OptionSpec {
            name: "on",
            kind: OptionKind::Assignment,
            default: None,
            help: "Each operator's node, as in { detect = \"north-1\" }; `file` may stand in for it",
        },
        OptionSpec {
            // The scenario's reader turns it into `on`.
            name: "file",
            kind: OptionKind::File,
            default: Some("none"),
            help: "A placement from `edgeplace place --save`, which `on` may change",
        },
    ],
    build: |options, _| Ok(Arc::new(Fixed(options.assignment("on").into_iter().collect()))),
}];

/// Node names by operator name. A replicated operator's name stands for all its replicas.
#[derive(Clone, Debug)]
pub(super) struct Fixed(pub BTreeMap<String, String>);

impl Placer for Fixed {
    fn suits(&self, instance: &Instance) -> Result<(), String> {
        self.assigned(&self.scaled(instance)).map(drop)
    }

    fn place(&self, problem: &Problem<'_>) -> Result<Proposal, PlaceError> {
        let scaled = if problem.scales {
            self.scaled(problem.instance)
        } else {
            Cow::Borrowed(problem.instance)
        };
        let (instance, problem) = (&*scaled, &Problem { instance: &scaled, ..*problem });
        let mut draft = Draft::for_feasibility(problem);
        for (operator, node) in self.assigned(instance).map_err(PlaceError::Failed)? {
            draft.estimator.place(operator, node);
        }
        let mut proposal = draft.finish()?;
        if problem.explain {
            proposal.explanations = explain(instance, &proposal.placement);
            for Explanation { reason, .. } in &mut proposal.explanations {
                *reason = format!("set by `on`; {reason}");
            }
        }
        Ok(proposal)
    }
}

impl Fixed {
    /// An elastic operator whose replicas are named one by one has as many as that.
    fn scaled<'a>(&self, instance: &'a Instance) -> Cow<'a, Instance> {
        let (app, graph) = (&instance.application, instance.application.logical());
        let mut counts = graph.counts();
        let by_replica =
            |&v: &VertexId| graph.is_elastic(v) && !self.0.contains_key(app.logical_name(v));
        for first in app.scalable().filter(by_replica) {
            let last = graph
                .slots(first)
                .rposition(|slot| self.0.contains_key(app.name(VertexId::new(slot))));
            last.into_iter().for_each(|last| counts[graph.position(first)] = last + 1);
        }
        if counts == graph.counts() {
            Cow::Borrowed(instance)
        } else {
            Cow::Owned(instance.with_counts(&counts))
        }
    }

    fn assigned(&self, instance: &Instance) -> Result<Vec<(VertexId, NodeId)>, String> {
        let topology = &instance.topology;
        let nodes = topology.nodes().map(|n| (topology.node(n).name.as_str(), n)).collect();
        let operators = instance.application.operators().iter();
        operators.map(|&v| Ok((v, self.node(instance, v, &nodes)?))).collect()
    }

    fn node(
        &self,
        instance: &Instance,
        operator: VertexId,
        nodes: &BTreeMap<&str, NodeId>,
    ) -> Result<NodeId, String> {
        let (app, name) = (&instance.application, instance.application.name(operator));
        let given = self.0.get(name).or_else(|| self.0.get(app.logical_name(operator)));
        let allowed = app.operator(operator).and_then(|o| o.allowed.as_deref());
        match (given, allowed) {
            (Some(node), _) => nodes.get(node.as_str()).copied().ok_or_else(|| {
                format!("`on` puts operator {name} on `{node}`, but no node has that name")
            }),
            (None, Some(&[only])) => Ok(only),
            (None, _) => Err(format!("`on` gives operator {name} no node; add {name} = \"NODE\"")),
        }
    }
}
