//! The verdict, and inputs to which it would be easy to give a confident wrong answer.

mod backpressure;
mod caveats;
mod combining;
mod faults;
mod files;
mod hardware;
mod messages;
mod rule;

use std::collections::BTreeMap;

use serde_json::Value;

use crate::support::Sandbox;

/// A camera on `box`, whose detector takes 10 ms there and 1 ms in `dc`, 20 ms away.
const CAMERA: &str = r#"compare = ["far", "near"]
placers.near = { use = "fixed", on = { detect = "box" } }
placers.far = { use = "fixed", on = { detect = "dc" } }
run = { duration = "200 s", replications = 5 }

[application]
streams = ["camera -> detect -> alert"]
sources.camera = { on = "box", rate = "50/s", size = "1 kB" }
operators.detect = { cpu = 10_000_000 }
sinks.alert = { on = "box" }

[topology]
nodes.box = { tier = "edge", cpu = "1000 MIPS" }
nodes.dc = { tier = "cloud", cpu = "10000 MIPS" }
links.up = { between = ["box", "dc"], bandwidth = "1 Gbps", latency = "20 ms" }
"#;

/// Runs a scenario into `out`, with each of `sets`, and gives what `--json` printed.
fn run(scenario: &str, sets: &[&str]) -> (Sandbox, Value) {
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", scenario);
    let sets = sets.iter().chain(&["figures.formats=['csv']"]).flat_map(|&set| ["--set", set]);
    let json = sandbox
        .json(&["run", "s.toml", "--out", "out"].into_iter().chain(sets).collect::<Vec<_>>());
    (sandbox, json)
}

/// What `edgeplace report` prints of that run, on one line.
fn printed(sandbox: &Sandbox) -> String {
    sandbox.ok(&["report", "out"]).stdout.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn number(json: &Value, pointer: &str) -> f64 {
    json.pointer(pointer).and_then(Value::as_f64).expect(pointer)
}

/// A field of a resource in the first run.
fn of_resource<'a>(json: &'a Value, name: &str, field: &str) -> &'a Value {
    let resources = json["runs"][0]["resources"].as_array().unwrap();
    &resources.iter().find(|resource| resource["name"] == name).expect(name)[field]
}

fn mean(json: &Value, row: usize, metric: &str) -> f64 {
    json["summary"][row]["metrics"][metric]["mean"].as_f64().expect(metric)
}

fn warnings(json: &Value) -> String {
    json["warnings"].to_string()
}

fn rows(sandbox: &Sandbox, file: &str) -> Vec<BTreeMap<String, String>> {
    let mut reader = csv::Reader::from_path(sandbox.path(&format!("out/{file}"))).expect(file);
    reader.deserialize().map(Result::unwrap).collect()
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance * expected, "found {found}, expected {expected}");
}
