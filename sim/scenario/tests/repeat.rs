//! `repeat`, against the same scenarios written out.

use proptest::prelude::*;
use serde_json::json;

use super::{link, load, operator, refused, source};
use crate::model::{Action, Work};
use crate::placers::Registry;
use crate::scenario::{NameSpace, Scenario};

const SHOPS: &str = r#"
repeat = { shop = 3, cam = 2 }
compare = ["cloud"]

[application]
streams = ["cam{shop}-{cam} -> detect{shop} -> alert{shop}", "detect{shop} -> count -> dashboard"]
sources."cam{shop}-{cam}" = { on = "shop{shop}", rate = { uniform = ["5/s", "15/s"] }, size = "4 kB" }
operators."detect{shop}" = { cpu = 5e6, memory = "1 MB", on = ["shop{shop}", "dc"] }
operators.count = { cpu = 1e5 }
sinks."alert{shop}" = { on = "shop{shop}" }
sinks.dashboard = { on = "dc" }

[topology]
nodes.dc = { tier = "cloud", cpu = "9000 MIPS" }
sites."shop{shop}" = { tier = "edge", nodes = 2, cpu = "400 MIPS", lan = { bandwidth = "1 Gbps", latency = "1 ms" } }
links."up{shop}" = { between = ["shop{shop}", "dc"], bandwidth = "20 Mbps" }
"#;

/// [`SHOPS`], by a loop.
fn written_out(shops: &[&str]) -> String {
    let each = |line: &dyn Fn(&str) -> String| String::from_iter(shops.iter().map(|s| line(s)));
    let cameras = |line: &dyn Fn(&str, u8) -> String| each(&|s| line(s, 1) + &line(s, 2));
    [
        "compare = ['cloud']\n[application]\nstreams = [".into(),
        cameras(&|s, c| format!("'cam{s}-{c} -> detect{s}',")),
        each(&|s| format!("'detect{s} -> alert{s}',")),
        each(&|s| format!("'detect{s} -> count',")),
        "'count -> dashboard']\noperators.count.cpu = 1e5\nsinks.dashboard.on = 'dc'\n".into(),
        cameras(&|s, c| format!("sources.cam{s}-{c} = {{ on = 'shop{s}', rate = {{ uniform = ['5/s', '15/s'] }}, size = '4 kB' }}\n")),
        each(&|s| format!("operators.detect{s} = {{ cpu = 5e6, memory = '1 MB', on = ['shop{s}', 'dc'] }}\n")),
        each(&|s| format!("sinks.alert{s}.on = 'shop{s}'\n")),
        "[topology]\nnodes.dc = { tier = 'cloud', cpu = '9000 MIPS' }\n".into(),
        each(&|s| format!("sites.shop{s} = {{ tier = 'edge', nodes = 2, cpu = '400 MIPS', lan = {{ bandwidth = '1 Gbps', latency = '1 ms' }} }}\n")),
        each(&|s| format!("links.up{s} = {{ between = ['shop{s}', 'dc'], bandwidth = '20 Mbps' }}\n")),
    ]
    .concat()
}

/// The fingerprint covers all that decides a run, and so must the files that are written from it.
fn assert_same(overrides: &[&str], shops: &[&str], each_copy: &[&str]) {
    let (scenario, expected) = (load(SHOPS, overrides), load(&written_out(shops), each_copy));
    let files = [scenario.resolved_toml(), scenario.expanded_toml().unwrap()];
    assert!(files[0].contains("{shop}") && !files[1].contains("{shop}"), "{files:?}");
    for found in [load(&files[0], &[]), load(&files[1], &[]), scenario] {
        assert_eq!(found.base.fingerprint, expected.base.fingerprint, "{overrides:?}");
        assert_eq!(found.base.compare, expected.base.compare);
    }
}

#[test]
fn copies_are_those_of_a_loop() {
    assert_same(&[], &["1", "2", "3"], &[]);
    assert_same(&["repeat.shop=1"], &["1"], &[]);
    assert_same(&["repeat.shop=north,south"], &["north", "south"], &[]);
    assert_same(&["repeat.shop=[7, 3]"], &["7", "3"], &[]);
}

