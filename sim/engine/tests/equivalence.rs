//! Random graphs, topologies, placements and timelines under both schedulers.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::*;
use crate::model::samples::{random_instance, random_placement};
use crate::model::*;

fn random_case(seed: u64) -> (Instance, Placement, Settings) {
    let instance = random_instance(seed, 1 + seed as usize % 9, 2 + seed as usize % 5);
    let random = &mut instance.seed.named("case").random();
    let settings = Settings {
        max_backlog: *[3, 50, 100_000, 100_000].choose(random).unwrap(),
        max_wait: Seconds(0.5),
        sample: 20,
        ..Settings::new(Seconds(*[0.0, 0.2].choose(random).unwrap()), Seconds(2.0))
    };
    let placement = random_placement(&instance, random);
    (instance, placement, settings)
}

/// Gives the result, which must not depend on the scheduler, and must account for every message.
fn agreed(seed: u64, settings: &Settings, run: impl Fn(&Settings) -> Measurements) -> Measurements {
    let fast = run(settings);
    let calendar = run(&Settings { scheduler: Scheduler::Calendar, ..settings.clone() });
    assert!(fast == calendar, "seed {seed}: {:?} against {:?}", fast.counts, calendar.counts);
    assert_balanced(fast.counts);
    fast
}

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

fn random_timeline(instance: &Instance, r: &mut Random) -> Timeline {
    let Instance { application: app, topology, .. } = instance;
    let (links, sources): (Vec<_>, Vec<_>) = (topology.links().collect(), app.sources().collect());
    let element = |r: &mut Random| match r.random() {
        true => Element::Link(*links.choose(r).unwrap()),
        false => Element::Node(*topology.hosts().choose(r).unwrap()),
    };
    let tenths = |r: &mut Random| f64::from(r.random_range(0..20)) / 10.0;
    let event = |r: &mut Random| {
        let action = match r.random_range(0..7) {
            0 => Action::SetRate(*sources.choose(r).unwrap(), Rate(tenths(r) * 200.0)),
            1 => Action::SetSelectivity(*app.operators().choose(r).unwrap(), tenths(r)),
            2 => Action::SetLatency(*links.choose(r).unwrap(), Seconds(tenths(r) / 100.0)),
            3 => Action::SetBandwidth(*links.choose(r).unwrap(), Bandwidth(1e6 + tenths(r) * 1e7)),
            4 => Action::Restore(element(r)),
            _ => Action::Fail(element(r)),
        };
        let (at, lasts) =
            (Seconds(tenths(r)), r.random_bool(0.7).then(|| Seconds(tenths(r) / 2.0)));
        Event { name: "event".into(), at, lasts, actions: vec![action] }
    };
    let failure = RandomFailure {
        name: "flaky".into(),
        elements: vec![element(r)],
        mean_time_to_failure: Seconds(1.0),
        mean_time_to_repair: Seconds(0.1),
    };
    Timeline { events: (0..4).map(|_| event(r)).collect(), failures: vec![failure] }
}

fn with_random_plans(
    instance: &Instance,
    placement: &Placement,
    settings: &Settings,
) -> Measurements {
    let triggers = Triggers {
        every: Some(Seconds(0.45)),
        on_failure: true,
        min_delivered_per_path: instance.seed.value().is_multiple_of(4).then_some(20),
        max_stretch: 1.5,
        latency_above: Some(Seconds(0.1)),
        measure_over: Seconds(0.5),
        ..Triggers::default()
    };
    simulate_planning(instance, placement, settings, &triggers, |seen| {
        // The plan depends on what was measured, so that too must not differ.
        let app = &seen.instance.application;
        let load: f64 = app.vertices().map(|vertex| app.flow(vertex).rate.0).sum();
        let random = &mut Seed::new(load.to_bits()).numbered("at", seen.at.0.to_bits()).random();
        Some(random_placement(instance, random))
    })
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
