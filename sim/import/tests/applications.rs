use super::*;

fn streams(application: &toml::Table) -> Vec<&str> {
    application["streams"].as_array().unwrap().iter().filter_map(toml::Value::as_str).collect()
}

#[test]
fn attributes_become_keys() {
    let expected = toml::toml! {
        format = 1
        streams = ["camera -> detect", "detect -> track-v2", "track-v2 -> lights", { from = "track-v2", to = "archive", probability = 0.1 }]
        defaults.sink = { on = "cloud" }
        sources.camera = { on = "edge", rate = "200/s", size = "20 kB" }
        operators.detect = { cpu = 8000, selectivity = 0.5, size_ratio = 0.1, memory = "50 MB" }
        operators.track-v2 = { time = "2ms", window = { choice = [1, 5] } }
        sinks.lights = { on = ["edge", "cloud"] }
        sinks.archive = {}
    };
    let (application, notes) = import(DOT, "");
    assert_eq!(application, expected);
    says(&notes, &["track.v2 → track-v2", "assumed for sinks"]);
}

#[test]
fn terse_graphs_get_roles_by_position_and_defaults_for_the_rest() {
    let (application, notes) =
        import("digraph{1->5 2->5 5 -> {6 7} 7 -> {} 1->5}", "default = 'operator.time=3 ms'");
    assert_eq!(streams(&application), ["1 -> 5", "2 -> 5", "5 -> 6", "5 -> 7"]);
    let names = |role: &str| {
        application[role].as_table().unwrap().keys().cloned().collect::<Vec<_>>().join(" ")
    };
    assert_eq!([names("sources"), names("operators"), names("sinks")], ["1 2", "5", "6 7"]);
    assert_eq!(application["defaults"]["operator"], "{ time = '3 ms' }".parse().unwrap());
    says(&notes, &["1 repeated edge", "rate = \"10/s\""]);
}

#[test]
fn an_operator_at_an_end_gets_its_source_or_sink() {
    let (application, notes) =
        import("digraph { a [cpu=5, rate=\"2/s\", selectivty=2]; a -> b; b [role=operator] }", "");
    assert_eq!(streams(&application), ["a -> b", "a-source -> a", "b -> b-sink"]);
    assert_eq!(application["sources"]["a-source"]["rate"].as_str(), Some("2/s"));
    says(&notes, &["a-source, b-sink", "did you mean selectivity?"]);
}

#[test]
fn subgraphs_and_lists_are_ends_of_edges() {
    let (application, _) = import("digraph { a, b -> subgraph s { c -> d } -> range-filter }", "");
    assert_eq!(
        streams(&application),
        [
            "c -> d",
            "a -> c",
            "a -> d",
            "b -> c",
            "b -> d",
            "c -> range-filter",
            "d -> range-filter"
        ]
    );
}

#[test]
fn mistakes_are_refused_at_their_line() {
    for (text, words) in [
        ("digraph {\n a -> b -> c\n c -> b }", &["sample:3", "cycle through b, c"][..]),
        ("digraph {\n a -> a }", &["sample:2", "cycle through a"]),
        ("digraph { a -> b\n a [rate=200] }", &["sample:2", "\"200/s\""]),
        ("digraph { a -> b\n b [role=source] }", &["sample:2", "into this source"]),
        ("digraph {\n a -> b [probability=2] }", &["sample:2", "cannot be 2"]),
        ("digraph {\n a [size=20 kB] }", &["sample:2", "needs quotes"]),
        ("digraph {\n a -- b }", &["sample:2", "`->`"]),
        ("digraph {\n a -> b", &["sample:2", "the file ends"]),
    ] {
        says(&refusal(text, ""), words);
    }
    says(&refusal(DOT, "default = 'operator.cpus=1'"), &["did you mean `cpu`"]);
    says(&refusal(DOT, "cloud = 'a'"), &["is an application"]);
}

#[test]
fn a_source_may_split() {
    let (application, _) =
        import("digraph { s [routing=split]; s -> {a b} }", "default = 'source.routing=copy'");
    assert_eq!(application["sources"]["s"]["routing"].as_str(), Some("split"));
    assert_eq!(application["defaults"]["source"]["routing"].as_str(), Some("copy"));
}

#[test]
fn keys_of_another_role_are_reported() {
    let text =
        r#"digraph { node [cpu=5]; s -> a -> k; a [rate="5/s"]; s [selectivity=2]; k [window=5] }"#;
    says(
        &import(text, "").1,
        &["role: selectivity of source s, rate of operator a, window of sink k\n"],
    );
    says(&import("digraph { node [cpu=5]; s -> k }", "").1, &["cpu of source s"]);
}

