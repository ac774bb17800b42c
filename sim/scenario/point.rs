//! A scenario at one point of its sweep.

use std::sync::{Arc, OnceLock};

use serde_json::Map;

use super::canonical::canonical;
use super::fingerprint::fingerprint;
use super::read::coverage::has_random_tracks;
use super::read::events::{self, Stage};
use super::read::settings::{self, PlacerSpec, Placers, Reconfigure, RunSettings};
use super::read::topology::{self, IndexedTopology};
use super::read::{application, pricing, recovery, runtime, tenancies};
use super::repeat::{Indices, Templates};
use super::tree::Value;
use super::volume;
use crate::engine::Settings;
use crate::input::Diagnostic;
use crate::model::{Instance, Objective, Pricing, Seed, interrupt};
use crate::placers::{OptionError, Registry};

/// A scenario with one value for each swept key.
#[derive(Clone, Debug)]
pub struct Point {
    /// The swept keys in the file's order; quantities are numbers in SI units.
    pub params: Map<String, serde_json::Value>,
    pub compare: Vec<PlacerSpec>,
    /// Never empty: [`settings::NO_PLANNER`] alone without `[reconfigure]`.
    pub planners: Vec<PlacerSpec>,
    pub run: RunSettings,
    pub reconfigure: Option<Reconfigure>,
    /// A hash of all that decides a run here, but for its placer, planner, instance, attempt and
    /// replication.
    pub fingerprint: u128,
    /// The checked tree.
    pub(super) root: Value,
    pub(super) indices: Indices,
    pub(super) templates: Templates,
    pub(super) objective: Objective,
    pricing: Pricing,
    /// A topology without draws is built once, so that instances share its routes.
    shared_network: Option<OnceLock<Arc<IndexedTopology>>>,
}

impl Point {
    /// Reads a checked tree. Its `params` are left empty.
    pub(super) fn new(
        root: Value,
        (indices, templates): (Indices, Templates),
        registry: &Registry,
        max_messages: f64,
    ) -> Result<Self, Diagnostic> {
        let topology = parts(&root)?.1;
        let placers = Placers { root: &root, registry };
        let mut run = placers.run()?;
        run.settings.max_messages = max_messages;
        Ok(Self {
            params: Map::new(),
            compare: placers.compare()?,
            planners: placers.planners()?,
            reconfigure: settings::reconfigure(&root, &mut run.settings)?,
            fingerprint: fingerprint(&canonical(&root, registry), &run),
            objective: settings::objective(&root)?,
            pricing: pricing::read(root.get("pricing").or(topology.get("pricing")))?,
            shared_network: (!topology.has_draws() && !has_random_tracks(topology))
                .then(OnceLock::new),
            run,
            root,
            indices,
            templates,
        })
    }

    /// Whether it leaves `pricing` out.
    pub fn has_default_prices(&self) -> bool {
        !self.root.has("pricing")
            && !self.root.get("topology").is_some_and(|own| own.has("pricing"))
    }

    /// Its fingerprint with the defaults that it spells out, by which 0.1.0 knows it.
    pub fn fingerprint_as_written(&self) -> u128 {
        let mut run = self.run.clone();
        if let Some(judge) = &mut run.redraw_until_feasible {
            judge.options = judge.written.clone();
        }
        fingerprint(&self.root, &run)
    }

    /// Makes every draw. `attempt` counts the draws that `redraw_until_feasible` has rejected.
    pub fn instance(&self, number: u64, attempt: u64) -> Result<Instance, Diagnostic> {
        Ok(self.draw(number, attempt)?.0)
    }

