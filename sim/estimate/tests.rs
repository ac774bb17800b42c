use rand::seq::IndexedRandom;

use super::*;
use crate::model::samples::{Sketch, placed, random_instance, random_placement};
use crate::model::{Bytes, Scheduling, Service};

fn close(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-9 * (1.0 + b.abs())
}

/// in → a → b → out, from an edge node to the cloud.
fn chain(rate: f64) -> Sketch {
    let mut sketch = Sketch::new();
    sketch.node("edge", 1e6).memory = Bytes(1e6);
    sketch.node("cloud", 1e7);
    sketch.link("edge", "cloud", 8e6, 0.05);
    sketch.source("in", "edge", rate, 1000.0);
    sketch.operator("a", 2000.0).selectivity = 0.5;
    sketch.operator("b", 4000.0).service = Service::Constant;
    sketch.sink("out", "cloud").streams("in a b out");
    sketch
}

#[test]
fn a_chain_matches_the_textbook_formulas() {
    let instance = chain(200.0).build();
    let estimate = Estimate::of(&instance, &placed(&instance, "edge cloud")).unwrap();
    let (mm1, link) = (1.0 / (500.0 - 200.0), 1.0 / (1000.0 - 100.0) + 0.05);
    let md1 = 4e-4 + 0.04 * 4e-4 / (2.0 * 0.96);
    assert!(close(estimate.aggregate_latency.0, mm1 + link + md1));
    assert_eq!((estimate.wan_bytes_per_s, estimate.cost_usd_per_month), (1e5, 500.0));
}

#[test]
fn equal_queues_on_a_shared_core_match_processor_sharing() {
    let mut sketch = Sketch::new();
    sketch.node("n", 1e6).scheduling = Scheduling::Shared;
    sketch.source("in", "n", 200.0, 1.0);
    sketch.operator("a", 2000.0);
    sketch.operator("b", 2000.0);
    let instance = sketch.sink("out", "n").streams("in a b out").build();
    let estimate = Estimate::of(&instance, &placed(&instance, "n n")).unwrap();
    assert!(close(estimate.aggregate_latency.0, 2.0 * 0.002 / (1.0 - 0.8)));
}

#[test]
fn bottlenecks_are_named_with_their_numbers() {
    let reason = |rate, nodes| {
        let instance = chain(rate).build();
        Estimate::of(&instance, &placed(&instance, nodes)).unwrap_err().to_string()
    };
    assert_eq!(
        reason(1420.0, "cloud cloud"),
        "link edge → cloud needs 11.4 Mbps of 8 Mbps (stream in → a)"
    );
    assert_eq!(
        reason(600.0, "edge cloud"),
        "operator a on edge gets 600/s but can serve 500/s (2 ms each)"
    );
    assert_eq!(reason(250.0, "edge edge"), "node edge needs 1.00 cores of 1 (operators a, b)");
}

#[test]
fn a_batch_of_moves_on_crowded_shared_nodes_agrees_with_single_moves_and_with_the_parts() {
    let mut sketch = Sketch::new();
    sketch.site("n", 3, 1e6, 1e9, 1e-3);
    sketch.nodes.iter_mut().for_each(|node| node.scheduling = Scheduling::Shared);
    sketch.source("in", "n-1", 10.0, 1.0);
    let names: Vec<_> = (0..200).map(|i| format!("op{i}")).collect();
    for (instructions, name) in (100..).zip(&names) {
        sketch.operator(name, f64::from(instructions));
    }
    let instance =
        sketch.sink("out", "n-1").streams(&format!("in {} out", names.join(" "))).build();
    let random = &mut instance.seed.random();
    let (mut single, mut batched) = (Estimator::new(&instance), Estimator::new(&instance));
    // A third of the operators is about a crowd, so nodes pass that size in both directions.
    for round in 0..60 {
        let operators = instance.application.operators().sample(random, 200 / (1 + round % 9));
        let nodes = instance.topology.hosts();
        let moves: Vec<_> = operators.map(|&v| (v, *nodes.choose(random).unwrap())).collect();
        let before = batched.totals();
        batched.trial(|batched| batched.assign_all(moves.iter().map(|&(v, _)| (v, None))));
        assert_eq!(batched.totals(), before);
        batched.assign_all(moves.iter().map(|&(operator, node)| (operator, Some(node))));
        moves.into_iter().for_each(|(operator, node)| single.place(operator, node));
        let [one, all] = [&single, &batched].map(|e| e.estimate().unwrap().aggregate_latency.0);
        assert!(close(all, one), "round {round}: {all} for {one}");
        let app = &instance.application;
        let at = app.operators().iter().map(|&v| batched.operator_time(v).0);
        let parts: f64 = at.chain(app.streams().map(|s| batched.stream_time(s).0)).sum();
        assert!(close(all, parts), "round {round}: {all} for {parts}");
    }
}

#[test]
fn moves_and_trials_agree_with_an_estimate_from_scratch_and_with_its_parts() {
    let mut feasible = 0;
    for seed in 0..100 {
        let instance = random_instance(seed, 6, 5);
        let (app, random) = (&instance.application, &mut instance.seed.named("test").random());
        let mut placement = random_placement(&instance, random);
        let mut estimator = Estimator::with(&instance, &placement);
        for _ in 0..30 {
            let operator = *app.operators().choose(random).unwrap();
            let node = *instance.topology.hosts().choose(random).unwrap();
            let before = estimator.totals();
            let tried = estimator.try_on(operator, node);
            assert_eq!(estimator.totals(), before);
            estimator.place(operator, node);
            placement.set(operator, node);
            assert_eq!(tried, estimator.estimate());
            let fresh = Estimate::of(&instance, &placement).ok();
            assert_eq!(tried.is_some(), fresh.is_some());
            let Some((moved, fresh)) = tried.zip(fresh) else { continue };
            feasible += 1;
            assert!(close(moved.aggregate_latency.0, fresh.aggregate_latency.0));
            assert!((moved.wan_bytes_per_s - fresh.wan_bytes_per_s).abs() < 1e-3);
            assert!(close(moved.power.0, fresh.power.0));
            assert_eq!(moved.cost_usd_per_month, fresh.cost_usd_per_month);
            let at =
                app.operators().iter().map(|&v| app.flow(v).paths * estimator.operator_time(v).0);
            let on = app.streams().map(|s| app.stream_flow(s).paths * estimator.stream_time(s).0);
            assert!(close(at.chain(on).sum(), fresh.aggregate_latency.0));
        }
    }
    assert!(feasible > 300, "only {feasible} placements were feasible");
}
