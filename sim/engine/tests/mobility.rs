//! Devices against geometry, worked schedules and queueing theory, and under both schedulers.

use std::sync::Arc;

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::random::{
    busy_triggers, random_case, random_plan, random_streaming_case, random_timeline, with_devices,
};
use super::*;
use crate::model::*;

/// Cells `m0`, `m1`… along a road, each 10 ms from `cloud`, and phones that drive along it at 10 m/s.
struct Road {
    sketch: Sketch,
    coverage: Coverage,
}

impl Road {
    /// `cells` are metres along the road. A radio takes 1 ms for 1,000 bytes, and 2 ms more.
    fn new(cells: &[f64], range: f64, gap: f64) -> Self {
        let (mut sketch, mut coverage) = (Sketch::new(), Coverage::default());
        sketch.node("cloud", 1e9);
        for (number, &x) in cells.iter().enumerate() {
            let name = format!("m{number}");
            sketch.node(&name, 1e9);
            sketch.link(&name, "cloud", 1e15, 0.01);
            let (node, radio) = (sketch.node_id(&name), LinkId::new(sketch.links.len()));
            sketch.link(&name, &name, 8e6, 0.002).service = Service::Constant;
            let (position, range, handover) = (Position { x, y: 0.0 }, Metres(range), Seconds(gap));
            coverage.cells.push(Cell { node, radio, position, range, handover });
        }
        Self { sketch, coverage }
    }

    fn phone(&mut self, name: &str, from: f64, to: f64) {
        self.sketch.node(name, 1e9);
        let points = [(0.0, from), ((to - from).abs() / 10.0 + 1e-12, to)];
        let points = points.map(|(at, x)| (Seconds(at), Position { x, y: 0.0 }));
        let device =
            Device { node: self.sketch.node_id(name), track: Track::Points(points.into()) };
        self.coverage.devices.push(device);
    }

    /// A phone that drives to `to`, with a source of 100 messages a second that come back to it.
    fn with_echo(mut self, to: f64) -> Self {
        self.phone("phone", 0.0, to);
        self.sketch.source("in", "phone", 100.0, 1000.0).arrivals =
            Arrivals::Periodic { jitter: 0.0 };
        self.sketch.operator("work", 1.0);
        self.sketch.sink("out", "phone").streams("in work out");
        self
    }

    fn build(&self) -> Instance {
        let Sketch { nodes, links, sites, .. } = self.sketch.clone();
        let topology = Arc::new(Topology::with_cells(nodes, links, sites, self.coverage.clone()));
        Instance { topology, ..self.sketch.build() }
    }
}

fn sampled(duration: f64) -> Settings {
    Settings { sample: usize::MAX, ..Settings::new(Seconds(1.0), Seconds(duration)) }
}

fn on_handover() -> Triggers {
    Triggers { on_handover: true, ..Triggers::default() }
}

fn drive(instance: &Instance, nodes: &str, settings: &Settings) -> Measurements {
    agreed(0, settings, |settings| simulate(instance, &placed(instance, nodes), settings))
}

#[track_caller]
fn assert_in_order(result: &Measurements) {
    for path in 0..result.whole.paths.len() {
        let own = result.sample.iter().filter(|message| message.path == path);
        let arrivals = Vec::from_iter(own.map(|message| (message.born + message.latency).0));
        assert!(
            arrivals.is_sorted_by(|a, b| *a <= b + 1e-12),
            "on {}",
            result.whole.paths[path].name
        );
    }
}

#[test]
fn past_n_cells_a_device_hands_over_half_way_between_each_two_and_all_arrives_in_order() {
    let cells = [0.0, 130.0, 200.0, 470.0, 500.0, 777.0];
    for (count, runtime) in
        (1..=cells.len()).zip([Runtime::Ideal, Runtime::Flink(Flink::default())].iter().cycle())
    {
        let instance = Road::new(&cells[..count], 800.0, 0.05).with_echo(800.0).build();
        let (instance, mut seen) = (Instance { runtime: *runtime, ..instance }, Vec::new());
        let phone = instance.topology.find("phone").unwrap();
        let watched = simulate_planning(
            &instance,
            &placed(&instance, "cloud"),
            &sampled(80.0),
            &on_handover(),
            |decision| {
                let topology = &decision.instance.topology;
                seen.push((
                    decision.at.0,
                    topology.node(topology.cell_of(phone).unwrap()).name.clone(),
                ));
                None
            },
        );
        let expected = (1..count).map(|at| ((cells[at - 1] + cells[at]) / 20.0, format!("m{at}")));
        assert_eq!(seen, Vec::from_iter(expected));
        let result = drive(&instance, "cloud", &sampled(80.0));
        assert_eq!((result.handovers, result.latency().count()), (count as u64 - 1, 8000));
        assert_eq!(result.sample, watched.sample);
        assert_in_order(&result);
    }
}

