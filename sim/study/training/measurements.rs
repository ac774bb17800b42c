//! Reads experiments measured on real hardware: a table with one row for each chain.

use indexmap::IndexMap;

use super::{Experiment, Sample};
use crate::import::table::Table;
use crate::model::{Rate, Seconds};
use crate::placers::lpp::features::Chain;
use crate::scenario::Diagnostic;

/// Times in milliseconds and rates per second beyond this are mistakes.
const PLAUSIBLE: std::ops::RangeInclusive<f64> = 1e-9..=1e9;

/// A p90 under this share of the chain's own time is no noise, but in another unit.
const LEAST_P90: f64 = 0.1;

/// Without a `feasible` column, the chains that have a p90 are the feasible ones.
pub fn read(table: &Table<'_>) -> Result<Vec<Experiment>, Diagnostic> {
    let (name, times) = (table.require(&["experiment"])?, table.require(&["operator_times_ms"])?);
    let (rate, tail) = (table.require(&["rate_per_s"])?, table.require(&["p90_ms"])?);
    let (rates, tails) = (table.numbers(rate)?, table.numbers(tail)?);
    let commas = has_decimal_comma(table, rate, &rates) || has_decimal_comma(table, tail, &tails);
    let (feasible, chain) = (table.column(&["feasible"]), table.column(&["chain"]));
    let mut experiments: IndexMap<&str, IndexMap<String, Sample>> = IndexMap::new();
    for row in 0..table.len() {
        let bad = |message: &str, help: &str| table.error(row, message).help(help);
        let plausible = |value: &f64| PLAUSIBLE.contains(value);
        let words = table.cell(row, times).split_whitespace();
        if let Some(word) = words.clone().find(|word| is_open(word, commas)) {
            let message = format!("`{word}` in `operator_times_ms` is ambiguous");
            let help = format!(
                "put spaces between the times, group no digits, and write fractions as the other \
                 columns do: `1500 2{}5 10`",
                if commas { ',' } else { '.' }
            );
            return Err(bad(&message, &help));
        }
        let time = |word: &str| word.replace(',', ".").parse().ok().filter(plausible);
        let times: Option<Vec<f64>> = words.map(time).collect();
        let times = times.filter(|times| !times.is_empty()).ok_or_else(|| {
            let help = "give each operator's time in milliseconds, with spaces between: `20 5 10`";
            bad("`operator_times_ms` is no list of positive numbers", help)
        })?;
        let rate = rates[row].filter(plausible).ok_or_else(|| {
            bad("`rate_per_s` is no positive number", "give the chain's messages per second")
        })?;
        let feasible = match feasible.map(|at| table.cell(row, at).to_lowercase()).as_deref() {
            None => tails[row].is_some(),
            Some("true" | "yes" | "1") => true,
            Some("false" | "no" | "0") => false,
            Some(_) => return Err(bad("`feasible` is unclear", "write `true` or `false`")),
        };
        let p90 = tails[row].filter(plausible).filter(|_| feasible).map(|ms| Seconds(ms / 1e3));
        if feasible && p90.is_none() {
            let help = "give its 90th-percentile latency, or mark it as not feasible";
            return Err(bad("a feasible chain has no positive `p90_ms`", help));
        }
        let experiment = table.cell(row, name);
        if experiment.is_empty() {
            return Err(bad("`experiment` is empty", "give chains that ran together one name"));
        }
        let time = Seconds(times.iter().sum::<f64>() / 1e3);
        if let Some(p90) = p90.filter(|p90| p90.0 < LEAST_P90 * time.0) {
            let message = format!("`p90_ms` is {p90}, but the chain's operators alone take {time}");
            return Err(bad(
                &message,
                "give both `p90_ms` and `operator_times_ms` in milliseconds",
            ));
        }
        let sample =
            Sample { chain: Chain { operators: times.len(), time, rate: Rate(rate) }, p90 };
        let key = chain.map_or_else(|| row.to_string(), |at| table.cell(row, at).into());
        if experiments.entry(experiment).or_default().insert(key, sample).is_some() {
            let message = format!("experiment {experiment} has this `chain` twice");
            return Err(bad(&message, "give each run of an experiment a name of its own"));
        }
    }
    Ok(experiments.into_values().map(|rows| Experiment(rows.into_values().collect())).collect())
}

/// Whether the table, in reading a column as `numbers`, took a comma for a decimal mark.
fn has_decimal_comma(table: &Table<'_>, column: usize, numbers: &[Option<f64>]) -> bool {
    numbers.iter().enumerate().any(|(row, number)| {
        let cell = table.cell(row, column);
        cell.contains(',') && number.is_some_and(|n| cell.replace(',', ".").parse() == Ok(n))
    })
}

/// Whether a time has a mark that is not the file's decimal one, and so may group digits or,
/// if it is a comma, part two times.
fn is_open(word: &str, commas: bool) -> bool {
    match commas {
        true => word.split_once('.').is_some_and(|(_, fraction)| fraction.len() == 3),
        false => word.contains(','),
    }
}
