//! Routes against Floyd–Warshall, and mended routes against those found from scratch.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::cache::TreeCache;
use super::mesh::{Mesh, SETTLED};
use crate::model::samples::{Sketch, random_instance};
use crate::model::{Element, Hop, LinkId, NodeId, Routing, Seconds, Seed, Time, Topology};

#[test]
fn routes_match_floyd_warshall_and_reverse_each_other() {
    for seed in 0..300 {
        let routing = Routing::ALL[seed as usize / 200];
        let intact = (*random_instance(seed, 3, 9).topology).clone().routed_by(routing);
        let shorter = |a, b| {
            std::cmp::min_by_key(a, b, |&(latency, hops): &(Time, usize)| match routing {
                Routing::LeastLatency => (0, latency, hops),
                Routing::FewestHops => (hops, latency, 0),
            })
        };
        let topology = intact.changed(|nodes, links| {
            nodes[seed as usize % nodes.len()].up = seed % 2 == 0;
            links[seed as usize % links.len()].up = seed % 3 > 0;
        });
        let n = topology.nodes().len();
        let none = (Time::NEVER, n);
        let mut best = vec![vec![none; n]; n];
        for link in topology.links().map(|l| topology.link(l)).filter(|l| l.up) {
            let [a, b] = link.ends.map(NodeId::index);
            best[a][b] = shorter(best[a][b], (link.latency.into(), 1));
            best[b][a] = best[a][b];
        }
        let pairs = || (0..n).flat_map(|a| (0..n).map(move |b| (a, b)));
        for via in (0..n).filter(|&via| topology.node(NodeId::new(via)).up) {
            for (a, b) in pairs() {
                let (first, second) = (best[a][via], best[via][b]);
                best[a][b] = shorter(best[a][b], (first.0 + second.0, first.1 + second.1));
            }
        }
        let (mut there, mut back) = (Vec::new(), Vec::new());
        for (a, b) in pairs().filter(|(a, b)| a != b) {
            let (from, to) = (NodeId::new(a), NodeId::new(b));
            assert_eq!(topology.route(from, to, &mut there), best[a][b] != none);
            // A fresh copy has grown no tree yet, so it answers from the other end.
            if topology.changed(|_, _| ()).route(to, from, &mut back) {
                let latency = topology.latency(from, to).unwrap();
                assert_eq!((latency.into(), there.len()), best[a][b]);
                assert!(back.iter().rev().map(|hop| hop.reverse()).eq(there.clone()));
                assert_eq!(topology.ends(there[0])[0], from);
                assert!(there.windows(2).all(|w| topology.ends(w[0])[1] == topology.ends(w[1])[0]));
            }
        }
    }
}

fn route(topology: &Topology, from: usize, to: usize) -> Option<Vec<Hop>> {
    let mut hops = Vec::new();
    topology.route(NodeId::new(from), NodeId::new(to), &mut hops).then_some(hops)
}

/// What [`Topology::uplink`] means, by counting links.
fn only_hop(topology: &Topology, node: NodeId) -> Option<Hop> {
    let leaving = |node| {
        let working = topology.links().filter(|&link| topology.link(link).up);
        let hops = working.flat_map(|link| [link.hop(0), link.hop(1)]);
        Vec::from_iter(hops.filter(|&hop| topology.ends(hop)[0] == node))
    };
    let [hop] = leaving(node)[..] else { return None };
    let other = topology.ends(hop)[1];
    (leaving(other).len() > 1 && topology.node(other).up).then_some(hop)
}

