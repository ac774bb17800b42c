//! Answers failures in a run with checkpoints or standbys, and says when a checkpoint is due.

use std::collections::{BTreeMap, BTreeSet};

use super::network::Network;
use super::wiring::{TransferKind, Wiring};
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

    /// Comes before every rewiring. It freezes what must lose nothing, and takes that out of `afresh`.
    pub fn notice(
        &mut self,
        afresh: &mut BTreeSet<VertexId>,
        broken: &[(VertexId, TransferKind)],
        system: &mut Supervised<'_>,
    ) {
        let (app, mut struck) = (system.app, BTreeSet::new());
        for &operator in app.operators().iter().filter(|&&v| app.logical().is_standby(v)) {
            if afresh.contains(&operator) || !system.is_up(operator) {
                self.outdated.insert(operator);
            }
        }
        for &operator in app.operators().iter().filter(|&&v| !app.logical().is_standby(v)) {
            struck.extend(self.notice_operator(operator, afresh, system));
        }
        for &(operator, kind) in broken {
            let region = self.region(app, operator);
            match kind {
                TransferKind::Rescaling if self.store.is_some() => {
                    _ = struck.insert((region, true))
                }
                TransferKind::Restoration => self.regions[region].state = RegionState::Down,
                _ => {}
            }
        }
        if self.store.is_some() {
            let severed = self.find_severed(system);
            struck.extend(
                severed.difference(&self.severed).map(|ends| (self.region_of[ends[0]], true)),
            );
            self.severed = severed;
        }
        for (region, restarts) in struck {
            self.begin_outage(region, system);
            let state = &mut self.regions[region].state;
            if restarts && *state == RegionState::Running {
                *state = RegionState::Undetected(system.now + self.detect_after);
            }
        }
        system.wiring.frozen = self.frozen(system);
        afresh.retain(|operator| !system.wiring.frozen.contains(operator));
        self.abort_checkpoints(system);
    }

    /// Gives its region if it has just failed, and whether that has to restart.
    fn notice_operator(
        &mut self,
        operator: VertexId,
        afresh: &mut BTreeSet<VertexId>,
        system: &Supervised<'_>,
    ) -> Option<(usize, bool)> {
        let (region, is_up) = (self.region(system.app, operator), system.is_up(operator));
        let standby = system.app.logical().twin(operator).filter(|&standby| system.is_up(standby));
        let is_ready = standby.is_some_and(|standby| !self.outdated.contains(&standby));
        let was_kept = self.takeovers.get(&operator).is_some_and(|takeover| takeover.is_lossless);
        let has_failed = !is_up || afresh.contains(&operator) || was_kept;
        let state = &mut self.regions[region].state;
        let is_stopped = !matches!(state, RegionState::Running | RegionState::Undetected(_));
        if is_stopped && has_failed {
            *state = RegionState::Down;
        }
        let is_lossless = has_failed && is_ready && !is_stopped && !self.dead.contains(&operator);
        let is_new = !self.takeovers.contains_key(&operator);
        if is_lossless || !is_up && standby.is_some() {
            let at = system.now + self.detect_after;
            let takeover = self.takeovers.entry(operator).or_insert(Takeover { at, is_lossless });
            takeover.is_lossless &= is_lossless;
            if takeover.is_lossless {
                return is_new.then_some((region, false));
            }
        } else {
            self.takeovers.remove(&operator);
        }
        if self.store.is_none() {
            afresh.extend(was_kept.then_some(operator));
            return None;
        }
        // To move an operator that waits for its restart is no failure.
        (has_failed && self.dead.insert(operator) && !(is_stopped && is_up))
            .then_some((region, true))
    }

    fn find_severed(&self, system: &Supervised<'_>) -> BTreeSet<[usize; 2]> {
        let (graph, placement) = (system.app.logical(), &system.wiring.placement);
        let counts = |&end: &VertexId| {
            graph.runs(end) && !graph.is_standby(end) && !self.takeovers.contains_key(&end)
        };
        let streams = system.app.streams().map(|id| system.app.stream(id)).map(|s| [s.from, s.to]);
        let severed = streams.filter(|ends| {
            ends.iter().all(counts)
                && !system.topology.joins(placement.node(ends[0]), placement.node(ends[1]))
        });
        severed.map(|ends| ends.map(|end| graph.position(end))).collect()
    }

    fn frozen(&self, system: &Supervised<'_>) -> BTreeSet<VertexId> {
        let app = system.app;
        let is_frozen = |&vertex: &VertexId| match self.regions[self.region(app, vertex)].state {
            _ if app.sink(vertex).is_some() => false,
            RegionState::Running | RegionState::Undetected(_) => {
                self.dead.contains(&vertex)
                    || self.takeovers.get(&vertex).is_some_and(|takeover| takeover.is_lossless)
                    || self.store.is_some() && app.source(vertex).is_some() && !system.is_up(vertex)
            }
            _ => true,
        };
        app.vertices().filter(is_frozen).collect()
    }

    /// By region: whether a failure holds a part of it up.
    fn broken(&self, app: &Application) -> Vec<bool> {
        let mut broken =
            Vec::from_iter(self.regions.iter().map(|r| r.state != RegionState::Running));
        self.severed.iter().for_each(|ends| broken[self.region_of[ends[0]]] = true);
        self.takeovers.keys().for_each(|&operator| broken[self.region(app, operator)] = true);
        broken
    }

    /// By region: whether a barrier could be held up, and would hold other inputs with it.
    fn disturbed(&self, Supervised { app, wiring, .. }: &Supervised<'_>) -> Vec<bool> {
        let mut disturbed = self.broken(app);
        for vertex in wiring.paused().into_iter().filter(|&v| !app.logical().is_standby(v)) {
            disturbed[self.region(app, vertex)] = true;
        }
        disturbed
    }

    pub fn abort_checkpoints(&mut self, system: &mut Supervised<'_>) {
        for (region, is_disturbed) in self.disturbed(system).into_iter().enumerate() {
            if is_disturbed && system.network.has_checkpoint_in_progress(region) {
                system.network.abort_checkpoint(region, system.now);
                self.regions[region].owes_checkpoint = true;
            }
        }
    }

    /// Begins the checkpoints that are due, and watches the regions that are whole again. One that
    /// falls due while the last is in progress is left out.
    pub fn carry_on(&mut self, system: &mut Supervised<'_>) {
        if self.next_checkpoint <= system.now {
            self.next_checkpoint = system.now + self.every;
            for (number, region) in self.regions.iter_mut().enumerate() {
                region.owes_checkpoint = !system.network.has_checkpoint_in_progress(number);
            }
        }
        let waits =
            |region: &SupervisedRegion| !region.failures.is_empty() && !region.is_catching_up;
        if !self.regions.iter().any(|region| region.owes_checkpoint || waits(region)) {
            return;
        }
        let (broken, disturbed) = (self.broken(system.app), self.disturbed(system));
        let has_store = self.store.is_some_and(|store| system.topology.node(store).up);
        for (number, region) in self.regions.iter_mut().enumerate() {
            if waits(region) && !broken[number] {
                region.is_catching_up = true;
                system.network.catch_up.watch(system.app, number, system.now);
            }
            if region.owes_checkpoint && has_store && !disturbed[number] {
                region.owes_checkpoint = false;
                system.network.begin_checkpoint(system.app, number, system.now);
            }
        }
    }

    /// The next thing to do at this instant, if any.
    pub fn next_step(&self, system: &Supervised<'_>) -> Option<RecoveryStep> {
        let Supervised { app, wiring, now, .. } = system;
        let due = self.takeovers.iter().find(|(_, takeover)| takeover.at <= *now);
        let has_transfer = |kind, of: &dyn Fn(VertexId) -> bool| {
            wiring.transfers().any(|(operator, own)| own == kind && of(operator))
        };
        let of_region = |(number, region): (usize, &SupervisedRegion)| match region.state {
            RegionState::Undetected(time) if time <= *now => Some(RecoveryStep::RollBack(number)),
            RegionState::Down if self.can_load(number, system) => Some(RecoveryStep::Load(number)),
            RegionState::Loading => {
                let is_own = |operator| self.region(app, operator) == number;
                (!has_transfer(TransferKind::Restoration, &is_own))
                    .then_some(RecoveryStep::Restart(number))
            }
            RegionState::Restarting(time) if time <= *now => Some(RecoveryStep::Resume(number)),
            _ => None,
        };
        let can_copy = |&&standby: &&VertexId| {
            app.logical().twin(standby).is_some_and(|operator| {
                let [from, to] = [operator, standby].map(|vertex| wiring.placement.node(vertex));
                !wiring.frozen.contains(&operator) && system.topology.joins(from, to)
            }) && !has_transfer(TransferKind::Copy, &|own| own == standby)
        };
        (due.map(|(&operator, _)| RecoveryStep::TakeOver(operator)))
            .or_else(|| self.regions.iter().enumerate().find_map(of_region))
            .or_else(|| self.outdated.iter().find(can_copy).copied().map(RecoveryStep::CopyState))
    }

    /// The operators of a region, standbys aside.
    fn operators(&self, region: usize, app: &Application) -> Vec<VertexId> {
        let own = |&v: &VertexId| self.region(app, v) == region && !app.logical().is_standby(v);
        app.operators().iter().copied().filter(own).collect()
    }

    fn can_load(&self, region: usize, system: &Supervised<'_>) -> bool {
        self.operators(region, system.app).into_iter().all(|operator| {
            let node = system.wiring.placement.node(operator);
            let store = self.store.filter(|_| system.stored_size(region, operator).0 > 0.0);
            system.topology.joins(store.unwrap_or(node), node)
        })
    }

    /// Takes a step as far as the rewiring that has to follow.
    pub fn take(&mut self, step: RecoveryStep, system: &mut Supervised<'_>) {
        let Supervised { app, topology, now, .. } = *system;
        match step {
            RecoveryStep::TakeOver(operator) => {
                self.takeovers.remove(&operator);
                system.wiring.fail_over(operator, system.network, topology, now);
                self.outdated.extend(app.logical().twin(operator));
                system.wiring.cancel_transfers(|own| app.logical().twin(own) == Some(operator));
                let region = self.region(app, operator);
                if matches!(
                    self.regions[region].state,
                    RegionState::Loading | RegionState::Restarting(_)
                ) {
                    self.regions[region].state = RegionState::Down;
                }
            }
            RecoveryStep::CopyState(standby) => {
                let ends = [app.logical().twin(standby).unwrap_or(standby), standby];
                let ends = ends.map(|vertex| system.wiring.placement.node(vertex));
                let (copy, state) = ((standby, TransferKind::Copy), app.snapshot_size(standby));
                system.wiring.transfer(copy, ends, state, system.network);
                if system.wiring.transfers().all(|other| other != copy) {
                    self.outdated.remove(&standby);
                }
            }
            RecoveryStep::RollBack(region) => {
                self.regions[region].state = RegionState::Down;
                system.wiring.cancel_transfers(|operator| self.region(app, operator) == region);
                let own = app.operators().iter().filter(|&&v| self.region(app, v) == region);
                let standbys = Vec::from_iter(own.filter(|&&v| app.logical().is_standby(v)));
                self.outdated.extend(standbys);
            }
            RecoveryStep::Load(region) => {
                self.regions[region].state = RegionState::Loading;
                system.wiring.cancel_transfers(|operator| self.region(app, operator) == region);
                for operator in self.operators(region, app) {
                    let (node, state) = (
                        system.wiring.placement.node(operator),
                        system.stored_size(region, operator),
                    );
                    let ends = [self.store.unwrap_or(node), node];
                    system.wiring.transfer(
                        (operator, TransferKind::Restoration),
                        ends,
                        state,
                        system.network,
                    );
                }
            }
            RecoveryStep::Restart(region) => {
                self.regions[region].state = RegionState::Restarting(now + self.restart_time);
            }
            RecoveryStep::Resume(region) => {
                self.regions[region].state = RegionState::Running;
                let region_of = &self.region_of;
                self.dead.retain(|&dead| region_of[app.logical().position(dead)] != region);
                system.network.load_checkpoint(app, region, now);
            }
        }
    }

    /// An operator has other replicas, so what its region has loaded is in the wrong places.
    pub fn notice_rescaling(&mut self, app: &Application, operator: VertexId) {
        let region = self.region(app, operator);
        if let state @ (RegionState::Loading | RegionState::Restarting(_)) =
            &mut self.regions[region].state
        {
            *state = RegionState::Down;
        }
    }

    pub fn notice_arrival(&mut self, operator: VertexId, kind: TransferKind) {
        if kind == TransferKind::Copy {
            self.outdated.remove(&operator);
        }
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

    /// What an operator has to fetch from the store. There is nothing before the first checkpoint.
    fn stored_size(&self, region: usize, operator: VertexId) -> Bytes {
        let checkpoints = self.network.tasks.checkpoints.as_ref();
        let is_stored = checkpoints.is_some_and(|all| all.regions[region].is_stored);
        self.app.snapshot_size(operator) * f64::from(is_stored)
    }
}
