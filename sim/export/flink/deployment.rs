//! Which TaskManagers a placement needs, and what each must offer.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::differences::{refuse_standbys, segment_size};
use crate::input::Diagnostic;
use crate::model::wording::one_line;
use crate::model::{Bytes, Flink, Instance, NodeId, Partition, Placement, VertexId};

/// The Java class lists the vertices in one method, and a method's code has a limit.
const MOST_VERTICES: usize = 2000;
/// A node's resource only says where a slot may go, so there is plenty of it.
const PLENTY: u32 = 100_000;

pub struct Deployment<'a> {
    pub instance: &'a Instance,
    pub placement: &'a Placement,
    pub task_managers: IndexMap<NodeId, TaskManager>,
    /// The first replica of each vertex as written, in deployment order. One whose replicas are on
    /// several nodes has a resource of its own, of which each node offers as many as it runs.
    pub vertices: Vec<(VertexId, Option<String>)>,
}

pub struct TaskManager {
    /// The node's name, made safe for files and keys.
    pub id: String,
    /// With their amounts.
    resources: IndexMap<String, u32>,
}

impl TaskManager {
    pub fn resource(&self) -> String {
        format!("node-{}", self.id)
    }

    pub fn file(&self) -> String {
        format!("taskmanagers/{}.yaml", self.id)
    }

    /// Flink's script makes one name of a list of resources, unless it is given the list again.
    pub fn start_command(&self) -> String {
        let names = Vec::from_iter(self.resources.keys().map(String::as_str));
        let flag =
            (names.len() > 1).then(|| format!(" -D 'external-resources={}'", names.join(";")));
        format!("bin/taskmanager.sh start{}", flag.unwrap_or_default())
    }
}

impl<'a> Deployment<'a> {
    /// The instance must have [the placement's replicas](Instance::scaled_for).
    pub fn new(instance: &'a Instance, placement: &'a Placement) -> Result<Self, Diagnostic> {
        let app = &instance.application;
        refuse_standbys(app)?;
        let written = app.logical().names().count();
        if written > MOST_VERTICES {
            let what = format!("one Flink job cannot pin {written} sources, operators and sinks");
            return Err(Diagnostic::new(what).help(format!("the limit is {MOST_VERTICES}")));
        }
        let (mut task_managers, mut ids) = (IndexMap::new(), BTreeSet::new());
        for node in BTreeSet::from_iter(app.order().iter().map(|&vertex| placement.node(vertex))) {
            let id = unique_slug(&instance.topology.node(node).name, &mut ids);
            let mut own = TaskManager { id, resources: IndexMap::new() };
            own.resources.insert(own.resource(), PLENTY);
            task_managers.insert(node, own);
        }
        let (mut vertices, mut names) = (Vec::new(), BTreeSet::new());
        for &first in app.order().iter().filter(|&&vertex| app.logical().is_first(vertex)) {
            let name = app.logical_name(first);
            let nodes = app.replicas(name).map(|replica| placement.node(replica));
            if nodes.clone().all(|node| node == placement.node(first)) {
                vertices.push((first, None));
                continue;
            }
            if app.operator(first).is_some_and(|own| own.partition == Partition::Nearest) {
                let what = format!("Flink cannot send to the nearest replica of `{name}`");
                return Err(Diagnostic::new(one_line(&what))
                    .key(format!("application.operators.{name}.partition"))
                    .help("use `round-robin`, or write one operator for each place"));
            }
            let resource = format!("replica-of-{}", unique_slug(name, &mut names));
            for node in nodes {
                *task_managers[&node].resources.entry(resource.clone()).or_default() += 1;
            }
            vertices.push((first, Some(resource)));
        }
        Ok(Self { instance, placement, task_managers, vertices })
    }

    /// Enough for the buffers of the streams that start or end on this node.
    pub fn network_memory(&self, node: NodeId) -> Bytes {
        let (app, usual) = (&self.instance.application, Flink::default());
        let here =
            app.order().iter().copied().filter(|&vertex| self.placement.node(vertex) == node);
        let buffers = here.map(|vertex| {
            let receivers = app.downstream(vertex).map(|to| app.logical().position(to));
            let written = app.written_inputs(vertex).count() + BTreeSet::from_iter(receivers).len();
            let ends = app.inputs(vertex).len() + app.outputs(vertex).len();
            ends * usual.credits as usize + written * Flink::SENDER_BUFFERS as usize
        });
        self.instance.runtime.on_flink().buffer * buffers.sum::<usize>() as f64
    }

    /// What the TaskManager of this node needs in its configuration.
    pub fn settings(&self, node: NodeId) -> Vec<(String, Value)> {
        let TaskManager { id, resources } = &self.task_managers[&node];
        let mut settings = vec![
            ("taskmanager.resource-id".into(), json!(id)),
            ("taskmanager.cpu.cores".into(), json!(self.instance.topology.node(node).cores)),
            ("external-resources".into(), json!(Vec::from_iter(resources.keys()))),
        ];
        let amounts = resources.iter();
        settings
            .extend(amounts.map(|(of, n)| (format!("external-resource.{of}.amount"), json!(n))));
        settings.extend(segment_size(self.instance));
        settings
    }
}

/// One line for each setting. JSON's values are YAML's too.
pub fn yaml(settings: &[(String, Value)]) -> String {
    settings.iter().map(|(key, value)| format!("{key}: {value}\n")).collect()
}

/// Lower-case ASCII letters and digits with hyphens between them, and none of those `taken`.
fn unique_slug(name: &str, taken: &mut BTreeSet<String>) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut stem = Vec::from_iter(words).join("-").to_lowercase();
    stem.truncate(40);
    let stem = if stem.is_empty() { "unnamed" } else { &stem };
    let numbered = (2..).map(|number| format!("{stem}-{number}"));
    let mut slugs = std::iter::once(stem.to_string()).chain(numbered);
    slugs.find(|slug| taken.insert(slug.clone())).unwrap_or_default()
}
