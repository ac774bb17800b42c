//! The simulated system at one instant: its queues, their wiring, and the conditions they run under.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::conditions::Conditions;
use super::driver::Driver;
use super::network::{Network, Station, StationKind};
use super::roaming::Roaming;
use super::shortfall::Whereabouts;
use super::supervisor::{RecoveryStep, Supervised, Supervisor};
use super::tenants::Tenants;
use super::wiring::Wiring;
use super::workload::Guard;
use super::{Scheduler, Settings};
use crate::estimate::queueing::FULL;
use crate::model::{
    Approaches, Bytes, Element, Instance, NodeId, Placement, Rate, Seed, Time, Topology, VertexId,
};

/// By this factor the load may change before the driver is asked whether it still suits.
const DRIFT: f64 = 1.1;

#[derive(Debug)]
pub struct System {
    /// With the replicas that run now, and the applications that do not; and the same with the streams of the spares too.
    pub running: Arc<Instance>,
    pub instance: Arc<Instance>,
    pub now: Time,
    pub network: Network,
    pub wiring: Wiring,
    pub conditions: Conditions,
    pub roaming: Roaming,
    pub tenants: Tenants,
    pub guard: Option<Guard>,
    pub supervisor: Option<Supervisor>,
    /// By position in the graph as written, the most replicas that have run at once.
    pub peak_counts: Vec<usize>,
    /// The integral of the number of replicas over the measured span, up to a time.
    replica_time: (u128, Time),
    scheduler: Scheduler,
    /// `None` when the wiring has changed since it was made.
    driver: Option<Driver>,
    /// What all streams carried when it was last asked whether it suits the load.
    reviewed_at: Rate,
    /// To the nodes of the vertices; `None` when the wiring has changed since they were listed.
    approaches: Option<Approaches>,
    /// Whether an operator has inputs of different sizes.
    mixes_sizes: bool,
    /// The sources that are down or rejected, by index: since when, and the rate that they should send at.
    silenced: BTreeMap<usize, (Time, Rate)>,
}

