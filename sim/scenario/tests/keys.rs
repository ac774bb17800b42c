//! Holds the rows of the table of keys to what the readers do.

use super::*;
use crate::input::keys::application::STREAM;
use crate::input::keys::mobility::MODEL;
use crate::input::keys::study::placer_keys;
use crate::input::keys::{Key, Numeric, SCENARIO, Shape};
use crate::scenario::VariedKey;
use crate::scenario::sweep::Sweep;
use crate::scenario::tree::{Edit, check};

/// Every row under its dotted key, with the names that `defaults::BARE` has.
pub fn rows() -> Vec<(String, Key)> {
    fn below(path: String, shape: Shape, all: &mut Vec<(String, Key)>) {
        match (shape, path.rsplit('.').next().unwrap()) {
            (Shape::Named(entry), section) => {
                let names = "sources.in operators.work sinks.out nodes.a sites.s links.up events.e";
                let name = names.split(' ').find_map(|own| own.strip_prefix(section));
                below(format!("{path}{}", name.unwrap_or(".any")), *entry, all);
            }
            (Shape::Streams, _) => below(format!("{path}.in->work"), STREAM, all),
            (Shape::Track, _) => below(path.replace(".a.", ".phone."), MODEL, all),
            _ => shape.keys().for_each(|key| {
                let path = format!("{path}.{}", key.name).trim_start_matches('.').to_string();
                all.push((path.clone(), *key));
                below(path, key.shape, all);
            }),
        }
    }
    let mut all = Vec::new();
    below(String::new(), SCENARIO, &mut all);
    all
}

#[test]
fn a_range_is_rounded_over_every_count_and_over_nothing_else() {
    let (registry, mut all) = (Registry::new(), rows());
    for (_, _, options) in registry.list() {
        let keys = placer_keys(options).into_iter();
        all.extend(keys.map(|key| (format!("placers.mine.{}", key.name), key)));
    }
    let mut counts = 0;
    for (path, key) in all.into_iter().filter(|(_, key)| key.name != "format") {
        let is_count = match key.shape {
            Shape::Number(bounds) | Shape::Drawn(bounds) => bounds.kind == Numeric::Whole,
            shape => matches!(shape, Shape::SpanOrCount),
        };
        let table = format!("sweep={{ '{path}' = {{ from = 2, to = 5, steps = 3 }} }}");
        let table = Edit::parse(&table, "".as_ref()).unwrap().value;
        let Ok(sweep) = Sweep::read(&table, &registry) else {
            assert!(!is_count, "{path}");
            continue;
        };
        let middle = &sweep.edits(1)[0].value;
        assert_eq!(middle.number(), Some(if is_count { 4.0 } else { 3.5 }), "{path}");
        assert!(!is_count || check(middle, &key.shape, &path, &registry).is_ok(), "{path}");
        counts += usize::from(is_count);
    }
    assert!(counts > 40, "{counts}");
}

#[test]
fn ranges_of_sources_copies_and_options_load_and_vary_as_whole_numbers() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("s.toml");
    std::fs::write(folder.path().join("net.dot"), "graph { cloud -- a [latency=3] }").unwrap();
    let text = r#"
        topology = { file = "net.dot", cloud = "cloud", edge_sites = 1 }
        compare = "nsga2"
        repeat.n = 2
        events."e{n}" = { at = "1 s", fail = "a" }
        [application]
        generate = { kind = "chain", operators = 1 }
        defaults.source = { on = "edge", rate = "1/s", size = "1 kB" }
        defaults.operator = { cpu = 1e5 }
        defaults.sink = { on = "edge" }"#;
    std::fs::write(&path, text).unwrap();
    let load = |sets: &[&str]| Scenario::load(&path, sets, &Registry::new()).unwrap();
    for key in [
        "application.generate.sources",
        "repeat.n",
        "placers.nsga2.population",
        "topology.edge_sites",
    ] {
        let swept =
            load(&[&format!("sweep.{key}={{ from = 10, to = 100, steps = 3, scale = log }}")]);
        let values = [0, 1, 2].map(|point| swept.point(point).unwrap().params[key].clone());
        assert_eq!(values, [10, 32, 100], "{key}");
        let varied = VariedKey::read(&load(&[]), &format!("{key}=2.4..31.6")).unwrap();
        assert_eq!((varied.whole, varied.range), (true, [2.0, 32.0]), "{key}");
    }
    let work = VariedKey::read(&load(&[]), "application.defaults.operator.cpu=1..2.5").unwrap();
    assert_eq!((work.whole, work.range), (false, [1.0, 2.5]));
}

#[test]
fn steps_that_round_to_one_number_are_refused_with_the_list_to_write() {
    let range = "sweep.run.replications={ from = 1, to = 4, steps = 5, scale = log }";
    refused(LIGHTS, &[range], "has 1 twice|is rounded|as in [1, 2, 3, 4]");
    let seeds = load(LIGHTS, &["sweep.run.seed={ from = 1e14, to = 100000000000002, steps = 3 }"]);
    assert_eq!(seeds.point(1).unwrap().run.seed, 100_000_000_000_001);
}

#[test]
fn the_schema_describes_a_key_without_links_and_with_its_default() {
    let schema: serde_json::Value = serde_json::from_str(&crate::scenario::json_schema()).unwrap();
    let topology = &schema["properties"]["topology"]["anyOf"][1]["properties"];
    assert_eq!(topology["pricing"]["description"], "Cloud prices. Default: azure");
    assert_eq!(topology["edge_sites"]["type"][0], "integer");
    assert!(!schema.to_string().contains("\"x-"));
}
