//! `edgeplace import`, foreign files and traces in scenarios, and the RIoTBench scenarios.

use serde_json::Value;

use crate::support::{Sandbox, project};

const TOPOLOGIES: [&str; 6] =
    ["zoo.graphml", "zoo.gml", "node-link.json", "waxman.brite", "yafs.json", "ifogsim.json"];

const APPLICATION: &str = r#"
[application]
streams = ["in -> work -> out"]
sources.in = { on = "edge", rate = "20/s", size = "100 B" }
operators.work = { cpu = 1000 }
sinks.out = { on = "cloud" }
"#;

fn sample(name: &str) -> String {
    std::fs::read_to_string(project(&format!("sim/import/tests/samples/{name}"))).unwrap()
}

/// The runs of a short scenario that opens with `keys`.
fn runs(sandbox: &Sandbox, keys: &str, tables: &str) -> Vec<Value> {
    sandbox.write(
        "s.toml",
        format!("{keys}\n[run]\nduration = \"20 s\"\nwarmup = \"0 s\"\nreplications = 1\n{tables}"),
    );
    let runs = sandbox.json(&["run", "s.toml", "--no-figures", "--fresh"])["runs"]
        .as_array()
        .unwrap()
        .clone();
    for run in &runs {
        assert_eq!(run["status"], "ok", "{keys}: {}", run["reason"]);
    }
    runs
}

#[test]
fn every_topology_format_runs_the_same_imported_or_used_directly() {
    for name in TOPOLOGIES {
        let sandbox = Sandbox::new();
        // The content tells the format, and the encoding makes no difference.
        let saved = format!("\u{feff}{}", sample(name).replace('\n', "\r\n"));
        sandbox.write("net", saved.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
        let ran = sandbox.ok(&["import", "net"]);
        assert!(ran.stderr.contains("note: "), "{name}");
        sandbox.write("net.toml", ran.stdout);
        let compare = r#"compare = ["cloud", "lb", "random", "rtr", "rtr+rp"]"#;
        let on =
            |file: &str| runs(&sandbox, &format!("topology = \"{file}\"\n{compare}"), APPLICATION);
        let imported = on("net.toml");
        assert_eq!(imported.len(), 5);
        assert_eq!(imported, on("net"), "{name}");
    }
}

#[test]
fn flags_and_keys_name_the_cloud_and_hang_edge_sites() {
    let sandbox = Sandbox::new();
    sandbox.write("zoo.gml", sample("zoo.gml"));
    let flags = [
        "--cloud",
        "St. Anna",
        "--edge-sites",
        "2",
        "--edge-sites-at",
        "edge",
        "--out",
        "zoo.toml",
    ];
    assert_eq!(sandbox.ok(&[&["import", "zoo.gml"], &flags[..]].concat()).stdout, "");
    let keys =
        r#"{ file = "zoo.gml", cloud = "St. Anna", edge_sites = 2, edge_sites_at = ["edge"] }"#;
    for topology in ["\"zoo.toml\"", keys] {
        let run =
            &runs(&sandbox, &format!("topology = {topology}\ncompare = [\"cloud\"]"), APPLICATION)
                [0];
        assert_eq!(run["placement"]["work"], "St Anna");
        assert!(run["placement"]["in"].as_str().unwrap().starts_with("Edge-node-edge-"));
        // 27 degrees of the equator take 15.01 ms, the site 2.5 ms, and queues some microseconds.
        let latency = run["latency_s"]["mean"].as_f64().unwrap();
        assert!((0.0175..0.0176).contains(&latency), "{latency}");
    }
}

#[test]
fn out_replaces_only_what_import_wrote() {
    let sandbox = Sandbox::new();
    sandbox.write("zoo.gml", sample("zoo.gml")).write("mine.toml", "name = \"mine\"");
    sandbox.refuses(&["import", "zoo.gml", "--out", "mine.toml"], &["--force"]);
    sandbox.refuses(&["import", "zoo.gml", "--out", "zoo.gml"], &["exists"]);
    sandbox
        .refuses(&["import", "zoo.gml", "--cloud", "Nowhere", "--out", "new.toml"], &["Nowhere"]);
    assert_eq!(sandbox.read("mine.toml"), "name = \"mine\"");
    sandbox.ok(&["import", "zoo.gml", "--out", "mine.toml", "--force"]);
    sandbox.ok(&["import", "zoo.gml", "--out", "mine.toml", "--names", "ids"]);
    assert!(sandbox.read("mine.toml").contains("n0-n1"));
}

#[test]
fn bad_files_exit_2_and_write_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("deep", format!("digraph {}", "{".repeat(100_000)));
    sandbox.write("huge", "Topology: ( 4000000000 Nodes, 1 Edges )");
    sandbox.write(
        "bomb",
        "<!DOCTYPE g [<!ENTITY a \"aa\"><!ENTITY b \"&a;&a;\">]><graphml>&b;</graphml>",
    );
    sandbox.write("prose", "Dear reader");
    for (file, word) in [
        ("deep", "nested"),
        ("huge", "limit"),
        ("bomb", "entity"),
        ("prose", "GraphML"),
        ("absent", "no file"),
    ] {
        sandbox.refuses(&["import", file, "--out", "out.toml"], &[file, word]);
    }
}

