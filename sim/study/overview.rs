//! What `edgeplace check` says of a study without running it.

use std::sync::Arc;

use super::assemble::outline;
use super::prepare::Prepared;
use super::{Redraws, Results, Study, StudyError, warnings};
use crate::model::{Instance, NodeId, Seconds, VertexId};
use crate::scenario::{Diagnostic, Templates};

/// A round figure for the default scheduler on one core of a recent server.
const VISITS_PER_SECOND: f64 = 40e6;
/// Setting a run up, and recording it.
const SECONDS_PER_RUN: f64 = 2e-4;

/// The size of a study, as `edgeplace check` gives it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Overview {
    /// The points of the sweep; 1 without a sweep.
    pub points: usize,
    /// The runs at all points.
    pub runs: u64,
    /// The most that `run.precision` can make of them; `runs` without it.
    pub(crate) most_runs: u64,
    /// Roughly how many services `runs` will simulate.
    pub visits: f64,
    /// Roughly how long the runs take on one core, with their events and triggers, placing aside.
    pub cpu_time: Seconds,
    /// The first instance of the first point, which has its rates and sizes. The applications that
    /// arrive later are all there.
    pub(crate) instance: Instance,
    /// Its operators, in deployment order.
    pub(crate) loads: Vec<OperatorLoad>,
    /// What was assumed or ignored, and which placers will be slow, each a sentence.
    pub warnings: Vec<String>,
    pub(crate) name: String,
    /// How each trace was understood.
    pub(crate) traces: Vec<String>,
    pub(crate) templates: Arc<Templates>,
    /// Whether there are other instances than `instance`.
    pub(crate) varies: bool,
    /// The numbers of points, instances, placers, planners and replications, each with its noun.
    pub(crate) factors: [(usize, &'static str); 5],
    pub(crate) redraws: Option<Redraws>,
    /// The results without their runs.
    pub(crate) outline: Results,
}

/// The share of one core that an operator needs, λs, on the nodes that it may run on.
#[derive(Clone, Debug)]
pub struct OperatorLoad {
    /// The operator, in [`Overview::instance`].
    pub operator: VertexId,
    /// The node where its load is lowest, and the load there.
    pub lowest: (NodeId, f64),
    /// The node where its load is highest, and the load there.
    pub highest: (NodeId, f64),
}

impl Study<'_> {
    /// Finds the bad input that [`Self::run`] would, and simulates nothing.
    ///
    /// # Errors
    /// As [`Self::run`]. A `command` placer has to be allowed only if redraws must start it.
    pub fn check(&self) -> Result<Overview, StudyError> {
        let starts_none = self.scenario.base.run.redraw_until_feasible.is_none();
        self.clone().allow_commands(self.allow_commands || starts_none).overview()
    }

    pub(super) fn overview(&self) -> Result<Overview, StudyError> {
        self.prepared(true, |prepared| Ok(Overview::new(&prepared)?))
    }
}

impl Overview {
    fn new(study: &Prepared<'_>) -> Result<Self, Diagnostic> {
        let (index, base) = (&study.index, &study.scenario.base);
        let instance = study.scenario.point(0)?.instance(0, index.attempt(0))?;
        let everyone = instance.with_everyone().into_owned();
        let operators = everyone.application.operators().iter();
        let (runs, redraws) = (index.runs(|replications| replications.first), index.redraws());
        let general = index.warnings().chain(warnings::exhausted(&redraws));
        Ok(Self {
            points: index.points.len(),
            runs,
            most_runs: index.runs(|replications| replications.most),
            visits: study.cost.visits,
            cpu_time: Seconds(study.cost.work / VISITS_PER_SECOND + runs as f64 * SECONDS_PER_RUN),
            loads: operators.filter_map(|&operator| load(&everyone, operator)).collect(),
            instance: everyone,
            warnings: general.chain(study.forewarnings().map(String::from)).collect(),
            name: index.name.clone(),
            traces: study.scenario.traces(),
            templates: index.templates.clone(),
            varies: index.points.len() > 1 || base.run.instances > 1,
            factors: [
                (index.points.len(), "sweep point"),
                (base.run.instances as usize, "instance"),
                (base.compare.len(), "placer"),
                (base.planners.len(), "planner"),
                (base.run.replications as usize, "replication"),
            ],
            redraws,
            outline: outline(index),
        })
    }
}

fn load(instance: &Instance, vertex: VertexId) -> Option<OperatorLoad> {
    let app = &instance.application;
    let (operator, rate) = (app.operator(vertex)?, app.flow(vertex).rate.0);
    let on = |node| (node, rate * operator.service_time(instance.topology.node(node)).0);
    let loads = instance.candidates(vertex).map(on);
    let first_least =
        |sign: f64| loads.clone().min_by(|a, b| (sign * a.1).total_cmp(&(sign * b.1)));
    Some(OperatorLoad { operator: vertex, lowest: first_least(1.0)?, highest: first_least(-1.0)? })
}
