//! Columns of numbers: one unit and one count of decimals to a column, so that rows compare.
//! Only in a column that spans over two decades does each number have decimals of its own.

use super::table::{Column, MISSING, TableCell};
use crate::metrics::{Metric, MetricUnit};
use crate::study::Mean;

/// A mean, with half the width of its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CellValue {
    pub value: f64,
    pub margin: Option<f64>,
}

impl From<f64> for CellValue {
    fn from(value: f64) -> Self {
        Self { value, margin: None }
    }
}

impl From<Mean> for CellValue {
    fn from(mean: Mean) -> Self {
        Self { value: mean.mean, margin: mean.half_width() }
    }
}

/// The multiples that a column can be shown in, by rising size.
fn multiples(unit: MetricUnit) -> &'static [(f64, &'static str)] {
    match unit {
        MetricUnit::Seconds => &[(1e-6, "µs"), (1e-3, "ms"), (1.0, "s")],
        MetricUnit::PerSecond => &[(1.0, "1/s")],
        MetricUnit::BytesPerSecond => &[(1.0, "B/s"), (1e3, "kB/s"), (1e6, "MB/s"), (1e9, "GB/s")],
        MetricUnit::UsdPerMonth => &[(1.0, "USD/month")],
        MetricUnit::Watts => &[(1.0, "W"), (1e3, "kW")],
        MetricUnit::Count | MetricUnit::Number => &[(1.0, "")],
        MetricUnit::Share => &[(0.01, "%")],
    }
}

impl Column {
    /// Values of a metric, under its heading.
    pub fn of_metric(
        metric: Metric,
        values: impl IntoIterator<Item = Option<impl Into<CellValue>>>,
    ) -> Self {
        Self::numbers(metric.definition().heading, metric.unit(), values)
    }

    /// Shares with their sign.
    pub fn changes(
        heading: &str,
        values: impl IntoIterator<Item = Option<impl Into<CellValue>>>,
    ) -> Self {
        Self::rounded(heading, MetricUnit::Share, "+", values)
    }

    pub fn numbers(
        heading: &str,
        unit: MetricUnit,
        values: impl IntoIterator<Item = Option<impl Into<CellValue>>>,
    ) -> Self {
        Self::rounded(heading, unit, "", values)
    }

    /// For a crowded table: `WAN` says enough.
    pub fn with_short_heading(mut self) -> Self {
        self.heading.truncate(self.heading.find(" traffic").unwrap_or(usize::MAX));
        self
    }

    /// `plus` goes before a positive number.
    fn rounded(
        heading: &str,
        unit: MetricUnit,
        plus: &str,
        values: impl IntoIterator<Item = Option<impl Into<CellValue>>>,
    ) -> Self {
        let finite = |number: &CellValue| number.value.is_finite();
        // Equal samples, and the rounding of their sum, make no interval.
        let real = |CellValue { value, margin }| {
            let margin = margin.filter(|margin| margin.is_finite() && *margin > 1e-9 * value.abs());
            CellValue { value, margin }
        };
        let values: Vec<_> =
            values.into_iter().map(|n| n.map(Into::into).filter(finite).map(real)).collect();
        let sizes = || values.iter().flatten().map(|n| n.value.abs()).filter(|&size| size > 0.0);
        let (least, most) = (sizes().fold(f64::INFINITY, f64::min), sizes().fold(0.0, f64::max));
        let units = multiples(unit);
        let largest = |suits: &dyn Fn(f64) -> bool| {
            *units.iter().rfind(|(size, _)| suits(*size)).unwrap_or(&units[0])
        };
        // The largest unit in which the largest number has a whole part and the least two digits.
        let (size, symbol) = largest(&|size| most >= size && least >= 0.1 * size);
        let decimals = match unit {
            MetricUnit::Count => {
                usize::from(sizes().any(|count| count.fract() != 0.0) && least < 100.0)
            }
            // A share that is nearly whole must not read as whole.
            MetricUnit::Share => {
                1 + usize::from(sizes().any(|share| (0.999..1.0).contains(&share)))
            }
            _ => {
                // Whole numbers would turn a small margin into `±0`.
                let fine = values
                    .iter()
                    .flatten()
                    .filter_map(|n| n.margin)
                    .any(|margin| margin / size < 1.0);
                let digits = [99.95, 9.995].iter().filter(|&&limit| least / size < limit).count();
                digits.max(fine.into())
            }
        };
        // The decimals that the least number needs would give the largest five digits or more.
        let vast = most > 100.0 * least
            && most / size * libm::exp10(decimals as f64) >= 1e4
            && !matches!(unit, MetricUnit::Count | MetricUnit::Share);
        let (size, symbol) =
            if vast { largest(&|size| (least * most).sqrt() >= size) } else { (size, symbol) };
        let cell = |CellValue { value, margin }| {
            let own = || own_decimals(value / size, margin.map(|margin| margin / size));
            let decimals = if vast { own() } else { decimals };
            let short = unit == MetricUnit::Share && value.abs() < 1.0;
            let digits =
                digits((value.abs() / size).min(if short { 99.99 } else { f64::MAX }), decimals);
            let sign = match value {
                _ if digits.bytes().all(|digit| b"0.".contains(&digit)) => "",
                ..0.0 => "−",
                _ => plus,
            };
            let margin = margin.map(|margin| self::digits(margin / size, decimals));
            TableCell { text: format!("{sign}{digits}"), margin }
        };
        let cells = values.iter().map(|number| number.map_or(MISSING.into(), cell));
        Self { unit: symbol.into(), ..Self::numeric(heading, cells) }
    }
}

