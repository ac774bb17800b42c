//! Files made to exhaust the stack or the memory, and files damaged at random.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::*;
use crate::import::{trace, track};
use crate::input::quantity::Dimension;
use crate::input::text;
use crate::model::{Random, Seed};

#[test]
fn deep_nesting_is_refused() {
    for (start, level) in [
        ("graph [", " a ["),
        ("graph [", "["),
        ("digraph ", "{"),
        ("digraph {", "a -> subgraph {"),
        ("{\"nodes\": ", "["),
        ("<graphml>", "<graph a='/>'>"),
    ] {
        says(&refusal(&(start.to_string() + &level.repeat(100_000)), ""), &["nested deeper"]);
    }
}

#[test]
fn bombs_and_huge_counts_are_refused() {
    let bomb = "<!DOCTYPE g [<!ENTITY a \"aaaa\"><!ENTITY b \"&a;&a;&a;\">]><graphml>&b;</graphml>";
    says(&refusal(bomb, ""), &["entity"]);
    says(&refusal("Topology: ( 4000000000 Nodes, 1 Edges )", ""), &["limit of 100000"]);
    says(&refusal(GML, "edge_sites = 4_000_000_000"), &["limit is 100000"]);
    let many: String = (0..1000).map(|name| format!("{name} ")).collect();
    says(&refusal(&format!("digraph {{ {{{many}}} -> {{{many}}} }}"), ""), &["limit of 500000"]);
    let attributes: String = (0..1000).map(|name| format!(" a{name}=''")).collect();
    says(&refusal(&format!("<graphml{attributes}/>"), ""), &["more attributes"]);
}

/// `sample` with a few pieces cut out, repeated or put in.
pub fn damaged(sample: &str, random: &mut Random) -> String {
    const PIECES: &str = "[ ] { } < > \" ' \\ & # ; , . : - -> -- = / \n \t \0 é 日 0 -1 1e308 1e-320 NaN 99999999999999999999 cloud";
    let pieces: Vec<&str> = PIECES.split(' ').collect();
    let mut bytes = sample.as_bytes().to_vec();
    for _ in 0..random.random_range(1..4) {
        let start = random.random_range(0..=bytes.len());
        let end = (start + random.random_range(0..12)).min(bytes.len());
        let new = match random.random_range(0..3) {
            0 => Vec::new(),
            1 => bytes[start..end].repeat(2),
            _ => pieces.choose(random).unwrap().as_bytes().to_vec(),
        };
        bytes.splice(start..end, new);
    }
    text::decode(&bytes)
}

#[test]
fn a_damaged_graph_is_refused_or_becomes_valid_toml() {
    let mut random = Seed::new(1).named("damaged graphs").random();
    for sample in [GRAPHML, GML, NODE_LINK, YAFS, IFOGSIM, BRITE, DOT, SITES, SITE_TREE] {
        let (mut accepted, mut refused) = (0, 0);
        for _ in 0..500 {
            let text = damaged(sample, &mut random);
            match convert("sample", &text, &options(""), Destination::Scenario) {
                Ok(Some(imported)) => {
                    accepted += usize::from(
                        imported.toml.parse::<toml::Table>().expect(&text).contains_key("format"),
                    )
                }
                Ok(None) => {}
                Err(error) => refused += usize::from(error.to_string().starts_with("error")),
            }
        }
        assert!(accepted > 0 && refused > 0, "{accepted} accepted, {refused} refused: {sample}");
    }
}

#[test]
fn a_damaged_trace_is_refused_or_is_sound() {
    let mut random = Seed::new(1).named("damaged traces").random();
    let mut accepted = 0;
    let series = "t,site,n\n0,a,1\n0,b,5\n10,a,2\n20,b,9\n20,a,3\n";
    let samples = [
        (LOAD, ""),
        (LOAD_SAVED, ""),
        ("t,rate\n0,1.5\n10,2\n20,0\n", ""),
        (series, "series = 'site=*'\ngaps = 'zero'"),
        (series, "holds = 'totals'\nrepeats = 'last'"),
        (series, "holds = 'messages'\nheader = true"),
    ];
    for (sample, keys) in samples.repeat(300) {
        let text = damaged(sample, &mut random);
        let read = trace::read("load.csv", &text, &options(keys), Dimension::Rate);
        let Ok(steps) = read.map(|file| file.steps) else { continue };
        assert!(steps[0].0 == 0.0 && steps.is_sorted_by(|a, b| a.0 < b.0), "{text}");
        assert!(steps.iter().all(|(_, rate)| rate.is_finite() && *rate >= 0.0), "{text}");
        accepted += 1;
    }
    assert!(accepted > 200, "{accepted}");
}

#[test]
fn a_damaged_track_is_refused_or_is_sound() {
    let mut random = Seed::new(1).named("damaged tracks").random();
    let mut accepted = 0;
    for (sample, keys) in [(WALKS, "id = 7"), ("t,x (km),y\n0,-1.5,2 m\n9,2,3\n", "")].repeat(700) {
        let text = damaged(sample, &mut random);
        let Ok((file, _)) = track::read("walk.csv", &text, &options(keys)) else { continue };
        for points in file.tracks.values() {
            assert!(points[0].0 >= 0.0 && points.is_sorted_by(|a, b| a.0 < b.0), "{text}");
        }
        accepted += 1;
    }
    assert!(accepted > 100, "{accepted}");
}
