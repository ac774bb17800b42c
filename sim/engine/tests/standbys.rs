//! Active standbys: what they cost, and what a failure then does.

use super::*;
use crate::model::*;

/// `work` and its standby have a node each, and serve 200 messages a second.
fn pair(state: f64) -> Sketch {
    let mut sketch = Sketch::new();
    ["edge", "cloud-a", "cloud-b"].into_iter().for_each(|name| _ = sketch.node(name, 200.0));
    for name in ["cloud-a", "cloud-b"] {
        sketch.link("edge", name, 8e6, 0.01).service = Service::Constant;
    }
    sketch.source("in", "edge", 100.0, 100.0).arrivals = Arrivals::Periodic { jitter: 0.0 };
    let work = sketch.operator("work", 1.0);
    (work.service, work.standby, work.state, work.size_ratio) =
        (Service::Constant, true, Bytes(state), 0.1);
    sketch.sink("out", "edge").streams("in work out");
    sketch
}

fn paired(detect_after: f64, state: f64) -> Instance {
    let recovery = Recovery { detect_after: Seconds(detect_after), checkpoints: None };
    Instance { recovery, ..pair(state).build() }
}

fn through(mut instance: Instance, outages: &[(&str, f64, f64)]) -> Measurements {
    instance.timeline.events =
        outages.iter().map(|&(node, at, lasts)| outage(&instance, node, at, lasts)).collect();
    simulate(&instance, &placed(&instance, "cloud-a cloud-b"), &settings(100.0))
}

#[test]
fn a_standby_doubles_the_work_and_the_input_and_delivers_nothing() {
    let result = through(paired(1.0, 0.0), &[]);
    assert_eq!((result.latency().count(), result.mean_replicas), (10_000, 2.0));
    assert_near(result.wan_bytes_per_s(), 2.0 * 1e4 + 1e3, 1e-3);
    for name in ["work", "work#standby"] {
        assert_near(resource(&result, name).utilisation, 0.5, 1e-3);
    }
    let instance = paired(1.0, 0.0);
    let estimate = |nodes| crate::estimate::Estimate::of(&instance, &placed(&instance, nodes));
    assert_near(estimate("cloud-a cloud-b").unwrap().wan_bytes_per_s, 2.1e4, 1e-9);
    assert_near(estimate("cloud-a cloud-b").unwrap().aggregate_latency.0, mean(&result), 0.01);
    assert!(
        estimate("cloud-a cloud-a")
            .unwrap_err()
            .to_string()
            .contains("a standby needs another node")
    );
}

#[test]
fn the_gap_is_the_time_to_detect_and_nothing_is_lost() {
    let checkpoints = Some(Checkpointing { every: Seconds(10.0), store: NodeId::new(0) });
    for (runtime, checkpoints) in [
        (Runtime::Ideal, None),
        (Runtime::Ideal, checkpoints),
        (Runtime::Flink(Flink { flush: Seconds(0.0), ..Flink::default() }), None),
    ] {
        let mut instance = Instance { runtime, ..paired(2.0, 1e5) };
        instance.recovery.checkpoints = checkpoints;
        let result = through(instance, &[("cloud-a", 35.0, 1e6)]);
        assert_eq!(
            (result.latency().count(), result.whole.lost, result.counts.replayed),
            (10_000, 0, 0)
        );
        assert_near(result.latency().max().unwrap().0, 2.0, 0.03);
        assert!(result.marks[0].catch_up.unwrap() < Seconds(0.05), "{:?}", result.marks[0]);
    }
}

#[test]
fn a_node_that_returns_is_the_standby_once_it_has_the_state() {
    // The copy takes five seconds from 40 s on.
    for (second, is_covered) in [(44.0, false), (46.0, true)] {
        let result =
            through(paired(1.0, 5e6), &[("cloud-a", 30.0, 10.0), ("cloud-b", second, 1e6)]);
        assert_eq!(result.whole.lost == 0, is_covered, "{second}");
        assert!(result.whole.deliveries().delivery_ratio() > Some(0.98));
    }
}

#[test]
fn with_both_nodes_down_messages_are_lost() {
    let result = through(paired(2.0, 0.0), &[("cloud-a", 30.0, 10.0), ("cloud-b", 31.0, 20.0)]);
    assert_near(result.whole.lost as f64, 1000.0, 0.01);
    assert_eq!(through(paired(2.0, 0.0), &[("cloud-b", 31.0, 20.0)]).whole.lost, 0);
}

#[test]
fn an_operator_cannot_join_its_standby() {
    let instance = paired(0.0, 0.0);
    let (work, placement) =
        (instance.application.find("work").unwrap(), placed(&instance, "cloud-a cloud-b"));
    let beside = Action::Move(work, instance.topology.find("cloud-b").unwrap());
    let error =
        Simulation::new(instance, &placement, &settings(10.0)).apply(&[beside]).unwrap_err();
    assert!(error.to_string().ends_with("an operator and its standby need two nodes"), "{error}");
}

/// With the link to the standby down from a time on, for so long.
fn cut_off(mut instance: Instance, [at, lasts]: [f64; 2], failure: [f64; 2]) -> Measurements {
    let link = Element::Link(instance.topology.links().nth(1).unwrap());
    let cut = Event { actions: vec![Action::Fail(link)], ..outage(&instance, "edge", at, lasts) };
    instance.timeline.events = vec![cut, outage(&instance, "cloud-a", failure[0], failure[1])];
    simulate(&instance, &placed(&instance, "cloud-a cloud-b"), &settings(100.0))
}

#[test]
fn a_standby_that_is_cut_off_counts_as_down() {
    let for_good = cut_off(paired(2.0, 0.0), [20.0, 1e6], [25.0, 10.0]);
    assert_near(for_good.whole.lost as f64, 1000.0, 0.01);
    // The copy takes five seconds from 20 s on, and without it the time to detect is lost.
    for (failure, lost) in [(24.0, 200), (26.0, 0)] {
        let result = cut_off(paired(2.0, 5e6), [10.0, 10.0], [failure, 1e6]);
        assert!(result.whole.lost.abs_diff(lost) <= lost / 50, "{}", result.whole.lost);
    }
}

#[test]
fn a_standby_has_the_windows_that_ended_before_it_took_over() {
    let mut sketch = pair(0.0);
    let (over, every) = (Seconds(1.0), Seconds(1.0));
    sketch.tune("work").combining = Some(Combining::Aggregate(Aggregate::Time { over, every }));
    let recovery = Recovery { detect_after: Seconds(9.0), checkpoints: None };
    let results =
        |outages: &[_]| through(Instance { recovery, ..sketch.build() }, outages).latency().count();
    assert_eq!(results(&[("cloud-a", 30.5, 1e6)]), results(&[]));
}
