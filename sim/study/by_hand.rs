//! Results from simulations that a program ran itself.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use indexmap::IndexMap;

use super::assemble::assemble;
use super::digest::Digest;
use super::index::{Contender, DesignCell, Index, PointPlan};
use super::journal::Store;
use super::outcome::RunOutcome;
use super::replications::Replications;
use super::sharding::OwnRuns;
use super::{GraphNode, Results, Status, StoredGraph, StoredMap, StudyError, measure, placing};
use crate::engine::{Measurements, Settings, Simulation, Triggers};
use crate::model::{Instance, Seconds, Seed};
use crate::placers::Proposal;
use crate::scenario::{Diagnostic, NO_PLANNER, Scenario};

/// What `report.html` gives in place of a command.
const NO_COMMAND: &str = "# A program simulated these runs through the library. Run it again.";
/// An instance's number is found from its seed, by trying so many.
const MAX_INSTANCES: u64 = 1_000_000;

/// The numbers of an instance and of a replication.
type RunNumbers = (u64, u64);

/// The simulations so far.
#[derive(Default)]
struct Collected {
    by_label: IndexMap<String, BTreeMap<RunNumbers, RunOutcome>>,
    /// The scenario's own draw of each instance.
    instances: BTreeMap<u64, Instance>,
    /// The warm-up and the duration.
    spans: Option<[f64; 2]>,
}

impl Results {
    /// The results of simulations of the scenario's instances, each under a label that stands where
    /// a placer's name would. The first label is the baseline.
    ///
    /// Simulations with one label are its instances and replications, and give it intervals. Labels
    /// are compared run by run, so each needs the same ones, with the same warm-up and duration.
    ///
    /// # Errors
    /// When there is no simulation, one is of another scenario, or they do not pair up.
    pub fn of(
        scenario: &Scenario,
        simulations: impl IntoIterator<Item = (impl AsRef<str>, Measurements)>,
    ) -> Result<Self, StudyError> {
        let mut collected = Collected::default();
        let simulations = Vec::from_iter(simulations);
        let over_time = simulations.iter().any(|(_, found)| measure::can_change(found));
        for (label, found) in simulations {
            let found = if over_time { with_series(found) } else { found };
            collected.add(scenario, label.as_ref().trim(), found)?;
        }
        let (instances, replications) = collected.grid()?;
        let mut index = collected.index(scenario, &instances, &replications);
        let mut store = Store::default();
        for (placer, runs) in collected.by_label.into_values().enumerate() {
            for (position, outcome) in (0..).zip(runs.into_values()) {
                let each = replications.len() as u64;
                let cell = DesignCell { point: 0, instance: position / each, placer, planner: 0 };
                store.runs.insert(index.run_key(cell, position % each), outcome);
            }
        }
        let description = index.describe(scenario, NO_COMMAND, None);
        Ok(assemble(&index, description, store, &OwnRuns::new(&index, None), Vec::new()))
    }
}

impl Collected {
    fn add(
        &mut self,
        scenario: &Scenario,
        label: &str,
        found: Measurements,
    ) -> Result<(), Diagnostic> {
        if label.is_empty() || label.contains(char::is_control) {
            let error = Diagnostic::new(format!("{label:?} cannot label a simulation"));
            return Err(error.help("give a name of one line, such as \"by hand\""));
        }
        let origin = found.origin().ok_or_else(|| {
            Diagnostic::new(format!("the measurements of `{label}` are of no simulation"))
        })?;
        let (instance, settings) = (&Arc::clone(&origin.instance), origin.settings.clone());
        let number = self.number(scenario, instance)?.ok_or_else(|| {
            Diagnostic::new(format!("`{label}` simulated no instance of `{}`", scenario.name()))
                .help("pass the scenario that the instance was drawn from, with the same overrides")
        })?;
        let spans = [settings.warmup.0, settings.duration.0];
        if self.spans.get_or_insert(spans).map(f64::to_bits) != spans.map(f64::to_bits) {
            let message = format!("`{label}` has another warm-up or duration than the first run");
            return Err(Diagnostic::new(message).help("simulate all with the same `Settings`"));
        }
        let proposal = Proposal::from(origin.placement.clone());
        let mut placed = placing::record(instance, &proposal, &placing::bound(instance));
        if let Some(bottleneck) = &placed.reason {
            let warning = format!("its first placement is infeasible: {bottleneck}");
            placed.warnings.push(warning.as_str().into());
        }
        let placed = placed.into();
        let measured = Some(measure::record(instance, &proposal.placement, found).into());
        let outcome = RunOutcome { status: Status::Ok, reason: None, placed, measured };
        let (runs, run) =
            (self.by_label.entry(label.into()).or_default(), (number, settings.replication));
        match runs.insert(run, outcome) {
            None => Ok(()),
            Some(_) => Err(Diagnostic::new(format!("`{label}` has {} twice", describe(run)))
                .help("give each its own label, or its own `Settings::replication`")),
        }
    }

