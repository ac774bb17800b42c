//! Tells which columns hold a trace's times and values, and in what units.

use super::headings::{self, ValueHeading, ValueUnit};
use super::options::ColumnName;
use super::reader::TraceReader;
use crate::import::decimal::is_number;
use crate::import::timestamp::{self, TimeForm};
use crate::import::wording::{brief, fold, some_of};
use crate::input::Diagnostic;
use crate::input::quantity::Dimension;

impl TraceReader<'_> {
    fn columns(&self) -> std::ops::Range<usize> {
        0..self.table.headings().len()
    }

    pub(super) fn first_value(&self, column: usize) -> &str {
        self.table.first_value(column)
    }

    pub(super) fn label(&self, column: usize) -> String {
        match self.table.headings()[column].as_str() {
            "" => format!("column {}", column + 1),
            heading => format!("`{}`", brief(heading)),
        }
    }

    fn named(&self, column: &ColumnName) -> Result<usize, Diagnostic> {
        match column {
            ColumnName::Heading(heading) => self.table.require(&[heading]),
            ColumnName::Number(number) if (1..=self.columns().end).contains(number) => {
                Ok(number - 1)
            }
            ColumnName::Number(number) => {
                Err(Diagnostic::new(format!("`{}` has no column {number}", self.name))
                    .help(format!("columns count from 1, and {}", self.table.describe_columns())))
            }
        }
    }

    /// The columns with values, but for the row numbers that pandas and R put first.
    pub(super) fn used_columns(&self) -> Vec<usize> {
        let mut used: Vec<usize> = self
            .columns()
            .take(1000)
            .filter(|&column| !self.first_value(column).is_empty())
            .collect();
        let headings = self.table.headings();
        if let [first, second, _, ..] = used[..]
            && ["", "index", "id", "row", "no", "unnamed0"]
                .contains(&fold(&headings[first]).as_str())
            && !headings[second].is_empty()
            && is_number(self.first_value(first))
        {
            used.remove(0);
        }
        used
    }

    /// One column, or a date's and a time of day's.
    pub(super) fn time_columns(&self) -> Result<Vec<usize>, Diagnostic> {
        let used = self.used_columns();
        let is_headed = |&column: &usize| headings::names_time(&self.table.headings()[column]);
        let is_stamp = |&column: &usize| timestamp::form(self.first_value(column)).is_some();
        let column = match &self.options.time_column {
            Some(column) => Some(self.named(column)?),
            None => used
                .iter()
                .copied()
                .find(is_stamp)
                .or(used.iter().copied().find(is_headed))
                .or(used.first().copied()),
        };
        let column = column.filter(|_| used.len() > 1).ok_or_else(|| {
            Diagnostic::new(format!(
                "`{}` needs a column of times and a column of {}",
                self.name,
                self.values()
            ))
            .help(self.table.describe_columns())
        })?;
        let holding = |kind| {
            used.iter()
                .copied()
                .find(|&other| timestamp::form(self.first_value(other)) == Some(kind))
        };
        let partner = match timestamp::form(self.first_value(column)) {
            Some(TimeForm::Date) => holding(TimeForm::TimeOfDay).map(|time| vec![column, time]),
            Some(TimeForm::TimeOfDay) => holding(TimeForm::Date).map(|date| vec![date, column]),
            _ => None,
        };
        Ok(partner.unwrap_or(vec![column]))
    }

    pub(super) fn value_column(&mut self, time_columns: &[usize]) -> Result<usize, Diagnostic> {
        if let Some(column) = &self.options.column {
            return self.named(column);
        }
        let mut others = self.used_columns();
        others.retain(|column| !time_columns.contains(column));
        let heading = |column: usize| &self.table.headings()[column];
        let says_so = |&column: &usize| {
            let named = headings::of_values(heading(column));
            let fits = match self.of_bandwidth {
                true => headings::names_bandwidth(heading(column)),
                false => named.unit.is_some() && !named.is_data,
            };
            fits || fold(heading(column)) == "value"
        };
        let is_value = |cell| is_number(split_unit(cell).0) && timestamp::form(cell).is_none();
        // A bad first cell must be reported, and must not hand the choice to another column.
        let holds_numbers = |column: &usize| {
            let mut cells =
                (0..self.table.len()).take(1000).map(|row| self.table.cell(row, *column));
            is_value(self.first_value(*column)) || says_so(column) && cells.any(is_value)
        };
        let numeric: Vec<usize> = others.iter().copied().filter(holds_numbers).collect();
        match (
            &others[..],
            &numeric[..],
            &numeric.iter().copied().filter(says_so).collect::<Vec<_>>()[..],
        ) {
            (&[only], ..) | (_, &[only], _) => Ok(only),
            (.., &[only]) => {
                self.notes.push(format!(
                    "read the values of {}, not the other columns (`column`)",
                    self.label(only)
                ));
                Ok(only)
            }
            (_, [], _) => {
                Err(Diagnostic::new(format!("`{}` has no column of {}", self.name, self.values()))
                    .help(self.table.describe_columns()))
            }
            _ => {
                let labels: Vec<String> =
                    numeric.iter().map(|&column| self.label(column)).collect();
                Err(self.table.error(0, format!("the {} could be in any of {}", self.value(), some_of(&labels, 8)))
                    .help("name one, as in `trace = { file = \"load.csv\", column = 2 }`; if a comma in these rows is a decimal mark, separate the columns with `;`"))
            }
        }
    }

    pub(super) fn unit(
        &mut self,
        column: usize,
        on_calendar: bool,
    ) -> Result<ValueUnit, Diagnostic> {
        let named =
            |unit: &str| match (Dimension::Rate.scale(unit.trim()), headings::of_values(unit)) {
                (Ok(scale), _) => Ok(ValueUnit::Rate(scale)),
                (_, ValueHeading { unit: Some(unit), factor, doubt: None, is_data: false }) => {
                    Ok(unit.times(factor))
                }
                (Err(error), _) => {
                    Err(error.help("or `count`, for the messages in each row's interval"))
                }
            };
        match (&self.options.unit, split_unit(self.first_value(column)).1) {
            (Some(unit), _) => return named(unit),
            (None, "") => {}
            (None, unit) => return named(unit).map_err(|error| self.table.locate(0, error)),
        }
        let (heading, label) =
            (headings::of_values(&self.table.headings()[column]), self.label(column));
        if heading.is_data {
            return Err(self.table.error(0, format!("{label} measures data, but a trace counts messages"))
                .help("give `unit = \"/s\"` or `unit = \"count\"`, and as `rate_scale` the messages that 1 stands for"));
        }
        // Monitoring systems export counts by date; people write rates against elapsed time.
        let (usual, other) = if on_calendar {
            (ValueUnit::Count(1.0), "/s")
        } else {
            (ValueUnit::Rate(1.0), "count")
        };
        let unit = heading.unit.unwrap_or(usual).times(heading.factor);
        let reading = unit.describe();
        match (heading.unit, heading.doubt) {
            (None, _) => self.notes.push(format!("{label} names no unit, and is read as {reading} (`unit = \"{other}\"` if it is not)")),
            (_, Some(word)) => self.notes.push(format!("{label} is read as {reading}, whatever `{}` means (`unit`, `rate_scale`)", brief(&word))),
            _ => {}
        }
        Ok(unit)
    }
}

/// The number and the unit of a cell such as `200/s`.
pub fn split_unit(cell: &str) -> (&str, &str) {
    let number = cell.trim_end_matches(|c: char| !c.is_ascii_digit() && c != '.');
    if is_number(number) { (number, cell[number.len()..].trim()) } else { (cell, "") }
}
