//! Fits a network by Adam (Kingma and Ba, 2015) on small batches, with an L2 penalty.

use ndarray::{Array, Array1, Array2, Axis, Dimension, Zip};
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::model::{Random, Seed};
use crate::placers::lpp::perceptron::{HIDDEN, Layer, Perceptron, product};

const BATCH: usize = 64;
const EPOCHS: usize = 150;
/// Few samples get more epochs, up to this many steps in all.
const LEAST_STEPS: usize = 1000;
/// The learning rate falls from this to zero.
const LEARNING_RATE: f32 = 0.01;
const DECAYS: [f32; 2] = [0.9, 0.999];
/// Weights keep three decimals, which makes files small and costs no accuracy.
const PRECISION: f32 = 1000.0;

#[derive(Clone, Copy)]
pub enum Loss {
    /// Targets are 0 or 1, and the output is their log-odds.
    CrossEntropy,
    SquaredError,
}

impl Loss {
    /// Its derivative by the output.
    fn slope(self, output: f32, target: f32) -> f32 {
        match self {
            Self::CrossEntropy => 1.0 / (1.0 + libm::expf(-output)) - target,
            Self::SquaredError => output - target,
        }
    }

    /// The weight of ½ Σ w² against the loss summed over all samples.
    fn penalty(self) -> f32 {
        match self {
            Self::CrossEntropy => 0.1,
            Self::SquaredError => 0.05,
        }
    }
}

/// A network of two hidden layers for `samples`, of which there is at least one.
pub fn fit<const N: usize>(samples: &[([f32; N], f32)], loss: Loss, seed: Seed) -> Perceptron {
    let random = &mut seed.random();
    let layers = [(N, HIDDEN), (HIDDEN, HIDDEN), (HIDDEN, 1)].map(|shape| initial(shape, random));
    let mut network = Perceptron { layers: layers.into() };
    let moments = |layer: &Layer| (Moments::like(&layer.weights), Moments::like(&layer.bias));
    let mut moments: Vec<_> = network.layers.iter().map(moments).collect();
    let batches = samples.len().div_ceil(BATCH).max(1);
    let epochs = EPOCHS.max(LEAST_STEPS / batches);
    let penalty = loss.penalty() / samples.len() as f32;
    let mut order: Vec<_> = samples.iter().collect();
    let (mut done, mut decayed) = (0, [1.0; 2]);
    for _ in 0..epochs {
        order.shuffle(random);
        for batch in order.chunks(samples.len().div_ceil(batches).max(1)) {
            decayed = [decayed[0] * DECAYS[0], decayed[1] * DECAYS[1]].map(flushed);
            let rate = LEARNING_RATE * (1.0 - done as f32 / (epochs * batches) as f32);
            let rate = rate * (1.0 - decayed[1]).sqrt() / (1.0 - decayed[0]);
            let gradients = gradients(&network, batch, loss);
            for ((layer, gradient), moments) in
                network.layers.iter_mut().zip(gradients).zip(&mut moments)
            {
                moments.0.step(&mut layer.weights, &gradient.weights, rate, penalty);
                moments.1.step(&mut layer.bias, &gradient.bias, rate, 0.0);
            }
            done += 1;
        }
    }
    let round = |weight: f32| (weight * PRECISION).round() / PRECISION + 0.0;
    for layer in &mut network.layers {
        layer.weights.mapv_inplace(round);
        layer.bias.mapv_inplace(round);
    }
    network
}

/// Glorot's uniform weights.
fn initial(shape: (usize, usize), random: &mut Random) -> Layer {
    let bound = (6.0 / (shape.0 + shape.1) as f32).sqrt();
    let weights = Array2::from_shape_simple_fn(shape, || random.random_range(-bound..bound));
    Layer { weights, bias: Array1::zeros(shape.1) }
}

/// Of the batch's mean loss, by back-propagation.
fn gradients<const N: usize>(
    network: &Perceptron,
    batch: &[&([f32; N], f32)],
    loss: Loss,
) -> Vec<Layer> {
    let inputs = Array2::from_shape_fn((batch.len(), N), |(row, column)| batch[row].0[column]);
    let mut activations = network.activations(inputs);
    let mut slopes = activations.pop().unwrap_or_default();
    for (output, (_, target)) in slopes.iter_mut().zip(batch) {
        *output = flushed(loss.slope(*output, *target) / batch.len() as f32);
    }
    let mut gradients = Vec::new();
    for (index, (layer, inputs)) in network.layers.iter().zip(&activations).enumerate().rev() {
        let weights = product(inputs.t(), slopes.view());
        let bias = slopes.fold_axis(Axis(0), 0.0, |sum, slope| sum + slope);
        gradients.insert(0, Layer { weights, bias });
        if index > 0 {
            slopes = product(slopes.view(), layer.weights.t());
            slopes.zip_mut_with(inputs, |slope, &unit| {
                *slope = if unit > 0.0 { *slope } else { 0.0 }
            });
        }
    }
    gradients
}

/// Zero for what is too small to matter. The penalty would shrink unused weights into the
/// subnormal numbers, which CPUs multiply very slowly.
fn flushed(value: f32) -> f32 {
    if value.abs() < 1e-15 { 0.0 } else { value }
}

/// Running means of the gradient and of its square.
struct Moments<D: Dimension>(Array<f32, D>, Array<f32, D>);

impl<D: Dimension> Moments<D> {
    fn like(values: &Array<f32, D>) -> Self {
        Self(Array::zeros(values.raw_dim()), Array::zeros(values.raw_dim()))
    }

    fn step(
        &mut self,
        values: &mut Array<f32, D>,
        slopes: &Array<f32, D>,
        rate: f32,
        penalty: f32,
    ) {
        let all = Zip::from(values).and(slopes).and(&mut self.0).and(&mut self.1);
        all.for_each(|value, slope, mean, square| {
            let slope = slope + penalty * *value;
            *mean = flushed(DECAYS[0] * *mean + (1.0 - DECAYS[0]) * slope);
            *square = DECAYS[1] * *square + (1.0 - DECAYS[1]) * (slope * slope + 1e-16);
            *value = flushed(*value - rate * *mean / square.sqrt());
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gradients_match_finite_differences() {
        let random = &mut Seed::new(1).random();
        let layers = [(2, HIDDEN), (HIDDEN, 9), (9, 1)].map(|shape| initial(shape, random));
        let network = Perceptron { layers: layers.into() };
        let batch = [&([0.9, -0.4], 1.0), &([-0.7, 0.8], 0.0), &([0.3, 0.6], 1.0)];
        let squared: fn(f64, f64) -> f64 = |y, target| (y - target).powi(2) / 2.0;
        let entropy: fn(f64, f64) -> f64 = |y, target| y.exp().ln_1p() - target * y;
        for (loss, value) in [(Loss::SquaredError, squared), (Loss::CrossEntropy, entropy)] {
            for (index, gradient) in gradients(&network, &batch, loss).iter().enumerate() {
                assert!(gradient.weights.iter().any(|slope| slope.abs() > 0.01));
                for (at, &slope) in gradient.weights.indexed_iter() {
                    let shifted = |by: f32| {
                        let mut network = network.clone();
                        network.layers[index].weights[at] += by;
                        let losses = batch.map(|(x, y)| value(network.output(x), f64::from(*y)));
                        losses.iter().sum::<f64>() / 3.0
                    };
                    let numeric = (shifted(5e-4) - shifted(-5e-4)) / 1e-3;
                    assert!((numeric - f64::from(slope)).abs() < 1e-3, "layer {index} at {at:?}");
                }
            }
        }
    }
}