    /// Which of the scenario's instances this is, if any.
    fn number(&mut self, scenario: &Scenario, given: &Instance) -> Result<Option<u64>, Diagnostic> {
        if given.drawn_from != Some(scenario.base.fingerprint) {
            return Ok(None);
        }
        let root = Seed::new(scenario.base.run.seed);
        let seeded = |&number: &u64| root.numbered("instance", number) == given.seed;
        let Some(number) = (0..MAX_INSTANCES).find(seeded) else { return Ok(None) };
        let own = match self.instances.remove(&number) {
            Some(own) => own,
            None => scenario.instance(number)?,
        };
        // A program may have replaced the instance's public parts.
        let same = outline(&own) == outline(given);
        self.instances.insert(number, own);
        Ok(same.then_some(number))
    }

    /// The instances and the replications, once every label is seen to have all of them.
    fn grid(&self) -> Result<(Vec<u64>, Vec<u64>), Diagnostic> {
        let all = || self.by_label.values().flat_map(BTreeMap::keys);
        let instances: BTreeSet<_> = all().map(|run| run.0).collect();
        let replications: BTreeSet<_> = all().map(|run| run.1).collect();
        if instances.is_empty() {
            return Err(Diagnostic::new("there is no simulation to make results of"));
        }
        for (label, runs) in &self.by_label {
            let mut wanted =
                instances.iter().flat_map(|&i| replications.iter().map(move |&r| (i, r)));
            if let Some(run) = wanted.find(|run| !runs.contains_key(run)) {
                return Err(Diagnostic::new(format!("`{label}` lacks {}", describe(run)))
                    .help("simulate every replication of every instance under each label"));
            }
        }
        Ok((instances.into_iter().collect(), replications.into_iter().collect()))
    }

    fn index(&self, scenario: &Scenario, instances: &[u64], replications: &[u64]) -> Index {
        let mut index = Index::of(scenario);
        for (noun, numbers) in [("instances", instances), ("replications", replications)] {
            if !numbers.iter().copied().eq(0..numbers.len() as u64) {
                index.notes.push(format!("the results number the {noun} {numbers:?} from 0"));
            }
        }
        let (graph, nodes) = self.instances.values().next().map(outline).unwrap_or_default();
        let first = self.instances.values().next().zip(self.spans);
        let map = first.and_then(|(instance, [_, span])| StoredMap::of(instance, Seconds(span)));
        index.map = map.map(Arc::new);
        // Only the measurements tell what a program did under a label.
        let placers = self.by_label.iter().map(|(label, runs)| {
            let measured: Vec<_> = runs.values().map(|run| &run.measured).collect();
            Contender::new(label.as_str().into(), Digest::of(&(label, measured)))
        });
        let (count, design) =
            (replications.len() as u64, Digest::of(&(instances, replications, self.spans)));
        let plan = PointPlan {
            params: Arc::default(),
            fingerprint: design.and(scenario.base.fingerprint.into(), [0; 2]),
            aliases: Vec::new(),
            instances: instances.len() as u64,
            replications: Replications { first: count, most: count, precision: None },
            placers: placers.collect(),
            planners: [Contender::new(NO_PLANNER.into(), Digest::default())].into(),
            graph: Digest::of(&graph),
            nodes: Digest::of(&nodes),
        };
        index.graphs.insert(plan.graph, graph.into());
        index.nodes.insert(plan.nodes, nodes);
        index.points.push(plan);
        index
    }
}

/// A run in which nothing could change has no time series to draw beside the others'. Under
/// triggers that never fire, as the planner `none` has them, it is the same run with one.
fn with_series(found: Measurements) -> Measurements {
    let Some(origin) = found.origin().filter(|_| !measure::can_change(&found)) else {
        return found;
    };
    let settings = Settings { triggers: Some(Triggers::default()), ..origin.settings.clone() };
    Simulation::new(Arc::clone(&origin.instance), &origin.placement, &settings).finish()
}

fn outline(instance: &Instance) -> (StoredGraph, Arc<[GraphNode]>) {
    (StoredGraph::of(&instance.with_everyone().application), GraphNode::all(&instance.topology))
}

fn describe((instance, replication): RunNumbers) -> String {
    format!("replication {replication} of instance {instance}")
}
