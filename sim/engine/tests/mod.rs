//! The engine against queueing theory, worked schedules, and its own second scheduler.

mod actions;
mod arrivals;
mod backpressure;
mod changes;
mod checkpoints;
mod combining;
mod equivalence;
mod estimated;
mod exactly_once;
mod flink;
mod goals;
mod link_traces;
mod mobility;
mod observations;
mod pausing;
mod random;
mod recovery;
mod replicas;
mod rescaling;
mod standbys;
mod theory;
mod traffic;
mod triangle;

use super::*;
use crate::model::samples::{Sketch, placed};
use crate::model::{Action, Element, Event, Instance, Placement, Seconds};

fn settings(duration: f64) -> Settings {
    Settings::new(Seconds(duration / 100.0), Seconds(duration))
}

fn run(sketch: &Sketch, nodes: &str, duration: f64) -> Measurements {
    let instance = sketch.build();
    simulate(&instance, &placed(&instance, nodes), &settings(duration))
}

fn mean(result: &Measurements) -> f64 {
    result.latency().mean().unwrap().0
}

fn throughput(result: &Measurements) -> f64 {
    result.whole.deliveries().throughput(result.whole.end).unwrap()
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance * expected, "found {found}, expected {expected}");
}

fn resource<'a>(result: &'a Measurements, name: &str) -> &'a Resource {
    result.resources.iter().find(|resource| resource.name == name).expect(name)
}

#[track_caller]
fn assert_balanced(counts: MessageCounts) {
    let MessageCounts {
        born,
        copied,
        combined,
        unmatched,
        delivered,
        filtered,
        dropped,
        lost,
        replayed,
        discarded,
        under_way,
    } = counts;
    let ended = delivered + filtered + combined + unmatched + dropped + lost + discarded;
    assert_eq!(born + copied + replayed, ended + under_way, "{counts:?}");
}

/// Gives the result, which must not depend on the scheduler, and must account for every message.
fn agreed(seed: u64, settings: &Settings, run: impl Fn(&Settings) -> Measurements) -> Measurements {
    let fast = run(settings);
    let calendar = run(&Settings { scheduler: Scheduler::Calendar, ..settings.clone() });
    assert!(fast == calendar, "seed {seed}: {:?} against {:?}", fast.counts, calendar.counts);
    assert_balanced(fast.counts);
    fast
}

fn event(at: f64, lasts: Option<f64>, action: Action) -> Event {
    Event {
        name: "event".into(),
        at: Seconds(at),
        lasts: lasts.map(Seconds),
        actions: vec![action],
    }
}

/// A node is down from a time on, for so long.
fn outage(instance: &Instance, node: &str, at: f64, lasts: f64) -> Event {
    event(at, Some(lasts), Action::Fail(Element::Node(instance.topology.find(node).unwrap())))
}

/// Carries out every plan, feasible or not.
fn simulate_planning(
    instance: &Instance,
    placement: &Placement,
    settings: &Settings,
    triggers: &Triggers,
    mut plan: impl FnMut(&Decision) -> Option<Placement>,
) -> Measurements {
    let settings = Settings { triggers: Some(triggers.clone()), ..settings.clone() };
    let mut simulation = Simulation::new(instance.clone(), placement, &settings);
    while let Some(decision) = simulation.next_decision() {
        if let Some(plan) = plan(&decision) {
            simulation.apply_unchecked(&decision.moves_to(&plan));
        }
    }
    simulation.finish()
}
