//! Reads what a file says about each link.

use super::attributes::{FoundAttribute, MeasuredAttribute};
use super::conversion::Conversion;
use super::link::StatedLink;
use super::speed;
use crate::import::graph::{Attributes, Edge, GraphFormat};
use crate::import::notes::note;
use crate::import::wording::{brief, some_of};
use crate::input::Diagnostic;
use crate::input::quantity::{self, Dimension};
use crate::model::wording::count;

const LABELS: [&str; 5] = ["linklabel", "linktype", "linknote", "label", "type"];

fn labels(attributes: &Attributes) -> impl Iterator<Item = &str> {
    LABELS.iter().filter_map(|name| attributes.get(&[name]))
}

impl Conversion<'_> {
    pub(super) fn stated_links(&mut self) -> Result<Vec<StatedLink>, Diagnostic> {
        let edges = self.edges()?;
        let mut links =
            edges.iter().map(|edge| self.stated(edge)).collect::<Result<Vec<_>, _>>()?;
        let (mut labelled, mut radios) = (0, Vec::new());
        let reads_labels = self.measured.bandwidth.chosen().is_none();
        for (link, edge) in links.iter_mut().zip(&edges) {
            if link.bandwidth.is_none() && reads_labels {
                link.bandwidth = labels(&edge.attributes).find_map(speed::in_label);
                labelled += usize::from(link.bandwidth.is_some());
                let is_radio =
                    |label: &&str| link.bandwidth.is_none() && speed::in_value(label).is_some();
                radios.extend(labels(&edge.attributes).find(is_radio));
            }
            link.is_unlimited &= link.bandwidth.is_none();
        }
        if labelled > 0 {
            self.notes.push(format!("read the speed of {} from labels", count(labelled, "link")));
        }
        if !radios.is_empty() {
            radios.sort_unstable();
            radios.dedup();
            let text = format!(
                "read no speed from labels that may name a kind of radio: {}",
                some_of(&radios, 4)
            );
            self.notes.push(note(text, &["bandwidth", "bandwidth_from"]));
        }
        Ok(links)
    }

    fn stated(&mut self, edge: &Edge) -> Result<StatedLink, Diagnostic> {
        let (graph, measured, attributes) = (self.graph, &self.measured, &edge.attributes);
        let mut read = |measure: &MeasuredAttribute, dimension| match measure.find(attributes) {
            Some(found) => (self.units.read(found, dimension))
                .map_err(|error| graph.blame_edge(edge, found.name, error)),
            None => Ok(None),
        };
        let bandwidth = read(&measured.bandwidth, Dimension::Bandwidth);
        let latency = read(&measured.latency, Dimension::Time)?;
        let bandwidth = match measured.bandwidth.chosen() {
            // The user may name an attribute that holds labels, such as `OC-48`.
            Some(name) => bandwidth.or_else(|error| {
                let label = attributes.get(&[name]).filter(|text| !text.starts_with(['-', '−']));
                label.and_then(speed::in_value).map(Some).ok_or(error)
            })?,
            None => self.raw_speed(edge)?.or(bandwidth?).or_else(|| {
                let unit = attributes.get(&["linkspeedunits"]).unwrap_or_default();
                speed::in_value(&format!("{} {unit}", attributes.get(&["linkspeed"])?))
            }),
        };
        let kilometres = measured.length.find(attributes).map(|found| {
            let unit = found.unit.or((found.name == "km").then_some(1.0));
            let length = self.units.kilometres(found.text, unit);
            length.map_err(|error| graph.blame_edge(edge, found.name, error))
        });
        // These describe one deployment, where the tiers tell a LAN from a WAN.
        let is_deployment =
            measured.is_yafs || matches!(graph.format, GraphFormat::IFogSim | GraphFormat::Sites);
        let is_passive =
            |&end: &usize| graph.nodes[end].attributes.flag("operators") == Some(false);
        Ok(StatedLink {
            ends: edge.ends,
            directed: edge.directed.unwrap_or(graph.directed),
            bandwidth,
            is_unlimited: measured
                .bandwidth
                .find(attributes)
                .is_some_and(FoundAttribute::is_infinite)
                || graph.format == GraphFormat::IFogSim && edge.ends.iter().any(is_passive),
            latency,
            is_measured: latency.is_some(),
            kilometres: kilometres.transpose()?,
            wan: attributes.flag("wan").or((!is_deployment).then_some(true)),
            own: edge.own.clone(),
            name: edge.name.clone(),
            added: false,
        })
    }

    /// The Topology Zoo's `LinkSpeedRaw`, which is in bit/s.
    fn raw_speed(&self, edge: &Edge) -> Result<Option<f64>, Diagnostic> {
        let Some(text) = edge.attributes.known("linkspeedraw") else { return Ok(None) };
        let speed = quantity::number(text.trim_end_matches("bps")).and_then(|speed| match speed {
            0.0..1e18 => Ok(Some(speed).filter(|&speed| speed >= 1.0)),
            _ => Err(Diagnostic::new(format!("`{}` is out of range", brief(text)))),
        });
        speed.map_err(|error| self.graph.blame_edge(edge, "linkspeedraw", error))
    }
}
