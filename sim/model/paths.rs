//! Numbers the paths into each sink, so that a message can carry its path as one integer.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexSet;

use super::dag::NumberedDag;
use super::{Application, StreamId, VertexId};

/// The most paths that are told apart. Beyond it, messages are told apart by their paths as
/// written or, if those are too many as well, by source and sink alone.
const MAX_NUMBERED: f64 = 4096.0;

#[derive(Clone, Debug)]
pub struct PathLabel {
    /// `camera → detect → lights`, or `camera → … → lights` for all between the two.
    pub name: String,
    pub sink: VertexId,
    /// How many paths it stands for: 1, or all as written between a source and a sink.
    pub count: f64,
    /// The replicas on it of elastic operators, which may never run.
    pub elastic: Vec<VertexId>,
    /// The last aggregate or join on it, and what follows.
    tail: Option<String>,
    /// The earlier path with the same tail, whose deliveries it shares.
    pub repeats: Option<usize>,
}

/// The paths under which deliveries are reported.
#[derive(Clone, Debug, Default)]
pub struct PathList {
    pub labels: Vec<PathLabel>,
    /// For each class of deliveries, its position in `labels`.
    pub of_class: Vec<usize>,
}

impl PathList {
    /// One path for each class.
    fn distinct(labels: Vec<PathLabel>) -> Self {
        Self { of_class: (0..labels.len()).collect(), labels }
    }

    /// A result has the number of one of its inputs, but counts on every path into its operator.
    fn share_results(&mut self) {
        let mut first_with = BTreeMap::new();
        for (position, label) in self.labels.iter_mut().enumerate() {
            let first = label.tail.take().map(|tail| *first_with.entry(tail).or_insert(position));
            label.repeats = first.filter(|&first| first != position);
        }
        self.of_class
            .iter_mut()
            .for_each(|path| *path = self.labels[*path].repeats.unwrap_or(*path));
    }
}

/// A message's number is its source's start plus the offsets of its streams. A sink and a number
/// make a class: the deliveries that cannot be told apart.
#[derive(Debug)]
pub struct PathNumbering {
    starts: Vec<u32>,
    offsets: Vec<u32>,
    /// For each sink, the class of each number.
    classes: Vec<Vec<usize>>,
    /// By replica, or by source and sink when that makes too many.
    pub physical: PathList,
    /// The paths as written; `None` where they are the same list.
    pub logical: Option<PathList>,
}

impl PathNumbering {
    pub fn new(app: &Application) -> Self {
        let mut numbering = Self::finest(app);
        numbering.physical.share_results();
        numbering.logical.iter_mut().for_each(PathList::share_results);
        numbering
    }

    fn finest(app: &Application) -> Self {
        let order: Vec<_> = app.order().iter().map(|vertex| vertex.index()).collect();
        let ends = app.streams().map(|s| app.stream(s)).map(|s| [s.from.index(), s.to.index()]);
        let physical = NumberedDag::new(&order, ends.collect());
        if app.sinks().map(|sink| physical.paths_to[sink.index()]).sum::<f64>() <= MAX_NUMBERED {
            return Self::by_replica(app, physical);
        }
        let (logical, position) = (app.logical().numbered(), |v| app.logical().position(v));
        match app.sinks().map(|sink| logical.paths_to[position(sink)]).sum::<f64>() {
            ..=MAX_NUMBERED => Self::as_written(app, &logical),
            _ => Self::by_ends(app),
        }
    }

    fn by_replica(app: &Application, dag: NumberedDag) -> Self {
        let (classes, paths) = list_paths(app, &dag, VertexId::index);
        let label = |(sink, path): &(VertexId, Vec<usize>), name: fn(&Application, _) -> &str| {
            one_path(app, *sink, path.iter().map(|&v| VertexId::new(v)), name)
        };
        let logical = app.logical().has_replicas().then(|| {
            let (mut list, mut seen) = (PathList::default(), IndexSet::new());
            for label in paths.iter().map(|path| label(path, Application::logical_name)) {
                let (position, is_new) = seen.insert_full(label.name.clone());
                list.of_class.push(position);
                list.labels.extend(is_new.then_some(label));
            }
            list
        });
        let labels = paths.iter().map(|path| label(path, Application::name));
        let (starts, physical) = (vec![0; classes.len()], PathList::distinct(labels.collect()));
        Self { starts, offsets: dag.offsets, classes, physical, logical }
    }

