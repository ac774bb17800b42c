use serde_json::json;

use super::*;

fn swept(sweep: &str, overrides: &[&str]) -> Scenario {
    load(&format!("{LIGHTS}[sweep]\n{sweep}"), overrides)
}

fn params(scenario: &Scenario, index: usize) -> serde_json::Value {
    scenario.point(index).unwrap().params.values().cloned().collect()
}

pub fn assert_resolves(scenario: &Scenario) {
    let text = scenario.resolved_toml();
    let again = load(&text, &[]);
    assert_eq!(
        (again.name(), again.points(), &again.figures),
        (scenario.name(), scenario.points(), &scenario.figures)
    );
    assert_eq!(again.base.fingerprint, scenario.base.fingerprint, "{text}");
    for index in [0, scenario.points() / 2, scenario.points() - 1] {
        let facts = |point: crate::scenario::Point| {
            (point.fingerprint, point.params, point.compare, point.planners)
        };
        assert_eq!(
            facts(again.point(index).unwrap()),
            facts(scenario.point(index).unwrap()),
            "{text}"
        );
    }
}

#[test]
fn the_grid_has_lists_ranges_and_keys_that_move_together() {
    let scenario = swept(
        r#"application.sources.camera.rate = ["50/s", "6000/min"]
        "topology.links.uplink.latency" = { from = "10 ms", to = "0.1 s", steps = 10 }
        "application.operators.track.cpu" = { from = 1, to = 1000, steps = 4, scale = "log" }
        [sweep.pair]
        "application.streams.track->archive.probability" = [0.25, 0.5]
        "placers.rtr.score" = ["upstream", "Upstream"]"#,
        &[],
    );
    assert_eq!(scenario.points(), 160);
    assert_eq!(params(&scenario, 0), json!([50, 0.01, 1, 0.25, "upstream"]));
    assert_eq!(params(&scenario, 80 + 6 * 8 + 2 * 2 + 1), json!([100, 0.07, 100, 0.5, "upstream"]));
    let axes: Vec<_> = scenario.params.iter().map(|p| (p.unit, p.log, p.axis)).collect();
    assert_eq!(
        axes,
        [
            (Some("/s"), false, 0),
            (Some("s"), false, 1),
            (None, true, 2),
            (None, false, 3),
            (None, false, 3)
        ]
    );
    let last = scenario.point(159).unwrap();
    assert_eq!(link(&last.instance(0, 0).unwrap(), "uplink").latency.0, 0.1);
    assert_eq!(last.compare[1].options.text("score"), Some("upstream"));
    assert_eq!(link(&scenario.instance(0).unwrap(), "uplink").latency.0, 0.02);
    assert_resolves(&scenario);
}

#[test]
fn one_point_of_a_million_is_computed_by_itself() {
    let range = "{ from = 1, to = 1000, steps = 1000 }";
    let scenario =
        swept(&format!("'run.seed' = {range}\n'application.operators.track.cpu' = {range}"), &[]);
    assert_eq!(params(&scenario, 123_456), json!([124, 457]));
}

#[test]
fn the_fingerprint_follows_what_decides_a_run_and_nothing_else() {
    let of = |overrides: &[&str]| load(LIGHTS, overrides).base.fingerprint;
    for same in [
        "name=x",
        "compare=lb",
        "run.replications=9",
        "run.instances=2",
        "figures.size=page",
        "run.duration=1min",
    ] {
        assert_eq!(of(&[same]), of(&[]), "{same}");
    }
    for other in [
        "run.seed=2",
        "run.duration=61s",
        "topology.links.hall.wan=true",
        "objective.wan=1",
        "pricing=aws",
    ] {
        assert_ne!(of(&[other]), of(&[]), "{other}");
    }
    let at = |values: &str, index| {
        swept(&format!("'application.sources.camera.rate' = {values}"), &[])
            .point(index)
            .unwrap()
            .fingerprint
    };
    assert_eq!(at("['200/s']", 0), of(&[]));
    assert_eq!(at("['1/s', '2/s']", 1), at("['2/s', '3/s']", 0));
}