    fn draw(
        &self,
        number: u64,
        attempt: u64,
    ) -> Result<(Instance, Arc<IndexedTopology>), Diagnostic> {
        interrupt::check();
        let (graph, nodes) = parts(&self.root)?;
        let seed = Seed::new(self.run.seed).numbered("instance", number);
        let draws = seed.numbered("draw", attempt);
        let network = match self.shared_network.as_ref().and_then(OnceLock::get) {
            Some(network) => Arc::clone(network),
            None => Arc::new(topology::read(nodes, draws)?),
        };
        if let Some(shared) = &self.shared_network {
            shared.get_or_init(|| Arc::clone(&network));
        }
        let application = application::read(graph, &network, draws)?;
        let longest = self.longest_run();
        let duration = longest.duration;
        let stage = Stage { application: &application, network: &network, duration };
        let mut timeline = events::read(&self.root, &stage, draws)?;

        let (parts, whole) = ((&application, &*network), longest.warmup + duration);
        let recovery = recovery::read(self.root.get("recovery"), parts, whole, draws)?;
        timeline.tenancies = tenancies::read(graph, (&application, recovery), draws)?;

        let (topology, pricing) = (Arc::clone(&network.topology), self.pricing.clone());
        let (objective, drawn_from) = (self.objective, Some(self.fingerprint));
        let mut instance = Instance {
            application,
            topology,
            objective,
            pricing,
            timeline,
            runtime: runtime::read(self.root.get("runtime"), draws)?,
            recovery,
            seed,
            drawn_from,
        };
        volume::check(&instance, &longest, &self.root, graph)?;
        instance.leave_out_latecomers();
        Ok((instance, network))
    }

    /// The settings of a run that `max_stretch` has lengthened all it may, which limits must allow.
    fn longest_run(&self) -> Settings {
        Settings { duration: self.run.settings.longest_duration(), ..self.run.settings.clone() }
    }

    /// Finds what only an instance can show to be wrong. Gives its size, as a measure of the work.
    pub(super) fn verify(&self, number: u64, registry: &Registry) -> Result<usize, Diagnostic> {
        let (instance, network) = self.draw(number, 0)?;
        let instance = instance.with_everyone();
        let placers = Placers { root: &self.root, registry };
        for spec in self.placers() {
            placers.check_assignments(spec, &instance.application, &network)?;
        }
        let app = &instance.application;
        let keys = app.sources().filter_map(|source| app.source(source)?.keys.as_ref());
        // Weighing a key takes a small part of the time that reading a stream does.
        let skewed = keys.filter(|keys| keys.skew() > 0.0).map(|keys| keys.count() as usize / 100);
        Ok(skewed.sum::<usize>() + app.streams().len() + network.nodes.len() + network.links.len())
    }

    /// Whether any node or site says where it stands.
    pub fn has_positions(&self) -> bool {
        let has = |topology: &Value| {
            let mut all = topology.entries_of("nodes").chain(topology.entries_of("sites"));
            all.any(|(_, entry)| entry.has("position"))
        };
        self.root.get("topology").is_some_and(has)
    }

    /// Every placer that has a part in the runs.
    pub(super) fn placers(&self) -> impl Iterator<Item = &PlacerSpec> {
        self.compare.iter().chain(&self.planners).chain(&self.run.redraw_until_feasible)
    }

    /// An error at a dotted key or, if the file leaves that out, at the nearest table around it.
    pub fn error_at(&self, key: &str, message: &str) -> Diagnostic {
        let mut place = &self.root;
        for part in key.split('.') {
            let Some(inner) = place.get(part) else { break };
            place = inner;
        }
        let swept = self.params.iter().map(|(key, value)| format!("{key} = {value}"));
        match Vec::from_iter(swept).join(", ") {
            values if values.is_empty() => place.error(message),
            values => place.error(message).note(format!("in the sweep, at {values}")),
        }
    }

    /// A placer's refusal of an option, shown at that option's line.
    pub fn option_error(&self, placer: &PlacerSpec, error: &OptionError) -> Diagnostic {
        let table = self.root.get("placers").and_then(|placers| placers.get(&placer.name));
        let place = table.map(|table| table.get(error.option).unwrap_or(table));
        let diagnostic = Diagnostic::new(format!("placer `{}`: {}", placer.name, error.message));
        let planners = self.root.get("reconfigure").and_then(|table| table.get("planners"));
        let list = if self.compare.contains(placer) { self.root.get("compare") } else { planners };
        match place.or(list).or(self.root.get("compare")) {
            Some(place) => place.locate(diagnostic),
            None => diagnostic,
        }
    }
}

/// The application and the topology.
fn parts(root: &Value) -> Result<(&Value, &Value), Diagnostic> {
    let application = root.need("application", "\"app.toml\", or as a table [application]")?;
    Ok((application, root.need("topology", "\"two-cloudlets\", or as a table [topology]")?))
}
