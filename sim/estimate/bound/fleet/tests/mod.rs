mod reuse;

use std::sync::Arc;

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::*;
use crate::estimate::bound::lower_bound;
use crate::estimate::bound::tests::{brute_force, small_instance_with_goals};
use crate::model::samples::{Sketch, with_goals};
use crate::model::{
    Bandwidth, Bytes, Cell, Coverage, Device, Link, LinkId, Metres, Objective, Position,
    Scheduling, Seconds, Seed, Tier, Topology, Track,
};

/// Shops behind their uplinks to one cloud. Each has `operators` in a row from its cameras to an
/// alert, and may feed one shared `count`.
pub fn shops(count: usize, operators: usize, is_shared: bool) -> Sketch {
    let mut sketch = Sketch::new();
    sketch.node("cloud", 1e10).cores = 64;
    if is_shared {
        sketch.operator("count", 1e5);
        sketch.sink("dashboard", "cloud").streams("count dashboard");
    }
    for shop in 0..count {
        let (site, node, alert) =
            (format!("s{shop}"), format!("s{shop}-1"), format!("alert{shop}"));
        sketch.site(&site, 1, 4e9, 1e9, 0.0);
        sketch.link(&site, "cloud", 2e7, 0.025);
        let names: Vec<_> = (0..operators).map(|at| format!("op{shop}-{at}")).collect();
        for name in &names {
            sketch.operator(name, 4e7 / operators as f64).size_ratio = 0.1;
        }
        for camera in 0..2 {
            let name = format!("cam{shop}-{camera}");
            sketch.source(&name, &node, 15.0, 4e4);
            sketch.stream(&name, &names[0]);
        }
        sketch.sink(&alert, &node).streams(&format!("{} {alert}", names.join(" ")));
        sketch.tune_sink(&alert).deadline = Some(Seconds(0.2));
        if is_shared {
            sketch.stream(&names[operators - 1], "count").probability = 0.1;
        }
    }
    sketch
}

/// Shops that differ in all ways, and compete for a small cloud.
pub fn drawn_shops(seed: u64, count: usize, operators: usize) -> Instance {
    let r = &mut Seed::new(seed).random();
    let mut sketch = shops(count, operators, !seed.is_multiple_of(3));
    let (unlike, speed) = (*[0.0, 0.3, 1.0].choose(r).unwrap(), r.random_range(1e9..4e9));
    let scheduling = *[Scheduling::Dedicated, Scheduling::Shared].choose(r).unwrap();
    for node in &mut sketch.nodes {
        node.scheduling = scheduling;
        match node.tier {
            Tier::Cloud => {
                node.cpu.0 = r.random_range(2e9..1e10);
                node.cores = r.random_range(1..=count.div_ceil(3) as u32);
            }
            _ if r.random_bool(unlike) => node.cpu.0 = r.random_range(1e9..8e9),
            _ => node.cpu.0 = speed,
        }
    }
    let latency = *[1e-4, 0.003, 0.025].choose(r).unwrap();
    for link in sketch.links.iter_mut().filter(|link| link.wan) {
        link.latency.0 =
            latency * if r.random_bool(unlike) { r.random_range(0.2..2.0) } else { 1.0 };
        link.bandwidth.0 = *[2e7, 1e9].choose(r).unwrap();
    }
    for shop in 0..count {
        sketch.tune_source(&format!("cam{shop}-0")).rate.0 = r.random_range(2.0..30.0);
        sketch.tune_sink(&format!("alert{shop}")).deadline =
            Some(Seconds(r.random_range(0.03..0.4)));
        let home = sketch.node_id(&format!("s{shop}-1"));
        let operator = sketch.tune(&format!("op{shop}-0"));
        operator.memory = Bytes(1e3);
        operator.allowed = r.random_bool(0.1).then(|| [home].into());
        if shop > 0 && r.random_bool(0.15) {
            sketch.link(&format!("s{shop}"), &format!("s{}", shop - 1), 1e8, 0.002);
        }
    }
    let instance = Instance { seed: Seed::new(seed), ..sketch.build() };
    if seed % 4 == 3 { with_goals(instance, seed) } else { instance }
}

/// The same [`shops`], but most of their computers are devices, in cells at the first gateways.
/// Some of those can host, and at times a radio has failed.
pub fn with_devices(instance: Instance, seed: u64) -> Instance {
    let (old, r) = (&instance.topology, &mut Seed::new(seed).named("devices").random());
    let mut nodes: Vec<_> = old.nodes().map(|node| old.node(node).clone()).collect();
    let mut links: Vec<_> = old.links().map(|link| old.link(link).clone()).collect();
    let (mut coverage, cells) = (Coverage::default(), old.sites().len().div_ceil(3));
    let position = |cell: usize| Position { x: 100.0 * cell as f64, y: 0.0 };
    for site in old.sites().iter().filter(|_| r.random_bool(0.8)).collect::<Vec<_>>() {
        links.retain(|link| !link.ends.contains(&site.nodes[0]));
        let track = Track::Points([(Seconds(0.0), position(r.random_range(0..cells)))].into());
        coverage.devices.push(Device { node: site.nodes[0], track });
    }
    let (bandwidth, latency) = (*[6e7, 1e9].choose(r).unwrap(), *[0.0, 0.004].choose(r).unwrap());
    for (at, site) in old.sites()[..cells].iter().enumerate() {
        let (node, radio, range) = (site.gateway, LinkId::new(links.len()), Metres(f64::INFINITY));
        let handover = Seconds(0.0);
        coverage.cells.push(Cell { node, radio, position: position(at), range, handover });
        nodes[node.index()].gateway = r.random_bool(0.5);
        let link =
            Link::new(format!("radio{at}"), [node; 2], Bandwidth(bandwidth), Seconds(latency));
        links.push(Link { up: seed % 13 != 12 || at > 0, ..link });
    }
    let topology = Topology::with_cells(nodes, links, old.sites().into(), coverage);
    Instance { topology: Arc::new(topology), ..instance }
}

