//! Tells which columns hold a trace's times and values.

use super::headings;
use super::options::{ColumnName, Holds};
use super::reader::{Parsed, TraceReader};
use crate::import::decimal::{is_number, split_unit};
use crate::import::timestamp::form;
use crate::import::wording::{brief, fold, has_word, is_in, some_of};

impl TraceReader<'_> {
    pub(super) fn label(&self, column: usize) -> String {
        match self.table.headings()[column].as_str() {
            "" => format!("column {}", column + 1),
            heading => format!("`{}`", brief(heading)),
        }
    }

    pub fn named(&self, column: &ColumnName) -> Parsed<usize> {
        match *column {
            ColumnName::Number(at) if (1..=self.table.headings().len()).contains(&at) => Ok(at - 1),
            ColumnName::Number(at) => self.table.require(&[&at.to_string()]),
            ColumnName::Heading(ref heading) => self.table.named(heading),
        }
    }

    /// The columns with values, but for those `taken` and the row numbers of pandas and R.
    pub(super) fn free_columns(&self, taken: &[usize]) -> Vec<usize> {
        let (table, headings) = (self.table, self.table.headings());
        let is_used = |&column: &usize| !table.first_value(column).is_empty();
        let used = Vec::from_iter((0..headings.len()).take(1000).filter(is_used));
        let is_numbered = used.len() > 2
            && is_in(" index id row no unnamed0", &fold(&headings[used[0]]))
            && !headings[used[1]].is_empty()
            && is_number(table.first_value(used[0]));
        used.into_iter().skip(is_numbered.into()).filter(|own| !taken.contains(own)).collect()
    }

    /// The [`form`] of a column's times. A duration may look like a time of day.
    pub(super) fn form(&self, column: usize) -> Option<(bool, bool)> {
        form(self.table.first_value(column)).filter(|_| !self.is_span(column))
    }

    pub fn is_span(&self, column: usize) -> bool {
        has_word(&self.table.headings()[column], "duration latency length wait")
    }

    /// `None` for a list of the times between messages, which needs no other.
    pub(super) fn time_column(&self, taken: &[usize]) -> Parsed<Option<usize>> {
        let (free, headings) = (self.free_columns(taken), self.table.headings());
        let dated = free.iter().find(|&&own| self.form(own).is_some());
        let found = dated.or(free.iter().find(|&&own| headings::names_time(&headings[own])));
        let is_list = self.options.holds == Some(Holds::InterArrival)
            && (free.len() == 1 || found.is_none() && headings.iter().any(|own| !own.is_empty()));
        let usual = (!is_list).then_some(*found.or(free.first()).unwrap_or(&0));
        Ok(self.options.time_column.as_ref().map(|own| self.named(own)).transpose()?.or(usual))
    }

    pub(super) fn value_column(&mut self, taken: &[usize]) -> Parsed<usize> {
        if let Some(column) = &self.options.column {
            return self.named(column);
        }
        let (table, free) = (self.table, self.free_columns(taken));
        let says_so = |&column: &usize| match &table.headings()[column] {
            heading if fold(heading) == "value" => true,
            heading if self.of_bandwidth => headings::names_bandwidth(heading),
            heading if self.options.holds == Some(Holds::InterArrival) => {
                headings::names_wait(heading)
            }
            heading => {
                headings::of_values(heading).holds.is_some() && !headings::names_data(heading)
            }
        };
        // A bad cell must be reported, and must not hand the choice to another column.
        let numeric = Vec::from_iter(free.iter().copied().filter(|&column| {
            let is_value = |cell: &&str| is_number(split_unit(cell).0) && form(cell).is_none();
            let numbers = table.sample(column).filter(is_value).count();
            numbers * 2 >= table.sample(column).count() || numbers > 0 && says_so(&column)
        }));
        let named = Vec::from_iter(numeric.iter().copied().filter(says_so));
        let labels = some_of(&Vec::from_iter(numeric.iter().map(|&own| self.label(own))), 8);
        let or = if self.of_bandwidth {
            ""
        } else {
            "; or if each row is one message, say `holds = \"messages\"`"
        };
        match (&numeric[..], &named[..], table.describe_columns()) {
            (&[only], ..) => Ok(only),
            (.., &[only], _) => {
                self.notes.push(format!("read {}, not the others (`column`)", self.label(only)));
                Ok(only)
            }
            ([], _, columns) => refuse!(self, 0,
                "a trace needs a column of times and one of values, but {columns}" => "add one, or name it as the `column`{or}"),
            _ => refuse!(self, 0, "the values could be in any of {labels}"
                => "name one as the `column`; if a comma here is a decimal mark, part the columns with `;`{or}"),
        }
    }
}
