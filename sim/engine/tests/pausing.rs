//! A run that is paused and observed at random times against the same run left alone.

use rand::RngExt;

use super::random::{
    busy_triggers, random_case, random_plan, random_streaming_case, random_timeline, with_devices,
};
use super::*;
use crate::model::*;

/// What the pauses of a run fell into.
#[derive(Debug, Default)]
struct Pauses {
    all: usize,
    in_migration: usize,
    in_failure: usize,
}

/// Some pauses fall on the round times of events, triggers and intervals, and some twice on one.
fn random_time(now: Seconds, random: &mut Random) -> Seconds {
    match random.random_range(0..4) {
        0 => Seconds(((now.0 * 20.0 + 1e-6).floor() + 1.0) / 20.0),
        1 => now + Seconds([0.0, 1e-12, 1e-3][random.random_range(0..3)]),
        _ => now + Seconds(random.random_range(0.0..0.1)),
    }
}

/// With `planning`, every decision gets a plan. It may stop pausing before the end.
fn paused_run(
    (instance, placement, settings): &(Instance, Placement, Settings),
    planning: bool,
    pauses: &mut Pauses,
) -> (Measurements, Vec<Observation>) {
    let random = &mut instance.seed.named("pauses").random();
    let mut simulation = Simulation::new(instance.clone(), placement, settings);
    let mut observations = Vec::new();
    while !simulation.has_ended() && (planning || random.random_bool(0.99)) {
        let time = random_time(simulation.now(), random);
        if !planning {
            simulation.step_until(time);
        } else if let Some(decision) = simulation.next_decision_by(time) {
            observations.push(simulation.observe());
            simulation.apply_unchecked(&decision.moves_to(&random_plan(instance, &decision)));
        }
        let (seen, topology) = (simulation.observe(), simulation.topology());
        pauses.all += 1;
        pauses.in_migration += usize::from(seen.operators.iter().any(|o| o.moving_to.is_some()));
        pauses.in_failure += usize::from(
            topology.nodes().any(|node| !topology.node(node).up)
                || topology.links().any(|link| !topology.link(link).up),
        );
        observations.push(seen);
    }
    (simulation.finish(), observations)
}

#[test]
fn a_paused_run_gives_the_bytes_of_an_unpaused_one_under_both_schedulers() {
    let mut pauses = Pauses::default();
    for seed in 3000..3400 {
        let case = if seed < 3240 { random_case } else { random_streaming_case };
        let (mut instance, placement, mut settings) = case(seed);
        if seed % 7 < 2 {
            instance = with_devices(instance, seed);
        }
        if seed % 4 > 0 {
            instance.timeline = random_timeline(&instance, &mut Seed::new(seed).random());
        }
        let (triggers, planning) = (busy_triggers(&instance), seed % 3 == 0 || seed % 5 == 0);
        settings.triggers = (planning || seed % 3 == 1).then(|| triggers.clone());
        let plan = |seen: &Decision| Some(random_plan(&instance, seen));
        let unpaused = match planning {
            true => simulate_planning(&instance, &placement, &settings, &triggers, plan),
            false => simulate(&instance, &placement, &settings),
        };
        let [fast, calendar] = [Scheduler::Fast, Scheduler::Calendar].map(|scheduler| {
            let settings = Settings { scheduler, ..settings.clone() };
            let case = (instance.clone(), placement.clone(), settings);
            let (paused, observations) = paused_run(&case, planning, &mut pauses);
            // A float prints so that it reads back exactly, and unlike `==` this tells 0 from -0.
            assert!(format!("{paused:?}") == format!("{unpaused:?}"), "seed {seed}, {scheduler:?}");
            observations
        });
        assert!(fast == calendar, "seed {seed}: the schedulers were observed to differ");
    }
    let Pauses { all, in_migration, in_failure } = pauses;
    assert!(all > 10_000 && in_migration > 1000 && in_failure > 1000, "{pauses:?}");
}

#[test]
fn a_simulation_goes_on_in_another_thread() {
    let (instance, placement, settings) = random_case(1);
    let whole = simulate(&instance, &placement, &settings);
    let mut simulation = Simulation::new(instance, &placement, &settings);
    simulation.step_until(Seconds(1.0));
    assert_eq!(std::thread::spawn(|| simulation.finish()).join().unwrap(), whole);
}

#[test]
fn time_only_goes_forward_and_stops_at_the_end() {
    let (instance, placement, settings) = random_case(2);
    let mut simulation = Simulation::new(instance, &placement, &settings);
    let mut step = |time| (simulation.step_until(Seconds(time)), simulation.now().0);
    let reached = [f64::NAN, -1.0, 0.5, 0.25, 1e300, 1.0].map(&mut step);
    let (going, ended) = (|now| (true, now), (false, 2.0));
    assert_eq!(reached, [going(0.0), going(0.0), going(0.5), going(0.5), ended, ended]);
    assert!(simulation.next_decision().is_none());
}

#[test]
fn a_decision_at_the_time_of_a_pause_is_still_to_come() {
    let (instance, placement, settings) = random_case(4);
    let settings = settings.decide_every(Seconds(0.25));
    let mut simulation = Simulation::new(instance, &placement, &settings);
    simulation.step_until(Seconds(0.75));
    let mut by = |time| simulation.next_decision_by(Seconds(time)).map(|decision| decision.at.0);
    assert_eq!([0.75, 0.9, 1.0, 9.0].map(&mut by), [Some(0.75), None, Some(1.0), Some(1.25)]);
}
