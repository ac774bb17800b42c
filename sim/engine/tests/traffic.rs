//! Bursts, sizes, keys and partitions, against closed forms and worked cases.

use super::triangle::with_event;
use super::*;
use crate::model::samples::{Sketch, placed};
use crate::model::*;

/// in → op → out, with the source at the edge and a link of 1 ms for each message to the cloud.
fn uplink(rate: f64) -> Sketch {
    let mut sketch = Sketch::new();
    for name in ["edge", "cloud"] {
        sketch.node(name, 1e6).cores = 8;
    }
    sketch.link("edge", "cloud", 8e6, 0.0).service = Service::Constant;
    sketch.source("in", "edge", rate, 1000.0);
    sketch.operator("op", 0.0);
    sketch.sink("out", "cloud").streams("in op out");
    sketch
}

fn shares(result: &Measurements) -> Vec<f64> {
    let all = result.latency().count() as f64;
    result.whole.paths.iter().map(|path| path.latency.count() as f64 / all).collect()
}

const BURST: Burst =
    Burst { rate: Rate(1200.0), mean_gap: Seconds(0.01), mean_length: Seconds(0.01) };

#[test]
fn mmpp_m_1_has_its_mean() {
    let mut sketch = uplink(200.0);
    sketch.tune_source("in").burst = Some(BURST);
    sketch.tune_sink("out").node = sketch.node_id("edge");
    sketch.tune("op").work = Work::Instructions(1000.0);
    let result = run(&sketch, "edge", 10_000.0);
    assert_near(throughput(&result), 700.0, 0.005);
    assert_near(mean(&result), 7.1944e-3, 0.02);
}

#[test]
fn an_event_sets_the_rate_between_bursts_and_a_failure_silences_both() {
    let mut sketch = uplink(200.0);
    sketch.tune_source("in").burst = Some(BURST);
    let [calm, failure] = [
        Action::SetRate(sketch.vertex_id("in"), Rate(0.0)),
        Action::Fail(Element::Node(sketch.node_id("edge"))),
    ]
    .map(|action| with_event(&sketch, 100.0, None, action))
    .map(|instance| simulate(&instance, &placed(&instance, "cloud"), &settings(200.0)));
    assert_near(calm.phases[1].latency().count() as f64, 60_000.0, 0.03);
    assert_eq!(failure.phases[1].latency().count(), 0);
    assert_near(failure.whole.deliveries().delivery_ratio().unwrap(), 0.5, 0.03);
}

#[test]
fn sizes_that_vary_make_a_constant_link_an_m_g_1_queue() {
    let mut sketch = uplink(700.0);
    sketch.tune_source("in").size_cv = 0.7;
    let result = run(&sketch, "edge", 3000.0);
    assert_near(mean(&result), 1e-3 + 0.7e-3 * 1.49 / (2.0 * 0.3), 0.015);
    assert_near(
        result.wan_bytes_per_s(),
        1e6 * resource(&result, "edge → cloud").utilisation,
        1e-5,
    );
}

#[test]
fn a_message_keeps_its_factor_downstream() {
    let mut sketch = uplink(0.01);
    sketch.tune_source("in").size_cv = 1.0;
    let settings = Settings { sample: 100, ..settings(5000.0) };
    let mut latencies = |sink: &str| {
        sketch.tune_sink("out").node = sketch.node_id(sink);
        sketch.tune("op").size_ratio = 2.0;
        let instance = sketch.build();
        let sample = simulate(&instance, &placed(&instance, "cloud"), &settings).sample;
        Vec::from_iter(sample.iter().map(|delivery| delivery.latency.0))
    };
    let (one_way, back) = (latencies("cloud"), latencies("edge"));
    assert!(one_way.iter().any(|&time| time > 2e-3) && one_way.iter().any(|&time| time < 5e-4));
    one_way.iter().zip(back).for_each(|(one_way, back)| assert_near(back, 3.0 * one_way, 1e-6));
}

