use super::placement_dot;
use crate::import::{Destination, convert};
use crate::model::{Application, Instance, Placement, Role};
use crate::placers::Registry;
use crate::scenario::Scenario;

const STREAMS: &str = r#"
streams = [
  "cam -> count -> fuse -> pair -> batch -> alert",
  "count -> pair",
  { from = "taps", to = "fuse", size_ratio = 0.5 },
  { from = "count", to = "log", size = "64 B" },
]
sources.cam = { on = "north-1", rate = "20/s", size = "40 kB", size_cv = 0.5, keys = 1000, skew = 1.0 }
sources.taps = { on = "north-1", rate = "20/s", size = "1 kB", burst = { rate = "120/s", mean_gap = "10 s", mean_length = "2 s" } }
operators.count = { cpu = 500, aggregate = { over = "10 s", every = "2 s" }, partition = "key" }
operators.fuse = { cpu = 900, join = "all" }
operators.pair = { cpu = 900, join = { within = "100 ms" }, partition = "round-robin" }
operators.batch = { wait = "20 ms", queue = 10, when_full = "drop", aggregate = { over = 50 } }
sinks.alert = { on = "north-2" }
sinks.log = { on = "cloud-1" }
"#;

fn instance(application: &str) -> Instance {
    let text = format!("topology = 'two-cloudlets'\n[application]\n{application}");
    Scenario::parse(&text, &Registry::new()).unwrap().instance(0).unwrap()
}

/// A line for each source, operator and stream, sorted.
fn keys(app: &Application) -> Vec<String> {
    let vertices = app.vertices().filter_map(|vertex| {
        let keys = match app.role(vertex) {
            Role::Source(own) => format!("{:?}", (own.size_cv, &own.keys, own.burst)),
            Role::Operator(own) => {
                let queue = (own.queue, own.when_full);
                format!("{:?}", (own.work, own.wait, queue, own.partition, own.combining))
            }
            Role::Sink(_) => return None,
        };
        Some(format!("{}: {keys}", app.name(vertex)))
    });
    let streams =
        app.streams().map(|own| format!("{}: {:?}", app.stream_name(own), app.stream(own).size));
    let mut lines = Vec::from_iter(vertices.chain(streams));
    lines.sort();
    lines
}

#[test]
fn windows_joins_queues_and_traffic_return_from_dot() {
    let written = instance(STREAMS);
    let placement = Placement::new(&written.application, |_| written.topology.hosts()[0]);
    let dot = placement_dot(&written, &placement);
    let read = convert("a.dot", &dot, &Default::default(), Destination::Scenario).unwrap().unwrap();
    assert_eq!(read.notes, [""; 0]);
    assert_eq!(keys(&instance(&read.toml).application), keys(&written.application));
}

#[test]
fn names_are_escaped_for_the_drawing() {
    let written = instance(
        r#"streams = ['R&D -> a&amp;\n -> %1']
        defaults.source = { on = "north-1", rate = "1/s", size = "1 kB" }
        defaults.operator.cpu = 1
        defaults.sink.on = "north-1""#,
    );
    let placement = Placement::new(&written.application, |_| written.topology.hosts()[0]);
    let dot = placement_dot(&written, &placement);
    assert!(dot.contains(r#""R&D" -> "a&amp;amp;\\n""#), "{dot}");
    assert!(dot.contains(r#"-> "&#37;1""#), "{dot}");
}
