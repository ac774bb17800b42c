//! Overrides beside a sweep, and keys that change nothing.

use serde_json::json;

use super::sweeps::assert_resolves;
use super::*;
use crate::model::{Seconds, Work};
use crate::scenario::VariedKey;

/// `TRACK` stands for that operator's key.
fn with(sets: &[&str]) -> Scenario {
    let sets = Vec::from_iter(sets.iter().map(|set| set.replace("TRACK", TRACK)));
    load(LIGHTS, &Vec::from_iter(sets.iter().map(String::as_str)))
}

const TRACK: &str = "application.operators.track";

#[test]
fn an_override_takes_what_it_excludes_out_of_the_sweep() {
    for (sweep, set) in [
        ("TRACK.cpu=[1, 2]", "TRACK.time=1 ms"),
        ("TRACK.time=['1 ms', '2 ms']", "TRACK.cpu=5"),
        ("TRACK.cpu={ from = 1, to = 9, steps = 3 }", "TRACK.time.choice=['1 ms']"),
        ("TRACK.cpu.uniform=[[1, 2], [3, 4]]", "TRACK.time=1 ms"),
        ("TRACK.cpu.uniform=[[1, 2], [3, 4]]", "TRACK.cpu.choice=[5]"),
        ("TRACK.cpu.uniform=[[1, 2], [3, 4]]", "TRACK.cpu=5"),
        ("TRACK.cpu=[1, 2]", "TRACK.cpu.uniform=[5, 6]"),
        ("TRACK=[{ cpu = 1 }, { cpu = 2 }]", "TRACK.time=1 ms"),
        ("TRACK.service.lognormal=[1, 2]", "TRACK.service=constant"),
        ("runtime.use=['flink', 'ideal']", "runtime=flink"),
        ("runtime=['flink', 'ideal']", "runtime.use=flink"),
        (
            "application.streams.track->archive.size=['1 B', '2 B']",
            "application.streams.track -> archive.size_ratio=2",
        ),
        (
            "application.streams.track->archive.size=['1 B', '2 B']",
            "application.streams.track→archive.size=3 B",
        ),
    ] {
        let scenario = with(&[&format!("sweep.{sweep}"), set]);
        assert_eq!(scenario.points(), 1, "{set}");
        assert_eq!(scenario.point(0).unwrap().fingerprint, with(&[set]).base.fingerprint, "{set}");
        assert!(scenario.warnings[0].contains("is not swept, because"), "{set}");
    }
    let both = with(&["sweep.TRACK.cpu=[1, 2]", "sweep.run.seed=[1, 2, 3]", "TRACK.time=1 ms"]);
    assert_eq!(
        both.warnings,
        [format!("`{TRACK}.cpu` is not swept, because `{TRACK}.time` is set")]
    );
    let last = both.point(2).unwrap().instance(0, 0).unwrap();
    assert_eq!(operator(&last, "track").work, Work::Time(Seconds(0.001)));
}

#[test]
fn tables_that_overlap_both_apply_and_say_what_is_replaced() {
    let streams = "application.streams=['camera -> detect -> track -> lights', \
                   { from = 'track', to = 'archive', probability = 0.5 }]";
    for (sweep, set, words) in [
        ("TRACK.cpu=[1, 2]", "TRACK={ cpu = 5, window = 2 }", "is swept, which replaces"),
        (
            "TRACK.cpu=[1, 2]",
            "application.operators={ track.time = '1 s', detect.cpu = 1 }",
            "is swept, which",
        ),
        ("application.streams.track->archive.probability=[0.1, 1]", streams, "is swept, which"),
        ("TRACK=[{ cpu = 1, window = 2 }, { cpu = 2 }]", "TRACK.cpu=5", "is set, which replaces"),
        ("TRACK.cpu=[1, 2]", "TRACK={ window = 2 }", ""),
        ("TRACK=[{ cpu = 1 }, { cpu = 2 }]", "TRACK.window=2", ""),
        ("runtime.flush=['1 ms', '2 ms']", "runtime=flink", ""),
        ("TRACK.cpu=[1, 2]", "application.operators.detect.time=1 ms", ""),
    ] {
        let scenario = with(&[&format!("sweep.{sweep}"), set]);
        let said = scenario.warnings.concat();
        assert!(said.contains(words) && said.is_empty() == words.is_empty(), "{set}: {said}");
        assert_eq!(scenario.points(), 2, "{set}");
    }
    let equal = format!("sweep.{TRACK}=[{{ cpu = 1, window = 2 }}, {{ cpu = 2, window = 2 }}]");
    refused(
        LIGHTS,
        &[&equal, &format!("{TRACK}.cpu=5")],
        "same point twice|is set, which replaces",
    );
}

