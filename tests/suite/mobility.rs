//! Devices that move, from the command line.

use serde_json::{Value, json};

use crate::support::{Sandbox, project};

/// A phone passes three masts, and is half-way between them at 50 s and 150 s.
const ROAD: &str = r#"
repeat = { mast = 3 }
compare = ["rtr"]
run = { duration = "200 s" }

[application]
streams = ["cam -> track -> screen"]
sources.cam = { on = "phone", rate = "20/s", size = "10 kB" }
operators.track = { cpu = 40e6, size_ratio = 0.1, state = "1 MB", on = "fog" }
sinks.screen = { on = "phone" }

[topology]
defaults.radio = { latency = "5 ms", range = "800 m", handover = "50 ms" }
nodes.dc = { tier = "cloud", cpu = "20000 MIPS" }
nodes."mast{mast}" = { tier = "fog", cpu = "8000 MIPS", position = { x = "{mast} km", y = "0 m" }, radio = { bandwidth = "100 Mbps" } }
links."up{mast}" = { between = ["mast{mast}", "dc"], bandwidth = "100 Mbps", latency = "15 ms" }
nodes.phone = { tier = "edge", cpu = "500 MIPS", mobility = [{ at = "0 s", x = "1 km", y = "0 m" }, { at = "200 s", x = "3 km", y = "0 m" }] }
"#;
const FOLLOW: &str = "reconfigure={ planners = ['rtr'], on_handover = true }";

