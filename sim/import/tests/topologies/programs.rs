//! Files of NetworkX, YAFS and iFogSim, as those programs read them.

use serde_json::json;

use super::*;

fn links(topology: &toml::Table) -> String {
    let names = topology["links"].as_table().unwrap().keys();
    Vec::from_iter(names.map(|name| format!("{name} {}", link(topology, name)))).join("; ")
}

/// Links from 0 to 1 and from 0 to 2, in a list of this name.
fn fork(ids: [u8; 3], list: &str) -> String {
    let links =
        [(1, 5), (2, 9)].map(|(to, ms)| json!({ "source": 0, "target": to, "latency": ms }));
    json!({ "nodes": ids.map(|id| json!({ "id": id })), (list): links }).to_string()
}

#[test]
fn links_of_networkx_1_give_positions() {
    let (topology, notes) = import(&fork([1, 2, 3], "links"), "");
    assert_eq!(links(&topology), "n1-n2 1 Gbps, 5 ms; n1-n3 1 Gbps, 9 ms");
    says(&notes, &["as positions", "(--link-ends ids)"]);
    says(&refusal(&fork([1, 2, 3], "links"), "link_ends = 'ids'"), &["ends at `0`"]);
    says(&refusal(&fork([1, 2, 3], "edges"), ""), &["ends at `0`", "--link-ends"]);
    assert_eq!(import(&fork([1, 2, 3], "edges"), "link_ends = 'positions'").0, topology);

    let (topology, notes) = import(&fork([2, 0, 1], "links"), "");
    assert_eq!(links(&topology), "n0-n1 1 Gbps, 5 ms; n0-n2 1 Gbps, 9 ms");
    says(&notes, &["another graph (--link-ends positions)"]);
    let (topology, notes) = import(&fork([2, 0, 1], "links"), "link_ends = 'positions'");
    assert_eq!(links(&topology), "n2-n0 1 Gbps, 5 ms; n2-n1 1 Gbps, 9 ms");
    for notes in
        [notes, import(&fork([0, 1, 2], "links"), "").1, import(&fork([2, 0, 1], "edges"), "").1]
    {
        assert!(!notes.contains("link-ends"), "{notes}");
    }
    says(&refusal(NODE_LINK, "link_ends = 'positions'"), &["`a`, which is no position"]);
    says(&refusal(GML, "link_ends = 'ids'"), &["is for node-link JSON"]);
}

#[test]
fn a_repeated_link_of_networkx_is_parallel_only_in_a_multigraph() {
    for (multigraph, directed, key, expected) in [
        (json!(false), false, 1, "100 Mbps, 2 ms"),
        (json!(false), true, 1, "10 Mbps, 2 ms"),
        (json!(true), false, 0, "100 Mbps, 2 ms"),
        (json!(true), false, 1, "110 Mbps, 2 ms"),
        (json!(null), false, 0, "110 Mbps, 2 ms"),
    ] {
        let text = json!({
            "multigraph": multigraph, "directed": directed, "graph": [["delay_unit", "us"]],
            "nodes": [{ "id": "a" }, { "id": "b" }],
            "links": [{ "source": "a", "target": "b", "key": 0, "bw": 10, "delay": 2000 },
                { "source": "b", "target": "a", "key": key, "bw": 100 }],
        });
        assert_eq!(links(&import(&text.to_string(), "").0), format!("a-b {expected}"), "{text}");
    }
}

fn yafs(entity: &str, links: &str) -> String {
    format!(
        r#"{{"entity": [{{"id": 0, "IPT": 500{entity}}}, {{"id": 1, "IPT": 500}}], "link": [{links}]}}"#
    )
}

const LINK: &str = r#"{"s": 0, "d": 1, "BW": 1, "PR": 2}"#;

