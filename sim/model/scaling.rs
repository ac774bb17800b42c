//! An instance with other numbers of replicas, and the cores that replicas have to share.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::{Application, Instance, NodeId, Placement, Scheduling, Topology, VertexId};

impl Application {
    /// The dedicated nodes that have more operators than cores, among them one that `counts` and is
    /// one of several replicas. Unless they share their cores, replicas make work out of nothing.
    pub(crate) fn crowded_by_replicas(
        &self,
        topology: &Topology,
        placement: &Placement,
        counts: impl Fn(VertexId) -> bool,
    ) -> BTreeSet<NodeId> {
        let is_replica = |&&v: &&VertexId| self.logical().siblings(v).len() > 1 && counts(v);
        let running = self.operators().iter().filter(|&&v| placement.runs(v));
        let hosts = running.clone().filter(is_replica).map(|&v| placement.node(v));
        let dedicated = hosts.filter(|&id| topology.node(id).scheduling == Scheduling::Dedicated);
        let mut residents = BTreeMap::from_iter(dedicated.map(|node| (node, 0)));
        for &operator in running {
            residents.entry(placement.node(operator)).and_modify(|count| *count += 1);
        }
        residents.retain(|&node, count| *count > topology.node(node).cores);
        residents.into_keys().collect()
    }
}

impl Instance {
    /// This instance with the replicas that a placement runs. They differ only where `best`, an
    /// autoscaler or an [`Action::Scale`](super::Action::Scale) has chosen their number.
    pub fn scaled_for(&self, placement: &Placement) -> Cow<'_, Self> {
        match placement.fits(&self.application) {
            true => Cow::Borrowed(self),
            false if placement.absent() == self.application.absent() => {
                Cow::Owned(self.with_counts(&placement.counts(&self.application)))
            }
            false => {
                let everyone = self.application.with_everyone();
                let mut application = everyone.with_counts(&placement.counts(&everyone));
                application.leave_out(placement.absent());
                Cow::Owned(self.with_application(application))
            }
        }
    }

    /// The same with so many replicas at each position of the graph as written.
    pub(crate) fn with_counts(&self, counts: &[usize]) -> Self {
        self.with_application(self.application.with_counts(counts))
    }

    pub(crate) fn with_application(&self, application: Application) -> Self {
        Self {
            application,
            topology: Arc::clone(&self.topology),
            pricing: self.pricing.clone(),
            timeline: self.timeline.clone(),
            ..*self
        }
    }

    /// For a search, which cannot follow [`Self::as_scaled`] move by move: every node that one of
    /// several elastic replicas may run on shares its cores.
    pub(crate) fn share_cores_of_replicas(&mut self) {
        let graph = self.application.logical();
        let several = self
            .application
            .scalable()
            .filter(|&v| graph.is_elastic(v) && graph.siblings(v).len() > 1);
        self.share_cores(BTreeSet::from_iter(several.flat_map(|first| self.candidates(first))));
    }

    fn share_cores(&mut self, nodes: impl IntoIterator<Item = NodeId>) {
        for node in nodes {
            if self.topology.node(node).scheduling == Scheduling::Dedicated {
                Arc::make_mut(&mut self.topology).share_cores(node);
            }
        }
    }

    /// [`Self::scaled_for`], in which the nodes that are crowded by elastic operators are shared.
    pub(super) fn as_scaled(&self, placement: &Placement) -> Cow<'_, Self> {
        let mut scaled = self.scaled_for(placement);
        let app = &scaled.application;
        if app.is_elastic() {
            let is_elastic = |replica| app.logical().is_elastic(replica);
            let crowded = app.crowded_by_replicas(&self.topology, placement, is_elastic);
            if !crowded.is_empty() {
                scaled.to_mut().share_cores(crowded);
            }
        }
        scaled
    }
}