impl System {
    /// Wired, empty and at time zero. Its sources are silent until [`Self::apply_load`].
    pub fn new(
        instance: &Arc<Instance>,
        placement: &Placement,
        settings: &Settings,
        seed: Seed,
    ) -> Self {
        let shared = |own: &Arc<Instance>, changed: Cow<'_, Instance>| match changed {
            Cow::Borrowed(_) => Arc::clone(own),
            Cow::Owned(changed) => Arc::new(changed),
        };
        let scaled = shared(instance, instance.scaled_for(placement));
        let running = shared(&scaled, scaled.with_everyone());
        let (instance, has_spares) = (laid_out(&running), can_start_spares(&running));
        let full = match (has_spares, running.application.spares()) {
            (_, []) if running.application.absent().is_empty() => None,
            (true, _) => Some(running.with_counts(&running.application.most_counts())),
            (false, _) => Some(running.with_application(running.application.with_idle_spares())),
        };
        let mut network = Network::new(full.as_ref().unwrap_or(&instance), settings, seed);
        let (app, start) = (&instance.application, network.recorder.measured.start);
        network.save_beginning(app);
        let mixes_sizes = app.operators().iter().any(|&operator| {
            app.inputs(operator)
                .windows(2)
                .any(|two| app.stream_flow(two[0]).size != app.stream_flow(two[1]).size)
        });
        let mut system = Self {
            running,
            instance: Arc::clone(&instance),
            now: Time::ZERO,
            wiring: Wiring::new(Arc::clone(&instance), placement.clone(), seed, &mut network),
            network,
            conditions: Conditions::new(&instance),
            roaming: Roaming::new(&instance.topology, start),
            tenants: Tenants::new(&instance.timeline.tenancies, start),
            guard: settings.guard.map(Guard::new),
            supervisor: Supervisor::new(&instance, settings.restart_time.into(), start),
            peak_counts: app.logical().counts(),
            replica_time: (0, start),
            scheduler: settings.scheduler,
            driver: None,
            reviewed_at: Rate(0.0),
            approaches: None,
            mixes_sizes,
            silenced: BTreeMap::new(),
        };
        system.wiring.choose_receivers(app.vertices().filter(|_| has_spares), &mut system.network);
        system.rewire();
        system
    }

    pub fn topology(&self) -> &Arc<Topology> {
        &self.conditions.topology
    }

    pub fn is_measuring(&self) -> bool {
        self.network.recorder.measured.contains(&self.now) && !self.is_halted()
    }

    /// Whether the guard has ended the run, so that time no longer passes.
    pub fn is_halted(&self) -> bool {
        self.guard.as_ref().is_some_and(|guard| guard.excess.get().is_some())
    }

    /// Comes before [`Self::run`], unless nothing but [`Self::hand_over`] has happened since the last.
    pub fn refresh(&mut self) {
        self.driver.iter_mut().for_each(|driver| driver.refresh(&self.network));
    }

    /// Lets everything before `until` happen, or before a migrating operator arrives. If they `may_lag`,
    /// as before a handover in passing, stations are left to [catch up](Self::catch_up).
    pub fn run(&mut self, until: Time, may_lag: bool) {
        while self.now < until && !self.is_halted() {
            let Self { instance, network, wiring, now, scheduler, driver, guard, .. } = self;
            let driver = driver.get_or_insert_with(|| {
                wiring.tidy(network, &self.conditions.topology, *now);
                Driver::new(*scheduler, network, wiring, *now..self.roaming.next_time())
            });
            let target = guard.as_ref().map_or(until, |guard| until.min(guard.next_look(*now)));
            let since = *now;
            let sources = network
                .recorder
                .has_results()
                .then(|| instance.application.sources())
                .into_iter()
                .flatten();
            let born = |source: VertexId| (source.index(), network.stations[source.index()].born());
            let before = Vec::from_iter(sources.map(born));
            *now = driver.run(network, wiring, since..target, may_lag && target == until);
            for (source, before) in before {
                network.recorder.note_births(
                    source,
                    since,
                    network.stations[source].born() - before,
                );
            }
            if let Some(guard) = guard {
                let is_handover = *now == self.roaming.next_time();
                guard.look(&instance.application, network, since..*now, is_handover);
            }
            if *now < target {
                break;
            }
        }
    }

    /// Follows every change to the placement, the pauses or the topology.
    pub fn rewire(&mut self) {
        let mut afresh = self.wiring.end_broken_moves(&self.conditions.topology);
        let broken = self.wiring.end_broken_transfers(&self.conditions.topology);
        if let Some((supervisor, mut system)) = self.supervised() {
            supervisor.notice(&mut afresh, &broken, &mut system);
        }
        self.wiring.rewire(&afresh, &mut self.network, &self.conditions.topology, self.now);
        self.wiring.time_pauses(self.now);
        (self.driver, self.approaches) = (None, None);
    }

    /// Has all but the `absent` vertices run, the new operators on these nodes.
    pub fn set_present(&mut self, absent: Vec<VertexId>, nodes: &[(VertexId, NodeId)]) {
        self.replica_time = (self.replica_time(), self.now);
        if self.wiring.recall_leavers(nodes) {
            self.rewire();
        }
        self.wiring.set_present(absent, nodes);
        self.rewire();
    }

    /// Whether a handover concerns nothing but the device's streams.
    pub fn hands_over_alone(&self) -> bool {
        self.network.tasks.is_empty() && self.wiring.is_steady()
    }

    /// Brings all that these streams cross up to now.
    pub fn catch_up(&mut self, streams: &[usize]) {
        let Self { driver, network, wiring, now, .. } = self;
        driver.iter_mut().for_each(|own| own.catch_up(network, wiring.senders(streams), *now));
    }

    /// In place of a rewiring, for these streams of devices that have roamed. They have caught up.
    pub fn hand_over(&mut self, streams: &[usize]) {
        let Self { driver, network, wiring, conditions, roaming, now, .. } = self;
        let room = wiring.room_for(streams, network);
        if room > network.capacity {
            // The new bound must not hold for the past of a station that lags.
            driver.iter_mut().for_each(|own| own.level(network, *now));
            network.capacity = room;
        }
        let feeds = wiring.hand_over(streams, network, &conditions.topology, *now);
        let ahead = roaming.next_time() - *now;
        if !feeds.is_empty()
            && !driver.as_mut().is_some_and(|own| own.follow(&feeds, network, ahead))
        {
            driver.take().iter_mut().for_each(|own| own.level(network, *now));
        }
        self.approaches = None;
    }

    pub fn supervised(&mut self) -> Option<(&mut Supervisor, Supervised<'_>)> {
        let Self { supervisor, instance, conditions, wiring, network, now, .. } = self;
        let (app, topology) = (&instance.application, &*conditions.topology);
        Some((supervisor.as_mut()?, Supervised { app, topology, wiring, network, now: *now }))
    }

    /// A rewiring has to follow.
    pub fn recover(&mut self, step: RecoveryStep) {
        if let Some((supervisor, mut system)) = self.supervised() {
            supervisor.take(step, &mut system);
        }
        if let RecoveryStep::RollBack(region) = step {
            // That freezes the region, which brings all that it has in transit to a few places.
            self.rewire();
            self.wiring.roll_back(region, &mut self.network, self.now);
        }
    }

    /// Gives a paused operator one replica on each of these nodes. A rewiring has to follow.
    pub fn rescale(&mut self, first: VertexId, nodes: &[NodeId]) {
        if let Some((supervisor, mut system)) = self.supervised() {
            supervisor.abort_checkpoints(&mut system);
            supervisor.notice_rescaling(system.app, first);
        }
        self.replica_time = (self.replica_time(), self.now);
        let graph = self.running.application.logical();
        let (mut counts, position) = (graph.counts(), graph.position(first));
        counts[position] = nodes.len();
        self.peak_counts[position] = self.peak_counts[position].max(nodes.len());
        self.running = Arc::new(self.running.with_counts(&counts));
        self.instance = laid_out(&self.running);
        let (next, topology) = (Arc::clone(&self.instance), &self.conditions.topology);
        self.wiring.rescale((first, nodes), next, &mut self.network, topology, self.now);
    }

    /// The picoseconds that replicas have run in the measured span so far, standbys included.
    pub fn replica_time(&self) -> u128 {
        let (before, since) = self.replica_time;
        let operators = self.instance.application.operators().iter();
        let replicas = operators.filter(|&&own| self.wiring.placement.runs(own)).count() as u128;
        before + replicas * u128::from((self.now - since).0)
    }

    /// Whether changes to these nodes and links may alter the wiring.
    pub fn is_affected_by(&mut self, elements: &[Element]) -> bool {
        let Self { instance, wiring, conditions: Conditions { topology, .. }, .. } = self;
        let hosts = || instance.application.order().iter().map(|&v| wiring.placement.node(v));
        let store = instance.recovery.checkpoints.map(|checkpoints| checkpoints.store);
        elements.iter().any(|&element| {
            let approaches =
                self.approaches.get_or_insert_with(|| topology.approaches(hosts().chain(store)));
            !wiring.is_steady() || approaches.include(topology, element)
        })
    }

    /// Rounds the work left on shared nodes to the picosecond as a rewiring does, so that leaving
    /// one out changes no result.
    pub fn restart_sharing(&mut self) {
        if self.network.stations.iter().any(|station| station.processor.is_some()) {
            self.network.unshare(self.now);
            self.wiring.share_cores(&mut self.network, &self.conditions.topology, self.now);
        }
    }

    /// A dedicated node shares its cores from when its replicas ask for more than it has.
    pub fn cap_replicas(&mut self) {
        let Self {
            instance, network, wiring, conditions: Conditions { topology, .. }, now, ..
        } = self;
        let app = &instance.application;
        if !app.logical().has_replicas() {
            return;
        }
        let is_fixed = |replica| !app.logical().is_elastic(replica);
        let crowded = app.crowded_by_replicas(topology, &wiring.placement, is_fixed);
        if crowded.is_subset(&wiring.overloaded) {
            return;
        }
        let loads = wiring.node_loads(&wiring.loads(network, &wiring.open_flows(network)));
        let is_overloaded = |id: &&NodeId| loads[id] >= FULL * f64::from(topology.node(**id).cores);
        let more =
            Vec::from_iter(crowded.difference(&wiring.overloaded).filter(is_overloaded).copied());
        if !more.is_empty() {
            wiring.overloaded.extend(more);
            network.unshare(*now);
            wiring.share_cores(network, topology, *now);
            self.driver = None;
        }
    }

    /// The streams' sizes under the present load, if they have changed with it.
    pub fn new_sizes(&self) -> Option<Vec<Bytes>> {
        self.mixes_sizes.then(|| self.wiring.new_sizes(&self.network))?
    }

    /// The measured messages that are under way and still owed, by the vertex that they are bound for.
    pub fn unfinished(&self) -> impl Iterator<Item = Whereabouts> {
        let recorder = &self.network.recorder;
        let left = self.wiring.under_way(&self.network);
        let owed = left.filter(|(vertex, message)| !recorder.settled.has(*vertex, message.birth));
        owed.filter_map(|(vertex, message)| recorder.whereabouts(vertex, message.birth))
    }

    /// Tells the recorder what the sources that are down have left unsent.
    pub fn count_unsent(&mut self) {
        for (source, (since, rate)) in std::mem::take(&mut self.silenced) {
            self.network.recorder.leave_unsent(source, since..self.now, rate);
        }
    }

    /// Gives sources and operators the rates and selectivities that hold now.
    pub fn apply_load(&mut self) {
        self.count_unsent();
        let vertices = self.instance.application.vertices().zip(self.conditions.load());
        for (Station { kind, due, .. }, (vertex, &load)) in
            self.network.stations.iter_mut().zip(vertices)
        {
            let up = self.conditions.topology.node(self.wiring.placement.node(vertex)).up;
            match kind {
                StationKind::Source { source, .. } => {
                    let is_live = self.wiring.placement.runs(vertex);
                    source.set_rate((up && is_live).then_some(Rate(load)), self.now, due);
                    let is_missed = is_live && !up || self.tenants.turned_away.contains(&vertex);
                    let down = self.instance.application.source(vertex).filter(|_| is_missed);
                    let unsent = down.map(|own| (self.now, own.mean_rate(Rate(load))));
                    self.silenced.extend(unsent.map(|unsent| (vertex.index(), unsent)));
                }
                StationKind::Operator { outlet, .. } => outlet.set_selectivity(load),
                _ => {}
            }
        }
        let rate = self.instance.application.rates_under(self.conditions.load()).on_streams;
        if let Some(guard) = &mut self.guard {
            guard.set_rate(rate);
        }
        // Asking the driver walks every route, which a trace's small steps do not repay.
        if !(1.0 / DRIFT..=DRIFT).contains(&(rate.0 / self.reviewed_at.0)) {
            self.reviewed_at = rate;
            self.driver.take_if(|driver| driver.is_stale(&self.network, &self.wiring));
        }
    }
}

/// A planner's trial of what failures have left of an application lacks streams, and never scales.
fn can_start_spares(Instance { application, .. }: &Instance) -> bool {
    application.is_whole() && !application.spares().is_empty()
}

fn laid_out(running: &Arc<Instance>) -> Arc<Instance> {
    match can_start_spares(running) {
        false => Arc::clone(running),
        true => {
            Arc::new(running.with_application(running.application.clone().with_spare_streams()))
        }
    }
}
