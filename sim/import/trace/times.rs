//! The time of each row of a trace, in the unit that its heading or the user gives.

use super::clock::{self, TimeColumn};
use super::headings::{self, TimeHeading};
use super::reader::TraceReader;
use crate::import::decimal::{Decimal, is_number};
use crate::import::timestamp::{self, DAY, TimeForm};
use crate::import::wording::brief;
use crate::input::Diagnostic;
use crate::input::quantity::Dimension::Time;

impl TraceReader<'_> {
    /// `fields` are added to the times of `columns`.
    pub(super) fn times(
        &mut self,
        columns: &[usize],
        fields: &[(usize, f64)],
    ) -> Result<TimeColumn, Diagnostic> {
        let (heading, label) =
            (headings::of_times(&self.table.headings()[columns[0]]), self.label(columns[0]));
        let first = self.first_value(columns[0]);
        let serial = Decimal::Point.parse(first).or(Decimal::Comma.parse(first));
        let unit = match (self.given_time_unit()?, heading) {
            (Some(unit), _) | (None, TimeHeading::Unit(unit)) => Some(unit),
            (None, TimeHeading::Date)
                if serial.is_some_and(|day| clock::SERIAL_DAYS.contains(&day)) =>
            {
                self.notes
                    .push(format!("read {label} as a spreadsheet's day numbers (`time_unit`)"));
                Some(DAY)
            }
            _ => None,
        };
        let mut times =
            clock::read(self.table, columns, unit, self.options.dates, &mut self.notes)?;
        match heading {
            _ if !times.unit_assumed => {}
            TimeHeading::Open(why, unit) => {
                return Err(self
                    .table
                    .error(0, format!("the unit of {label} is open: {why}"))
                    .help(format!("say what 1 stands for, as in `time_unit = \"{unit}\"`")));
            }
            TimeHeading::Plain => {}
            _ => self.notes.push(format!(
                "{label} names no unit that is known, and is read as seconds (`time_unit`)"
            )),
        }
        let mut whole = self.coarse_unit(columns).unwrap_or(DAY);
        for &(column, unit) in fields {
            for (row, (time, part)) in
                times.seconds.iter_mut().zip(self.table.numbers(column)?).enumerate()
            {
                if part.is_some_and(|part| !(0.0..=whole).contains(&(part * unit))) {
                    let (cell, label) = (brief(self.table.cell(row, column)), self.label(column));
                    return Err(self
                        .table
                        .error(
                            row,
                            format!("`{cell}` is out of range for {label}, as part of a time"),
                        )
                        .help(
                            "if that column holds the whole time, name it as the `time_column`",
                        ));
                }
                *time = time.zip(part).map(|(time, part)| time + part * unit);
            }
            whole = unit;
        }
        Ok(times)
    }

    fn given_time_unit(&self) -> Result<Option<f64>, Diagnostic> {
        let read = |unit: &str| match unit.starts_with(|c: char| c.is_ascii_digit()) {
            true => Some(Time.parse(unit)?)
                .filter(|&seconds| seconds >= 1e-9)
                .ok_or_else(|| Diagnostic::new("a trace's `time_unit` must be 1 ns or more")),
            false => Time.scale(unit),
        };
        self.options.time_unit.as_deref().map(str::trim).map(read).transpose()
    }

    /// The seconds that a lone column of dates, days or hours counts in.
    fn coarse_unit(&self, columns: &[usize]) -> Option<f64> {
        let &[column] = columns else { return None };
        let first = self.first_value(column);
        match headings::of_times(&self.table.headings()[column]) {
            _ if timestamp::form(first) == Some(TimeForm::Date) => Some(DAY),
            TimeHeading::Date if is_number(first) => Some(DAY),
            TimeHeading::Unit(unit) if is_number(first) => Some(unit),
            _ => None,
        }
    }

    /// Columns such as `hour` that tell apart the rows of one date, each with the seconds in a 1.
    pub(super) fn clock_fields(&self, columns: &[usize]) -> Vec<(usize, f64)> {
        let cell = |row| self.table.cell(row, columns[0]);
        let repeats = || (1..self.table.len()).any(|row| cell(row) == cell(row - 1));
        let Some(whole) = self.coarse_unit(columns).filter(|_| repeats()) else {
            return Vec::new();
        };
        let field = |column: usize| {
            let unit = headings::clock_field(&self.table.headings()[column])?;
            (unit < whole && is_number(self.first_value(column))).then_some((column, unit))
        };
        let mut fields: Vec<_> = self.used_columns().into_iter().filter_map(field).collect();
        fields.sort_by(|a, b| b.1.total_cmp(&a.1));
        fields.dedup_by_key(|field| field.1);
        fields
    }
}
