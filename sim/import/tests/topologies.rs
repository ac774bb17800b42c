mod chosen;
mod detours;
mod graphml;
mod programs;

use super::*;

/// The bandwidth and the latency of a link.
fn link(topology: &toml::Table, name: &str) -> String {
    let link = topology["links"].get(name).unwrap_or_else(|| panic!("no {name} in {topology}"));
    format!("{}, {}", link["bandwidth"].as_str().unwrap(), link["latency"].as_str().unwrap())
}

/// `name:tier` for each node.
fn tiers(topology: &toml::Table) -> String {
    let nodes = topology["nodes"].as_table().unwrap().iter();
    nodes
        .map(|(name, node)| format!("{name}:{}", node["tier"].as_str().unwrap()))
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn the_zoos_quirks_are_repaired_and_reported() {
    let (zoo, notes) = import(GRAPHML, "");
    assert_eq!(
        tiers(&zoo),
        "St Anna:edge Brügge:cloud Brügge-2:edge None:fog Edge-node:edge R&D lab:edge Island:fog"
    );
    assert_eq!(zoo["nodes"]["None"]["gateway"].as_bool(), Some(true));
    assert_eq!(zoo["links"].as_table().unwrap().len(), 5);
    // Nine degrees of the equator are 1000.76 km.
    assert_eq!(link(&zoo, "St Anna-Brügge"), "12.5 Gbps, 5.004 ms");
    assert_eq!(link(&zoo, "Brügge-Brügge-2"), "155.52 Mbps, 0.01 ms");
    // The junction lies halfway along 18 degrees.
    assert_eq!(link(&zoo, "Brügge-None"), "2.5 Gbps, 5.004 ms");
    assert_eq!(link(&zoo, "None-Edge-node"), "2.5 Gbps, 5.004 ms");
    assert_eq!(link(&zoo, "St Anna-R&D lab"), "2.5 Gbps, 5.004 ms");
    says(
        &notes,
        &[
            "1 self-loop",
            "2 separate components",
            "2 nodes without coordinates",
            "200 km per ms",
            "same position",
        ],
    );
    says(
        &notes,
        &[
            "2 links from labels",
            "3 links without a speed",
            "1 parallel link",
            "St. Anna → St Anna",
            "made Brügge the cloud",
        ],
    );
}

#[test]
fn gml_and_graphml_agree() {
    assert_eq!(import(GML, ""), import(GRAPHML, ""));
}

#[test]
fn gml_strings_may_hold_quotes() {
    let text = r#"graph [ Note "the "core" only " node [ id 0 label "a \"b\"" ] node [ id 1 label "c" ] ]"#;
    assert_eq!(tiers(&import(text, "").0), "a b:cloud c:edge");
}

#[test]
fn each_assumption_about_links_can_be_overridden() {
    for (keys, name, expected) in [
        ("km_per_ms = 100", "St Anna-Brügge", "12.5 Gbps, 10.008 ms"),
        ("parallel = 'fastest'", "St Anna-Brügge", "10 Gbps, 5.004 ms"),
        ("parallel = 'keep'", "Brügge-St Anna", "2.5 Gbps, 5.004 ms"),
        ("min_latency = '1ms'\nmin_bandwidth = '1 Gbps'", "Brügge-Brügge-2", "1 Gbps, 1 ms"),
        ("latency = '7 ms'\nbandwidth = '34 Mbit/s'", "Brügge-None", "34 Mbps, 7 ms"),
        ("components = 'join'", "Island-Edge-node", "2.5 Gbps, 10.008 ms"),
        ("names = 'ids'", "n0-n1", "12.5 Gbps, 5.004 ms"),
        ("rename = ['St. Anna=a', '1=b']", "a-b", "12.5 Gbps, 5.004 ms"),
    ] {
        assert_eq!(link(&import(GML, keys).0, name), expected, "{keys}");
    }
}

#[test]
fn tiers_and_edge_sites_follow_the_options() {
    let (zoo, _) =
        import(GML, "cloud = ['st. anna', 6]\nedge = 'Brügge-2,4'\ncloud_cpu = '7 MIPS'");
    assert_eq!(
        tiers(&zoo),
        "St Anna:cloud Brügge:fog Brügge-2:edge None:fog Edge-node:edge R&D lab:fog Island:cloud"
    );
    assert_eq!(zoo["nodes"]["Island"]["cpu"].as_str(), Some("7 MIPS"));

    let (zoo, _) = import(GML, "edge_sites = 3\nsite_latency = '4 ms'");
    let sites: Vec<_> = zoo["sites"].as_table().unwrap().keys().collect();
    assert_eq!(sites, ["St Anna-edge", "Brügge-2-edge", "Edge-node-edge", "R&D lab-edge"]);
    assert_eq!(zoo["sites"]["St Anna-edge"]["nodes"].as_integer(), Some(3));
    assert_eq!(link(&zoo, "St Anna-edge-uplink"), "100 Mbps, 4 ms");
    assert!(!tiers(&zoo).contains(":edge"));

    says(&refusal(GML, "cloud = 'Iceland'"), &["no such node", "did you mean `Island`"]);
    says(&refusal(GML, "cloud = 0\nedge = 0"), &["both cloud and edge"]);
    says(&refusal(GML, "bandwidth = '100'"), &["needs a unit", "--bandwidth"]);
    says(&refusal(GML, "rename = '0=island'"), &["taken"]);
}

#[test]
fn a_graph_with_nothing_but_its_shape_imports() {
    let (line, notes) = import("graph { a -- b -- c -- d -- e }", "");
    assert_eq!(tiers(&line), "a:edge b:edge c:cloud d:edge e:edge");
    assert_eq!(link(&line, "a-b"), "1 Gbps, 5 ms");
    says(&notes, &["no node has coordinates", "--latency", "--bandwidth"]);
    assert_eq!(tiers(&import("graph { a -- b -- Cloud }", "").0), "a:edge b:edge Cloud:cloud");
    assert_eq!(
        tiers(&import("graph [ node [ id 1 ] node [ id 2 label \"?\" ] ]", "").0),
        "n1:cloud n2:edge"
    );
}

#[test]
fn node_link_json_keeps_what_it_states() {
    let (three, notes) = import(NODE_LINK, "");
    assert_eq!(tiers(&three), "Alpha:edge Beta:edge c:cloud");
    let beta: toml::Value =
        "{ tier = 'edge', cpu = '50 MIPS', cores = 4, memory = '8 GB' }".parse().unwrap();
    assert_eq!(three["nodes"]["Beta"], beta);
    assert_eq!(link(&three, "Alpha-Beta"), "100 Mbps, 5.004 ms");
    assert_eq!(link(&three, "Beta-c"), "1 Gbps, 2 ms");
    assert_eq!(link(&three, "Alpha-c"), "100 Mbps, 30 ms");
    says(&notes, &["`pos` as longitude and latitude", "bandwidth in units of 1 Mbps"]);
}

#[test]
fn a_layout_is_not_taken_for_coordinates() {
    let layout = |far: &str| {
        format!(
            r#"{{"nodes": [{{"name": "a", "pos": [0, 0]}}, {{"name": "b", "pos": {far}}}], "links": [{{"source": 0, "target": 1}}]}}"#
        )
    };
    for far in ["[0.6, 0.8]", "[600, 800]"] {
        let (pair, notes) = import(&layout(far), "");
        assert_eq!(link(&pair, "a-b"), "1 Gbps, 5 ms");
        says(&notes, &["a drawing's"]);
    }
    assert_eq!(link(&import(&layout("[300, 400]"), "positions = 'km'").0, "a-b"), "1 Gbps, 2.5 ms");
}

#[test]
fn opposite_edges_of_a_directed_graph_are_one_link() {
    let text = "graph [ directed 1 node [ id 0 ] node [ id 1 ]
        edge [ source 0 target 1 bw 10 delay 1 ] edge [ source 1 target 0 bw 20 delay 2 ] ]";
    assert_eq!(link(&import(text, "").0, "n0-n1"), "10 Mbps, 2 ms");
}

