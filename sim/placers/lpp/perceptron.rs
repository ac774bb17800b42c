//! A multilayer perceptron with ReLU units and one output.

use ndarray::{Array1, Array2, ArrayView2};
use serde::{Deserialize, Serialize};

/// The width of a hidden layer. [`product`] holds that many sums in registers.
pub const HIDDEN: usize = 24;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Perceptron {
    pub layers: Vec<Layer>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "StoredLayer", into = "StoredLayer")]
pub struct Layer {
    /// A row for each input, a column for each unit.
    pub weights: Array2<f32>,
    pub bias: Array1<f32>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredLayer {
    weights: Vec<Vec<f32>>,
    bias: Vec<f32>,
}

impl From<Layer> for StoredLayer {
    fn from(layer: Layer) -> Self {
        let weights = layer.weights.outer_iter().map(|row| row.to_vec()).collect();
        Self { weights, bias: layer.bias.to_vec() }
    }
}

impl TryFrom<StoredLayer> for Layer {
    type Error = &'static str;

    fn try_from(StoredLayer { weights, bias }: StoredLayer) -> Result<Self, Self::Error> {
        if bias.is_empty() || weights.iter().any(|row| row.len() != bias.len()) {
            return Err("a row of weights is not as long as its layer's bias");
        }
        if !weights.iter().flatten().chain(&bias).all(|weight| weight.is_finite()) {
            return Err("a weight is too large");
        }
        let weights = Array2::from_shape_fn((weights.len(), bias.len()), |(i, j)| weights[i][j]);
        Ok(Self { weights, bias: bias.into() })
    }
}

impl Perceptron {
    /// Whether the layers lead from that many inputs to one output.
    pub(super) fn takes(&self, inputs: usize) -> bool {
        let next = |width, layer: &Layer| {
            (layer.weights.nrows() == width).then_some(layer.weights.ncols())
        };
        self.layers.iter().try_fold(inputs, next) == Some(1)
    }

    /// The inputs, a sample to a row, followed by what each layer makes of them.
    pub fn activations(&self, inputs: Array2<f32>) -> Vec<Array2<f32>> {
        let mut all = vec![inputs];
        for (index, layer) in self.layers.iter().enumerate() {
            let floor = if index + 1 < self.layers.len() { 0.0 } else { f32::NEG_INFINITY };
            let mut units = product(all[index].view(), layer.weights.view());
            units.zip_mut_with(&layer.bias, |unit, bias| *unit = (*unit + bias).max(floor));
            all.push(units);
        }
        all
    }

    pub fn output(&self, inputs: &[f32]) -> f64 {
        let row = Array2::from_shape_fn((1, inputs.len()), |(_, i)| inputs[i]);
        self.activations(row).last().and_then(|units| units.first()).map_or(f64::NAN, |&y| y.into())
    }
}

/// The matrix product, each sum taken term by term in order. ndarray's `dot` picks fused
/// multiply-add kernels at run time, so its last bits depend on the CPU.
pub fn product(left: ArrayView2<'_, f32>, right: ArrayView2<'_, f32>) -> Array2<f32> {
    let mut result = Array2::zeros((left.nrows(), right.ncols()));
    let (left, right) = (left.as_standard_layout(), right.as_standard_layout());
    if let (Some(a), Some(b), Some(c)) = (left.as_slice(), right.as_slice(), result.as_slice_mut())
        && !b.is_empty()
    {
        multiply(a, b, c, right.ncols());
    }
    result
}

fn multiply(left: &[f32], right: &[f32], result: &mut [f32], width: usize) {
    let rows = left.chunks_exact(right.len() / width).zip(result.chunks_exact_mut(width));
    for (factors, row) in rows {
        if width == HIDDEN {
            let mut sums = [0.0; HIDDEN];
            for (factor, terms) in factors.iter().zip(right.as_chunks::<HIDDEN>().0) {
                for unit in 0..HIDDEN {
                    sums[unit] += factor * terms[unit];
                }
            }
            row.copy_from_slice(&sums);
        } else {
            for (column, sum) in row.iter_mut().enumerate() {
                let terms = factors.iter().zip(right.chunks_exact(width));
                *sum = terms.fold(0.0, |sum, (factor, terms)| sum + factor * terms[column]);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn products_of_whole_numbers_equal_ndarrays() {
        let matrix = |shape| Array2::from_shape_fn(shape, |(i, j)| (i * 7 + j * 3) as f32 % 11.0);
        for width in [1, 5, HIDDEN] {
            let (left, right) = (matrix((9, 4)), matrix((9, width)));
            assert_eq!(product(left.t(), right.view()), left.t().dot(&right));
        }
    }

    #[test]
    fn two_units_give_a_shifted_absolute_value() {
        let hidden = Layer { weights: array![[1.0, -1.0]], bias: array![0.0, 0.0] };
        let output = Layer { weights: array![[1.0], [1.0]], bias: array![-5.0] };
        let network = Perceptron { layers: vec![hidden, output] };
        assert!(network.takes(1) && !network.takes(2));
        assert_eq!([network.output(&[-3.0]), network.output(&[2.0])], [-2.0, -3.0]);
    }
}
