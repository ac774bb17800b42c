//! The arithmetic mean, as rows and summaries take it.

/// `None` without values.
pub fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    // Sums the distances from the first value, so that equal values give exactly that value.
    let mut values = values.peekable();
    let first = *values.peek()?;
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), x| (sum + (x - first), count + 1.0));
    Some(first + sum / count)
}