#[test]
fn graphml_defaults_groups_and_hyperedges_are_read() {
    let text = r#"<!DOCTYPE graphml SYSTEM "graphml.dtd"><graphml>
        <key id="k" for="all" attr.name="delay"><default>3</default></key><graph>
        <node id="a"><data key="g"><ShapeNode><NodeLabel>Depot</NodeLabel></ShapeNode></data></node>
        <node id="b"><graph><node id="b::c"/></graph></node>
        <hyperedge><endpoint node="a"/><endpoint node="b"/><endpoint node="b::c"/></hyperedge>
        </graph></graphml>"#;
    let (star, _) = import(text, "");
    assert_eq!(tiers(&star), "Depot:cloud b:edge b-c:edge hyperedge 1:fog");
    assert_eq!(link(&star, "hyperedge 1-b-c"), "1 Gbps, 3 ms");
}

#[test]
fn brite_is_in_kilometres_milliseconds_and_megabits() {
    // The C++ generator ends its model line with a zero byte.
    for text in [BRITE, &BRITE.replace("1024.0\n", "1024.0\n\0\n")] {
        let (waxman, _) = import(text, "");
        assert_eq!(link(&waxman, "n10-n11"), "10 Mbps, 1.668 ms");
        assert_eq!(link(&waxman, "n11-n12"), "625 kbps, 3 ms");
    }
    let cut = &BRITE[..BRITE.rfind("1\t11\t12").unwrap()];
    says(&refusal(cut, ""), &["sample:9", "announces 2 edges, but there are 1"]);
}

