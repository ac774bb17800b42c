//! Gives the outline's vertices and streams their keys, and comments on what is not measured.

use super::outline::JobOutline;
use super::partition;
use super::traffic::{MeasuredJob, StreamTraffic, is_same};
use super::windows::{self, TimeWindow};
use crate::import::application::keys::{ImportedRole, TomlKeys};
use crate::import::application::writing::{ImportedStream, ImportedVertex};
use crate::import::wording::some_of;
use crate::input::quantity::{Dimension, exact, plain};
use crate::input::quote::quoted;
use crate::model::{Bytes, Rate, Seconds, Time};

/// The most that a scenario takes for a ratio.
const LARGEST_RATIO: f64 = 1e6;
const LARGEST_SIZE: Bytes = Bytes(1e12);

/// Three digits, which is more than two samples can tell.
fn rounded(value: f64) -> f64 {
    format!("{value:.2e}").parse().unwrap_or(value)
}

/// A value that no job can have is as good as unmeasured.
fn quantity(dimension: Dimension, value: f64, largest: f64) -> Option<String> {
    (0.0..=largest).contains(&value).then(|| quoted(&exact(dimension, rounded(value))))
}

fn size(size: Bytes) -> Option<String> {
    quantity(Dimension::Size, size.0, LARGEST_SIZE.0)
}

fn ratio(part: f64, whole: f64) -> Option<String> {
    (0.0..=LARGEST_RATIO).contains(&(part / whole)).then(|| plain(rounded(part / whole)))
}

pub fn vertices(job: &MeasuredJob, outline: &JobOutline) -> Vec<ImportedVertex> {
    let keys = windows::keys(job);
    let of_chains = outline.of_chain.iter().enumerate();
    let all = of_chains.flat_map(|(chain, own)| own.clone().map(move |vertex| (chain, vertex)));
    all.map(|(chain, vertex)| {
        let (name, role) = outline.vertices[vertex].clone();
        let measures = match role {
            ImportedRole::Source => source(job.output(chain)),
            ImportedRole::Operator => operator(job, chain, keys),
            ImportedRole::Sink => Vec::new(),
        };
        let mut vertex = ImportedVertex { name, role, keys: Vec::new(), comments: Vec::new() };
        let operators = &job.chains[chain].operators;
        if role == ImportedRole::Operator && operators.len() > 1 {
            vertex.comments.push(format!("A chain, with {}", some_of(&operators[1..], 50)));
        }
        let is_timed = job.activities[chain].is_some_and(|it| !it.is_too_idle_to_time());
        let busy = job
            .busy_seconds(chain)
            .filter(|_| operators.is_empty() && is_timed && !job.is_paced(chain));
        if let Some(busy) = busy.filter(|_| outline.name(chain) == vertex.name) {
            vertex.comments.push(format!("Not simulated: {} of work a message", Seconds(busy)));
        }
        let mut unknown = Vec::new();
        for (key, value) in measures {
            match value {
                Some(value) if value == "1" => {}
                Some(value) => vertex.keys.push((key, value)),
                None => unknown.push(key),
            }
        }
        if !unknown.is_empty() {
            vertex.comments.push(format!("PLACEHOLDER, left to defaults: {}", unknown.join(", ")));
        }
        vertex
    })
    .collect()
}

fn source(output: StreamTraffic) -> Vec<(&'static str, Option<String>)> {
    let rate = output.rate.and_then(|rate| quantity(Dimension::Rate, rate.0, Rate::LIMIT.0));
    vec![("rate", rate), ("size", output.size.and_then(size))]
}

fn operator(
    job: &MeasuredJob,
    index: usize,
    source_keys: f64,
) -> Vec<(&'static str, Option<String>)> {
    let (chain, output) = (&job.chains[index], job.output(index));
    // Flink does not count what a source hands to its own chain.
    let input = job.activities[index].filter(|_| chain.source.is_none());
    let time = job.busy_seconds(index).filter(|_| !job.is_paced(index));
    let sizes = output.size.zip(input.and_then(|input| input.read_size));
    let window = windows::of(job, index);
    let selectivity = match window {
        Some(window) => ratio(window.selectivity(source_keys), 1.0),
        None => output.rate.zip(input).and_then(|(out, input)| ratio(out.0, input.read.0)),
    };
    let mut keys = vec![
        ("time", time.and_then(|time| quantity(Dimension::Time, time, Time::LIMIT.0))),
        ("selectivity", selectivity),
        ("size_ratio", sizes.and_then(|(out, input)| ratio(out.0, input.0))),
        ("replicas", Some(partition::replicas(chain).to_string())),
    ];
    let partition = partition::of(chain).filter(|_| window.is_none_or(|window| window.is_keyed));
    keys.extend(partition.map(|word| ("partition", Some(quoted(word)))));
    keys.extend(window.map(|window| ("aggregate", Some(aggregate(window)))));
    keys
}

fn aggregate(window: TimeWindow) -> String {
    let [over, every] = [window.over, window.every].map(|it| quoted(&format!("{} s", it.0)));
    match over == every {
        true => format!("{{ over = {over} }}"),
        false => format!("{{ over = {over}, every = {every} }}"),
    }
}

pub fn streams(job: &MeasuredJob, outline: &JobOutline) -> Vec<ImportedStream> {
    let mut streams = Vec::new();
    for (index, chain) in job.chains.iter().enumerate() {
        let (main, output) = (outline.main(index), job.output(index));
        for vertex in outline.of_chain[index].clone().filter(|&vertex| vertex != main) {
            streams.push((vertex.min(main), vertex.max(main), TomlKeys::new()));
        }
        // Without a size to start from, an operator has no `size_ratio` to give its output one.
        let has_size = chain.source.is_some()
            || job.activities[index].is_some_and(|activity| activity.read_size.is_some());
        let output = StreamTraffic { size: output.size.filter(|_| has_size), ..output };
        for &(to, input) in &chain.outputs {
            streams.push((main, outline.main(to), branch(job.inputs[to][input], output)));
        }
    }
    streams
}

/// The keys in which a stream differs from its sender's output.
fn branch(stream: StreamTraffic, output: StreamTraffic) -> TomlKeys {
    let rates = stream.rate.zip(output.rate).filter(|(own, all)| !is_same(own.0, all.0));
    let probability = rates.and_then(|(own, all)| ratio(own.0.min(all.0), all.0));
    let own_size = stream.size.filter(|own| output.size.is_none_or(|all| !is_same(own.0, all.0)));
    let keys = [("probability", probability), ("size", own_size.and_then(size))];
    keys.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
}