#[test]
fn routes_that_follow_changes_are_those_found_from_scratch() {
    for seed in 0..200 {
        let topology = (*random_instance(seed, 1, 2 + seed as usize % 17).topology).clone();
        let mut topology = topology.routed_by(Routing::ALL[seed as usize / 150]);
        let (nodes, links) = (Vec::from_iter(topology.nodes()), Vec::from_iter(topology.links()));
        let r = &mut Seed::new(seed).random();
        let watched = [0, 1].map(|_| *nodes.choose(r).unwrap());
        let approaches = topology.approaches(watched);
        let between = |topology: &Topology| route(topology, watched[0].index(), watched[1].index());
        for _ in 0..20 {
            let (before, mut concerned) = (between(&topology), false);
            for _ in 0..r.random_range(1..4) {
                let (node, link) = (*nodes.choose(r).unwrap(), *links.choose(r).unwrap());
                let element = if r.random() { Element::Node(node) } else { Element::Link(link) };
                match element {
                    Element::Link(_) if r.random() => {
                        topology.set_latency(link, Seconds(*[0.0, 1e-3, 0.05].choose(r).unwrap()));
                    }
                    _ => topology.set_up(element, r.random_bool(0.7)),
                }
                concerned |= approaches.include(&topology, element);
            }
            topology.mend_routes();
            let fresh = topology.changed(|_, _| ());
            assert!(concerned || between(&fresh) == before, "seed {seed}");
            assert_eq!(topology.hosts(), fresh.hosts());
            for (from, &node) in nodes.iter().enumerate() {
                assert_eq!(topology.uplink(node), only_hop(&topology, node), "seed {seed}");
                for to in 0..nodes.len() {
                    assert_eq!(route(&topology, from, to), route(&fresh, from, to), "seed {seed}");
                }
            }
        }
    }
}

fn ring(size: usize) -> Sketch {
    let mut sketch = Sketch::new();
    (0..size).for_each(|i| _ = sketch.node(&format!("n{i}"), 1.0));
    for i in 0..size {
        sketch.link(&format!("n{i}"), &format!("n{}", (i + 1) % size), 1.0, 1e-3);
    }
    sketch
}

fn topology_of(Sketch { nodes, links, sites, .. }: Sketch) -> Topology {
    Topology::new(nodes, links, sites)
}

/// The nodes that searches settle during `work`.
fn settled(work: impl FnOnce()) -> usize {
    let before = SETTLED.get();
    work();
    SETTLED.get() - before
}

#[test]
fn a_change_is_searched_only_where_it_alters_routes() {
    // A device, 200, has a link to each of two cells on a ring, and a site hangs from the ring.
    let mut sketch = ring(200);
    sketch.node("device", 1.0);
    sketch.link("device", "n50", 1.0, 1.0);
    sketch.link("device", "n60", 1.0, 1.0).up = false;
    sketch.site("site", 3, 1.0, 1.0, 0.0);
    sketch.link("site", "n7", 1.0, 0.0);
    let mut topology = topology_of(sketch);
    let mut hand_over = |from, to, hops| {
        topology.set_up(Element::Link(LinkId::new(from)), false);
        topology.set_up(Element::Link(LinkId::new(to)), true);
        topology.mend_routes();
        assert_eq!(route(&topology, 0, 200).unwrap().len(), hops);
    };
    assert_eq!(settled(|| hand_over(200, 201, 61)), 201);
    assert_eq!(settled(|| hand_over(201, 200, 51)), 1);

    let lose_gateway = || {
        topology.set_up(Element::Node(NodeId::new(201)), false);
        topology.mend_routes();
        assert_eq!(route(&topology, 0, 202), None);
        assert_eq!(route(&topology, 0, 201).unwrap().len(), 8);
    };
    assert_eq!(settled(lose_gateway), 0);
}

#[test]
fn a_full_cache_keeps_to_its_size_and_gives_the_same_routes() {
    let Sketch { nodes, links, .. } = ring(60);
    let mesh = Mesh::new(&nodes, &links, |node| Some(node.index() as u32));
    let bytes = 6 * mesh.grow(0, false).bytes();
    let (small, large) = (TreeCache::new(60, bytes), TreeCache::new(60, usize::MAX));
    for (from, to) in (0..60).flat_map(|from| (0..60).map(move |to| (from, to))) {
        let [mut found, mut expected] = [Vec::new(), Vec::new()];
        assert!(small.cross(&mesh, from, to, &mut found));
        assert!(large.cross(&mesh, from, to, &mut expected));
        assert_eq!(found, expected);
        assert_eq!(found.len() as u32, from.abs_diff(to).min(60 - from.abs_diff(to)));
        assert!(small.bytes() <= bytes);
    }
    assert!(large.bytes() > 5 * bytes);
}

#[test]
fn trying_many_nodes_against_one_takes_two_searches_at_most() {
    for reversed in [false, true] {
        let topology = topology_of(ring(100));
        let ask = |i| if reversed { route(&topology, i, 0) } else { route(&topology, 0, i) };
        assert!(settled(|| assert!((1..100).all(|i| ask(i).is_some()))) <= 200);
    }
}
