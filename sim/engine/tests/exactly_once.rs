//! Random failures, rescalings and migrations, also during one another and during checkpoints.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::random::with_devices;
use super::*;
use crate::model::samples::{random_instance, random_placement, with_streams};
use crate::model::*;

/// Sources stop at this time, which leaves the measured messages others to fill their windows.
const SILENCE: f64 = 3.0;

/// With spares, standbys and state. Without `combines`, it neither aggregates, joins nor drops.
fn random_case(seed: u64, combines: bool) -> (Instance, Placement, Settings) {
    let plain = random_instance(seed, 1 + seed as usize % 5, 2 + seed as usize % 5);
    let (instance, r) =
        (with_streams(plain.clone(), seed), &mut Seed::new(seed).named("case").random());
    let (app, standbys) = (&instance.application, *[0.0, 0.0, 0.5].choose(r).unwrap());
    let vertices = plain.application.vertices().map(|vertex| {
        let name = plain.application.name(vertex);
        let mut role = app.role(app.replicas(name).next().unwrap()).clone();
        match &mut role {
            Role::Source(source) => source.burst = None,
            Role::Operator(own) => {
                own.state = Bytes(*[0.0, 3e3, 3e4].choose(r).unwrap());
                own.standby = own.partition != Partition::Nearest && r.random_bool(standbys);
                own.max_replicas = (!own.standby && r.random_bool(0.6)).then_some(4);
                if matches!(own.combining, Some(Combining::Join(_))) {
                    own.partition = Partition::Key;
                }
                if !combines {
                    (own.combining, own.when_full) = (None, WhenFull::Block);
                }
            }
            Role::Sink(_) => {}
        }
        Vertex { name: name.into(), role }
    });
    let vertices = vertices.collect();
    let streams =
        plain.application.streams().map(|id| plain.application.stream(id).clone()).collect();
    let every = Seconds(*[0.03, 0.3, 10.0].choose(r).unwrap());
    let checkpoints =
        Some(Checkpointing { every, store: *instance.topology.hosts().choose(r).unwrap() });
    let recovery =
        Recovery { detect_after: Seconds(*[0.0, 0.05, 0.3].choose(r).unwrap()), checkpoints };
    let application = Application::new(vertices, streams).unwrap();
    let mut instance = Instance { application, recovery, ..instance };
    let silence = |source| event(SILENCE, None, Action::SetRate(source, Rate(0.0)));
    instance.timeline.events = instance.application.sources().map(silence).collect();
    let settings = Settings {
        max_backlog: *[20, 100_000, 100_000].choose(r).unwrap(),
        max_wait: Seconds(3000.0),
        sample: usize::MAX,
        restart: *[Restart::Operator, Restart::Application].choose(r).unwrap(),
        restart_time: Seconds(*[0.0, 0.0, 0.04].choose(r).unwrap()),
        ..Settings::new(Seconds(0.1), Seconds(2.0))
    };
    let placement = random_placement(&instance, r);
    (instance, placement, settings)
}

/// All end. Times are on a coarse grid, so that many things happen at once.
fn random_failures(instance: &Instance, seed: u64) -> Vec<Event> {
    let (topology, r) = (&instance.topology, &mut Seed::new(seed).named("failures").random());
    let failure = |_| {
        let element = match r.random_bool(0.3) {
            true => Element::Link(LinkId::new(r.random_range(0..topology.links().len()))),
            false => Element::Node(*topology.hosts().choose(r).unwrap()),
        };
        let [at, lasts] = [0..100, 1..20].map(|steps| f64::from(r.random_range(steps)) / 50.0);
        event(at, Some(lasts), Action::Fail(element))
    };
    (0..seed % 5).map(failure).collect()
}

/// Moves and rescales at random, whatever else is going on.
fn run_with_plans(instance: &Instance, placement: &Placement, settings: &Settings) -> Measurements {
    let (app, r) = (&instance.application, &mut instance.seed.named("plans").random());
    let mut simulation = Simulation::new(instance.clone(), placement, settings);
    let mut time = 0.0;
    while simulation.step_until(Seconds(time)) {
        time += f64::from(*[0, 1, 1, 3, 30].choose(r).unwrap()) / 100.0;
        let running = Vec::from_iter(simulation.placement().operators(app));
        let (operator, now) = (*running.choose(r).unwrap(), simulation.placement());
        let (hosts, mut nodes) =
            (Vec::from_iter(instance.candidates(operator)), now.nodes_of(app, operator));
        let action = if r.random() {
            nodes.resize_with(r.random_range(1..=app.max_replicas(operator)), || NodeId::new(0));
            nodes.iter_mut().for_each(|node| {
                *node = if r.random() { *node } else { *hosts.choose(r).unwrap() }
            });
            Action::Scale(operator, nodes)
        } else {
            Action::Move(operator, *hosts.choose(r).unwrap())
        };
        // Some are refused, as a move to a failed node is.
        _ = simulation.apply(&[action]);
    }
    simulation.finish()
}

/// The birth and the sink of every measured delivery.
fn deliveries(result: &Measurements) -> Vec<(u64, VertexId)> {
    let all =
        result.sample.iter().map(|one| (one.born.0.to_bits(), result.whole.paths[one.path].sink));
    let mut all = Vec::from_iter(all);
    all.sort_unstable();
    all
}

