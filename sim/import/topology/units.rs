//! The units of a file's bare numbers.

use std::ops::RangeInclusive;

use super::attributes::{FoundAttribute, MeasuredAttributes, kilometres};
use crate::import::decimal::median;
use crate::import::graph::{Graph, GraphFormat};
use crate::import::notes::{Note, flag, note};
use crate::import::options::ImportOptions;
use crate::import::wording::brief;
use crate::input::Diagnostic;
use crate::input::quantity::{self, Dimension, exact, plain};
use crate::model::Time;

/// What a bare 1 is worth, and whether that needs reporting.
#[derive(Clone, Copy)]
struct BareUnit {
    dimension: Dimension,
    /// The option that names it.
    option: &'static str,
    worth: f64,
    /// Neither the user nor the file named it.
    assumed: bool,
    /// Of the values that were read in it.
    largest: Option<f64>,
}

/// YAFS's examples write a row of nines for memory without a limit.
pub const UNLIMITED_MEMORY: f64 = 1e18;

/// Where the largest value of its kind lies in a real network. One beyond hints at a wrong unit.
fn plausible(dimension: Dimension) -> RangeInclusive<f64> {
    match dimension {
        Dimension::Time => 0.1e-3..=2.0,
        // Slow links have a note of their own.
        Dimension::Bandwidth => 0.0..=2e12,
        Dimension::Size => 0.0..=1e14,
        _ => 0.0..=1e12,
    }
}

pub struct BareUnits {
    time: BareUnit,
    bandwidth: BareUnit,
    memory: BareUnit,
    speed: BareUnit,
    /// Those of `BW` and `IPT`, in a graph for YAFS.
    yafs: Option<[BareUnit; 2]>,
    /// In kilometres; `None` if the file names a unit that is not known.
    length: Option<f64>,
    format: GraphFormat,
}

/// Zero is a time, but no speed or size.
fn in_range(value: f64, dimension: Dimension, text: &str) -> Result<f64, Diagnostic> {
    let range = match dimension {
        Dimension::Time => 0.0..=Time::LIMIT.0,
        Dimension::Size => 1.0..=f64::MAX,
        _ => 1.0..=1e21,
    };
    match range.contains(&value) {
        true => Ok(value),
        false => Err(Diagnostic::new(format!(
            "`{}` is not a possible {}",
            brief(text),
            dimension.name()
        ))),
    }
}

fn blame(name: &str) -> impl Fn(Diagnostic) -> Diagnostic {
    move |error| error.note(format!("in the option `{name}` ({})", flag(name)))
}

/// The value of the option `name`, if it was given.
pub fn option(
    text: &Option<String>,
    dimension: Dimension,
    name: &str,
) -> Result<Option<f64>, Diagnostic> {
    let read = |text: &String| in_range(dimension.parse(text)?, dimension, text);
    text.as_ref().map(read).transpose().map_err(blame(name))
}

impl BareUnits {
    pub fn new(
        graph: &Graph,
        options: &ImportOptions,
        measured: &MeasuredAttributes,
    ) -> Result<Self, Diagnostic> {
        // FNSS names its units in attributes of the graph.
        let unit = |given: &Option<String>,
                    name: &'static str,
                    declared: &str,
                    dimension: Dimension,
                    usual: f64| {
            let named = match given {
                Some(unit) if unit.starts_with(|c: char| c.is_ascii_digit()) => {
                    option(given, dimension, name)?
                }
                Some(unit) => Some(dimension.scale(unit.trim()).map_err(blame(name))?),
                None => graph.attributes.get(&[declared]).and_then(|unit| {
                    // FNSS's `Gb` is per second.
                    dimension.scale(unit).or_else(|_| dimension.scale(&format!("{unit}/s"))).ok()
                }),
            };
            Ok::<_, Diagnostic>(BareUnit {
                dimension,
                option: name,
                worth: named.unwrap_or(usual),
                assumed: named.is_none(),
                largest: None,
            })
        };
        let time = unit(&options.time_unit, "time_unit", "delayunit", Dimension::Time, 1e-3)?;
        if time.worth < 1e-12 {
            return Err(blame("time_unit")(Diagnostic::new(
                "a unit of time must be more than zero",
            )));
        }
        let bare = graph.edges.iter().filter_map(|edge| {
            let found = measured.bandwidth.find(&edge.attributes)?;
            found.text.parse().ok().filter(|_| found.unit.is_none() && !found.is_infinite())
        });
        let usual = match graph.format {
            GraphFormat::IFogSim => 8.0 / time.worth,
            GraphFormat::Brite => 1e6,
            // As Mbps, such numbers would make most links faster than a terabit.
            _ if median(bare).is_some_and(|usual| usual >= 1e6) => 1.0,
            _ => 1e6,
        };
        let given = &options.bandwidth_unit;
        let bandwidth =
            |usual| unit(given, "bandwidth_unit", "capacityunit", Dimension::Bandwidth, usual);
        let speed = |usual| unit(&options.cpu_unit, "cpu_unit", "cpuunit", Dimension::Speed, usual);
        let yafs = [bandwidth(8e6 / time.worth)?, speed(1.0 / time.worth)?];
        let speed = speed(1e6)?;
        Ok(Self {
            bandwidth: bandwidth(usual)?,
            memory: unit(&options.memory_unit, "memory_unit", "memoryunit", Dimension::Size, 1e6)?,
            speed: BareUnit {
                assumed: speed.assumed && graph.format != GraphFormat::IFogSim,
                ..speed
            },
            yafs: measured.is_yafs.then_some(yafs),
            length: graph.attributes.get(&["distanceunit"]).map_or(Some(1.0), kilometres),
            time,
            format: graph.format,
        })
    }