    fn as_written(app: &Application, dag: &NumberedDag) -> Self {
        let (graph, position) = (app.logical(), |vertex| app.logical().position(vertex));
        let offsets: BTreeMap<_, _> = graph.streams().iter().zip(&dag.offsets).collect();
        let streams = app.streams().map(|stream| app.stream(stream));
        let offsets = streams.map(|s| *offsets[&[s.from, s.to].map(position)]).collect();
        let (classes, paths) = list_paths(app, dag, position);
        let mut pairs = BTreeMap::new();
        for (class, (sink, path)) in paths.iter().enumerate() {
            pairs.entry((*sink, path[0])).or_insert_with(Vec::new).push(class);
        }
        let mut physical = PathList { labels: Vec::new(), of_class: vec![0; paths.len()] };
        for ((sink, source), members) in pairs {
            members.iter().for_each(|&class| physical.of_class[class] = physical.labels.len());
            physical.labels.push(all_paths(app, graph.name(source), sink, members.len() as f64));
        }
        let labels = paths.iter().map(|(sink, path)| {
            let replicas = path.iter().filter_map(|&v| app.replicas(graph.name(v)).next());
            one_path(app, *sink, replicas, Application::logical_name)
        });
        let logical = Some(PathList::distinct(labels.collect()));
        Self { starts: vec![0; classes.len()], offsets, classes, physical, logical }
    }

    fn by_ends(app: &Application) -> Self {
        let (sources, vertices) = (Vec::from_iter(app.sources()), app.vertices().len());
        let (mut starts, mut classes) = (vec![0; vertices], vec![Vec::new(); vertices]);
        sources.iter().zip(0..).for_each(|(source, number)| starts[source.index()] = number);
        let mut labels = Vec::new();
        for sink in app.sinks() {
            let mut paths = vec![0.0; vertices];
            paths[sink.index()] = 1.0;
            for &vertex in app.order().iter().rev() {
                let onward =
                    app.downstream(vertex).map(|d| app.logical().share(d) * paths[d.index()]);
                paths[vertex.index()] += onward.sum::<f64>();
            }
            for &source in sources.iter().filter(|source| paths[source.index()] > 0.0) {
                classes[sink.index()].resize(starts[source.index()] as usize + 1, labels.len());
                labels.push(all_paths(app, app.name(source), sink, paths[source.index()].round()));
            }
        }
        let (offsets, physical) = (vec![0; app.streams().len()], PathList::distinct(labels));
        Self { starts, offsets, classes, physical, logical: None }
    }

    pub fn start(&self, source: VertexId) -> u32 {
        self.starts[source.index()]
    }

    pub fn offset(&self, stream: StreamId) -> u32 {
        self.offsets[stream.index()]
    }

    /// By vertex, the source of each number that a message can have there.
    pub fn origins(&self, app: &Application) -> Vec<Arc<[VertexId]>> {
        if self.starts.iter().any(|&start| start > 0) {
            return vec![app.sources().collect(); app.vertices().len()];
        }
        let mut origins: Vec<Arc<[_]>> = app.vertices().map(|vertex| [vertex].into()).collect();
        for &vertex in app.order().iter().filter(|&&v| app.source(v).is_none()) {
            // Streams from the replicas of one operator may have one offset, and the same origins.
            let inputs =
                app.inputs(vertex).iter().map(|&id| (self.offset(id), app.stream(id).from));
            let senders = BTreeMap::from_iter(inputs).into_values();
            let all = senders.flat_map(|sender| origins[sender.index()].iter().copied()).collect();
            origins[vertex.index()] = all;
        }
        origins
    }

    /// The class of each number that reaches the sink at this index.
    #[inline]
    pub fn classes_at(&self, sink: usize) -> &[usize] {
        &self.classes[sink]
    }

    pub fn class_count(&self) -> usize {
        self.physical.of_class.len()
    }

    /// The paths of the aggregate latency and the makespan.
    pub fn written(&self) -> &PathList {
        self.logical.as_ref().unwrap_or(&self.physical)
    }
}

/// A sink, and the vertices of one path into it.
type SinkPath = (VertexId, Vec<usize>);

/// Gives every path of `dag` into a sink a class of its own. `position` finds a sink in `dag`.
fn list_paths(
    app: &Application,
    dag: &NumberedDag,
    position: impl Fn(VertexId) -> usize,
) -> (Vec<Vec<usize>>, Vec<SinkPath>) {
    let (mut classes, mut paths) = (vec![Vec::new(); app.vertices().len()], Vec::new());
    for sink in app.sinks() {
        for number in 0..dag.paths_to[position(sink)] as u32 {
            classes[sink.index()].push(paths.len());
            paths.push((sink, dag.path(position(sink), number)));
        }
    }
    (classes, paths)
}

fn one_path(
    app: &Application,
    sink: VertexId,
    vertices: impl Iterator<Item = VertexId> + Clone,
    name: fn(&Application, VertexId) -> &str,
) -> PathLabel {
    let elastic = vertices.clone().filter(|&vertex| app.logical().is_elastic(vertex)).collect();
    let (names, combine): (Vec<_>, Vec<_>) =
        vertices.map(|v| (name(app, v), app.combines(v))).unzip();
    let tail = combine.iter().rposition(|&it| it).map(|last| names[last..].join(" → "));
    PathLabel { name: names.join(" → "), sink, count: 1.0, elastic, tail, repeats: None }
}

fn all_paths(app: &Application, source: &str, sink: VertexId, count: f64) -> PathLabel {
    PathLabel {
        name: format!("{source} → … → {}", app.name(sink)),
        sink,
        count,
        elastic: Vec::new(),
        tail: None,
        repeats: None,
    }
}
