//! Makes a topology of a graph: keeps what the file states, and assumes and reports the rest.

mod attributes;
mod conversion;
mod detours;
mod edges;
mod geography;
mod link;
mod links;
mod nodes;
mod parallel;
mod parts;
mod radios;
mod speed;
mod stated;
mod units;
mod unread;

use super::converted::{Converted, ScenarioPart};
use super::graph::{Graph, GraphFormat};
use super::names::{Namer, Naming, clean};
use super::options::{Detours, ImportOptions, NameSource};
use super::wording::{brief, some_of};
use crate::import::notes::note;
use crate::input::Diagnostic;
use crate::input::limits::MAX_NODES;
use crate::input::quantity::Dimension::{self, Bandwidth, Size, Speed, Time};
use crate::input::quantity::exact;
use crate::input::quote::{key, quoted};
use crate::model::wording::count;
use crate::model::{Routing, Tier};
use attributes::MeasuredAttributes;
use conversion::{Conversion, TIERS};
use link::ImportedLink;
use nodes::ImportedNode;
use units::{BareUnits, option};

const SITE_NODES: u64 = 4;
const SITE_LAN_LATENCY: f64 = 0.5e-3;

pub fn convert(graph: &Graph, options: &ImportOptions) -> Result<Converted, Diagnostic> {
    if !options.defaults.0.is_empty() && graph.format != GraphFormat::Sites {
        return Err(Diagnostic::new(format!(
            "`default` is for applications, but `{}` is a topology",
            graph.file.name
        )));
    }
    let called = graph.nodes.iter().map(|node| {
        match node
            .attributes
            .get(&["label", "name"])
            .filter(|label| options.names != Some(NameSource::Ids) && *label != "\\N")
        {
            Some(label) => label.into(),
            None if node.id.bytes().all(|byte| byte.is_ascii_digit()) => format!("n{}", node.id),
            None => node.id.clone(),
        }
    });
    let naming = Naming::new(graph, called.collect(), &TIERS.map(Tier::name), &options.rename.0)?;
    let measured = MeasuredAttributes::new(graph, options)?;
    let (units, notes) = (BareUnits::new(graph, options, &measured)?, graph.notes.clone());
    let mut conversion = Conversion { graph, options, naming, measured, units, notes };
    let links = conversion.links()?;
    let (nodes, sites) = conversion.nodes(&links)?;
    conversion.notes.extend(conversion.naming.note());
    conversion.notes.extend(conversion.units.notes());
    conversion.notes.extend(unread::notes(graph, &conversion.measured));
    let toml = conversion.write(&nodes, &links, &sites)?;

    let mut summary = format!(
        "{}: {}, {}",
        graph.format.name(),
        count(graph.nodes.len(), "node"),
        count(graph.edges.len(), "link")
    );
    if links.len() != graph.edges.len() {
        summary += &format!(" ({} after repairs)", links.len());
    }
    Ok(Converted { section: ScenarioPart::Topology, toml, summary, notes: conversion.notes })
}

/// `name = "10 ms"`.
fn entry(name: &str, dimension: Dimension, value: f64) -> String {
    format!("{name} = \"{}\"", exact(dimension, value))
}

