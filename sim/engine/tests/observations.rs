//! What observations show, in cases worked by hand, and that they add up to the results.

use super::random::{random_case, random_timeline};
use super::triangle::{ten_seconds, triangle, with_event};
use super::*;
use crate::model::samples::placed;
use crate::model::*;

#[test]
fn an_observation_covers_the_span_since_the_last_one() {
    let mut sketch = triangle(Service::Constant);
    if let Role::Operator(first) = &mut sketch.vertices[1].role {
        first.selectivity = 2.0;
    }
    let instance = with_event(&sketch, 4.0, None, Action::SetRate(VertexId::new(0), Rate(200.0)));
    let mut simulation =
        Simulation::new(instance.clone(), &placed(&instance, "a b"), &ten_seconds());
    let nothing = simulation.observe();
    assert_eq!((nothing.sources[0].rate, nothing.nodes[0].utilisation), (Rate(0.0), 0.0));

    simulation.step_until(Seconds(4.0));
    let seen = simulation.observe();
    assert_eq!((seen.start.0, seen.end.0, seen.sources[0].rate.0), (0.0, 4.0, 100.0));
    let rates = Vec::from_iter(seen.operators.iter().map(|o| [o.rate_in.0, o.rate_out.0]));
    assert_eq!(rates, [[100.0, 200.0], [200.0, 200.0]]);
    // 2 ms a message on one of two cores, and 0.1 ms on each link.
    let shares = seen.operators.iter().map(|operator| operator.busy_share);
    let shares = shares.chain(seen.nodes.iter().map(|node| node.utilisation));
    let shares = Vec::from_iter(shares.chain(seen.links.iter().map(|link| link.utilisation)));
    assert_eq!(shares, [0.2, 0.4, 0.1, 0.2, 0.02, 0.02]);
    assert_eq!([seen.links[1].from, seen.links[1].to], ["b", "c"].map(|n| sketch.node_id(n)));
    // 50 ms on the wires, two services and two transfers; every other message waits for its twin.
    assert_eq!(seen.sinks[0].delivered, 800);
    assert_near(seen.sinks[0].mean_latency.unwrap().0, 0.0542 + 0.001, 1e-9);

    simulation.step_until(Seconds(6.0));
    assert_near(simulation.observe().sources[0].rate.0, 200.0, 0.003);
}

#[test]
fn a_backlog_shows_in_a_queue_and_while_its_operator_migrates() {
    let sketch = triangle(Service::Constant);
    let (source, first, c) =
        (sketch.vertex_id("in"), sketch.vertex_id("first"), sketch.node_id("c"));
    let instance = with_event(&sketch, 0.0, Some(1.0), Action::SetRate(source, Rate(800.0)));
    let mut simulation =
        Simulation::new(instance.clone(), &placed(&instance, "a c"), &ten_seconds());
    simulation.step_until(Seconds(1.0));
    let overloaded = simulation.observe().operators[0];
    assert_near(overloaded.backlog as f64, 800.0 - 500.0, 0.01);
    assert_near(overloaded.busy_share, 1.0, 0.01);

    simulation.apply(&[Action::Move(first, c)]).unwrap();
    simulation.step_until(Seconds(1.5));
    let paused = simulation.observe().operators[0];
    assert_eq!((paused.node, paused.moving_to), (overloaded.node, Some(c)));
    assert_eq!((paused.rate_in, paused.backlog), (Rate(0.0), overloaded.backlog + 1 + 50));

    simulation.step_until(Seconds(5.0));
    let drained = simulation.observe().operators[0];
    assert_eq!((drained.node, drained.moving_to, drained.backlog), (c, None, 0));
}

#[test]
fn observations_add_up_to_the_results() {
    for seed in 4000..4060 {
        let (mut instance, placement, settings) = random_case(seed);
        instance.timeline = random_timeline(&instance, &mut Seed::new(seed).random());
        let settings = Settings { warmup: Seconds(0.0), max_wait: Seconds(0.0), ..settings };
        let mut simulation = Simulation::new(instance.clone(), &placement, &settings);
        let step = |quarter| {
            simulation.step_until(Seconds(f64::from(quarter) / 2.0));
            simulation.observe()
        };
        let seen: Vec<_> = (1..=4).map(step).collect();
        let result = simulation.finish();
        let sum = |count: fn(&Observation) -> u64| seen.iter().map(count).sum::<u64>();
        let delivered = sum(|seen| seen.sinks.iter().map(|sink| sink.delivered).sum());
        assert_eq!(
            [delivered, sum(|seen| seen.dropped), sum(|seen| seen.lost)],
            [result.latency().count(), result.whole.dropped, result.whole.lost]
        );
        for (position, host) in seen[0].nodes.iter().enumerate() {
            let mean = seen.iter().map(|seen| seen.nodes[position].utilisation / 4.0).sum();
            let name = &instance.topology.node(host.node).name;
            assert_near(mean, resource(&result, name).utilisation, 1e-9);
        }
    }
}
