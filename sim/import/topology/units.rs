//! The units of a file's bare numbers.

use super::attributes::{BANDWIDTH, kilometres};
use crate::import::decimal::median;
use crate::import::graph::{Graph, GraphFormat};
use crate::import::notes::{Note, flag, note};
use crate::import::options::ImportOptions;
use crate::import::wording::brief;
use crate::input::Diagnostic;
use crate::input::quantity::exact;
use crate::input::quantity::{self, Dimension};
use crate::model::Time;

/// What a bare 1 is worth, and whether that needs reporting.
struct BareUnit {
    worth: f64,
    /// Neither the user nor the file named it.
    assumed: bool,
    used: bool,
}

pub struct BareUnits {
    time: BareUnit,
    bandwidth: BareUnit,
    memory: BareUnit,
    speed: BareUnit,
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
    pub fn new(graph: &Graph, options: &ImportOptions) -> Result<Self, Diagnostic> {
        // FNSS names its units in attributes of the graph.
        let unit = |given: &Option<String>,
                    name,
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
                worth: named.unwrap_or(usual),
                assumed: named.is_none(),
                used: false,
            })
        };
        let time = unit(&options.time_unit, "time_unit", "delayunit", Dimension::Time, 1e-3)?;
        if time.worth < 1e-12 {
            return Err(blame("time_unit")(Diagnostic::new(
                "a unit of time must be more than zero",
            )));
        }
        let bare = graph
            .edges
            .iter()
            .filter_map(|edge| edge.attributes.get(BANDWIDTH.names)?.parse().ok());
        let (bandwidth, speed) = match graph.format {
            GraphFormat::Yafs => (8e6 / time.worth, 1.0 / time.worth),
            GraphFormat::IFogSim => (8.0 / time.worth, 1e6),
            GraphFormat::Brite => (1e6, 1e6),
            // As Mbps, such numbers would make most links faster than a terabit.
            _ if median(bare).is_some_and(|usual| usual >= 1e6) => (1.0, 1e6),
            _ => (1e6, 1e6),
        };
        Ok(Self {
            bandwidth: unit(
                &options.bandwidth_unit,
                "bandwidth_unit",
                "capacityunit",
                Dimension::Bandwidth,
                bandwidth,
            )?,
            memory: unit(&options.memory_unit, "memory_unit", "memoryunit", Dimension::Size, 1e6)?,
            speed: BareUnit {
                worth: speed,
                assumed: graph.format != GraphFormat::IFogSim,
                used: false,
            },
            length: graph.attributes.get(&["distanceunit"]).map_or(Some(1.0), kilometres),
            time,
            format: graph.format,
        })
    }

    /// An attribute's value, with a unit or without. Zero, where it cannot be meant, says that
    /// the value is not known. `named` is the unit in the attribute's name.
    pub fn read(
        &mut self,
        text: &str,
        named: Option<f64>,
        dimension: Dimension,
    ) -> Result<Option<f64>, Diagnostic> {
        let unit = match dimension {
            Dimension::Time => &mut self.time,
            Dimension::Bandwidth => &mut self.bandwidth,
            Dimension::Size => &mut self.memory,
            _ => &mut self.speed,
        };
        let has_unit = text.ends_with(char::is_alphabetic) && text.parse::<f64>().is_err();
        unit.used |= !has_unit && named.is_none();
        let value = match has_unit {
            // Mininet and tc write a bandwidth as `100Mbit`.
            true if dimension == Dimension::Bandwidth && text.ends_with("bit") => {
                dimension.parse(&format!("{text}/s"))?
            }
            true => dimension.parse(text)?,
            false => quantity::number(text)? * named.unwrap_or(unit.worth),
        };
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

    /// Reports the units that were assumed.
    pub fn note(&self) -> Option<Note> {
        let why = match self.format {
            GraphFormat::Yafs => "; YAFS's `BW` is 10⁶ bytes and `IPT` instructions per time unit",
            GraphFormat::IFogSim => "; iFogSim's bandwidth is bytes per time unit",
            _ => "",
        };
        let all = [
            (&self.time, Dimension::Time, Some("time_unit")),
            (&self.bandwidth, Dimension::Bandwidth, Some("bandwidth_unit")),
            (&self.memory, Dimension::Size, Some("memory_unit")),
            (&self.speed, Dimension::Speed, None),
        ];
        let assumed = || all.iter().filter(|(unit, ..)| unit.assumed && unit.used);
        let readings: Vec<_> = assumed()
            .map(|(unit, dimension, _)| {
                format!("{} in units of {}", dimension.name(), exact(*dimension, unit.worth))
            })
            .collect();
        let options: Vec<_> = assumed().filter_map(|(.., option)| *option).collect();
        let text = format!("assumed for bare numbers: {}{why}", readings.join(", "));
        (!readings.is_empty()).then(|| note(text, &options))
    }
}
