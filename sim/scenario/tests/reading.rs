use std::collections::BTreeSet;

use super::*;
use crate::model::{
    Action, Arrivals, Bytes, Element, Pricing, Rate, Scheduling, Seconds, Service, Tariff, Work,
};
use crate::scenario::{AxisRange, FigureSize, bundled};

fn rates(instance: &Instance) -> Vec<(String, f64)> {
    let app = &instance.application;
    app.streams().map(|s| (app.stream_name(s), app.stream_flow(s).rate.0)).collect()
}

#[test]
fn a_scenario_becomes_the_instance_that_it_describes() {
    let instance = lights(&[]);
    assert_eq!(
        rates(&instance).iter().map(|s| s.1).collect::<Vec<_>>(),
        [200.0, 100.0, 100.0, 10.0]
    );
    assert_eq!(operator(&instance, "detect").memory, Bytes(50e6));
    let topology = &instance.topology;
    assert_eq!(
        (topology.nodes().len(), topology.hosts().len(), topology.links().len()),
        (26, 23, 25)
    );
    let node = |name| topology.find(name).unwrap();
    assert_eq!(source(&instance, "camera").node, node("north-1"));
    assert_eq!(topology.node(node("depot")).scheduling, Scheduling::Shared);
    assert_eq!(topology.node(node("north-20")).memory, Bytes(f64::INFINITY));
    assert_eq!(topology.latency(node("north-7"), node("cloud-2")), Some(Seconds(0.07)));
    let wan = ["uplink", "trunk", "hall", "north-1"].map(|name| link(&instance, name).wan);
    assert_eq!(wan, [true, true, false, false]);
}

#[test]
fn every_bundled_file_loads_and_its_resolved_form_is_the_same_study() {
    for file in bundled::SCENARIOS {
        let scenario =
            Scenario::load(file.name, &[], &Registry::new()).unwrap_or_else(|e| panic!("{e}"));
        sweeps::assert_resolves(&scenario);
        assert!(!file.summary().is_empty(), "{} opens with no comment", file.name);
    }
    for file in bundled::TOPOLOGIES {
        let on = "application.defaults={ source = { on = edge, rate = 1/s, size = 1B }, sink = { on = edge } }";
        let topology = format!("topology={}", file.name);
        let scenario = load("application.streams = ['a -> b']", &[&topology, on]);
        assert!(scenario.instance(0).unwrap().topology.hosts().len() > 1);
    }
}

#[test]
fn overrides_reach_any_key_with_or_without_quotes() {
    let instance = lights(&[
        "application.sources.camera.rate=1,000/s",
        "application.sources.camera.arrivals = Periodic",
        "application.sources.camera.jitter=\"0.05\"",
        "application.streams.detect->track.probability=0.5",
        "application.streams.\"track -> archive\".probability=0.2",
        "application.operators.detect.time=10ms",
        "application.operators.detect.service.lognormal=0.5",
        "application.operators.track.on=[north-1, depot]",
        "topology.nodes.north-3.cores=2",
        "topology.links.north-3.latency=1 ms",
        "topology.links.hall.wan=true",
        "objective.wan=0.5",
    ]);
    assert_eq!(
        rates(&instance).iter().map(|s| s.1).collect::<Vec<_>>(),
        [1000.0, 250.0, 250.0, 50.0]
    );
    assert_eq!(source(&instance, "camera").arrivals, Arrivals::Periodic { jitter: 0.05 });
    let detect = operator(&instance, "detect");
    assert_eq!(
        (detect.work, detect.service),
        (Work::Time(Seconds(0.01)), Service::Lognormal { cv: 0.5 })
    );
    assert_eq!(operator(&instance, "track").allowed.as_ref().unwrap().len(), 2);
    let cores = |name| instance.topology.node(instance.topology.find(name).unwrap()).cores;
    assert_eq!((cores("north-3"), cores("north-4")), (2, 1));
    assert_eq!(
        (link(&instance, "north-3").latency.0, link(&instance, "north-4").latency.0),
        (0.001, 0.0)
    );
    assert!(link(&instance, "hall").wan);
    assert_eq!((instance.objective.latency, instance.objective.wan), (1.0, 0.5));
}

#[test]
fn pasted_spaces_are_plain_ones() {
    let pasted = LIGHTS.replace(' ', "\u{a0}");
    assert_eq!(load(&pasted, &[]).base.fingerprint, load(LIGHTS, &[]).base.fingerprint);
}