#[test]
fn each_copy_has_its_own_draw_whatever_the_count() {
    let rates = |scenario: Scenario| {
        let instance = scenario.instance(4).unwrap();
        ["cam1-1", "cam1-2", "cam3-2"].map(|name| source(&instance, name).rate)
    };
    let expected = rates(load(&written_out(&["1", "2", "3"]), &[]));
    assert_eq!([rates(load(SHOPS, &[])), rates(load(SHOPS, &["repeat.shop=9"]))], [expected; 2]);
    assert!(expected[0] != expected[1] && expected[1] != expected[2]);
}

#[test]
fn what_is_written_out_changes_its_copies_alone() {
    for one in [
        "application.operators.detect2.cpu=7",
        "application.operators.detect2.time=3 ms",
        "application.sources.cam3-1.rate={ choice = [1/s, 2/s] }",
        "application.streams.detect2->count.size=9 B",
        "topology.sites.shop2.lan.bandwidth=5 Mbps",
        "topology.nodes.shop2-1.cores=3",
    ] {
        assert_same(&[one], &["1", "2", "3"], &[one]);
    }
    let sizes = ["application.sources.cam2-1.size=1 B", "application.sources.cam2-2.size=2 B"];
    assert_same(&["application.sources.cam2-{cam}.size='{cam} B'"], &["1", "2", "3"], &sizes);
    let own = ["application.operators.detect2.on=shop2-1"];
    assert_same(&["application.operators.detect2.on=shop{shop}-1"], &["1", "2", "3"], &own);

    let both = ["application.operators.detect2.cpu=7", "application.operators.detect{shop}.cpu=8"];
    let instance = load(SHOPS, &both).instance(0).unwrap();
    let work = ["detect1", "detect2"].map(|name| operator(&instance, name).work);
    assert_eq!(work, [8.0, 7.0].map(Work::Instructions));
}

#[test]
fn lists_keys_events_and_placements_spread_over_their_indices() {
    let two = |template: &[&str], copies: &[&str]| {
        assert_same(&[&["repeat.shop=2"], template].concat(), &["1", "2"], copies);
    };
    two(
        &["application.operators.count.on=[shop{shop}, dc]"],
        &["application.operators.count.on=[shop1, shop2, dc]"],
    );
    two(
        &["application.streams.detect{shop}->count.size=9 B"],
        &[
            "application.streams.detect1->count.size=9 B",
            "application.streams.detect2->count.size=9 B",
        ],
    );
    two(
        &["events.cut={ at = 1 s, fail = [up{shop}] }"],
        &["events.cut={ at = 1 s, fail = [up1, up2] }"],
    );
    two(
        &["events.cut{shop}={ at = '{shop} s', fail = up{shop} }"],
        &["events.cut1={ at = 1 s, fail = up1 }", "events.cut2={ at = 2 s, fail = up2 }"],
    );
    let fixed = ["compare=mine", "placers.mine.use=fixed"];
    two(
        &[
            &fixed[..],
            &["placers.mine.on={ detect{shop} = shop{shop}-2, detect1 = dc, count = dc }"],
        ]
        .concat(),
        &[&fixed[..], &["placers.mine.on={ detect1 = dc, detect2 = shop2-2, count = dc }"]]
            .concat(),
    );

    let rush = ["events.rush.at=1 s", "events.rush.set.application.sources.cam2-{cam}.rate=50/s"];
    let instance = load(SHOPS, &rush).instance(0).unwrap();
    let names = instance.timeline.events[0].actions.iter().map(|action| match action {
        Action::SetRate(vertex, _) => instance.application.name(*vertex),
        _ => "",
    });
    assert_eq!(Vec::from_iter(names), ["cam2-1", "cam2-2"]);
}

