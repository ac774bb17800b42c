//! Changing the number of replicas in a run.

use super::*;
use crate::model::*;

/// `work` serves 100 messages a second on each of two nodes, which a link of 1 MB/s joins.
fn elastic(rate: f64, replicas: usize) -> Sketch {
    let mut sketch = Sketch::new();
    ["a", "cloud"].into_iter().for_each(|name| sketch.node(name, 100.0).cores = 8);
    sketch.link("a", "cloud", 8e6, 0.0).service = Service::Constant;
    sketch.source("in", "a", rate, 0.0).keys = Some(KeySpace::new(1000, 0.0));
    let work = sketch.operator("work", 1.0);
    (work.replicas, work.max_replicas) = (replicas, Some(8));
    sketch.sink("out", "a").streams("in work out");
    sketch
}

/// Starts with all operators on `a`, and gives `work` replicas on these nodes at each time.
fn scaled(sketch: &Sketch, settings: &Settings, steps: &[(f64, &str)]) -> Measurements {
    let instance = sketch.build();
    let work = instance.application.replicas("work").next().unwrap();
    let placement = Placement::new(&instance.application, |_| sketch.node_id("a"));
    let mut simulation = Simulation::new(instance, &placement, settings);
    for (time, nodes) in steps {
        simulation.step_until(Seconds(*time));
        let nodes = nodes.split(' ').map(|name| sketch.node_id(name)).collect();
        simulation.apply(&[Action::Scale(work, nodes)]).unwrap();
    }
    simulation.finish()
}

#[test]
fn spares_change_nothing_while_they_do_not_run() {
    for replicas in [1, 3] {
        let mut sketch = elastic(80.0, replicas);
        let with = scaled(&sketch, &settings(50.0), &[]);
        sketch.tune("work").max_replicas = None;
        let without = scaled(&sketch, &settings(50.0), &[]);
        assert_eq!(with.latency(), without.latency());
        assert_eq!(
            (with.whole.paths.len(), with.resources.len()),
            (replicas, without.resources.len())
        );
        assert_eq!(with.mean_replicas, replicas as f64);
    }
}

#[test]
fn each_number_of_replicas_has_the_latency_of_its_queues() {
    let result =
        scaled(&elastic(80.0, 1), &settings(9000.0), &[(3000.0, "a a a a"), (6000.0, "a a")]);
    for (phase, replicas) in result.phases.iter().zip([1.0, 4.0, 2.0]) {
        assert_near(phase.latency().mean().unwrap().0, 1.0 / (100.0 - 80.0 / replicas), 0.05);
    }
    assert_near(result.mean_replicas, 7.0 / 3.0, 1e-12);
    assert_eq!([0, 50, 99].map(|at| result.series[at].replicas), [1.0, 4.0, 2.0].map(Some));
    assert_eq!(
        (result.whole.paths.len(), result.whole.deliveries().delivery_ratio()),
        (4, Some(1.0))
    );
}

#[test]
fn new_replicas_share_the_backlog() {
    let result = scaled(&elastic(200.0, 1), &settings(100.0), &[(20.0, "a a a a")]);
    // 2,000 messages go at 200 a second.
    assert!(result.series[26].backlog > 300 && result.series[33].backlog < 50);
}

#[test]
fn key_groups_that_change_nodes_cross_the_link() {
    let mut sketch = elastic(10.0, 2);
    (sketch.tune("work").partition, sketch.tune("work").state) = (Partition::Key, Bytes(8e6));
    let steps = [(10.0, "a a cloud cloud"), (30.0, "a a cloud cloud a a a a"), (50.0, "a")];
    let result =
        scaled(&sketch, &Settings { restart_time: Seconds(1.0), ..settings(100.0) }, &steps);
    // Half the groups go. Then a quarter go while the half come back, and last that quarter.
    for (plan, seconds) in result.reconfigurations.iter().zip([4.0, 4.0, 2.0]) {
        assert_near(plan.downtime.0, seconds + 1.0, 1e-6);
    }
    assert_near(result.wan_bytes_per_s() * 100.0, 4e6 + 6e6 + 2e6, 1e-6);
    assert_eq!(result.whole.deliveries().delivery_ratio(), Some(1.0));
}