    /// An attribute's value, with a unit or without. Zero, where it cannot be meant, says that
    /// the value is not known, and an infinite bandwidth has no value either.
    pub fn read(
        &mut self,
        found: FoundAttribute,
        dimension: Dimension,
    ) -> Result<Option<f64>, Diagnostic> {
        match dimension {
            Dimension::Bandwidth if found.is_infinite() => return Ok(None),
            Dimension::Size if found.is_infinite() => return Ok(Some(UNLIMITED_MEMORY)),
            _ => {}
        }
        let FoundAttribute { name, text, unit: named } = found;
        let unit = match (dimension, name, &mut self.yafs) {
            (Dimension::Bandwidth, "bw", Some([unit, _])) => unit,
            (Dimension::Speed, "ipt", Some([_, unit])) => unit,
            (Dimension::Time, ..) => &mut self.time,
            (Dimension::Bandwidth, ..) => &mut self.bandwidth,
            (Dimension::Size, ..) => &mut self.memory,
            _ => &mut self.speed,
        };
        let has_unit = text.ends_with(char::is_alphabetic) && text.parse::<f64>().is_err();
        let value = match has_unit {
            // Mininet and tc write a bandwidth as `100Mbit`.
            true if dimension == Dimension::Bandwidth && text.ends_with("bit") => {
                dimension.parse(&format!("{text}/s"))?
            }
            true => dimension.parse(text)?,
            false => quantity::number(text)? * named.unwrap_or(unit.worth),
        };
        if !has_unit && named.is_none() {
            let is_limited = dimension != Dimension::Size || value < UNLIMITED_MEMORY;
            let counted = if is_limited { value } else { 0.0 };
            unit.largest = Some(counted.max(unit.largest.unwrap_or(0.0)));
        }
        match value == 0.0 && dimension != Dimension::Time {
            true => Ok(None),
            false => in_range(value, dimension, text).map(Some),
        }
    }

    /// A length, as [`Self::read`] reads other values.
    pub fn kilometres(&self, text: &str, named: Option<f64>) -> Result<f64, Diagnostic> {
        let number = text.trim_end_matches(char::is_alphabetic);
        let unit = match &text[number.len()..] {
            "" => named
                .or(self.length)
                .ok_or("the graph's `distance_unit` is not a unit of length".into()),
            _ => kilometres(&text[number.len()..])
                .ok_or(format!("`{}` is not a length", brief(text))),
        };
        let unit =
            unit.map_err(|message| Diagnostic::new(message).help("the units are km, m and mi"))?;
        let length = quantity::number(number)? * unit;
        match (0.0..1e9).contains(&length) {
            true => Ok(length),
            false => Err(Diagnostic::new(format!("`{}` is out of range", brief(text)))),
        }
    }

    /// Reports the units that were assumed, and what speaks against them.
    pub fn notes(&self) -> Vec<Note> {
        let why = match self.format {
            _ if self.yafs.is_some() => {
                "; YAFS's `BW` is 10⁶ bytes and `IPT` instructions per time unit"
            }
            GraphFormat::IFogSim => "; iFogSim's bandwidth is bytes per time unit",
            _ => "",
        };
        let [bw, ipt] = self.yafs.map_or([None; 2], |units| units.map(Some));
        let all =
            [Some(self.time), bw, Some(self.bandwidth), Some(self.memory), ipt, Some(self.speed)];
        let used = all.into_iter().flatten().filter(|unit| unit.largest.is_some());
        let assumed = Vec::from_iter(used.filter(|unit| unit.assumed));
        let readings =
            Vec::from_iter(assumed.iter().map(|BareUnit { dimension, worth, .. }| {
                format!("{} in units of {}", dimension.name(), exact(*dimension, *worth))
            }));
        let mut options = Vec::from_iter(assumed.iter().map(|unit| unit.option));
        options.dedup();
        let text = format!("assumed for bare numbers: {}{why}", readings.join(", "));
        let mut notes = Vec::from_iter((!readings.is_empty()).then(|| note(text, &options)));
        notes.extend(assumed.iter().filter_map(|unit| self.doubt(unit)));
        if self.format == GraphFormat::IFogSim && self.speed.largest.is_some() {
            let factor = plain(self.speed.worth * self.time.worth);
            let text = format!(
                "iFogSim counts `mips` per time unit, not per second: to take as long as there, a tuple of length L needs `cpu` = L × {factor} instructions"
            );
            notes.push(note(text, &["time_unit", "cpu_unit"]));
        }
        notes
    }

    fn doubt(&self, unit: &BareUnit) -> Option<Note> {
        let (dimension, range) = (unit.dimension, plausible(unit.dimension));
        let largest = unit.largest.filter(|largest| *largest > 0.0 && !range.contains(largest))?;
        let (name, shown) = (dimension.name(), dimension.show(largest));
        let way = if largest < *range.start() { "larger" } else { "smaller" };
        let is_per_time = matches!(dimension, Dimension::Bandwidth | Dimension::Speed)
            && (self.yafs.is_some() || self.format == GraphFormat::IFogSim);
        Some(note(
            format!("the largest {name}, {shown}, is implausible: the file may mean a {way} unit"),
            &[unit.option, "time_unit"][..1 + usize::from(is_per_time)],
        ))
    }
}
