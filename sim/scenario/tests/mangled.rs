//! No input panics, and whatever is accepted can be written out and read again.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::*;
use crate::input::keys::application::STREAM;
use crate::input::keys::{Bounds, Numeric, SECTIONS, Shape};
use crate::input::quantity::Dimension;
use crate::model::{Random, Seed};

const MORE: &str = r#"
[events]
rush = { at = "20 s", for = "5 s", set = { "application.sources.camera.rate" = "400/s" } }
flaky = { fail = ["north"], mean_time_to_failure = "1 min", mean_time_to_repair = "2 s" }
[reconfigure]
planners = ["none", "rtr"]
at = "30 s"
[figures]
latency-cdf = { x_range = ["1 ms", "2 s"] }
"#;

const PIECES: &str = "0|-1|1|2|0.5|1e308|1e-320|nan|inf|true|''|'é'|'1 s'|'1e-9 s'|'5/s'|'1 B'|'4,744'|\
    'north'|'edge'|'a -> b'|'->'|'split'|'chain'|'two-cloudlets'|'tandem'|[]|{}|[[]]|[1, 2]|['north', 'depot']|\
    { uniform = [1, 3] }|{ choice = [] }|{ from = 1, to = 3, steps = 3 }|99999999999999999999999999999999999999999|\
    1979-05-27|{ kind = 'layered', operators = 2 }|[|{|\"|.|,|=|\n|#|→|\u{feff}";

fn any(list: &'static str, random: &mut Random) -> &'static str {
    list.split('|').collect::<Vec<_>>().choose(random).unwrap()
}

/// Whether it loads.
fn survives(text: &str, overrides: &[&str]) -> bool {
    let loaded = Scenario::parse_with(text, overrides, &Registry::new());
    match &loaded {
        Ok(scenario) => sweeps::assert_resolves(scenario),
        Err(error) => assert!(error.to_string().starts_with("error: ")),
    }
    loaded.is_ok()
}

#[test]
fn mangled_files_never_panic() {
    let mut loaded = 0;
    for seed in 0..1500 {
        let random = &mut Seed::new(seed).random();
        let mut text = format!("{LIGHTS}{MORE}");
        for _ in 0..random.random_range(1..3) {
            let mut start = text.floor_char_boundary(random.random_range(0..text.len()));
            let mut end = text.floor_char_boundary(start + random.random_range(0..6));
            // Mostly a whole value, to get past the parser.
            if let Some(at) = text[start..].find("= ").filter(|_| random.random_bool(0.8)) {
                start += at + 2;
                end = text[start..].find([',', '}', '\n']).map_or(text.len(), |at| start + at);
            }
            text.replace_range(start..end, any(PIECES, random));
        }
        loaded += usize::from(survives(&text, &[]));
    }
    assert!((5..1000).contains(&loaded), "{loaded}");
}

/// An override that follows the format from `key` down, so that it gets past the check of types,
/// with numbers at the ends of their bounds.
fn plausible(key: &str, shape: &Shape, random: &mut Random) -> String {
    let number = |bounds: &Bounds, random: &mut Random| {
        let number = *[bounds.min, bounds.max, bounds.min + 1.0, 2.0].choose(random).unwrap();
        match bounds.kind {
            Numeric::Quantity(dimension) => format!("'{number} {}'", dimension.unit()),
            _ => number.to_string(),
        }
    };
    let value = match shape {
        _ if random.random_bool(0.03) => any(PIECES, random).into(),
        Shape::Table(groups) => {
            let next = *groups.concat().choose(random).unwrap();
            return plausible(&format!("{key}.{}", next.name), &next.shape, random);
        }
        Shape::Named(entry) => {
            let name = match key.rsplit('.').next().unwrap() {
                "sources" => "camera",
                "operators" => "detect|track",
                "sinks" => "lights",
                "nodes" => "depot|north-1",
                "sites" => "north",
                "links" => "uplink|north-2",
                "events" => "rush|flaky",
                _ => "rtr",
            };
            return plausible(&format!("{key}.{}", any(name, random)), entry, random);
        }
        Shape::Either(plain, _) if random.random() => return plausible(key, plain, random),
        Shape::Either(_, inner) | Shape::File(_, inner) | Shape::List(inner) => {
            return plausible(key, inner, random);
        }
        Shape::Streams => return plausible(&format!("{key}.track->lights"), &STREAM, random),
        Shape::Drawn(bounds) if random.random() => {
            format!("{{ uniform = [{}, {}] }}", number(bounds, random), number(bounds, random))
        }
        Shape::Number(bounds) | Shape::Drawn(bounds) => number(bounds, random),
        Shape::Word(words) => format!("'{}'", words.choose(random).unwrap()),
        Shape::Flag => any("true|false", random).into(),
        Shape::Names => any("north|fog|north-2|annex|uplink|rtr|[]", random).into(),
        _ => any(PIECES, random).into(),
    };
    format!("{key}={value}")
}

#[test]
fn extreme_overrides_and_sweeps_never_panic() {
    let mut loaded = 0;
    for seed in 0..1500 {
        let random = &mut Seed::new(seed).random();
        let mut overrides = Vec::new();
        for _ in 0..random.random_range(1..4) {
            let mut sections =
                [SECTIONS, &SECTIONS[1..3], &SECTIONS[1..3], &SECTIONS[1..3]].concat();
            // This scenario has no template, so it would refuse any index.
            sections.retain(|section| section.name != "repeat");
            let section = sections.choose(random).unwrap();
            let set = plausible(section.name, &section.shape, random);
            let swept = format!("sweep.{}]", set.replacen('=', "=[", 1));
            overrides.push(if random.random_bool(0.2) { swept } else { set });
        }
        let overrides: Vec<_> = overrides.iter().map(String::as_str).collect();
        loaded += usize::from(survives(&format!("{LIGHTS}{MORE}"), &overrides));
    }
    assert!((300..1200).contains(&loaded), "{loaded}");
}

#[test]
fn mangled_quantities_never_panic() {
    const PARTS: &str =
        "1|000|0|,|.|e|E|-|−|+| |\u{a0}|_|’|/|s|m|M|k|K|K|i|İ|b|B|ps|PS|bit|µ|per|Hz|J|ips|999";
    let random = &mut Seed::new(1).random();
    let mut read = 0;
    for _ in 0..10_000 {
        let tail: String = (0..random.random_range(0..6)).map(|_| any(PARTS, random)).collect();
        for value in Dimension::ALL.iter().filter_map(|d| d.parse(&format!("1{tail}")).ok()) {
            assert!(value.is_finite());
            read += 1;
        }
    }
    assert!(read > 50, "{read}");
}
