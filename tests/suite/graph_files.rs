//! Other tools' topologies, read as those tools read them.

use serde_json::Value;

use crate::support::Sandbox;

/// Pings between three hosts, of which the direct one from `a` to `c` is the slowest way.
const PINGS: &str = "graph { a -- b [rtt=80]; b -- c [rtt=80]; a -- c [rtt=260] }";
const READING: &str =
    r#"file = "pings.dot", cloud = "c", latency_from = "rtt", time_unit = "0.5 ms""#;

const STUDY: &str = r#"
compare = ["cloud", "best"]
run = { duration = "20 s", warmup = "0 s", replications = 1 }

[application]
streams = ["meter -> parse -> store"]
sources.meter = { on = "a", rate = "10/s", size = "100 B" }
operators.parse = { cpu = 100 }
sinks.store = { on = "c" }
"#;

fn milliseconds(seconds: &Value) -> f64 {
    (seconds.as_f64().unwrap() * 1e3).round()
}

/// The simulated and the estimated latency of each placer.
fn latencies(sandbox: &Sandbox, scenario: &str, out: &str) -> Vec<[f64; 2]> {
    let results = sandbox.json(&["run", scenario, "--no-figures", "--out", out]);
    let of = |run: &Value| {
        assert!(
            milliseconds(&run["estimate"]["lower_bound_s"])
                <= milliseconds(&run["aggregate_latency_s"])
        );
        [&run["aggregate_latency_s"], &run["estimate"]["aggregate_latency_s"]].map(milliseconds)
    };
    results["runs"].as_array().unwrap().iter().map(of).collect()
}

#[test]
fn measured_pairs_stay_direct_in_a_scenario_an_imported_file_and_a_results_folder() {
    let sandbox = Sandbox::new();
    sandbox.write("pings.dot", PINGS);
    sandbox.write("plain.toml", format!("topology = {{ {READING} }}{STUDY}"));
    let checked = sandbox.ok(&["check", "plain.toml"]);
    assert!((checked.stdout + &checked.stderr).contains("`detours = \"avoid\"`"));
    assert_eq!(latencies(&sandbox, "plain.toml", "plain"), [[80.0; 2]; 2]);

    // An operator on `b` still makes the way through it, and `best` finds that.
    let direct = [[130.0; 2], [80.0; 2]];
    sandbox.write("direct.toml", format!("topology = {{ {READING}, detours = \"avoid\" }}{STUDY}"));
    assert_eq!(latencies(&sandbox, "direct.toml", "direct"), direct);

    let flags = "--cloud c --latency-from rtt --time-unit 0.5ms --detours avoid --out net.toml";
    sandbox.ok(&Vec::from_iter(["import", "pings.dot"].into_iter().chain(flags.split(' '))));
    sandbox.write("imported.toml", format!("topology = \"net.toml\"{STUDY}"));
    std::fs::remove_file(sandbox.path("pings.dot")).unwrap();
    assert_eq!(latencies(&sandbox, "imported.toml", "imported"), direct);
    assert_eq!(latencies(&sandbox, "direct/scenario.resolved.toml", "again"), direct);
}

#[test]
fn an_ifogsim_tuple_takes_as_long_as_there() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "fog.json",
        r#"{"nodes": [{"name": "c", "type": "FOG_DEVICE", "level": 0, "mips": 1000, "upBw": 1, "downBw": 1},
            {"name": "a", "type": "SENSOR"}], "links": [{"source": "a", "destination": "c", "latency": 6.0}]}"#,
    );
    // A length of 2000 at 1000 `mips` is 2 units of time, and the sensor's link adds only its 6.
    let study =
        STUDY.replace("cpu = 100", "cpu = 2e6, service = \"constant\"").replace("100 B", "1 MB");
    sandbox.write("fog.toml", format!("topology = \"fog.json\"{study}"));
    assert_eq!(latencies(&sandbox, "fog.toml", "fog"), [[8.0; 2]; 2]);
}
