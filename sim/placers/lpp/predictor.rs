//! A trained predictor, and its file.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::NodeKind;
use super::features::{self, COUNTS, Chain, GRAPH_INPUTS, INPUTS};
use super::node_graph::GraphTarget;
use super::perceptron::Perceptron;
use crate::model::Seconds;

/// Format 2 adds the networks for graphs. A predictor without them is written in format 1.
const FORMAT: u64 = 2;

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
    /// Of `models` and `graphs`. A file from another tool may leave it out.
    checksum: Option<String>,
    pub models: Vec<Model>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub graphs: Option<GraphModel>,
}

/// The networks for copies of one message and for thinned streams, at any number of chains.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GraphModel {
    inputs: Vec<String>,
    /// Its regressor is relative to the latency of a lone message.
    model: Model,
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
pub struct Ranges(pub Vec<Option<[f64; 2]>>);

/// What a predictor expects of a target chain.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Prediction {
    /// Its 90th-percentile latency.
    Feasible(Seconds),
    /// The same, if that is known.
    Infeasible(Option<Seconds>),
    /// Training held nothing like it.
    Unknown,
}

impl Ranges {
    fn hold(&self, inputs: &[f64]) -> bool {
        // No experiment had both the longest target and the longest background.
        if let [Some(own), Some(others)] = COUNTS.map(|index| self.0[index])
            && inputs[COUNTS[0]] + inputs[COUNTS[1]] > (own[1] + others[0]).max(own[0] + others[1])
        {
            return false;
        }
        inputs.iter().zip(&self.0).all(|(input, range)| {
            range.map_or(input.is_finite(), |[low, high]| {
                let margin = MARGIN * (high - low) + 1e-9;
                (low - margin..=high + margin).contains(input)
            })
        })
    }

    /// Maps each range to −1…1.
    pub fn scale<const N: usize>(&self, inputs: &[f64; N]) -> [f32; N] {
        std::array::from_fn(|index| match self.0[index] {
            Some([low, high]) if high > low => {
                (2.0 * (inputs[index] - low) / (high - low) - 1.0) as f32
            }
            _ => 0.0,
        })
    }
}

impl Model {
    pub fn is_feasible<const N: usize>(&self, inputs: &[f64; N]) -> bool {
        self.classifier.output(&self.ranges.scale(inputs)) > 0.0
    }

    /// The p90 of a target chain whose operators take `time`.
    pub fn latency<const N: usize>(&self, inputs: &[f64; N], time: Seconds) -> Seconds {
        time * libm::exp(self.regressor.output(&self.ranges.scale(inputs)))
    }

    fn predict<const N: usize>(&self, inputs: &[f64; N], time: Seconds) -> Prediction {
        if !self.ranges.hold(inputs) {
            return Prediction::Unknown;
        }
        if !self.is_feasible(inputs) {
            return Prediction::Infeasible(None);
        }
        match self.latency(inputs, time) {
            latency if latency.0.is_finite() => Prediction::Feasible(latency),
            _ => Prediction::Unknown,
        }
    }

    fn flaw(&self, inputs: usize, name: &str) -> Option<String> {
        if !(self.classifier.takes(inputs) && self.regressor.takes(inputs)) {
            return Some(format!("the layers for {name} do not fit each other"));
        }
        if self.ranges.0.len() != inputs {
            return Some(format!("the ranges for {name} are not one for each of {inputs} inputs"));
        }
        let reversed = self.ranges.0.iter().flatten().any(|[low, high]| low > high);
        reversed.then(|| format!("a range for {name} ends before it starts"))
    }
}

impl GraphModel {
    pub(super) fn predict(&self, GraphTarget { inputs, lone, .. }: &GraphTarget) -> Prediction {
        match self.model.predict(inputs, *lone) {
            Prediction::Infeasible(_) if features::is_light(inputs) => {
                let latency = self.model.latency(inputs, *lone);
                Prediction::Infeasible(latency.0.is_finite().then_some(latency))
            }
            prediction => prediction,
        }
    }
}

impl Predictor {
    pub fn new(
        kind: Option<NodeKind>,
        seed: u64,
        models: Vec<Model>,
        graphs: Option<Model>,
    ) -> Self {
        let inputs = INPUTS.map(String::from).into();
        let graphs =
            graphs.map(|model| GraphModel { inputs: GRAPH_INPUTS.map(String::from).into(), model });
        let format = if graphs.is_some() { FORMAT } else { 1 };
        let predictor = Self { format, kind, seed, inputs, checksum: None, models, graphs };
        Self { checksum: Some(predictor.checksum()), ..predictor }
    }

    pub(super) fn predict(&self, target: Chain, background: &[Chain]) -> Prediction {
        let inputs = features::inputs(target, background);
        let model = self.models.iter().find(|model| model.chains == 1 + background.len());
        model.map_or(Prediction::Unknown, |model| model.predict(&inputs, target.time))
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
                    "has format {newer}, and this version of edgeplace reads up to format {FORMAT}"
                ));
            }
            Some(1..) if value.get("models").is_some() => {}
            // As `1.0` or `"1"`, which is reported below with its place.
            None if value.get("format").and(value.get("models")).is_some() => {}
            _ => {
                return Err(format!(
                    "is no predictor file: it needs `format` 1 or {FORMAT} and `models`"
                ));
            }
        }
        let predictor: Self = serde_json::from_str(text).map_err(|error| damaged(&error))?;
        if predictor.inputs != INPUTS {
            return Err(format!("does not match lpp, whose inputs are {}", INPUTS.join(", ")));
        }
        if predictor.graphs.as_ref().is_some_and(|graphs| graphs.inputs != GRAPH_INPUTS) {
            let inputs = GRAPH_INPUTS.join(", ");
            return Err(format!("does not match lpp, whose inputs for `graphs` are {inputs}"));
        }
        predictor.flaw().map_or(Ok(predictor), |flaw| Err(damaged(&flaw)))
    }

    fn flaw(&self) -> Option<String> {
        if self.models.is_empty() {
            return Some("it holds no networks".into());
        }
        let mut previous = 0;
        for model in &self.models {
            if std::mem::replace(&mut previous, model.chains) >= model.chains {
                return Some("its models are not in rising order of `chains`, from 1".into());
            }
            if let Some(flaw) = model.flaw(INPUTS.len(), &format!("k = {}", model.chains)) {
                return Some(flaw);
            }
        }
        if let Some(graphs) = &self.graphs {
            if self.format < 2 || self.kind.is_none() {
                return Some("`graphs` needs `format` 2 and a `kind`".into());
            }
            if let Some(flaw) = graphs.model.flaw(GRAPH_INPUTS.len(), "`graphs`") {
                return Some(flaw);
            }
        }
        let altered = self.checksum.as_ref().is_some_and(|sum| *sum != self.checksum());
        altered.then(|| "its numbers do not match its checksum".into())
    }

    /// Hashes the numbers themselves, so that the file's layout is free.
    fn checksum(&self) -> String {
        let mut bytes = Vec::new();
        for model in self.models.iter().chain(self.graphs.iter().map(|graphs| &graphs.model)) {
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
}