/// For three significant digits, or up to five if that shows the first digit of the margin.
fn own_decimals(value: f64, margin: Option<f64>) -> usize {
    if value == 0.0 {
        return 0;
    }
    let first = |number: f64| -libm::log10(number.abs()).floor();
    let own = first(value);
    margin.map_or(own, first).max(own + 2.0).min(own + 4.0).clamp(0.0, 6.0) as usize
}

fn digits(number: f64, decimals: usize) -> String {
    if number < 1e9 { format!("{number:.decimals$}") } else { format!("{number:.2e}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn column(unit: MetricUnit, values: &[f64]) -> String {
        text(Column::numbers("", unit, values.iter().map(|&value| Some(value))))
    }

    fn text(column: Column) -> String {
        let cells: Vec<_> = column.cells.iter().map(TableCell::to_string).collect();
        format!("{} {}", cells.join(" "), column.unit)
    }

    #[test]
    fn a_column_shares_one_unit_and_keeps_the_digits_of_its_least_number() {
        assert_eq!(column(MetricUnit::Seconds, &[0.0782, 0.00421]), "78.20 4.21 ms");
        assert_eq!(column(MetricUnit::Seconds, &[0.4, 0.25]), "400 250 ms");
        assert_eq!(column(MetricUnit::Seconds, &[2.5, 0.000_031]), "2500 0.0310 ms");
        assert_eq!(column(MetricUnit::BytesPerSecond, &[4e6, 0.0, 2e4]), "4000 0 20.0 kB/s");
        assert_eq!(column(MetricUnit::Seconds, &[29.6096, 0.035]), "29.6 0.0350 s");
        assert_eq!(column(MetricUnit::Seconds, &[0.6818, 0.0168]), "681.8 16.8 ms");
        assert_eq!(column(MetricUnit::BytesPerSecond, &[0.0]), "0 B/s");
        assert_eq!(column(MetricUnit::Count, &[3.0, 12.0]), "3 12 ");
        let changes = Column::changes("", [-0.5123, 0.02, -1e-9, f64::NAN].map(Some));
        assert_eq!(text(changes), "−51.2 +2.0 0.0 – %");
    }

    #[test]
    fn numbers_decades_apart_keep_only_the_digits_that_mean_something() {
        let number = |value, margin| Some(CellValue { value, margin: Some(margin) });
        let values = [number(2.409_886_3, 159.1e-6), number(11e-6, 0.8e-6)];
        let cells = Column::numbers("", MetricUnit::Seconds, values).cells;
        assert_eq!([0, 1].map(|at| cells[at].to_string()), ["2409.9 ±0.2", "0.0110 ±0.0008"]);
    }

    #[test]
    fn a_margin_takes_the_unit_of_its_value() {
        let number = CellValue { value: 0.045, margin: Some(0.0012) };
        assert_eq!(
            Column::numbers("", MetricUnit::Seconds, [Some(number)]).cells[0].to_string(),
            "45.0 ±1.2"
        );
    }
}
