//! Splits experiments into those to learn from and those to validate on, and learns.

use rand::seq::SliceRandom;
use rayon::prelude::*;
use serde::Serialize;

use super::fit::{self, Scores, TrainingRow};
use super::{ExperimentDesign, experiment, graph_experiment, measurements};
use crate::import::CsvTable;
use crate::model::{Seconds, Seed};
use crate::placers::lpp::features::{GRAPH_INPUTS, INPUTS};
use crate::placers::lpp::{MAX_CHAINS, Model, NodeKind, Predictor};
use crate::scenario::Diagnostic;

/// The paper's numbers of experiments for one, two, and three or more chains.
const EXPERIMENTS: [usize; 3] = [600, 1500, 1950];
/// One pair of networks serves graphs of any number of chains, and has more inputs.
const GRAPH_EXPERIMENTS: usize = 6000;
/// The least that a number of chains is trained on: experiments, and feasible samples in them.
const LEAST_EXPERIMENTS: usize = 20;
const LEAST_FEASIBLE: usize = 10;
/// One measured experiment in so many is kept back for validation.
const HELD_OUT: usize = 5;
/// A learning curve trains on the first 1/27, 1/9 and 1/3 of the experiments, then on all.
const CURVE: [usize; 3] = [27, 9, 3];

/// Experiments, ready to be learned from.
pub struct TrainingData {
    kind: Option<NodeKind>,
    seed: u64,
    groups: Vec<ChainGroup<{ INPUTS.len() }>>,
    graphs: Option<ChainGroup<{ GRAPH_INPUTS.len() }>>,
    pub warnings: Vec<String>,
}

/// The experiments with one number of chains, or on graphs of up to that many. Each is its rows.
struct ChainGroup<const N: usize> {
    chains: usize,
    training: Vec<Vec<TrainingRow<N>>>,
    validation: Vec<Vec<TrainingRow<N>>>,
}

/// How the networks for one number of chains, or those for graphs, turned out.
#[derive(Debug, Serialize)]
pub struct Accuracy {
    #[serde(rename = "k")]
    pub chains: usize,
    #[serde(skip)]
    pub of_graphs: bool,
    pub validation_experiments: usize,
    #[serde(flatten)]
    pub result: CurvePoint,
    /// With fewer experiments, rising.
    #[serde(skip)]
    pub curve: Vec<CurvePoint>,
    /// The observed and the predicted p90 of each feasible validation sample.
    #[serde(skip)]
    pub predictions: Vec<[Seconds; 2]>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct CurvePoint {
    pub experiments: usize,
    pub training: Scores,
    pub validation: Scores,
}

impl TrainingData {
    /// Every experiment has a random stream of its own, so validation shares none with training.
    pub fn simulate(design: &ExperimentDesign, seed: u64) -> Result<Self, Diagnostic> {
        let mut groups = Vec::new();
        for chains in 1..=design.max_chains {
            let run = |purpose, count: usize| {
                let seed = Seed::new(seed).numbered("chains", chains as u64);
                let seeds = (0..count).into_par_iter().map(|i| seed.numbered(purpose, i as u64));
                seeds
                    .map(|s| experiment::run(&design.kind, chains, design.max_operators, s))
                    .map(|experiment| fit::rows(&experiment))
                    .collect()
            };
            let count =
                design.experiments.unwrap_or(EXPERIMENTS[chains.min(EXPERIMENTS.len()) - 1]);
            let training: Vec<_> = run("training", count);
            if let Some(shortfall) = shortfall(&format!("k = {chains}"), &training) {
                return Err(too_little(&shortfall).help("raise `--experiments`"));
            }
            groups.push(ChainGroup {
                chains,
                training,
                validation: run("validation", design.validation),
            });
        }
        let ExperimentDesign { kind, max_chains: chains, max_operators, .. } = *design;
        let run = |purpose, count: usize| -> Vec<_> {
            let seed = Seed::new(seed).named("graphs");
            let seeds = (0..count).into_par_iter().map(|i| seed.numbered(purpose, i as u64));
            seeds.map(|s| graph_experiment::run(&kind, chains, max_operators, s)).collect()
        };
        let training = run("training", design.experiments.unwrap_or(GRAPH_EXPERIMENTS));
        let shortfall = shortfall("the part for graphs", &training);
        let graphs = shortfall.is_none().then(|| ChainGroup {
            chains,
            training,
            validation: run("validation", design.validation),
        });
        let warnings = shortfall.as_deref().map(left_out).into_iter().collect();
        Ok(Self { kind: Some(kind), seed, groups, graphs, warnings })
    }

