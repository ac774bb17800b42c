//! Random instances, timelines and plans for the property tests.

use std::sync::Arc;

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::*;
use crate::model::samples::{random_instance, random_placement, replicated, with_streams};
use crate::model::*;

pub fn random_case(seed: u64) -> (Instance, Placement, Settings) {
    let instance = random_instance(seed, 1 + seed as usize % 9, 2 + seed as usize % 5);
    let instance =
        replicated(with_deadlines(instance), |v| if seed % 7 == 3 { 1 + v.index() % 3 } else { 1 });
    let random = &mut instance.seed.named("case").random();
    let settings = Settings {
        max_backlog: *[3, 50, 100_000, 100_000].choose(random).unwrap(),
        max_wait: Seconds(0.5),
        sample: 20 * (seed % 2) as usize,
        ..Settings::new(Seconds(*[0.0, 0.2].choose(random).unwrap()), Seconds(2.0))
    };
    let placement = random_placement(&instance, random);
    (instance, placement, settings)
}

/// The same with runtimes, backpressure, windows, joins, keys, sizes and bursts.
pub fn random_streaming_case(seed: u64) -> (Instance, Placement, Settings) {
    let instance = random_instance(seed, 1 + seed as usize % 7, 2 + seed as usize % 5);
    let instance = with_streams(with_deadlines(instance), seed);
    let placement = random_placement(&instance, &mut instance.seed.named("case").random());
    (instance, placement, random_case(seed).2)
}

/// Gives every other sink a deadline that some of its messages miss.
fn with_deadlines(instance: Instance) -> Instance {
    let app = &instance.application;
    let vertices = app.vertices().map(|vertex| {
        let mut role = app.role(vertex).clone();
        if let Role::Sink(sink) = &mut role {
            sink.deadline = (vertex.index() % 2 == 0).then_some(Seconds(0.01));
        }
        Vertex { name: app.name(vertex).into(), role }
    });
    let streams = app.streams().map(|stream| app.stream(stream).clone()).collect();
    Instance { application: Application::new(vertices.collect(), streams).unwrap(), ..instance }
}

pub fn random_timeline(instance: &Instance, r: &mut Random) -> Timeline {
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
    Timeline {
        events: (0..4).map(|_| event(r)).collect(),
        failures: vec![failure],
        ..Timeline::default()
    }
}

/// Every kind of trigger, several times in a run of two seconds.
pub fn busy_triggers(instance: &Instance) -> Triggers {
    Triggers {
        every: Some(Seconds(0.45)),
        on_failure: true,
        min_delivered_per_path: instance.seed.value().is_multiple_of(4).then_some(20),
        max_stretch: 1.5,
        latency_above: Some(Seconds(0.1)),
        measure_over: Seconds(0.5),
        ..Triggers::default()
    }
}

/// The plan depends on what was measured, so that too must not differ between two runs.
pub fn random_plan(instance: &Instance, seen: &Decision) -> Placement {
    let app = &seen.instance.application;
    let load: f64 = app.vertices().map(|vertex| app.flow(vertex).rate.0).sum();
    let random = &mut Seed::new(load.to_bits()).numbered("at", seen.at.0.to_bits()).random();
    random_placement(instance, random)
}

/// Makes devices of some nodes, whose links go to new gateways, and cells of the others. Nodes and
/// links keep their ids. Devices cross the area up to several times a second.
pub fn with_devices(instance: Instance, seed: u64) -> Instance {
    let (old, r) = (&instance.topology, &mut Seed::new(seed).named("devices").random());
    let mut nodes = Vec::from_iter(old.nodes().map(|node| old.node(node).clone()));
    let mut links = Vec::from_iter(old.links().map(|link| old.link(link).clone()));
    let (mut coverage, speed) = (Coverage::default(), *[50.0, 300.0, 3000.0].choose(r).unwrap());
    for id in old.nodes() {
        let mut node = id;
        if !old.node(id).gateway && r.random_bool(0.6) {
            let area = [Position::default(), Position { x: 100.0, y: 100.0 }];
            let (speed, pause) = (Velocity(speed), Seconds(*[0.0, 0.1].choose(r).unwrap()));
            let model =
                RandomWaypoint { area, start: None, speed, pause, seed: Seed::new(r.random()) };
            coverage.devices.push(Device { node: id, track: Track::Waypoint(model) });
            node = NodeId::new(nodes.len());
            nodes.push(Node {
                name: format!("mast{}", id.index()),
                gateway: true,
                ..old.node(id).clone()
            });
            let ends = links.iter_mut().flat_map(|link| &mut link.ends);
            ends.filter(|end| **end == id).for_each(|end| *end = node);
        }
        coverage.cells.push(Cell {
            node,
            radio: LinkId::new(links.len()),
            position: Position { x: r.random_range(0.0..100.0), y: r.random_range(0.0..100.0) },
            range: Metres(*[50.0, 80.0, f64::INFINITY].choose(r).unwrap()),
            handover: Seconds(*[0.0, 0.0, 0.002, 0.03].choose(r).unwrap()),
        });
        let (name, latency) = (format!("radio{}", id.index()), *[0.0, 0.002].choose(r).unwrap());
        let radio =
            Link::new(name, [node; 2], Bandwidth(*[2e7, 1e9].choose(r).unwrap()), Seconds(latency));
        let service = *[Service::Constant, Service::Exponential].choose(r).unwrap();
        links.push(Link { service, wan: true, ..radio });
    }
    let topology = Arc::new(Topology::with_cells(nodes, links, old.sites().into(), coverage));
    Instance { topology, ..instance }
}

/// Lets most sources arrive or leave, on a coarse grid so that many do at once.
pub fn with_tenants(mut instance: Instance, seed: u64) -> Instance {
    let r = &mut Seed::new(seed).named("tenants").random();
    for source in instance.application.sources() {
        let [from, span] =
            [0..5, 1..8].map(|steps| Seconds(f64::from(r.random_range(steps)) * 0.3));
        let tenancy = Tenancy { source, from, until: from + span };
        instance.timeline.tenancies.extend(r.random_bool(0.8).then_some(tenancy));
    }
    instance.leave_out_latecomers();
    instance
}
