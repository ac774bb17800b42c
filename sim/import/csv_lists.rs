//! Columns whose cells each list several numbers, as training data has them.

use super::csv_table::CsvTable;
use super::decimal::Decimal;
use crate::input::Diagnostic;

impl CsvTable<'_> {
    /// A column whose cells each list numbers, with spaces between them. A comma in a list could
    /// also part two numbers, so only the columns `beside` can show that it is the decimal mark.
    /// A cell with anything but numbers in it is `None`.
    pub fn lists(
        &self,
        column: usize,
        beside: &[usize],
    ) -> Result<Vec<Option<Vec<f64>>>, Diagnostic> {
        let mut mark = Decimal::Point;
        for cells in beside.iter().map(|&other| self.cells(other)) {
            if self.mark_of(&cells)? == Decimal::Comma
                && cells.iter().any(|cell| cell.contains(','))
            {
                mark = Decimal::Comma;
            }
        }
        let list = |(row, cell): (usize, &str)| {
            if let Some(word) = cell.split_whitespace().find(|word| is_open(mark, word)) {
                let example = if mark == Decimal::Comma { "1500 2,5 10" } else { "1500 2.5 10" };
                let message = format!("`{word}` in `{}` is ambiguous", self.headings()[column]);
                return Err(self.error(row, message).help(format!(
                    "put spaces between the numbers, group no digits, and write fractions as the \
                     other columns do: `{example}`"
                )));
            }
            let read =
                |word: &str| if word.contains(',') { mark } else { Decimal::Point }.parse(word);
            Ok(cell.split_whitespace().map(read).collect())
        };
        self.cells(column).into_iter().enumerate().map(list).collect()
    }
}

/// Whether an item has the other mark where it may group digits or, if it is a comma, part two items.
fn is_open(mark: Decimal, item: &str) -> bool {
    match mark {
        Decimal::Comma => item.split_once('.').is_some_and(|(_, fraction)| fraction.len() == 3),
        Decimal::Point => item.contains(','),
    }
}
