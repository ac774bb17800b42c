//! DOT as Graphviz reads it. `.ci/steps/dot.sh` holds the same samples against the real program.

use super::*;

#[test]
fn each_sample_is_the_plain_graph_below_it() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/sim/import/tests/samples/dot");
    let files = Vec::from_iter(std::fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()));
    assert!(files.len() > 10);
    for file in files {
        let text = crate::input::text::decode(&std::fs::read(&file).unwrap());
        let (written, plain) = text.split_once("// The same, plainly:").unwrap();
        assert_eq!(import(written, "").0, import(plain, "").0, "{file:?}");
    }
}

/// The bandwidth and latency of the link from `a` to `cloud`.
fn link(text: &str) -> String {
    let link = &import(text, "").0["links"]["a-cloud"];
    ["bandwidth", "latency"].map(|key| link[key].as_str().unwrap()).join(", ")
}

#[test]
fn units_repeats_and_missing_values_give_the_right_link() {
    let units = "graph [delay_unit=s, capacity_unit=Gbps]; a -- cloud [bandwidth=10, latency=0.02]";
    assert_eq!(link(&format!("graph {{ {units} }}")), "10 Gbps, 20 ms");
    let twice = "graph { a -- cloud [bandwidth=100, latency=5]; cloud -- a [latency=20] }";
    assert_eq!(link(&format!("strict {twice}")), "100 Mbps, 20 ms");
    assert_eq!(link(twice), "200 Mbps, 5 ms");
    let missing = "graph { b -- cloud [bandwidth=10]; a -- cloud [bandwidth=NaN] }";
    assert_eq!(link(missing), "10 Mbps, 5 ms");
    says(&import(missing, "").1, &["for 1 link without a speed"]);
    says(&refusal("graph {\n a -- b [delay=Inf] }", ""), &["sample:2", "not a finite number"]);
}

#[test]
fn the_default_label_is_the_name() {
    let (topology, notes) = import(r#"graph { node [label="\N"]; a -- 7 -- cloud }"#, "");
    assert_eq!(Vec::from_iter(topology["nodes"].as_table().unwrap().keys()), ["a", "n7", "cloud"]);
    says(&notes, &["made cloud the cloud, for its name"]);
}

#[test]
fn names_that_read_the_same_are_two_nodes() {
    let (topology, _) = import(r#"graph { "a\nb" -- "a b" -- <<b>a b</b>> -- <a b> }"#, "");
    assert_eq!(topology["nodes"].as_table().unwrap().len(), 3);
}

#[test]
fn a_subgraph_is_an_end_with_the_nodes_that_it_has_after_the_statement() {
    let (_, notes) = import("graph { subgraph s { a } -- subgraph s { b } }", "");
    says(&notes, &["2 self-loops", "1 parallel link"]);
}

#[test]
fn only_labels_have_escapes() {
    let (application, _) = import(r#"digraph { s [trace="data\new\\load.csv"]; s -> k }"#, "");
    assert_eq!(application["sources"]["s"]["trace"].as_str(), Some(r"data\new\load.csv"));
}

#[test]
fn what_graphviz_passes_over_is_reported() {
    for (text, note) in [
        ("graph { { a b } [cpu=5, color=red]; a -- b }", "nor for the graph: cpu\n"),
        ("graph { { delay_unit=s; rank=same; a -- b } }", "nor for the graph: delay_unit\n"),
        (
            "digraph { subgraph cluster_0 { on=edge; cpu=5; size=7; label=A; b } a -> b -> c }",
            "nor for the graph: cpu, on\n",
        ),
        ("strict graph { a -- b [key=0]; a -- b [key=1] }", "left out 1 edge with a new `key`"),
        ("graph { a -- b } graph { c }", "only the first"),
        (r#"digraph { cpu=5; size="7,7"; a -> b }"#, "where they stand: cpu\n"),
    ] {
        says(&import(text, "").1, &[note]);
    }
    says(&refusal("graph {\n edge -- cloud }", ""), &["sample:2", "need quotes"]);
}

#[test]
fn what_layouts_and_writers_add_is_not_reported() {
    let text = r#"digraph { graph [bb="0,0,1,1", xdotversion=1.7]; node [label="\N"]
        0 [name=s, _draw_="c 7", _ldraw_="F 14", pos="1,2", rects="1,2,3,4", width=1, cpu=NaN]
        1 [name=a, cpu="1e+03", standby=1]; 2 [name=k, cpu=None]
        0:n -> 1 [key=0, _hdraw_="S 5", head_lp="1,2", lp="1,2"]; 1 -> 2 [key=0] }"#;
    let (application, notes) = import(text, "names = 'labels'");
    assert_eq!(application["operators"], "{ a = { cpu = 1000, standby = true } }".parse().unwrap());
    assert!(!notes.contains("ignored"), "{notes}");
}

#[test]
fn defaults_that_keep_changing_stay_within_the_limits() {
    let nodes = String::from_iter((0..3500).map(|at| format!("node [color={at}] a{at}\n")));
    assert_eq!(
        import(&format!("graph {{ {nodes} }}"), "cloud = 'a0'").0["nodes"]
            .as_table()
            .unwrap()
            .len(),
        3500
    );
}

#[test]
fn a_label_that_grows_too_long_is_not_read() {
    let (name, label) = ("n".repeat(50), r"\N".repeat(900));
    let (topology, _) = import(&format!("graph {{ {name} [label=\"{label}\"] }}"), "");
    assert_eq!(Vec::from_iter(topology["nodes"].as_table().unwrap().keys()), [&name]);
}

#[test]
fn stray_text_before_a_graph_is_shown() {
    let read = |name, text: &str| convert(name, text, &options(""), Destination::Text);
    let error = read("job.GV", "// A job.\nHere it is:\ndigraph { a -> b }").unwrap_err();
    says(&error.to_string(), &["job.GV:2", "expected `digraph` or `graph`"]);
    let error = read("zoo.gml", &format!("* The network\n{GML}")).unwrap_err();
    says(&error.to_string(), &["zoo.gml:1", "expected a key"]);
    assert!(read("job.dot", "streams = ['a -> b']").unwrap().is_none());
}