fn with_settings<'a>(command: &'a str, settings: &[&'a str]) -> Vec<&'a str> {
    [command, "road.toml"]
        .into_iter()
        .chain(settings.iter().flat_map(|own| ["--set", own]))
        .collect()
}

fn runs(scenario: &str, settings: &[&str]) -> Vec<Value> {
    let json = Sandbox::new().write("road.toml", scenario).json(&with_settings("run", settings));
    json["runs"].as_array().unwrap().clone()
}

fn moves(run: &Value) -> Vec<(f64, &str)> {
    let plans = run["reconfigurations"].as_array().unwrap().iter();
    plans
        .map(|plan| (plan["at_s"].as_f64().unwrap(), plan["moved"]["track"].as_str().unwrap()))
        .collect()
}

fn mean(run: &Value) -> f64 {
    run["latency_s"]["mean"].as_f64().unwrap()
}

#[test]
fn a_planner_moves_the_operator_after_each_handover() {
    let run = &runs(ROAD, &[FOLLOW])[0];
    assert_eq!(moves(run), [(50.0, "mast2"), (150.0, "mast3")]);
    assert_eq!(run["reconfigurations"][0]["trigger"], "on_handover");
    assert_eq!(
        [&run["handovers"], &run["lost"], &run["dropped"]],
        [&json!(2), &json!(0), &json!(0)]
    );
    // Left behind, three quarters of the messages take four more hops of 15 ms.
    let extra = mean(&runs(ROAD, &[])[0]) - mean(run);
    assert!((extra - 0.046).abs() < 0.002, "{extra}");
}

#[test]
fn degrees_give_the_handovers_that_metres_do() {
    let degrees = ROAD
        .replace(r#"x = "{mast} km", y = "0 m""#, r#"lat = "-37.8{mast}", lon = 144.96"#)
        .replace(r#"x = "1 km", y = "0 m""#, "lat = -37.81, lon = 144.96")
        .replace(r#"x = "3 km", y = "0 m""#, "lat = -37.83, lon = 144.96");
    assert_eq!(moves(&runs(&degrees, &[FOLLOW])[0]), [(50.0, "mast2"), (150.0, "mast3")]);
    // The masts are 1,112 m apart, so a range of 500 m leaves 112 m between them, or 10.07 s.
    let longest = &runs(&degrees, &["topology.defaults.radio.range=500 m"])[0]["latency_s"]["max"];
    assert!((9.9..10.3).contains(&longest.as_f64().unwrap()), "{longest}");
}

#[test]
fn placers_spread_nearest_replicas_and_the_device_uses_each_in_turn() {
    let nearest =
        ["application.operators.track.replicas=3", "application.operators.track.partition=nearest"];
    for run in runs(ROAD, &[&nearest[..], &["compare=lb,rtr,rtr+rp,best"]].concat()) {
        let mut nodes =
            ["track#1", "track#2", "track#3"].map(|own| run["placement"][own].to_string());
        nodes.sort();
        assert_eq!(nodes.join(""), r#""mast1""mast2""mast3""#, "{}", run["placer"]);
        assert!(mean(&run) < 0.018, "{}", run["placer"]);
    }
}

#[test]
fn a_device_out_of_range_is_named_as_the_cause_of_what_it_drops() {
    let short =
        with_settings("run", &["topology.defaults.radio.range=300 m", "run.max_backlog=100"]);
    let said = Sandbox::new().write("road.toml", ROAD).ok(&short).stderr;
    assert!(
        said.contains("out of range for 40% of their time") && !said.contains("saturated"),
        "{said}"
    );
}

#[test]
fn a_site_is_a_cell_and_events_reach_its_radio() {
    let site = "topology.sites.depot={ tier = 'fog', nodes = 2, cpu = '8000 MIPS', lan = { bandwidth = '1 Gbps' }, \
        position = { x = '2.5 km', y = '0 m' }, radio = { bandwidth = '100 Mbps' } }";
    let link = "topology.links.back={ between = ['depot', 'dc'], bandwidth = '1 Gbps' }";
    assert_eq!(runs(ROAD, &[site, link])[0]["handovers"], 3);
    let down = "events.down={ at = '0 s', fail = 'depot.radio' }";
    assert_eq!(runs(ROAD, &[site, link, down])[0]["handovers"], 2);
    let slow =
        "events.slow={ at = '0 s', set = { 'topology.sites.depot.radio.bandwidth' = '1 Mbps' } }";
    let overloaded = runs(ROAD, &[site, link, slow])[0]["overloaded"].to_string();
    assert!(overloaded.contains("link devices → depot needs 1.6 Mbps of 1 Mbps"), "{overloaded}");
}

#[test]
#[ignore = "long; .ci/steps/long_tests.sh runs it"]
fn following_five_cars_pays_for_a_small_state_and_not_for_a_large_one() {
    let text = std::fs::read_to_string(project("scenarios/follow-me.toml")).unwrap();
    assert!(text.lines().count() <= 40);
    let json = Sandbox::new().json(&["run", "follow-me"]);
    let winners = json["verdicts"].as_array().unwrap().iter().map(|own| &own["winner"]["planner"]);
    assert_eq!(
        Vec::from_iter(winners),
        ["follow", "follow", "follow", "follow", "none", "none", "none"]
    );
    let handovers = json["runs"].as_array().unwrap().iter().map(|run| run["handovers"].as_u64());
    let distinct = std::collections::BTreeSet::from_iter(handovers);
    assert!((2..=5).contains(&distinct.len()), "one for each instance at most: {distinct:?}");
}

#[test]
fn mistakes_name_their_place_and_the_fix() {
    let sandbox = Sandbox::new();
    sandbox.write("road.toml", ROAD);
    for (setting, words) in [
        ("topology.nodes.dc.radio={ bandwidth = '1 Gbps' }", "has a radio, but no `position`"),
        ("topology.nodes.dc.position={ x = '1 m' }", "a position has `x` and `y`, or"),
        ("topology.nodes.dc.position={ lat = 1, lon = 2 }", "but other positions by `x` and `y`"),
        ("topology.nodes.dc.position={ x = 5, y = 5 }", "needs a unit of distance"),
        (
            "topology.links.wire={ between = ['phone', 'dc'], bandwidth = '1 Gbps' }",
            "has no link of its own",
        ),
        ("topology.nodes.phone.position={ x = '0 m', y = '0 m' }", "starts at its first point"),
        ("topology.nodes.phone.mobility={ model = 'waypoint' }", "has no `speed`"),
        ("topology.nodes.phone.mobility=[]", "one point at least"),
        (
            "topology.nodes.phone.mobility=[{ x = '0 m', y = '0 m' }, { at = '0 s', x = '1 m', y = '0 m' }]",
            "let the times rise",
        ),
        (
            "topology.nodes.mast1.mobility={ model = 'waypoint', speed = '1 mph' }",
            "has no link of its own",
        ),
    ] {
        sandbox.refuses(&with_settings("check", &[setting]), &[words]);
    }
    sandbox.write("road.toml", ROAD.replace(r#", radio = { bandwidth = "100 Mbps" }"#, ""));
    sandbox.refuses(&["check", "road.toml"], &["there is no cell to attach to"]);
}
