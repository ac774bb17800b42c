//! The attributes that a topology's values are read from.

use crate::import::graph::{Attributes, Graph, GraphFormat, attribute_names, fold_attribute};
use crate::import::notes::flag;
use crate::import::options::ImportOptions;
use crate::import::wording::{brief, some_of};
use crate::input::Diagnostic;
use crate::input::quantity::Dimension;

/// A value that goes by several names, each of which may end in a unit, as `latency_ms` does.
pub struct MeasuredAttribute {
    names: Vec<&'static str>,
    /// What 1 is worth in a unit that has lost its case and punctuation.
    unit: fn(&str) -> Option<f64>,
    /// The attribute that the user names in place of those, and the unit in its name.
    chosen: Option<(String, Option<f64>)>,
    /// The attributes that the user names for any value.
    taken: Vec<String>,
}

/// An attribute that gives a value.
#[derive(Clone, Copy)]
pub struct FoundAttribute<'a> {
    pub name: &'a str,
    pub text: &'a str,
    /// The unit in its name.
    pub unit: Option<f64>,
}

impl FoundAttribute<'_> {
    /// Whether it is `inf` or `Infinity`, as NetworkX writes a capacity without a limit.
    pub fn is_infinite(self) -> bool {
        let word = self.text.trim_start_matches('+');
        word.eq_ignore_ascii_case("inf") || word.eq_ignore_ascii_case("infinity")
    }
}

pub struct MeasuredAttributes {
    pub bandwidth: MeasuredAttribute,
    pub latency: MeasuredAttribute,
    pub length: MeasuredAttribute,
    pub cpu: MeasuredAttribute,
    pub memory: MeasuredAttribute,
    /// Whether the graph is one for YAFS, in whatever format. `BW` alone is Mininet's name too.
    pub is_yafs: bool,
}

impl MeasuredAttributes {
    pub fn new(graph: &Graph, options: &ImportOptions) -> Result<Self, Diagnostic> {
        let nodes = Vec::from_iter(graph.nodes.iter().map(|node| &node.attributes));
        let links = Vec::from_iter(graph.edges.iter().map(|edge| &edge.attributes));
        let has = |one: &Attributes, name| one.get(&[name]).is_some();
        let is_yafs = match graph.format {
            GraphFormat::Yafs => true,
            GraphFormat::IFogSim | GraphFormat::Sites => false,
            _ => {
                nodes.iter().any(|node| has(node, "ipt"))
                    || links.iter().any(|link| has(link, "bw") && has(link, "pr"))
            }
        };
        let measure = |names: &[&'static str], unit: fn(&str) -> Option<f64>| {
            let mut names = names.to_vec();
            // YAFS reads its own names, whatever else is there.
            names.sort_by_key(|name| !(is_yafs && ["bw", "pr", "ipt"].contains(name)));
            MeasuredAttribute { names, unit, chosen: None, taken: Vec::new() }
        };
        let mut bandwidth = measure(&["bandwidth", "bw", "capacity", "speed"], bits_per_second);
        // `latency_min` is a minimum.
        let mut latency = measure(&["latency", "delay", "pr"], |unit| {
            Dimension::Time.scale(unit).ok().filter(|&seconds| seconds <= 1.0)
        });
        let mut length = measure(&["dist", "distance", "length", "km"], kilometres);
        let mut cpu = measure(&["cpu", "mips", "ipt"], |unit| Dimension::Speed.scale(unit).ok());
        let mut memory =
            measure(&["memory", "ram"], |unit| Dimension::Size.scale(&unit.to_uppercase()).ok());
        let (of_links, of_nodes) = (("link", &links), ("node", &nodes));
        for (measure, option, wanted, unit, (what, all)) in [
            (
                &mut bandwidth,
                "bandwidth_from",
                &options.bandwidth_from,
                &options.bandwidth_unit,
                of_links,
            ),
            (&mut latency, "latency_from", &options.latency_from, &options.time_unit, of_links),
            (&mut cpu, "cpu_from", &options.cpu_from, &options.cpu_unit, of_nodes),
        ] {
            let Some(wanted) = wanted else { continue };
            let (names, name) = (attribute_names(all.iter().copied()), fold_attribute(wanted));
            let Some(spelling) = names.get(&*name) else {
                let names = Vec::from_iter(names.into_values());
                return Err(lacking(graph, option, wanted, what, &names));
            };
            let named = measure.unit_in(&name).or_else(|| measure.unit_ending(spelling));
            measure.chosen = Some((name, named.filter(|_| unit.is_none())));
        }
        let chosen = |measure: &MeasuredAttribute| Some(measure.chosen.clone()?.0);
        let taken = Vec::from_iter([&bandwidth, &latency].into_iter().filter_map(chosen));
        for measure in [&mut bandwidth, &mut latency, &mut length] {
            measure.leave(&taken);
        }
        memory.leave(chosen(&cpu).as_slice());
        Ok(Self { bandwidth, latency, length, cpu, memory, is_yafs })
    }
}

