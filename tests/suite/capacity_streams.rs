//! Capacities under Flink, and with backpressure, bursts, drops, aggregates and joins.

use serde_json::Value;

use crate::support::Sandbox;

/// Two exponential services of 1 ms, each with a core, at 250/s.
const TANDEM: &str = r#"compare = ["here"]
placers.here = { use = "fixed", on = { first = "box", second = "box" } }
placers.there = { use = "fixed", on = { first = "server", second = "server" } }
run.precision = 0.03

[application]
streams = ["in -> first -> second -> out"]
sources.in = { on = "box", rate = "250/s", size = "16 kB" }
operators.first = { cpu = 1000 }
operators.second = { cpu = 1000, size_ratio = 0.01 }
sinks.out = { on = "box" }

[topology]
nodes.box = { tier = "edge", cpu = "1 MIPS", cores = 4 }
nodes.server = { tier = "cloud", cpu = "100 MIPS" }
links.up = { between = ["box", "server"], bandwidth = "100 Gbps", latency = "20 ms" }
"#;

fn arguments<'a>(sets: &[&'a str]) -> Vec<&'a str> {
    let sets = sets.iter().flat_map(|&set| ["--set", set]);
    ["capacity", "s.toml", "--no-figures"].into_iter().chain(sets).collect()
}

fn answer(sets: &[&str]) -> Value {
    Sandbox::new().write("s.toml", TANDEM).json(&arguments(sets))["capacity"][0].clone()
}

fn printed(sets: &[&str]) -> String {
    let text = Sandbox::new().write("s.toml", TANDEM).ok(&arguments(sets)).stdout;
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_limit(entry: &Value, (expected, share): (f64, f64), [kind, name]: [&str; 2]) {
    let value = entry["value"].as_f64().unwrap();
    assert!((value / expected - 1.0).abs() <= share, "not {expected}: {entry:#}");
    assert!(entry["limit_kind"] == kind && entry["limit"] == name, "{entry:#}");
}

#[test]
fn a_chain_bears_what_one_thread_does() {
    assert_limit(&answer(&["runtime=flink"]), (2.0, 1e-5), ["chain", "first, second"]);
    let text = printed(&["runtime=flink"]);
    assert!(text.contains("the chain of first, second needs more than its thread"), "{text}");
    let apart = answer(&["runtime={use=flink, chaining=false}"]);
    assert_limit(&apart, (4.0, 1e-5), ["operator", "first"]);
}

#[test]
fn a_stream_bears_its_credits_in_each_round_trip() {
    let limit = 10.0 * 32_768.0 / (0.04 + 0.42e-3) / 16_000.0;
    let entry = answer(&["runtime=flink", "compare=[there]"]);
    assert_limit(&entry, (limit / 250.0, 0.01), ["stream", "in → first"]);
}

/// With two places to wait between them, two saturated queues pass 0.8 of what each could.
#[test]
#[ignore = "long; .ci/steps/long_tests.sh runs it"]
fn a_source_falls_behind_where_blocking_holds_it_under_the_rates() {
    let entry =
        answer(&["application.operators.second.queue=3", "application.operators.first.queue=100"]);
    assert_limit(&entry, (3.2, 0.02), ["source", "in"]);
}

/// M/M/1/10 loses 5% at a load of 0.898.
#[test]
fn what_a_queue_drops_is_late() {
    let drops = "application.operators.first={cpu=1000, queue=10, when_full=drop}";
    let (quick, deadline) = (
        "application.operators.second.cpu=1",
        "application.sinks.out={on=box, deadline=50ms, on_time=0.95}",
    );
    assert_limit(&answer(&[drops, quick, deadline]), (0.898 * 4.0, 0.02), ["sink", "out"]);
    let text = printed(&[drops, quick]);
    assert!(text.contains("up to 4") && text.contains("delivers only 9"), "{text}");
}

#[test]
fn bursts_scale_with_the_load_and_decide_a_deadline() {
    let bursts = "application.sources.in.burst={rate=1500/s, mean_gap=80ms, mean_length=20ms}";
    assert_limit(&answer(&[bursts]), (2.0, 1e-5), ["operator", "first"]);
    let timed = [
        "application.operators.second.cpu=1",
        "application.sinks.out={on=box, deadline=10ms, on_time=0.9}",
    ];
    // At the same mean rate without bursts, λ = μ + ln(1 − q)/d would give 1.54.
    let factor = answer(&[bursts, timed[0], timed[1]])["value"].as_f64().unwrap();
    let on_time = |factor: f64| {
        let rates = format!(
            "application.sources.in={{on=box, size=1B, rate={}/s, burst={{rate={}/s, mean_gap=80ms, mean_length=20ms}}}}",
            250.0 * factor,
            1500.0 * factor
        );
        let sets = [&rates, timed[0], timed[1], "run={duration=1000s}"].map(|set| ["--set", set]);
        let run = [&["run", "s.toml", "--no-figures"], sets.as_flattened()].concat();
        let results = Sandbox::new().write("s.toml", TANDEM).json(&run);
        results["runs"][0]["sinks"]["out"]["on_time_ratio"].as_f64().unwrap()
    };
    assert!(
        factor < 1.0 && on_time(0.93 * factor) > 0.9 && on_time(1.07 * factor) < 0.9,
        "{factor}"
    );
}

#[test]
fn waits_aggregates_and_joins_bear_what_their_rates_allow() {
    let waits = answer(&["application.operators.second.wait=1ms"]);
    assert_limit(&waits, (2.0, 1e-5), ["operator", "second"]);
    let slow = "application.operators.second.cpu=20000";
    let counted = answer(&["application.operators.first.aggregate={over=10}", slow]);
    assert_limit(&counted, (2.0, 1e-5), ["operator", "second"]);
    // One result a second, whatever the load.
    let timed = answer(&["application.operators.first.aggregate={over=1s}", slow]);
    assert_limit(&timed, (4.0, 1e-5), ["operator", "first"]);
    let fork = "application.streams=[in -> first -> second -> out, in -> second]";
    let joined = answer(&[fork, "application.operators.second.join=all"]);
    assert_limit(&joined, (2.0, 1e-5), ["operator", "second"]);
}
