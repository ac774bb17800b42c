//! Studies: the same bytes however they are run, and statistics that hold against theory.

mod journal;
mod limits;
mod runs;
mod shards;
mod statistics;
mod tables;

use serde_json::Value;

use crate::support::Sandbox;

/// Three rates × four instances × two placers × three replications. `near` cannot take 400/s.
const STUDY: &str = r#"
name = "Two places"
compare = ["far", "near"]
placers.far = { use = "fixed", on = { work = "server" } }
placers.near = { use = "fixed", on = { work = "device" } }

[run]
duration = "20 s"
warmup = "1 s"
instances = 4
replications = 3

[application]
streams = ["in -> work -> out"]
sources.in = { on = "device", rate = "100/s", size = "1 kB" }
operators.work = { cpu = { uniform = [3000, 4000] } }
sinks.out = { on = "device" }

[topology]
nodes.device = { tier = "edge", cpu = "1 MIPS" }
nodes.server = { tier = "cloud", cpu = "10 MIPS" }
links.wan = { between = ["device", "server"], bandwidth = "100 Mbps", latency = "20 ms" }

[sweep]
"application.sources.in.rate" = ["50/s", "100/s", "400/s"]
"#;
const RUNS: u64 = 72;

/// One M/M/1 queue at half load: 100/s into 200/s, so the mean latency is 10 ms.
const MM1: &str = r#"
compare = ["here"]
placers.here = { use = "fixed", on = { work = "node" } }

[run]
duration = "20 s"
warmup = "1 s"

[application]
streams = ["in -> work -> out"]
sources.in = { on = "node", rate = "100/s", size = "1 kB" }
operators.work = { cpu = 5000 }
sinks.out = { on = "node" }

[topology]
nodes.node = { tier = "edge", cpu = "1 MIPS" }
"#;

fn sandbox(scenario: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("study.toml", scenario);
    sandbox
}

/// The arguments that run `study.toml` into `out`.
fn run<'a>(out: &'a str, more: &[&'a str]) -> Vec<&'a str> {
    [&["run", "study.toml", "--no-figures", "--out", out], more].concat()
}

/// What `--json` prints, and the tables.
fn bytes(sandbox: &Sandbox, args: &[&str], out: &str) -> [String; 4] {
    let json = sandbox.ok(&[args, &["--json"]].concat()).stdout;
    let read = |file| sandbox.read(&format!("{out}/{file}"));
    [json, read("runs.csv"), read("summary.csv"), read("summary.tex")]
}

/// How many runs the last `run` that had any work computed, and how many it reused.
fn work(sandbox: &Sandbox, out: &str) -> (u64, u64) {
    let timings: Value =
        serde_json::from_str(&sandbox.read(&format!("{out}/timings.json"))).unwrap();
    (timings["computed"].as_u64().unwrap(), timings["reused"].as_u64().unwrap())
}

fn list<'a>(results: &'a Value, key: &str) -> &'a [Value] {
    results[key].as_array().unwrap()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

/// The warnings of `--json` that say `words`.
fn warnings<'a>(results: &'a Value, words: &str) -> Vec<&'a str> {
    let all = list(results, "warnings").iter().filter_map(Value::as_str);
    all.filter(|warning| warning.contains(words)).collect()
}
