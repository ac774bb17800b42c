//! Random graphs, topologies, placements and timelines under both schedulers.

use super::random::{
    busy_triggers, random_case, random_plan, random_streaming_case, random_timeline,
};
use super::*;
use crate::engine::fast::Fast;
use crate::engine::system::System;
use crate::engine::vectors::on_every_path;
use crate::model::samples::{Sketch, placed, random_placement};
use crate::model::*;

#[test]
fn the_schedulers_agree_and_account_for_every_message() {
    let (mut delivered, mut dropped) = (0, 0);
    for seed in 0..400 {
        let (instance, placement, settings) = random_case(seed);
        let result = agreed(seed, &settings, |settings| simulate(&instance, &placement, settings));
        assert_eq!(result.counts.lost, 0);
        delivered += result.latency().count();
        dropped += result.whole.dropped;
    }
    assert!(delivered > 100_000 && dropped > 1000, "{delivered} delivered, {dropped} dropped");
}

fn with_random_plans(
    instance: &Instance,
    placement: &Placement,
    settings: &Settings,
) -> Measurements {
    let plan = |seen: &Decision| Some(random_plan(instance, seen));
    simulate_planning(instance, placement, settings, &busy_triggers(instance), plan)
}

#[test]
fn the_schedulers_agree_through_events_failures_and_migrations() {
    let (mut lost, mut moves) = (0, 0);
    for seed in 1000..1300 {
        let (mut instance, placement, settings) = random_case(seed);
        instance.timeline = random_timeline(&instance, &mut Seed::new(seed).random());
        let result = agreed(seed, &settings, |settings| match seed % 3 {
            0 => simulate(&instance, &placement, settings),
            _ => with_random_plans(&instance, &placement, settings),
        });
        lost += result.whole.lost;
        moves += result.reconfigurations.len();
    }
    assert!(lost > 1000 && moves > 500, "{lost} lost, {moves} reconfigurations");
}

#[test]
fn migrations_on_any_graph_lose_nothing() {
    for seed in 2000..2100 {
        let (instance, placement, settings) = random_case(seed);
        let settings = Settings { max_backlog: 100_000, ..settings };
        let counts =
            agreed(seed, &settings, |s| with_random_plans(&instance, &placement, s)).counts;
        assert_eq!((counts.lost, counts.dropped), (0, 0), "seed {seed}");
    }
}

#[test]
fn the_schedulers_agree_on_streams_as_engines_run_them_and_account_for_every_message() {
    let (mut combined, mut unmatched, mut lost, mut blocked, mut mixed) = (0, 0, 0, 0, 0);
    for seed in 4000..4900 {
        let (mut instance, placement, settings) = random_streaming_case(seed);
        if seed % 3 > 0 {
            instance.timeline = random_timeline(&instance, &mut Seed::new(seed).random());
        }
        let result = agreed(seed, &settings, |settings| match seed % 4 {
            0 | 1 => simulate(&instance, &placement, settings),
            _ => with_random_plans(&instance, &placement, settings),
        });
        (combined, unmatched) =
            (combined + result.counts.combined, unmatched + result.counts.unmatched);
        lost += result.counts.lost;
        blocked += usize::from(result.resources.iter().any(|own| own.blocked_share > Some(0.0)));
        let stations =
            System::new(&instance.into(), &placement, &settings, Seed::new(0)).network.stations;
        let queues = || stations.iter().filter(|station| station.queue().is_some());
        mixed += usize::from(queues().any(|own| own.is_task) && queues().any(|own| !own.is_task));
    }
    assert!(
        combined > 10_000 && unmatched > 1000 && lost > 10_000,
        "{combined}, {unmatched}, {lost}"
    );
    assert!(blocked > 100 && mixed > 300, "{blocked} blocked, {mixed} with tasks and plain queues");
}

