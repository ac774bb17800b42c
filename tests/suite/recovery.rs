//! Checkpoints and standbys, from the command line.

use serde_json::Value;

use crate::support::{Sandbox, project};

/// The bundled scenario with checkpoints alone.
fn sandbox() -> Sandbox {
    let text = std::fs::read_to_string(project("scenarios/protection.toml")).unwrap();
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", text.split("[sweep").next().unwrap());
    sandbox
}

fn means(results: &Value, of: impl Fn(&Value) -> &Value) -> Vec<f64> {
    let runs = results["runs"].as_array().unwrap();
    let points = runs.chunk_by(|a, b| a["params"] == b["params"]);
    points
        .map(|runs| {
            runs.iter().map(|run| of(run).as_f64().unwrap()).sum::<f64>() / runs.len() as f64
        })
        .collect()
}

#[test]
fn checkpoints_save_the_messages_and_a_standby_their_deadline_too() {
    let results = Sandbox::new().json(&["run", "protection", "--no-figures"]);
    let [lost, on_time] = ["lost", "on_time_ratio"].map(|field| means(&results, |run| &run[field]));
    assert!((lost[0] / 2000.0 - 1.0).abs() < 0.03 && lost[1..] == [0.0; 2], "{lost:?}");
    assert!(on_time[1] < 0.9 && on_time[2] == 1.0, "{on_time:?}");
    let delivered = means(&results, |run| &run["delivered"]);
    assert!((delivered[0] + lost[0] - delivered[1]).abs() < 1e-6 && delivered[1] == delivered[2]);
    assert_eq!(results["runs"][20]["placement"]["alarm#standby"], "dc");
}

#[test]
fn a_sweep_of_the_interval_trades_traffic_against_recovery() {
    let sandbox = sandbox();
    let sweep = "[sweep]\n'recovery.checkpoint_every' = ['4 s', '10 s', '25 s', '40 s']\n";
    sandbox.write("s.toml", sandbox.read("s.toml") + sweep);
    let results = sandbox.json(&["run", "s.toml", "--no-figures", "--set", "events.outage.at=67s"]);
    let traffic = means(&results, |run| &run["checkpoint_bytes_per_s"]);
    let catch_up = means(&results, |run| &run["marks"][0]["catch_up_s"]);
    for (at, (every, age)) in
        [(4.0, 3.0), (10.0, 7.0), (25.0, 17.0), (40.0, 27.0)].into_iter().enumerate()
    {
        // The outage leaves some out. It lasts 20 s, and the state then takes 0.8 s to load.
        assert!((0.85..=1.03).contains(&(traffic[at] * every / 5e6)), "{traffic:?}");
        assert!(
            (catch_up[at] / (100.0 * (age + 20.8) / (200.0 - 100.0)) - 1.0).abs() < 0.1,
            "{catch_up:?}"
        );
    }
}

#[test]
fn recovery_that_cannot_work_is_refused_with_the_place_and_the_fix() {
    let sandbox = sandbox();
    let text = sandbox.read("s.toml");
    let island = text.replace(
        "[application]",
        "nodes.island = { tier = \"cloud\", cpu = \"1 MIPS\", operators = false }\n[application]",
    );
    let standby = text.replace("standby = false", "standby = true");
    for (scenario, words) in [
        (island.replace("store = \"dc\"", "store = \"island\""), ["s.toml:", "island", "no route"]),
        (
            text.replace("store = \"dc\"", "store = \"dcc\""),
            ["s.toml:", "no node is called `dcc`", "`dc`"],
        ),
        (
            text.replace("checkpoint_every = \"10 s\"", ""),
            ["s.toml:", "`store` means nothing", "remove `store`"],
        ),
        (text.replace("\"10 s\"", "\"1 us\""), ["s.toml:", "checkpoints in one run", "limit"]),
        (
            standby.replace("standby = true", "standby = true, on = \"near\""),
            ["s.toml:", "one node only", "a second node"],
        ),
        (
            standby.replace("standby = true", "standby = true, max_replicas = 2"),
            ["s.toml:", "can change", "remove `max_replicas`"],
        ),
    ] {
        sandbox.write("s.toml", scenario).refuses(&["run", "s.toml"], &words);
    }
}

#[test]
fn checkpoints_that_take_too_long_are_warned_of() {
    let sandbox = sandbox();
    let warns = |state: &str| {
        let state = format!("--set=application.operators.alarm.state={state}");
        let results = sandbox.json(&["run", "s.toml", "--no-figures", "--fresh", &state]);
        results["warnings"].to_string().contains("longer than recovery.checkpoint_every")
    };
    assert!(warns("500 MB") && !warns("5 MB"));
}

/// The node `b` and the way to the sink `far` are lost for good.
const REMAINDER: &str = r#"
compare = ["p"]
placers.p = { use = "fixed", on = { one = "a", two = "a" } }
run = { duration = "8 s", warmup = "0 s" }
events.outage = { at = "1 s", fail = ["b", "gf"] }
reconfigure = { planners = ["best-sim"], on_failure = true, budget = 8 }

[application]
streams = ["first -> one -> far", "second -> two -> near", "third -> two"]
defaults.source = { on = "g", rate = "10/s", size = "1 kB" }
operators.one = { time = "1 ms" }
operators.two = { time = "10 ms" }
sinks = { far.on = "far", near.on = "g" }

[topology]
defaults.node = { cpu = "1000 MIPS", tier = "edge" }
defaults.link = { bandwidth = "100 Mbps", latency = "1 ms" }
nodes = { g.operators = false, far.operators = false, a = {}, b = {}, c = {} }
links.ga.between = ["g", "a"]
links.gb.between = ["g", "b"]
links.gc.between = ["g", "c"]
links.gf.between = ["g", "far"]
"#;

#[test]
fn best_sim_plans_for_what_failures_have_left_of_spares_and_standbys() {
    let standby = [
        "--set=application.operators.two={time='10 ms',standby=true,on=['a','b']}",
        "--set=placers.p.on={one='a',two='a','two#standby'='b'}",
    ];
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", REMAINDER);
    for sets in [&["--set=application.operators.one.max_replicas=3"][..], &standby] {
        let results = sandbox.json(&[&["run", "s.toml", "--no-figures", "--fresh"], sets].concat());
        let run = &results["runs"][0];
        assert!(run["delivered"].as_u64() > Some(100), "{run}");
    }
}