impl Conversion<'_> {
    /// `sites` are the nodes that get an edge site.
    fn write(
        &mut self,
        nodes: &[ImportedNode],
        links: &[ImportedLink],
        sites: &[usize],
    ) -> Result<String, Diagnostic> {
        let mut toml = match self.options.detours {
            Some(Detours::Avoid) => format!("routing = \"{}\"\n", Routing::FewestHops.name()),
            _ => String::new(),
        };
        toml += &(self.radio_defaults()? + "\n[nodes]\n");
        for (index, node) in nodes.iter().enumerate() {
            let mut keys = vec![format!("tier = \"{}\"", node.tier.name())];
            if node.junction {
                keys.push("gateway = true".into());
            } else {
                keys.push(entry("cpu", Speed, node.cpu));
                keys.extend(node.cores.map(|cores| format!("cores = {cores}")));
                keys.extend(node.memory.map(|memory| entry("memory", Size, memory)));
                keys.extend((!node.operators).then(|| "operators = false".into()));
            }
            keys.extend(self.graph.places.get(index).into_iter().flat_map(radios::keys));
            let keys = self.graph.nodes[index].own.over(keys);
            toml += &format!("{} = {{ {keys} }}", key(&self.naming.names[index]));
            if let Some(former) = self.naming.former(index) {
                toml += &format!(" # id {}: {former}", brief(&self.graph.nodes[index].id));
            }
            toml.push('\n');
        }
        let stated = self.stated_names(links);
        let uplinks = self.write_sites(sites, &mut toml)?;
        toml += "\n[links]\n";
        let named =
            links.iter().map(|link| (link.ends.map(|end| self.naming.names[end].clone()), link));
        let named: Vec<_> = named.collect();
        for (([from, to], link), name) in named.into_iter().zip(stated) {
            let remark = link.remark();
            let mut keys = vec![
                format!("between = [{}, {}]", quoted(&from), quoted(&to)),
                entry("bandwidth", Bandwidth, link.bandwidth),
                entry("latency", Time, link.latency),
            ];
            keys.extend(link.wan.map(|wan| format!("wan = {wan}")));
            let name = name.unwrap_or_else(|| self.naming.namer.claim(&format!("{from}-{to}")));
            toml += &format!("{} = {{ {} }}{remark}\n", key(&name), link.own.over(keys));
        }
        Ok(toml + &uplinks)
    }

    /// The names that links come with. One may be a node's too, as that of a LAN link is.
    fn stated_names(&mut self, links: &[ImportedLink]) -> Vec<Option<String>> {
        let (mut namer, mut refused) = (Namer::default(), Vec::new());
        let mut usable = |link: &ImportedLink| {
            let name = link.name.clone()?;
            if name.is_empty() || clean(&name) != name || !namer.reserve(&name) {
                refused.push(name);
                return None;
            }
            self.naming.namer.reserve(&name);
            Some(name)
        };
        let names = links.iter().map(&mut usable).collect();
        if !refused.is_empty() {
            let refused = some_of(&refused, 4);
            self.notes.push(format!("ignored duplicate or unusable names of links: {refused}"));
        }
        names
    }

    /// Writes the edge sites, and returns their lines for the table of links.
    fn write_sites(&mut self, sites: &[usize], toml: &mut String) -> Result<String, Diagnostic> {
        let options = self.options;
        let bandwidth =
            option(&options.site_bandwidth, Bandwidth, "site_bandwidth")?.unwrap_or(100e6);
        let latency = option(&options.site_latency, Time, "site_latency")?.unwrap_or(2e-3);
        let size = options.edge_sites.unwrap_or(SITE_NODES);
        let total = size
            .saturating_add(1)
            .saturating_mul(sites.len() as u64)
            .saturating_add(self.graph.nodes.len() as u64);
        if size == 0 || total > MAX_NODES as u64 {
            return Err(Diagnostic::new(format!(
                "cannot hang {} of {size} nodes off the topology",
                count(sites.len(), "edge site")
            ))
            .help(format!("a site needs a node, and the limit is {MAX_NODES} nodes in all")));
        }
        if sites.is_empty() {
            return Ok(String::new());
        }
        let (cpu, speed) =
            (self.assumed_cpu(Tier::Edge)?, entry("bandwidth", Bandwidth, bandwidth));
        self.notes.push(note(
            format!(
                "added {} of {} at {}, each {} and {} from its node",
                count(sites.len(), "edge site"),
                count(size as usize, "node"),
                Speed.show(cpu),
                Bandwidth.show(bandwidth),
                Time.show(latency)
            ),
            &["edge_cpu", "site_bandwidth", "site_latency"],
        ));
        *toml += "\n[sites]\n";
        let mut uplinks = String::new();
        for &node in sites {
            let host = self.naming.names[node].clone();
            let namer = &mut self.naming.namer;
            // The site's nodes, `site-1` and so on, need free names too.
            let site = loop {
                let site = namer.claim(&format!("{host}-edge"));
                if (1..=size).all(|number| namer.reserve(&format!("{site}-{number}"))) {
                    break site;
                }
            };
            let lan = format!("{{ {speed}, {} }}", entry("latency", Time, SITE_LAN_LATENCY));
            *toml += &format!(
                "{} = {{ tier = \"edge\", nodes = {size}, {}, lan = {lan} }}\n",
                key(&site),
                entry("cpu", Speed, cpu)
            );
            let name = key(&namer.claim(&format!("{site}-uplink")));
            uplinks += &format!(
                "{name} = {{ between = [{}, {}], {speed}, {} }}\n",
                quoted(&site),
                quoted(&host),
                entry("latency", Time, latency)
            );
        }
        Ok(uplinks)
    }
}