#[test]
fn setting_a_swept_key_takes_it_out_of_the_sweep() {
    let scenario = swept("'run.seed' = [1, 2, 3]\n'run.warmup' = ['1 s', '2 s']", &["run.seed=7"]);
    assert_eq!((scenario.points(), scenario.point(1).unwrap().run.seed), (2, 7));
    assert!(scenario.warnings[0].contains("`run.seed` is not swept"));
}

#[test]
fn a_key_that_only_the_sweep_gives_is_enough() {
    let text = format!(
        "{}[sweep]\n'application.sources.camera.rate' = ['5/s', '6/s']",
        LIGHTS.replace("rate = \"200/s\", ", "")
    );
    let scenario = load(&text, &[]);
    assert_eq!(source(&scenario.instance(0).unwrap(), "camera").rate.0, 5.0);
    assert_resolves(&scenario);
}

#[test]
fn files_can_be_swept_and_edited_at_once() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    let (rest, topology) = LIGHTS.split_once("[topology]").unwrap();
    write("near.toml", topology);
    write("far.toml", "[topology]\nfile = 'near.toml'\nlinks.trunk.latency = '1 s'");
    write("s.toml", &format!("{rest}[sweep]\ntopology = ['near.toml', 'far.toml']"));
    let set = [
        "topology.links.uplink.latency=3 ms",
        "application.sources.camera.trace={steps=[[0s,0/s],[1s,9/s]]}",
    ];
    let scenario = Scenario::load(folder.path().join("s.toml"), &set, &Registry::new()).unwrap();
    drop(folder);
    for (index, name, trunk) in [(0, "near.toml", 0.05), (1, "far.toml", 1.0)] {
        assert_eq!(params(&scenario, index), json!([name]));
        let instance = scenario.point(index).unwrap().instance(0, 0).unwrap();
        assert_eq!(["uplink", "trunk"].map(|name| link(&instance, name).latency.0), [0.003, trunk]);
    }
    assert_resolves(&scenario);
}

#[test]
fn import_options_sweep_as_quantities_and_idle_ones_are_warned_of() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("net.dot"), "graph { cloud -- a [latency=3] }").unwrap();
    let sweeping = |sweep: &str| {
        let text = format!(
            "topology = 'net.dot'
            application.streams = ['in -> out']
            application.sources.in = {{ on = 'a', rate = '1/s', size = '1 B' }}
            application.sinks.out = {{ on = 'a' }}
            sweep = {{ {sweep} }}"
        );
        std::fs::write(folder.path().join("s.toml"), text).unwrap();
        Scenario::load(folder.path().join("s.toml"), &[], &Registry::new()).unwrap()
    };
    let idle = |scenario: &Scenario| scenario.warnings.iter().any(|w| w.contains("is swept"));
    let speeds = sweeping("'topology.bandwidth' = ['100 Mbps', '1 Gbps']");
    assert_eq!(params(&speeds, 1)[0].as_f64(), Some(1e9));
    assert_eq!((speeds.params[0].unit, idle(&speeds)), (Some("bit/s"), false));
    assert!(idle(&sweeping("'topology.latency' = ['1 ms', '2 ms']")));
    // No link has a `service` of its own.
    sweeping("'topology.defaults.link.service' = ['constant', 'exponential']");

    let file = |cpu| format!("{{ file = 'net.dot', edge_cpu = '{cpu} MIPS' }}");
    let again =
        load(&sweeping(&format!("topology = [{}, {}]", file(1), file(2))).resolved_toml(), &[]);
    assert_ne!(params(&again, 0), params(&again, 1));
}

