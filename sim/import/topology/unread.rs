//! Reports the attributes and values of a topology that are not read.

use std::collections::BTreeSet;

use super::attributes::{MeasuredAttribute, MeasuredAttributes};
use crate::import::graph::{
    Attributes, Graph, GraphFormat, LONGEST_VALUE, attribute_names, is_drawing,
};
use crate::import::notes::{Note, note};
use crate::import::wording::{is_in, some_of};

// Lists of names, set apart by spaces.
const OF_NODES: &str =
    "label name tier type model cores internal latitude longitude lat lon lng long pos x y";
const OF_LINKS: &str =
    "source target linkspeedraw linkspeed linkspeedunits linklabel linktype linknote label type";
const FLAGS: [&str; 4] = ["hyperedge", "gateway", "operators", "wan"];
/// These describe or identify, so nobody expects them to change a result.
const DESCRIPTIVE: &str = "key name country city description note index graphics";

pub fn notes(graph: &Graph, measured: &MeasuredAttributes) -> Vec<Note> {
    let MeasuredAttributes { bandwidth, latency, length, cpu, memory, .. } = measured;
    let own = match graph.format {
        GraphFormat::Yafs => "s d",
        GraphFormat::IFogSim => {
            "level upbw downbw destination ratepermips sensortype actuatortype distribution value mean stddev min max"
        }
        _ => "",
    };
    let nodes: Vec<_> = graph.nodes.iter().map(|node| &node.attributes).collect();
    let links: Vec<_> = graph.edges.iter().map(|edge| &edge.attributes).collect();
    let mut notes = Vec::new();
    for (what, all, plain, flags, measures, options) in [
        ("nodes", nodes, OF_NODES, &FLAGS[..3], &[cpu, memory][..], &["cpu_from"][..]),
        (
            "links",
            links,
            OF_LINKS,
            &FLAGS[3..],
            &[bandwidth, latency, length],
            &["latency_from", "bandwidth_from"],
        ),
    ] {
        let spellings = attribute_names(all.iter().copied());
        let spelled = |name: &str| spellings.get(name).copied().unwrap_or(name).to_string();
        let (mut names, mut long) = (BTreeSet::new(), BTreeSet::new());
        for (name, value) in all.iter().flat_map(|attributes| attributes.iter()) {
            if value.len() > LONGEST_VALUE { &mut long } else { &mut names }.insert(name);
        }
        let is_read = |name: &str| {
            is_in(plain, name)
                || is_in(own, name)
                || flags.contains(&name)
                || measures.iter().any(|measure| measure.goes_by(name))
        };
        let is_idle = |name: &str| {
            !graph.reports_all
                && (is_in(DESCRIPTIVE, name) || name.starts_with("geocode") || is_drawing(name))
        };
        let unknown = names
            .iter()
            .chain(long.difference(&names))
            .filter(|name| !is_read(name) && !is_idle(name));
        let long = long.iter().filter(|name| is_read(name));
        let unclear = flags.iter().filter(|flag| {
            all.iter().any(|one| one.get(&[flag]).is_some() && one.flag(flag).is_none())
        });
        let beside: BTreeSet<String> = (all.iter().filter(|_| graph.reports_all))
            .flat_map(|one| measures.iter().flat_map(|measure| rivals(measure, one)))
            .collect();
        let ignored: Vec<String> = long
            .map(|name| format!("{} where it is over {LONGEST_VALUE} bytes", spelled(name)))
            .chain(unclear.map(|flag| format!("{flag} where it is neither true nor false")))
            .chain(beside)
            .chain(unknown.map(|name| spelled(name)))
            .collect();
        if !ignored.is_empty() {
            let text = format!("ignored attributes of {what}: {}", some_of(&ignored, 8));
            notes.push(note(text, options));
        }
    }
    notes
}

/// The attributes that give a value too, beside the one that is read.
fn rivals<'a>(
    measure: &'a MeasuredAttribute,
    attributes: &'a Attributes,
) -> impl Iterator<Item = String> {
    let read = measure.find(attributes).map(|found| found.name);
    attributes.iter().filter_map(move |(name, _)| {
        let read = read.filter(|&read| read != name && measure.goes_by(name))?;
        Some(format!("{name} beside {read}"))
    })
}
