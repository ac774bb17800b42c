//! Graphs as NetworkX hands them over.

use serde_json::{Value as Json, json};

use super::says;
use crate::import::GraphPart::{self, Application, Topology};
use crate::import::from_node_link;

fn read(graph: &Json, part: GraphPart, options: &[(&str, &str)]) -> Result<(Json, String), String> {
    let options = Vec::from_iter(options.iter().map(|&(key, value)| (key.into(), value.into())));
    let read = from_node_link(&graph.to_string(), part, &options);
    read.map(|(table, notes)| (table, notes.join("\n"))).map_err(|error| error.to_string())
}

/// `a` and `b`, with an edge from the one to the other.
fn pair(directed: bool, mut a: Json, mut edge: Json) -> Json {
    (a["id"], edge["source"], edge["target"]) = (json!("a"), json!("a"), json!("b"));
    json!({ "directed": directed, "graph": {}, "nodes": [a, { "id": "b" }], "edges": [edge] })
}

#[test]
fn a_bare_graph_gets_the_usual_assumptions_and_options() {
    let graph = json!({
        "nodes": [{ "id": 3 }, { "id": [0, 1] }, { "id": [[0, 1], 2] }],
        "edges": [{ "source": 3, "target": [0, 1] }, { "source": 3, "target": [[0, 1], 2] }],
    });
    let (table, notes) = read(&graph, Topology, &[("cloud", "3"), ("edge-sites", "4")]).unwrap();
    assert_eq!(table["nodes"]["n3"], json!({ "tier": "cloud", "cpu": "10000 MIPS" }));
    assert_eq!(table["sites"]["0-1-edge"]["nodes"], 4);
    assert_eq!(table["links"]["n3-0-1-2"]["latency"], "5 ms");
    says(&notes, &["assumed a bandwidth of 1 Gbps", "without a speed (`bandwidth`)"]);
}

#[test]
fn a_yafs_graph_keeps_its_units() {
    let graph = pair(false, json!({ "IPT": 5000 }), json!({ "BW": 2, "PR": 3 }));
    let (table, _) = read(&graph, Topology, &[]).unwrap();
    assert_eq!(table["nodes"]["a"]["cpu"], "5 MIPS");
    let link = json!({ "between": ["a", "b"], "bandwidth": "16 Gbps", "latency": "3 ms" });
    assert_eq!(table["links"]["a-b"], link);
}

#[test]
fn options_name_attributes_and_come_before_the_graphs_routing() {
    let mut graph = pair(false, json!({}), json!({ "weight": 140 }));
    graph["graph"] = json!({ "routing": "fewest-hops" });
    let (table, _) = read(&graph, Topology, &[("latency_from", "weight")]).unwrap();
    assert_eq!(table["links"]["a-b"]["latency"], "140 ms");
    assert_eq!(table["routing"], "fewest-hops");
    let (table, notes) = read(&graph, Topology, &[("detours", "take")]).unwrap();
    assert_eq!(table["routing"], Json::Null);
    says(&notes, &["links: weight (`latency_from`, `bandwidth_from`)"]);
}

#[test]
fn keys_of_a_topology_graph_are_taken_in_either_form() {
    let node = json!({ "tier": "fog", "cpu": "4000 MIPS", "scheduling": "shared", "overhead_s": 0.001, "overhead_cv": 0.5, "cores": { "choice": [2, 4] } });
    let edge = json!({ "latency_s": { "uniform": [0.001, 0.02] }, "bandwidth": 50 });
    let (table, notes) = read(&pair(false, node, edge), Topology, &[]).unwrap();
    let node = json!({ "tier": "fog", "cpu": "4000 MIPS", "scheduling": "shared", "overhead": "1 ms", "overhead_cv": 0.5, "cores": { "choice": [2, 4] } });
    assert_eq!(table["nodes"]["a"], node);
    assert_eq!(table["links"]["a-b"]["latency"], json!({ "uniform": ["1 ms", "20 ms"] }));
    assert_eq!(table["links"]["a-b"]["bandwidth"], "50 Mbps");
    assert!(!notes.contains("latency") && !notes.contains("ignored"), "{notes}");
}

