//! A table of formatted cells, which each format only has to lay out.

use std::fmt;

use unicode_width::UnicodeWidthStr;

/// Stands where a row has no value.
pub const MISSING: &str = "–";

/// The space between columns, in characters.
pub const GUTTER: usize = 2;

/// Tables under one caption.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sheet {
    pub caption: String,
    pub tables: Vec<Table>,
    /// Sentences for below the tables. A failed program's last words may follow on further lines.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    pub title: String,
    /// The leading columns, which say what each row is. A label that repeats the one above is empty.
    pub labels: Vec<Column>,
    pub values: Vec<Column>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Column {
    pub heading: String,
    /// Empty for counts and text.
    pub unit: String,
    /// Numbers are set flush right.
    pub numeric: bool,
    /// It is read with the column before it, so a table is not split between them.
    pub attached: bool,
    pub cells: Vec<TableCell>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TableCell {
    pub text: String,
    /// Half the width of its 95% interval.
    pub margin: Option<String>,
}

impl<T: Into<String>> From<T> for TableCell {
    fn from(text: T) -> Self {
        Self { text: text.into(), margin: None }
    }
}

impl fmt::Display for TableCell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)?;
        self.margin.as_ref().map_or(Ok(()), |margin| write!(f, " ±{margin}"))
    }
}

impl Column {
    pub fn text(heading: &str, cells: impl IntoIterator<Item = impl Into<TableCell>>) -> Self {
        let cells = cells.into_iter().map(Into::into).collect();
        Self { heading: heading.into(), cells, ..Self::default() }
    }

    /// Numbers that are formatted already.
    pub fn numeric(heading: &str, cells: impl IntoIterator<Item = impl Into<TableCell>>) -> Self {
        Self { numeric: true, ..Self::text(heading, cells) }
    }

    /// Whether any row has a value.
    pub fn is_filled(&self) -> bool {
        self.cells.iter().any(|cell| !cell.text.is_empty() && cell.text != MISSING)
    }

    /// The space that its values need, and the space for ` ±` and their margins.
    pub(super) fn cell_widths(&self) -> (usize, usize) {
        let margins = self.cells.iter().filter_map(|cell| Some(cell.margin.as_ref()?.width() + 2));
        let texts = self.cells.iter().map(|cell| cell.text.width());
        (texts.max().unwrap_or(0), margins.max().unwrap_or(0))
    }

    /// With the unit on a line of its own, below the heading.
    pub(super) fn width(&self) -> usize {
        let (text, margin) = self.cell_widths();
        (text + margin).max(self.heading.width()).max(self.unit.width())
    }
}

impl Table {
    pub fn columns(&self) -> impl Iterator<Item = &Column> + Clone {
        self.labels.iter().chain(&self.values)
    }

    /// Each row's cells, the labels first.
    pub fn rows(&self) -> impl Iterator<Item = Vec<&TableCell>> {
        let count = self.columns().map(|column| column.cells.len()).min().unwrap_or(0);
        (0..count).map(|row| self.columns().map(|column| &column.cells[row]).collect())
    }

    /// Deals the value columns out to as few tables as fit `width`, each with all the labels.
    /// Text is taken to wrap at `wrap_at`.
    pub(super) fn split(&self, width: usize, wrap_at: usize) -> Vec<Self> {
        let need = |column: &Column| {
            column.width().min(if column.numeric { usize::MAX } else { wrap_at }) + GUTTER
        };
        let space = (width + GUTTER).saturating_sub(self.labels.iter().map(need).sum());
        let total = |columns: &[Column]| columns.iter().map(need).sum::<usize>();
        let groups = self.values.chunk_by(|_, next| next.attached);
        let groups =
            groups.flat_map(|all| all.chunks(if total(all) <= space { all.len() } else { 1 }));
        let groups: Vec<_> = groups.collect();
        let deal = |space: usize| {
            let mut parts: Vec<Vec<Column>> = vec![Vec::new()];
            for &group in &groups {
                match parts.last_mut() {
                    Some(part) if part.is_empty() || total(part) + total(group) <= space => {
                        part.extend_from_slice(group)
                    }
                    _ => parts.push(group.into()),
                }
            }
            parts
        };
        // The least space that needs no more parts evens them out, and leaves no column alone.
        let fewest = deal(space);
        let even = (1..space).map(deal).find(|parts| parts.len() == fewest.len());
        let part = |values| Self { title: self.title.clone(), labels: self.labels.clone(), values };
        even.unwrap_or(fewest).into_iter().map(part).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_stays_beside_its_value_while_both_fit() {
        let column =
            |n: usize| Column { attached: n % 2 == 1, ..Column::numeric("12345678", ["1"]) };
        let table = Table { values: (0..6).map(column).collect(), ..Table::default() };
        let sizes = |width| Vec::from_iter(table.split(width, 8).iter().map(|t| t.values.len()));
        assert_eq!((sizes(40), sizes(10)), (vec![4, 2], vec![1; 6]));
    }
}
