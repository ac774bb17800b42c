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
#[path = "../sim/model/mod.rs"]
mod model;
#[path = "../sim/placers/mod.rs"]
mod placers;
#[path = "../sim/scenario/mod.rs"]
mod scenario;

use import::{CsvTable, Destination};
use input::quantity::{self, Dimension};
use input::text;
use scenario::Scenario;

/// One of `choices`, by the input's length, so that sample files are seeds as they stand.
fn options<T: serde::de::DeserializeOwned>(bytes: &[u8], choices: &[&str]) -> T {
    toml::from_str(choices[bytes.len() % choices.len()]).unwrap()
}

/// A graph is refused with a message, or becomes valid TOML. Inputs without `marker` are skipped,
/// which keeps each target on its own format.
pub fn graph(bytes: &[u8], marker: &str) {
    let text = text::decode(bytes);
    if !text.contains(marker) {
        return;
    }
    let choices = [
        "",
        "",
        "names = 'labels'",
        "edge_sites = 2\ncomponents = 'join'\nparallel = 'keep'",
        "positions = 'km'\nparallel = 'fastest'\nnames = 'ids'",
    ];
    match import::convert("fuzzed", &text, &options(bytes, &choices), Destination::Text) {
        Ok(Some(imported)) => drop(imported.toml.parse::<toml::Table>().unwrap()),
        Ok(None) => {}
        Err(error) => drop(error.to_string()),
    }
}

/// A trace is refused with a message, or has finite rates at rising times from zero. The same
/// text is also read as a track and as sites.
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
    if let Err(error) = import::track::read("fuzzed", &text, &options(bytes, &["", "id = 7"])) {
        drop(error.to_string());
    }
    graph(bytes, "");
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