#[test]
fn sweeps_reach_counts_templates_and_copies() {
    let sweep = r#"links.up1.latency = "9 ms"
        links.up3.latency = "7 ms"
        [sweep]
        "repeat.shop" = { from = 2, to = 5, steps = 3 }
        "topology.links.up{shop}.latency" = ["1 ms", "2 ms"]
        "application.operators.detect2.cpu" = [3]"#;
    let scenario = load(&format!("{SHOPS}{sweep}"), &[]);
    assert_eq!(scenario.params[1].unit, Some("s"));
    for scenario in [load(&scenario.resolved_toml(), &[]), scenario.clone()] {
        for (index, shops, latency) in [(0, 2, 0.001), (3, 4, 0.002), (4, 5, 0.001)] {
            let point = scenario.point(index).unwrap();
            let instance = point.instance(0, 0).unwrap();
            assert_eq!(json!(Vec::from_iter(point.params.values())), json!([shops, latency, 3]));
            assert_eq!(instance.application.sources().count(), 2 * shops);
            assert_eq!(
                ["up1", "up2"].map(|name| link(&instance, name).latency.0),
                [0.009, latency]
            );
        }
    }
    let error = scenario.expanded_toml().unwrap_err().to_string();
    assert!(error.contains("--set 'repeat.shop=2"), "{error}");
}

#[test]
fn a_lower_count_drops_the_changes_to_the_copies_that_go() {
    let changed = format!(
        "{SHOPS}sites.shop3.cpu = '1 MIPS'\nnodes.shop3-1.cores = 2\nlinks.up3.latency = '1 s'"
    );
    let changed =
        changed.replace("operators.count", "sources.'cam3-{cam}'.size = '1 B'\noperators.count");
    let scenario = load(&changed, &["repeat.shop=2"]);
    for found in [load(&scenario.resolved_toml(), &[]), scenario] {
        assert_eq!(found.base.fingerprint, load(&written_out(&["1", "2"]), &[]).base.fingerprint);
    }
    // A slip is not taken for such a copy.
    refused(
        &changed.replace("up3.", "up4."),
        &["repeat.shop=2"],
        "`topology.links.up4` has no `between`",
    );
    refused(
        SHOPS,
        &["repeat.shop=2", "application.operators.detect3.cpu=1"],
        "no operator is called `detect3`",
    );
}

#[test]
fn braces_mean_nothing_unless_declared() {
    let plain = written_out(&["{shop}"]).replace("sources.cam{shop}-1", "sources.'cam{shop}-1'");
    let plain = [
        "sources.cam{shop}-2",
        "operators.detect{shop}",
        "sinks.alert{shop}",
        "sites.shop{shop}",
        "links.up{shop}",
    ]
    .iter()
    .fold(plain, |text, key| text.replace(key, &(key.replace('.', ".'") + "'")));
    let scenario = load(&plain, &[]);
    assert!(scenario.warnings.is_empty() && scenario.templates.is_empty());
    source(&scenario.instance(0).unwrap(), "cam{shop}-1");
    refused(&plain, &["application.streams.a->b.size=1 B"], "there is no stream `a->b`");

    let near = load(&format!("repeat.shops = 2\n{plain}"), &[]);
    assert_eq!(near.base.fingerprint, scenario.base.fingerprint);
    assert!(near.warnings[0].contains("did you mean `{shops}`"), "{:?}", near.warnings);
    assert!(near.warnings[1].contains("`repeat.shops` has no effect"));

    let prose =
        ["name=shop{shop}", "compare=mine", "placers.mine={ use = command, command = [x{shop}] }"];
    let scenario = load(SHOPS, &prose);
    assert_eq!(scenario.name(), "shop{shop}");
    assert_eq!(scenario.base.compare[0].options.0["command"], json!(["x{shop}"]));
}

