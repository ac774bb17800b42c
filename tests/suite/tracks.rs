//! Scenarios whose cells and tracks come from CSV files.

use serde_json::Value;

use crate::support::Sandbox;

const SCENARIO: &str = r#"
compare = ["cloud"]
run = { duration = "100 s", warmup = "1 s", replications = 1 }
repeat.user = 2

[application]
streams = ["cam{user} -> track{user} -> screen{user}"]
sources."cam{user}" = { on = "phone{user}", rate = "2/s", size = "20 kB" }
operators."track{user}" = { cpu = 1e6 }
sinks."screen{user}" = { on = "phone{user}" }

[topology]
file = "sites.csv"
nodes."phone{user}" = { tier = "edge", cpu = "1000 MIPS", mobility = "tracks/user{user}.csv" }
"#;
const MOBILITY: &str = "topology.nodes.phone{user}.mobility";

/// Three masts along a road. The first phone passes all, and the second turns round at the second.
fn road() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("s.toml", SCENARIO)
        .write("sites.csv", "name,x,y\na,0,0\nb,600,0\nc,1500,0\n")
        .write("tracks/user1.csv", "time,x,y,speed\n0,0,0,1\n30,750,0.1,1\n60,1500,0,1\n")
        .write("tracks/user2.csv", "time,x,y,speed\n0,0,0,1\n30,600,0,1\n60,0,0,1\n");
    sandbox
}

fn runs(sandbox: &Sandbox, scenario: &str, overrides: &[&str]) -> Value {
    let overrides = overrides.iter().flat_map(|text| ["--set", text]);
    let command = ["run", scenario, "--out", "out", "--no-figures"].into_iter().chain(overrides);
    sandbox.json(&Vec::from_iter(command))["runs"].take()
}

fn handovers(runs: &Value) -> Vec<f64> {
    runs.as_array().unwrap().iter().map(|run| run["handovers"].as_f64().unwrap()).collect()
}

#[test]
fn files_give_what_points_written_out_give() {
    let sandbox = road();
    let from_files = runs(&sandbox, "s.toml", &[]);
    assert_eq!(handovers(&from_files), [4.0]);
    let points = r#"topology.nodes.phone2.mobility=[{ x = "0 m", y = "0 m" },
        { at = "30 s", x = "0.6 km", y = "0 m" }, { at = "1 min", x = "0 m", y = "0 m" }]"#;
    assert_eq!(runs(&sandbox, "s.toml", &[points]), from_files);

    let rows = "1,0,0\n2,0,0\n1,750,0.1\n2,600,0\n1,1500,0\n2,0,0\n";
    sandbox.write("all.csv", format!("user,x,y\n{rows}"));
    let shared = format!(r#"{MOBILITY}={{ file = "all.csv", id = "{{user}}", every = "30 s" }}"#);
    assert_eq!(runs(&sandbox, "s.toml", &[&shared]), from_files);

    let said = sandbox.ok(&["check", "s.toml"]).stderr;
    assert_eq!(said.matches("ignored columns: speed").count(), 1, "{said}");
}

#[test]
fn the_resolved_scenario_needs_no_file_and_a_changed_file_counts() {
    for scenario in
        [SCENARIO.into(), SCENARIO.replace("repeat.user = 2", "").replace("{user}", "1")]
    {
        let sandbox = road();
        sandbox
            .write("s.toml", scenario)
            .write("sites.csv", "lat,lon\n-41.3,174.77\n-41.3,174.78\n-41.3,174.79\n")
            .write("tracks/user2.csv", "lat,lon\n-41.3,174.77\n");
        let every = "topology.nodes.phone1.mobility.every=33.3s";
        let mut overrides = vec![every];
        let of_copies = format!("{MOBILITY}.every=1s");
        overrides.extend(sandbox.read("s.toml").contains("repeat").then_some(&*of_copies));
        let start = "Latitude,Longitude\n-41.30000000000001234,174.77\n-41.3,174.781\n";
        sandbox.write("tracks/user1.csv", start);
        assert_eq!(handovers(&runs(&sandbox, "s.toml", &overrides)), [1.0]);
        sandbox.write("tracks/user1.csv", format!("{start}-41.3,174.79\n-41.3,174.789\n"));
        let longer = runs(&sandbox, "s.toml", &overrides);
        assert_eq!(handovers(&longer), [2.0]);

        let fingerprint = || {
            let index: Value =
                serde_json::from_str(&sandbox.read("out/journal/study.json")).unwrap();
            index["points"][0]["fingerprint"].as_str().unwrap().to_owned()
        };
        let before = fingerprint();
        sandbox.write("again.toml", sandbox.read("out/scenario.resolved.toml"));
        std::fs::remove_dir_all(sandbox.path("tracks")).unwrap();
        std::fs::remove_file(sandbox.path("sites.csv")).unwrap();
        assert_eq!(runs(&sandbox, "again.toml", &[]), longer);
        assert_eq!(fingerprint(), before);
    }
}