/// Once the sources stop, nothing may be left but in windows and joins: no wake-up was missed, and
/// no credit has leaked.
#[test]
fn streams_drain_whatever_has_happened_to_them() {
    for seed in 5000..5800 {
        let (mut instance, placement, settings) = random_streaming_case(seed);
        let app = &instance.application;
        if app.sources().filter_map(|v| app.source(v)).any(|source| source.burst.is_some()) {
            continue;
        }
        if seed % 2 > 0 {
            instance.timeline = random_timeline(&instance, &mut Seed::new(seed).random());
            instance.timeline.failures.clear();
        }
        let mut simulation = Simulation::new(
            instance.clone(),
            &placement,
            &Settings { duration: Seconds(1e4), ..settings },
        );
        let random = &mut Seed::new(seed).random();
        for step in 1..=5 {
            simulation.step_until(Seconds(0.4 * f64::from(step)));
            let plan = random_placement(&instance, random);
            let moves =
                instance.application.operators().iter().map(|&v| Action::Move(v, plan.node(v)));
            simulation.apply_unchecked(&Vec::from_iter(moves.take(1)));
        }
        simulation.step_until(Seconds(3.0));
        let sources =
            instance.application.sources().map(|source| Action::SetRate(source, Rate(0.0)));
        simulation.apply_unchecked(&Vec::from_iter(sources));
        simulation.step_until(Seconds(9000.0));
        let seen = simulation.observe();
        assert!(seen.operators.iter().all(|own| own.backlog == 0), "seed {seed}: {seen:?}");
        assert!(seen.sources.iter().all(|own| own.lag == Seconds(0.0)), "seed {seed}: {seen:?}");
        let counts = simulation.finish().counts;
        assert_balanced(counts);
        assert!(seed % 2 > 0 || counts.lost == 0, "seed {seed}");
    }
}

#[test]
fn every_vector_path_gives_the_results_of_the_calendar() {
    for seed in 3000..3040 {
        let (instance, placement, settings) = random_case(seed);
        let calendar = Settings { scheduler: Scheduler::Calendar, ..settings.clone() };
        let expected = simulate(&instance, &placement, &calendar);
        on_every_path(|path| {
            assert!(simulate(&instance, &placement, &settings) == expected, "{seed} on {path:?}");
        });
    }
}

/// Two streams that go back and forth over one link, which closes a cycle of queues.
fn back_and_forth(latency: f64, rate: f64, service: Service, scheduling: Scheduling) -> Instance {
    let mut sketch = Sketch::new();
    for name in ["a", "b"] {
        sketch.node(name, 1e6).scheduling = scheduling;
    }
    sketch.link("a", "b", 8e6, latency).service = service;
    sketch.source("in", "a", rate, 200.0).arrivals = Arrivals::Periodic { jitter: 0.0 };
    sketch.source("more", "b", rate / 2.0, 100.0);
    for (name, selectivity) in [("p", 1.0), ("q", 0.7), ("r", 1.5), ("s", 1.0)] {
        let operator = sketch.operator(name, 200.0);
        (operator.service, operator.selectivity) = (service, selectivity);
    }
    sketch.sink("out", "b").streams("in p q r s out").streams("more q").build()
}

#[test]
fn cycles_agree_however_short_and_full_they_are() {
    let (mut circuits, mut dropped) = (std::collections::BTreeSet::new(), 0);
    for case in 0..96 {
        let latency = [0.0, 1e-6, 2e-4, 0.02][case % 4];
        let (rate, max_backlog) = [(1000.0, 100_000), (5000.0, 2), (5000.0, 200)][case / 4 % 3];
        let service = [Service::Constant, Service::Exponential][case / 12 % 2];
        let scheduling = [Scheduling::Dedicated, Scheduling::Shared][case / 24 % 2];
        let instance = back_and_forth(latency, rate, service, scheduling);
        let placement = placed(&instance, ["b a b a", "b b a a"][case / 48]);
        let settings = Settings { max_backlog, ..settings(0.5) };
        let result = agreed(case as u64, &settings, |s| simulate(&instance, &placement, s));
        dropped += result.whole.dropped;

        let mut system = System::new(&instance.into(), &placement, &settings, Seed::new(0));
        system.apply_load();
        let rates = system.wiring.rates(&system.network);
        circuits.extend(Fast::new(&system.network, &rates, Time::ZERO).circuits());
    }
    assert_eq!(Vec::from_iter(circuits), ["arrivals", "events", "passes"]);
    assert!(dropped > 100_000, "{dropped} dropped");
}