#[test]
fn yafs_counts_megabytes_and_instructions_per_time_unit() {
    let (yafs, _) = import(YAFS, "");
    assert_eq!(tiers(&yafs), "n0:edge n1:edge n2:cloud");
    assert_eq!(link(&yafs, "n0-n1"), "16 Gbps, 5 ms");
    assert_eq!(yafs["nodes"]["n0"]["cpu"].as_str(), Some("0.5 MIPS"));
    assert_eq!(yafs["nodes"]["n2"].get("memory"), None);
    let (yafs, _) = import(YAFS, "time_unit = 's'\ncloud = 0");
    assert_eq!(link(&yafs, "n0-n1"), "16 Mbps, 5000 ms");
    assert_eq!(tiers(&yafs), "n0:cloud n1:edge n2:fog");
}

#[test]
fn ifogsims_levels_give_tiers_and_directions() {
    let (tree, _) = import(IFOGSIM, "");
    assert_eq!(tiers(&tree), "eeg:edge phone:edge Proxy:fog cloud:cloud");
    assert_eq!(tree["nodes"]["eeg"]["operators"].as_bool(), Some(false));
    // The phone's 5000 up, and the cloud's 10000 down, in bytes per ms.
    assert_eq!(link(&tree, "Proxy-phone"), "40 Mbps, 2 ms");
    assert_eq!(link(&tree, "Proxy-cloud"), "80 Mbps, 100 ms");
    assert_eq!(
        tiers(&import(IFOGSIM, "cloud = 'proxy'").0),
        "eeg:edge phone:edge Proxy:cloud cloud-node:fog"
    );
}

#[test]
fn broken_files_are_refused_at_their_line() {
    for (text, words) in [
        (
            "graph [\n node [ id 1 ]\n edge [ source 1 target 2 ]\n]",
            &["sample:3", "no node has that id"][..],
        ),
        ("graph [\n node [ id 1 ]\n node [ id 1 ]\n]", &["sample:3", "two nodes"]),
        ("graph [\n node [ id 1 \n", &["sample:2", "cut short"]),
        ("graph [\n node [ id 1 ] ]\n node [ id 2 ] ]", &["sample:3", "outside the graph"]),
        ("graph [ ]", &["no nodes"]),
        ("graph {\n a -- b [delay=Inf] }", &["sample:2", "not a finite number", "`delay`"]),
        ("graph {\n a -- b [bw=-5] }", &["sample:2", "not a possible bandwidth"]),
        ("graph {\n a [memory=\"4 mb\"] }", &["sample:2", "ambiguous"]),
        ("<graphml>\n<graph>\n<node id='a'>\n</graph></graphml>", &["sample:4", "not well-formed"]),
        ("<html></html>", &["<html>"]),
        ("\n```dot\ndigraph { a -> b }\n```", &["sample:2", "belong to Markdown"]),
        ("{\n\"nodes\": [1 2]}", &["sample:2", "not valid JSON"]),
        ("{\"elements\": []}", &["elements", "`nodes` and `links`"]),
    ] {
        says(&refusal(text, ""), words);
    }
}