#[test]
fn sweeps_reach_files_options_and_copies() {
    let sandbox = road();
    sandbox.write("east.csv", "x,y\n0,0\n1500,0\n").write("stay.csv", "x,y\n0,0\n");
    let untimed = format!(r#"{MOBILITY}={{ file = "east.csv", every = "50 s" }}"#);
    for (overrides, expected) in [
        (vec![untimed.clone(), format!(r#"sweep.{MOBILITY}.every=["50 s", "200 s"]"#)], [4.0, 2.0]),
        (vec![untimed, format!(r#"sweep.{MOBILITY}.file=["east.csv", "stay.csv"]"#)], [4.0, 0.0]),
        (
            vec![format!(r#"sweep.{MOBILITY}=["tracks/user{{user}}.csv", "tracks/user1.csv"]"#)],
            [4.0; 2],
        ),
        (vec!["sweep.repeat.user=[1, 2]".into()], [2.0, 4.0]),
    ] {
        let found = runs(&sandbox, "s.toml", &Vec::from_iter(overrides.iter().map(String::as_str)));
        assert_eq!(handovers(&found), expected, "{overrides:?}");
        sandbox.write("elsewhere/s.toml", sandbox.read("out/scenario.resolved.toml"));
        assert_eq!(handovers(&runs(&sandbox, "elsewhere/s.toml", &[])), expected, "{overrides:?}");
    }
}

#[test]
fn check_counts_the_devices_out_of_range() {
    let sandbox = road();
    sandbox.write("tracks/user2.csv", "time,x,y\n0,300,0\n");
    for (range, words) in [("301m", "none starts"), ("299m", "1 starts")] {
        let range = format!("topology.defaults.radio.range={range}");
        let said = sandbox.ok(&["check", "s.toml", "--set", &range]).stdout;
        assert!(said.contains(&format!("3 cells and 2 devices, of which {words} out")), "{said}");
    }
}

#[test]
fn a_radio_takes_a_trace_from_a_file() {
    let sandbox = road();
    sandbox.write("air.csv", "time,Mbps\n0,2\n10,1\n");
    let steps = r#"{ steps = [["0 s", "2 Mbps"], ["10 s", "1 Mbps"]] }"#;
    for key in ["topology.defaults.radio.trace", "topology.nodes.b.radio.trace"] {
        let with = |trace: &str| runs(&sandbox, "s.toml", &[&format!("{key}={trace}")]);
        assert_eq!(with("air.csv"), with(steps));
        assert_ne!(with("air.csv"), runs(&sandbox, "s.toml", &[]));
    }
}

#[test]
fn errors_name_the_fix() {
    let sandbox = road();
    sandbox.write("plain.csv", "x,y\n0,0\n").write("gps.csv", "t,id,lat,lon\n0,1,2,3\n");
    for (change, words) in [
        ("=plain.csv", "no column of times|every = "),
        (".every=1s", "has times|remove `every`"),
        (r#"={ file = "plain.csv", every = "0 s" }"#, "1 µs or more"),
        (r#"={ file = "gps.csv", id = "{user}" }"#, "the id `2`|its ids are 1"),
        ("=gps.csv", "`lat` and `lon`, but other positions by `x` and `y`"),
        ("=tracks/usr{user}.csv", "there is no file|user1.csv"),
        (".evry=1s", "did you mean `every`"),
    ] {
        let words = Vec::from_iter(words.split('|'));
        sandbox.refuses(&["check", "s.toml", "--set", &format!("{MOBILITY}{change}")], &words);
    }
    sandbox.write("sites.csv", "1,0,0\n2,600,0\n").refuses(&["check", "s.toml"], &["no header"]);
    sandbox.refuses(&["import", "sites.csv"], &["--columns"]);
}
