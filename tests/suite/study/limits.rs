//! Runs that would outgrow memory or go on and on, and their harmless neighbours.

use edgeplace::{Registry, Scenario, Study};

/// `rare` fills its window once in 23 days, while `busy` keeps sending.
const TWO_FLOWS: &str = r#"
compare = ["near"]
placers.near = { use = "fixed", on = { work = "device", gather = "device" } }
placers.far = { use = "fixed", on = { work = "server", gather = "device" } }
run = { duration = "8 s", warmup = "0 s" }

[application]
streams = ["busy -> work -> out", "rare -> gather -> log"]
defaults = { source = { on = "device", size = "100 B" }, sink = { on = "device" } }
sources.busy = { rate = "20000/s" }
sources.rare = { rate = "0.5/s", arrivals = "periodic" }
operators.work = { cpu = 1 }
operators.gather = { cpu = 1, window = 1000000 }

[topology]
nodes.device = { tier = "edge", cpu = "100 MIPS" }
nodes.server = { tier = "cloud", cpu = "100 MIPS" }
links.wan = { between = ["device", "server"], bandwidth = "100 Mbps", latency = "1 ms" }
"#;

fn load(overrides: &[&str]) -> Scenario {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("flows.toml"), TWO_FLOWS).unwrap();
    Scenario::load(folder.path().join("flows.toml"), overrides, &Registry::new()).unwrap()
}

fn cost(overrides: &[&str]) -> f64 {
    Study::new(&load(overrides)).check().unwrap().cpu_time.0
}

fn assert_refused(overrides: &[&str], words: &str) {
    let scenario = load(overrides);
    let study = Study::new(&scenario);
    for error in [study.check().unwrap_err(), study.run().unwrap_err()] {
        let error = error.to_string();
        assert!(error.contains(words) && error.contains("--max-messages"), "{error}");
    }
    assert_eq!(study.place(false).unwrap().failure(), None);
}

#[test]
fn a_long_wait_is_refused_only_if_something_is_waited_for() {
    assert_refused(&["run.max_wait=40 d"], "lower `run.max_wait`");
    let scenario = load(&["run.max_wait=40 d", "application.operators.gather.window=7"]);
    assert_eq!(Study::new(&scenario).run().unwrap().failure(), None);
}

#[test]
fn a_backlog_is_refused_with_its_key() {
    let surge = "events.surge={at=1s,set={application.sources.busy.rate=2e8/s}}";
    assert_refused(&[surge, "run.max_backlog=100000000"], "lower `run.max_backlog`");
}

#[test]
fn only_the_runs_of_a_placement_that_does_not_fit_fail() {
    let scenario = load(&[
        "compare=near,far",
        "run.max_backlog=100000000",
        "application.operators.gather.window=1",
        "application.sources.busy.size=1 kB",
        "application.sources.busy.rate=1/s",
        // The link takes over a minute for the last second, while the backlog keeps growing.
        "events.surge={at=7s,set={application.sources.busy.rate=1e6/s}}",
        "run.max_wait=1 h",
    ]);
    let results = Study::new(&scenario).run().unwrap();
    assert_eq!(results.failure().as_deref(), Some("1 of 2 runs failed"));
}

#[test]
fn every_setting_that_makes_work_raises_the_cost() {
    let quiet = ["application.sources.busy.rate=1/s", "run.duration=1000 s"];
    let with = |more: &[&str]| cost(&[&quiet, more].concat());
    let flaky = "events.x={fail=server,mean_time_to_failure=20ms,mean_time_to_repair=20ms}";
    for settings in [
        &["run.max_wait=10 d"][..],
        &["events.x={at=1s,set={application.sources.busy.rate=1000/s}}"],
        &["application.sources.busy.trace={steps=[[0s,1/s],[1s,1000/s]]}"],
        &["reconfigure={planners=lb,every=20ms}"],
        &["reconfigure={planners=none,at=1s,measure_over=10ms}"],
        &["reconfigure={planners=none,min_delivered_per_path=100000,max_stretch=100}"],
        &[flaky],
    ] {
        assert!(with(settings) > 10.0 * with(&[]), "{settings:?}");
    }
    // The server fails or returns every 20 ms, so its plans cost about what as many timed ones do.
    let [never, asked, timed] = ["on_failure=false", "on_failure=true", "every=20ms"]
        .map(|trigger| with(&[flaky, &format!("reconfigure={{planners=lb,{trigger}}}")]));
    let ratio = (asked - never) / (timed - never);
    assert!((0.8..=1.0).contains(&ratio), "{ratio}");
}

#[test]
fn readings_count_for_each_vertex_that_they_read() {
    let often = "reconfigure={planners=none,at=1s,measure_over=1us}";
    assert!(cost(&[often]) > 1.0);
    assert_refused(&[often, "application.operators.work.replicas=500"], "measure_over");
}