#[test]
fn the_graph_is_the_one_that_graphviz_draws() {
    for (text, expected, note) in [
        ("subgraph g { a; b } s -> subgraph g {}", ["s -> a", "s -> b"], ""),
        ("subgraph g { a } subgraph g { b } -> k", ["a -> k", "b -> k"], ""),
        (
            "x [style=invis]; s -> a -> k; x -> s [style=invis]",
            ["s -> a", "a -> k"],
            "1 invisible edge",
        ),
        ("edge [dir=back]; k -> a -> s", ["a -> k", "s -> a"], "2 edges with dir=back"),
    ] {
        let (application, notes) = import(&format!("digraph {{ {text} }}"), "");
        assert_eq!(streams(&application), expected, "{text}");
        says(&notes, &[note]);
    }
}

#[test]
fn a_long_value_is_read_or_refused() {
    let steps: String = (0..300).map(|at| format!("['{at} s', '5/s'],")).collect();
    let text =
        format!("digraph {{ s [trace=\"{{ steps = [{steps}] }}\", tooltip=\"{steps}\"]; s -> k }}");
    assert_eq!(
        import(&text, "").0["sources"]["s"]["trace"]["steps"].as_array().unwrap().len(),
        300
    );
    let with =
        |key: &str, length| format!("digraph {{\n s [{key}=\"{}\"]; s -> k }}", "[".repeat(length));
    says(&refusal(&with("cpu", 100_000), ""), &["sample:2", "limit of 2000 bytes", "`cpu`"]);
    says(&refusal(&with("trace", 100_000), ""), &["not a TOML value"]);
    says(&refusal(&with("trace", 1_000_001), ""), &["CSV file"]);
}

#[test]
fn an_attribute_that_means_something_else_gives_a_note() {
    let plain = import("digraph { a -> b -> c }", "").0;
    for (attributes, note) in [
        (
            "a [size=4000000000]; b [size=9000000000]",
            "`size` on vertices, where `4000000000` has no",
        ),
        ("edge [size=20000]", "`size` on edges, where `20000` has no unit"),
        ("edge [probability=high]", "`probability` on edges, where `high` is no value"),
        ("a [time=3]; b [time=4]; c [time=5]", "as in \"10 "),
        (r#"a [time="12:30"]; b [time="12:45"]"#, "`time` on vertices"),
        ("a [Weight=2]; b [Weight=3]; c [Weight=4]", "only sinks have that key"),
        ("a [shape=polygon, skew=-0.4]", "slants a polygon"),
        ("b [state=running]", "`running` is no value"),
        ("a [role=master]; b [role=worker]", "`role` on vertices"),
        ("b [service=web, aggregate=sum, standby=hot]", "`standby` on vertices"),
    ] {
        let (application, notes) = import(&format!("digraph {{ {attributes}; a -> b -> c }}"), "");
        assert_eq!(application, plain, "{attributes}");
        says(&notes, &[note]);
        assert_eq!(notes.matches("ignored").count(), notes.matches("ignored `").count(), "{notes}");
    }
}

#[test]
fn a_mistake_in_one_of_our_keys_is_still_refused() {
    for (attributes, words) in [
        (r#"a [size=20]; b [size="1 kB"]"#, "needs a unit"),
        ("node [rate=200]", "needs a unit"),
        ("b [time=5]", "needs a unit"),
        (r#"edge [size="5 kg"]"#, "not a unit"),
        ("a [role=sorce]", "did you mean `source`"),
        ("a [cpu=5]; b [cpu=much]", "not a number"),
    ] {
        says(&refusal(&format!("digraph {{ {attributes}; a -> b -> c }}"), ""), &[words]);
    }
    let (application, _) = import("digraph { a -> b -> c; c [weight=4] }", "");
    assert_eq!(application["sinks"]["c"]["weight"].as_integer(), Some(4));
}

#[test]
fn exact_names_stay_unless_they_are_renamed_or_impossible() {
    let text = r#"digraph { exact_names=true; "[s]" -> "a:b" -> "A:b" -> "c.d" -> "k*" }"#;
    let (application, _) = import(text, "rename = 'k*=out'");
    assert_eq!(streams(&application), ["[s] -> a:b", "a:b -> A:b", "A:b -> c-d", "c-d -> out"]);
}