    /// Reads the text of a CSV file. A number of chains with too few experiments is left out.
    pub fn measured(name: &str, text: &str, seed: u64) -> Result<Self, Diagnostic> {
        let table = CsvTable::parse(name, text)?;
        let mut experiments = measurements::read(&table)?;
        experiments.shuffle(&mut Seed::new(seed).named("held out").random());
        experiments.sort_by_key(|experiment| experiment.0.len());
        let (mut groups, mut shortfalls) = (Vec::new(), Vec::new());
        for alike in experiments.chunk_by(|a, b| a.0.len() == b.0.len()) {
            let chains = alike[0].0.len();
            let alike: Vec<_> = alike.iter().map(fit::rows).collect();
            let (validation, training) = alike.split_at(alike.len() / HELD_OUT);
            let too_many = || format!("k = {chains} is above the limit of {MAX_CHAINS}");
            match shortfall(&format!("k = {chains}"), &alike)
                .or((chains > MAX_CHAINS).then(too_many))
            {
                Some(shortfall) => shortfalls.push(shortfall),
                None => groups.push(ChainGroup {
                    chains,
                    training: training.into(),
                    validation: validation.into(),
                }),
            }
        }
        if groups.is_empty() {
            let why = if shortfalls.is_empty() { "no rows".into() } else { shortfalls.join("; ") };
            let help = "measure more experiments; k is the number of rows of one `experiment`";
            return Err(too_little(&format!("{name}: {why}")).help(help));
        }
        let left_out = shortfalls.iter().map(|why| left_out(why));
        let warnings = table.notes().into_iter().chain(left_out).collect();
        Ok(Self { kind: None, seed, groups, graphs: None, warnings })
    }

    /// Fits the networks and, with `curves`, others on parts of the data to compare them with.
    pub fn fit(&self, curves: bool) -> (Predictor, Vec<Accuracy>) {
        let (seed, simulated) = (Seed::new(self.seed).named("networks"), self.kind.is_some());
        let fitted = self.groups.par_iter().map(|group| group.fit(curves, simulated, seed));
        let ((models, mut accuracies), graphs): ((Vec<_>, Vec<_>), _) = rayon::join(
            || fitted.unzip(),
            || self.graphs.as_ref().map(|group| group.fit(curves, true, seed.named("graphs"))),
        );
        let (graphs, accuracy) = graphs.unzip();
        accuracies.extend(accuracy.map(|accuracy| Accuracy { of_graphs: true, ..accuracy }));
        (Predictor::new(self.kind, self.seed, models, graphs), accuracies)
    }
}

impl<const N: usize> ChainGroup<N> {
    fn fit(&self, curves: bool, simulated: bool, seed: Seed) -> (Model, Accuracy) {
        let (chains, unseen) = (self.chains, self.validation.concat());
        let learn = |rows: &[TrainingRow<N>]| {
            fit::model(chains, rows, simulated, seed.numbered("chains", chains as u64))
        };
        let on = |experiments: usize| {
            let rows = self.training[..experiments].concat();
            let model = learn(&rows);
            let (training, validation) = (Scores::of(&model, &rows), Scores::of(&model, &unseen));
            (model, CurvePoint { experiments, training, validation })
        };
        let sizes = CURVE.map(|part| self.training.len() / part);
        let sizes = sizes.into_par_iter().filter(|&size| curves && size >= LEAST_EXPERIMENTS / 4);
        let ((model, result), curve) =
            rayon::join(|| on(self.training.len()), || sizes.map(|size| on(size).1).collect());
        let (validation_experiments, predictions) =
            (self.validation.len(), fit::predictions(&model, &unseen));
        // Measurements are scarce, and those kept back may be the only ones at the end of a range.
        let all = || [self.training.concat(), self.validation.concat()].concat();
        let model = if simulated { model } else { learn(&all()) };
        (
            model,
            Accuracy {
                chains,
                of_graphs: false,
                validation_experiments,
                result,
                curve,
                predictions,
            },
        )
    }
}

fn shortfall<const N: usize>(name: &str, experiments: &[Vec<TrainingRow<N>>]) -> Option<String> {
    let feasible = experiments.iter().flatten().filter(|row| row.feasible).count();
    let (has, needs, what) = match experiments.len() {
        count @ ..LEAST_EXPERIMENTS => (count, LEAST_EXPERIMENTS, "experiments"),
        _ => (feasible, LEAST_FEASIBLE, "feasible chains"),
    };
    (has < needs).then(|| format!("{name} has {has} of the {needs} {what} that it needs"))
}

fn left_out(why: &str) -> String {
    format!("{why}, so the predictor leaves it out")
}

fn too_little(why: &str) -> Diagnostic {
    Diagnostic::new(format!("too little training data: {why}"))
}