#[test]
fn what_is_born_in_a_gap_waits_for_its_end() {
    let instance = Road::new(&[0.0, 100.0], 800.0, 0.5).with_echo(100.0).build();
    let result = drive(&instance, "m1", &sampled(10.0));
    // Up and down the radio, and before the handover there and back by way of the cloud.
    for Sample { born: Seconds(born), latency, .. } in result.sample {
        match born {
            ..4.95 => assert_near(latency.0, 0.046, 1e-6),
            5.0..5.5 => assert!((5.506..5.57).contains(&(born + latency.0)), "{born}"),
            5.6.. => assert_near(latency.0, 0.006, 1e-5),
            _ => {}
        }
    }
}

#[test]
fn out_of_range_a_device_holds_its_messages_within_its_bound() {
    let instance = Road::new(&[0.0, 300.0], 50.0, 0.0).with_echo(300.0).build();
    // It has no cell from 5 s to 25 s. With `work` on the phone, what waits is bound for a sink.
    let result = drive(&instance, "cloud", &sampled(30.0));
    assert_eq!((result.handovers, result.latency().count()), (1, 3000));
    assert_near(result.latency().max().unwrap().0, 20.0, 0.01);
    assert_near(result.out_of_range, 20.0 / 30.0, 1e-9);
    assert_in_order(&result);
    let mut road = Road::new(&[0.0, 300.0], 50.0, 0.0).with_echo(300.0);
    road.sketch.tune_sink("out").node = road.sketch.node_id("cloud");
    for node in ["cloud", "phone"] {
        let result = drive(&road.build(), node, &Settings { max_backlog: 500, ..sampled(30.0) });
        assert!((1500..1503).contains(&result.whole.dropped), "{}", result.whole.dropped);
        assert_eq!(result.latency().count() + result.whole.dropped, 3000);
        assert_eq!(resource(&result, "work").dropped, 0);
    }
}

#[test]
fn devices_share_their_cell_as_one_queue() {
    let mut road = Road::new(&[0.0, 1e4], 800.0, 0.0);
    for (name, at) in [("a", 0.0), ("b", 10.0), ("c", 20.0), ("far", 1e4)] {
        road.phone(name, at, at);
        road.sketch.source(&format!("{name}-in"), name, 200.0, 1000.0);
        road.sketch.sink(&format!("{name}-out"), "cloud").streams(&format!("{name}-in {name}-out"));
    }
    let result = drive(&road.build(), "", &settings(500.0));
    // M/D/1 at 60% and at 20%, and 12 ms on the way.
    let expected = [0.6, 0.6, 0.6, 0.2].map(|load| 0.013 + 0.001 * load / (2.0 * (1.0 - load)));
    for (path, expected) in result.whole.paths.iter().zip(expected) {
        assert_near(path.latency.mean().unwrap().0, expected, 0.003);
    }
    assert_near(resource(&result, "devices → m0").utilisation, 0.6, 0.01);
}

#[test]
fn a_cell_that_devices_gather_in_is_seen_to_be_overloaded() {
    let mut road = Road::new(&[0.0, 100.0], 800.0, 0.0);
    for (name, from) in [("a", 0.0), ("b", 100.0)] {
        road.phone(name, from, 100.0);
        road.sketch.source(&format!("{name}-in"), name, 600.0, 1000.0);
        road.sketch.sink(&format!("{name}-out"), "cloud").streams(&format!("{name}-in {name}-out"));
    }
    let overload = drive(&road.build(), "", &sampled(10.0)).overloads.first.unwrap();
    assert_eq!(overload, "at 5 s, link devices → m1 needs 9.6 Mbps of 8 Mbps");
}

#[test]
fn the_nearest_replica_follows_the_device() {
    let mut road = Road::new(&[0.0, 100.0, 400.0], 800.0, 0.0).with_echo(400.0);
    let work = road.sketch.tune("work");
    (work.replicas, work.partition) = (3, Partition::Nearest);
    let result = drive(&road.build(), "m0 m1 m2", &sampled(40.0));
    for (path, seconds) in result.whole.paths.iter().zip([5, 20, 15]) {
        assert_eq!(path.latency.count(), 100 * seconds, "{}", path.name);
    }
    assert_near(result.latency().quantile(0.99).unwrap().0, 0.006, 0.01);
}

#[test]
fn a_device_takes_the_next_cell_while_its_own_is_down_and_waits_without_any() {
    let mut instance = Road::new(&[0.0, 100.0], 800.0, 0.0).with_echo(0.0).build();
    instance.timeline.events =
        vec![outage(&instance, "m0", 2.0, 6.0), outage(&instance, "m1", 4.0, 1.0)];
    let result = drive(&instance, "cloud", &sampled(10.0));
    // Only what waits at a cell as it fails is lost.
    assert!(result.handovers == 2 && result.whole.lost <= 2, "{:?}", result.counts);
    assert_eq!(result.latency().count() + result.whole.lost, 1000);
    assert_near(result.latency().max().unwrap().0, 1.04, 0.02);
}

