//! Random graphs, topologies, placements and timelines under both schedulers.

use super::random::{busy_triggers, random_case, random_plan, random_timeline};
use super::*;
use crate::model::*;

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
