//! Import, export and the schema through the library's public items.

use edgeplace::{Import, Problem, Registry, Scenario, json_schema, placement_dot};

use crate::support::{Sandbox, project};

const NET: &str = "graph { a -- b [length=1000]; b -- c [latency=2, bandwidth=40] }";

#[test]
fn options_decide_what_a_topology_becomes() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("net.dot");
    std::fs::write(&file, NET).unwrap();
    let options = [
        ("cloud", "a"),
        ("cloud", "c"),
        ("km-per-ms", "100"),
        ("edge_sites", "3"),
        ("rename", "b=hub"),
        ("cloud_cpu", "7 MIPS"),
        ("parallel", "keep"),
    ];
    let import = options
        .iter()
        .try_fold(Import::new(&file), |import, (key, value)| import.option(key, value));
    let imported = import.unwrap().convert().unwrap();
    let toml: toml::Table = imported.toml.parse().unwrap();
    for node in ["a", "c"] {
        assert_eq!(toml["nodes"][node]["tier"].as_str(), Some("cloud"));
        assert_eq!(toml["nodes"][node]["cpu"].as_str(), Some("7 MIPS"));
    }
    assert_eq!(toml["links"]["a-hub"]["latency"].as_str(), Some("10 ms"));
    assert_eq!(toml["sites"]["hub-edge"]["nodes"].as_integer(), Some(3));
    assert_eq!(imported.summary, "Graphviz DOT: 3 nodes, 2 links");
    assert!(imported.notes.iter().any(|note| note.ends_with("at 100 km per ms (--km-per-ms)")));
}

#[test]
fn a_wrong_option_is_refused_with_the_fix() {
    for (key, value, words) in [
        ("clowd", "a", "did you mean `cloud`?"),
        ("edge_sites", "many", "`edge_sites` cannot be this"),
        ("km_per_ms", "NaN", "`km_per_ms` must be a number, not `NaN`"),
        ("parallel", "add", "`sum`, `fastest`, `keep`"),
    ] {
        let error = Import::new("net.dot").option(key, value).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn saving_keeps_traces_in_reach_and_spares_other_files() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    std::fs::write(path("app.dot"), r#"digraph { s [trace="load.csv"]; s -> t }"#).unwrap();
    std::fs::write(path("mine.toml"), "name = 'mine'").unwrap();
    let import = Import::new(path("app.dot"));
    let saved = import.save(path("out/app.toml")).unwrap();
    assert!(saved.toml.contains(r#"trace = "../load.csv""#), "{}", saved.toml);
    assert_eq!(std::fs::read_to_string(path("out/app.toml")).unwrap(), saved.toml);

    assert!(import.save(path("mine.toml")).unwrap_err().message().contains("exists"));
    assert_eq!(std::fs::read_to_string(path("mine.toml")).unwrap(), "name = 'mine'");
    let forced = import.force(true).save(path("mine.toml")).unwrap();
    assert_eq!(std::fs::read_to_string(path("mine.toml")).unwrap(), forced.toml);
}

#[test]
fn every_key_of_a_vertex_survives_export_and_import() {
    let text = r#"
        topology = "two-cloudlets"
        [application]
        streams = ["s -> a -> b -> t"]
        sources.s = { on = "north-1", rate = "90/min", size = "2.5 kB", arrivals = "periodic", jitter = 0.1 }
        operators.a = { cpu = 70, selectivity = 0.5, size_ratio = 2, window = 3, memory = "1 MB", state = "5 B", service = { lognormal = 0.25 } }
        operators.b = { time = "3 ms", service = "constant" }
        sinks.t = { on = "cloud-1" }
    "#;
    let registry = Registry::new();
    let instance = Scenario::parse(text, &registry).unwrap().instance(0).unwrap();
    let placer = registry.get("cloud").unwrap();
    let placement = placer.place(&Problem::new(&instance, "cloud")).unwrap().placement;
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("placed.dot");
    std::fs::write(&file, placement_dot(&instance, &placement)).unwrap();

    let written: toml::Table = text.replace("90/min", "1.5/s").parse().unwrap();
    let mut read: toml::Table = Import::new(file).convert().unwrap().toml.parse().unwrap();
    for name in ["a", "b"] {
        let on = read["operators"][name].as_table_mut().unwrap().remove("on").unwrap();
        assert!(on.as_str().unwrap().starts_with("cloud-"), "{on}");
    }
    for role in ["sources", "operators", "sinks"] {
        assert_eq!(read[role], written["application"][role]);
    }
}

#[test]
fn replicas_are_exported_as_one_vertex_each() {
    let registry = Registry::new();
    let set = ["application.operators.detect-north.replicas=2"];
    let instance = Scenario::load("traffic-lights", &set, &registry).unwrap().instance(0).unwrap();
    let placer = registry.get("cloud").unwrap();
    let dot = placement_dot(
        &instance,
        &placer.place(&Problem::new(&instance, "cloud")).unwrap().placement,
    );
    assert!(dot.contains("\"detect-north#2\" [") && !dot.contains("replicas"), "{dot}");
}

#[test]
fn the_command_prints_what_the_library_gives() {
    let (sandbox, file) = (Sandbox::new(), project("sim/import/tests/samples/zoo.gml"));
    let imported = Import::new(&file).option("names", "ids").unwrap().convert().unwrap();
    assert_eq!(sandbox.ok(&["import", &file, "--names", "ids"]).stdout, imported.toml);
    assert_eq!(sandbox.ok(&["schema"]).stdout, json_schema());
}
