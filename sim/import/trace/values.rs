//! A column of values, whose unit is in its cells, in the options or in its heading.

use super::headings::{self, ValueUnit};
use super::options::Holds;
use super::reader::{Parsed, TraceReader};
use crate::import::csv_table::is_missing;
use crate::import::decimal::split_unit;
use crate::import::wording::brief;
use crate::input::quantity::Dimension::{Bandwidth, Rate, Time};

const HOLDS: &str =
    "`holds = \"rates\"`, \"counts\", \"totals\", \"inter-arrival\" or \"messages\"";

impl TraceReader<'_> {
    /// What they are, and the value of each of `rows`, in messages, bits and seconds.
    pub(super) fn values(
        &mut self,
        column: usize,
        rows: &[usize],
        on_calendar: bool,
    ) -> Parsed<(Holds, Vec<Option<f64>>)> {
        let (table, label, told) = (self.table, self.label(column), self.options.unit.as_deref());
        let (heading, mut cells) = (&table.headings()[column], vec![("", 1.0, ""); table.len()]);
        rows.iter().for_each(|&row| cells[row] = split_unit(table.cell(row, column)));
        let first = cells.iter().find(|own| !is_missing(own.0) && own.0 != "0").map(|own| own.2);
        let first = first.filter(|unit| !unit.is_empty());
        let (of, holds, usual) = if self.of_bandwidth {
            let given = told.map(|unit| Bandwidth.scale(unit)).transpose()?;
            (Bandwidth, Holds::Rates, given.or(headings::of_bandwidths(heading)))
        } else if self.options.holds == Some(Holds::InterArrival) {
            let named = headings::time_unit(heading).and_then(|word| headings::span(&word));
            let unit = told.map(|unit| Time.scale(unit)).transpose()?.or(named);
            note!(self, unit.is_none() && first.is_none() => "{label} is read as seconds (`unit`)");
            (Time, Holds::InterArrival, unit.or(first.is_none().then_some(1.0)))
        } else {
            let (holds, scale) = self.unit(column, told.or(first), on_calendar)?;
            (Rate, holds, Some(scale))
        };
        // A unit that every cell repeats is the column's, which the option overrules.
        let agree = cells.iter().all(|c| is_missing(c.0) || c.0 == "0" || Some(c.2) == first);
        if let Some((told, own)) = told.zip(first).filter(|_| agree) {
            note!(self, of.scale(own).map_or(of != Rate, |own| of.scale(told).ok() != Some(own))
                => "{label} is read in `{told}`, as `unit` says, not in the `{own}` of its cells");
            cells.iter_mut().for_each(|cell| cell.2 = "");
        }
        let factor = headings::of_values(told.or(first).unwrap_or(heading)).factor;
        let mut values = table.numbers_in(&Vec::from_iter(cells.iter().map(|cell| cell.0)))?;
        for (row, (value, (_, multiple, unit))) in values.iter_mut().zip(cells).enumerate() {
            let Some(value) = value.as_mut().filter(|value| **value != 0.0) else { continue };
            // A cell's own multiple and unit stand in place of the column's.
            let own = (!unit.is_empty()).then(|| of.scale(unit));
            *value *= match (own, usual) {
                (Some(Ok(scale)), _) if of != Rate || holds == Holds::Rates => multiple * scale,
                (None, Some(usual)) if multiple == 1.0 => usual,
                (_, Some(usual)) if of == Rate && (unit.is_empty() || first == Some(unit)) => {
                    usual * if multiple == 1.0 { 1.0 } else { multiple / factor }
                }
                (Some(Err(error)), _) => return Err(table.locate(row, error)),
                _ => refuse!(self, row, "the unit of {label} is not clear"
                    => "say which, as in `unit = \"Mbps\"` for bits, \"MB/s\" for bytes or \"ms\" for a time"),
            };
            if !(0.0..1e18).contains(value) {
                let (cell, what) = (brief(table.cell(row, column)), of.name());
                refuse!(self, row, "`{cell}` is not a possible {what}" => "leave it empty if it is not known");
            }
        }
        Ok((holds, values))
    }

    /// Whether a source's values are rates, counts or totals, and the messages that 1 stands for.
    fn unit(
        &mut self,
        column: usize,
        given: Option<&str>,
        on_calendar: bool,
    ) -> Parsed<(Holds, f64)> {
        let (label, told) = (self.label(column), self.options.holds);
        let text = given.unwrap_or(&self.table.headings()[column]);
        let mut unit = headings::of_values(text);
        match given.map(|unit| Rate.scale(unit)) {
            Some(Ok(factor)) => {
                unit = ValueUnit { holds: Some(Holds::Rates), factor, ..ValueUnit::default() }
            }
            Some(Err(error))
                if unit.holds.is_none() || unit.doubt.is_some() || headings::names_data(text) =>
            {
                return Err(self
                    .table
                    .locate(0, error)
                    .help(format!("give the `unit`, or say what the rows hold, with {HOLDS}")));
            }
            None if headings::names_data(text) => refuse!(self, 0,
                "{label} measures data, but a trace counts messages"
                => "give `unit = \"/s\"` or `unit = \"count\"`, and as `rate_scale` the messages that 1 stands for"),
            _ => {}
        }
        // Monitoring systems export counts by date; people write rates against elapsed time.
        let holds =
            told.or(unit.holds).unwrap_or(if on_calendar { Holds::Counts } else { Holds::Rates });
        let (is_rate, names_rate) = (holds == Holds::Rates, unit.holds == Some(Holds::Rates));
        if given.is_some() && is_rate != names_rate {
            refuse!(self, 0, "`holds` does not fit the unit `{text}`" => "keep only one of them");
        } else if told.is_none() && !names_rate && headings::names_wait(text) {
            refuse!(self, 0, "{label} may be the time between messages"
                => "say `holds = \"inter-arrival\"` if it is, or else `holds = \"rates\"` or \"counts\"");
        }
        let scale = unit.factor / unit.period.filter(|_| is_rate).unwrap_or(1.0);
        let reading = match Rate.show(scale) {
            _ if !is_rate => "the count of messages in each row's interval".into(),
            _ if scale == 1.0 => "messages per second".into(),
            unit => format!("a rate in units of {unit}"),
        };
        note!(self, told.is_none() && unit.holds.is_none()
            => "{label} names no unit, and is read as {reading} (`unit`, or {HOLDS})");
        let word = brief(&unit.doubt.unwrap_or_default());
        note!(self, !word.is_empty() && unit.holds.is_some() && (told.is_none() || is_rate)
            => "{label} is read as {reading}, whatever `{word}` means (`unit`, `holds`, `rate_scale`)");
        Ok((holds, scale))
    }
}