#[test]
fn lists_typed_with_commas_resolve_as_lists() {
    let sets = [
        "compare=cloud,lb",
        "application.sources.camera.on=north-1,north-2",
        "figures.formats=svg,pdf",
        "events.x={at=1s,fail='north-3,north-4'}",
    ];
    let scenario = load(LIGHTS, &sets);
    assert!(scenario.resolved_toml().contains(r#"compare = ["cloud", "lb"]"#));
    assert_resolves(&scenario);
}

#[test]
fn spelling_out_a_default_of_the_run_changes_no_key() {
    let key = |sets: &[&str]| load(LIGHTS, &[&["run={}"], sets].concat()).base.fingerprint;
    assert_eq!(key(&["run.seed=1", "run.duration=1 min", "run.max_wait=60 s"]), key(&[]));
    for set in ["seed=2", "warmup=1 s", "duration=1 s", "max_wait=1 s", "max_backlog=9"] {
        assert_ne!(key(&[&format!("run.{set}")]), key(&[]), "{set}");
    }
}

#[test]
fn a_weight_on_what_is_always_zero_is_warned_of() {
    let warnings = |set| {
        let scenario = load(LIGHTS, &[set]);
        [scenario.cautions(), scenario.warnings].concat().join("; ")
    };
    assert!(warnings("objective.energy=1").contains("no node or link draws power"));
    assert!(warnings("objective={downtime=1}").contains("nothing migrates"));
    assert_eq!(warnings("objective={wan=1, cost=1}"), "");
}

#[test]
fn an_override_of_a_default_that_nothing_uses_is_warned_of() {
    let warnings = |set| load(LIGHTS, &[set]).warnings;
    assert!(warnings("application.defaults.operator.cpu=5")[0].contains("matches nothing"));
    assert_eq!(warnings("application.defaults.operator.state=1 kB"), [""; 0]);
    let beside = |sweep| swept(sweep, &["application.defaults.operator.cpu=5"]).warnings;
    assert!(beside("'application.operators.track.cpu' = [1, 2]")[0].contains("matches nothing"));
    assert_eq!(beside("'application.operators.track' = [{ cpu = 1 }, {}, { cpu = 2 }]"), [""; 0]);
}

#[test]
fn a_bad_sweep_is_refused_while_loading() {
    let steps = "{ from = 1, to = 2000, steps = 2000 }";
    for (sweep, words) in [
        ("'application.sources.camra.rate' = ['1/s']", "did you mean `camera`?"),
        ("'application.sources.camera.rat' = ['1/s']", "did you mean `rate`?"),
        ("'aplication.sources.camera.rate' = ['1/s']", "did you mean `application`?"),
        ("'application.defaults.operator.cpu' = [1, 2]", "matches nothing"),
        ("'application.sources.camera.rate' = ['1/s', 2, '3/s']", "needs a unit|in the sweep"),
        ("'application.sinks.lights.on' = ['north-1', 'nowhere', 'cloud']", "`nowhere`"),
        ("'run.seed' = []", "no list of values"),
        ("'run.max_redraws' = [1, 2]", "decided once"),
        ("'run.seed' = [1, 2]\n'run.redraw_until_feasible' = ['cloud']", "decided once"),
        ("'run.seed' = [1, 2, 1]", "twice"),
        ("'run.duration' = ['60 s', '2 s', '1 min']", "twice|1 min"),
        ("'topology.defaults.node.cpu' = ['1 MIPS', '2 MIPS']", "matches nothing"),
        ("'topology.defaults.link.bandwidth' = ['1 Mbps', '2 Mbps']", "matches nothing"),
        ("'run.seed' = { from = 1, to = 2, step = 1 }", "did you mean `steps`?"),
        ("'run.warmup' = { from = '0 s', to = '1 s', steps = 3, scale = 'log' }", "above zero"),
        ("name = ['a', 'b']", "cannot be swept"),
        ("both = { 'run.seed' = [1, 2], 'run.warmup' = ['1 s'] }", "as many values"),
        (&format!("'run.seed' = {steps}\n'objective.wan' = {steps}"), "4,000,000 points"),
    ] {
        refused(&format!("{LIGHTS}[sweep]\n{sweep}"), &[], words);
    }
}