fn lacking(graph: &Graph, option: &str, wanted: &str, what: &str, names: &[&str]) -> Diagnostic {
    let (flag, wanted, file) = (flag(option), brief(wanted), graph.file.name);
    Diagnostic::new(format!(
        "`{option}` ({flag}) names `{wanted}`, but no {what} in `{file}` has that attribute"
    ))
    .help(match names {
        [] => format!("its {what}s have no attributes; leave the option out"),
        _ => format!("its {what}s have {}", some_of(names, 40)),
    })
}

fn bits_per_second(unit: &str) -> Option<f64> {
    let per_second = |amount: &str| Dimension::Bandwidth.scale(&format!("{amount}/s")).ok();
    let named = Dimension::Bandwidth.scale(unit).ok();
    named.or_else(|| per_second(unit.strip_suffix('s').unwrap_or(unit)))
}

/// The kilometres in a unit of length.
pub fn kilometres(unit: &str) -> Option<f64> {
    match unit.to_lowercase().as_str() {
        "km" | "kilometres" | "kilometers" => Some(1.0),
        "m" | "metres" | "meters" => Some(1e-3),
        "mi" | "miles" => Some(1.609_344),
        _ => None,
    }
}

impl MeasuredAttribute {
    pub fn find<'a>(&'a self, attributes: &'a Attributes) -> Option<FoundAttribute<'a>> {
        let plain = self.names.iter().find(|name| attributes.known(name).is_some());
        let (name, unit) = match (&self.chosen, plain) {
            (Some((name, unit)), _) => (name.as_str(), *unit),
            (None, Some(&name)) => (name, None),
            (None, None) => {
                attributes.iter().find_map(|(name, _)| Some((name, Some(self.unit_in(name)?))))?
            }
        };
        Some(FoundAttribute { name, text: attributes.known(name)?, unit })
    }

    /// The attribute that the user names for it.
    pub fn chosen(&self) -> Option<&str> {
        self.chosen.as_ref().map(|(name, _)| name.as_str())
    }

    pub fn goes_by(&self, name: &str) -> bool {
        match self.chosen() {
            Some(chosen) => chosen == name,
            None => self.names.contains(&name) || self.unit_in(name).is_some(),
        }
    }

    fn leave(&mut self, taken: &[String]) {
        self.names.retain(|name| !taken.iter().any(|own| own == name));
        self.taken = taken.into();
    }

    fn unit_in(&self, name: &str) -> Option<f64> {
        let units = self.names.iter().filter_map(|stem| name.strip_prefix(stem));
        let unit = units.filter(|unit| (1..=12).contains(&unit.len())).find_map(self.unit);
        unit.filter(|_| !self.taken.iter().any(|own| own == name))
    }

    /// The unit that is the last words of a name as the file spells it, such as `rtt_us` or `rateMbps`.
    fn unit_ending(&self, spelling: &str) -> Option<f64> {
        let starts_word = |&(at, c): &(usize, char)| match spelling[..at].chars().next_back() {
            Some(before) => !before.is_alphanumeric() || before.is_lowercase() && c.is_uppercase(),
            None => true,
        };
        let starts = spelling.char_indices().filter(|(at, _)| spelling.len() - at <= 16);
        starts.filter(starts_word).find_map(|(at, _)| (self.unit)(&fold_attribute(&spelling[at..])))
    }
}
