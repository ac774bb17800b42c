//! Loads scenarios from text, and looks at the instances or the errors.

mod defaults;
mod generators;
mod keys;
mod mangled;
mod precedence;
mod reading;
mod refusals;
mod repeat;
mod streams;
mod sweeps;

use super::Scenario;
use crate::model::{Instance, Link, Operator, Source};
use crate::placers::Registry;

const LIGHTS: &str = r#"
compare = ["cloud", "rtr"]

[run]
duration = "60 s"

[application]
streams = [
  "camera -> detect -> track -> lights",
  { from = "track", to = "archive", probability = 0.1 },
]
sources.camera = { on = "north-1", rate = "200/s", size = "20 kB" }
operators.detect = { cpu = 8000, selectivity = 0.5, size_ratio = 0.1, memory = "50 MB" }
operators.track = { cpu = 3000 }
sinks.lights = { on = "north-2" }
sinks.archive = { on = "cloud-1" }

[topology]
nodes.depot = { tier = "fog", cpu = "50 MIPS", cores = 4, scheduling = "shared" }
nodes.annex = { tier = "fog", cpu = "5 MIPS", operators = false }
sites.north = { tier = "edge", nodes = 20, cpu = "4.744 MIPS", lan = { bandwidth = "100 Mbps" } }
sites.cloud = { tier = "cloud", nodes = 2, cpu = "300 MIPS", lan = { bandwidth = "10 Gbps" } }
links.uplink = { between = ["north", "depot"], bandwidth = "1 Gbps", latency = "20 ms" }
links.trunk = { between = ["depot", "cloud"], bandwidth = "1 Gbps", latency = "50 ms" }
links.hall = { between = ["depot", "annex"], bandwidth = "1 Gbps" }
"#;

fn load(text: &str, overrides: &[&str]) -> Scenario {
    Scenario::parse_with(text, overrides, &Registry::new())
        .unwrap_or_else(|error| panic!("{error}"))
}

fn lights(overrides: &[&str]) -> Instance {
    load(LIGHTS, overrides).instance(0).unwrap()
}

/// Asserts that the error says each of the `words`, which `|` sets apart.
fn refused(text: &str, overrides: &[&str], words: &str) {
    let Err(error) = Scenario::parse_with(text, overrides, &Registry::new()) else {
        panic!("{overrides:?} is accepted, but should say {words}");
    };
    for word in words.split('|') {
        assert!(error.to_string().contains(word), "{overrides:?} should say {word}:\n{error}");
    }
}

fn operator<'a>(instance: &'a Instance, name: &str) -> &'a Operator {
    instance.application.operator(instance.application.find(name).unwrap()).unwrap()
}

fn source<'a>(instance: &'a Instance, name: &str) -> &'a Source {
    instance.application.source(instance.application.find(name).unwrap()).unwrap()
}

fn link<'a>(instance: &'a Instance, name: &str) -> &'a Link {
    let mut links = instance.topology.links().map(|link| instance.topology.link(link));
    links.find(|link| link.name == name).unwrap()
}