#[test]
fn in_yafs_a_repeat_replaces_the_first_and_a_link_makes_its_nodes() {
    let text = yafs("", &format!(r#"{{"s": 1, "d": 0, "BW": 3, "PR": 1}}, {LINK}"#));
    let (topology, notes) = import(&text, "");
    assert_eq!(links(&topology), "n1-n0 8 Gbps, 2 ms");
    says(&notes, &["1 repeated link", "as YAFS does (--parallel)"]);
    assert_eq!(links(&import(&text, "parallel = 'sum'").0), "n1-n0 32 Gbps, 1 ms");

    let text = yafs(r#"}, {"id": 0, "IPT": 7000"#, r#"{"s": 0, "d": 9, "BW": 1, "PR": 2}"#);
    let (topology, notes) = import(&text, "");
    assert_eq!(links(&topology), "n0-n9 8 Gbps, 2 ms");
    assert_eq!(topology["nodes"]["n0"]["cpu"].as_str(), Some("7 MIPS"));
    says(&notes, &["the last entity", "1 node that only links name"]);
}

#[test]
fn the_names_of_yafs_have_its_units_in_every_format() {
    let graphml = r#"<graphml><key id="i" attr.name="IPT"><default>500</default></key><key id="b" attr.name="BW"/>
        <key id="p" attr.name="PR"/><graph><node id="0"/><node id="1"/>
        <edge source="0" target="1"><data key="b">1</data><data key="p">2</data></edge></graph></graphml>"#;
    for keys in ["", "time_unit = 's'", "bandwidth_unit = 'Mbps'"] {
        let expected = import(&yafs("", LINK), keys).0;
        for text in [
            graphml,
            "graph { node [IPT=500]; 0 -- 1 [BW=5, PR=1]; 1 -- 0 [BW=1, PR=2] }",
            "graph [ node [ id 0 IPT 500 ] node [ id 1 IPT 500 ] edge [ source 0 target 1 BW 1 PR 2 ] ]",
            r#"{"nodes": [{"id": 0, "IPT": 500}, {"id": 1, "IPT": 500}], "links": [{"source": 0, "target": 1, "BW": 1, "PR": 2}]}"#,
            &yafs(r#", "CPU": 4"#, LINK),
        ] {
            assert_eq!(import(text, keys).0, expected, "{text}");
        }
    }
    for (node, attributes, expected) in [
        ("", "BW 1 PR 2", "8 Gbps, 2 ms"),
        ("", "bw 1 delay 2", "1 Mbps, 2 ms"),
        ("IPT 500", "bandwidth 1 delay 2", "1 Mbps, 2 ms"),
    ] {
        assert_eq!(link(&import(&pair("", node, attributes), "").0, "n0-n1"), expected);
    }
}

#[test]
fn what_yafs_does_not_read_cannot_spoil_its_file() {
    for (entity, words) in [
        (r#", "cores": 0"#, "one core where `cores` is not 1 or more: at n0"),
        (r#", "cores": 0.5"#, "one core"),
        (r#", "RAM": -1"#, "unlimited memory where `RAM` is no size: at n0"),
    ] {
        let (topology, notes) = import(&yafs(entity, LINK), "");
        assert_eq!(topology, import(&yafs("", LINK), "").0);
        says(&notes, &[words]);
    }
    says(&import(&pair("", "cores 0", ""), "").1, &["one core"]);
    says(&refusal(&pair("", "cores 0.5", ""), ""), &["not a number of cores"]);
}

#[test]
fn a_bandwidth_that_yafs_makes_implausible_is_kept_and_reported() {
    let (topology, notes) = import(&yafs("", r#"{"s": 0, "d": 1, "BW": 75000, "PR": 2}"#), "");
    assert_eq!(links(&topology), "n0-n1 600 Tbps, 2 ms");
    says(&notes, &["600 Tbps, is implausible", "(--bandwidth-unit, --time-unit)"]);
}

#[test]
fn ifogsim_sets_no_limit_on_the_links_of_sensors_and_actuators() {
    for text in [IFOGSIM, &IFOGSIM.replace("SENSOR", "ACTUATOR")] {
        let (topology, notes) = import(text, "");
        assert_eq!(link(&topology, "eeg-phone"), "1000000000 Tbps, 6 ms");
        says(&notes, &["no limit on the bandwidth of 1 link"]);
        assert!(!notes.contains("without a speed"), "{notes}");
        assert_eq!(link(&import(text, "bandwidth = '2 Mbps'").0, "eeg-phone"), "2 Mbps, 6 ms");
    }
}

#[test]
fn ifogsim_has_one_link_up_from_each_node() {
    let with = |link: &str| IFOGSIM.replace("100.0}", &format!("100.0}}, {link}"));
    let again = with(r#"{"source": "phone", "destination": "proxy", "latency": 9.0}"#);
    assert_eq!(link(&import(&again, "").0, "Proxy-phone"), "40 Mbps, 9 ms");
    let second = with(r#"{"source": "phone", "destination": "cloud", "latency": 9.0}"#);
    says(&import(&second, "").1, &["several parents", "the last: phone"]);
}

#[test]
fn a_note_says_what_an_ifogsim_tuple_costs() {
    for (keys, mips, factor) in [
        ("", "1400 MIPS", "L × 1000 instructions"),
        ("time_unit = 's'", "1400 MIPS", "L × 1000000 instructions"),
        ("cpu_unit = 'GIPS'", "1400000 MIPS", "L × 1000000 instructions"),
    ] {
        let (topology, notes) = import(IFOGSIM, keys);
        assert_eq!(topology["nodes"]["phone"]["cpu"].as_str(), Some(mips));
        says(&notes, &[factor]);
    }
}

/// A link of 10 Mbps and 2 ms from `a` to `b` in GML, GraphML and JSON, and one from `b` to `c`.
/// That and `c` have these values.
fn in_each_format(of_link: &str, link: &str, of_node: &str, node: &str) -> [String; 3] {
    [
        format!(
            r#"graph [ node [ id 0 label "a" ] node [ id 1 label "b" ] node [ id 2 label "c" {of_node} {node} ]
            edge [ source 0 target 1 bw 10 delay 2 ] edge [ source 1 target 2 {of_link} {link} ] ]"#
        ),
        format!(
            "<graphml><graph><node id='a'/><node id='b'/><node id='c'><data key='{of_node}'>{node}</data></node>
            <edge source='a' target='b'><data key='bw'>10</data><data key='delay'>2</data></edge>
            <edge source='b' target='c'><data key='{of_link}'>{link}</data></edge></graph></graphml>"
        ),
        json!({
            "nodes": [{ "id": "a" }, { "id": "b" }, { "id": "c", (of_node): node }],
            "edges": [{ "source": "a", "target": "b", "bw": 10, "delay": 2 },
                { "source": "b", "target": "c", (of_link): link }],
        })
        .to_string(),
    ]
}

#[test]
fn nan_is_no_value() {
    let plain = import(&in_each_format("color", "1", "color", "1")[0], "").0;
    assert_eq!(links(&plain), "a-b 10 Mbps, 2 ms; b-c 10 Mbps, 2 ms");
    for (of_link, of_node, nan) in [
        ("bandwidth", "cpu", "NaN"),
        ("latency_ms", "cores", "nan"),
        ("dist", "memory", "NAN"),
        ("LinkSpeedRaw", "ram_gb", "NaN"),
    ] {
        for text in in_each_format(of_link, nan, of_node, nan) {
            let (topology, notes) = import(&text, "");
            assert_eq!(topology, plain, "{text}");
            says(&notes, &["1 link without a speed", "1 link of unknown length"]);
        }
    }
}

#[test]
fn an_infinite_capacity_or_memory_is_no_limit() {
    for infinite in ["inf", "+INF", "Infinity"] {
        for text in in_each_format("capacity", infinite, "memory", infinite) {
            let (topology, notes) = import(&text, "");
            assert_eq!(links(&topology), "a-b 10 Mbps, 2 ms; b-c 1000000000 Tbps, 2 ms", "{text}");
            assert_eq!(topology["nodes"]["c"].get("memory"), None);
            says(&notes, &["1 link, where the file's is infinite", "as unlimited"]);
            assert!(!notes.contains("implausible"), "{notes}");
        }
    }
}

#[test]
fn what_one_direction_states_holds_for_both() {
    let stated = json!({ "source": "a", "target": "b", "bw": 100, "delay": 1 });
    let bare = json!({ "source": "b", "target": "a" });
    let slow = |from| json!({ "source": from, "target": "c", "bw": 1, "delay": 90 });
    for (first, second, name) in [(&stated, &bare, "a-b"), (&bare, &stated, "b-a")] {
        let edges = json!([first, second, slow("a"), slow("b")]);
        let text = json!({ "directed": true, "nodes": ["a", "b", "c"], "edges": edges });
        let (topology, notes) = import(&text.to_string(), "");
        assert_eq!(link(&topology, name), "100 Mbps, 1 ms");
        assert!(!notes.contains("assumed a "), "{notes}");
    }
}
