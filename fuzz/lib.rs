//! What the fuzz targets check. The parsers are private to edgeplace, so their source files are
//! compiled in here, which also keeps the figure libraries out of the build.

#![allow(dead_code, unused_imports)] // Only the parsers of those files are called.

#[path = "../sim/engine/mod.rs"]
mod engine;
#[path = "../sim/estimate/mod.rs"]
mod estimate;
#[path = "../sim/import/mod.rs"]
mod import;
#[path = "../sim/input/mod.rs"]
mod input;
#[path = "../sim/metrics/mod.rs"]
mod metrics;
#[path = "../sim/model/mod.rs"]
mod model;
#[path = "../sim/placers/mod.rs"]
mod placers;
#[path = "../sim/scenario/mod.rs"]
mod scenario;

use import::{CsvTable, Destination, Import, Imported};
use input::quantity::{self, Dimension};
use input::{Diagnostic, text};
use scenario::{Scenario, saved_placement};

/// One of `choices`, by the input's length, so that sample files are seeds as they stand.
fn options<T: serde::de::DeserializeOwned>(bytes: &[u8], choices: &[&str]) -> T {
    toml::from_str(choices[bytes.len() % choices.len()]).unwrap()
}

/// The text is refused with a message, or becomes valid TOML.
fn converts(converted: Result<Option<Imported>, Diagnostic>) {
    match converted {
        Ok(Some(imported)) => drop(imported.toml.parse::<toml::Table>().unwrap()),
        Ok(None) => {}
        Err(error) => drop(error.to_string()),
    }
}

/// Inputs without `marker` are skipped, which keeps each target on its own format. `own` are the
/// options that only this format takes.
pub fn graph(bytes: &[u8], marker: &str, own: &[&str]) {
    let text = text::decode(bytes);
    if !text.contains(marker) {
        return;
    }
    let common = [
        "",
        "",
        "names = 'labels'",
        "edge_sites = 2\ncomponents = 'join'\nparallel = 'keep'",
        "positions = 'km'\nparallel = 'fastest'\nnames = 'ids'",
        "detours = 'avoid'\nparallel = 'sum'\nbandwidth = '5 Mbps'",
        "latency_from = 'delay'\ntime_unit = '0.5ms'",
        "bandwidth_from = 'bandwidth'\nbandwidth_unit = 'bps'",
        "bandwidth_from = 'LinkLabel'",
        "cpu_from = 'cores'\ncpu_unit = 'MIPS'",
    ];
    let options = options(bytes, &[&common[..], own].concat());
    converts(import::convert("fuzzed", &text, &options, Destination::Text));
}

pub fn sites(bytes: &[u8]) {
    let choices = [
        "",
        "",
        "columns = ['id', 'lat', 'lon']",
        "columns = ['-', 'x', 'y', 'range', 'level', 'parent']",
        "names = 'labels'\nkm_per_ms = 200.0\nedge_sites = 1",
        "latency_from = 'level'\ncpu_from = 'block'",
    ];
    let (text, options) = (text::decode(bytes), options(bytes, &choices));
    // A CSV file that a scenario names is read as sites whatever its header.
    converts(import::convert("fuzzed.csv", &text, &options, Destination::Scenario));
}

/// One answer, or two if a later line starts with `{`.
pub fn flink(bytes: &[u8]) {
    let text = text::decode(bytes);
    let (first, second) = text.split_at(text.find("\n{").unwrap_or(text.len()));
    let choices = ["", "", "rename = 'Parse=Read'"];
    for one in [text.as_str(), first] {
        converts(import::convert("fuzzed", one, &options(bytes, &choices), Destination::Text));
    }
    if !second.is_empty() {
        let files = [first, second].map(|answer| {
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(file.path(), answer).unwrap();
            file
        });
        converts(Import::new(files[0].path()).and_file(files[1].path()).convert().map(Some));
    }
}

/// Tracks are refused with a message, or each has a point, and finite times that rise.
pub fn track(bytes: &[u8]) {
    let choices = [
        "",
        "id = 7",
        "id = 7\ndates = 'day-first'\ndecimal = ','",
        "header = 2\ntime_column = 2\ntime_unit = 'ms'",
        "header = false\ncolumns = ['x', 'y']\nevery = '1 s'",
    ];
    match import::track::read("fuzzed", &text::decode(bytes), &options(bytes, &choices)) {
        Ok((file, _)) => {
            for points in file.tracks.values() {
                assert!(!points.is_empty() && points.iter().all(|point| point.0.is_finite()));
                assert!(points.is_sorted_by(|a, b| a.0 < b.0));
            }
        }
        Err(error) => drop(error.to_string()),
    }
}

/// A saved placement is read or refused with a message, and any line can be saved as a name.
pub fn placement(bytes: &[u8]) {
    let text = text::decode(bytes);
    let mut lines = text.lines();
    if let (Some(operator), Some(node)) = (lines.next(), lines.next()) {
        let saved = saved_placement::write(&text, [(operator, node)].into_iter());
        let saved: toml::Table = saved.parse().unwrap();
        assert_eq!(saved["placement"][operator].as_str(), Some(node));
    }
    if let Err(error) = saved_placement::check(text) {
        drop(error.to_string());
    }
}

/// A trace is refused with a message, or has finite rates at rising times from zero.
pub fn trace(bytes: &[u8]) {
    let text = text::decode(bytes);
    if let Ok(table) = CsvTable::parse("fuzzed", &text) {
        (0..table.headings().len().min(4)).for_each(|column| drop(table.numbers(column)));
    }
    let choices = [
        "",
        "",
        "gaps = 'zero'\nunit = 'count'\ndates = 'month-first'",
        "time_column = 2\ncolumn = 1\ndecimal = ','\ntime_unit = 'd'",
        "holds = 'totals'\nrepeats = 'last'",
        "holds = 'inter-arrival'\nheader = true",
        "holds = 'messages'\nbin = '10 ms'",
        "series = '2=*'\nrepeats = 'mean'\ngaps = 'zero'",
        "header = 3\nunit = 'Mbps'",
    ];
    let of = if bytes.len() % 5 == 0 { Dimension::Bandwidth } else { Dimension::Rate };
    match import::trace::read("fuzzed", &text, &options(bytes, &choices), of).map(|own| own.steps) {
        Ok(steps) => {
            assert!(steps[0].0 == 0.0 && steps.is_sorted_by(|a, b| a.0 < b.0));
            assert!(steps.iter().all(|&(at, rate)| (at + rate).is_finite() && rate >= 0.0));
        }
        Err(error) => drop(error.to_string()),
    }
}

/// A quantity is refused, or is finite.
pub fn quantity(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let values = Dimension::ALL.map(|dimension| dimension.parse(&text));
    assert!(values.into_iter().chain([quantity::number(&text)]).flatten().all(f64::is_finite));
}

/// A scenario is refused with a message, or gives an instance and saves as one that loads again.
pub fn scenario(bytes: &[u8]) {
    let text = text::decode(bytes);
    // A scenario can name files. These could lead out of the working folder.
    if ["\"/", "'/", "\n/", " /", "..", "~", "\\"].iter().any(|way_out| text.contains(way_out)) {
        return;
    }
    let registry = placers::Registry::new();
    match Scenario::parse(&text, &registry) {
        Ok(scenario) => {
            drop(scenario.instance(1));
            Scenario::parse(&scenario.resolved_toml(), &registry).unwrap();
        }
        Err(error) => drop(error.to_string()),
    }
}