#[test]
fn a_refusal_says_which_link_or_node_and_what_is_wanted() {
    let xml = |inner| format!("<graphml><graph><node id='a'/>{inner}</graph></graphml>");
    let fog = r#"{"name": "a", "type": "FOG_DEVICE", "level": 0}"#;
    for (text, words) in [
        (
            r#"{"nodes": [{"name": "sw"}, {"name": "h"}], "links": [{"source": "sw", "destination": "h"}]}"#.into(),
            &["link 1 (from `sw`) has no `target`", "it has destination, source", "`source` and `target`"][..],
        ),
        (
            r#"{"nodes": [{"id": "a"}, {"id": "b"}], "edges": [{"source": "a", "target": "b"}, {"source": "a", "target": "x"}]}"#.into(),
            &["link 2 (from `a` to `x`) ends at `x`", "the ids are a, b"],
        ),
        (r#"{"nodes": [{"id": 1}, {"id": 2}, {"id": 1}], "links": []}"#.into(), &["nodes 1 and 3"]),
        (r#"{"entity": [{"id": 0}], "link": [{"from": 0, "d": 1}]}"#.into(), &["link 1 (to `1`) has no `s`", "`s` and `d`"]),
        (format!(r#"{{"nodes": [{fog}], "links": [{{"source": "a"}}]}}"#), &["has no `destination`"]),
        (format!(r#"{{"nodes": [{fog}, {{"id": 2}}], "links": []}}"#), &["node 2 has no `name`", "it has id"]),
        (xml("<edge source='a' to='a'/>"), &["link 1 (from `a`) has no `target`"]),
        (xml("<node name='b'/>"), &["node 2 has no `id`"]),
        (xml("<hyperedge><endpoint id='a'/></hyperedge>"), &["hyperedge 1 has no `node`"]),
        ("graph [ node [ id 1 ] edge [ from 1 to 1 ] ]".into(), &["link 1 has no `source`", "it has from, to"]),
        ("graph [ node [ key 1 ] ]".into(), &["node 1 has no `id`", "it has key"]),
        (BRITE.replace("1\t11\t12", "1\t11\t13"), &["link 2 (from `11` to `13`)"]),
    ] {
        says(&refusal(&text, ""), words);
    }
}

#[test]
fn a_label_that_may_name_a_radio_gives_no_speed() {
    let (topology, notes) = import(&pair("", "", "label \"3G backup\""), "");
    assert_eq!(link(&topology, "n0-n1"), "1 Gbps, 5 ms");
    says(&notes, &["kind of radio: 3G backup (--bandwidth, --bandwidth-from)"]);
    for (attributes, keys) in [
        ("label \"3G backup\"", "bandwidth_from = 'label'"),
        ("LinkSpeed \"3\" LinkSpeedUnits \"G\"", ""),
        ("LinkSpeed \"3G\"", ""),
    ] {
        assert_eq!(link(&import(&pair("", "", attributes), keys).0, "n0-n1"), "3 Gbps, 5 ms");
    }
}

#[test]
fn an_implausible_value_is_reported_unless_its_unit_is_known() {
    for (node, link, words, keys) in [
        (
            "",
            "bw 50000000 ] edge [ source 0 target 1 bw 1 ] edge [ source 0 target 1 bw 1",
            "50 Tbps, is implausible: the file may mean a smaller unit (--bandwidth-unit)",
            "bandwidth_unit = 'Mbps'",
        ),
        (
            "",
            "delay 40000",
            "40 s, is implausible: the file may mean a smaller unit (--time-unit)",
            "time_unit = 'ms'",
        ),
        (
            "",
            "delay 0.04",
            "40 µs, is implausible: the file may mean a larger unit (--time-unit)",
            "time_unit = 's'",
        ),
        ("cpu 2400000000", "", "smaller unit (--cpu-unit)", "cpu_unit = 'IPS'"),
        ("ram 8000000000", "", "smaller unit (--memory-unit)", "memory_unit = 'B'"),
    ] {
        says(&import(&pair("", node, link), "").1, &[words]);
        assert!(!import(&pair("", node, link), keys).1.contains("implausible"), "{keys}");
    }
    for sample in [GRAPHML, NODE_LINK, YAFS, IFOGSIM, BRITE, &pair("", "", "delay \"9 s\"")] {
        assert!(!import(sample, "").1.contains("implausible"), "{sample}");
    }
}

#[test]
fn toml_is_no_foreign_format() {
    for text in [
        "",
        "[nodes]\na = 1",
        "graph = [1]",
        "digraph = 1",
        "graph.a = 1",
        "name = \"graph [\"",
        "# digraph {\nx = 1",
        LOAD,
    ] {
        assert!(
            convert("sample", text, &options(""), Destination::Scenario).unwrap().is_none(),
            "{text}"
        );
    }
}

/// Two nodes and a link, with these attributes of the graph, the first node and the link.
fn pair(graph: &str, node: &str, link: &str) -> String {
    format!(
        "graph [ {graph} node [ id 0 {node} ] node [ id 1 ] edge [ source 0 target 1 {link} ] ]"
    )
}

#[test]
fn a_unit_may_be_in_an_attributes_name_or_the_graphs() {
    for (graph, keys, expected) in [
        ("", "latency_ms 40 bandwidth_mbps 10", "10 Mbps, 40 ms"),
        ("", "delay_us 500 bw_MBps 10", "80 Mbps, 0.5 ms"),
        ("", "length_m 5000 capacity_gbit 2", "2 Gbps, 0.025 ms"),
        ("", "length \"5000 m\" latency_min 3", "1 Gbps, 0.025 ms"),
        (
            "distance_unit \"m\" capacity_unit \"Gb\"",
            "length 5000 capacity 10",
            "10 Gbps, 0.025 ms",
        ),
    ] {
        assert_eq!(link(&import(&pair(graph, "", keys), "").0, "n0-n1"), expected, "{keys}");
    }
    let (topology, notes) = import(&pair("", "cpu_mips 50 ram_gb 2", ""), "");
    assert_eq!(topology["nodes"]["n0"]["cpu"].as_str(), Some("50 MIPS"));
    assert_eq!(topology["nodes"]["n0"]["memory"].as_str(), Some("2 GB"));
    assert!(!notes.contains("bare numbers") && !notes.contains("ignored"), "{notes}");
    says(&refusal(&pair("distance_unit \"ft\"", "", "length 1"), ""), &["`distance_unit`"]);
}

#[test]
fn what_is_not_read_is_named() {
    let link = format!("rtt 3 wan \"nope\" delay \"{}\"", "1".repeat(3000));
    let text = pair("", "tier \"fgo\" cpu_ghz 2", &link);
    says(
        &import(&text, "").1,
        &[
            "cloud, fog and edge: fgo",
            "nodes: cpu_ghz (--cpu-from)",
            "delay where it is over",
            "wan where",
            "rtt (--latency-from, --bandwidth-from)",
        ],
    );
    assert!(!import(&text, "fog = 0").1.contains("fgo"));
    for sample in [GRAPHML, GML, BRITE, IFOGSIM] {
        let notes = import(sample, "").1;
        assert!(!notes.contains("ignored"), "{notes}");
    }
}

#[test]
fn notes_for_a_scenario_name_its_keys() {
    let notes = |text| {
        convert("sample", text, &options(""), Destination::Scenario)
            .unwrap()
            .unwrap()
            .notes
            .join("\n")
    };
    says(&notes(GML), &["(`km_per_ms` beside `file`)", "`components = \"join\"`", "`edge`, `fog`"]);
    says(&notes(DOT), &["`defaults.sink.on`"]);
    for sample in [GML, NODE_LINK, YAFS, IFOGSIM, BRITE, DOT] {
        assert!(!notes(sample).contains("--"), "{}", notes(sample));
    }
}
