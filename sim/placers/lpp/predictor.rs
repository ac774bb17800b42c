//! A trained predictor, and its file.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::NodeKind;
use super::features::{self, COUNTS, Chain, INPUTS, Inputs};
use super::perceptron::Perceptron;
use crate::model::Seconds;

const FORMAT: u64 = 1;

/// How far past the trained range an input may lie, as a share of that range.
const MARGIN: f64 = 0.05;

/// A classifier and a regressor for each number of co-located chains.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Predictor {
    format: u64,
    /// What was simulated. Absent for measurements, whose times leave the node's overhead out.
    pub kind: Option<NodeKind>,
    pub seed: u64,
    inputs: Vec<String>,
    /// Of `models`. A file from another tool may leave it out.
    checksum: Option<String>,
    pub models: Vec<Model>,
}

/// The networks for one number of chains.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Model {
    pub chains: usize,
    pub ranges: Ranges,
    /// Positive when the target is feasible.
    pub classifier: Perceptron,
    /// The logarithm of the target's p90 over its own time.
    pub regressor: Perceptron,
}

/// The least and greatest value of each input in training; `None` for one that is not used.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Ranges(pub [Option<[f64; 2]>; INPUTS.len()]);

/// What a predictor expects of a target chain.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Prediction {
    /// Its 90th-percentile latency.
    Feasible(Seconds),
    Infeasible,
    /// Training held nothing like it.
    Unknown,
}

impl Ranges {
    fn hold(&self, inputs: &Inputs) -> bool {
        // No experiment had both the longest target and the longest background.
        if let [Some(own), Some(others)] = COUNTS.map(|index| self.0[index])
            && inputs[COUNTS[0]] + inputs[COUNTS[1]] > (own[1] + others[0]).max(own[0] + others[1])
        {
            return false;
        }
        inputs.iter().zip(self.0).all(|(input, range)| {
            range.map_or(input.is_finite(), |[low, high]| {
                let margin = MARGIN * (high - low) + 1e-9;
                (low - margin..=high + margin).contains(input)
            })
        })
    }

    /// Maps each range to −1…1.
    pub fn scale(&self, inputs: &Inputs) -> [f32; INPUTS.len()] {
        std::array::from_fn(|index| match self.0[index] {
            Some([low, high]) if high > low => {
                (2.0 * (inputs[index] - low) / (high - low) - 1.0) as f32
            }
            _ => 0.0,
        })
    }
}

impl Model {
    pub fn is_feasible(&self, inputs: &Inputs) -> bool {
        self.classifier.output(&self.ranges.scale(inputs)) > 0.0
    }

    /// The p90 of a target chain whose operators take `time`.
    pub fn latency(&self, inputs: &Inputs, time: Seconds) -> Seconds {
        time * libm::exp(self.regressor.output(&self.ranges.scale(inputs)))
    }
}

impl Predictor {
    pub fn new(kind: Option<NodeKind>, seed: u64, models: Vec<Model>) -> Self {
        let (inputs, checksum) = (INPUTS.map(String::from).into(), Some(checksum(&models)));
        Self { format: FORMAT, kind, seed, inputs, checksum, models }
    }

    pub(super) fn predict(&self, target: Chain, background: &[Chain]) -> Prediction {
        let inputs = features::inputs(target, background);
        let model = self.models.iter().find(|model| model.chains == 1 + background.len());
        match model.filter(|model| model.ranges.hold(&inputs)) {
            None => Prediction::Unknown,
            Some(model) if !model.is_feasible(&inputs) => Prediction::Infeasible,
            Some(model) => match model.latency(&inputs, target.time) {
                latency if latency.0.is_finite() => Prediction::Feasible(latency),
                _ => Prediction::Unknown,
            },
        }
    }

    pub(super) fn max_chains(&self) -> usize {
        self.models.iter().map(|model| model.chains).max().unwrap_or(0)
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).unwrap_or_default() + "\n"
    }

    /// Reads a file's text. An error completes a sentence that starts with the file's name.
    pub fn parse(text: &str) -> Result<Self, String> {
        let damaged = |why: &dyn std::fmt::Display| format!("is damaged: {why}");
        let value: Value = serde_json::from_str(text)
            .map_err(|error| format!("is damaged, or is no predictor file: {error}"))?;
        match value["format"].as_u64() {
            Some(newer) if newer > FORMAT => {
                return Err(format!(
                    "has format {newer}, and this version of edgeplace reads format {FORMAT}"
                ));
            }
            Some(FORMAT) if value.get("models").is_some() => {}
            _ => {
                return Err(format!(
                    "is no predictor file: it needs `format` {FORMAT} and `models`"
                ));
            }
        }
        let predictor: Self = serde_json::from_str(text).map_err(|error| damaged(&error))?;
        if predictor.inputs != INPUTS {
            return Err(format!("does not match lpp, whose inputs are {}", INPUTS.join(", ")));
        }
        predictor.flaw().map_or(Ok(predictor), |flaw| Err(damaged(&flaw)))
    }

    fn flaw(&self) -> Option<String> {
        if self.models.is_empty() {
            return Some("it holds no networks".into());
        }
        let mut previous = 0;
        for Model { chains, ranges, classifier, regressor } in &self.models {
            if std::mem::replace(&mut previous, *chains) >= *chains {
                return Some("its models are not in rising order of `chains`, from 1".into());
            }
            if !(classifier.takes(INPUTS.len()) && regressor.takes(INPUTS.len())) {
                return Some(format!("the layers for k = {chains} do not fit each other"));
            }
            if ranges.0.iter().flatten().any(|[low, high]| low > high) {
                return Some(format!("a range for k = {chains} ends before it starts"));
            }
        }
        let altered = self.checksum.as_ref().is_some_and(|sum| *sum != checksum(&self.models));
        altered.then(|| "its numbers do not match its checksum".into())
    }
}

/// Hashes the numbers themselves, so that the file's layout is free.
fn checksum(models: &[Model]) -> String {
    let mut bytes = Vec::new();
    for model in models {
        let layers = model.classifier.layers.iter().chain(&model.regressor.layers);
        let weights = layers.flat_map(|layer| layer.weights.iter().chain(&layer.bias));
        let numbers = std::iter::once(model.chains as f64)
            .chain(model.ranges.0.iter().flatten().flatten().copied())
            .chain(weights.map(|&weight| f64::from(weight)));
        // Adding zero turns −0 into 0, which JSON tools do not keep apart.
        bytes.extend(numbers.flat_map(|number| (number + 0.0).to_le_bytes()));
    }
    format!("{:016x}", xxh3_64(&bytes))
}
