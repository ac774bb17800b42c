//! Replicas against queueing theory: the results go over the paths as written.

use super::*;
use crate::estimate::Estimate;
use crate::estimate::bound::lower_bound;
use crate::model::samples::Sketch;
use crate::model::*;

/// On one large node, 60 messages a second pass 10 ms operators with so many replicas each.
fn sketch(replicas: &[usize], streams: &str) -> Sketch {
    let mut sketch = Sketch::new();
    sketch.node("n", 1e6).cores = 1000;
    sketch.source("in", "n", 60.0, 100.0);
    for (number, &count) in replicas.iter().enumerate() {
        sketch.operator(&format!("op{number}"), 1e4).replicas = count;
    }
    sketch.sink("out", "n").streams(streams).clone()
}

/// The estimated aggregate latency, and the simulation.
fn run(instance: &Instance) -> (f64, Measurements) {
    let placement = Placement::new(&instance.application, |_| NodeId::new(0));
    let estimate = Estimate::of(instance, &placement).unwrap().aggregate_latency.0;
    (estimate, simulate(instance, &placement, &settings(5000.0)))
}

fn names(paths: &[PathLatency]) -> Vec<&str> {
    paths.iter().map(|path| path.name.as_str()).collect()
}

#[test]
fn three_replicas_of_10_ms_at_60_a_second_take_12_5_ms() {
    let instance = sketch(&[3], "in op0 out").build();
    let (estimate, result) = run(&instance);
    // Each is an M/M/1 queue at 20 a second: 1 / (100 − 20).
    assert_near(estimate, 0.0125, 1e-12);
    assert_near(lower_bound(&instance).unwrap().0, 0.0125, 1e-8);
    assert_near(result.aggregate_latency().0, 0.0125, 0.01);
    assert_near(result.whole.makespan().unwrap().0, 0.0125 * 10.0_f64.ln(), 0.01);
    assert_eq!(result.whole.makespan(), result.latency().quantile(0.9));
    assert_eq!(
        names(&result.whole.paths),
        ["in → op0#1 → out", "in → op0#2 → out", "in → op0#3 → out"]
    );
}

#[test]
fn each_path_as_written_counts_once_however_many_run_through_its_replicas() {
    let sojourn = |rate: f64, replicas: usize| 1.0 / (100.0 - rate / replicas as f64);
    for (replicas, listed) in [([2, 3, 4], 32), ([20, 20, 20], 1)] {
        let mut sketch = sketch(&replicas, "in op0 op1 op2 out, op0 op2");
        // A split keeps every stream Poisson, which copies would not.
        for stream in [1, 4] {
            (sketch.streams[stream].probability, sketch.streams[stream].choice) = (0.5, 1);
        }
        let (estimate, result) = run(&sketch.build());
        let [first, second, third] = replicas;
        let expected = 2.0 * (sojourn(60.0, first) + sojourn(60.0, third)) + sojourn(30.0, second);
        assert_near(estimate, expected, 1e-12);
        assert_near(result.aggregate_latency().0, expected, 0.01);
        let written = result.whole.logical_paths.as_deref().unwrap();
        assert_eq!(names(written), ["in → op0 → op1 → op2 → out", "in → op0 → op2 → out"]);
        assert_eq!(result.whole.paths.len(), listed);
        let delivered = written.iter().map(|path| path.latency.count());
        assert_eq!(delivered.sum::<u64>(), result.latency().count());
    }
}

#[test]
fn paths_too_many_to_tell_apart_still_count_as_written() {
    // Thirteen forks in a row make 8,192 paths. Half of the messages take each branch.
    let mut sketch = Sketch::new();
    sketch.node("n", 1e6).cores = 1000;
    sketch.source("j0", "n", 60.0, 100.0);
    for stage in 0..13 {
        let [from, via, to] = [format!("j{stage}"), format!("v{stage}"), format!("j{}", stage + 1)];
        sketch.operator(&via, 1e4).replicas = 3;
        sketch.operator(&to, 0.0);
        for next in [&via, &to] {
            let stream = sketch.stream(&from, next);
            (stream.probability, stream.choice) = (0.5, u32::MAX);
        }
        sketch.stream(&via, &to);
    }
    let (estimate, result) = run(&sketch.sink("out", "n").streams("j13 out").build());
    assert_near(estimate, 8192.0 * 6.5 / (100.0 - 10.0), 1e-9);
    assert_near(result.aggregate_latency().0, estimate, 0.01);
    assert_eq!(
        (names(&result.whole.paths), result.whole.paths[0].count),
        (vec!["j0 → … → out"], 8192.0)
    );
}

#[test]
fn a_trigger_counts_deliveries_on_the_paths_as_written() {
    let instance = sketch(&[4], "in op0 out").build();
    let placement = Placement::new(&instance.application, |_| NodeId::new(0));
    let triggers = Triggers { min_delivered_per_path: Some(570), ..Triggers::default() };
    let settings =
        Settings { triggers: Some(triggers), ..Settings::new(Seconds(0.0), Seconds(60.0)) };
    let decision = Simulation::new(instance, &placement, &settings).next_decision().unwrap();
    assert_near(decision.at.0, 10.0, 0.11);
}