#[test]
fn what_a_graph_says_in_vain_is_reported() {
    let node =
        json!({ "color": "red", "meta": { "rack": 1 }, "site": "north", "position": [1, 2] });
    let edge = json!({ "latency_s": 1, "latency": "5 ms", "delay": 7, "between": ["x", "y"], "name": "a.b" });
    let mut graph = pair(false, node, edge);
    graph["graph"] = json!({ "author": "me", "defaults": { "node": {} }, "pricing": "aws" });
    let (table, notes) = read(&graph, Topology, &[]).unwrap();
    assert_eq!(table["links"]["a-b"]["latency"], "5 ms");
    assert_eq!(table["pricing"], "aws");
    says(&notes, &["nodes: color, meta, position", "`site` north", "names of links: a.b"]);
    says(&notes, &["delay beside latency", "latency_s beside latency", "between where"]);
    says(&notes, &["author of the graph", "defaults of the graph"]);
}

#[test]
fn a_directed_graph_is_an_application() {
    let on = Vec::from_iter((0..500).map(|number| format!("n{number}")));
    let node = json!({ "cpu": { "uniform": [1, 100] }, "selectivity": 0.5, "on": on, "rate_per_s": 2, "color": "red", "deadline_s": 1 });
    let edge = json!({ "size_bytes": 64, "flow_per_s": 1, "weight": 2 });
    let (table, notes) = read(&pair(true, node, edge), Application, &[]).unwrap();
    let operator = json!({ "cpu": { "uniform": [1, 100] }, "selectivity": 0.5, "on": on });
    assert_eq!(table["operators"]["a"], operator);
    assert_eq!(table["sources"]["a-source"], json!({ "rate": "2/s" }));
    assert_eq!(table["streams"][0], json!({ "from": "a", "to": "b", "size": "64 B" }));
    assert_eq!(table["defaults"]["sink"], json!({ "on": "cloud" }));
    says(&notes, &["they stand: color, weight\n", "deadline of operator a"]);
}

#[test]
fn a_wrong_graph_is_refused_with_the_reason() {
    let refusal = |graph, part| read(&graph, part, &[]).unwrap_err();
    says(&refusal(pair(false, json!({}), json!({})), Application), &["undirected", "DiGraph"]);
    let unitless = pair(true, json!({ "rate": 10 }), json!({}));
    says(&refusal(unitless, Application), &["needs a unit", "`_per_s`", "`rate` of node `a`"]);
    let endless = pair(false, json!({}), json!({ "latency_s": "NaN" }));
    says(&refusal(endless, Topology), &["not a finite number", "from `a` to `b`"]);
    says(&refusal(json!({ "nodes": [] }), Topology), &["called `edges`"]);
    says(&refusal(json!({ "nodes": [], "edges": [] }), Topology), &["has no nodes"]);
}

#[test]
fn no_value_in_a_graph_causes_a_panic() {
    let names = "id source tier cpu cpu_ips memory gateway site name between order latency_s trace \
        radio mobility on role aggregate time_on_s probability pricing";
    let values = json!([null, true, -1, 1e308, u64::MAX, "", "a", "\"\n{", [], [null], [[1], {}], {},
        { "uniform": [] }, { "steps": [[1, null]] }, { "over_s": {}, "": "\n" }]);
    for name in names.split(' ') {
        for value in values.as_array().unwrap() {
            for pointer in ["/nodes/0", "/edges/0", "/graph"] {
                let mut graph = pair(true, json!({}), json!({}));
                graph.pointer_mut(pointer).unwrap()[name] = value.clone();
                for part in [Topology, Application] {
                    let table = read(&graph, part, &[]).map(|(table, _)| table);
                    assert!(table.as_ref().map_or(true, Json::is_object), "{graph}");
                }
            }
        }
    }
}