#[test]
fn state_on_its_way_to_a_device_goes_on_after_a_handover() {
    let mut road = Road::new(&[0.0, 100.0], 800.0, 0.5).with_echo(100.0);
    road.sketch.tune("work").state = Bytes(7e6);
    let instance = road.build();
    let to_phone =
        Action::Move(instance.application.operators()[0], instance.topology.find("phone").unwrap());
    let result = agreed(0, &sampled(20.0), |settings| {
        let mut simulation =
            Simulation::new(instance.clone(), &placed(&instance, "cloud"), settings);
        simulation.apply(std::slice::from_ref(&to_phone)).unwrap();
        simulation.finish()
    });
    // Seven seconds on the radio, the gap, and the chunk that it cut short.
    assert!(
        (7.5..7.7).contains(&result.reconfigurations[0].downtime.0),
        "{:?}",
        result.reconfigurations
    );
    assert_eq!(result.latency().count(), 2000);
}

#[test]
fn a_handover_in_passing_does_what_a_rewiring_does() {
    let mut road = Road::new(&Vec::from_iter((0..30).map(|at| 7.0 * f64::from(at))), 3.4, 0.02);
    road.sketch.links.iter_mut().for_each(|link| (link.wan, link.usd_per_gb) = (true, 1.0));
    road.phone("other", 200.0, 0.0);
    let mut road = road.with_echo(200.0);
    road.sketch.sink("copy", "other").streams("work copy");
    let in_passing = drive(&road.build(), "cloud", &sampled(20.0));
    // A bound that is never reached makes a task of the operator, and so every handover a rewiring.
    road.sketch.tune("work").queue = Some(1_000_000);
    let rewired = drive(&road.build(), "cloud", &sampled(20.0));
    assert!(in_passing.handovers == 58 && in_passing.sample == rewired.sample);
    assert_near(in_passing.wan_bytes_per_s(), rewired.wan_bytes_per_s(), 1e-12);
    assert_near(in_passing.whole.cost_usd_per_month, rewired.whole.cost_usd_per_month, 1e-12);
}

#[test]
fn the_schedulers_agree_under_mobility_and_only_failures_lose_messages() {
    let (mut handovers, mut moves) = (0, 0);
    for seed in 0..300 {
        let (instance, placement, settings) =
            if seed % 3 == 0 { random_streaming_case(seed) } else { random_case(seed) };
        let (mut instance, fails) = (with_devices(instance, seed), seed % 4 == 1);
        if fails {
            instance.timeline = random_timeline(&instance, &mut Seed::new(seed).random());
        }
        let triggers = Triggers { on_handover: seed % 2 == 0, ..busy_triggers(&instance) };
        let result = agreed(seed, &settings, |settings| match seed % 5 {
            0 | 1 => simulate_planning(&instance, &placement, settings, &triggers, |seen| {
                Some(random_plan(&instance, seen))
            }),
            _ => simulate(&instance, &placement, settings),
        });
        assert!(fails || result.counts.lost == 0, "seed {seed}");
        (handovers, moves) = (handovers + result.handovers, moves + result.reconfigurations.len());
    }
    assert!(handovers > 5000 && moves > 300, "{handovers} handovers, {moves} reconfigurations");
}

#[test]
fn the_schedulers_agree_on_a_fleet_of_islands() {
    for seed in 0..40 {
        let (r, cells) = (&mut Seed::new(seed).random(), [0.0, 2.0, 4.0, 6.0, 8.0, 10.0, 12.0]);
        let mut road =
            Road::new(&cells, *[0.9, 800.0].choose(r).unwrap(), *[0.0, 0.02].choose(r).unwrap());
        road.sketch.nodes[0].scheduling =
            *[Scheduling::Dedicated, Scheduling::Shared].choose(r).unwrap();
        road.sketch.sink("all", "cloud");
        for name in (0..8).map(|number| format!("p{number}")) {
            road.phone(&name, r.random_range(0.0..12.0), r.random_range(0.0..12.0));
            let [source, work, sink] = ["in", "work", "out"].map(|role| format!("{name}-{role}"));
            road.sketch.source(&source, &name, 200.0, 1000.0);
            road.sketch.operator(&work, 1e5);
            road.sketch.sink(&sink, &name).streams(&format!("{source} {work} {sink}"));
            road.sketch.streams(&format!("{} all", if seed % 2 == 0 { source } else { work }));
        }
        let nodes = (0..8).map(|_| *["cloud", "cloud", "cloud", "m3", "p0"].choose(r).unwrap());
        let nodes = Vec::from_iter(nodes).join(" ");
        let settings = Settings {
            max_backlog: *[3, 1000].choose(r).unwrap(),
            max_wait: Seconds(0.2),
            ..sampled(1.5)
        };
        assert!(drive(&road.build(), &nodes, &settings).handovers > 5, "seed {seed}");
    }
}

#[test]
fn every_path_keeps_its_order_among_random_cells() {
    for seed in 1000..1150 {
        let (instance, placement, settings) = random_case(seed);
        let settings = Settings { sample: usize::MAX, ..settings };
        assert_in_order(&simulate(&with_devices(instance, seed), &placement, &settings));
    }
}
