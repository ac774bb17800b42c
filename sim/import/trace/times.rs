//! The time of each row of a trace, in the unit that its heading or the user gives.

use regex::regex;

use super::clock::{SERIAL_DAYS, TimeColumn};
use super::headings::{self, phrase, span};
use super::reader::{Parsed, TraceReader};
use crate::import::decimal::{Decimal, is_number};
use crate::import::timestamp::{DATE, DAY, TIME_OF_DAY, form};
use crate::import::wording::{brief, has_word, is_in, words};
use crate::input::Diagnostic;
use crate::input::quantity::Dimension::Time;

/// Under these words, a bare number is in seconds as a matter of course.
const ELAPSED: &str = "time timestamp t ts elapsed offset start at from since sim simulation zeit";

/// The seconds in the option `key`, such as `30 d` or `min`.
pub fn parse_span(text: &str, key: &str) -> Parsed<f64> {
    let seconds = Some(Time.scale(text).or_else(|_| Time.parse(text))?).filter(|&own| own >= 1e-9);
    seconds.ok_or_else(|| Diagnostic::new(format!("a trace's `{key}` must be 1 ns or more")))
}

impl TraceReader<'_> {
    /// The times in `column`, and in the columns that complete them.
    pub fn times(&mut self, column: usize) -> Parsed<TimeColumn> {
        let (table, free) = (self.table, self.free_columns(&[]));
        let holding = |kind| free.iter().copied().find(|&own| self.form(own) == kind);
        let columns = match (form(table.first_value(column)), holding(DATE), holding(TIME_OF_DAY)) {
            (DATE, _, Some(time)) => vec![column, time],
            (TIME_OF_DAY, Some(date), _) => vec![date, column],
            _ => vec![column],
        };
        let (heading, first) = (&table.headings()[columns[0]], table.first_value(columns[0]));
        let (label, word) = (self.label(columns[0]), headings::time_unit(heading));
        let named = word.as_deref().and_then(span);
        let is_date = word.is_none() && has_word(heading, "date datetime datum");
        let given = self.options.time_unit.as_deref().map(|unit| parse_span(unit, "time_unit"));
        let unit = given.transpose()?.or(named);
        let number = Decimal::Point.parse(first).or(Decimal::Comma.parse(first));
        let is_serial =
            unit.is_none() && is_date && number.is_some_and(|own| SERIAL_DAYS.contains(&own));
        note!(self, is_serial => "read {label} as a spreadsheet's day numbers (`time_unit`)");
        let mut times = self.clock(columns, unit.or(is_serial.then_some(DAY)))?;
        if let Some(word) = word.filter(|_| times.unit_assumed) {
            refuse!(self, 0, "`{word}` in {label} has no one length"
                => "say what 1 stands for, as in `time_unit = \"min\"` or `time_unit = \"30 d\"`");
        }
        note!(self, times.unit_assumed && !words(heading).iter().all(|word| is_in(ELAPSED, word))
            => "{label} is taken for the time, and read as seconds (`time_column`, `time_unit`)");
        let coarse = named.or(is_date.then_some(DAY)).filter(|_| number.is_some());
        if let Some(whole) = coarse.or((form(first) == DATE).then_some(DAY))
            && times.columns.len() == 1
            && times.seconds.windows(2).any(|pair| pair[0] == pair[1])
        {
            self.add_fields(&mut times, whole)?;
        }
        Ok(times)
    }

    /// Adds columns such as `hour` and `minute_of_hour`, which tell apart the rows of one `whole`.
    fn add_fields(&self, times: &mut TimeColumn, mut whole: f64) -> Parsed<()> {
        let field = |column: usize| {
            let heading = phrase(&self.table.headings()[column]);
            let unit =
                span(&regex!(r"^(hour|hr|minute|min|second|sec)($| of\b)").captures(&heading)?[1])?;
            is_number(self.table.first_value(column)).then_some((column, unit))
        };
        let fields = Vec::from_iter(self.free_columns(&[]).into_iter().filter_map(field));
        while let Some(&(column, unit)) =
            fields.iter().filter(|own| own.1 < whole).min_by(|a, b| b.1.total_cmp(&a.1))
        {
            for (row, part) in self.table.numbers(column)?.into_iter().enumerate() {
                if part.is_some_and(|part| !(0.0..=whole).contains(&(part * unit))) {
                    let (cell, label) = (brief(self.table.cell(row, column)), self.label(column));
                    refuse!(self, row, "`{cell}` is out of range for {label}, as part of a time"
                        => "if that column holds the whole time, name it as the `time_column`");
                }
                times.seconds[row] = times.seconds[row].zip(part).map(|(t, part)| t + part * unit);
            }
            times.columns.push(column);
            whole = unit;
        }
        times.start_at_zero();
        Ok(())
    }
}