#[test]
fn a_placement_exported_as_dot_imports_as_the_same_application() {
    let sandbox = Sandbox::new();
    sandbox.write("app.dot", sample("pipeline.dot"));
    let head = "topology = \"two-cloudlets\"\ncompare = [\"rtr\"]";
    let first = &runs(&sandbox, &format!("{head}\napplication = \"app.dot\""), "")[0];
    let dot = sandbox.ok(&["place", "s.toml", "--dot"]).stdout;
    assert!(dot.contains("subgraph cluster_") && dot.contains("style=bold"), "{dot}");
    sandbox.write("placed.dot", dot);
    let second = &runs(&sandbox, &format!("{head}\napplication = \"placed.dot\""), "")[0];
    assert_eq!(first["placement"], second["placement"]);
    let estimate = |run: &Value| run["estimate"]["aggregate_latency_s"].as_f64().unwrap();
    assert!((estimate(first) - estimate(second)).abs() < 1e-12);
}

#[test]
fn a_sources_split_and_trace_survive_export() {
    let sandbox = Sandbox::new();
    sandbox.write("load.csv", "time,rate\n0,10\n10,40\n");
    sandbox.write("app.dot", r#"digraph { s [routing=split, trace="load.csv"]; s -> {a b} }"#);
    let head = "topology = \"two-cloudlets\"\ncompare = [\"cloud\"]";
    let first = &runs(&sandbox, &format!("{head}\napplication = \"app.dot\""), "")[0];
    let dot = sandbox.ok(&["place", "s.toml", "--dot"]).stdout;
    assert!(dot.contains("routing=\"split\"") && dot.contains("'40/s'"), "{dot}");
    sandbox.write("placed.dot", dot);
    let second = &runs(&sandbox, &format!("{head}\napplication = \"placed.dot\""), "")[0];
    for run in [first, second] {
        assert!((400..600).contains(&run["delivered"].as_u64().unwrap()), "{}", run["delivered"]);
    }
}

#[test]
fn traces_are_found_from_where_the_toml_is_written() {
    let sandbox = Sandbox::new();
    sandbox.write("in/load.csv", "time,rate\n0,10\n");
    let dot = r#"digraph { a [trace="load.csv"]; b [trace="{ file = 'load.csv', rate_scale = 2 }"]; {a b c} -> k }"#;
    sandbox.write("in/app.dot", dot);
    let default = "source.trace=in/load.csv";
    sandbox.ok(&["import", "in/app.dot", "--default", default, "--out", "out/new/app.toml"]);
    assert_eq!(sandbox.read("out/new/app.toml").matches("../../in/load.csv").count(), 3);
    let keys =
        "topology = \"two-cloudlets\"\ncompare = [\"cloud\"]\napplication = \"out/new/app.toml\"";
    runs(&sandbox, keys, "");
    assert!(sandbox.ok(&["import", "in/app.dot"]).stderr.contains("only for a file in `in`"));
}

#[test]
fn a_trace_drives_a_source() {
    let sandbox = Sandbox::new();
    sandbox.write("load.csv", sample("load-saved.csv"));
    let trace = r#"trace = { file = "load.csv", time_scale = 0.01, rate_scale = 100 }, arrivals = "periodic""#;
    let application = APPLICATION.replace("rate = \"20/s\"", trace);
    let run =
        &runs(&sandbox, "topology = \"two-cloudlets\"\ncompare = [\"cloud\"]", &application)[0];
    // 3 s at 200/s, 3 s at 411.5/s, 3 s at 0, 9 s at 100/s and 2 s at 300/s.
    let delivered = run["delivered"].as_f64().unwrap();
    assert!((delivered - 3334.5).abs() < 5.0, "{delivered}");
}

#[test]
fn riotbench_runs_on_the_pi_testbed() {
    let sandbox = Sandbox::new();
    for name in [
        "riotbench-etl",
        "riotbench-stats",
        "riotbench-pred",
        "riotbench-train",
        "papers/ccgrid-etl",
    ] {
        let results = sandbox.json(&[
            "run",
            name,
            "--no-figures",
            "--set",
            "run.instances=1",
            "--compare",
            "cloud,rtr+rp",
        ]);
        for run in results["runs"].as_array().unwrap() {
            assert_eq!(run["status"], "ok", "{name}: {}", run["reason"]);
            assert!(run["delivered"].as_u64().unwrap() > 0, "{name}");
        }
        if name.ends_with("etl") {
            // Under cloud, what is published at the edge has crossed the WAN twice.
            let published =
                results["runs"][0]["sinks"]["publish"]["latency_s"]["mean"].as_f64().unwrap();
            assert!((2.0 * 0.06675..0.145).contains(&published), "{published}");
        }
    }
}
