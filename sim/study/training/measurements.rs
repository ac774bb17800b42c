//! Reads experiments measured on real hardware: a table with one row for each chain.

use indexmap::IndexMap;

use super::{ChainSample, Experiment};
use crate::import::CsvTable;
use crate::model::{Rate, Seconds};
use crate::placers::lpp::features::Chain;
use crate::scenario::Diagnostic;

/// Times in milliseconds and rates per second beyond this are mistakes.
const PLAUSIBLE: std::ops::RangeInclusive<f64> = 1e-9..=1e9;

/// A p90 under this share of the chain's own time is no noise, but in another unit.
const LEAST_P90: f64 = 0.1;

/// Without a `feasible` column, the chains that have a p90 are the feasible ones.
pub fn read(table: &CsvTable<'_>) -> Result<Vec<Experiment>, Diagnostic> {
    let (name, times) = (table.require(&["experiment"])?, table.require(&["operator_times_ms"])?);
    let (rate, tail) = (table.require(&["rate_per_s"])?, table.require(&["p90_ms"])?);
    let (rates, tails) = (table.numbers(rate)?, table.numbers(tail)?);
    let lists = table.lists(times, &[rate, tail])?;
    let (feasible, chain) = (table.column(&["feasible"]), table.column(&["chain"]));
    let mut experiments: IndexMap<&str, IndexMap<String, ChainSample>> = IndexMap::new();
    for row in 0..table.len() {
        let bad = |message: &str, help: &str| table.error(row, message).help(help);
        let plausible = |value: &f64| PLAUSIBLE.contains(value);
        let times =
            lists[row].as_ref().filter(|times| !times.is_empty() && times.iter().all(plausible));
        let times = times.ok_or_else(|| {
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
            ChainSample { chain: Chain { operators: times.len(), time, rate: Rate(rate) }, p90 };
        let key = chain.map_or_else(|| row.to_string(), |at| table.cell(row, at).into());
        if experiments.entry(experiment).or_default().insert(key, sample).is_some() {
            let message = format!("experiment {experiment} has this `chain` twice");
            return Err(bad(&message, "give each run of an experiment a name of its own"));
        }
    }
    Ok(experiments.into_values().map(|rows| Experiment(rows.into_values().collect())).collect())
}