#[test]
fn without_keys_a_replica_on_a_new_node_gets_a_copy() {
    let mut sketch = elastic(10.0, 1);
    sketch.tune("work").state = Bytes(3e6);
    let result = scaled(&sketch, &settings(100.0), &[(10.0, "a a cloud"), (30.0, "a")]);
    assert_near(result.reconfigurations[0].downtime.0, 3.0, 1e-6);
    assert_eq!(result.reconfigurations[1].downtime, Seconds(0.0));
}

#[test]
fn a_restart_of_the_application_stops_other_operators_too() {
    let mut sketch = elastic(10.0, 1);
    sketch.operator("other", 0.01);
    sketch.sink("seen", "a").streams("in other seen");
    for (restart, longest) in [(Restart::Operator, 0.0..0.01), (Restart::Application, 4.5..5.01)] {
        let settings = Settings { restart, restart_time: Seconds(5.0), ..settings(100.0) };
        let result = scaled(&sketch, &settings, &[(10.0, "a a")]);
        let seen =
            result.whole.sinks.keys().map(|&sink| result.whole.sink_latency(sink).max().unwrap().0);
        let [out, seen] = Vec::from_iter(seen)[..] else { panic!() };
        assert!(out > 4.5 && longest.contains(&seen), "{restart:?}: {out}, {seen}");
    }
}

#[test]
fn open_windows_follow_their_keys() {
    let mut sketch = elastic(50.0, 2);
    sketch.tune_source("in").keys = Some(KeySpace::new(10, 0.0));
    let windows = Aggregate::Time { over: Seconds(10.0), every: Seconds(10.0) };
    (sketch.tune("work").partition, sketch.tune("work").combining) =
        (Partition::Key, Some(Combining::Aggregate(windows)));
    let result =
        scaled(&sketch, &settings(100.0), &[(15.0, "a a a a a"), (45.0, "a"), (75.0, "a a a")]);
    assert_eq!(result.latency().count(), 10 * 10);
}

#[test]
fn replicas_do_no_more_work_than_a_dedicated_node_has_cores_for() {
    let mut sketch = elastic(500.0, 1);
    sketch.nodes[0].cores = 2;
    assert_near(
        throughput(&scaled(&sketch, &settings(100.0), &[(0.0, "a a a a a a a a")])),
        200.0,
        0.02,
    );
    (sketch.tune("work").replicas, sketch.tune("work").max_replicas) = (8, None);
    assert_near(throughput(&scaled(&sketch, &settings(100.0), &[])), 200.0, 0.02);
}

#[test]
fn a_rescaling_that_cannot_be_done_is_refused() {
    let mut sketch = elastic(10.0, 2);
    (sketch.tune("work").memory, sketch.nodes[1].memory) = (Bytes(1e3), Bytes(1.5e3));
    let (instance, [a, cloud]) = (sketch.build(), ["a", "cloud"].map(|name| sketch.node_id(name)));
    let [source, work, spare] =
        ["in", "work#1", "work#5"].map(|name| instance.application.find(name).unwrap());
    let mut simulation =
        Simulation::new(instance.clone(), &placed(&instance, "a a"), &settings(10.0));
    for (action, why) in [
        (Action::Scale(work, vec![]), "cannot scale work to 0 replicas: it may have 1 to 8"),
        (Action::Scale(work, vec![a; 9]), "see its `max_replicas`"),
        (Action::Scale(source, vec![a]), "only an operator has replicas"),
        (Action::Scale(work, vec![a, cloud, cloud]), "would need 2 kB of its 1.5 kB"),
        (Action::Move(spare, a), "that replica does not run"),
    ] {
        let error = simulation.apply(&[action]).unwrap_err().to_string();
        assert!(error.contains(why), "{error}");
    }
    assert!(simulation.finish().reconfigurations.is_empty());
}