/// The same messages are born, and meet the same coins, in a run that nothing disturbs.
#[test]
fn every_message_is_delivered_exactly_once() {
    let (mut compared, mut replayed, mut rescaled, mut moved, mut overlaps) = (0, 0, 0, 0, 0);
    for seed in 0..400 {
        let (mut instance, placement, settings) = random_case(seed, false);
        let (mut calm, failures) = (instance.clone(), random_failures(&instance, seed));
        for (failure, source) in
            failures.iter().flat_map(|f| instance.application.sources().map(move |s| (f, s)))
        {
            if failure.actions == [Action::Fail(Element::Node(placement.node(source)))] {
                let actions = vec![Action::SetRate(source, Rate(0.0))];
                calm.timeline.events.push(Event { actions, ..failure.clone() });
            }
        }
        instance.timeline.events.extend(failures);
        let expected = simulate(&calm, &placement, &settings);
        let found =
            agreed(seed, &settings, |settings| run_with_plans(&instance, &placement, settings));
        assert_eq!((found.counts.lost, found.counts.dropped), (0, 0), "seed {seed}");
        let has_windows = instance
            .application
            .operators()
            .iter()
            .any(|&v| instance.application.operator(v).unwrap().window > 1);
        if has_windows && found.unfinished + expected.unfinished > 0 {
            continue;
        }
        assert_eq!(found.unfinished, 0, "seed {seed}");
        let (found_all, expected_all) = (deliveries(&found), deliveries(&expected));
        assert!(
            found_all == expected_all,
            "seed {seed}: {} for {}",
            found_all.len(),
            expected_all.len()
        );
        let plans = &found.reconfigurations;
        compared += expected_all.len();
        replayed += found.counts.replayed;
        rescaled += plans.iter().filter(|plan| !plan.scaled.is_empty()).count();
        moved += plans.iter().filter(|plan| !plan.moved.is_empty()).count();
        overlaps += plans.windows(2).filter(|two| two[1].at < two[0].at + two[0].downtime).count();
    }
    assert!(compared > 100_000 && replayed > 20_000, "{compared} compared, {replayed} replayed");
    assert!(rescaled > 300 && moved > 1000 && overlaps > 300, "{rescaled}, {moved}, {overlaps}");
}

#[test]
fn handovers_lose_and_repeat_nothing_among_checkpoints_standbys_and_plans() {
    let (mut compared, mut handovers) = (0, 0);
    for seed in 4000..4050 {
        let (calm, placement, settings) = random_case(seed, false);
        let settings = Settings { max_wait: Seconds(8.0), ..settings };
        let expected = simulate(&calm, &placement, &settings);
        let instance = with_devices(calm, seed);
        let found =
            agreed(seed, &settings, |settings| run_with_plans(&instance, &placement, settings));
        assert_eq!((found.counts.lost, found.counts.dropped), (0, 0), "seed {seed}");
        if found.unfinished + expected.unfinished == 0 {
            assert!(deliveries(&found) == deliveries(&expected), "seed {seed}");
            (compared, handovers) = (compared + found.sample.len(), handovers + found.handovers);
        }
    }
    assert!(compared > 3000 && handovers > 300, "{compared} compared, {handovers} handovers");
}

/// Their results depend on timing, so no other run says what they should be.
#[test]
fn aggregates_joins_and_drops_lose_nothing_either() {
    for seed in 1000..1300 {
        let (mut instance, placement, settings) = random_case(seed, true);
        instance.timeline.events.extend(random_failures(&instance, seed));
        let settings = Settings { max_wait: Seconds(30.0), ..settings };
        let found =
            agreed(seed, &settings, |settings| run_with_plans(&instance, &placement, settings));
        assert_eq!(found.counts.lost, 0, "seed {seed}");
    }
}

#[test]
fn without_checkpoints_every_message_is_accounted_for_and_only_failures_lose_any() {
    let mut lost = 0;
    for seed in 2000..2500 {
        let (mut instance, placement, settings) = random_case(seed, seed % 2 == 0);
        let failures = random_failures(&instance, seed);
        let is_calm = failures.is_empty();
        instance.recovery.checkpoints = None;
        instance.timeline.events.extend(failures);
        let settings = Settings { max_wait: Seconds(30.0), ..settings };
        let found =
            agreed(seed, &settings, |settings| run_with_plans(&instance, &placement, settings));
        assert!(!is_calm || found.counts.lost == 0, "seed {seed}");
        lost += found.counts.lost;
    }
    assert!(lost > 10_000, "{lost}");
}

#[test]
fn pauses_change_nothing_in_a_recovery() {
    for seed in 3000..3100 {
        let (mut instance, placement, settings) = random_case(seed, true);
        instance.timeline.events.extend(random_failures(&instance, seed));
        let settings = Settings { max_wait: Seconds(5.0), ..settings };
        let mut simulation = Simulation::new(instance.clone(), &placement, &settings);
        while simulation.step_until(simulation.now() + Seconds(0.013)) {
            simulation.observe();
        }
        assert!(simulation.finish() == simulate(&instance, &placement, &settings), "seed {seed}");
    }
}
