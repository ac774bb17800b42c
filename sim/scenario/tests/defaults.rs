//! What changes no instance changes no run's key, and what changes one does.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::keys::rows;
use super::*;
use crate::input::keys::{Fallback, Key, Numeric, Shape};
use crate::input::quantity::join;
use crate::model::Seconds;
use crate::placers::{Conversation, Host, OptionKind, Options, Problem};

/// It has every kind of table, and gives no key that has a default.
const BARE: &str = r#"
compare = "cloud"
reconfigure = { planners = "none", every = "10 s" }

[application]
streams = ["in -> work -> out"]
sources.in = { on = "phone", rate = "1/s", size = "1 kB" }
operators.work = { cpu = 100 }
sinks.out = { on = "b" }

[topology]
nodes.a = { tier = "edge", cpu = "1 MIPS", position = { x = "0 m", y = "0 m" }, radio.bandwidth = "9 Mbps" }
nodes.b = { tier = "cloud", cpu = "2 MIPS" }
nodes.c = { tier = "cloud", cpu = "2 MIPS" }
nodes.phone = { tier = "edge", cpu = "1 MIPS", mobility = { model = "waypoint", speed = "1 m/s" } }
sites.s = { tier = "edge", nodes = 2, cpu = "1 MIPS", lan.bandwidth = "5 Mbps", position = { x = "9 m", y = "9 m" }, radio.bandwidth = "9 Mbps" }
links.up = { between = ["a", "b"], bandwidth = "1 Mbps" }
links.side = { between = ["s", "b"], bandwidth = "1 Mbps" }
links.hall = { between = ["b", "c"], bandwidth = "1 Mbps" }
"#;

const GENERATED: &str = "application={ generate = { kind = 'layered', operators = 20 }, \
    defaults.source = { on = 'a', rate = '1/s', size = '1 kB' }, \
    defaults.operator = { cpu = 100, window = 5 }, defaults.sink.on = 'b' }";

/// The fingerprint, and all that the readers make of the scenario.
fn read(overrides: &[&str]) -> Option<(u128, String)> {
    let scenario = Scenario::parse_with(BARE, overrides, &Registry::new()).ok()?;
    let instance = Instance { drawn_from: None, ..scenario.instance(0).unwrap() };
    let base = &scenario.base;
    Some((base.fingerprint, format!("{:?}", (instance, &base.run, &base.reconfigure))))
}

fn fingerprint(overrides: &[&str]) -> u128 {
    load(BARE, overrides).base.fingerprint
}

#[test]
fn every_default_can_be_spelled_out() {
    let mut tried = 0;
    for (path, key) in rows() {
        let Fallback::Value(default) = key.fallback else { continue };
        let around: &[&str] = match &path {
            path if path.contains("generate") => &[GENERATED],
            path if path.starts_with("runtime.") => &["runtime=flink"],
            _ => &[],
        };
        let set = format!("{path}={default}");
        let (bare, spelled) = (read(around).unwrap(), read(&[around, &[&set]].concat()).unwrap());
        assert!(spelled.1 == bare.1, "{set} is not the default");
        assert!(spelled.0 == bare.0, "{set} changes the fingerprint");
        tried += 1;
    }
    assert!(tried > 100, "{tried}");
}

/// A value that is not the row's default.
fn another(key: &Key, default: &str) -> String {
    match key.shape.form(false) {
        Shape::Number(bounds) | Shape::Drawn(bounds) => match bounds.kind {
            Numeric::Whole => "2".into(),
            Numeric::Real => "0.5".into(),
            Numeric::Quantity(dimension) => join("3", dimension.unit()),
        },
        Shape::Word(words) => (*words.iter().find(|word| **word != default).unwrap()).into(),
        Shape::Flag => (default == "false").to_string(),
        shape => panic!("{shape:?} needs a second value"),
    }
}

