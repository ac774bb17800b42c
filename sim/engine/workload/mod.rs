//! The memory and the work that a run will take, estimated before it starts.
//!
//! A run is refused only for what is all but certain. What depends on failures, on a planner or on
//! backpressure is left to the [`Guard`], which counts while the run goes on.

mod bursts;
mod excess;
mod fluid;
mod guard;
mod loads;
mod pile;
mod speeds;
mod stops;
#[cfg(test)]
mod tests;

use bursts::Bursts;
pub use excess::Excess;
use fluid::{Fluid, Levels};
pub use guard::Guard;
use loads::LoadPlayer;
pub use pile::{Pile, PileKind};
pub use speeds::Speeds;
pub use stops::{of_roaming, per_plan};

use super::overrides::Dial;
use super::settings::FIRST_WAIT;
use super::{Scheduler, Settings};
use crate::model::{Application, Instance, Placement, Seconds, VertexId, WhenFull};

/// Spans of steady load times vertices and streams: beyond this, spans are merged.
const DETAIL: usize = 1_000_000;
/// A stream may stay on a node, or cross four links.
const HOPS_PER_STREAM: f64 = 1.5;

#[derive(Debug)]
pub struct Workload {
    /// Roughly how many services it simulates, the wait for stragglers included.
    pub visits: f64,
    /// The work of its stops, in messages, by the key that asks for them.
    stops: Vec<(&'static str, f64)>,
    /// The most work that `latency_above` can add, and that of rewirings and of stops in the wait.
    unsure_work: f64,
    /// How long it waits and why, and the work of that, where failures cannot cut it short.
    wait: (Seconds, Option<VertexId>),
    sure_wait_work: f64,
    /// The most messages in memory, without batches and with them.
    piles: [Pile; 2],
}

impl Workload {
    /// Of a placement. `plans` says whether a planner may change it.
    pub fn of(
        instance: &Instance,
        placement: &Placement,
        settings: &Settings,
        plans: bool,
    ) -> Self {
        let instance = &*instance.scaled_for(placement);
        if !instance.timeline.tenancies.is_empty() {
            return Self::at_best(instance, settings, plans);
        }
        let Instance { application, topology, .. } = instance;
        let speeds = Speeds::of(application, topology, placement, |hop| topology.bandwidth(hop));
        Self::new(instance, &speeds, settings, plans)
    }

    /// Before there is a placement.
    pub fn at_best(instance: &Instance, settings: &Settings, plans: bool) -> Self {
        let instance = &*instance.with_everyone();
        Self::new(instance, &Speeds::at_best(instance), settings, plans)
    }

    fn new(instance: &Instance, speeds: &Speeds, settings: &Settings, plans: bool) -> Self {
        let Instance { application: app, timeline, .. } = instance;
        let actions = || timeline.events.iter().flat_map(|event| &event.actions);
        let dials = || actions().map(|action| Dial::of(action).map(|(dial, _)| dial));
        // Nor is a load certain that may be rejected.
        let fails = !timeline.tenancies.is_empty()
            || !timeline.failures.is_empty()
            || dials().any(|d| matches!(d, Some(Dial::Outage(_))));
        // A backlog that a planner or a better link may clear is not counted on.
        let relieved = plans
            || fails
            || !instance.topology.traced().is_empty()
            || dials().any(|d| !matches!(d, Some(Dial::Load(_))));
        let max_backlog = room_in_queues(instance, settings);
        let mut fluid = Fluid::new(app, speeds, if relieved { 0.0 } else { max_backlog });

        let duration = stops::stretched_duration(app, settings);
        let mut loads = LoadPlayer::new(instance, -settings.warmup.0);
        let run_to = |time, loads: &mut LoadPlayer<'_>, fluid: &mut Fluid<'_>| {
            for cut in loads.cuts(time, DETAIL / (app.vertices().len() + app.streams().len())) {
                let (span, load) = loads.advance(cut);
                fluid.advance(span, &load);
            }
            fluid.levels.clone()
        };
        let [start, end] = [0.0, duration].map(|time| run_to(time, &mut loads, &mut fluid));
        let wait = wait_for_stragglers(&mut fluid, &mut loads, [&start, &end], duration, settings);

        let mut stops = Vec::from(stops::of_timeline(instance, 0.0, duration));
        stops.extend(stops::of_checkpoints(instance, settings.warmup.0 + duration));
        let mut optional_plans = 0.0;
        if let Some(triggers) = &settings.triggers {
            stops.extend(stops::of_triggers(instance, triggers, duration, plans));
            if plans && triggers.latency_above.is_some() {
                optional_plans = duration / triggers.measure_over.0 * per_plan(instance);
            }
        }
        let late_stops = stops::of_timeline(instance, duration, duration + wait.0.0);
        let late_stops: f64 = late_stops.iter().map(|(_, work)| work).sum();
        let Levels { taken, sent, .. } = &fluid.levels;
        let late_messages = taken.iter().sum::<f64>() - end.taken.iter().sum::<f64>();
        let seconds = settings.warmup.0 + duration + wait.0.0;
        let selectivities = &loads.peaks;
        let bursts =
            Bursts { app, speeds, max_backlog, selectivities, taken, sent, seconds, released: &[] };
        let sure = if fails { Pile::default() } else { fluid.peak };
        Self {
            visits: visits(app, &fluid.levels),
            stops,
            unsure_work: optional_plans + late_stops + stops::of_rewirings(instance, duration),
            wait,
            sure_wait_work: if fails { 0.0 } else { late_messages + late_stops },
            piles: [false, true].map(|batched| bursts.pile(batched).and(sure)),
        }
    }

