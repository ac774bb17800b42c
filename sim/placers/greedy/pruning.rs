//! Floors that hold for many groups of nodes at once, so that an operator in a large network does
//! not look at them all.

use std::collections::BTreeSet;

use super::leads::Lead;
use super::{Greedy, Horizon, MANY_ANCHORS, MANY_GROUPS, SHAVE};
use crate::estimate::{Proximity, Subtrees};
use crate::model::{Instance, NodeId, VertexId};
use crate::placers::draft::Draft;

/// The numbers of groups, and floors that stand for the others.
type NearAndFar = (BTreeSet<usize>, Vec<(f64, Lead)>);

/// Once so many operators have looked at all groups, it pays to find the nearest few hosts of each
/// node.
const FULL_SCANS: usize = 24;
const NEAREST: usize = 3;

/// On how many nodes an operator with many streams is tried for a cost that rules out others.
const PROBES: usize = 4;

impl Greedy<'_> {
    /// Makes what rules out many groups at once, when that starts to pay. For an operator with many
    /// `anchors` that is the least cost of its streams, by node.
    pub(super) fn prepare(
        &mut self,
        draft: &Draft<'_>,
        operator: VertexId,
        anchors: usize,
    ) -> Option<Vec<f64>> {
        let topology = &self.instance.topology;
        self.scans += usize::from(self.prunes);
        if self.scans == FULL_SCANS {
            self.proximity.get_or_insert_with(|| Proximity::new(topology, NEAREST));
        }
        let is_sum =
            self.horizon == Horizon::Aggregate && !(self.by_deadlines || self.by_worst_path);
        (self.prunes && is_sum && anchors > MANY_ANCHORS).then(|| {
            let subtrees = self.subtrees.get_or_insert_with(|| Subtrees::new(topology));
            let mut floors = subtrees.floors(&draft.estimator, &[operator]);
            floors.iter_mut().for_each(|floor| *floor *= SHAVE * self.score.unit.latency);
            floors
        })
    }

    /// The cost on one of the `open` nodes whose `floor` is least, if any of those is feasible.
    pub(super) fn probe(
        &self,
        draft: &mut Draft<'_>,
        operator: VertexId,
        open: impl Fn(NodeId) -> bool,
        floor: impl Fn(NodeId) -> f64,
    ) -> Option<f64> {
        let roomy = |&node: &NodeId| open(node) && draft.estimator.has_room(node, &[operator]);
        let mut nodes: Vec<_> = self.instance.candidates(operator).filter(roomy).collect();
        nodes.sort_by(|&a, &b| floor(a).total_cmp(&floor(b)));
        let first = nodes.into_iter().take(PROBES).find_map(|n| self.candidate(draft, operator, n));
        first.map(|candidate| candidate.rank.cost)
    }

    /// The groups to look at first, and the least that an operator adds on each type of machine
    /// elsewhere. `None` where it has to look at them all.
    pub(super) fn shortlist(
        &self,
        draft: &Draft<'_>,
        operator: VertexId,
        anchors: &[NodeId],
    ) -> Option<NearAndFar> {
        let Instance { application: app, topology, .. } = self.instance;
        let (placed, limit) = (&draft.estimator, app.operator(operator)?.allowed.as_deref());
        if let Some(nodes) = limit.filter(|nodes| self.prunes && nodes.len() <= MANY_GROUPS) {
            return Some((self.groups_led_by(nodes).collect(), Vec::new()));
        }
        let types = &self.proximity.as_ref().filter(|_| anchors.len() <= MANY_ANCHORS)?.types;
        let near = types.iter().flat_map(|own| anchors.iter().flat_map(|&from| own.nearest(from)));
        let far = types.iter().enumerate().filter_map(|(number, machine)| {
            let mut latency = placed.weight(operator) * machine.least(app, operator)?.0;
            for (stream, other) in placed.neighbours(operator) {
                if let Some(node) = placed.node(other).filter(|&node| topology.node(node).up) {
                    let beyond = Some(machine.beyond(node)).filter(|own| own.is_finite())?;
                    latency += self.weight_of(placed, operator, stream) * beyond;
                }
            }
            Some((SHAVE * self.price_of_floor() * latency, Lead::Far(number)))
        });
        Some((near.filter_map(|&(_, host)| self.groups.number(host)).collect(), far.collect()))
    }

    /// The groups whose first member is one of these nodes.
    pub(super) fn groups_led_by<'n>(
        &self,
        nodes: impl IntoIterator<Item = &'n NodeId>,
    ) -> impl Iterator<Item = usize> {
        let led = |&node| self.groups.number(node).filter(|&own| self.groups.get(own)[0] == node);
        nodes.into_iter().filter_map(led)
    }
}