/// Tries each layered key unset, at its default and at another value, in every table at once.
#[test]
fn equal_fingerprints_mean_equal_instances_however_tables_are_layered() {
    let (mut meanings, rows) = (BTreeMap::new(), rows());
    let mut alike = 0;
    for tables in [
        "application.defaults.source application.sources.in",
        "application.defaults.operator application.operators.work",
        "application.defaults.sink application.sinks.out",
        "topology.defaults.node topology.sites.s topology.nodes.s-1",
        "topology.defaults.link topology.sites.s.lan topology.links.s-1",
        "topology.defaults.link topology.defaults.radio topology.nodes.a.radio",
    ] {
        let tables = Vec::from_iter(tables.split(' '));
        for (_, key) in rows.iter().filter(|(path, key)| *path == [tables[0], key.name].join(".")) {
            let Fallback::Value(default) = key.fallback else { continue };
            let values = [None, Some(default.to_string()), Some(another(key, default))];
            for choice in 0..3_usize.pow(tables.len() as u32) {
                let sets = Vec::from_iter(tables.iter().zip(0..).filter_map(|(table, at)| {
                    let value = values[choice / 3_usize.pow(at) % 3].as_ref()?;
                    Some(format!("{table}.{}={value}", key.name))
                }));
                let Some((hash, meaning)) = read(&Vec::from_iter(sets.iter().map(|s| &**s))) else {
                    continue;
                };
                if let Some((earlier, known)) = meanings.insert(hash, (sets.clone(), meaning)) {
                    assert!(known == meanings[&hash].1, "{sets:?} and {earlier:?} share a key");
                    alike += 1;
                }
            }
        }
    }
    assert!(alike > 300 && meanings.len() > 80, "{alike}, {}", meanings.len());
}

/// Each case is the overrides of both scenarios, `|`, and those of the second alone.
fn compared(case: &str) -> [u128; 2] {
    let case =
        case.replace("WORK", "application.operators.work").replace("UP", "topology.links.up");
    let case = case.replace("OPERATORS", "application.defaults.operator");
    let sets = |text: &str| {
        let sets = text.split([';', '|']).map(str::trim).filter(|set| !set.is_empty());
        fingerprint(&Vec::from_iter(
            sets.map(|set| if set == "GENERATED" { GENERATED } else { set }),
        ))
    };
    [sets(case.split_once('|').unwrap().0), sets(&case)]
}

#[test]
fn other_ways_to_say_the_same_keep_the_fingerprint() {
    for case in [
        "| UP.bandwidth=125 kB/s; application.sources.in.rate=60/min; WORK.cpu=1e2",
        "| reconfigure.every=10000 ms; application.sinks.out.on=['b']",
        "| objective={}; recovery={}; events={}; application.defaults={}; topology.nodes.s-2={}",
        "| objective={ latency = 1, wan = 0 }",
        "objective={ wan = 2 } | objective.latency=0",
        "objective={ latency_of = 'sinks' } | objective.latency=1",
        "| pricing={ use = 'azure', block = '4 kB' }; topology.pricing=aws",
        "topology.pricing=aws | pricing={ use = 'aws' }",
        "| runtime={ use = 'ideal', flush = '1 s' }",
        "| recovery={ checkpoints = false, checkpoint_every = '1 s' }",
        "recovery.checkpoint_every=1 s | recovery.checkpoints=true",
        "| application.streams.in->work.probability=1",
        "application.sources.in.arrivals=periodic | application.sources.in.jitter=0",
        "application.sources.in.keys=9 | application.sources.in.skew=0",
        "WORK.queue=5 | WORK.when_full=block",
        "WORK.aggregate.over=1 s | WORK.aggregate.every=1000 ms",
        "OPERATORS.state=1 kB | WORK.state=1000 B",
        "| UP.wan=true; topology.links.side.wan=true; topology.links.hall.wan=false",
        "| topology.links.s-1.wan=false; topology.nodes.s-1.cpu=1 MIPS",
        "| UP.bandwidth_back=1 Mbps; topology.sites.s.lan.bandwidth_back=5 Mbps",
        "| topology.nodes.b.busy_power=0 W",
        "topology.nodes.b.idle_power=2 W | topology.nodes.b.busy_power=2 W",
        "GENERATED | application.generate.window_share=1; application.generate.layers=5",
    ] {
        let [first, second] = compared(case);
        assert_eq!(first, second, "{case}");
    }
}

