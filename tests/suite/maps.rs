//! The figure `map`, against geometry and against the runs.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::support::Sandbox;

const ROAD: &str = r#"
compare = ["cloud"]
run = { duration = "200 s", warmup = "1 s", replications = 1 }
figures = { only = ["map"], formats = ["svg", "csv"] }

[application]
streams = ["cam -> track -> screen"]
sources.cam = { on = "phone1", rate = "1/s", size = "1 kB" }
operators.track = { cpu = 1000 }
sinks.screen = { on = "phone1" }

[topology]
file = "sites.csv"
defaults.radio.range = "400 m"
nodes.phone1 = { tier = "edge", cpu = "1000 MIPS", mobility = "drive.csv" }
"#;

type Row = BTreeMap<String, String>;

fn run(sites: &str, overrides: &[&str]) -> (Sandbox, Value) {
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", ROAD).write("sites.csv", sites);
    sandbox.write("drive.csv", "t,x,y\n0,0,0\n150,1500,0\n");
    let overrides = overrides.iter().flat_map(|text| ["--set", text]);
    let command = ["run", "s.toml", "--out", "out"].into_iter().chain(overrides);
    let json = sandbox.json(&Vec::from_iter(command));
    (sandbox, json)
}

fn rows(sandbox: &Sandbox, kind: &str) -> Vec<Row> {
    let text = sandbox.read("out/figures/map.csv");
    let rows = csv::Reader::from_reader(text.as_bytes()).into_deserialize::<Row>();
    rows.map(Result::unwrap).filter(|row| row["kind"] == kind).collect()
}

/// All the figure's text, and the place of each piece.
fn texts(sandbox: &Sandbox) -> (String, Vec<(String, [f64; 2])>) {
    let svg = sandbox.read("out/figures/map.svg");
    let document = roxmltree::Document::parse(&svg).unwrap();
    let piece = |node: roxmltree::Node| {
        let at = ["x", "y"].map(|key| node.attribute(key).unwrap().parse().unwrap());
        (node.text().unwrap_or_default().to_owned(), at)
    };
    let pieces =
        Vec::from_iter(document.descendants().filter(|n| n.has_tag_name("text")).map(piece));
    (Vec::from_iter(pieces.iter().map(|piece| piece.0.as_str())).join(" "), pieces)
}

const MASTS: &str = "name,x,y\na,0,0\n@b&,600,0\nc,1500,0\n";

#[test]
fn a_road_has_its_handovers_where_geometry_puts_them() {
    let (sandbox, _) = run(MASTS, &[]);
    let columns = ["name", "time_s", "from_cell", "to_cell", "east_m", "north_m"];
    let lines =
        rows(&sandbox, "handover").into_iter().map(|row| columns.map(|c| &*row[c]).join(" "));
    // Half way, and then where the last cell's range begins.
    assert_eq!(Vec::from_iter(lines), ["phone1 30 a '@b& 300 0", "phone1 110 '@b& c 1100 0"]);
    assert_eq!(rows(&sandbox, "cell").len(), 3);

    let (words, pieces) = texts(&sandbox);
    for word in ["@b&", "Out of range", "East (m)", "over 200 s.", "Without a position: cloud"] {
        assert!(words.contains(word), "{word}: {words}");
    }
    // The north axis is drawn first.
    let ticks = |label: &str| Vec::from_iter(pieces.iter().filter(|p| p.0 == label).map(|p| p.1));
    let (zero, far) = (ticks("0"), ticks("500"));
    assert!(((zero[0][1] - far[0][1]) - (far[1][0] - zero[1][0])).abs() <= 2.0, "{pieces:?}");

    let svg = sandbox.read("out/figures/map.svg");
    assert!(sandbox.read("out/report.html").contains(&svg));
    std::fs::remove_file(sandbox.path("drive.csv")).unwrap();
    sandbox.ok(&["report", "out"]);
    assert_eq!(sandbox.read("out/figures/map.svg"), svg);
    sandbox.ok(&["report", "out", "--set", r#"figures.map.x_range=["500 m", "0.7 km"]"#]);
    let zoomed = texts(&sandbox).1;
    assert!(zoomed.iter().any(|p| p.0 == "@b&") && zoomed.iter().all(|p| p.0 != "c"));
}

#[test]
fn a_crowd_lists_every_handover_that_its_run_has() {
    let mast = |n: u32| format!("-41.3{:02},174.7{:02}\n", n / 6 * 4, n % 6 * 5);
    let sites = format!("lat,lon\n{}", String::from_iter((0..36).map(mast)));
    let walker =
        r#"{ tier = "edge", cpu = "1 MIPS", mobility = { model = "waypoint", speed = "20 m/s" } }"#;
    let overrides = [
        "repeat.user=20",
        &format!("topology.nodes.walker{{user}}={walker}"),
        &format!("topology.nodes.phone1={walker}"),
        "topology.defaults.radio.range=250m",
    ];
    let (sandbox, json) = run(&sites, &overrides);
    let (handovers, cells) = (rows(&sandbox, "handover"), rows(&sandbox, "cell"));
    assert!(handovers.len() > 100);
    assert_eq!(json["runs"][0]["handovers"].as_f64(), Some(handovers.len() as f64));
    assert_eq!([&cells[7]["lat"], &cells[7]["lon"]], ["-41.304", "174.705"]);
    let place = |row: &Row| ["east_m", "north_m"].map(|key| row[key].parse::<f64>().unwrap());
    for handover in &handovers {
        let [x, y] = place(handover);
        let distance = |cell: &Row| (place(cell)[0] - x).hypot(place(cell)[1] - y);
        let new = distance(cells.iter().find(|cell| cell["name"] == handover["to_cell"]).unwrap());
        assert!(new < 250.1 && cells.iter().all(|cell| distance(cell) > new - 0.1), "{handover:?}");
    }
    let words = texts(&sandbox).0;
    assert!(words.contains("5 of the 21 devices"), "{words}");
    assert!(words.contains("41.3100° S, 174.7125° E"), "{words}");
}

#[test]
fn the_map_says_what_it_leaves_out() {
    let far = r#"topology.nodes.cloud.position={ x = "750 m", y = "90 km" }"#;
    let sweep = r#"sweep.topology.defaults.radio.range=["500 m", "900 m"]"#;
    let (sandbox, _) = run(MASTS, &[r#"events.cut={ at = "10 s", fail = "c" }"#, far, sweep]);
    let words = texts(&sandbox).0;
    for word in ["as if no cell failed", "Off the map: cloud (90 km away)", "500 m."] {
        assert!(words.contains(word), "{word}: {words}");
    }
}

#[test]
fn a_scenario_without_positions_has_no_map() {
    let sandbox = Sandbox::new();
    let quick = ["--set", "run.duration=1s", "--set", "figures.only=map", "--compare", "cloud"];
    let ran = sandbox.ok(&[&["run", "traffic-lights", "--out", "out"][..], &quick].concat());
    assert!(ran.stderr.contains("no node has a `position`"), "{}", ran.stderr);
    let index: Value = serde_json::from_str(&sandbox.read("out/journal/study.json")).unwrap();
    assert!(index.get("map").is_none());
}
