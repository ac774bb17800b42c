//! What tables of sites and of tracks share: the user's own headings, and columns that go unused.

use super::csv_table::CsvTable;
use super::wording::{fold, some_of};
use crate::input::Diagnostic;

impl CsvTable<'_> {
    /// Puts the user's headings, if any, in place of the file's. `-` is that of a column to skip.
    pub(super) fn rename(&mut self, names: &[String]) -> Result<(), Diagnostic> {
        let names = Vec::from_iter(names.iter().flat_map(|list| list.split(',')).map(str::trim));
        let (given, width) = (names.len(), self.headings.len());
        if given > width {
            return Err(self
                .error(0, format!("`columns` names {given} columns, but the file has {width}"))
                .help(self.describe_columns()));
        }
        for (column, heading) in self.headings.iter_mut().enumerate().filter(|_| given > 0) {
            *heading =
                names.get(column).filter(|name| !name.is_empty()).unwrap_or(&"-").to_string();
        }
        Ok(())
    }

    /// A note on the columns that have a heading and are not `used`.
    pub(super) fn ignored(&self, used: &[usize]) -> Option<String> {
        let others = self.headings.iter().enumerate().filter(|(column, _)| !used.contains(column));
        let others = others.map(|(_, heading)| heading).filter(|own| !fold(own).is_empty());
        let others = Vec::from_iter(others);
        (!others.is_empty()).then(|| format!("ignored columns: {}", some_of(&others, 8)))
    }
}