/// The same [`shops`] without the first few, as before they arrive or after they have left.
pub fn without_shops(mut instance: Instance, count: usize) -> Instance {
    let app = &mut instance.application;
    let is_gone = |v| (0..count).any(|shop| app.name(v).starts_with(&format!("cam{shop}-")));
    let absent = app.absent_unless(|source| !is_gone(source));
    app.leave_out(&absent);
    instance
}

/// Holds the floor and any proof to brute force. Says whether there was a proof, if anything fits.
fn check(instance: &Instance, seed: u64, hub: usize) -> Option<bool> {
    let thresholds =
        Thresholds { parts: 1, hub, parts_per_hub: 0, depth: 1 + seed as usize / 5 % 3 };
    let prices = Objective { wan: [0.0, 1e-7][seed as usize / 7 % 2], ..Objective::default() };
    let goal = Goal { prices, deadlines: seed % 5 < 2, running: None };
    let rank = |whole: &Estimator<'_>| Rank {
        missed: if goal.deadlines { whole.deadlines_missed() } else { 0 },
        cost: whole.amounts().cost(&prices, Seconds(0.0)),
    };
    let optimum = std::cell::Cell::new(Rank::LAST);
    brute_force(instance, &|whole| {
        optimum.set(Some(rank(whole)).filter(|&own| own < optimum.get()).unwrap_or(optimum.get()));
        0.0
    });
    let (solved, optimum) = (Fleet::with(instance, thresholds)?.solve(&goal), optimum.get());
    let floor = Rank { cost: solved.floor().cost - 1e-15, ..solved.floor() };
    assert!(floor <= optimum, "seed {seed}: {floor:?} > {optimum:?}");
    let mut is_proven = false;
    for placement in &solved.placements {
        let whole = Estimator::with(instance, placement);
        assert!(whole.is_feasible(), "seed {seed}");
        is_proven |= solved.proves(rank(&whole));
        assert!(!(solved.proves(rank(&whole)) && optimum.beats(rank(&whole), 1e-9)), "seed {seed}");
    }
    optimum.cost.is_finite().then_some(is_proven)
}

#[test]
fn the_floor_and_proofs_of_small_fleets_hold_against_brute_force() {
    let outcomes = (0..400).filter_map(|seed| {
        let (count, operators) = [(4, 1), (2, 2), (3, 1), (4, 1)][seed as usize / 4 % 4];
        check(&drawn_shops(seed, count, operators), seed, count.max(2))
    });
    let (proven, open): (Vec<_>, Vec<_>) = outcomes.partition(|&is_proven| is_proven);
    assert!(proven.len() > 60 && open.len() > 60, "{} and {}", proven.len(), open.len());
}

#[test]
fn they_hold_with_devices_and_with_absent_shops() {
    let outcomes = (0..240).filter_map(|seed| {
        let (count, operators, absent) = [(4, 1, 1), (2, 2, 0), (3, 1, 0)][seed as usize / 4 % 3];
        let instance = with_devices(drawn_shops(seed, count, operators), seed);
        check(&without_shops(instance, absent), seed, (count - absent).max(2))
    });
    let (proven, open): (Vec<_>, Vec<_>) = outcomes.partition(|&is_proven| is_proven);
    assert!(proven.len() > 20 && open.len() > 20, "{} and {}", proven.len(), open.len());
}

#[test]
fn the_floor_holds_however_any_graph_is_split() {
    let outcomes = (0..900).filter_map(|seed| {
        check(&small_instance_with_goals(seed, Objective::default()), seed, 1 + seed as usize % 4)
    });
    let (proven, open): (Vec<_>, Vec<_>) = outcomes.partition(|&is_proven| is_proven);
    assert!(proven.len() > 40 && open.len() > 40, "{} and {}", proven.len(), open.len());
}

#[test]
fn work_grows_with_the_number_of_shops_and_no_faster() {
    for (operators, is_shared) in [(1, true), (1, false), (3, true)] {
        let [few, many] = [20, 200].map(|count| {
            let instance = shops(count, operators, is_shared).build();
            let solved = Fleet::of(&instance).unwrap().solve(&Goal::latency());
            let latency = Estimator::with(&instance, &solved.placements[0]).totals().latency.0;
            assert!(solved.proves(Rank { missed: 0, cost: latency }), "{count} × {operators}");
            assert!((lower_bound(&instance).unwrap().0 / latency - 1.0).abs() < 1e-8);
            solved.evaluations
        });
        assert!(many <= 11 * few, "{many} for {few}");
    }
}

#[test]
fn shops_that_all_want_a_small_cloud_are_not_taken_for_independent() {
    // A box takes 1 / (33⅓ − 30) s. The cloud is far quicker, but has the cores for 8⅓ shops.
    let mut sketch = shops(30, 1, false);
    sketch.nodes.iter_mut().skip(1).for_each(|node| node.cpu.0 = 4e9 / 3.0);
    sketch.nodes[0].cores = 1;
    let instance = sketch.build();
    let solved = Fleet::of(&instance).unwrap().solve(&Goal::latency());
    let whole = Estimator::with(&instance, solved.placements.last().unwrap());
    assert_eq!(whole.residents(NodeId::new(0)), 8);
    let rank = Rank { missed: 0, cost: whole.totals().latency.0 };
    let gap = rank.cost / solved.floor().cost - 1.0;
    assert!(!solved.proves(rank) && (0.0..0.02).contains(&gap), "{gap}");
}
