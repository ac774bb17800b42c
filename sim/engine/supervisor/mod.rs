//! Answers failures in a run with checkpoints or standbys, and says when a checkpoint is due.

mod detection;
mod schedule;
mod steps;

use std::collections::{BTreeMap, BTreeSet};

use super::network::Network;
use super::wiring::Wiring;
use crate::model::{Application, Bytes, Instance, NodeId, Time, Topology, VertexId};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum RegionState {
    #[default]
    Running,
    /// What has not failed goes on until this time.
    Undetected(Time),
    /// It has rolled back, and waits for its operators' nodes and for the store.
    Down,
    /// It loads its checkpoint; and then it goes on at this time.
    Loading,
    Restarting(Time),
}

#[derive(Debug, Default)]
struct SupervisedRegion {
    state: RegionState,
    /// Whether a plan or a failure has put its checkpoint off.
    owes_checkpoint: bool,
    /// The failures of its latest outage, and whether that is over.
    failures: Vec<Time>,
    is_catching_up: bool,
}

#[derive(Clone, Copy, Debug)]
struct Takeover {
    at: Time,
    /// Whether the standby has all that the operator had.
    is_lossless: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum RecoveryStep {
    TakeOver(VertexId),
    /// A standby that has missed messages gets its operator's state.
    CopyState(VertexId),
    /// These go by region.
    RollBack(usize),
    Load(usize),
    Restart(usize),
    Resume(usize),
}

/// What the supervisor acts on.
pub struct Supervised<'a> {
    pub app: &'a Application,
    pub topology: &'a Topology,
    pub wiring: &'a mut Wiring,
    pub network: &'a mut Network,
    pub now: Time,
}

#[derive(Debug)]
pub struct Supervisor {
    detect_after: Time,
    restart_time: Time,
    /// With checkpoints: their store, their interval, and when the next is due.
    store: Option<NodeId>,
    every: Time,
    next_checkpoint: Time,
    /// The checkpoints that fell due in the measured span, and those that found the last in progress.
    due: u64,
    skipped: u64,
    /// By position in the graph as written.
    region_of: Vec<usize>,
    regions: Vec<SupervisedRegion>,
    takeovers: BTreeMap<VertexId, Takeover>,
    /// The operators that have lost their state since their region last started.
    dead: BTreeSet<VertexId>,
    /// The streams as written that have an end down or out of reach, by the positions of their ends.
    severed: BTreeSet<[usize; 2]>,
    /// The standbys that lack their operator's state.
    outdated: BTreeSet<VertexId>,
    /// By the time of a failure, how long the regions that it struck took to catch up.
    catch_ups: BTreeMap<Time, Option<Time>>,
}

impl Supervisor {
    /// `None` without checkpoints and standbys. Checkpoints fall on multiples from `start`.
    pub fn new(instance: &Instance, restart_time: Time, start: Time) -> Option<Self> {
        let (graph, checkpoints) = (instance.application.logical(), instance.recovery.checkpoints);
        if checkpoints.is_none() && !graph.has_standbys() {
            return None;
        }
        let every = checkpoints.map_or(Time::NEVER, |own| Time::from(own.every).max(Time::TICK));
        let first = Time(start.0 % every.0);
        let region_of = graph.regions();
        let count = region_of.iter().max().map_or(0, |last| last + 1);
        Some(Self {
            detect_after: instance.recovery.detect_after.into(),
            restart_time,
            store: checkpoints.map(|own| own.store),
            every,
            next_checkpoint: if checkpoints.is_some() && first > Time::ZERO {
                first
            } else {
                every
            },
            due: 0,
            skipped: 0,
            region_of,
            regions: (0..count).map(|_| SupervisedRegion::default()).collect(),
            takeovers: BTreeMap::new(),
            dead: BTreeSet::new(),
            severed: BTreeSet::new(),
            outdated: BTreeSet::new(),
            catch_ups: BTreeMap::new(),
        })
    }

    pub fn next_time(&self) -> Time {
        let regions = self.regions.iter().filter_map(|region| match region.state {
            RegionState::Undetected(time) | RegionState::Restarting(time) => Some(time),
            _ => None,
        });
        let takeovers = self.takeovers.values().map(|takeover| takeover.at);
        regions.chain(takeovers).fold(self.next_checkpoint, Time::min)
    }

    /// Whether a restart or a takeover is still to come.
    pub fn is_recovering(&self) -> bool {
        !self.takeovers.is_empty() || self.regions.iter().any(|r| r.state != RegionState::Running)
    }

    fn region(&self, app: &Application, vertex: VertexId) -> usize {
        self.region_of[app.logical().position(vertex)]
    }

    fn begin_outage(&mut self, region: usize, system: &mut Supervised<'_>) {
        if self.regions[region].is_catching_up {
            self.end_catch_up(region, system);
        }
        self.regions[region].failures.push(system.now);
    }

    fn end_catch_up(&mut self, number: usize, Supervised { network, .. }: &mut Supervised<'_>) {
        let (region, is_late) = (&mut self.regions[number], network.has_late_messages(number));
        let took = network.catch_up.close(number).filter(|_| region.is_catching_up && !is_late);
        region.is_catching_up = false;
        for failure in region.failures.drain(..) {
            let longest = self.catch_ups.entry(failure).or_insert(took);
            *longest = longest.zip(took).map(|(known, own)| known.max(own));
        }
    }

    /// At the end of the run: by the time of each failure that stopped anything, how long it took to
    /// catch up, if it did.
    pub fn finish(&mut self, system: &mut Supervised<'_>) -> BTreeMap<Time, Option<Time>> {
        (0..self.regions.len()).for_each(|region| self.end_catch_up(region, system));
        std::mem::take(&mut self.catch_ups)
    }
}

impl Supervised<'_> {
    fn is_up(&self, vertex: VertexId) -> bool {
        self.topology.node(self.wiring.placement.node(vertex)).up
    }

    /// Whether a standby works, and is not cut off from all its senders or from one of its operator's.
    fn is_fed(&self, standby: VertexId) -> bool {
        let (graph, node) = (self.app.logical(), |vertex| self.wiring.placement.node(vertex));
        let reaches = |from, to| self.topology.route(node(from), node(to), &mut Vec::new());
        let senders = self.app.upstream(standby).filter(|&v| graph.runs(v) && self.is_up(v));
        let (near, far): (Vec<_>, Vec<_>) = senders.partition(|&sender| reaches(sender, standby));
        let is_missed =
            |sender| near.is_empty() || graph.twin(standby).is_some_and(|own| reaches(sender, own));
        self.is_up(standby) && !far.into_iter().any(is_missed)
    }

    /// What an operator has to fetch from the store. There is nothing before the first checkpoint.
    fn stored_size(&self, region: usize, operator: VertexId) -> Bytes {
        let checkpoints = self.network.tasks.checkpoints.as_ref();
        let is_stored = checkpoints.is_some_and(|all| all.regions[region].is_stored);
        self.app.snapshot_size(operator) * f64::from(is_stored)
    }
}
