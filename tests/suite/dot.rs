//! DOT files through the command.

use serde_json::json;

use crate::support::Sandbox;

#[test]
fn a_task_graph_with_sizes_imports_with_a_note() {
    let sandbox = Sandbox::new();
    let tasks = r#"load [size="4000000000"]; rank [size="9000000000"]; save [size="1000000000"]
        load -> rank [size="20000"]; rank -> save [size="500"]"#;
    let ran = sandbox.write("t.dot", format!("digraph {{ {tasks} }}")).ok(&["import", "t.dot"]);
    assert!(ran.stdout.contains("1 source, 1 operator, 1 sink, 2 streams"), "{}", ran.stdout);
    assert!(ran.stderr.contains("ignored `size` on vertices"), "{}", ran.stderr);
    assert!(ran.stderr.contains("ignored `size` on edges"), "{}", ran.stderr);
}

#[test]
fn names_stay_text_there_and_back() {
    for name in ["[x]*", "<b>x</b>&amp;\"q'", "%a, \\N\\"] {
        let [source, operator, sink, near, far] =
            ["s", "o", "k", "n", ""].map(|end| json!(format!("{name}{end}")));
        let topology = format!(
            "compare = ['cloud']
            [topology]
            nodes.{near} = {{ tier = 'edge', cpu = '1 MIPS' }}
            nodes.{far} = {{ tier = 'cloud', cpu = '5 MIPS' }}
            links.up = {{ between = [{near}, {far}], bandwidth = '10 Mbps', latency = '5 ms' }}"
        );
        let application = format!(
            "[application]
            streams = [{{ from = {source}, to = {operator} }}, {{ from = {operator}, to = {sink} }}]
            sources.{source} = {{ on = {near}, rate = '100/s', size = '1 kB' }}
            operators.{operator} = {{ cpu = 100, replicas = 2 }}
            sinks.{sink} = {{ on = {near} }}"
        );
        let sandbox = Sandbox::new();
        sandbox.write("s.toml", format!("{topology}\n{application}"));
        sandbox.write("p.dot", sandbox.ok(&["place", "s.toml", "--dot"]).stdout);
        sandbox.write("back.toml", format!("application = 'p.dot'\n{topology}"));
        let placement = |file| sandbox.json(&["place", file])["runs"][0]["placement"].clone();
        let back = placement("back.toml");
        assert_eq!(back.to_string(), placement("s.toml").to_string().replace('#', "-"));
        assert_eq!(back[format!("{name}o-2")], name);
    }
}
