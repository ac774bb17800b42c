//! Chooses what to show when there is no room for all.

use indexmap::IndexSet;
use serde_json::Value;

use crate::study::{Params, SweptKey};

/// At most `most` of the items, evenly spaced from the first to the last.
pub fn evenly<T: Clone>(items: &[T], most: usize) -> Vec<T> {
    let count = most.max(1).min(items.len());
    (0..count).map(|n| items[n * (items.len() - 1) / (count - 1).max(1)].clone()).collect()
}

/// What a sweep point has for each of `keys`.
pub fn values<'a>(
    keys: impl Iterator<Item = &'a SweptKey>,
    at: &'a Params,
) -> Vec<Option<&'a Value>> {
    keys.map(|key| at.get(&key.key)).collect()
}

/// The positions of at most `most` sweep points that still form a grid, so that any two
/// neighbours differ in one key.
pub fn subgrid(keys: &[SweptKey], points: &[&Params], most: usize) -> Vec<usize> {
    if points.len() <= most {
        return (0..points.len()).collect();
    }
    let axes: IndexSet<_> = keys.iter().map(|key| key.axis).collect();
    let along = |axis: usize| {
        let (mut seen, keys) = (IndexSet::new(), keys.iter().filter(|key| key.axis == axis));
        let steps: Vec<_> =
            points.iter().map(|at| seen.insert_full(values(keys.clone(), at)).0).collect();
        (steps, seen.len())
    };
    let steps: Vec<_> = axes.into_iter().map(along).collect();
    let mut counts: Vec<_> = steps.iter().map(|&(_, all)| all.min(most.max(1))).collect();
    while counts.iter().map(|&count| count as f64).product::<f64>() > most.max(1) as f64 {
        counts.iter_mut().max().into_iter().for_each(|largest| *largest -= 1);
    }
    let mut shown: Vec<_> = (0..points.len()).collect();
    for ((step, all), count) in steps.into_iter().zip(counts) {
        let kept = evenly(&Vec::from_iter(0..all), count);
        shown.retain(|&point| kept.contains(&step[point]));
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thinned_sweep_is_a_grid_with_the_corners_of_the_whole() {
        let key = |key: &str, axis| SweptKey {
            key: key.into(),
            unit: None,
            log: false,
            axis,
            label: None,
        };
        let keys = [key("a", 0), key("with-a", 0), key("b", 1)];
        let point = |n: usize| {
            let values = [("a", n / 7), ("with-a", 10 * (n / 7)), ("b", n % 7)];
            Params::new(values.into_iter().map(|(key, at)| (key.into(), at.into())).collect())
        };
        let points: Vec<_> = (0..35).map(point).collect();
        let shown = |most| subgrid(&keys, &Vec::from_iter(&points), most);
        assert_eq!(shown(10), [0, 3, 6, 14, 17, 20, 28, 31, 34]);
        assert_eq!((shown(35).len(), shown(0)), (35, vec![0]));
    }
}