#[test]
fn errors_point_at_the_template_and_name_the_copy() {
    refused(
        &SHOPS.replace("5e6", "-1"),
        &[],
        "scenario:8:|operators.\"detect{shop}\"|operators.detect1.cpu",
    );
    refused(
        &SHOPS.replace("[\"shop{shop}\", \"dc\"], b", "[\"shop{shpo}\", \"dc\"], b"),
        &[],
        "scenario:16:|topology.links.up1|did you mean `{shop}`",
    );
    for (set, words) in [
        ("application.sinks.dashboard.on=shop{shop}", "names the index `shop`|[\"shop{shop}\"]"),
        ("topology.links.all={ between = [shop{shop}, dc] }", "names the index `shop`"),
        ("application.operators.detect4.cpu=1", "no operator is called `detect4`"),
        ("application.streams.detect4->count.size=1 B", "there is no stream `detect4->count`"),
        (
            "application.sinks.alert{cam}.on=dc",
            "`alert1` is given twice|with shop = 1|with cam = 1",
        ),
        ("repeat.shpo=4", "has no effect|did you mean `shop`"),
        ("repeat.shop=0", "`shop` is too small"),
        ("repeat.shop=1.5", "a whole number"),
        ("repeat.shop=[]", "no names"),
        ("repeat.shop=a,a", "has `a` twice"),
        ("repeat.shop=[a.b]", "cannot hold `.`"),
        ("repeat.shop=['{cam}']", "holds no braces"),
        ("repeat.shop={ uniform = [1, 2] }", "a count or a list of names"),
        ("repeat=3", "a table of indices"),
    ] {
        refused(SHOPS, &[set], words);
    }
    let joined = SHOPS.replace("{shop}-{cam}", "{shop}{cam}");
    refused(
        &joined,
        &["repeat.shop=11", "repeat.cam=11"],
        "cam111|shop = 1, cam = 11|shop = 11, cam = 1",
    );

    let late = load(SHOPS, &["events.cut{shop}={ at = 1 h, fail = up{shop} }"]);
    assert_eq!(late.warnings.len(), 1, "{:?}", late.warnings);
}

#[test]
fn limits_hold_before_any_copy_is_made() {
    refused(SHOPS, &["repeat.shop=1e12"], "above the limit of 1,000,000");
    refused(SHOPS, &["repeat.shop=1e6", "repeat.cam=1e6"], "1e12 vertices|20,000|`repeat.cam`");
    let huge = ["repeat.a=1e6", "repeat.b=1e6"];
    let with = |more| [&huge[..], &[more]].concat();
    refused(SHOPS, &with("topology.nodes.n{a}-{b}.tier=edge"), "1e12 nodes");
    refused(SHOPS, &with("events.e{a}={ at = 1 s, fail = [up{b}] }"), "values in copies");
    let long = format!("events.e{{a}}={}", "x".repeat(200));
    refused(SHOPS, &[huge[0], &long], "bytes of text in copies");
}

#[test]
fn names_lead_back_to_their_templates() {
    let templates = load(SHOPS, &["sweep.repeat.shop=[12, [north]]"]).templates;
    for (space, name, template) in [
        (NameSpace::Vertices, "cam12-2", "cam{shop}-{cam}"),
        (NameSpace::Vertices, "detectnorth#2", "detect{shop}#2"),
        (NameSpace::Nodes, "shop3-2", "shop{shop}-2"),
        (NameSpace::Links, "up7", "up{shop}"),
    ] {
        assert_eq!(templates.group(space, name), template);
    }
    for name in ["cam13-1", "cam1-3", "detect01", "detect", "count", "up7"] {
        assert_eq!(templates.copy(NameSpace::Vertices, name), None);
    }
}

proptest! {
    #[test]
    fn braces_anywhere_cause_no_panic(
        edits in prop::collection::vec((0..SHOPS.len(), "\\{|\\}|é|\\{shop\\}|\\{cam\\}|7"), 1..4),
        count in 1..4,
    ) {
        let mut text = SHOPS.to_string();
        for (at, insert) in edits {
            text.insert_str(text.floor_char_boundary(at), &insert);
        }
        let count = format!("repeat.shop={count}");
        if let Ok(scenario) = Scenario::parse_with(&text, &[&count], &Registry::new()) {
            let expanded = load(&scenario.expanded_toml().unwrap(), &[]);
            prop_assert_eq!(expanded.base.fingerprint, scenario.base.fingerprint);
        }
    }
}