#[test]
fn a_swept_copy_says_that_it_outlasts_an_override_of_its_template() {
    let fleet = ["repeat.n=3", "topology.nodes.box{n}={ tier = 'fog', cpu = '1 MIPS' }"];
    let warnings = |more: [&str; 2]| with(&[&fleet[..], &more].concat()).warnings.concat();
    let set = "topology.nodes.box{n}.cores=4";
    assert!(warnings([set, "sweep.topology.nodes.box2.cores=[1, 2]"]).contains("outlasts"));
    assert_eq!(warnings([set, "sweep.topology.nodes.box2.memory=['1 GB', '2 GB']"]), "");
    assert_eq!(warnings([set, "sweep.topology.nodes.depot.cores=[1, 2]"]), "");
    let copy = ["topology.nodes.box2.cores=4", "sweep.topology.nodes.box{n}.cores=[1, 2]"];
    let instance = with(&[fleet, copy].concat()).point(1).unwrap().instance(0, 0).unwrap();
    let nodes = instance.topology.nodes().map(|id| instance.topology.node(id));
    let cores = nodes.filter(|node| node.name.starts_with("box")).map(|node| node.cores);
    assert_eq!(Vec::from_iter(cores), [2, 4, 2]);
}

#[test]
fn keys_that_remove_each_other_are_named_when_swept_or_varied_together() {
    let sweep = ["cpu=[1, 2]", "time=['1 s', '2 s']"].map(|key| format!("sweep.{TRACK}.{key}"));
    refused(LIGHTS, &[&sweep[0], &sweep[1]], "same point twice|are both swept|a whole table");
    let together = "sweep.work={ 'TRACK.cpu' = [1, 2], 'TRACK.time' = ['1 s', '2 s'] }";
    assert!(with(&[together]).warnings[0].contains("are both swept"));
    let varied = VariedKey::read(&with(&[&sweep[0]]), &format!("{TRACK}.time=1..2 ms"));
    assert!(varied.unwrap_err().to_string().contains("which is swept"));
}

#[test]
fn swept_runtimes_stay_names_beside_an_override_within_them() {
    let scenario = with(&["sweep.runtime=['ideal', 'flink']", "runtime.flush=0 s"]);
    let shown = [0, 1].map(|index| scenario.point(index).unwrap().params["runtime"].clone());
    assert_eq!(shown, ["ideal", "flink"]);
    assert_resolves(&scenario);
    let tables = with(&["sweep.runtime=[{ use = 'flink', credits = 3 }, { use = 'flink' }]"]);
    assert_eq!(tables.point(0).unwrap().params["runtime"], json!({ "use": "flink", "credits": 3 }));
}

/// Scripts read them so, and merged folders know their points by them.
#[test]
fn swept_prices_are_shown_as_tables_where_they_are_tables() {
    let shown = |sets: &[&str]| with(sets).point(0).unwrap().params["pricing"].clone();
    assert_eq!(
        shown(&["sweep.pricing=[{ use = 'aws' }, { use = 'azure' }]"]),
        json!({ "use": "aws" })
    );
    let blocks = shown(&["sweep.pricing=['aws', 'azure']", "pricing.block=1 kB"]);
    assert_eq!(blocks, json!({ "use": "aws", "block": 1000 }));
}

#[test]
fn a_key_that_nothing_uses_is_warned_of() {
    let speeds = "sweep.application.profiled_on=['1 MIPS', '2 MIPS']";
    for (sets, words) in [
        (&[speeds][..], "`application.profiled_on` is swept, but changes nothing"),
        (&[speeds, "application.defaults.operator.time=1 ms"], "is swept, but changes nothing"),
        (&["application.profiled_on=1 MIPS"], "is set, but changes nothing"),
        (&["topology.pricing=aws", "sweep.pricing=['aws', 'azure']"], "`pricing` replaces it"),
        (&["recovery.checkpoint_every=1 s", "recovery.checkpoints=false"], "is false"),
        (&["application.sources.camera.on=['north-1', 'north-2']"], "camera.on` has a list, but"),
        (&["application.sources.camera.on=['north-1', 'north-2']", "run.instances=9"], ""),
        (&[speeds, "TRACK.time=1 ms"], ""),
        (&[speeds, "TRACK={}", "application.defaults.operator.time=1 ms"], ""),
        (&[speeds, "sweep.TRACK=[{ cpu = 1 }, { time = '1 ms' }, { cpu = 2 }]"], ""),
        (&["recovery.checkpoint_every=1 s", "sweep.recovery.checkpoints=[false, true]"], ""),
    ] {
        let said = with(sets).warnings.concat();
        assert!(said.contains(words) && said.is_empty() == words.is_empty(), "{sets:?}: {said}");
    }
}