    /// All of its work, in visits that take as long.
    pub fn work(&self) -> f64 {
        self.visits + self.stop_work() + self.unsure_work
    }

    fn stop_work(&self) -> f64 {
        self.stops.iter().map(|(_, work)| work).sum()
    }

    /// The scheduler under which the run keeps to its limits: that of the settings, or the calendar
    /// where only batches would be too large.
    pub fn scheduler(&self, app: &Application, settings: &Settings) -> Result<Scheduler, Excess> {
        let (allowance, [unbatched, batched]) = (settings.allowance(), self.piles);
        if unbatched.messages > allowance.stored {
            return Err(Excess::in_memory(app, unbatched, allowance.stored));
        }
        if self.sure_wait_work > allowance.extra_work {
            return Err(Excess::in_wait(app, self.wait, self.sure_wait_work, allowance.extra_work));
        }
        let most = self.stops.iter().max_by(|a, b| a.1.total_cmp(&b.1));
        if let Some((key, _)) = most.filter(|_| self.stop_work() > allowance.extra_work) {
            return Err(Excess::in_stops(key, self.stop_work(), allowance.extra_work));
        }
        Ok(match batched.messages > allowance.stored {
            true => Scheduler::Calendar,
            false => settings.scheduler,
        })
    }
}

/// Backpressure keeps queues short, and what gathers at the sources instead is not counted on.
fn room_in_queues(instance: &Instance, settings: &Settings) -> f64 {
    let blocking = instance.application.first_queue_that(WhenFull::Block);
    match instance.runtime.flink().is_some()
        || blocking.is_some()
        || instance.recovery.checkpoints.is_some()
    {
        true => 0.0,
        false => settings.max_backlog as f64,
    }
}

/// Goes on as the engine does, looking after twice as long each time.
fn wait_for_stragglers(
    fluid: &mut Fluid<'_>,
    loads: &mut LoadPlayer<'_>,
    [start, end]: [&Levels; 2],
    duration: f64,
    settings: &Settings,
) -> (Seconds, Option<VertexId>) {
    let (mut waited, mut cause) = (0.0, None);
    while waited < settings.max_wait.0 {
        waited = FIRST_WAIT.0.max(2.0 * waited).min(settings.max_wait.0);
        let (span, load) = loads.advance(duration + waited);
        fluid.advance(span, &load);
        let needed;
        (needed, cause) = fluid.drain_time(start, end, waited);
        if needed <= waited {
            break;
        }
    }
    (Seconds(waited), cause)
}

fn visits(app: &Application, levels: &Levels) -> f64 {
    let served: f64 = app.operators().iter().map(|operator| levels.taken[operator.index()]).sum();
    let streams = app.streams().map(|id| app.stream(id));
    let sent: f64 = streams.map(|s| levels.sent[s.from.index()] * s.probability).sum();
    served + sent * HOPS_PER_STREAM
}

/// What piles up when a load lasts for `seconds`, and these operators get their held messages at
/// once: in queues and windows, and in bursts.
pub fn piles_under(
    instance: &Instance,
    speeds: &Speeds,
    settings: &Settings,
    (load, seconds): (&[f64], f64),
    released: &[(VertexId, f64)],
) -> [Pile; 2] {
    let (app, max_backlog) = (&instance.application, room_in_queues(instance, settings));
    let mut fluid = Fluid::new(app, speeds, max_backlog);
    fluid.advance(seconds, load);
    let Levels { taken, sent, .. } = &fluid.levels;
    let bursts =
        Bursts { app, speeds, max_backlog, selectivities: load, taken, sent, seconds, released };
    [fluid.peak, bursts.pile(settings.scheduler == Scheduler::Fast)]
}
