//! GraphML by its specification.

use super::*;

fn file(keys: &str, default: &str, inner: &str) -> String {
    format!(
        "<graphml><key id='b' for='edge' attr.name='bandwidth'/>{keys}
        <graph edgedefault='{default}'><node id='a'/><node id='b'/>{inner}</graph></graphml>"
    )
}

/// An edge of 10 Mbps from `a` to `b`, and one of 100 Mbps back.
fn both_ways(there: &str, back: &str) -> String {
    format!(
        "<edge source='a' target='b' {there}><data key='b'>10</data></edge>
        <edge source='b' target='a' {back}><data key='b'>100</data></edge>"
    )
}

#[test]
fn an_edge_is_directed_by_its_own_word_or_its_own_graphs() {
    let (yes, no) = ("directed='true'", "directed='false'");
    let group = |default: &str| {
        format!("<node id='g'><graph {default}>{}</graph></node>", both_ways("", ""))
    };
    for (default, inner, mbps) in [
        ("undirected", both_ways(yes, "directed='1'"), 10),
        ("undirected", both_ways(yes, ""), 110),
        ("directed", both_ways("", ""), 10),
        ("directed", both_ways(no, no), 110),
        ("directed", both_ways("", no), 110),
        ("undirected", both_ways(yes, yes) + &both_ways("", ""), 120),
        ("undirected", group("edgedefault='directed'"), 10),
        ("directed", group("edgedefault='undirected'"), 110),
        ("directed", group(""), 10),
    ] {
        let (topology, _) = import(&file("", default, &inner), "");
        assert_eq!(link(&topology, "a-b"), format!("{mbps} Mbps, 5 ms"), "{default} {inner}");
    }
    let mixed = file("", "undirected", &(both_ways(yes, yes) + &both_ways("", "")));
    says(&import(&mixed, "").1, &["has 2 directed edges", "1 opposite pair"]);
    let unclear = file("", "directed", &both_ways("", "directed='both'"));
    says(&refusal(&unclear, ""), &["`directed` of link 2", "`true` or `false`"]);
}

#[test]
fn a_default_holds_in_its_keys_domain() {
    let key = |id: &str, domain: &str, name: &str, value: &str| {
        format!("<key id='{id}' {domain} attr.name='{name}'><default>{value}</default></key>")
    };
    let delay = |domain| key("d", domain, "delay", "<!-- usual -->3");
    let edge = |data: &str| format!("<edge source='a' target='b'>{data}</edge>");
    for (keys, data, ms) in [
        (delay("for='edge'"), "", 3),
        (delay("for='all'"), "", 3),
        (delay(""), "<data key='d'>1<!-- or so -->2</data>", 12),
        (delay("for='node'"), "", 5),
        (delay("for='hyperedge'"), "", 5),
        (delay("") + &key("u", "for='graph'", "delay_unit", "s"), "", 3000),
        (delay("for='edge'") + &key("d", "for='node'", "cores", "2"), "<data key='d'>7</data>", 7),
    ] {
        let (topology, _) = import(&file(&keys, "undirected", &edge(data)), "");
        assert_eq!(link(&topology, "a-b"), format!("1 Gbps, {ms} ms"), "{keys}");
    }
    let bus = "<hyperedge><endpoint node='a'/><endpoint node='b'/></hyperedge>";
    let (topology, _) = import(&file(&delay("for='hyperedge'"), "directed", bus), "");
    assert_eq!(link(&topology, "hyperedge 1-a"), "1 Gbps, 3 ms");
}