#[test]
fn an_output_has_the_size_of_the_inputs_that_there_are() {
    let mut sketch = uplink(1.0);
    sketch.source("late", "edge", 0.0, 5000.0);
    sketch.streams("late op");
    let instance =
        with_event(&sketch, 100.0, None, Action::SetRate(sketch.vertex_id("late"), Rate(100.0)));
    let result = simulate(&instance, &placed(&instance, "edge"), &settings(400.0));
    assert_near(result.phases[0].wan_bytes_per_s, 1000.0, 0.3);
    assert_near(result.phases[1].wan_bytes_per_s, 501_000.0, 0.02);
}

#[test]
fn round_robin_makes_each_replica_an_erlang_queue() {
    let mut sketch = uplink(1000.0);
    sketch.tune_sink("out").node = sketch.node_id("edge");
    let operator = sketch.tune("op");
    (operator.work, operator.replicas) = (Work::Instructions(1000.0), 2);
    operator.partition = Partition::RoundRobin;
    // E₂/M/1 at a load of one half: the root of σ = 1 / (2 − σ)² is (3 − √5) / 2.
    let result = run(&sketch, "edge edge", 1000.0);
    assert_near(mean(&result), 1e-3 / (1.0 - (3.0 - 5.0_f64.sqrt()) / 2.0), 0.01);
    assert_near(shares(&result)[0], 0.5, 1e-5);
}

#[test]
fn each_replica_gets_its_keys_of_each_source_and_keeps_them_downstream() {
    let mut sketch = uplink(200.0);
    let spaces = [KeySpace::new(1000, 1.0), KeySpace::new(3, 0.0)];
    sketch.source("more", "edge", 200.0, 1000.0).keys = Some(spaces[1].clone());
    sketch.tune_source("in").keys = Some(spaces[0].clone());
    sketch.streams.clear();
    sketch.operator("merge", 0.0);
    sketch.operator("next", 0.0);
    for name in ["op", "next"] {
        let operator = sketch.tune(name);
        (operator.partition, operator.replicas) = (Partition::Key, 4);
    }
    sketch.streams("in merge op next out, more merge");
    let result = run(&sketch, &"edge ".repeat(9), 1000.0);
    for (source, keys) in ["in", "more"].into_iter().zip(spaces) {
        for [first, second] in (0..16).map(|pair| [pair / 4, pair % 4]) {
            let own =
                (0..keys.count()).filter(|&key| KeyGroups::new(4, 4).replica_of_key(key) == first);
            let share: f64 = own.map(|key| keys.share_below(key + 1) - keys.share_below(key)).sum();
            let name = format!("{source} → merge → op#{} → next#{} → out", first + 1, second + 1);
            let path = result.whole.paths.iter().position(|path| path.name == name).unwrap();
            assert_near(
                shares(&result)[path],
                if first == second { share / 2.0 } else { 0.0 },
                0.03,
            );
        }
    }
}

#[test]
fn the_nearest_replicas_share_the_messages_until_they_fail() {
    let mut sketch = uplink(100.0);
    sketch.links[0].latency = Seconds(0.05);
    sketch.node("fog", 1e6).cores = 8;
    sketch.link("edge", "fog", 1e9, 0.01);
    let operator = sketch.tune("op");
    (operator.partition, operator.replicas) = (Partition::Nearest, 3);
    let instance =
        with_event(&sketch, 75.0, None, Action::Fail(Element::Node(sketch.node_id("fog"))));
    let result = simulate(&instance, &placed(&instance, "fog cloud fog"), &settings(100.0));
    for (share, expected) in shares(&result).into_iter().zip([0.375, 0.25, 0.375]) {
        assert_near(share, expected, 0.05);
    }
    assert!(result.whole.lost < 10);
}

#[test]
fn a_bursty_source_that_falls_all_but_silent_looks_no_further_than_the_run() {
    let mut sketch = Sketch::new();
    sketch.node("n", 1e6);
    let stay = Seconds(1e-4);
    sketch.source("in", "n", 100.0, 1.0).burst =
        Some(Burst { rate: Rate(0.0), mean_gap: stay, mean_length: stay });
    sketch.sink("out", "n").streams("in out");
    let quiet = Action::SetRate(sketch.vertex_id("in"), Rate(1e-7));
    let instance = super::triangle::with_event(&sketch, 10.0, None, quiet);
    let result = simulate(&instance, &placed(&instance, ""), &settings(20.0));
    assert_near(result.latency().count() as f64, 500.0, 0.15);
}