#[test]
fn a_default_that_overrides_something_changes_the_fingerprint() {
    for case in [
        "topology.pricing=aws | pricing=azure",
        "objective={ wan = 1 } | objective.latency=1",
        "| pricing={ free_messages_per_day = 8000 }",
        "| runtime=flink",
        "| UP.wan=false",
        "| topology.links.hall.wan=true",
        "topology.nodes.c.gateway=true | topology.links.hall.wan=false",
        "| topology.links.s-1.wan=true",
        "topology.defaults.node={ tier = 'edge', cpu = '1 MIPS' } | topology.nodes.d={}",
        "topology.defaults.link.bandwidth=1 Mbps; topology.nodes.b.position={ x = '1 m', y = '1 m' } \
         | topology.nodes.b.radio={}",
        "events.e={ at = '1 s', set.UP.bandwidth = '2 Mbps' } | UP.bandwidth_back=1 Mbps",
        "UP.trace.steps=[['0 s', '2 Mbps']] | UP.bandwidth_back=1 Mbps",
        "UP.bandwidth={ uniform = ['1 Mbps', '9 Mbps'] } \
         | UP.bandwidth_back={ uniform = ['1 Mbps', '9 Mbps'] }",
        "topology.links.s-1.bandwidth=1 Mbps | topology.sites.s.lan.bandwidth_back=5 Mbps",
        "topology.defaults.link.bandwidth=1 Mbps; UP={ between = ['a', 'b'], \
         trace.steps = [['0 s', '2 Mbps']] } | UP.bandwidth=1 Mbps",
        "topology.sites.s.idle_power=2 W; topology.nodes.s-1.idle_power=1 W \
         | topology.sites.s.busy_power=2 W",
        "topology.sites.s.nodes={ choice = [2, 3] }; topology.sites.s.cores=2 \
         | topology.nodes.s-1.cores=1",
        "GENERATED; application.generate.window_share=0.5 | application.operators.op1.window=5",
        "OPERATORS.time_on={ pi = '1 ms' } | WORK.time_on={}",
        "application.streams=['in -> work -> out', 'in -> out']; application.sources.in.routing=split \
         | application.streams.in->work.probability=1",
    ] {
        let [first, second] = compared(case);
        assert_ne!(first, second, "{case}");
    }
}

struct NoFiles;

impl Host for NoFiles {
    fn read(&self, path: &str) -> Result<Arc<str>, String> {
        Err(path.into())
    }

    fn allows_commands(&self) -> bool {
        false
    }

    fn start(&self, command: &[String], _: Seconds) -> Result<Box<dyn Conversation>, String> {
        Err(command.concat())
    }
}

#[test]
fn a_placers_default_is_left_out_of_its_key_and_gives_the_same_placement() {
    let (registry, mut tried) = (Registry::new(), 0);
    let instance = lights(&["topology.sites.north.nodes=3"]);
    let host: Arc<dyn Host> = Arc::new(NoFiles);
    for (name, _, specs) in registry.list().into_iter().filter(|own| registry.get(own.0).is_some())
    {
        let mut spelled = Options::default();
        // Those of `best-sim` depend on its task.
        for spec in specs.iter().filter(|spec| spec.kind != OptionKind::File && name != "best-sim")
        {
            let set = format!("placers.{name}.{}={}", spec.name, spec.default.unwrap());
            let scenario = load(BARE, &[&format!("reconfigure.planners={name}"), &set]);
            assert_eq!(scenario.base.planners[0].options, Options::default(), "{set}");
            let given = scenario.base.root.get("placers").and_then(|all| all.get(name));
            spelled.0.insert(spec.name.into(), given.unwrap().get(spec.name).unwrap().json());
            tried += 1;
        }
        let place = |options: &Options| {
            let mut options = options.clone();
            options.0.insert("budget".into(), 150.into());
            let placer = registry.build(name, &options, &host).unwrap();
            format!("{:?}", placer.place(&Problem::new(&instance, name)))
        };
        assert!(spelled.0.is_empty() || place(&spelled) == place(&Options::default()), "{name}");
    }
    assert!(tried > 40, "{tried}");
}

#[test]
fn a_placers_default_stays_where_another_key_would_fill_it_in() {
    let options = |sets: &[&str]| load(BARE, sets).base.planners[0].options.clone();
    let best = ["reconfigure.planners=best", "placers.best.budget=10000", "reconfigure.budget=50"];
    assert_eq!(options(&best).whole("budget"), Some(10_000));
    let lpp = ["reconfigure.planners=lpp", "placers.lpp={ max_chains = 4, predictor = 'p.json' }"];
    assert_eq!(options(&lpp).whole("max_chains"), Some(4));
}