#[test]
fn a_profiled_time_becomes_instructions() {
    let instance =
        lights(&["application.operators.detect.time=10 ms", "application.profiled_on=1000 MIPS"]);
    assert_eq!(operator(&instance, "detect").work, Work::Instructions(1e7));
}

#[test]
fn placers_are_found_in_any_spelling_and_options_are_in_si_units() {
    let point =
        load(LIGHTS, &["compare=RTR + RP, Cloud,mine", "placers.mine={use=LB, search=Middle}"])
            .base;
    let names: Vec<_> = point.compare.iter().map(|spec| [&spec.name, &spec.kind]).collect();
    assert_eq!(names, [["rtr+rp"; 2], ["cloud"; 2], ["mine", "lb"]]);
    assert_eq!(point.compare[2].options.text("search"), Some("middle"));
}

#[test]
fn draws_are_uniform_separate_and_keyed_by_name() {
    let draws = [
        "topology.sites.north.lan.latency={ uniform = [65ms, 85ms] }",
        "application.defaults.operator.window={ uniform = [1, 3] }",
        "application.operators.track.cpu={ choice = [1, 5] }",
        "application.sinks.lights.on=north",
    ];
    let scenario = load(LIGHTS, &draws);
    let other =
        load(LIGHTS, &[&draws[..], &["application.operators.detect.cpu={uniform=[1,9]}"]].concat());
    let (mut latencies, mut windows, mut pins, mut small) =
        (Vec::new(), [0; 4], BTreeSet::new(), 0);
    for number in 0..300 {
        let (instance, other) =
            (scenario.instance(number).unwrap(), other.instance(number).unwrap());
        latencies.extend((1..=20).map(|n| link(&instance, &format!("north-{n}")).latency.0));
        windows[operator(&instance, "track").window as usize] += 1;
        small += i32::from(operator(&instance, "track").work == Work::Instructions(1.0));
        pins.insert(instance.application.pin(instance.application.find("lights").unwrap()));
        assert_eq!(operator(&instance, "track").work, operator(&other, "track").work);
        assert_eq!(link(&instance, "north-9").latency, link(&other, "north-9").latency);
    }
    assert!(latencies.iter().all(|latency| (0.065..=0.085).contains(latency)));
    assert_eq!(latencies.iter().map(|l| l.to_bits()).collect::<BTreeSet<_>>().len(), 6000);
    assert!((latencies.iter().sum::<f64>() / 6000.0 - 0.075).abs() < 3e-4);
    assert!(
        windows[0] == 0 && windows[1..].iter().all(|count| (70..130).contains(count)),
        "{windows:?}"
    );
    assert!((120..180).contains(&small) && pins.len() == 20);
    let latency = |attempt| link(&scenario.base.instance(0, attempt).unwrap(), "north-1").latency;
    assert_ne!(latency(0), latency(1));
}

#[test]
fn replicas_share_their_input_as_in_a_worked_case() {
    let instance = lights(&[
        "application.operators.detect.replicas=4",
        "application.operators.track.replicas=2",
    ]);
    let app = &instance.application;
    let rate = |name| app.flow(app.find(name).unwrap()).rate.0;
    assert_eq!(
        ["detect#1", "detect#4", "track#2", "lights", "archive"].map(rate),
        [50.0, 50.0, 50.0, 100.0, 10.0]
    );
    assert_eq!((app.operators().len(), app.streams().len(), app.path_count()), (6, 4 + 8 + 4, 2.0));
    let choices = |name| -> Vec<_> {
        app.outputs(app.find(name).unwrap())
            .iter()
            .map(|&s| (app.stream(s).choice, app.stream(s).probability))
            .collect()
    };
    assert_eq!(choices("camera"), [(0, 0.25); 4], "a message goes to one replica");
    assert_eq!(choices("track#1"), [(0, 1.0), (1, 0.1)], "a fork still copies");
}

#[test]
fn a_split_shares_what_is_left() {
    let instance = lights(&["application.operators.track.routing=split"]);
    assert_eq!(
        rates(&instance)[2..],
        [("track → lights".into(), 90.0), ("track → archive".into(), 10.0)]
    );
    let app = &instance.application;
    assert!(app.streams().all(|stream| app.stream(stream).choice == 0));
}

#[test]
fn on_takes_nodes_sites_and_tiers_and_a_prefix_settles_a_doubt() {
    let allowed = |on: &str, more: &[&str]| {
        let instance =
            lights(&[&[&*format!("application.operators.track.on={on}")], more].concat());
        instance.candidates(instance.application.find("track").unwrap()).count()
    };
    assert_eq!(
        ["north", "EDGE", "fog", "cloud", "north,north-1,cloud-2"].map(|on| allowed(on, &[])),
        [20, 20, 1, 2, 21]
    );
    let wider = ["topology.nodes.depot.tier=cloud"];
    assert_eq!([allowed("site:cloud", &wider), allowed("tier: cloud", &wider)], [2, 3]);
    refused(
        LIGHTS,
        &[wider[0], "application.operators.track.on=cloud"],
        "ambiguous|site:cloud|tier:cloud",
    );
}

#[test]
fn events_become_actions_in_time_order() {
    let events = r#"[events]
        outage = { at = "40 s", fail = ["cloud", "north-3", "uplink", "link:north-4"], for = "5 s" }
        rush = { at = "20 s", set = { application.sources.camera.rate = "400/s" } }
        flaky = { fail = ["fog", "north"], mean_time_to_failure = "1 min", mean_time_to_repair = "2 s" }"#;
    let instance = load(
        &format!("{LIGHTS}{events}"),
        &["events.rush.set.application.sources.camera.rate=500/s"],
    )
    .instance(0)
    .unwrap();
    let [rush, outage] = &instance.timeline.events[..] else { panic!() };
    assert_eq!(
        rush.actions,
        [Action::SetRate(instance.application.find("camera").unwrap(), Rate(500.0))]
    );
    let name = |action: &Action| match *action {
        Action::Fail(Element::Node(node)) => instance.topology.node(node).name.clone(),
        Action::Fail(Element::Link(link)) => format!("~{}", instance.topology.link(link).name),
        _ => panic!(),
    };
    let failed: Vec<_> = outage.actions.iter().map(name).collect();
    assert_eq!(failed, ["cloud-1", "cloud-2", "cloud", "north-3", "~uplink", "~north-4"]);
    assert_eq!((outage.at, outage.lasts), (Seconds(40.0), Some(Seconds(5.0))));
    assert_eq!(
        instance.timeline.failures.iter().map(|f| f.elements.len()).collect::<Vec<_>>(),
        [1, 1, 21]
    );
}

#[test]
fn prices_are_a_provider_or_the_users_own() {
    assert_eq!(lights(&[]).pricing, Pricing::azure());
    assert_eq!(lights(&["topology.pricing=AWS"]).pricing, Pricing::aws());
    let own = lights(&[
        "topology.pricing={ block = 1kB, tiers = [{ up_to = 1e6, usd_per_million = 2 }, { usd_per_million = 1 }] }",
    ]);
    let tariff = Tariff::Metered {
        tiers: vec![(1e6, 2.0), (f64::INFINITY, 1.0)],
        per_million_connection_minutes: 0.08,
    };
    assert_eq!(own.pricing, Pricing { block: Bytes(1e3), tariff });
}

#[test]
fn figure_settings_are_typed() {
    let figures = r#"[figures]
        size = { width = "1 in" }
        names = { "RTR" = "Response time rate" }
        latency-cdf = { x_range = [0, "200 ms"], size = "page" }"#;
    let figures = load(&format!("{LIGHTS}{figures}"), &[]).figures;
    assert_eq!(figures.size, Some(FigureSize::Exact { width: 72.0, height: None }));
    assert_eq!(figures.names["rtr"], "Response time rate");
    let cdf = &figures.each["latency-cdf"];
    assert_eq!(cdf.x_range, Some(AxisRange { from: 0.0, to: 0.2, unit: Some("s".into()) }));
    assert_eq!(cdf.size, Some(FigureSize::Page));
}

#[test]
fn a_thousand_operators_share_one_list_of_ten_thousand_nodes() {
    let instance = lights(&[
        "topology.sites.north.nodes=10000",
        "application={ generate = { kind = chain, operators = 1000 } }",
        "application.defaults={ source = { on = edge, rate = 1/s, size = 1B }, sink = { on = edge } }",
        "application.defaults.operator={ cpu = 1, on = edge }",
    ]);
    let [first, last] =
        ["op1", "op1000"].map(|name| operator(&instance, name).allowed.clone().unwrap());
    assert!(first.len() == 10_000 && std::sync::Arc::ptr_eq(&first, &last));
}
